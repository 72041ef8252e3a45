//! The course of one step.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ask::ask_vetted;
use super::state::{ElementView, Situation};
use super::{Act, history, labels, offer};
use crate::session::on_page;
use crate::{
    ActResult, Action, Answer, Decider, Element, Error, ErrorKind, Observation, Operation, Result,
    State, Status, Text, WriteContext,
};

const MAX_TEXT_CHARS: usize = 2000;
const MAX_SKIPPED_FIELDS: usize = 5;
const GLANCE_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of the page beyond the view a free decider is shown.
const LOOKAHEAD_CHARS: usize = 30_000;
/// A decision that is at least this sure needs no look beyond the view.
const SURE: f64 = 0.9;

struct Decision {
    operation: Operation,
    target: Option<String>,
    element: Option<Element>,
    confidence: Option<f64>,
    answer: Answer,
    /// The names of the likeliest targets, for when none is taken.
    nearest: Vec<String>,
    state: State,
}

pub(super) struct Stepper<'a> {
    act: &'a Act<'a>,
    decider: &'a dyn Decider,
    taken: Option<usize>,
    result: ActResult,
    /// Text already written, by the field's id, for a second decision to reuse.
    written: HashMap<String, String>,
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
        }
    }

    pub async fn run(mut self, mut given: Option<Observation>) -> Result<ActResult> {
        for _ in 0..2 {
            let page = match given.take() {
                Some(page) => page,
                None => {
                    timed(&mut self.result.timings.observe, self.act.session.observe_unmasked(None))
                        .await?
                }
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
                    return Ok(self.fail(Status::Blocked, error));
                }
                Err(error) => return Err(error),
            };
            if self.act.dry_run {
                self.result.action = Some(action);
                let message = format!("Would {}", self.summary());
                return Ok(self.conclude(Status::Proposed, message));
            }
            let started = Instant::now();
            let fresh = self.is_fresh(&page).await?;
            self.result.timings.fresh += started.elapsed().as_secs_f64() * 1000.0;
            if fresh {
                return Ok(self.execute(action, page).await);
            }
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
            let decision = self.decide_anywhere(page).await?;
            self.record(&decision);
            let Decision { operation, element, .. } = &decision;
            if *operation == Operation::Blocked {
                return Err(self.nothing_fits(&decision, page));
            }
            self.require_confidence()?;
            self.result.value = match (operation, element, &decision.target) {
                (Operation::Select, Some(list), Some(target)) => offer::option_label(list, target),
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
                _ => None,
            };
            let action = offer::action_for(
                *operation,
                element.as_ref(),
                self.result.value.clone().map(Text::from),
            );
            return Ok(action.map(|action| action.with_variables(self.act.variables.clone())));
        }
    }

    /// A decider that costs nothing also gets to look beyond the view, and scrolls if it finds better.
    async fn decide_anywhere(&mut self, page: &Observation) -> Result<Decision> {
        let here = self.decide(page).await?;
        let sureness = |decision: &Decision| {
            if decision.operation == Operation::Blocked {
                0.0
            } else {
                decision.confidence.unwrap_or_default()
            }
        };
        if !self.decider.is_free()
            || sureness(&here) >= SURE
            || !(page.more_above || page.more_below)
        {
            return Ok(here);
        }
        let whole = timed(
            &mut self.result.timings.observe,
            self.act.session.observe_unmasked(Some(LOOKAHEAD_CHARS)),
        )
        .await?;
        let anywhere = self.decide(&whole).await?;
        let zone = anywhere.element.as_ref().map_or(0, |element| element.traits.zone);
        // What the caller can see is what the caller most likely means.
        if zone == 0 || (here.operation != Operation::Blocked && sureness(&anywhere) < SURE) {
            return Ok(here);
        }
        Ok(Decision {
            operation: if zone < 0 { Operation::ScrollUp } else { Operation::ScrollDown },
            ..anywhere
        })
    }

    async fn decide(&mut self, page: &Observation) -> Result<Decision> {
        let (state, shown) = self.state(page).await?;
        let (questions, operations) = offer::questions(
            &shown,
            state.instruction.as_deref().unwrap_or_default(),
            &self.result.skipped,
        );
        let chosen = |answers: &crate::Answers| {
            let label = answers.get(offer::OPERATION)?.choice.as_deref()?;
            operations.iter().copied().find(|operation| operation.label() == label)
        };
        let needed = |answers: &crate::Answers| {
            [offer::OPERATION]
                .into_iter()
                .chain(chosen(answers).and_then(Operation::target_question))
                .collect()
        };
        let mut answers = timed(
            &mut self.result.timings.decide,
            ask_vetted(self.decider, &state, &questions, needed),
        )
        .await?;

        let operation = chosen(&answers).unwrap_or(Operation::Blocked);
        let nearest = nearest_names(&answers, page);
        let on_operation = answers.swap_remove(offer::OPERATION).unwrap_or_default();
        let on_target = operation.target_question().and_then(|name| answers.swap_remove(name));
        let target = on_target.as_ref().and_then(|answer| answer.choice.clone());
        let element = match &target {
            Some(target) => page.element(target.split(':').next().unwrap_or(target)),
            None if operation == Operation::CloseDialog => offer::closing_button(page),
            None => None,
        };
        // A step is no surer than the less sure of its two choices.
        let confidence = on_operation
            .confidence
            .into_iter()
            .chain(on_target.as_ref().and_then(|answer| answer.confidence))
            .reduce(f64::min);
        Ok(Decision {
            operation,
            target,
            element: element.cloned(),
            confidence,
            answer: on_target.unwrap_or(on_operation),
            nearest,
            state,
        })
    }

    /// The state, and the page as it shows there.
    async fn state(&self, page: &Observation) -> Result<(State, Observation)> {
        let session = &self.act.session.0;
        let mask = session.boundary.for_models();
        let shown = labels::shown(self.act.session, page, &mask).await?;
        let trajectory = session.trajectory.lock();
        let situation = Situation {
            meter: session.meter.clone(),
            instruction: self.act.instruction.clone(),
            page: page.clone(),
            variables: self.act.variables.clone(),
            taken: history::taken_for(
                &trajectory,
                &session.boundary.secrets().text(&self.act.instruction),
                self.taken,
            ),
            has_vault: session.boundary.has_vault(),
            until_done: self.taken.is_some(),
        };
        let state = State {
            instruction: Some(mask.text(&self.act.instruction)),
            page: (&shown).into(),
            elements: shown.elements.iter().map(ElementView::from).collect(),
            recent_actions: history::recent(
                &trajectory,
                &page.fingerprint,
                &self.result.skipped,
                &mask,
            ),
            situation: Arc::new(situation),
        };
        Ok((state, shown))
    }

    async fn write(&mut self, field: &Element, state: &State) -> Result<Option<String>> {
        if let Some(text) = self.written.get(&field.id) {
            return Ok(Some(text.clone()));
        }
        let boundary = &self.act.session.0.boundary;
        let Some(view) = state.elements.iter().find(|view| view.id == field.id) else {
            return Ok(None);
        };
        let context = WriteContext {
            instruction: state.instruction.clone().unwrap_or_default(),
            field: view.clone(),
            page: state.page.clone(),
            recent_actions: state.recent_actions.clone(),
            variables: boundary.names(&self.act.variables),
            situation: state.situation.clone(),
        };
        let mut fault = String::new();
        for _ in 0..2 {
            let text =
                match timed(&mut self.result.timings.write, self.decider.write(&context)).await {
                    Ok(Some(text)) => text,
                    Err(error) if error.kind() == ErrorKind::InvalidDecision => {
                        fault = error.to_string();
                        continue;
                    }
                    other => return other,
                };
            // The embedded decider only copies from the instruction, and may be told to clear a field.
            let plausible = self.decider.is_free()
                || (!text.trim().is_empty() && text.chars().count() <= MAX_TEXT_CHARS);
            if plausible && boundary.require_values(&text, &self.act.variables).is_ok() {
                self.written.insert(field.id.clone(), text.clone());
                return Ok(Some(text));
            }
            fault = format!(
                "it was blank, over {MAX_TEXT_CHARS} characters, or named an unknown variable"
            );
        }
        Err(Error::new(
            ErrorKind::InvalidDecision,
            format!(
                "the decider twice wrote text that cannot be typed ({fault}); put the value in the instruction"
            ),
        ))
    }

    fn record(&mut self, decision: &Decision) {
        self.result.operation = Some(decision.operation);
        self.result.target = decision.target.clone();
        self.result.element = decision.element.clone();
        self.result.confidence = decision.confidence;
        self.result.probabilities = decision.answer.probabilities.clone().unwrap_or_default();
        self.result.value = None;
    }

    fn require_confidence(&self) -> Result<()> {
        let Some(least) = self
            .act
            .min_confidence
            .filter(|least| self.result.confidence.unwrap_or_default() < *least)
        else {
            return Ok(());
        };
        let sureness = self
            .result
            .confidence
            .map_or("no confidence".to_owned(), |confidence| format!("confidence {confidence:.2}"));
        let message = format!(
            "the decider would {} with {sureness}, below min_confidence {least}; use the element's own words",
            self.summary()
        );
        Err(Error::new(ErrorKind::NoActionFound, message))
    }

    fn nothing_fits(&self, decision: &Decision, page: &Observation) -> Error {
        let mut message = format!(
            "nothing on the page fits {:?}",
            self.act.instruction.chars().take(200).collect::<String>()
        );
        if let Some(field) = self.result.skipped.last() {
            message += &format!(", which gives no value for {:?}", field.name);
        }
        let said = self.act.instruction.to_lowercase();
        if let Some(off) = page.elements.iter().find(|each| {
            each.disabled && each.name.len() > 1 && said.contains(&each.name.to_lowercase())
        }) {
            message += &format!(", since {:?} is disabled", off.name);
        } else if !decision.nearest.is_empty() {
            message += &format!(" (nearest: {})", decision.nearest.join(", "));
        }
        message += "; use the words that the page shows";
        if page.modal {
            message += ", or deal with the open dialog first";
        }
        if page.elements.iter().any(offer::is_file_input) {
            message += ". act cannot upload a file: execute upload_file for that";
        }
        Error::new(ErrorKind::NoActionFound, message)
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
        match on_page!(session, "act", GLANCE_TIMEOUT, |page| page.glance(&element.id)) {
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
            if waits { session.await_change(action).await } else { session.carry_out(action).await }
        };
        let mut execution = timed(&mut self.result.timings.execute, work).await;
        let closes =
            self.result.operation == Some(Operation::CloseDialog) && execution.error.is_none();
        if closes
            && session
                .observe_unmasked(None)
                .await
                .is_ok_and(|now| now.fingerprint == seen.fingerprint)
        {
            let error = Error::new(
                ErrorKind::ActionFailed,
                "the dialog is still open; click one of its buttons",
            );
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

/// Up to three targets, by the probabilities that the decider gave them.
fn nearest_names(answers: &crate::Answers, page: &Observation) -> Vec<String> {
    let mut ranked: Vec<_> = answers
        .values()
        .flat_map(|answer| {
            answer
                .probabilities
                .iter()
                .flatten()
                .map(|(id, share)| (id, share * answer.confidence.unwrap_or(1.0)))
        })
        .filter_map(|(id, weight)| Some((page.element(id)?, weight)))
        .filter(|(element, weight)| *weight > 0.0 && !element.name.is_empty())
        .collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let names: indexmap::IndexSet<_> = ranked
        .into_iter()
        .map(|(element, _)| format!("{:?}", element.name.chars().take(60).collect::<String>()))
        .collect();
    names.into_iter().take(3).collect()
}
