//! What the ranker knows of each use of an element. A change here needs `make fit`.

use std::sync::LazyLock;

use indexmap::IndexSet;

use super::candidate::first_words;
use super::place::Cues;
use super::{Candidate, Ranked, Ranker};
use crate::encoder::{SentenceEncoder, Vectors};
use crate::lexicon::WORDS;
use crate::parse::{Noun, Verb};
use crate::words::{Word, Words, has_any, mentions};
use webtiller_core::Result;
use webtiller_core::text::{normalize, spaced};

/// These many phrases are embedded, and these many elements with their hints and context.
const MAX_PHRASES: usize = 4;
const MAX_FINALISTS: usize = 4;

static INCIDENTAL: LazyLock<Words> = LazyLock::new(|| Words::of_list(&WORDS.incidental));
pub(super) static DEEDS: LazyLock<Words> = LazyLock::new(|| Words::of_list(&WORDS.deeds));

pub(crate) fn flag(holds: bool) -> f64 {
    f64::from(holds)
}

impl Ranker<'_> {
    /// A row of features for each.
    pub(crate) fn describe(
        &self,
        ranked: &[Ranked],
        encoder: &SentenceEncoder,
    ) -> Result<Vec<Vec<f32>>> {
        let (vectors, cues) = (self.embed(ranked, encoder)?, Cues::of(&self.tokens));
        let names = self.names_said();
        let measures: Vec<_> =
            ranked.iter().map(|each| self.measures(each, &names, &vectors)).collect();
        let best_of = |column: usize, apart_from: Option<usize>| {
            let rivals =
                ranked.iter().zip(&measures).filter(|(each, _)| Some(each.index) != apart_from);
            rivals.map(|(_, row)| row[column]).fold(0.0, f64::max)
        };
        let row = |(each, own): (&Ranked, &[f64; 8])| {
            let lead = (0..own.len()).map(|column| own[column] - best_of(column, Some(each.index)));
            let best = (0..own.len()).map(|column| best_of(column, None));
            let row = (own.iter().copied().chain(lead).chain(best))
                .chain(self.by_words(each))
                .chain(self.left_over(each, &names))
                .chain(self.by_kind(each))
                .chain(self.by_place(each, &cues))
                .chain(self.by_value(each));
            row.map(|feature| feature as f32).collect()
        };
        Ok(ranked.iter().zip(&measures).map(row).collect())
    }

    fn embed(&self, ranked: &[Ranked], encoder: &SentenceEncoder) -> Result<Vectors> {
        let phrases: IndexSet<_> = ranked.iter().map(|each| each.parse.phrase.as_str()).collect();
        let labels = ranked.iter().map(|each| self.candidates[each.index].label.as_str());
        let mut vectors = encoder
            .vectors(phrases.into_iter().take(MAX_PHRASES).chain([&*self.said]).chain(labels))?;
        let promise = |each: &Ranked| {
            each.score / 10.0 + vectors.closeness(&self.said, &self.candidates[each.index].label)
        };
        let mut likeliest: Vec<_> = ranked.iter().map(|each| (promise(each), each.index)).collect();
        likeliest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let finalists: IndexSet<_> = likeliest.into_iter().map(|(_, index)| index).collect();
        let finalists = finalists.into_iter().take(MAX_FINALISTS);
        let texts: Vec<_> = finalists.flat_map(|index| fuller(&self.candidates[index])).collect();
        vectors.extend(encoder.vectors(texts.iter().map(String::as_str))?);
        Ok(vectors)
    }

    /// The measures that are also compared with those of the other elements.
    fn measures(&self, each: &Ranked, names: &Words, vectors: &Vectors) -> [f64; 8] {
        let candidate = &self.candidates[each.index];
        let whole = vectors.closeness(&self.said, &candidate.label);
        let [with_hints, with_context] =
            fuller(candidate).map(|text| vectors.between(&self.said, &text).unwrap_or(whole));
        let topic = self.topic(each);
        [
            each.score / 10.0,
            whole,
            vectors.between(&each.parse.phrase, &candidate.label).unwrap_or(whole),
            with_hints,
            with_context,
            self.share(&topic, |word| on_itself(candidate, word)),
            self.share(&topic, |word| anywhere_near(candidate, word)),
            self.share(names, |word| anywhere_near(candidate, word)),
        ]
    }

    /// The clause's words but for the value and the incidental ones.
    fn topic(&self, each: &Ranked) -> Words {
        let value = each.parse.value.as_deref().unwrap_or_default();
        let value = self.instruction.filled(value);
        self.intent_words.clone().without(&INCIDENTAL).without(&Words::of(&value))
    }

    /// The words that are quoted, capitalised or numbers, and so are likely copied from the page.
    fn names_said(&self) -> Words {
        let tokens = self.tokens.iter().enumerate();
        let is_bare_label = self.intent.verb == Verb::Other && tokens.len() <= 2;
        let named = tokens.filter(|(at, token)| {
            let is_capitalised = (*at > 0 || is_bare_label)
                && token.is_capitalised()
                && !has_any(&normalize(&token.raw), "i");
            is_capitalised
                || token.literal.is_some()
                || token.raw.starts_with(|each: char| each.is_ascii_digit())
        });
        Words::of(&spaced(named.map(|(_, token)| &*token.raw)))
    }

    fn by_words(&self, each: &Ranked) -> [f64; 15] {
        let Candidate { name, hints, context, heading, before, plain_name, .. } =
            &self.candidates[each.index];
        let (phrase, anchor, topic) =
            (Words::of(&each.parse.phrase), Words::of(&each.parse.anchor), self.topic(each));
        let beyond_name = |words: &Words| {
            self.share(&topic, |word| (words.match_for(word) - name.match_for(word)).max(0.0))
        };
        let said = normalize(&self.said);
        let is_part = |other: &Candidate| {
            other.plain_name.len() > plain_name.len()
                && mentions(&other.plain_name, plain_name)
                && mentions(&said, &other.plain_name)
        };
        let leading = Words(name.0.iter().take(3).cloned().collect());
        [
            flag(each.exact),
            flag(mentions(&said, plain_name)),
            flag(self.candidates.iter().any(is_part)),
            flag(mentions(plain_name, &normalize(&each.parse.phrase))),
            self.share(&phrase, |word| name.match_for(word)),
            self.share(&topic, |word| flag(name.0.contains(word))),
            name.share_in(&self.intent_words),
            leading.share_in(&self.intent_words),
            (name.0.len() as f64).ln_1p(),
            beyond_name(hints),
            beyond_name(context),
            beyond_name(heading),
            beyond_name(before),
            flag(!anchor.is_empty()),
            anchor.share_in(&self.candidates[each.index].place),
        ]
    }

    /// What the element leaves unexplained, which is what tells a near miss.
    fn left_over(&self, each: &Ranked, names: &Words) -> [f64; 13] {
        let (candidate, topic) = (&self.candidates[each.index], self.topic(each));
        let count = |holds: &dyn Fn(&Word) -> bool| {
            (topic.0.iter().filter(|word| holds(word)).count() as f64).min(4.0)
        };
        let is_foreign = |word: &Word| on_itself(candidate, word) == 0.0;
        let is_unmet = |word: &Word| anywhere_near(candidate, word) == 0.0;
        let is_name = |word: &Word| names.0.contains(word);
        let on_a_sibling = |word: &Word| {
            let siblings = self.candidates.iter().filter(|other| {
                other.shape == candidate.shape || other.plain_name == candidate.plain_name
            });
            is_unmet(word) && { siblings }
                .any(|other| other.name.0.contains(word) || other.context.0.contains(word))
        };
        let opening = topic.0.first().filter(|word| self.intent_words.0.first() == Some(*word));
        let unsaid =
            candidate.name.0.iter().filter(|word| self.intent_words.match_for(word) == 0.0);
        [
            count(&|_| true),
            count(&is_foreign),
            count(&is_unmet),
            count(&|word| is_foreign(word) && is_name(word)),
            count(&|word| is_unmet(word) && is_name(word)),
            count(&|word| is_unmet(word) && is_name(word) && !self.page_words.0.contains(word)),
            count(&|word| is_unmet(word) && !self.page_words.0.contains(word)),
            count(&on_a_sibling),
            (unsaid.count() as f64).min(4.0),
            flag(topic.opposes(&candidate.name)),
            // The first word is often the deed, as in "archive the order", and the last its object.
            flag(opening.is_some_and(|word| is_foreign(word) && DEEDS.0.contains(word))),
            flag(topic.0.first().is_some_and(is_foreign)),
            flag(topic.0.last().is_some_and(is_foreign)),
        ]
    }

    fn by_kind(&self, each: &Ranked) -> [f64; 17] {
        let (candidate, verb) = (&self.candidates[each.index], self.intent.verb);
        let (element, noun) = (candidate.element, each.parse.noun);
        let (has_value, is_toggle) = (each.parse.value.is_some(), element.checked.is_some());
        let noun_fits = match noun {
            Some(Noun::Button) => element.role == "button",
            Some(Noun::Link) => element.role == "link",
            Some(Noun::Other) | None => false,
            Some(noun) => !candidate.contradicts(noun),
        };
        let alike =
            self.candidates.iter().filter(|other| other.element.role == element.role).count();
        [
            verb == Verb::Click,
            matches!(verb, Verb::Type | Verb::Set | Verb::Search) && has_value,
            matches!(verb, Verb::Type | Verb::Search) && !has_value,
            verb == Verb::Set && !has_value,
            verb == Verb::Other,
            matches!(verb, Verb::Check | Verb::Uncheck | Verb::Select) && candidate.is_choice(),
            matches!(verb, Verb::Check | Verb::Uncheck) && !is_toggle,
            is_toggle,
            element.role == "link",
            element.role == "button",
            candidate.is_field() && !has_value,
            noun_fits,
            noun.is_some_and(|noun| candidate.contradicts(noun)),
            alike == 1,
            element.traits.in_row,
            element.traits.in_dialog,
            element.covered,
        ]
        .map(flag)
    }
}

/// The element's label with its hints, and with its context.
fn fuller(candidate: &Candidate) -> [String; 2] {
    let Candidate { element, label, hints, name, .. } = candidate;
    let adds = hints.0.iter().any(|word| name.match_for(word) == 0.0);
    let traits = &element.traits;
    let has_a_heading = !traits.in_row && !traits.heading.is_empty();
    let around = if has_a_heading { &traits.heading } else { &element.context };
    [if adds { traits.hints.as_str() } else { "" }, &around.replace(&element.name, "")]
        .map(|more| format!("{label} {}", first_words(more, 6)).trim().to_owned())
}

fn on_itself(candidate: &Candidate, word: &Word) -> f64 {
    candidate.name.match_for(word).max(candidate.hints.match_for(word))
}

fn anywhere_near(candidate: &Candidate, word: &Word) -> f64 {
    let Candidate { place, before, .. } = candidate;
    on_itself(candidate, word).max(place.match_for(word)).max(before.match_for(word))
}
