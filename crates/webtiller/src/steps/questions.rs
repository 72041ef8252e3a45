//! Makes a planner of any [`Decider`]: puts the page to it as questions, and checks its answers.

use std::sync::Arc;

use async_trait::async_trait;
use webtiller_grounding::offer::{self, OPERATION};
use webtiller_grounding::{Decision, Progress};

use super::planner::{Planner, Turn, timed};
use super::{history, labels};
use crate::deciders::{CallContext, ElementView};
use crate::{
    Answers, Decider, Element, Error, ErrorKind, Observation, Operation, Questions, Result,
    Session, State, WriteContext,
};

const MAX_SKIPPED_FIELDS: usize = 5;
const MAX_TEXT_CHARS: usize = 2000;

pub(super) struct ByQuestions(pub Arc<dyn Decider>);

#[async_trait]
impl Planner for ByQuestions {
    async fn plan(&self, page: &Observation, turn: &mut Turn<'_>) -> Result<Decision> {
        let (session, mask) = (turn.session, turn.session.model_mask());
        turn.decider = self.0.name().to_owned();
        let instruction = mask.redact(turn.instruction.text());
        let shown = labels::shown(session, page).await?;
        let elements = mask.redacted(turn.progress.elements.clone());
        let mut state = state_of(session, &shown, Progress { elements, ..turn.progress.clone() });
        state.instruction = Some(instruction.clone());
        let mut skipped = Vec::new();
        loop {
            let recent = history::recent(&session.steps(), &page.fingerprint, &skipped);
            state.recent_actions = mask.redacted(recent);
            let questions = offer::questions(&shown, &instruction, &skipped);
            let needed = |answers: &Answers| {
                let target = offer::chosen_operation(answers).and_then(Operation::target_question);
                [OPERATION].into_iter().chain(target).collect()
            };
            let asking = ask_vetted(&*self.0, &state, &questions, needed);
            let mut decision =
                offer::decision_in(&timed(&mut turn.timings.decide, asking).await?, page);
            let is_sure = turn.min_confidence.is_none_or(|least| decision.sureness() >= least);
            let types = decision.operation == Operation::TypeText && is_sure;
            if let Some(field) = decision.element.as_ref().filter(|_| types) {
                decision.value = self.write(field, &state, turn).await?;
                if decision.value.is_none() && skipped.len() < MAX_SKIPPED_FIELDS {
                    skipped.push(field.clone());
                    continue;
                } else if decision.value.is_none() {
                    decision = Decision::new(Operation::Blocked, decision.confidence);
                }
            }
            decision.add_implied(page, turn.instruction, &turn.progress);
            return Ok(Decision { skipped, ..decision });
        }
    }
}

impl ByQuestions {
    /// Gets the text for the chosen field, and checks it.
    async fn write(
        &self,
        field: &Element,
        state: &State,
        turn: &mut Turn<'_>,
    ) -> Result<Option<String>> {
        let view = state.elements.iter().find(|view| view.id == field.id);
        let (None, Some(view)) = (turn.written.get(&field.id), view) else {
            return Ok(turn.written.get(&field.id).cloned());
        };
        let (guard, variables) = (turn.session.guard(), turn.instruction.variables());
        let context = WriteContext {
            instruction: state.instruction.clone().unwrap_or_default(),
            field: view.clone(),
            page: state.page.clone(),
            recent_actions: state.recent_actions.clone(),
            variables: guard.names(variables),
            call: state.call.clone(),
        };
        let can_be_typed = |text: &str| {
            let is_plausible = !text.trim().is_empty() && text.chars().count() <= MAX_TEXT_CHARS;
            is_plausible && guard.require_values(text, variables).is_ok()
        };
        let mut fault = String::new();
        for _ in 0..2 {
            fault = match timed(&mut turn.timings.write, self.0.write(&context)).await {
                Ok(Some(text)) if can_be_typed(&text) => {
                    turn.written.insert(field.id.clone(), text.clone());
                    return Ok(Some(text));
                }
                Ok(Some(_)) => format!(
                    "it was blank, over {MAX_TEXT_CHARS} characters, or named an unknown variable"
                ),
                Err(error) if error.kind() == ErrorKind::InvalidDecision => error.to_string(),
                other => return other,
            };
        }
        let message = format!(
            "the decider twice wrote text that cannot be typed ({fault}); put the value in the instruction"
        );
        Err(Error::new(ErrorKind::InvalidDecision, message))
    }
}

/// Of a page that has been masked.
pub(super) fn state_of(session: &Session, shown: &Observation, progress: Progress) -> State {
    let in_view = shown.elements.iter().filter(|element| element.traits.zone == 0);
    let call = CallContext { meter: session.meter().clone(), page: Some(shown.clone()), progress };
    State {
        instruction: None,
        page: shown.into(),
        elements: in_view.map(ElementView::from).collect(),
        recent_actions: Vec::new(),
        call: Arc::new(call),
    }
}

/// Asks, and asks once more if an answer that `needed` names is missing or invalid.
pub(super) async fn ask_vetted(
    decider: &dyn Decider,
    state: &State,
    questions: &Questions,
    needed: impl Fn(&Answers) -> Vec<&'static str>,
) -> Result<Answers> {
    let mut fault = String::new();
    for _ in 0..2 {
        let (meter, calls) = (&state.call.meter, state.call.meter.count());
        let answers = decider.choose(state, questions).await;
        // What a decider of the caller's has spent is unknown, and so is the total.
        if answers.is_ok() && meter.count() == calls {
            meter.record(None, decider.name(), None, None);
        }
        let answers = match answers {
            Err(error) if error.kind() == ErrorKind::InvalidDecision => {
                fault = error.to_string();
                continue;
            }
            other => other?,
        };
        let vet = |name: &str| {
            let given = questions.get(name).zip(answers.get(name));
            let verdict = given.map_or(Err("it gave no answer"), |(asked, it)| asked.vet(it));
            verdict.map_err(|cause| format!("{cause} for `{name}`"))
        };
        match needed(&answers).into_iter().try_for_each(vet) {
            Ok(()) => return Ok(answers),
            Err(cause) => fault = cause,
        }
    }
    let message = format!(
        "the decider twice gave an invalid answer ({fault}), so nothing ran; try again, or use another decider"
    );
    Err(Error::new(ErrorKind::InvalidDecision, message))
}
