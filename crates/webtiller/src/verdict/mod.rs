//! Did an action take effect? [`judge`] alone answers that, from the action's [`Effect`] and, in a
//! replay, from what its recording saw. It needs no browser.
//!
//! Status codes and the page's structure decide, so that it works in any language. Words can only
//! turn a verdict into [`Verdict::Unknown`].

mod evidence;
mod expectation;
#[cfg(test)]
mod tests;
pub(crate) mod wording;
mod writes;

use std::fmt;

pub(crate) use expectation::{Expectation, ExpectedRequest, path_of};
use serde::{Deserialize, Serialize};
use webtiller_browser::{FormFate, Sender};
pub(crate) use writes::{is_lookup, is_redirect};

use crate::{Effect, PageMessage, Request, Tone};

/// What came of an action at the site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing that could change something left the browser, as when a menu is opened.
    #[default]
    NotSent,
    /// The site turned it down, so it is safe to send again.
    Refused,
    /// The site accepted it.
    Confirmed,
    /// It may or may not have taken effect.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NotSent => "not sent",
            Self::Refused => "refused",
            Self::Confirmed => "confirmed",
            Self::Unknown => "not confirmed",
        })
    }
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
}

/// A verdict, with the fault if there is one.
type Finding = (Verdict, Option<String>, Wait);

fn fine(verdict: Verdict) -> Finding {
    (verdict, None, Wait::Nothing)
}

fn faulty(verdict: Verdict, cause: &str) -> Finding {
    (verdict, Some(cause.to_owned()), Wait::Nothing)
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

struct Trial<'a> {
    effect: &'a Effect,
    case: Case<'a>,
    writes: Vec<&'a Request>,
    /// With alerts, and without those that the recording also met. The gravest is first.
    messages: Vec<PageMessage>,
}

impl Trial<'_> {
    fn without_writes(&self) -> Finding {
        let (effect, signs) = (self.effect, &self.effect.signs);
        if let Some(cause) = &signs.held_back {
            return faulty(Verdict::NotSent, &format!("the form was not sent, because {cause}"));
        }
        let is_sent_otherwise = signs.socket || effect.navigation.is_some();
        let has_objected = self.has_new_invalid_fields() && (signs.pressed || signs.submitted)
            || !effect.invalid_fields.is_empty()
                && (signs.submitted || signs.pressed && !signs.changed)
            || signs.submitted && signs.form == FormFate::Kept && self.has(Tone::Error);
        if has_objected
            && signs.form != FormFate::Gone
            && signs.form != FormFate::Reset
            && !self.may_be_confirmed()
        {
            return match is_sent_otherwise {
                false => faulty(Verdict::NotSent, "the page kept the form back"),
                true if self.has_new_invalid_fields() => {
                    faulty(Verdict::Refused, "the site refused it")
                }
                true => faulty(Verdict::Unknown, "an error appeared"),
            };
        }
        let left_a_trace = is_sent_otherwise
            || effect.busy
            || self.may_be_confirmed()
            || effect.requests.iter().any(writes::may_be_a_save);
        let expected = self.case.expected;
        if let Some(request) = expected
            .and_then(|each| each.requests.as_deref()?.first())
            .filter(|_| !self.case.is_draft)
        {
            let verdict = if left_a_trace { Verdict::Unknown } else { Verdict::NotSent };
            let wait = if self.has(Tone::Error) { Wait::Nothing } else { Wait::Page };
            return (verdict, Some(format!("{request} was not sent")), wait);
        }
        if let Some(cause) = self.shortfall() {
            // A link may change something too, unless the recording shows that this one did not.
            let is_harmless = self.case.prepares
                && expected.is_some_and(|each| each.requests.is_some() && each.text.is_none());
            return (
                if is_harmless { Verdict::NotSent } else { Verdict::Unknown },
                Some(cause),
                Wait::Page,
            );
        }
        let has_sent_a_form = signs.form != FormFate::None
            && (signs.socket
                || effect.navigation.is_some()
                    && !signs.url.contains('?')
                    && self.was_sent_from_a_form());
        let is_confirmed =
            self.has(Tone::Success) || expected.is_some_and(|each| each.text.is_some());
        fine(if is_confirmed && !self.has(Tone::Error) || !effect.downloads.is_empty() {
            Verdict::Confirmed
        } else if has_sent_a_form || self.may_be_confirmed() || effect.busy && signs.submitted {
            Verdict::Unknown
        } else {
            Verdict::NotSent
        })
    }

    /// A document that has been replaced can no longer say whether its form was submitted.
    fn was_sent_from_a_form(&self) -> bool {
        let signs = &self.effect.signs;
        signs.new_document || signs.pressed
    }

    fn with_writes(&self) -> Finding {
        // What ran beside the action, or went to a tracker, is no ground to fail it.
        let is_sure = self.writes.iter().any(|request| writes::is_deliberate(request, self.effect))
            || self.case.expected.is_some_and(Expectation::sends);
        let (verdict, fault, wait) = self.by_status().unwrap_or_else(|| self.once_accepted());
        match (is_sure, self.without_writes()) {
            (true, _) => (verdict, fault, wait),
            (false, own @ (_, Some(_), _)) => own,
            (false, _) => fine(Verdict::Unknown),
        }
    }

    /// `None` if every request was accepted.
    fn by_status(&self) -> Option<Finding> {
        if self.writes.iter().any(|request| request.pending) {
            // Any other may be a long poll.
            let matters = |request: &&Request| {
                request.traits.carries_input || request.traits.sender == Sender::Form
            };
            let is_fault = self.case.expected.is_some_and(Expectation::sends)
                || self.writes.iter().any(matters);
            return Some((
                Verdict::Unknown,
                is_fault.then(|| "the site has not answered".to_owned()),
                Wait::Server,
            ));
        }
        let is_refusal =
            |request: &&Request| request.status.is_some_and(|status| (400..500).contains(&status));
        if self.writes.iter().all(is_refusal) {
            // A toast that does not wait for the answer says just what it always says.
            let says_more = self
                .messages
                .iter()
                .any(|message| self.reads_as_done(message) && self.complains(message));
            let is_partial = says_more || writes::is_another_accepted(self.effect, &self.writes);
            return Some(match is_partial {
                true => faulty(Verdict::Unknown, "the site refused a part of it"),
                false => faulty(Verdict::Refused, "the site refused it"),
            });
        }
        let is_accepted = |request: &&Request| {
            request.status.is_some_and(|status| status < 400)
                && request.traits.final_status.is_none_or(|status| status < 400)
        };
        (!self.writes.iter().all(is_accepted))
            .then(|| faulty(Verdict::Unknown, "the site did not confirm it"))
    }

    /// Many sites answer a refusal with 200 or a redirect.
    fn once_accepted(&self) -> Finding {
        let signs = &self.effect.signs;
        if self.shows_refusal() {
            let may_be_done = self.may_be_confirmed()
                || self.messages.iter().any(|message| wording::tells_of_a_breakdown(&message.text))
                || self.writes.len() > 1
                || self.writes.iter().any(|request| matches!(request.status, Some(201 | 202)));
            if !may_be_done {
                return faulty(Verdict::Refused, "the site refused it");
            }
        }
        if self.writes.iter().any(|request| request.traits.reports_error == Some(true)) {
            return faulty(Verdict::Unknown, "the site's answer reports an error");
        }
        if let Some(cause) =
            self.case.expected.and_then(|expected| expected.other_answer(&self.writes))
        {
            let is_missing = self
                .case
                .expected
                .is_some_and(|each| each.requests.iter().flatten().count() > self.writes.len());
            return (
                Verdict::Unknown,
                Some(cause),
                if is_missing { Wait::Page } else { Wait::Nothing },
            );
        }
        if let Some(cause) = self.shortfall() {
            return (
                Verdict::Unknown,
                Some(cause),
                if signs.new_document { Wait::Nothing } else { Wait::Page },
            );
        }
        let is_elsewhere =
            signs.form == FormFate::Gone && path_of(&signs.url) != path_of(&signs.url_before);
        let has_complaint = self.messages.iter().any(|message| self.complains(message));
        let is_bad_news = self.has(Tone::Error) || has_complaint && signs.form == FormFate::Kept;
        let is_a_lookup = self.writes.iter().all(|request| is_lookup(request));
        if is_bad_news && !is_elsewhere && !is_a_lookup && !self.has(Tone::Success) {
            return faulty(Verdict::Unknown, "an error appeared");
        }
        let confirmation = self.case.expected.and(self.confirmation());
        let is_unexplained = |message: &PageMessage| match message.tone {
            _ if Some(message) == confirmation.as_ref() => false,
            Tone::Error | Tone::Alert => true,
            Tone::Warning => !self.has(Tone::Success) && confirmation.is_none(),
            Tone::Status => {
                self.case.expected.is_some_and(|each| each.sends() && each.text.is_none())
                    && !is_elsewhere
                    || self.complains(message)
            }
            _ => self.complains(message),
        };
        let has_come_back = signs.new_document
            && signs.form == FormFate::Kept
            && !self.is_redirected()
            && !self.has(Tone::Success)
            && self.case.expected.is_none_or(|each| each.requests.is_none() && each.text.is_none());
        let is_logged_out =
            signs.asks_for_password && self.case.expected.is_none_or(|each| each.page.is_none());
        if self.messages.iter().any(is_unexplained) || has_come_back || is_logged_out {
            let is_held = self.case.expected.is_some() && !self.case.prepares
                || self.case.expected.is_some_and(Expectation::sends) && !is_a_lookup;
            return (
                Verdict::Unknown,
                is_held.then(|| "the page did not confirm it".to_owned()),
                Wait::Nothing,
            );
        }
        fine(Verdict::Confirmed)
    }

    /// Whether the form has come back as one does that is to be corrected.
    fn shows_refusal(&self) -> bool {
        let signs = &self.effect.signs;
        let is_kept = signs.form == FormFate::Kept;
        let is_back = is_kept || signs.form == FormFate::Reset && signs.new_document;
        let expected = self.case.expected;
        let should_leave = expected.is_some_and(|each| each.leaves_form);
        let by_script = self.writes.iter().all(|request| request.traits.sender != Sender::Form);
        let is_answered_with_error = self.writes.iter().all(|request| {
            request.traits.reports_error == Some(true)
                || !request.traits.answers_in_json && request.status == Some(200)
        });
        let is_told_of_error = self.has(Tone::Error)
            && match (by_script, self.is_redirected()) {
                // Otherwise the error may be of what the page did next.
                (true, _) => is_answered_with_error && (is_kept || signs.form == FormFate::None),
                (false, false) => is_back,
                // An edit that was saved comes back with its values too.
                (false, true) if is_kept => should_leave,
                (false, true) => {
                    is_back
                        && !signs.shows_input
                        && path_of(&signs.url) == path_of(&signs.url_before)
                }
            };
        let should_redirect = expected
            .is_some_and(|each| each.requests.iter().flatten().any(|request| request.redirects));
        let has_stayed = !by_script
            && !self.is_redirected()
            && !self.messages.is_empty()
            && (is_kept && (should_redirect || should_leave)
                || is_back && should_redirect && self.has(Tone::Alert));
        !self.writes.iter().all(|request| is_lookup(request))
            && (is_back && self.has_new_invalid_fields() || is_told_of_error || has_stayed)
    }

    /// How the page differs from what the recording saw.
    fn shortfall(&self) -> Option<String> {
        let (expected, effect) = (self.case.expected?, self.effect);
        let signs = &effect.signs;
        let is_an_error =
            |message: &PageMessage| message.tone == Tone::Error || self.complains(message);
        let status = effect.navigation.as_ref().and_then(|navigation| navigation.status);
        let only_leads_on =
            self.case.prepares && self.writes.is_empty() && expected.requests.is_some();
        Some(
            if let Some(page) =
                expected.page.as_ref().filter(|page| !expectation::is_at(&signs.url, page))
            {
                format!("the page is {}, not {page}", path_of(&signs.url))
            } else if let Some(text) =
                expected.text.as_ref().filter(|_| self.confirmation().is_none())
            {
                format!("{text:?} did not appear")
            } else if expected.download && effect.downloads.is_empty() {
                "nothing was downloaded".to_owned()
            } else if expected.leaves_form && signs.form == FormFate::Kept {
                "the form is still there, as it was filled".to_owned()
            } else if expected.change
                && !signs.changed
                && effect.navigation.is_none()
                && effect.dialogs.is_empty()
            {
                "the page did not change".to_owned()
            } else if expected.no_error
                && (status >= Some(400) || !only_leads_on && self.messages.iter().any(is_an_error))
            {
                "an error appeared".to_owned()
            } else {
                return None;
            },
        )
    }

    /// The message that confirms it: the expected one, or else one that the page marks as good news.
    fn confirmation(&self) -> Option<PageMessage> {
        let is_good_news =
            |message: &&PageMessage| message.tone == Tone::Success && !self.complains(message);
        let good_news = || self.messages.iter().find(is_good_news).cloned();
        let Some((expected, text)) =
            self.case.expected.and_then(|each| Some((each, each.text.as_ref()?)))
        else {
            let is_worded_so =
                |message: &&PageMessage| self.reads_as_done(message) && !self.complains(message);
            let is_neutral =
                |message: &&PageMessage| message.tone == Tone::Status && !self.writes.is_empty();
            let others = || self.messages.iter().filter(|message| message.tone > Tone::Warning);
            return good_news()
                .or_else(|| others().find(is_worded_so).or(others().find(is_neutral)).cloned());
        };
        let lines = self.effect.signs.lines.iter().map(|line| PageMessage::new(line, Tone::Plain));
        let mut all = self.messages.iter().cloned().chain(lines);
        let is_wanted = |message: &PageMessage| {
            expected.is_said_by(message, self.case.values)
                && (wording::complains(text) || !self.complains(message))
        };
        let is_reworded = |message: &&PageMessage| {
            expected.tone.is_none_or(|tone| tone == message.tone)
                && wording::is_a_rewording(&message.text, text)
        };
        let another = || good_news().or(self.messages.iter().find(is_reworded).cloned());
        all.find(is_wanted).or_else(|| another().filter(|_| !expected.has_strayed(self.effect)))
    }

    /// Whether anything at all speaks for it. That never confirms it, but rules out a refusal.
    fn may_be_confirmed(&self) -> bool {
        self.has(Tone::Success) || self.messages.iter().any(|message| self.reads_as_done(message))
    }

    fn reads_as_done(&self, message: &PageMessage) -> bool {
        let expected = self.case.expected.and_then(|each| each.text.as_deref());
        let text = wording::without(&message.text, self.case.values);
        expected.is_some_and(|wanted| wording::affirms(&message.text, wanted, self.case.values))
            || wording::confirms(&text)
    }

    fn complains(&self, message: &PageMessage) -> bool {
        wording::complains(&wording::without(&message.text, self.case.values))
    }

    fn has(&self, tone: Tone) -> bool {
        self.messages.iter().any(|message| message.tone == tone)
    }

    fn has_new_invalid_fields(&self) -> bool {
        self.effect.invalid_fields.iter().any(|field| field.is_new)
    }

    fn is_redirected(&self) -> bool {
        self.writes.iter().any(|request| is_redirect(request))
    }
}
