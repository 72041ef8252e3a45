//! Overrules the judge where its favourite would do harm that the page's own words warn of.

use super::evidence::ACTS;
use super::{Candidate, Ranked, Ranker};
use crate::embedded::grammar::Verb;
use crate::embedded::words::{Words, mentions, plain};

impl Ranker<'_> {
    pub(super) fn heed_doubts(&self, ranked: &mut Vec<Ranked>) {
        let Some(best) = ranked.first() else { return };
        if self.is_for_another_field(best) || self.is_a_drag(best) {
            ranked.iter_mut().for_each(|each| each.probability *= 0.1);
        } else if let Some(rival) =
            self.plainer_namesake(ranked).or_else(|| self.tab_of_that_name(ranked))
        {
            let (likeliest, mut rival) = (ranked[0].probability, ranked.remove(rival));
            rival.probability += likeliest;
            ranked[0] = rival;
        }
    }

    /// The page shows the phrase as a label, and not beside this field.
    fn is_for_another_field(&self, best: &Ranked) -> bool {
        let (field, phrase) = (&self.candidates[best.index], Words::of(&best.reading.phrase));
        // A label that takes clicks has an id before it.
        let is_a_label = |line: &str| {
            Words::of(line.split_once("] ").map_or(line, |(_, text)| text)).0 == phrase.0
        };
        best.reading.value.is_some()
            && best.option.is_none()
            && !phrase.is_empty()
            && [&field.name, &field.hints, &field.heading, &field.before]
                .iter()
                .all(|words| phrase.share_in(words) == 0.0)
            && self.page_text.lines().any(is_a_label)
    }

    /// No operation drags, and a click is no substitute. A slider is set by its value.
    fn is_a_drag(&self, best: &Ranked) -> bool {
        let element = &self.candidates[best.index];
        plain(&self.said).starts_with("drag ")
            && element.element.role != "slider"
            && !element.plain_name.starts_with("drag")
    }

    /// "The Billing tab" is not another control of that name while one is a tab.
    fn tab_of_that_name(&self, ranked: &[Ranked]) -> Option<usize> {
        let is_a_tab = |of: &Candidate| {
            of.element.role == "tab" || mentions(&plain(&of.element.traits.hints), "tab")
        };
        let best = &self.candidates[ranked.first()?.index];
        let is_doubtful = plain(&self.clause.object).ends_with(" tab") && !is_a_tab(best);
        let mut others = ranked.iter().map(|each| &self.candidates[each.index]);
        others
            .position(|other| is_doubtful && other.plain_name == best.plain_name && is_a_tab(other))
    }

    /// "Click Home" does not mean "Edit Home" while another control has the word too.
    fn plainer_namesake(&self, ranked: &[Ranked]) -> Option<usize> {
        let object = Words::of(&self.clause.object);
        let name = |each: &Ranked| &self.candidates[each.index].name;
        let has_it_all = |each: &Ranked| !object.is_empty() && object.share_in(name(each)) == 1.0;
        let adds_a_deed = |each: &Ranked| {
            name(each).0.first().is_some_and(|word| {
                ACTS.0.contains(word) && self.clause_words.match_for(word) == 0.0
            })
        };
        let best = ranked.first().filter(|_| self.clause.verb == Verb::Click)?;
        let is_doubtful = has_it_all(best) && adds_a_deed(best);
        ranked.iter().position(|each| is_doubtful && has_it_all(each) && !adds_a_deed(each))
    }
}
