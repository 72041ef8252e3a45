//! Spells out a clause that is about several elements: "tick Ham and Egg", "set Name to Ada, Town to Bath".
//!
//! "And" may as well be part of a value or a label, so a cut is made only where the page has a
//! reading for both sides.

use std::ops::Range;

use webtiller_core::Element;

use super::idioms;
use crate::account::{Reader, Reading};
use crate::lexicon::WORDS;
use crate::parse::tokens::{Token, trimmed};
use crate::parse::{Verb, verb_at_start};

/// A longer clause is a text to type.
const MAX_TOKENS: usize = 120;
/// How many further commas a part may have, as an address has.
const MAX_INNER_CUTS: usize = 3;
/// A dearer reading is no reason to cut.
const MAX_COST: f64 = 1.5;
/// A cheaper reading of the whole clause is a reason not to.
const SURE_COST: f64 = 0.75;
const MARKS: [char; 4] = [',', ';', '、', '，'];

/// The tokens of each step that the clause stands for.
pub(super) fn parts_of(clause: &[Token], reader: &Reader, known: &[&Element]) -> Vec<Vec<Token>> {
    if clause.len() > MAX_TOKENS {
        return vec![clause.to_vec()];
    }
    if let Some(steps) = idioms::steps_of(clause, reader, known) {
        return steps;
    }
    let mut rest = Vec::from_iter(clause.iter().filter(|it| it.word != "both").cloned());
    let mut parts = Vec::new();
    let is_plural = rest.len() < clause.len();
    while let Some((part, more)) =
        first_part(&rest, reader, is_plural).filter(|_| parts.len() < clause.len())
    {
        parts.push(part);
        rest = more;
    }
    parts.push(if parts.is_empty() { clause.to_vec() } else { rest });
    parts
}

/// The tokens of each "and" or comma, of which a comma has none.
fn cuts_in(tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    (1..tokens.len()).filter_map(|at| {
        let joint = tokens[at..].iter().take_while(|token| token.word == "and").count();
        let is_a_cut =
            joint > 0 && tokens[at - 1].word != "and" || tokens[at - 1].raw.ends_with(MARKS);
        (is_a_cut && at + joint < tokens.len()).then_some(at..at + joint)
    })
}

/// A clause's first step, and the rest of it with the words that the two share.
type Halves = (Vec<Token>, Vec<Token>);

fn first_part(tokens: &[Token], reader: &Reader, is_plural: bool) -> Option<Halves> {
    cuts_in(tokens).next()?;
    let whole = reader.best(tokens).filter(|_| !is_plural);
    let is_one_step =
        |it: &Reading| it.is_borne_out && it.value.is_none() && it.total() < SURE_COST;
    if whole.as_ref().is_some_and(is_one_step) {
        return None;
    }
    let is_in_a_name = |cut: &Range<usize>| {
        let names = whole.iter().map(|it| &it.name_tokens);
        let options = whole.iter().filter(|it| it.option.is_some()).map(|it| &it.value_tokens);
        names.chain(options).any(|span| span.start < cut.start && cut.end < span.end)
    };
    let mut cuts = cuts_in(tokens).filter(|cut| !is_in_a_name(cut) && !is_an_aside(tokens, cut));
    cuts.find_map(|cut| {
        let right = &tokens[cut.end..];
        let left = with_a_verb(trimmed(&tokens[..cut.start], &MARKS), right);
        let is_a_step = |it: &Reading| {
            let opens_with_a_name = !it.name_tokens.is_empty() && it.name_tokens.start <= 1;
            it.verb != Verb::Other || it.value.is_some() || opens_with_a_name
        };
        let Some(first) = step_in(&left, reader).filter(is_a_step) else {
            return sharing_a_value(&left, right, reader);
        };
        let shares = shared_with(&first, &left, right).into_iter().filter_map(|shared| {
            Some((next_step(&first, &shared, right, !cut.is_empty(), reader)?, shared))
        });
        let (_, shared) = shares.min_by_key(|(next, _)| !next.is_exact)?;
        Some((left, [&shared, right].concat()))
    })
}

/// Whether one side of the cut is only courtesy, a place or a remark: "In Billing, type Oslo".
fn is_an_aside(tokens: &[Token], cut: &Range<usize>) -> bool {
    let (left, right) = (&tokens[..cut.start], &tokens[cut.end..]);
    let is_idle = |it: &Token| WORDS.fillers.has(&it.word) || WORDS.stop_words.has(&it.word);
    let mut parts = right.split_inclusive(Token::pauses);
    let is_a_remark = right[0].is("so because since no not dont don't it that which")
        || right.len() <= 3 && right.get(1).is_some_and(|it| it.is("him her them it"));
    let is_a_place = WORDS.prepositions.has(&left[0].word) && verb_in(left).is_none();
    parts.next().is_some_and(|part| part.iter().all(is_idle))
        || cut.is_empty() && (is_a_remark || is_a_place)
}

fn step_in(tokens: &[Token], reader: &Reader) -> Option<Reading> {
    let names_one =
        |it: &Reading| it.value.is_some() || !it.name_tokens.is_empty() || it.is_borne_out;
    reader.best(tokens).filter(|it| names_one(it) && it.total() <= MAX_COST)
}

fn differ(one: &Reading, other: &Reading, reader: &Reader) -> bool {
    let target = |it: &Reading| (&reader.element(it).xpath, &reader.element(it).name, it.option);
    target(one) != target(other)
}

/// "Fill A and B with X" gives both the last one's value.
fn sharing_a_value(left: &[Token], right: &[Token], reader: &Reader) -> Option<Halves> {
    let rest = with_a_verb(right.to_vec(), left);
    let last =
        reader.best(&rest).filter(|it| it.value_tokens.start >= it.name_tokens.end.max(1))?;
    let left = [left, &rest[last.name_tokens.end..]].concat();
    let first = reader.best(&left)?;
    (first.value == last.value && differ(&first, &last, reader)).then_some((left, rest))
}

/// The step of its own that `right` begins with, after the `shared` words.
fn next_step(
    first: &Reading,
    shared: &[Token],
    right: &[Token],
    follows_and: bool,
    reader: &Reader,
) -> Option<Reading> {
    let is_its_own = |next: &Reading| match next.value {
        // "Type the name, Orbit" has one value, and the second part names no field.
        Some(_) => {
            next.option.is_some()
                || next.name_tokens.end > shared.len()
                || next.name_tokens.is_empty() && next.value_tokens.start > shared.len()
        }
        // A bare name after a comma says more of the first, as in "the old one, Policy 2024".
        None => {
            follows_and
                || !shared.is_empty()
                || next.verb != Verb::Other
                || reader.element(next).role == "button"
        }
    };
    let ends = cuts_in(right).take(MAX_INNER_CUTS).map(|cut| cut.start).chain([right.len()]);
    let parts = ends.map(|end| trimmed(&[shared, &right[..end]].concat(), &MARKS));
    parts.filter_map(|part| step_in(&part, reader)).find(|next| {
        is_its_own(next)
            && differ(next, first, reader)
            && (next.is_borne_out || !reader.is_grave(next.index))
            && (next.verb == first.verb || shared.is_empty())
    })
}

fn verb_in(tokens: &[Token]) -> Option<&Token> {
    tokens.iter().find(|it| {
        (it.is_glossed || !it.is_capitalised() || it.span == tokens[0].span)
            && verb_at_start(std::slice::from_ref(it)).0 != Verb::Other
    })
}

/// Where the verb comes last, only the last part has it.
fn with_a_verb(part: Vec<Token>, other: &[Token]) -> Vec<Token> {
    match verb_in(other).filter(|verb| {
        verb_in(&part).is_none()
            && (verb.is_glossed || other[0] == **verb && verb.span.start < part[0].span.start)
    }) {
        Some(verb) => [vec![verb.in_english()], part].concat(),
        None => part,
    }
}

/// What a later part may leave unsaid: the first one's verb and place, its value, or its deed.
fn shared_with(first: &Reading, left: &[Token], right: &[Token]) -> Vec<Vec<Token>> {
    let (name, value) = (&first.name_tokens, &first.value_tokens);
    let start = [name, value].iter().filter(|it| !it.is_empty()).map(|it| it.start).min();
    let opening = match (first.verb_token, start) {
        (Some(verb), Some(start)) if verb < start => left[..start].to_vec(),
        (Some(verb), None) => left[..=verb].to_vec(),
        (Some(verb), _) => vec![left[verb].clone()],
        (None, _) => Vec::new(),
    };
    let has_its_own_verb = verb_in(&right[..1]).is_some()
        || WORDS.deeds.has(&right[0].word) && !right[0].is_capitalised()
        || right[0].is_glossed && verb_in(right).is_some();
    let mut all = Vec::from_iter(has_its_own_verb.then(Vec::new));
    all.push(opening);
    all.extend((!value.is_empty() && value.end < name.start).then(|| left[..name.start].to_vec()));
    all.extend(
        (value.is_empty() && name.end < left.len() && !name.is_empty())
            .then(|| left[..name.end].to_vec()),
    );
    all
}
