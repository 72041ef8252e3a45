//! The first pass: which parses suit each element, by words alone.

use super::{Candidate, Ranked, Ranker, weight};
use crate::parse::{Parse, Verb};
use crate::words::{Word, Words, is_one_of, mentions};
use webtiller_core::Element;
use webtiller_core::text::{normalize, spaced};

/// The judge sees this many elements, the likeliest by their words first.
const MAX_ELEMENTS: usize = 64;
/// And with each field or list, this many values.
const MAX_VALUES: usize = 5;

impl<'a> Ranker<'a> {
    /// Likeliest first.
    pub(crate) fn shortlist(&self) -> Vec<Ranked> {
        let prepared = |parses: &[Parse]| {
            parses.iter().map(|parse| self.prepared(parse.clone())).collect::<Vec<_>>()
        };
        let (pointing, typing) = (prepared(&self.intent.pointing), prepared(&self.intent.typing));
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
            let words = text.split_whitespace().map(|it| it.trim_matches(['"', '\'', ',', '.']));
            let signed = words.filter(|word| word.len() > 1 && word.ends_with(['+', '-', '#']));
            signed.map(str::to_owned).collect()
        };
        let said = signed(&self.said);
        let labels: Vec<_> = labels.map(|label| (label, signed(label))).collect();
        let is_spelled =
            |signs: &[String]| !signs.is_empty() && signs.iter().all(|each| said.contains(each));
        let spelled = labels.iter().filter(|(_, signs)| is_spelled(signs));
        let spelled: Vec<_> = spelled.map(|(label, _)| normalize(label)).collect();
        let loses = |(label, signs): &(&str, Vec<String>)| {
            !spelled.is_empty() && !is_spelled(signs) && spelled.contains(&normalize(label))
        };
        labels.iter().map(loses).collect()
    }

    fn prepared(&self, mut parse: Parse) -> Prepared {
        let filled = |text: &str| self.instruction.filled(text);
        (parse.phrase, parse.anchor) = (filled(&parse.phrase), filled(&parse.anchor));
        let words = parse.phrase.split(' ').chain(parse.anchor.split(' ')).skip(1);
        let capitalised = words.filter(|it| it.starts_with(char::is_uppercase) && it.len() > 1);
        Prepared {
            proper_nouns: Words::of(&spaced(capitalised)),
            plain: normalize(&parse.phrase),
            phrase: Words::of(&parse.phrase),
            anchor: Words::of(&parse.anchor),
            parse,
        }
    }

    /// The best parse for each value that the element could take, and for none. Best first.
    fn uses_of(&self, index: usize, pointing: &[Prepared], typing: &[Prepared]) -> Vec<Ranked> {
        let candidate = &self.candidates[index];
        let scored = |prepared: &Prepared, option| {
            let (score, exact) = self.word_score(candidate, prepared, option);
            Ranked { index, parse: prepared.parse.clone(), option, probability: 0.0, score, exact }
        };
        let options = self.named_options(candidate.element).into_iter();
        let mut uses: Vec<_> =
            options.map(|(option, parse)| scored(&self.prepared(parse), Some(option))).collect();
        let takes_text = candidate.is_field() && candidate.element.options.is_none();
        let typing = typing.iter().filter(|_| takes_text);
        if uses.is_empty() {
            uses.extend(typing.chain(pointing).map(|prepared| scored(prepared, None)));
        }
        // An ordinal is part of a name only if the name has it, as "First floor" does.
        let counts = !uses.iter().any(|each| each.exact);
        let merit = |each: &Ranked| {
            each.score + weight::ORDINAL_READ * f64::from(counts && each.parse.ordinal.is_some())
        };
        uses.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let mut seen = std::collections::HashSet::new();
        uses.retain(|each| seen.insert(each.parse.value.clone()));
        uses.truncate(MAX_VALUES);
        uses
    }

    /// The options that the clause names in whole or in part, each with the rest as the list's name.
    fn named_options(&self, list: &Element) -> Vec<(usize, Parse)> {
        let Some(options) = &list.options else { return Vec::new() };
        let said = normalize(&self.instruction.filled(&self.intent.object));
        let name = normalize(&list.name);
        let beside_name = self.intent_words.clone().without(&Words::of(&name));
        let outspelled = self.outspelled(options.iter().map(|option| &*option.label));
        let mut named: Vec<_> = (options.iter().map(|option| normalize(&option.label)).enumerate())
            .filter(|(index, label)| *label != name && !outspelled[*index])
            .map(|(index, label)| match mentions(&said, &label) {
                true => (index, 1.0 + label.len() as f64, label),
                false => (index, Words::of(&label).share_in(&beside_name), label),
            })
            .filter(|(_, share, _)| *share > 0.0)
            .collect();
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        let longest = named.first().map(|(.., label)| label.clone()).unwrap_or_default();
        let parse = |(index, share, label): (usize, f64, String)| {
            let is_glue =
                |word: &str| is_one_of(word, "the my as to in from for dropdown list menu option");
            let phrase = spaced(said.split(' ').filter(|it| !is_glue(it) && !mentions(&label, it)));
            let prior = match share > 1.0 {
                true if label == longest => 0.0,
                true => weight::LESSER_OPTION,
                false => weight::LESSER_OPTION * (2.0 - share),
            };
            let value = Some(options[index].label.clone());
            (index, Parse { phrase, value, prior, ..Parse::default() })
        };
        named.into_iter().take(MAX_VALUES).map(parse).collect()
    }

    /// The share of the phrase that `matches` finds, with rare words counting for more.
    pub(crate) fn share(&self, phrase: &Words, matches: impl Fn(&Word) -> f64) -> f64 {
        let rarity = |word: &Word| {
            let count = 1 + self.counts.get(word).copied().unwrap_or_default();
            (1.0 + self.candidates.len() as f64 / count as f64).ln()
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
        let Prepared { parse, phrase, anchor, .. } = prepared;
        let Candidate { name, hints, place, .. } = candidate;
        let in_name = self.share(phrase, |word| name.match_for(word));
        let with_hints = self.share(phrase, |word| name.match_for(word).max(hints.match_for(word)));
        let with_context = self.share(phrase, |word| {
            name.match_for(word).max(hints.match_for(word)).max(place.match_for(word))
        });
        // The value to type says nothing about which field takes it.
        let name_said =
            name.share_in(if parse.value.is_some() { phrase } else { &self.intent_words });
        let both = 2.0 * in_name * name_said / (in_name + name_said).max(f64::MIN_POSITIVE);
        let exact = !prepared.plain.is_empty() && prepared.plain == candidate.plain_name;
        let anchored = if anchor.is_empty() { 0.0 } else { anchor.share_in(place) };
        let names_nothing = phrase.is_empty() || prepared.plain == "it";

        let by_role = self.role_score(candidate, parse, option);
        let mut score = parse.prior
            + weight::PHRASE_IN_NAME * in_name
            + weight::NAME_IN_CLAUSE * name_said
            + weight::BOTH * both
            + weight::EXACT * f64::from(exact)
            + weight::PHRASE_IN_HINTS * (with_hints - in_name)
            + weight::PHRASE_IN_CONTEXT * (with_context - with_hints)
            + weight::NO_WORD_MATCHES * f64::from(with_context == 0.0 && !names_nothing)
            + by_role;
        // "Sign in with Apple" has the whole of "Sign in" and then a name that the element lacks.
        if !anchor.is_empty() || name_said > 0.0 {
            let known =
                |word: &Word| [name, hints, place].iter().any(|words| words.match_for(word) > 0.0);
            let is_unmet = option.is_none() && !prepared.proper_nouns.0.iter().all(known);
            score += weight::QUALIFIER_UNMET * f64::from(is_unmet);
        }
        if !anchor.is_empty() {
            // An anchor counts only for an element that fits the rest, and against one that is elsewhere.
            let fit = if names_nothing { 1.0 } else { with_hints.max(0.3) };
            score += weight::ANCHOR * (anchored - 0.7) * fit;
            score += if names_nothing { weight::ANCHOR * 0.7 * anchored } else { 0.0 };
        } else if names_nothing && parse.value.is_some() {
            let is_only = self.candidates.iter().filter(|other| other.is_field()).count() == 1;
            score += weight::PHRASE_IN_NAME * f64::from(option.is_some())
                + 6.0 * f64::from(option.is_none() && (is_only || candidate.element.focused));
        }
        (score, exact && parse.ordinal.is_none() && anchor.is_empty() && by_role >= 0.0)
    }

    fn role_score(&self, candidate: &Candidate, parse: &Parse, option: Option<usize>) -> f64 {
        use weight::*;
        let (element, has_typing) = (candidate.element, !self.intent.typing.is_empty());
        let may_be_clicked = parse.noun.is_some() || element.role == "combobox";
        let by_verb = match (self.intent.verb, parse.value.is_some()) {
            (_, true) if option.is_some() => OPTION_FOUND,
            (Verb::Other | Verb::Check | Verb::Uncheck, true) => 0.0,
            (_, true) => FIELD_WITH_VALUE,
            (Verb::Click, _) if element.options.is_none() && may_be_clicked => 0.0,
            _ if element.traits.editable || element.options.is_some() => FIELD_WITHOUT_VALUE,
            (Verb::Type | Verb::Search, _) if has_typing => 2.0 * CLICK_FOR_TYPING,
            (Verb::Set, _) if !candidate.is_choice() => 2.0 * CLICK_FOR_TYPING,
            (Verb::Check | Verb::Uncheck, _) if element.checked.is_some() => {
                TOGGLE_FOR_CHECKING / 2.0
            }
            (Verb::Select, _) if candidate.is_choice() => CHOICE_FOR_SELECTING / 2.0,
            _ => 0.0,
        };
        let is_contradicted = parse.noun.is_some_and(|noun| candidate.contradicts(noun));
        by_verb + NOUN_CONTRADICTED * f64::from(is_contradicted)
    }
}

/// A parse with its variables filled in and its words stemmed.
struct Prepared {
    parse: Parse,
    plain: String,
    phrase: Words,
    anchor: Words,
    proper_nouns: Words,
}
