//! How an action's effect differs from what its recording saw.

use webtiller_browser::FormFate;

use super::trial::Trial;
use super::{expectation, path_of, wording};
use crate::{PageMessage, Tone};

impl Trial<'_> {
    /// How the page differs from what the recording saw.
    pub(super) fn shortfall(&self) -> Option<String> {
        let (expected, effect) = (self.case.expected?, self.effect);
        let signs = &effect.signs;
        let is_an_error =
            |message: &PageMessage| message.tone == Tone::Error || self.complains(message);
        let status = effect.navigation.as_ref().and_then(|navigation| navigation.status);
        let is_the_new_records = |page: &str| {
            expected.sends()
                && signs.shows_input
                && signs.form == FormFate::Gone
                && expectation::is_beside(&signs.url, page)
        };
        let only_leads_on =
            self.case.prepares && self.writes.is_empty() && expected.requests.is_some();
        let is_missed =
            |page: &&String| !expectation::is_at(&signs.url, page) && !is_the_new_records(page);
        if let Some(page) = expected.page.as_ref().filter(is_missed) {
            return Some(format!("the page is {}, not {page}", path_of(&signs.url)));
        }
        if let Some(text) = expected.text.as_ref().filter(|_| self.confirmation().is_none()) {
            return Some(format!("{text:?} did not appear"));
        }
        let is_still = !signs.changed && effect.navigation.is_none() && effect.dialogs.is_empty();
        let has_error =
            || status >= Some(400) || !only_leads_on && self.messages.iter().any(is_an_error);
        let cause = if expected.download && effect.downloads.is_empty() {
            "nothing was downloaded"
        } else if expected.leaves_form && signs.form == FormFate::Kept {
            "the form is still there, as it was filled"
        } else if expected.change && is_still {
            "the page did not change"
        } else if expected.no_error && has_error() {
            "an error appeared"
        } else {
            return None;
        };
        Some(cause.to_owned())
    }

    /// Whether the page says other things than its recording did, where that saw no confirmation.
    /// A refusal may come in ordinary text, after the very same redirect.
    pub(super) fn says_otherwise(&self) -> bool {
        let Some(expected) = self.case.expected.filter(|each| each.sends() && each.text.is_none())
        else {
            return false;
        };
        let (signs, values) = (&self.effect.signs, self.case.values);
        let is_an_echo = |text: &String| wording::is_an_echo(text, values);
        let is_particular =
            |page: &str| page.contains('*') || !expectation::is_at(&signs.url, page);
        let is_its_own_page = signs.shows_input
            && signs.form == FormFate::Gone
            && expected.page.as_deref().is_some_and(is_particular);
        let all = self.effect.messages.iter().map(|message| &message.text).chain(&signs.lines);
        let is_as_ever = signs.lines.iter().any(is_an_echo) && !expected.lacks_the_usual(all);
        let mut others = self.messages.iter().filter(|message| !is_an_echo(&message.text));
        !self.case.prepares
            && !self.has(Tone::Success)
            && others.any(|message| {
                message.tone == Tone::Status
                    || message.tone == Tone::Plain && !is_its_own_page && !is_as_ever
            })
    }
}
