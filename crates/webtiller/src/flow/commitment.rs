//! Whether a replay has done anything yet that must not be done twice.
//!
//! A verdict says whether a step reached the site. Some steps that do are still safe to repeat: a
//! login, a search, a draft, and a request that only opens a form.

use webtiller_browser::Sender;
use webtiller_core::ElementDescriptor;
use webtiller_core::placeholder::names_in;
use webtiller_grounding::lexicon::WORDS;

use super::ActionStep;
use crate::verdict::{Expectation, is_lookup, path_of};
use crate::{Action, ExecutionResult, Tone, Verdict};

/// A step in its flow.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    pub step: &'a ActionStep,
    /// `None` before a reading too.
    pub next: Option<&'a ActionStep>,
    pub is_last: bool,
    /// A later step is the one that sends the job.
    pub prepares: bool,
}

#[derive(Default)]
pub(super) struct Commitment {
    /// The fields that were filled since the last button, each with the variables that it got.
    filled: Vec<(ElementDescriptor, Vec<String>)>,
    pub is_made: bool,
    /// How many steps have logged in.
    pub logins: usize,
}

impl Commitment {
    /// Of a step that was taken, whether it succeeded or not. Returns whether it is such a step.
    pub fn note(&mut self, done: &ExecutionResult, position: Position) -> bool {
        if let Action::Fill(fill) | Action::FallbackFill(fill) | Action::MultiFactorFill(fill) =
            &done.action
        {
            let names = names_in(fill.value.as_str()).map(str::to_owned).collect();
            self.filled.extend(done.element.clone().map(|field| (*field, names)));
        }
        let is_repeatable = only_downloads(done)
            || matches!(done.action, Action::Goto { .. } | Action::GotoNewTab { .. })
            || self.is_a_login(done)
            || position.prepares
                && (self.is_a_search(done, position)
                    || is_a_draft(done)
                    || self.only_opens_a_form(done));
        let commits = done.may_have_taken_effect() && !is_repeatable;
        self.is_made |= commits;
        self.logins += usize::from(self.is_a_login(done));
        let has_left = done.verdict != Verdict::NotSent || done.effect.navigation.is_some();
        if done.action.may_submit() && has_left {
            self.filled.clear();
        }
        commits
    }

    /// A sign-up has the fields of a login, so the page must say which it is.
    fn is_a_login(&self, done: &ExecutionResult) -> bool {
        let ([(password, _)] | [_, (password, _)]) = &self.filled[..] else { return false };
        let button =
            done.element.iter().filter(|each| each.role == "button").map(|each| each.name.clone());
        let paths = done.outcome.writes.iter().map(|request| path_of(&request.url));
        let has_one_password =
            self.filled.iter().filter(|(field, _)| field.is_password).count() == 1;
        done.action.may_submit()
            && password.is_password
            && has_one_password
            && (password.is_current_password && self.filled.len() == 2
                // A sign-up would be another person's each time.
                || self.filled.len() == 2 && self.filled[0].1.is_empty()
                || button.chain(paths).any(|name| names_a_login(&name)))
    }

    fn is_a_search(&self, done: &ExecutionResult, Position { step, next, .. }: Position) -> bool {
        let writes = &done.outcome.writes;
        let is_by_search_fields =
            !self.filled.is_empty() && self.filled.iter().all(|(field, _)| field.is_search);
        // It keeps its form and confirms nothing, and the next step picks what was typed from a list.
        let was_typed = |name: &str| self.filled.iter().flat_map(|it| &it.1).any(|it| it == name);
        let picked = next.and_then(|next| next.element.as_ref());
        let picks_what_was_typed = picked.is_some_and(|query| query.variables().any(was_typed));
        let Expectation { requests, leaves_form, text, .. } = &step.expect;
        let only_lists = requests.is_some() && !leaves_form && text.is_none();
        !announces(done)
            && (!writes.is_empty() && writes.iter().all(is_lookup)
                || is_by_search_fields
                || only_lists && picks_what_was_typed && self.filled.len() <= 2)
    }

    fn only_opens_a_form(&self, done: &ExecutionResult) -> bool {
        let is_plain =
            |request: &crate::Request| request.method == "POST" && request.status == Some(200);
        let writes = &done.outcome.writes;
        self.filled.is_empty()
            && done.effect.signs.opened_form
            && writes.iter().all(is_plain)
            && !announces(done)
    }
}

fn names_a_login(button_or_path: &str) -> bool {
    let path = button_or_path.trim_end_matches('/').to_lowercase();
    let endpoints = ["/session", "/sessions", "/auth", "/authenticate"];
    WORDS.logs_in.regex().is_match(button_or_path)
        || endpoints.iter().any(|end| path.ends_with(end))
}

fn announces(done: &ExecutionResult) -> bool {
    done.effect.messages.iter().any(|message| message.tone == Tone::Success)
        || done.outcome.confirmation.as_ref().is_some_and(|message| {
            message.tone < Tone::Status || crate::verdict::wording::confirms(&message.text)
        })
}

fn only_downloads(done: &ExecutionResult) -> bool {
    !done.downloads.is_empty() && done.outcome.writes.is_empty() && !announces(done)
}

/// Setting a field twice is the same as setting it once.
fn is_a_draft(done: &ExecutionResult) -> bool {
    let writes = &done.outcome.writes;
    let is_incidental = !writes.is_empty()
        && writes.iter().all(|request| request.traits.sender == Sender::Background);
    done.action.only_types()
        || is_incidental
        || done.action.sets_a_control() && done.outcome.confirmation.is_none()
}
