//! Scores each element for a clause: a weighted sum of features, under one softmax with the option
//! that nothing fits.

mod candidate;
mod order;
mod weight;

use std::collections::HashMap;

use candidate::Candidate;

use super::grammar::{Clause, Reading, Verb};
use super::meaning::{Meaning, Vectors};
use super::words::{Words, mentions, plain};
use crate::action::Variables;
use crate::secrets::substitute;
use crate::{Element, Result};

/// Only this many are compared by meaning, the likeliest by their words first.
const MAX_EMBEDDED: usize = 100;
const EXACT_CONFIDENCE: f64 = 0.99;

/// An element, as one reading of the clause would use it.
#[derive(Clone, Debug)]
pub(super) struct Ranked {
    /// Its index among the page's elements.
    pub index: usize,
    pub reading: Reading,
    /// The index of the select's option that the clause names.
    pub option: Option<usize>,
    pub probability: f64,
    score: f64,
    exact: bool,
}

pub(super) struct Ranker<'a> {
    clause: &'a Clause,
    variables: &'a Variables,
    candidates: Vec<Candidate<'a>>,
    clause_words: Words,
    /// How many candidates have each word in their name.
    counts: HashMap<String, usize>,
}

impl<'a> Ranker<'a> {
    pub fn new(clause: &'a Clause, elements: &'a [Element], variables: &'a Variables) -> Self {
        let candidates: Vec<_> = elements.iter().map(Candidate::new).collect();
        let mut counts = HashMap::new();
        for word in candidates.iter().flat_map(|candidate| &candidate.name.0) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        let clause_words = Words::of(&substitute(&clause.text, |name| variables.get(name)));
        Self { clause, variables, candidates, clause_words, counts }
    }

    /// The elements, likeliest first. What their probabilities leave of 1 is that nothing fits.
    pub fn rank(&self, meaning: &Meaning) -> Result<Vec<Ranked>> {
        let readings = |readings: &'a [Reading]| {
            readings.iter().map(|reading| self.prepared(reading.clone())).collect::<Vec<_>>()
        };
        let (pointing, typing) = (readings(&self.clause.pointing), readings(&self.clause.typing));
        let mut ranked: Vec<_> = (0..self.candidates.len())
            .filter_map(|index| self.best_reading(index, &pointing, &typing))
            .collect();
        self.add_order(&mut ranked);
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        ranked.truncate(MAX_EMBEDDED);
        if let [first, rest @ ..] = ranked.as_mut_slice()
            && first.exact
            && rest.first().is_none_or(|second| !second.exact && second.score + 2.0 < first.score)
        {
            first.probability = EXACT_CONFIDENCE;
            return Ok(ranked);
        }
        self.add_meaning(&mut ranked, meaning)?;
        let top = ranked.iter().map(|each| each.score).fold(weight::NOTHING_FITS, f64::max);
        let total = (weight::NOTHING_FITS - top).exp()
            + ranked.iter().map(|each| (each.score - top).exp()).sum::<f64>();
        ranked.iter_mut().for_each(|each| each.probability = (each.score - top).exp() / total);
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(ranked)
    }

    fn prepared(&self, mut reading: Reading) -> Prepared {
        let filled = |text: &str| substitute(text, |name| self.variables.get(name));
        (reading.phrase, reading.anchor) = (filled(&reading.phrase), filled(&reading.anchor));
        let capitalised = reading
            .phrase
            .split(' ')
            .chain(reading.anchor.split(' '))
            .skip(1)
            .filter(|word| word.starts_with(char::is_uppercase) && word.len() > 1);
        Prepared {
            proper_nouns: Words::of(&capitalised.collect::<Vec<_>>().join(" ")),
            plain: plain(&reading.phrase),
            phrase: Words::of(&reading.phrase),
            anchor: Words::of(&reading.anchor),
            reading,
        }
    }

    fn best_reading(
        &self,
        index: usize,
        pointing: &[Prepared],
        typing: &[Prepared],
    ) -> Option<Ranked> {
        let candidate = &self.candidates[index];
        let scored = |prepared: &Prepared, option| {
            let (score, exact) = self.word_score(candidate, prepared, option);
            Ranked {
                index,
                reading: prepared.reading.clone(),
                option,
                probability: 0.0,
                score,
                exact,
            }
        };
        let best = |all: &mut dyn Iterator<Item = Ranked>| {
            all.reduce(|best, next| if next.score > best.score { next } else { best })
        };
        if let Some((option, reading)) = self.named_option(candidate.element) {
            return Some(scored(&self.prepared(reading), Some(option)));
        }
        let assignable =
            if candidate.is_field() && candidate.element.options.is_none() { typing } else { &[] };
        let all = || assignable.iter().chain(pointing).map(|prepared| scored(prepared, None));
        // An ordinal is part of a name only if the name has it, as "First floor" does.
        let counts = |each: &Ranked| each.reading.ordinal.is_some() || each.exact;
        best(&mut all().filter(counts))
            .filter(|each| {
                each.reading.ordinal.is_some()
                    && !all().any(|other| other.exact)
                    && all().all(|other| other.score < each.score + 3.0)
            })
            .or_else(|| best(&mut all()))
    }

    /// The longest option that the clause names, and the rest of the clause as the list's name.
    fn named_option(&self, list: &Element) -> Option<(usize, Reading)> {
        let said = plain(&substitute(&self.clause.object, |name| self.variables.get(name)));
        let name = plain(&list.name);
        let labels = list.options.iter().flatten().map(|option| plain(&option.label)).enumerate();
        let (index, label) =
            labels
                .filter(|(_, label)| mentions(&said, label) && *label != name)
                .max_by_key(|(index, label)| (label.len(), std::cmp::Reverse(*index)))?;
        let rest = format!(" {said} ").replacen(&format!(" {label} "), " ", 1);
        let rest: Vec<_> = rest
            .split_whitespace()
            .filter(|word| {
                !super::words::is_one_of(word, "the my as to in from for dropdown list menu option")
            })
            .collect();
        let value = list.options.as_ref().map(|options| options[index].label.clone());
        Some((index, Reading { phrase: rest.join(" "), value, ..Reading::default() }))
    }

    /// The share of the phrase that `matches` finds, with rare words counting for more.
    fn share(&self, phrase: &Words, matches: impl Fn(&str) -> f64) -> f64 {
        let rarity = |word: &String| {
            (1.0 + self.candidates.len() as f64
                / (1 + self.counts.get(word).copied().unwrap_or_default()) as f64)
                .ln()
        };
        let total: f64 = phrase.0.iter().map(rarity).sum();
        phrase.0.iter().map(|word| rarity(word) * matches(word)).sum::<f64>()
            / total.max(f64::MIN_POSITIVE)
    }

    fn word_score(
        &self,
        candidate: &Candidate,
        prepared: &Prepared,
        option: Option<usize>,
    ) -> (f64, bool) {
        let Prepared { reading, phrase, anchor, .. } = prepared;
        let Candidate { name, hints, place, .. } = candidate;
        let in_name = self.share(phrase, |word| name.match_for(word));
        let with_hints = self.share(phrase, |word| name.match_for(word).max(hints.match_for(word)));
        let with_context = self.share(phrase, |word| {
            name.match_for(word).max(hints.match_for(word)).max(place.match_for(word))
        });
        // The value to type says nothing about which field takes it.
        let name_said =
            name.share_in(if reading.value.is_some() { phrase } else { &self.clause_words });
        let both = 2.0 * in_name * name_said / (in_name + name_said).max(f64::MIN_POSITIVE);
        let exact = !prepared.plain.is_empty() && prepared.plain == candidate.plain_name;
        let anchored = if anchor.is_empty() { 0.0 } else { anchor.share_in(place) };
        let names_nothing = phrase.is_empty() || phrase.0 == ["it"];

        let mut score = reading.prior
            + weight::PHRASE_IN_NAME * in_name
            + weight::NAME_IN_CLAUSE * name_said
            + weight::BOTH * both
            + weight::EXACT * f64::from(exact)
            + weight::PHRASE_IN_HINTS * (with_hints - in_name)
            + weight::PHRASE_IN_CONTEXT * (with_context - with_hints)
            + weight::NO_WORD_MATCHES * f64::from(with_context == 0.0 && !names_nothing)
            + self.role_score(candidate, reading, option);
        // "Sign in with Apple" has the whole of "Sign in" and then a name that the element lacks.
        if !anchor.is_empty() || name_said > 0.0 {
            let known = |word: &String| {
                [name, hints, place].iter().any(|words| words.match_for(word) > 0.0)
            };
            score += weight::QUALIFIER_UNMET
                * f64::from(!prepared.proper_nouns.0.iter().all(known))
                * f64::from(option.is_none());
        }
        if !anchor.is_empty() {
            // An anchor counts only for an element that fits the rest, and against one that is elsewhere.
            score += weight::ANCHOR
                * (anchored - 0.7)
                * if names_nothing { 1.0 } else { with_hints.max(0.3) };
            score += if names_nothing { weight::ANCHOR * 0.7 * anchored } else { 0.0 };
        } else if names_nothing && reading.value.is_some() {
            let is_only = self.candidates.iter().filter(|other| other.is_field()).count() == 1;
            score += weight::PHRASE_IN_NAME * f64::from(option.is_some())
                + 6.0 * f64::from(option.is_none() && (is_only || candidate.element.focused));
        }
        let unambiguous = reading.ordinal.is_none()
            && anchor.is_empty()
            && self.role_score(candidate, reading, option) >= 0.0;
        (score, exact && unambiguous)
    }

    fn role_score(&self, candidate: &Candidate, reading: &Reading, option: Option<usize>) -> f64 {
        let verb = self.clause.verb;
        let element = candidate.element;
        let by_verb = match (verb, reading.value.is_some()) {
            (_, true) if option.is_some() => weight::OPTION_FOUND,
            (Verb::Other | Verb::Check | Verb::Uncheck, true) => 0.0,
            (_, true) => weight::FIELD_WITH_VALUE,
            (Verb::Click, _)
                if element.options.is_none()
                    && (reading.noun.is_some() || element.role == "combobox") =>
            {
                0.0
            }
            _ if element.traits.editable || element.options.is_some() => {
                weight::FIELD_WITHOUT_VALUE
            }
            (Verb::Type | Verb::Search, _) if !self.clause.typing.is_empty() => {
                2.0 * weight::CLICK_FOR_TYPING
            }
            (Verb::Set, _) if !candidate.is_choice() => 2.0 * weight::CLICK_FOR_TYPING,
            (Verb::Check | Verb::Uncheck, _) if element.checked.is_some() => {
                weight::TOGGLE_FOR_CHECKING / 2.0
            }
            (Verb::Select, _) if candidate.is_choice() => weight::CHOICE_FOR_SELECTING / 2.0,
            _ => 0.0,
        };
        by_verb
            + weight::NOUN_CONTRADICTED
                * f64::from(reading.noun.is_some_and(|noun| candidate.contradicts(noun)))
    }

    fn add_meaning(&self, ranked: &mut [Ranked], meaning: &Meaning) -> Result<()> {
        let texts = ranked.iter().flat_map(|each| {
            let candidate = &self.candidates[each.index];
            [each.reading.phrase.as_str(), &candidate.element.name, &candidate.gloss]
        });
        let clause = substitute(&self.clause.text, |name| self.variables.get(name));
        let vectors: Vectors = meaning.vectors(texts.chain([clause.as_str()]))?;
        let closeness: Vec<_> = ranked
            .iter()
            .map(|each| {
                let Candidate { element, gloss, .. } = &self.candidates[each.index];
                let phrase = &each.reading.phrase;
                (
                    vectors.closeness(phrase, &element.name),
                    vectors.closeness(phrase, gloss),
                    vectors.closeness(&clause, gloss),
                )
            })
            .collect();
        let best = closeness.iter().map(|(name, hints, _)| name.max(*hints)).fold(0.0, f64::max);
        for (each, (name, hints, whole)) in ranked.iter_mut().zip(closeness) {
            // "The second one" and "pick Norway" name no element, so they cannot be far from one.
            let behind = if each.reading.phrase.is_empty() { 0.0 } else { name.max(hints) - best };
            each.score += weight::NAME_MEANING * name
                + weight::HINTS_MEANING * hints
                + weight::CLAUSE_MEANING * whole
                + weight::BEHIND_BEST_MEANING * behind;
        }
        Ok(())
    }
}

/// A reading with its variables filled in and its words stemmed.
struct Prepared {
    reading: Reading,
    plain: String,
    phrase: Words,
    anchor: Words,
    proper_nouns: Words,
}
