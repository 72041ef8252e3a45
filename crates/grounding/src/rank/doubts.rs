//! Overrules the ranker where its favourite would do harm that the page's own words warn of.

use super::evidence::DEEDS;
use super::{Candidate, Ranked, Ranker};
use crate::parse::Verb;
use crate::words::{Words, first_word, has_any, is_one_of, mentions};
use webtiller_core::Element;
use webtiller_core::text::normalize;

/// What follows an opening "do not" in a plain text.
fn denied_in(text: &str) -> Option<&str> {
    ["do not ", "don t ", "dont ", "never "].iter().find_map(|words| text.strip_prefix(words))
}

impl Ranker<'_> {
    pub(crate) fn heed_doubts(&self, ranked: &mut Vec<Ranked>) {
        self.favour_the_card_named_in_full(ranked);
        let Some(best) = ranked.first() else { return };
        let doubts = [
            Self::is_for_another_field,
            Self::is_a_drag,
            Self::is_ruled_out,
            Self::does_otherwise,
            Self::is_of_another_record,
            Self::is_another_stage,
        ];
        if doubts.iter().any(|doubt| doubt(self, best)) {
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
        let (field, phrase) = (&self.candidates[best.index], Words::of(&best.parse.phrase));
        // A label that takes clicks has an id before it.
        let is_a_label = |line: &str| {
            Words::of(line.split_once("] ").map_or(line, |(_, text)| text)).0 == phrase.0
        };
        best.parse.value.is_some()
            && best.option.is_none()
            && !phrase.is_empty()
            && [&field.name, &field.hints, &field.heading, &field.before]
                .iter()
                .all(|words| phrase.share_in(words) == 0.0)
            && self.page_text.lines().any(is_a_label)
    }

    /// "Do not click Send", or "tick all except Ham".
    fn is_ruled_out(&self, best: &Ranked) -> bool {
        let (said, name) = (normalize(&self.said), &self.candidates[best.index].plain_name);
        let verbs = "click press tap tick check untick uncheck select choose";
        let forbids = denied_in(&said).is_some_and(|rest| is_one_of(first_word(rest), verbs));
        let spares = ["except ", "but not ", "apart from ", "other than "]
            .iter()
            .any(|words| said.split_once(words).is_some_and(|(_, spared)| mentions(spared, name)));
        best.parse.value.is_none() && (forbids && denied_in(name).is_none() || spares)
    }

    /// Its label has the clause's words, and one more that changes the deed.
    fn does_otherwise(&self, best: &Ranked) -> bool {
        let Candidate { element, name, hints, plain_name, .. } = &self.candidates[best.index];
        let said = normalize(&self.said);
        let object =
            Words::of(if self.intent.verb == Verb::Click { &self.intent.object } else { &said });
        let is_negative = has_any(&said, "not no t dont never without stop skip");
        let denies =
            denied_in(plain_name).is_some_and(|rest| object.share_in(&Words::of(rest)) >= 0.9);
        let (extra, unmet) = (name.clone().without(&object), object.clone().without(name));
        let is_opposite = extra.0.len() == 1 && unmet.0.len() == 1 && unmet.opposes(&extra);
        let verb = first_word(said.strip_prefix("click ").unwrap_or(&said));
        let destroys = is_one_of(verb, "delete remove");
        let takes_all = object.0.len() == 1 && unmet.is_empty() && extra.0 == Words::of("all").0;
        // The record's own link or text removes nothing.
        let only_names_it = extra.is_empty()
            && !element.name.contains(['×', '✕', '✖'])
            && matches!(element.role.as_str(), "link" | "generic")
            && unmet.0 == object.0[..object.0.len().min(1)]
            && unmet.share_in(hints) == 0.0;
        best.parse.value.is_none()
            && element.checked.is_none()
            && (denies && !is_negative || is_opposite || destroys && (takes_all || only_names_it))
    }

    /// The clause has a code such as "report-3.pdf" that its row has not.
    fn is_of_another_record(&self, best: &Ranked) -> bool {
        let element = self.candidates[best.index].element;
        let squeezed = |text: &str| normalize(text).replace(' ', "");
        let Element { name, context, traits, .. } = element;
        let shown = squeezed(&format!("{name} {context} {} {}", traits.heading, traits.hints));
        let is_a_code = |word: &&str| {
            word.contains(char::is_numeric)
                && word.starts_with(char::is_alphabetic)
                && !word.contains('\'')
        };
        // What follows "as" is a format.
        let record = self.said.split(" as ").next().unwrap_or_default();
        let namesakes = self.candidates.iter().filter(|other| other.element.name == element.name);
        let mut codes = record.split_whitespace().filter(is_a_code);
        let is_in_a_row = traits.in_row && !context.ends_with('…') && namesakes.count() > 1;
        best.parse.value.is_none()
            && is_in_a_row
            && codes.any(|code| !shown.contains(&squeezed(code)))
    }

    /// The option "Shipped" has the stem of "Shipping", and is a later state.
    fn is_another_stage(&self, best: &Ranked) -> bool {
        let options = self.candidates[best.index].element.options.as_deref().unwrap_or_default();
        let Some(option) = best.option.and_then(|at| options.get(at)) else { return false };
        let (said, label) = (normalize(&self.said), normalize(&option.label));
        let is_restaged = |word: &str| {
            let as_ing = word.strip_suffix("ed").map(|stem| format!("{stem}ing"));
            let other = as_ing.or_else(|| word.strip_suffix("ing").map(|stem| format!("{stem}ed")));
            other.is_some_and(|other| mentions(&said, &other))
        };
        label.split(' ').any(|word| !mentions(&said, word) && is_restaged(word))
    }

    /// No operation drags, and a click is no substitute. A slider is set by its value.
    fn is_a_drag(&self, best: &Ranked) -> bool {
        let element = &self.candidates[best.index];
        normalize(&self.said).starts_with("drag ")
            && element.element.role != "slider"
            && !element.plain_name.starts_with("drag")
    }

    /// "The Billing tab" is not another control of that name while one is a tab.
    fn tab_of_that_name(&self, ranked: &[Ranked]) -> Option<usize> {
        let is_a_tab = |of: &Candidate| {
            of.element.role == "tab" || mentions(&normalize(&of.element.traits.hints), "tab")
        };
        let best = &self.candidates[ranked.first()?.index];
        let is_doubtful = normalize(&self.intent.object).ends_with(" tab") && !is_a_tab(best);
        let mut others = ranked.iter().map(|each| &self.candidates[each.index]);
        others
            .position(|other| is_doubtful && other.plain_name == best.plain_name && is_a_tab(other))
    }

    /// "Add Kayak" is for the card headed "Kayak", which takes the shares of "Kayak Pro" and its like.
    fn favour_the_card_named_in_full(&self, ranked: &mut Vec<Ranked>) {
        let Some(best) = ranked.first().filter(|it| it.parse.ordinal.is_none()) else { return };
        let own = &self.candidates[best.index];
        let said = own.heading.clone().without(&own.heading.clone().without(&self.intent_words));
        let extra_words = |each: &Ranked| {
            let other = &self.candidates[each.index];
            let is_alike = other.plain_name == own.plain_name && each.parse.value.is_none();
            (is_alike && said.share_in(&other.heading) == 1.0)
                .then(|| other.heading.0.len().saturating_sub(said.0.len()))
        };
        let exact: Vec<_> =
            (0..ranked.len()).filter(|at| extra_words(&ranked[*at]) == Some(0)).collect();
        if let [at] = exact[..] {
            let mut chosen = ranked.remove(at);
            let longer = ranked.extract_if(.., |each| extra_words(each).is_some());
            chosen.probability += longer.map(|each| each.probability).sum::<f64>();
            let place = ranked.partition_point(|each| each.probability > chosen.probability);
            ranked.insert(place, chosen);
        }
    }

    /// "Click Home" does not mean "Edit Home" while another control has the word too.
    fn plainer_namesake(&self, ranked: &[Ranked]) -> Option<usize> {
        let object = Words::of(&self.intent.object);
        let name = |each: &Ranked| &self.candidates[each.index].name;
        let has_it_all = |each: &Ranked| !object.is_empty() && object.share_in(name(each)) == 1.0;
        let adds_a_deed = |each: &Ranked| {
            let deed = name(each).0.first().filter(|word| DEEDS.0.contains(word));
            deed.is_some_and(|deed| self.intent_words.match_for(deed) == 0.0)
        };
        let best = ranked.first().filter(|_| self.intent.verb == Verb::Click)?;
        let is_doubtful = has_it_all(best) && adds_a_deed(best);
        ranked.iter().position(|each| is_doubtful && has_it_all(each) && !adds_a_deed(each))
    }
}
