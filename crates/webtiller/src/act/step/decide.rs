//! Puts the page to the decider, and reads its answers as one decision.

use std::sync::Arc;

use super::{Stepper, timed};
use crate::act::ask::ask_vetted;
use crate::act::state::{ElementView, Notes, Situation};
use crate::act::{SURE, history, labels, offer};
use crate::{Answer, Answers, Element, Error, ErrorKind, Observation, Operation, Result, State};

/// How much of the page beyond the view a free decider is shown.
const LOOKAHEAD_CHARS: usize = 30_000;
/// A decision that is at least this sure needs no look beyond the view.
const FAIRLY_SURE: f64 = 0.7;

pub(super) struct Decision {
    pub operation: Operation,
    pub target: Option<String>,
    pub element: Option<Element>,
    pub confidence: Option<f64>,
    pub answer: Answer,
    /// The names of the likeliest targets, for when none is taken.
    nearest: Vec<String>,
    pub state: State,
}

impl Decision {
    pub fn notes(&self) -> Notes {
        self.state.situation.notes.lock().clone()
    }

    fn sureness(&self) -> f64 {
        self.confidence.filter(|_| self.operation != Operation::Blocked).unwrap_or_default()
    }
}

impl Stepper<'_> {
    /// In a cascade, the second decider takes over when the first is unsure or cannot load.
    pub(super) async fn decide_surely(&mut self, page: &Observation) -> Result<Decision> {
        let Some(second) = self.decider.second_opinion() else {
            return self.decide_anywhere(page).await;
        };
        // The first cannot tell what is left of an instruction that the second has begun.
        let mut earlier = self.taken_steps().into_iter();
        if !self.act.skips_embedded && earlier.all(|step| step.decider == self.decider.name()) {
            match self.decide_anywhere(page).await {
                Ok(decision) if decision.sureness() >= SURE => return Ok(decision),
                Err(error) if error.kind() != ErrorKind::DeciderNotAvailable => return Err(error),
                _ => {}
            }
        }
        (self.decider, self.result.decider) = (second, second.name().to_owned());
        self.decide_anywhere(page).await
    }

    pub(super) fn taken_steps(&self) -> Vec<crate::ActResult> {
        let session = &self.act.session.0;
        let instruction = session.boundary.secrets().text(&self.act.instruction);
        history::taken_for(&session.trajectory.lock(), &instruction, self.taken)
    }

    /// A decider that costs nothing also gets to look beyond the view, and scrolls if it finds better.
    async fn decide_anywhere(&mut self, page: &Observation) -> Result<Decision> {
        let here = self.decide(page).await?;
        if !self.decider.is_free()
            || here.sureness() >= FAIRLY_SURE
            || !(page.more_above || page.more_below)
        {
            return Ok(here);
        }
        let whole =
            timed(&mut self.result.timings.observe, self.act.observe(Some(LOOKAHEAD_CHARS)))
                .await?;
        let anywhere = self.decide(&whole).await?;
        let zone = anywhere.element.as_ref().map_or(0, |element| element.traits.zone);
        let holds_out_of_view = here.operation == Operation::Blocked
            && anywhere.sureness() >= SURE
            && !anywhere.notes().held.is_empty();
        if zone == 0 && holds_out_of_view {
            return Ok(anywhere);
        }
        // What the caller can see is what the caller most likely means.
        if zone == 0 || (here.operation != Operation::Blocked && anywhere.sureness() < SURE) {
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
        let chosen = |answers: &Answers| {
            let label = answers.get(offer::OPERATION)?.choice.as_deref()?;
            operations.iter().copied().find(|operation| operation.label() == label)
        };
        let needed = |answers: &Answers| {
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
        // A model has to answer the target questions even when nothing fits, so its answers say nothing.
        let nearest =
            if self.decider.is_free() { nearest_names(&answers, page) } else { Vec::new() };
        let on_operation = answers.swap_remove(offer::OPERATION).unwrap_or_default();
        let on_target = operation.target_question().and_then(|name| answers.swap_remove(name));
        let target = on_target.as_ref().and_then(|answer| answer.choice.clone());
        let element = match &target {
            Some(target) => page.element(target.split(':').next().unwrap_or(target)),
            None if operation == Operation::CloseDialog => offer::closing_button(page),
            None => None,
        };
        // A step is no surer than the less sure of its two choices.
        let sureness = |answer: &Answer| {
            answer
                .confidence
                .or_else(|| answer.probabilities.as_ref()?.get(answer.choice.as_ref()?).copied())
        };
        let confidence =
            [&on_operation].into_iter().chain(&on_target).filter_map(sureness).reduce(f64::min);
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
        let taken = self.taken_steps();
        let trajectory = session.trajectory.lock();
        let situation = Situation {
            meter: session.meter.clone(),
            instruction: self.act.instruction.clone(),
            page: page.clone(),
            variables: self.act.variables.clone(),
            taken,
            has_vault: session.boundary.has_vault(),
            until_done: self.taken.is_some(),
            ..Situation::default()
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

    pub(super) fn nothing_fits(&self, decision: &Decision, page: &Observation) -> Error {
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
}

/// Up to three targets, by the probabilities that the decider gave them.
fn nearest_names(answers: &Answers, page: &Observation) -> Vec<String> {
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
