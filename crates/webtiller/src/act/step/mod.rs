//! The course of one step.

mod decide;
mod held;
mod write;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use decide::Decision;
use webtiller_browser::Target;

use super::state::Intent;
use super::{Act, offer};
use crate::session::on_page;
use crate::{
    ActResult, Action, Decider, Error, ErrorKind, ExecutionResult, Observation, Operation, Result,
    Status, Text,
};

const MAX_SKIPPED_FIELDS: usize = 5;
const GLANCE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Stepper<'a> {
    act: &'a Act<'a>,
    decider: &'a dyn Decider,
    taken: Option<usize>,
    result: ActResult,
    /// Text already written, by the field's id, for a second decision to reuse.
    written: HashMap<String, String>,
    /// An element of the row whose button may show only under the pointer.
    row: Option<String>,
    hover: Option<ExecutionResult>,
}

async fn timed<T>(total: &mut f64, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let outcome = work.await;
    *total += started.elapsed().as_secs_f64() * 1000.0;
    outcome
}

impl<'a> Stepper<'a> {
    pub fn new(act: &'a Act<'a>, decider: &'a dyn Decider, taken: Option<usize>) -> Self {
        Self {
            act,
            decider,
            taken,
            result: ActResult::new(&act.instruction, decider.name()),
            written: HashMap::new(),
            row: None,
            hover: None,
        }
    }

    pub async fn run(mut self, mut given: Option<Observation>) -> Result<ActResult> {
        let mut stale = 0;
        while stale < 2 {
            let page = match given.take() {
                Some(page) => page,
                None => timed(&mut self.result.timings.observe, self.act.observe(None)).await?,
            };
            self.result.fingerprint = Some(page.fingerprint.clone());
            let action = match self.plan(&page).await {
                Ok(Some(action)) => action,
                Ok(None) => {
                    return Ok(self.conclude(
                        Status::Done,
                        "The instruction is already carried out".to_owned(),
                    ));
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NoActionFound | ErrorKind::InvalidDecision
                    ) =>
                {
                    let Some(row) =
                        self.row.take().filter(|_| self.hover.is_none() && !self.act.dry_run)
                    else {
                        return Ok(self.fail(Status::Blocked, error));
                    };
                    self.hover =
                        Some(Box::pin(self.act.session.carry_out(Action::Hover(row.into()))).await);
                    continue;
                }
                Err(error) => return Err(error),
            };
            if self.act.dry_run {
                self.result.action = Some(action);
                let message = format!("Would {}", self.summary());
                return Ok(self.conclude(Status::Proposed, message));
            }
            if let Some(overseer) = self.act.overseer {
                overseer
                    .approve(&action.to_json(), self.result.element.as_ref())
                    .await?
                    .granted()?;
            }
            let started = Instant::now();
            let fresh = self.is_fresh(&page).await?;
            self.result.timings.fresh += started.elapsed().as_secs_f64() * 1000.0;
            if fresh {
                return Ok(self.execute(action, page).await);
            }
            stale += 1;
        }
        let error = Error::new(
            ErrorKind::StaleElement,
            "the page changed after each of two decisions, so nothing ran; wait for it to settle and try again",
        );
        Ok(self.fail(Status::Stale, error))
    }

    /// The action to take, or `None` if the instruction is done.
    async fn plan(&mut self, page: &Observation) -> Result<Option<Action>> {
        loop {
            let decision = self.decide_surely(page).await?;
            self.record(&decision);
            let Decision { operation, element, .. } = &decision;
            if *operation == Operation::Blocked {
                self.row = decision.notes().row;
                return Err(self.nothing_fits(&decision, page));
            }
            self.require_confidence()?;
            self.keep_notes(&decision, page).await;
            self.result.value = match (operation, element, &decision.target) {
                (Operation::Select, Some(list), Some(target)) => {
                    // The page's own words are not a template, so they get no variables.
                    let (label, text) =
                        offer::option_of(list, target, self.decider.is_free()).unzip();
                    self.result.value = label;
                    return Ok(offer::action_for(*operation, element.as_ref(), text));
                }
                (Operation::TypeText, Some(field), _) => {
                    match self.write(field, &decision.state).await? {
                        None if self.result.skipped.len() < MAX_SKIPPED_FIELDS => {
                            self.result.skipped.push(field.clone());
                            continue;
                        }
                        None => return Err(self.nothing_fits(&decision, page)),
                        text => text,
                    }
                }
                (Operation::PressKey, _, key) => key.clone(),
                _ => None,
            };
            let value = self.result.value.clone().map(Text::from);
            let action = match (self.intent(&decision), element) {
                (Some(Intent::Expand(value)), Some(section)) if *operation == Operation::Click => {
                    Some(Action::Expand { element: section.id.as_str().into(), value })
                }
                (Some(Intent::Pick), list) if *operation == Operation::TypeText => {
                    offer::action_for(Operation::Select, list.as_ref(), value)
                }
                _ => offer::action_for(*operation, element.as_ref(), value),
            };
            return Ok(action.map(|action| action.with_variables(self.act.variables.clone())));
        }
    }

    /// A remote decider only names an operation, so the instruction's verbs say what that is for.
    fn intent(&self, decision: &Decision) -> Option<Intent> {
        if self.decider.is_free() {
            return decision.notes().intent;
        }
        let said = crate::text::folded(&self.act.instruction);
        let says = |verbs: &[&str]| said.split(' ').any(|word| verbs.contains(&word));
        let element = decision.element.as_ref()?;
        match (decision.operation, element.expanded) {
            (Operation::Click, Some(is_open))
                if says(&[if is_open { "collapse" } else { "expand" }]) =>
            {
                Some(Intent::Expand(!is_open))
            }
            (Operation::TypeText, _)
                if element.role == "combobox" && says(&["choose", "select", "pick"]) =>
            {
                (!says(&["type", "enter", "search", "write", "fill"])).then_some(Intent::Pick)
            }
            _ => None,
        }
    }

    fn record(&mut self, decision: &Decision) {
        self.result.operation = Some(decision.operation);
        self.result.target = decision.target.clone();
        self.result.element = decision.element.clone();
        self.result.confidence = decision.confidence;
        self.result.probabilities = decision.answer.probabilities.clone().unwrap_or_default();
        self.result.value = None;
    }

    async fn keep_notes(&mut self, decision: &Decision, page: &Observation) {
        let mut notes = decision.notes();
        if !self.decider.is_free() {
            notes.held = held::unspoken(self.act, decision, page, &self.taken_steps());
        }
        let (held, actions): (_, Vec<_>) = notes.held.into_iter().unzip();
        (self.result.place, self.result.held, self.result.needless) = (
            notes.place,
            held,
            self.hover.iter().filter(|done| done.error.is_none()).cloned().collect(),
        );
        for action in actions.into_iter().flatten().filter(|_| !self.act.dry_run) {
            // An element that has gone meanwhile makes the decision stale, or was not needed.
            self.result.needless.extend(self.act.session.pass_over(action).await.ok());
        }
    }

    fn require_confidence(&self) -> Result<()> {
        let Some(least) = self
            .act
            .min_confidence
            .filter(|least| self.result.confidence.unwrap_or_default() < *least)
        else {
            return Ok(());
        };
        let Some(confidence) = self.result.confidence else {
            return Err(Error::invalid(format!(
                "the {} decider cannot say how sure it is, so nothing ran; leave min_confidence out",
                self.result.decider
            )));
        };
        let message = format!(
            "the decider would {} with confidence {confidence:.2}, below min_confidence {least}; use the element's own words",
            self.summary()
        );
        Err(Error::new(ErrorKind::NoActionFound, message))
    }

    /// Whether the URL and the chosen element are still as they were when the decision was taken.
    async fn is_fresh(&self, seen: &Observation) -> Result<bool> {
        let session = self.act.session;
        // An observation that the caller passed in has been masked.
        let mask = session.0.boundary.secrets();
        let same = |then: &str, now: &str| mask.text(then) == mask.text(now);
        if !same(&seen.url, &session.page("act", GLANCE_TIMEOUT).await.url()) {
            return Ok(false);
        }
        let Some(element) = &self.result.element else { return Ok(true) };
        match on_page!(session, "act", GLANCE_TIMEOUT, |page| page
            .glance(&Target::Id(element.id.clone())))
        {
            Ok(now) => {
                let values =
                    [&element.value, &now.value].map(|value| value.as_deref().unwrap_or_default());
                Ok(same(&element.name, &now.name)
                    && same(values[0], values[1])
                    && element.checked == now.checked)
            }
            Err(error) if error.kind() == ErrorKind::StaleElement => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn execute(mut self, action: Action, seen: Observation) -> ActResult {
        let session = self.act.session;
        self.result.action = Some(action.clone());
        let waits = self.result.operation == Some(Operation::Wait);
        let work = async {
            if waits {
                session.await_change(action).await
            } else {
                Box::pin(session.carry_out(action)).await
            }
        };
        let mut execution = timed(&mut self.result.timings.execute, work).await;
        if let Some(cause) = self.shortfall(&execution, &seen).await {
            let error = Error::new(ErrorKind::ActionFailed, cause);
            (execution.message, execution.error) = (error.to_string(), Some(error));
        }
        if session.page("act", GLANCE_TIMEOUT).await.url() != seen.url {
            self.result.left_page = Some(seen.text);
        }
        let message = execution.message.clone();
        self.result.error = execution.error.clone();
        self.result.execution = Some(execution);
        self.conclude(Status::Executed, message)
    }

    /// Why an action that landed has not done what the step was for.
    async fn shortfall(&self, execution: &ExecutionResult, seen: &Observation) -> Option<String> {
        if execution.error.is_some() || self.result.operation != Some(Operation::CloseDialog) {
            return None;
        }
        let now = self.act.session.observe_unmasked(None).await.ok()?;
        let is_open = now.fingerprint == seen.fingerprint;
        is_open.then(|| "the dialog is still open; click one of its buttons".into())
    }

    /// Such as `CLICK "Save"`.
    fn summary(&self) -> String {
        let operation = self.result.operation.map(Operation::label).unwrap_or_default();
        self.result
            .element
            .as_ref()
            .map_or(operation.to_owned(), |element| format!("{operation} {:?}", element.name))
    }

    fn conclude(self, status: Status, message: String) -> ActResult {
        ActResult { status, message, ..self.result }
    }

    fn fail(mut self, status: Status, error: Error) -> ActResult {
        self.result.error = Some(error.clone());
        self.conclude(status, error.to_string())
    }
}
