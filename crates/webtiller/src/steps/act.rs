use std::future::IntoFuture;
use std::sync::Arc;

use derive_setters::Setters;
use futures_util::future::BoxFuture;
use webtiller_core::placeholder::Variables;
use webtiller_grounding::Instruction;

use super::history::{self, MAX_STEPS};
use super::step::Stepper;
use crate::{
    ActResult, Decider, Error, ErrorKind, Observation, Result, Session, Status, Step, Supervisor,
};

const MAX_INSTRUCTION_CHARS: usize = 20_000;

/// An instruction, ready to be awaited. [`Session::act`] makes one.
#[derive(Setters)]
#[setters(strip_option, generate = false)]
#[must_use = "nothing happens until it is awaited"]
pub struct Act<'a> {
    pub(super) session: &'a Session,
    pub(super) instruction: String,
    pub(super) variables: Variables,
    /// Is asked before each action, and to [pick](Supervisor::pick) when the decider cannot.
    #[setters(generate)]
    pub(crate) supervisor: Option<&'a dyn Supervisor>,
    /// Proposes the action without carrying it out.
    #[setters(generate)]
    pub(crate) dry_run: bool,
    /// Below this, nothing runs and the step is blocked.
    #[setters(generate)]
    pub(crate) min_confidence: Option<f64>,
    /// Decides on an observation that the caller already has.
    #[setters(generate)]
    pub(crate) observation: Option<Observation>,
    #[setters(generate)]
    pub(crate) decider: Option<Arc<dyn Decider>>,
    /// The XPath of the one row that the instruction is about.
    pub(crate) within: Option<String>,
    /// The values that pick a record, and so must be the whole of its name.
    pub(crate) keys: Vec<String>,
}

impl<'a> Act<'a> {
    pub(crate) fn new(session: &'a Session, instruction: String) -> Self {
        Self {
            session,
            instruction,
            variables: Variables::new(),
            supervisor: None,
            dry_run: false,
            min_confidence: None,
            observation: None,
            decider: None,
            within: None,
            keys: Vec::new(),
        }
    }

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

    /// Takes the step. Unlike awaiting, a blocked, stale or failed step is a result with its
    /// `error` set, and only what prevents a decision is an `Err`.
    pub async fn attempt(mut self) -> Result<ActResult> {
        self.step(&self.parse()?, None).await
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
        let instruction = self.parse()?;
        if !(1..=MAX_STEPS).contains(&max_steps) || self.dry_run {
            return Err(Error::invalid(format!(
                "give max_steps from 1 to {MAX_STEPS}, and no dry run, which would never be done"
            )));
        }
        let mut results: Vec<ActResult> = Vec::new();
        loop {
            let mut result = self.step(&instruction, Some(results.len())).await?;
            if result.status == Status::Executed && result.error.is_none() {
                let stuck = history::is_going_nowhere(&results, &result)
                    .then(|| "its last actions changed nothing or undid each other".to_owned());
                let spent = (results.len() + 1 == max_steps)
                    .then(|| format!("it is not done after {max_steps} steps"));
                result.error = stuck.or(spent).map(|cause| {
                    let advice = "split or reword the instruction";
                    let message = format!("stopped, because {cause}; {advice}");
                    Error::new(ErrorKind::NoActionFound, message)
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
            let message = "the instruction is empty; say what to do, as in \"click Save\"";
            return Err(Error::invalid(message));
        }
        if self.instruction.chars().count() > MAX_INSTRUCTION_CHARS {
            return Err(Error::invalid(format!(
                "the instruction is over {MAX_INSTRUCTION_CHARS} characters; pass long text as a variable"
            )));
        }
        if self.min_confidence.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
            return Err(Error::invalid("min_confidence is out of range; give 0 to 1"));
        }
        self.session.guard().require_values(&self.instruction, &self.variables)
    }

    fn parse(&self) -> Result<Arc<Instruction>> {
        self.validate()?;
        let guard = self.session.guard();
        guard.remember(&self.variables)?;
        let (variables, has_vault) = (self.variables.clone(), guard.has_vault());
        Ok(Arc::new(Instruction::parse(&self.instruction, variables, has_vault)))
    }

    /// `taken` is how many steps `until_done` has taken, if that is the caller.
    async fn step(&mut self, parsed: &Arc<Instruction>, taken: Option<usize>) -> Result<ActResult> {
        let (session, given) = (self.session, self.observation.take());
        let decider = session.decider_or(self.decider.clone())?;
        let outcome = Box::pin(Stepper::new(self, parsed, decider, taken).run(given)).await;
        let result = session.output_mask().redact_result(outcome)?;
        let ActResult { instruction, decider, message, .. } = &result;
        let confidence = result.confidence.map_or("none".to_owned(), |share| format!("{share:.2}"));
        tracing::debug!("{instruction:?}, by {decider} with confidence {confidence}: {message}");
        session.record(Step::Act(Box::new(result.clone())));
        Ok(result)
    }
}

impl<'a> IntoFuture for Act<'a> {
    type Output = Result<ActResult>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let result = self.attempt().await?;
            result.error.clone().map_or(Ok(result), Err)
        })
    }
}
