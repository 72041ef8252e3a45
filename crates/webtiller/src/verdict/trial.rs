//! Weighs an effect: its requests' statuses first, and then what became of the form.

use webtiller_browser::{Answer, FormFate, Sender};

use super::{Case, Expectation, Verdict, Wait, is_lookup, is_redirect, path_of, wording, writes};
use crate::{Effect, PageMessage, Request, Tone};

/// A verdict, with the fault if there is one.
type Finding = (Verdict, Option<String>, Wait);

fn fine(verdict: Verdict) -> Finding {
    (verdict, None, Wait::Nothing)
}

fn faulty(verdict: Verdict, cause: &str) -> Finding {
    (verdict, Some(cause.to_owned()), Wait::Nothing)
}

pub(super) struct Trial<'a> {
    pub effect: &'a Effect,
    pub case: Case<'a>,
    pub writes: Vec<&'a Request>,
    /// With alerts, and without those that the recording also met. The gravest is first.
    pub messages: Vec<PageMessage>,
}

impl Trial<'_> {
    pub fn without_writes(&self) -> Finding {
        let (effect, signs) = (self.effect, &self.effect.signs);
        if let Some(cause) = &signs.held_back {
            return faulty(Verdict::NotSent, &format!("the form was not sent, because {cause}"));
        }
        let is_sent_otherwise = signs.socket || effect.navigation.is_some();
        let has_objected = self.has_new_invalid_fields() && (signs.pressed || signs.submitted)
            || !effect.invalid_fields.is_empty()
                && (signs.submitted || signs.pressed && !signs.changed)
            || signs.submitted && signs.form == FormFate::Kept && self.has(Tone::Error);
        if has_objected && !signs.form.is_taken() && !self.may_be_confirmed() {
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
        let recorded = expected.and_then(|each| each.requests.as_deref()?.first());
        if let Some(request) = recorded.filter(|_| !self.case.is_draft) {
            let verdict = if left_a_trace { Verdict::Unknown } else { Verdict::NotSent };
            let wait = if self.has(Tone::Error) { Wait::Nothing } else { Wait::Page };
            return (verdict, Some(format!("{request} was not sent")), wait);
        }
        if let Some(cause) = self.shortfall() {
            // A link may change something too, unless the recording shows that this one did not.
            let is_harmless = self.case.prepares
                && expected.is_some_and(|each| each.requests.is_some() && each.text.is_none());
            let verdict = if is_harmless { Verdict::NotSent } else { Verdict::Unknown };
            return (verdict, Some(cause), Wait::Page);
        }
        // A document that has been replaced can no longer say whether its form was submitted.
        let was_sent_from_a_form = signs.new_document || signs.pressed;
        let has_sent_a_form = signs.form != FormFate::None
            && (signs.socket
                || effect.navigation.is_some() && !signs.url.contains('?') && was_sent_from_a_form);
        let is_confirmed =
            self.has(Tone::Success) || expected.is_some_and(|each| each.text.is_some());
        let verdict = if is_confirmed && !self.has(Tone::Error) || !effect.downloads.is_empty() {
            Verdict::Confirmed
        } else if has_sent_a_form || self.may_be_confirmed() || effect.busy && signs.submitted {
            Verdict::Unknown
        } else {
            Verdict::NotSent
        };
        let has_taken_the_form = signs.submitted || signs.pressed && signs.form.is_taken();
        let may_send_later = has_taken_the_form
            && signs.had_input
            && !is_sent_otherwise
            && expected.is_none_or(|each| each.requests.is_none());
        (verdict, None, if may_send_later { Wait::Timers } else { Wait::Nothing })
    }

    pub fn with_writes(&self) -> Finding {
        // What ran beside the action, or went to a tracker, is no ground to fail it.
        let is_sure = self.writes.iter().any(|request| writes::is_deliberate(request, self.effect))
            || self.recording_sends();
        if is_sure {
            return self.by_status().unwrap_or_else(|| self.once_accepted());
        }
        match self.without_writes() {
            own @ (_, Some(_), _) => own,
            _ => fine(Verdict::Unknown),
        }
    }

    /// `None` if every request was accepted.
    fn by_status(&self) -> Option<Finding> {
        if self.writes.iter().any(|request| request.pending) {
            // Any other may be a long poll.
            let matters = |request: &&Request| {
                request.traits.carries_input || request.traits.sender == Sender::Form
            };
            let is_fault = self.recording_sends() || self.writes.iter().any(matters);
            let fault = is_fault.then(|| "the site has not answered".to_owned());
            return Some((Verdict::Unknown, fault, Wait::Server));
        }
        if self.writes.iter().all(|request| matches!(request.status, Some(400..500))) {
            // A toast that does not wait for the answer says just what it always says.
            let says_more = |each: &PageMessage| self.reads_as_done(each) && self.complains(each);
            let is_partial = self.messages.iter().any(says_more)
                || writes::is_another_accepted(self.effect, &self.writes);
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
                || self.writes.iter().any(|request| request.traits.answer == Answer::Mixed)
                || self.writes.iter().any(|request| matches!(request.status, Some(201 | 202)));
            if !may_be_done {
                return faulty(Verdict::Refused, "the site refused it");
            }
        }
        if self.writes.iter().any(|request| request.traits.answer != Answer::Plain) {
            return faulty(Verdict::Unknown, "the site's answer reports an error");
        }
        if let Some(expected) = self.case.expected
            && let Some(cause) = expected.other_answer(&self.writes)
        {
            let is_missing = expected.requests.iter().flatten().count() > self.writes.len();
            let wait = if is_missing { Wait::Page } else { Wait::Nothing };
            return (Verdict::Unknown, Some(cause), wait);
        }
        if let Some(cause) = self.shortfall() {
            let wait = if signs.new_document { Wait::Nothing } else { Wait::Page };
            return (Verdict::Unknown, Some(cause), wait);
        }
        let is_elsewhere =
            signs.form == FormFate::Gone && path_of(&signs.url) != path_of(&signs.url_before);
        let has_complaint = self.messages.iter().any(|message| self.complains(message));
        let is_bad_news = self.has(Tone::Error) || has_complaint && signs.form == FormFate::Kept;
        let is_a_lookup = self.only_looks_up();
        if is_bad_news && !is_elsewhere && !is_a_lookup && !self.has(Tone::Success) {
            return faulty(Verdict::Unknown, "an error appeared");
        }
        let confirmation = self.case.expected.and(self.confirmation());
        let is_unexplained = |message: &PageMessage| match message.tone {
            _ if Some(message) == confirmation.as_ref() => false,
            Tone::Error | Tone::Alert => true,
            Tone::Warning => !self.has(Tone::Success) && confirmation.is_none(),
            _ => self.complains(message),
        };
        let has_come_back = signs.new_document
            && signs.form == FormFate::Kept
            && !self.is_redirected()
            && !self.has(Tone::Success)
            && self.case.expected.is_none_or(|each| each.requests.is_none() && each.text.is_none());
        let is_known = |expected: &Expectation| {
            expected.password || expected.requests.is_none() && expected.page.is_some()
        };
        let is_logged_out = signs.asks_for_password && !self.case.expected.is_some_and(is_known);
        if self.messages.iter().any(is_unexplained)
            || self.says_otherwise()
            || has_come_back
            || is_logged_out
        {
            let is_held = self.case.expected.is_some() && !self.case.prepares
                || self.recording_sends() && !is_a_lookup;
            let fault = is_held.then(|| "the page did not confirm it".to_owned());
            return (Verdict::Unknown, fault, Wait::Nothing);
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
        let is_answered_with_error =
            self.writes.iter().all(|request| request.traits.answer == Answer::Error);
        // Without the answer's word for it, an error may be of what the page did next.
        let is_turned_down = is_answered_with_error
            && (self.has(Tone::Error) && signs.form != FormFate::Gone
                || is_kept && !self.messages.is_empty());
        let is_told_of_error = self.has(Tone::Error)
            && match (by_script, self.is_redirected()) {
                (true, _) => false,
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
        !self.only_looks_up()
            && (is_back && self.has_new_invalid_fields()
                || is_turned_down
                || is_told_of_error
                || has_stayed)
    }

    /// A recording keeps no lookup, so a request that it has kept is none, whatever its name.
    fn only_looks_up(&self) -> bool {
        self.writes.iter().all(|request| is_lookup(request)) && !self.recording_sends()
    }

    fn recording_sends(&self) -> bool {
        self.case.expected.is_some_and(Expectation::sends)
    }

    fn has_new_invalid_fields(&self) -> bool {
        self.effect.invalid_fields.iter().any(|field| field.is_new)
    }

    fn is_redirected(&self) -> bool {
        self.writes.iter().any(|request| is_redirect(request))
    }
}
