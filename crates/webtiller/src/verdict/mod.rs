//! Did an action take effect? [`judge`] alone answers that, from the action's [`Effect`] and, in a
//! replay, from what its recording saw. It needs no browser.
//!
//! Status codes and the page's structure decide, so that it works in any language. Words can only
//! turn a verdict into [`Verdict::Unknown`].

mod evidence;
mod expectation;
mod messages;
mod replay;
#[cfg(test)]
mod tests;
mod trial;
pub(crate) mod wording;
mod writes;

pub(crate) use expectation::{Expectation, ExpectedDialog, ExpectedRequest, path_of};
use serde::{Deserialize, Serialize};
use trial::Trial;
pub(crate) use writes::{is_lookup, is_redirect};

use crate::{Effect, PageMessage, Request, Tone};

/// What came of an action at the site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing that could change something left the browser, as when a menu is opened.
    #[default]
    #[strum(to_string = "not sent")]
    NotSent,
    /// The site turned it down, so it is safe to send again.
    Refused,
    /// The site accepted it.
    Confirmed,
    /// It may or may not have taken effect.
    #[strum(to_string = "not confirmed")]
    Unknown,
}

impl Verdict {
    pub(crate) fn may_have_taken_effect(self) -> bool {
        matches!(self, Self::Confirmed | Self::Unknown)
    }
}

/// What is known of an action beside its effect.
#[derive(Clone, Copy, Default)]
pub(crate) struct Case<'a> {
    /// In a replay, with its variables filled in.
    pub expected: Option<&'a Expectation>,
    /// Of the variables, which may have any word in them.
    pub values: &'a [String],
    /// It only types, so its requests fetch suggestions or save a draft, and cannot fail it.
    pub is_draft: bool,
    /// A later step sends the job, and this one only leads up to that.
    pub prepares: bool,
}

impl Case<'_> {
    pub fn expects_to_say_no(&self) -> bool {
        self.expected.is_some_and(|expected| expected.dialogs.iter().any(|dialog| !dialog.accept))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    pub verdict: Verdict,
    /// Why the action counts as failed, if it does.
    pub fault: Option<String>,
    pub wait: Wait,
    /// The requests that the verdict rests on.
    pub writes: Vec<Request>,
    /// Those requests and the page's messages, in words.
    pub evidence: String,
    pub confirmation: Option<PageMessage>,
}

/// What could still change an outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Wait {
    #[default]
    Nothing,
    Server,
    Page,
    /// A page may send its form a moment after the press.
    Timers,
}

pub(crate) fn judge(effect: &Effect, case: Case) -> Outcome {
    let writes = writes::own(effect, case.expected);
    let alerts = effect.dialogs.iter().filter(|dialog| dialog.kind == "alert");
    let alerts = alerts.map(|dialog| PageMessage::new(&dialog.message, Tone::Alert));
    let mut messages: Vec<_> = effect.messages.iter().cloned().chain(alerts).collect();
    messages.retain(|message| !case.expected.is_some_and(|expected| expected.is_usual(message)));
    messages.sort_by_key(|message| message.tone);
    let trial = Trial { effect, case, writes, messages };
    let (verdict, fault, wait) =
        if trial.writes.is_empty() { trial.without_writes() } else { trial.with_writes() };
    let is_excused = case.is_draft && !trial.writes.is_empty();
    Outcome {
        verdict,
        evidence: evidence::describe(effect, &trial.writes, &trial.messages, fault.is_some()),
        fault: fault.filter(|_| !is_excused),
        wait: if is_excused { Wait::Nothing } else { wait },
        confirmation: trial.confirmation().filter(|_| verdict != Verdict::Refused),
        writes: trial.writes.into_iter().cloned().collect(),
    }
}
