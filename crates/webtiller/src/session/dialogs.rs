//! Who may say yes to a page's `confirm()` or `prompt()`.
//!
//! The caller's own step does. A flow does if its recording did. A model's action is told no the
//! first time, so that the model and `approve` can read the question before the action is repeated.

use std::sync::Arc;

use serde_json::Value;
use webtiller_browser::Consent;
use webtiller_core::ElementDescriptor;

use super::Session;
use crate::verdict::ExpectedDialog;
use crate::{Action, Dialog, Error, ErrorKind};

#[derive(Clone)]
pub(crate) enum Answering {
    /// By whose action it is.
    Usual,
    /// The step says to dismiss.
    No,
    /// The caller has asked for yes, whatever a recording met.
    Yes,
    AsRecorded(Arc<[ExpectedDialog]>),
}

/// A model's latest action, if it was told no, and all that the page asked during it.
pub(crate) struct Unanswered {
    action: Value,
    questions: Vec<String>,
    /// They have been put before the model. A cell may swallow its errors, and try again by itself.
    are_shown: bool,
}

impl Session {
    pub(crate) fn answering(&self, answering: Answering) -> Self {
        Self { answering, ..self.clone() }
    }

    /// An action's JSON for `approve`, with the `dialog` that it would accept.
    pub(crate) fn with_its_dialog(&self, mut json: Value) -> Value {
        let action = Action::from_json(json.clone()).map(|action| action.to_json());
        let questions = action.map(|action| self.shown_questions(&action)).unwrap_or_default();
        if !questions.is_empty() {
            json["dialog"] = questions.join("\n").into();
        }
        json
    }

    /// The questions that a model is about to be shown, after which it may say yes to them.
    pub(crate) fn show_questions(&self) -> Vec<String> {
        let Some(limits) = &self.limits else { return Vec::new() };
        let mut unanswered = limits.unanswered.lock();
        let Some(unanswered) = unanswered.as_mut().filter(|it| !it.are_shown) else {
            return Vec::new();
        };
        unanswered.are_shown = true;
        unanswered.questions.clone()
    }

    fn shown_questions(&self, action: &Value) -> Vec<String> {
        let Some(limits) = &self.limits else { return Vec::new() };
        let unanswered = limits.unanswered.lock();
        let own = unanswered.as_ref().filter(|it| it.are_shown && it.action == *action);
        own.map(|it| it.questions.clone()).unwrap_or_default()
    }

    /// `action` is as the caller or the model gave it.
    pub(super) fn consent(&self, action: &Value, element: Option<&ElementDescriptor>) -> Consent {
        let guard = self.inner.guard.clone();
        match &self.answering {
            Answering::No => Box::new(|_| false),
            Answering::AsRecorded(recorded) => {
                let (recorded, data) = (recorded.clone(), self.data_beside(element));
                Box::new(move |text| {
                    let text = guard.output_mask().redact(text);
                    recorded.iter().any(|each| each.accept && each.is(&text, &data))
                })
            }
            Answering::Usual if self.is_for_a_model() => {
                let shown = self.shown_questions(action);
                Box::new(move |text| shown.contains(&guard.output_mask().redact(text)))
            }
            Answering::Usual | Answering::Yes => Box::new(|_| true),
        }
    }

    /// What a question may name without being another one.
    fn data_beside(&self, element: Option<&ElementDescriptor>) -> Vec<String> {
        let names = element.map(ExpectedDialog::names_beside).unwrap_or_default();
        self.guard().values_in_use().values().cloned().chain(names).collect()
    }

    /// The error of an action that was told no without anybody having meant that.
    pub(super) fn unanswered_question(
        &self,
        action: Value,
        element: Option<&ElementDescriptor>,
        dialogs: &[Dialog],
        has_sent: bool,
    ) -> Option<Error> {
        self.limits.iter().for_each(|limits| *limits.unanswered.lock() = None);
        let questions = || dialogs.iter().filter(|dialog| dialog.is_a_question());
        let has_rules = self.inner.settings.options.dialogs.is_none();
        let mut dismissed = questions().filter(|dialog| has_rules && !dialog.accepted);
        let (question, advice) = match (&self.answering, &self.limits) {
            (Answering::AsRecorded(recorded), _) => {
                let data = self.data_beside(element);
                let is_new =
                    |it: &&Dialog| !recorded.iter().any(|each| each.is(&it.message, &data));
                (
                    dismissed.find(is_new)?,
                    "the recording never met that. If yes is always right, replay the flow once with --accept-dialogs",
                )
            }
            (Answering::Usual, Some(limits)) => {
                let question = dismissed.next()?;
                let questions = questions().map(|dialog| dialog.message.clone()).collect();
                *limits.unanswered.lock() =
                    Some(Unanswered { action, questions, are_shown: false });
                // It has gone ahead all the same, so a repeat would do it twice.
                if has_sent {
                    return None;
                }
                (question, "if the task calls for yes, repeat the very same action next")
            }
            _ => return None,
        };
        let message = format!("the page asked {:?}, and was told no; {advice}", question.message);
        Some(Error::new(ErrorKind::ActionFailed, message))
    }
}
