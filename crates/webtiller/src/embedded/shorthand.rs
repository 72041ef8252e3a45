//! Spells out what a clause abbreviates: "tick Ham and Egg", "click Next twice", "the third page".
//!
//! "And" may as well be part of a value or a label, so the page's own names decide.

use super::clauses::{Token, span, tokenize};
use super::grammar::{MAX_FIELD_TOKENS, Verb, ordinal_of, verb_of};
use super::words::{Words, is_one_of, mentions, plain};
use crate::Element;

const COUNTS: [&str; 8] = ["two", "three", "four", "five", "six", "seven", "eight", "nine"];
/// A longer clause is a text to type.
const MAX_TOKENS: usize = 200;

pub(super) fn spelled_out(clause: &str, elements: &[&Element]) -> Vec<String> {
    let clause = clause.strip_suffix(", please").unwrap_or(clause);
    let tokens = tokenize(clause);
    let (verb, length) = verb_of(&tokens);
    let is_a_label = |tokens: &[Token]| {
        let words = plain(span(clause, tokens));
        elements.iter().any(|each| mentions(&plain(&each.name), &words))
    };
    if let Some((once, count)) = repeated(&tokens)
        && verb == Verb::Click
        && !is_a_label(&tokens[once.len()..])
    {
        return vec![span(clause, once).to_owned(); count];
    }
    if let Some(name) = numbered(&tokens[length..], elements).filter(|_| verb == Verb::Click) {
        return vec![format!("{} {name}", span(clause, &tokens[..length]))];
    }
    if tokens.len() > MAX_TOKENS {
        return vec![clause.to_owned()];
    }
    let page = Page { clause, verb, elements };
    let (opening, mut rest) = tokens.split_at(length);
    let mut parts = Vec::new();
    while let Some((part, more)) = page.first_part(rest) {
        parts.push(part);
        rest = more;
    }
    // "Type Ada in Name and Alias" gives both the first one's value.
    let value =
        parts.first().and_then(|first| page.value_before_a_field(first)).unwrap_or_default();
    let whole = |part: &[Token]| {
        let shared = if page.is_a_field(part) { span(clause, value) } else { "" };
        let text = page.with_its_value_last(part).unwrap_or_else(|| span(clause, part).to_owned());
        let pieces = [span(clause, opening), shared, text.trim_end_matches([',', ';'])];
        pieces.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ")
    };
    parts.iter().copied().chain([rest]).map(whole).collect()
}

fn repeated<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<(&'a [Token<'b>], usize)> {
    match tokens {
        [once @ .., last] if last.word == "twice" && once.len() > 1 => Some((once, 2)),
        [once @ .., count, last] if last.word == "times" && once.len() > 1 => {
            let spelled = COUNTS.iter().position(|word| *word == count.word).map(|at| at + 2);
            Some((once, spelled.or(count.word.parse::<u8>().ok().map(usize::from))?.max(1)))
        }
        _ => None,
    }
}

/// "The fourth star" is the one named "4 stars", and "the second page" the one named "2".
fn numbered<'a>(object: &[Token], elements: &[&'a Element]) -> Option<&'a str> {
    let [_, ordinal, noun] = object else { return None };
    let number = (ordinal_of(&ordinal.word).filter(|index| *index >= 0)? + 1).to_string();
    let is_it = |name: &&str| match noun.word.as_str() {
        "star" => plain(name).trim_end_matches('s') == format!("{number} star"),
        noun => noun == "page" && *name == number,
    };
    elements.iter().map(|each| each.name.as_str()).find(is_it)
}

/// Where one of the words stands between two others.
fn joints(tokens: &[Token], words: &str) -> impl Iterator<Item = usize> {
    (1..tokens.len().saturating_sub(1)).filter(move |at| is_one_of(&tokens[*at].word, words))
}

struct Page<'a> {
    clause: &'a str,
    verb: Verb,
    elements: &'a [&'a Element],
}

impl Page<'_> {
    /// The tokens up to an "and" or a comma that ends a whole step, and those after it.
    fn first_part<'a, 'b>(
        &self,
        tokens: &'a [Token<'b>],
    ) -> Option<(&'a [Token<'b>], &'a [Token<'b>])> {
        let is_parting =
            |at: &usize| tokens[*at].word == "and" || tokens[at - 1].raw.ends_with([',', ';']);
        let cut =
            |at: usize| (&tokens[..at], &tokens[at + usize::from(tokens[at].word == "and")..]);
        (1..tokens.len()).filter(is_parting).map(cut).find(|(part, rest)| match self.verb {
            _ if rest.is_empty() => false,
            Verb::Check | Verb::Uncheck | Verb::Select => self.are_two_boxes(part, rest),
            Verb::Type | Verb::Set | Verb::Other => self.are_two_entries(part, rest),
            _ => false,
        })
    }

    /// The element whose name has all of these words.
    fn named(&self, tokens: &[Token], suits: fn(&Element) -> bool) -> Option<&Element> {
        let said = Words::of(span(self.clause, tokens)).without(&Words::of("field box checkbox"));
        let fits = |each: &&Element| suits(each) && said.share_in(&Words::of(&each.name)) >= 0.9;
        (tokens.len() <= MAX_FIELD_TOKENS).then(|| self.elements.iter().copied().find(fits))?
    }

    fn are_two_boxes(&self, part: &[Token], rest: &[Token]) -> bool {
        let is_a_box: fn(&Element) -> bool = |each| each.checked.is_some();
        let next_word = &rest[..1 + usize::from(rest[0].word == "the" && rest.len() > 1)];
        let joined = plain(span(self.clause, &[part, next_word].concat()));
        let mut options = self.elements.iter().flat_map(|each| each.options.iter().flatten());
        !options.any(|option| mentions(&plain(&option.label), &joined))
            && self.named(part, is_a_box).is_some_and(|first| {
                Words::of(span(self.clause, next_word)).share_in(&Words::of(&first.name)) == 0.0
                    && (plain(&first.name) == plain(span(self.clause, part))
                        || self.named(next_word, is_a_box).is_some())
            })
    }

    fn field(&self, tokens: &[Token]) -> Option<&Element> {
        self.named(tokens, |each| each.traits.editable || each.options.is_some())
    }

    fn is_a_field(&self, tokens: &[Token]) -> bool {
        self.field(tokens).is_some()
    }

    /// The "Ada in" of "Ada in Name".
    fn value_before_a_field<'a, 'b>(&self, tokens: &'a [Token<'b>]) -> Option<&'a [Token<'b>]> {
        let joint = joints(tokens, "in into as").find(|at| self.is_a_field(&tokens[at + 1..]))?;
        (self.verb == Verb::Type).then(|| &tokens[..=joint])
    }

    /// "Name to Ada", "Name: Ada", or with the field's very name, "name Ada".
    fn begins_with_a_field(&self, tokens: &[Token]) -> bool {
        let is_its_name = |at: usize| {
            let said = plain(span(self.clause, &tokens[..at]));
            self.verb != Verb::Other && self.elements.iter().any(|each| plain(&each.name) == said)
        };
        let ends = (1..tokens.len().min(MAX_FIELD_TOKENS))
            .filter(|at| tokens[at - 1].raw.ends_with(':') || is_its_name(*at));
        joints(tokens, "to with as").chain(ends).any(|at| self.is_a_field(&tokens[..at]))
    }

    fn are_two_entries(&self, part: &[Token], rest: &[Token]) -> bool {
        match self.value_before_a_field(part) {
            Some(value) if self.is_a_field(rest) => {
                let id_of = |tokens| self.field(tokens).map(|field| &field.id);
                id_of(&part[value.len()..]) != id_of(rest)
            }
            Some(_) => joints(rest, "in into as").next().is_some(),
            None => self.begins_with_a_field(part) && self.begins_with_a_field(rest),
        }
    }

    /// "City to Oslo under Billing" as "City under Billing to Oslo", if Billing is a heading.
    fn with_its_value_last(&self, tokens: &[Token]) -> Option<String> {
        let to = tokens.iter().position(|token| is_one_of(&token.word, "to with"))?;
        let place = tokens.iter().rposition(|token| is_one_of(&token.word, "in under"))?;
        let (field, value) =
            tokens[..place].split_at_checked(to).filter(|(_, value)| value.len() > 1)?;
        let heading =
            Words::of(span(self.clause, &tokens[place + 1..])).without(&Words::of("section form"));
        let is_there = |each: &&Element| {
            heading.share_in(&Words::of(&each.traits.heading)) >= 0.9
                && Words::of(span(self.clause, field)).share_in(&Words::of(&each.name)) >= 0.9
        };
        (matches!(self.verb, Verb::Set | Verb::Type) && self.elements.iter().any(is_there)).then(
            || {
                [field, &tokens[place..], value]
                    .map(|part| span(self.clause, part).trim_end_matches([',', '.']))
                    .join(" ")
            },
        )
    }
}
