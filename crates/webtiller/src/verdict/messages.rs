//! What the page's messages say of an action.

use super::trial::Trial;
use super::wording;
use crate::{PageMessage, Tone};

impl Trial<'_> {
    /// The message that confirms it: the expected one, or else one that the page marks as good news.
    pub(super) fn confirmation(&self) -> Option<PageMessage> {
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
        // Its recording saw this message come, so it is no standing banner.
        let retold = self.effect.signs.retold.iter().filter(|_| !self.writes.is_empty());
        let mut all = self.messages.iter().chain(retold).cloned().chain(lines);
        let is_wanted = |message: &PageMessage| {
            expected.is_said_by(message, self.case.values)
                && (wording::complains(text) || !self.complains(message))
        };
        let is_reworded = |message: &&PageMessage| {
            expected.tone.is_none_or(|tone| tone == message.tone)
                && wording::is_a_rewording(&message.text, text)
        };
        let is_alike = |message: &PageMessage| {
            expected.tone.is_none() || wording::resembles(&message.text, text)
        };
        let another =
            || good_news().filter(is_alike).or(self.messages.iter().find(is_reworded).cloned());
        all.find(is_wanted).or_else(|| another().filter(|_| !expected.has_strayed(self.effect)))
    }

    /// Whether anything at all speaks for it. That never confirms it, but rules out a refusal.
    pub(super) fn may_be_confirmed(&self) -> bool {
        self.has(Tone::Success) || self.messages.iter().any(|message| self.reads_as_done(message))
    }

    pub(super) fn reads_as_done(&self, message: &PageMessage) -> bool {
        let expected = self.case.expected.and_then(|each| each.text.as_deref());
        let text = wording::without(&message.text, self.case.values);
        expected.is_some_and(|wanted| wording::affirms(&message.text, wanted, self.case.values))
            || wording::confirms(&text)
    }

    pub(super) fn complains(&self, message: &PageMessage) -> bool {
        wording::complains(&wording::without(&message.text, self.case.values))
    }

    pub(super) fn has(&self, tone: Tone) -> bool {
        self.messages.iter().any(|message| message.tone == tone)
    }
}
