//! The first pass: which readings suit each element, by words alone.

use super::{Candidate, Ranked, Ranker, weight};
use crate::Element;
use crate::embedded::grammar::{Reading, Verb};
use crate::embedded::words::{Word, Words, is_one_of, mentions, plain};
use crate::secrets::substitute;

/// The judge sees this many elements, the likeliest by their words first.
const MAX_ELEMENTS: usize = 64;
/// And with each field or list, this many values.
const MAX_VALUES: usize = 5;

impl<'a> Ranker<'a> {
    /// Likeliest first.
    pub(super) fn shortlist(&self) -> Vec<Ranked> {
        let prepared = |readings: &[Reading]| {
            readings.iter().map(|reading| self.prepared(reading.clone())).collect::<Vec<_>>()
        };
        let (pointing, typing) = (prepared(&self.clause.pointing), prepared(&self.clause.typing));
        let (mut best, mut others) = (Vec::new(), Vec::new());
        let outspelled = self.outspelled(self.candidates.iter().map(|each| &*each.element.name));
        for index in (0..self.candidates.len()).filter(|index| !outspelled[*index]) {
            let mut uses = self.uses_of(index, &pointing, &typing).into_iter();
            best.extend(uses.next());
            others.extend(uses);
        }
        self.add_order(&mut best);
        let by_score = |a: &Ranked, b: &Ranked| b.score.total_cmp(&a.score);
        best.sort_by(by_score);
        best.truncate(MAX_ELEMENTS);
        others.retain(|other| best.iter().any(|each| each.index == other.index));
        best.append(&mut others);
        best.sort_by(by_score);
        best
    }

    /// For each label, whether the clause spells another that differs only by a sign: "A+" and "A-".
    fn outspelled<'b>(&self, labels: impl Iterator<Item = &'b str>) -> Vec<bool> {
        let signed = |text: &str| -> Vec<String> {
            let text = text.to_lowercase().replace('−', "-");
            let words =
                text.split_whitespace().map(|word| word.trim_matches(['"', '\'', ',', '.']));
            words
                .filter(|word| word.len() > 1 && word.ends_with(['+', '-', '#']))
                .map(str::to_owned)
                .collect()
        };
        let said = signed(&self.said);
        let labels: Vec<_> = labels.map(|label| (label, signed(label))).collect();
        let is_spelled =
            |signs: &[String]| !signs.is_empty() && signs.iter().all(|each| said.contains(each));
        let spelled: Vec<_> = labels
            .iter()
            .filter(|(_, signs)| is_spelled(signs))
            .map(|(label, _)| plain(label))
            .collect();
        let loses = |(label, signs): &(&str, Vec<String>)| {
            !spelled.is_empty() && !is_spelled(signs) && spelled.contains(&plain(label))
        };
        labels.iter().map(loses).collect()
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

    /// The best reading for each value that the element could take, and for none. Best first.
    fn uses_of(&self, index: usize, pointing: &[Prepared], typing: &[Prepared]) -> Vec<Ranked> {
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
        let options = self.named_options(candidate.element).into_iter();
        let mut uses: Vec<_> = options
            .map(|(option, reading)| scored(&self.prepared(reading), Some(option)))
            .collect();
        let takes_text = candidate.is_field() && candidate.element.options.is_none();
        let typing = typing.iter().filter(|_| takes_text);
        if uses.is_empty() {
            uses.extend(typing.chain(pointing).map(|prepared| scored(prepared, None)));
        }
        // An ordinal is part of a name only if the name has it, as "First floor" does.
        let counts = !uses.iter().any(|each| each.exact);
        let merit = |each: &Ranked| {
            each.score + weight::ORDINAL_READ * f64::from(counts && each.reading.ordinal.is_some())
        };
        uses.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let mut seen = std::collections::HashSet::new();
        uses.retain(|each| seen.insert(each.reading.value.clone()));
        uses.truncate(MAX_VALUES);
        uses
    }

    /// The options that the clause names in whole or in part, each with the rest as the list's name.
    fn named_options(&self, list: &Element) -> Vec<(usize, Reading)> {
        let Some(options) = &list.options else { return Vec::new() };
        let said = plain(&substitute(&self.clause.object, |name| self.variables.get(name)));
        let name = plain(&list.name);
        let beside_name = self.clause_words.clone().without(&Words::of(&name));
        let outspelled = self.outspelled(options.iter().map(|option| &*option.label));
        let mut named: Vec<_> = (options.iter().map(|option| plain(&option.label)).enumerate())
            .filter(|(index, label)| *label != name && !outspelled[*index])
            .map(|(index, label)| {
                let whole = mentions(&said, &label);
                let share = if whole {
                    1.0 + label.len() as f64
                } else {
                    Words::of(&label).share_in(&beside_name)
                };
                (index, label, share)
            })
            .filter(|(.., share)| *share > 0.0)
            .collect();
        named.sort_by(|a, b| b.2.total_cmp(&a.2));
        let longest = named.first().map(|(_, label, _)| label.clone()).unwrap_or_default();
        let reading = |(index, label, share): (usize, String, f64)| {
            let is_glue =
                |word: &str| is_one_of(word, "the my as to in from for dropdown list menu option");
            let rest: Vec<_> =
                said.split(' ').filter(|word| !is_glue(word) && !mentions(&label, word)).collect();
            let prior = match share > 1.0 {
                true if label == longest => 0.0,
                true => weight::LESSER_OPTION,
                false => weight::LESSER_OPTION * (2.0 - share),
            };
            let value = Some(options[index].label.clone());
            (index, Reading { phrase: rest.join(" "), value, prior, ..Reading::default() })
        };
        named.into_iter().take(MAX_VALUES).map(reading).collect()
    }

    /// The share of the phrase that `matches` finds, with rare words counting for more.
    pub(super) fn share(&self, phrase: &Words, matches: impl Fn(&Word) -> f64) -> f64 {
        let rarity = |word: &Word| {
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
        let names_nothing = phrase.is_empty() || prepared.plain == "it";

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
            let known =
                |word: &Word| [name, hints, place].iter().any(|words| words.match_for(word) > 0.0);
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
}

/// A reading with its variables filled in and its words stemmed.
struct Prepared {
    reading: Reading,
    plain: String,
    phrase: Words,
    anchor: Words,
    proper_nouns: Words,
}
