//! One step of a plain-language instruction: observe, decide, write, check the page, execute.
//!
//! A decider never writes an action. `offer` turns the page into multiple-choice questions, and
//! only a choice that was on offer is turned back into one.

mod ask;
mod decider;
mod history;
pub(crate) mod keys;
mod labels;
mod offer;
mod result;
mod state;
mod step;

use std::future::IntoFuture;
use std::pin::Pin;
use std::sync::Arc;

pub use ask::{Ask, Choice};
pub use decider::Decider;
pub(crate) use decider::{SURE, describe_default};
pub(crate) use offer::OPERATION;
#[cfg(feature = "embedded")]
pub(crate) use offer::{MAX_LISTED_OPTIONS, action_for, has_namesakes, takes_text};
pub use result::{ActResult, Operation, Status, Timings};
#[cfg(feature = "embedded")]
pub(crate) use state::{Intent, Notes, Place, Situation};
pub use state::{State, WriteContext};

use crate::action::Variables;
use crate::{Error, ErrorKind, Observation, Result, Session, Step, Supervisor};

const MAX_INSTRUCTION_CHARS: usize = 20_000;
const MAX_STEPS: usize = 1000;

/// An instruction, ready to be awaited. [`Session::act`] makes one.
#[must_use = "nothing happens until it is awaited"]
pub struct Act<'a> {
    session: &'a Session,
    instruction: String,
    variables: Variables,
    dry_run: bool,
    skips_embedded: bool,
    /// Is asked before each action of an instruction that a model gave.
    overseer: Option<&'a dyn Supervisor>,
    min_confidence: Option<f64>,
    observation: Option<Observation>,
    decider: Option<Arc<dyn Decider>>,
}

impl Session {
    /// Takes one step of a plain-language instruction.
    pub fn act(&self, instruction: impl Into<String>) -> Act<'_> {
        let instruction = instruction.into();
        Act {
            session: self,
            instruction,
            variables: Variables::new(),
            dry_run: false,
            skips_embedded: false,
            overseer: None,
            min_confidence: None,
            observation: None,
            decider: None,
        }
    }
}

impl<'a> Act<'a> {
    /// Fills `{{name}}` after the decision, so that no remote model sees the value.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn variables<K: Into<String>, V: Into<String>>(
        self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        variables.into_iter().fold(self, |act, (name, value)| act.variable(name, value))
    }

    /// Proposes the action without carrying it out.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }

    /// Below this, nothing runs and the step is blocked.
    pub fn min_confidence(mut self, confidence: f64) -> Self {
        self.min_confidence = Some(confidence);
        self
    }

    /// Decides on an observation that the caller already has.
    pub fn observation(mut self, observation: Observation) -> Self {
        self.observation = Some(observation);
        self
    }

    pub fn decider(mut self, decider: Arc<dyn Decider>) -> Self {
        self.decider = Some(decider);
        self
    }

    /// Hides secrets from the embedded decider too, or instructions could probe for them.
    pub(crate) fn for_a_model(self, overseer: &'a dyn Supervisor) -> Self {
        Self { overseer: Some(overseer), ..self }
    }

    /// Has a cascade go straight to its remote decider.
    pub(crate) fn remotely(self) -> Self {
        Self { skips_embedded: true, ..self }
    }

    async fn observe(&self, whole_page: Option<usize>) -> Result<Observation> {
        let mut page = self.session.observe_unmasked(whole_page).await?;
        if self.overseer.is_some() {
            self.session.0.boundary.secrets().observation(&mut page);
        }
        Ok(page)
    }

    /// Takes the step. Unlike awaiting, a blocked, stale or failed step is a result with its
    /// `error` set, and only what prevents a decision is an `Err`.
    pub async fn attempt(mut self) -> Result<ActResult> {
        self.validate()?;
        self.step(None).await
    }

    /// Takes steps until the instruction is carried out, or cannot be.
    ///
    /// The last result is [`Status::Done`] on success. Any other says why it stopped.
    pub async fn until_done(self, max_steps: usize) -> Result<Vec<ActResult>> {
        self.until_done_with(max_steps, |_| {}).await
    }

    /// As [`Act::until_done`], showing each result to `progress` as it comes.
    pub async fn until_done_with(
        mut self,
        max_steps: usize,
        mut progress: impl FnMut(&ActResult) + Send,
    ) -> Result<Vec<ActResult>> {
        self.validate()?;
        if !(1..=MAX_STEPS).contains(&max_steps) || self.dry_run {
            return Err(Error::invalid(format!(
                "give max_steps from 1 to {MAX_STEPS}, and no dry run, which would never be done"
            )));
        }
        let mut results: Vec<ActResult> = Vec::new();
        loop {
            let mut result = self.step(Some(results.len())).await?;
            if result.status == Status::Executed && result.error.is_none() {
                let stuck = history::is_going_nowhere(&results, &result)
                    .then(|| "its last actions changed nothing or undid each other".to_owned());
                let spent = (results.len() + 1 == max_steps)
                    .then(|| format!("it is not done after {max_steps} steps"));
                result.error = stuck.or(spent).map(|cause| {
                    Error::new(
                        ErrorKind::NoActionFound,
                        format!("stopped, because {cause}; split or reword the instruction"),
                    )
                });
            }
            progress(&result);
            // A remote decider reads of a failed action in its history, and may find another way.
            let recoverable = result.execution.as_ref().is_some_and(|done| done.error.is_some())
                && history::may_recover(&results, &result);
            let goes_on =
                result.status == Status::Executed && (result.error.is_none() || recoverable);
            results.push(result);
            if !goes_on || results.len() == max_steps {
                return Ok(results);
            }
        }
    }

    /// Checks the instruction and its variables, without looking at the page.
    pub fn validate(&self) -> Result<()> {
        if self.instruction.trim().is_empty() {
            return Err(Error::invalid(
                "the instruction is empty; say what to do, as in \"click Save\"",
            ));
        }
        if self.instruction.chars().count() > MAX_INSTRUCTION_CHARS {
            return Err(Error::invalid(format!(
                "the instruction is over {MAX_INSTRUCTION_CHARS} characters; pass long text as a variable"
            )));
        }
        if self.min_confidence.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
            return Err(Error::invalid("min_confidence is out of range; give 0 to 1"));
        }
        self.session.0.boundary.require_values(&self.instruction, &self.variables)
    }

    /// `taken` is how many steps `until_done` has taken, if that is the caller.
    async fn step(&mut self, taken: Option<usize>) -> Result<ActResult> {
        let session = self.session;
        session.0.boundary.remember(&self.variables)?;
        let decider = session.decider_or_default(self.decider.clone())?;
        let given = self.observation.take();
        let outcome = Box::pin(step::Stepper::new(self, &*decider, taken).run(given)).await;
        let mask = session.0.boundary.secrets();
        let result = outcome.map_err(|error| mask.error(error))?.masked(&mask);
        session.0.trajectory.lock().push(Step::Act(Box::new(result.clone())));
        Ok(result)
    }
}

impl<'a> IntoFuture for Act<'a> {
    type Output = Result<ActResult>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let result = self.attempt().await?;
            result.error.clone().map_or(Ok(result), Err)
        })
    }
}
