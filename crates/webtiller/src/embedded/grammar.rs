//! Reads one clause: what is to be done, to what, and with which value.
//!
//! "Type Ada in first name" can be cut at several places, so a clause has several readings, and
//! each element is scored by the one that suits it best.

use std::ops::Range;

use super::clauses::{Token, span, tokenize};
use super::words::{is_one_of, plain};
use crate::Operation;
use crate::act::keys;

/// A longer clause is cut only near its ends, where the field's name is.
pub(super) const MAX_FIELD_TOKENS: usize = 12;
const COURTESY: &str =
    "please now then just can could would you i i'd want like need to let's also next finally";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Click,
    Type,
    Set,
    Search,
    Select,
    Check,
    Uncheck,
    Clear,
    /// None that is known, so it may be part of a name, as in "archive this".
    Other,
}

const VERBS: &[(&str, Verb)] = &[
    (
        "click on,click,double click,double-click,right click,right-click,press,tap on,tap,hit,push,open up,open,go to,navigate to,\
      take me to,visit,follow,hover over,hover on,hover,move the mouse to,move the mouse over,mouse over,switch to,expand,toggle",
        Verb::Click,
    ),
    (
        "type in,type,enter,input,write,fill in,fill out,fill,put,insert,paste,key in,key",
        Verb::Type,
    ),
    ("set,change,update,replace,move,adjust,make,rename", Verb::Set),
    ("search for,search,look up,look for", Verb::Search),
    ("select,choose,pick", Verb::Select),
    ("uncheck,untick,deselect,unselect,disable,turn off,switch off", Verb::Uncheck),
    ("check,tick,enable,turn on,switch on", Verb::Check),
    ("clear,empty,erase", Verb::Clear),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Noun {
    Button,
    Link,
    Field,
    Toggle,
    List,
    Other,
}

const NOUNS: &[(&str, Noun)] = &[
    ("button", Noun::Button),
    ("link", Noun::Link),
    ("field input textbox textarea", Noun::Field),
    ("checkbox radio switch", Noun::Toggle),
    ("dropdown drop-down", Noun::List),
    ("box bar tab icon option item entry slider menu page section node", Noun::Other),
];

#[derive(Clone, Debug, Default)]
pub(super) struct Reading {
    /// The words that name the element.
    pub phrase: String,
    pub value: Option<String>,
    pub noun: Option<Noun>,
    /// From 0, or -1 for "last".
    pub ordinal: Option<isize>,
    /// The X of "under X" or "in the X list".
    pub anchor: String,
    /// How usual this way of cutting the clause is.
    pub prior: f64,
}

#[derive(Debug)]
pub(super) struct Clause {
    pub text: String,
    pub verb: Verb,
    pub gesture: Operation,
    /// An operation on the page as a whole, unless an element has that very name.
    pub command: Option<Operation>,
    /// The key that it has pressed.
    pub key: Option<String>,
    /// All that follows the verb.
    pub object: String,
    /// The readings without a value.
    pub pointing: Vec<Reading>,
    /// The readings with one.
    pub typing: Vec<Reading>,
}

impl Clause {
    pub fn parse(text: &str) -> Self {
        let all = tokenize(text);
        let polite = all.iter().take_while(|token| is_one_of(&token.word, COURTESY)).count();
        let tokens = &all[if polite == all.len()
            || all[0].word == "next" && polite == 1 && !all[0].raw.ends_with(',')
        {
            0
        } else {
            polite
        }..];
        if let Some(reordered) = with_its_place_last(text, tokens) {
            return Self::parse(&reordered);
        }
        if let Some(name) = new_name(text, tokens) {
            return Self::parse(&format!("set name to {}", span(text, name)));
        }
        let (verb, length) = verb_of(tokens);
        let object = &tokens[length..];
        let opening = plain(span(text, &tokens[..length]));
        let gesture = [
            ("double", Operation::DoubleClick),
            ("right", Operation::RightClick),
            ("hover", Operation::Hover),
            ("mouse", Operation::Hover),
        ];
        // "Check out" and "Search" are names as well as verbs.
        let mut pointing = references(object);
        if verb != Verb::Click && length > 0 {
            pointing.extend(references(tokens));
        }
        let key = keys::pressed_by(span(text, tokens));
        Self {
            text: span(text, tokens).to_owned(),
            verb,
            gesture: gesture
                .iter()
                .find(|(word, _)| opening.contains(word))
                .map_or(Operation::Click, |(_, gesture)| *gesture),
            command: command_of(&plain(span(text, tokens)))
                .or(key.as_ref().map(|_| Operation::PressKey)),
            key,
            object: words_of(object),
            pointing,
            typing: if matches!(verb, Verb::Click | Verb::Check | Verb::Uncheck)
                && !text.contains(" typing ")
            {
                Vec::new()
            } else {
                assignments(text, object, verb)
            },
        }
    }
}

/// The X of "rename it to X" or "call it X".
fn new_name<'a, 'b>(text: &str, tokens: &'a [Token<'b>]) -> Option<&'a [Token<'b>]> {
    match tokens {
        [verb, it, to, name @ ..] if verb.word == "rename" && to.word == "to" => {
            is_one_of(&it.word, "it this").then_some(name)
        }
        [verb, it, name @ ..] if is_one_of(&verb.word, "call name") && it.word == "it" => {
            // "Call IT support" names a department.
            Some(name).filter(|name| !name.is_empty() && span(text, &tokens[1..2]) != "IT")
        }
        _ => None,
    }
}

/// "Under Billing, click Edit" as "click Edit under Billing". What is typed keeps its place, since
/// its end would be lost.
fn with_its_place_last(text: &str, tokens: &[Token]) -> Option<String> {
    let comma = tokens.iter().take(MAX_FIELD_TOKENS).position(|token| token.raw.ends_with(','))?;
    let (place, rest) = tokens.split_at(comma + 1);
    let points =
        matches!(verb_of(rest).0, Verb::Click | Verb::Check | Verb::Uncheck | Verb::Select);
    (points && is_one_of(&place[0].word, "in under on for from inside")).then(|| {
        let rest = span(text, rest).trim_end_matches('.');
        format!("{rest} {} {}", place[0].word, words_of(&place[1..]))
    })
}

pub(super) fn verb_of(tokens: &[Token]) -> (Verb, usize) {
    let opens_with = |phrase: &str| {
        let length = phrase.split(' ').count();
        (tokens.len() > length
            && phrase.split(' ').zip(tokens).all(|(word, token)| token.word == word))
        .then_some(length)
    };
    VERBS
        .iter()
        .find_map(|(phrases, verb)| Some((*verb, phrases.split(',').find_map(opens_with)?)))
        .unwrap_or((Verb::Other, 0))
}

fn command_of(plain: &str) -> Option<Operation> {
    let words: Vec<_> = plain.split(' ').filter(|word| !is_one_of(word, "the this a")).collect();
    let only = |rest: &[&str], allowed: &str| rest.iter().all(|word| is_one_of(word, allowed));
    let scrolling = "down up to bottom top end of page bit little further more again";
    Some(match words.as_slice() {
        ["scroll", rest @ ..]
            if only(rest, scrolling) && rest.iter().any(|word| is_one_of(word, "up top")) =>
        {
            Operation::ScrollUp
        }
        ["scroll", rest @ ..] if only(rest, scrolling) => Operation::ScrollDown,
        ["press" | "hit", "enter" | "return", rest @ ..]
            if rest.is_empty() || is_one_of(rest[0], "key to") =>
        {
            Operation::PressEnter
        }
        ["go" | "navigate", "back", rest @ ..] if only(rest, "to previous page one") => {
            Operation::GoBack
        }
        ["wait", ..] => Operation::Wait,
        ["press" | "hit", "escape" | "esc"] => Operation::CloseDialog,
        ["close" | "dismiss", rest @ ..]
            if !rest.is_empty() && only(rest, "dialog modal popup pop up overlay window") =>
        {
            Operation::CloseDialog
        }
        _ => return None,
    })
}

fn words_of(tokens: &[Token]) -> String {
    let words: Vec<_> = tokens
        .iter()
        .map(|token| token.literal.unwrap_or(token.raw.trim_end_matches([',', '.', ':', ';'])))
        .collect();
    words.join(" ")
}

/// The ways in which these tokens may point at an element.
fn references(tokens: &[Token]) -> Vec<Reading> {
    let tokens = &tokens[tokens
        .iter()
        .take_while(|token| is_one_of(&token.word, "the a an my on"))
        .count()
        .min(tokens.len().saturating_sub(1))..];
    let mut readings =
        vec![Reading { phrase: words_of(tokens), ..Reading::default() }, reference(tokens, &[])];
    // "The button next to Promo code" is not about an element of that name.
    if readings[1].noun.is_some()
        && tokens
            .get(1)
            .is_some_and(|token| is_one_of(&token.word, "next under after below beside near"))
    {
        readings.iter_mut().for_each(|reading| reading.prior = -6.0);
    }
    for at in 1..tokens.len().min(MAX_FIELD_TOKENS).saturating_sub(1) {
        if is_one_of(
            &tokens[at].word,
            "under after below beside near next in of for from on inside within",
        ) {
            readings.push(reference(&tokens[..at], &tokens[at + 1..]));
        }
    }
    readings
}

/// Takes the ordinal and the role noun out of a phrase.
fn reference(tokens: &[Token], anchor: &[Token]) -> Reading {
    let mut reading = Reading { anchor: words_of(anchor), ..Reading::default() };
    let mut kept = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let names_a_name = tokens.get(at + 1).is_some_and(|next| next.word == "name");
        let noun = NOUNS.iter().find(|(words, _)| is_one_of(&token.word, words));
        match (ordinal_of(&token.word).filter(|_| !names_a_name), noun) {
            (Some(ordinal), _) => reading.ordinal = Some(ordinal),
            (_, Some((_, noun))) => {
                reading.noun = reading.noun.filter(|known| *known != Noun::Other).or(Some(*noun))
            }
            _ if is_one_of(&token.word, "the labelled labeled called named") => {}
            _ => kept.push(token.clone()),
        }
    }
    reading.ordinal =
        reading.ordinal.or_else(|| anchor.iter().find_map(|token| ordinal_of(&token.word)));
    Reading { phrase: words_of(&kept), ..reading }
}

pub(super) fn ordinal_of(word: &str) -> Option<isize> {
    let numbered = || {
        ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending)?.parse::<u8>().ok()?.checked_sub(1))
    };
    let index = ORDINALS
        .split(' ')
        .position(|ordinal| ordinal == word)
        .or_else(|| numbered().map(usize::from));
    match word {
        "last" | "final" | "rightmost" | "bottommost" | "lowest" => Some(-1),
        "topmost" | "leftmost" => Some(0),
        _ => index.map(|index| index as isize),
    }
}

/// The ways in which these tokens may give a field and its value.
fn assignments(text: &str, tokens: &[Token], verb: Verb) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut add = |value: &[Token], field: &[Token], prior: f64| {
        if field.len() > MAX_FIELD_TOKENS {
            return;
        }
        let value = match value {
            [Token { literal: Some(literal), .. }] => literal,
            // A cut that leaves quotes in the value is seldom meant.
            _ if value
                .iter()
                .any(|token| token.literal.is_some_and(|inner| !inner.starts_with("{{"))) =>
            {
                return;
            }
            _ => unpunctuated(
                span(text, value),
                value
                    .last()
                    .is_some_and(|last| last.start + last.raw.len() == text.trim_end().len()),
            ),
        };
        // People do not begin a value as they begin a description.
        let describes =
            ["the ", "my "].iter().any(|article| value.starts_with(article)) || has_remark(value);
        let prior = if describes && prior < 1.0 { prior - 3.0 } else { prior };
        if !value.is_empty() || prior >= 1.0 {
            readings.extend(references(field).into_iter().map(|reading| Reading {
                value: Some(value.to_owned()),
                prior,
                ..reading
            }));
        }
    };
    if verb == Verb::Clear {
        add(&[], tokens, 1.0);
        return readings;
    }
    let value_first = if verb == Verb::Set { -0.3 } else { 0.3 };
    let has_joint = tokens
        .iter()
        .any(|each| is_one_of(&each.word, "in into as to with is") || each.raw.ends_with(':'));
    let is_near_an_end = |at: usize| at.min(tokens.len() - at) <= 2 * MAX_FIELD_TOKENS;
    for (at, token) in tokens.iter().enumerate().filter(|(at, _)| is_near_an_end(*at)) {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        if token.literal.is_some()
            || token.raw.contains(|each: char| each.is_ascii_digit() || each == '@')
        {
            let is_glue = |each: &&Token| is_one_of(&each.word, "in into as to with is for");
            let trailing = before.iter().rev().take_while(is_glue).count();
            let leading = after.iter().take_while(is_glue).count();
            let field: Vec<_> =
                before[..at - trailing].iter().chain(&after[leading..]).cloned().collect();
            add(&tokens[at..=at], &field, if token.literal.is_some() { 1.0 } else { -0.6 });
            // What follows the comma in "the code is 4938, so use that" is only a remark.
            if token.raw.ends_with(',')
                && after.first().is_some_and(|next| next.raw.starts_with(char::is_lowercase))
            {
                add(&tokens[at..=at], &before[..at - trailing], 0.5);
            }
        }
        if after.is_empty() {
            continue;
        }
        if at > 0 && is_one_of(&token.word, "in into as for on under inside from to at") {
            add(
                before,
                after,
                if is_one_of(&token.word, "in into as") { value_first } else { -0.4 },
            );
        }
        // "Add Ada to Guests" has a verb that is not known, and "Ada goes in Guests" has it inside.
        if verb == Verb::Other && at > 1 && is_one_of(&token.word, "in into as to for") {
            if is_one_of(&before[at - 1].word, "goes belongs go") {
                add(&before[..at - 1], after, 0.5);
            } else if is_one_of(&before[0].word, "add use answer give provide supply try") {
                add(&before[1..], after, 0.5);
            }
        }
        // "Type DELETE to confirm" gives its purpose, not its value.
        let is_a_purpose = verb == Verb::Type && token.word == "to";
        // The "is" of "my dog is called Rex" is only half of the joint.
        let is_half = token.word == "is" && is_one_of(&after[0].word, "called named");
        if at > 0
            && !is_a_purpose
            && !is_half
            && is_one_of(&token.word, "with to is as = typing entering be for")
        {
            add(after, before, if is_one_of(&token.word, "as for") { -0.5 } else { 0.2 });
        }
        // "In Notes, type hello".
        if is_one_of(&tokens[0].word, "in into under for")
            && at > 1
            && is_one_of(&token.word, "type enter put write input")
        {
            add(after, &before[1..], 0.5);
        }
        if token.raw.ends_with(':') {
            add(after, &tokens[..=at], 0.3);
        }
        // "Enter the city Bergen" has nothing between the two.
        if !has_joint
            && (matches!(verb, Verb::Type | Verb::Set)
                || after[0].raw.starts_with(char::is_uppercase))
        {
            add(after, &tokens[..=at], -1.5);
        }
    }
    for value in loose_values(tokens) {
        let field: Vec<_> =
            tokens[..value.start].iter().chain(&tokens[value.end..]).cloned().collect();
        add(&tokens[value], &field, -2.0);
    }
    match verb {
        Verb::Search => add(tokens, &tokenize("search"), 0.0),
        Verb::Type | Verb::Select if !readings_name_a_field(tokens) => add(tokens, &[], -1.0),
        _ => {}
    }
    if verb == Verb::Search {
        readings
            .iter_mut()
            .filter(|reading| !reading.phrase.contains("search"))
            .for_each(|reading| reading.phrase += " search");
    }
    readings
}

/// Where a value may stand in "I live at 14 Collins Street" or "in Notes write back soon".
fn loose_values(tokens: &[Token]) -> Vec<Range<usize>> {
    let stands_out = |token: &Token| {
        !is_one_of(&token.word, "i i'm i'd i'll i've")
            && (token.raw.starts_with(char::is_uppercase)
                || token.raw.contains(|each: char| each.is_ascii_digit() || each == '@'))
    };
    let introduces = "type enter write put input say saying says read reads called named about on at am i'm it it's them find search use of mentioning containing word text";
    let mut values = Vec::new();
    for start in 0..tokens.len().min(MAX_FIELD_TOKENS) {
        let before = start.checked_sub(1).map(|before| &tokens[before]);
        let begins_a_run = stands_out(&tokens[start]) && !before.is_some_and(stands_out);
        if begins_a_run {
            values.push(
                start..start + tokens[start..].iter().take_while(|token| stands_out(token)).count(),
            );
        }
        if before.is_some_and(|before| {
            begins_a_run || is_one_of(&before.word, introduces) || before.raw.ends_with(',')
        }) {
            values.push(start..tokens.len());
        }
        if start > 0 && is_one_of(&tokens[start].word, "for") {
            let end = tokens.iter().rposition(|token| is_one_of(&token.word, "in on"));
            values.extend(end.filter(|end| *end > start + 1).map(|end| start + 1..end));
        }
    }
    values
}

/// Whether a number is followed by a comma and more of the sentence.
fn has_remark(value: &str) -> bool {
    value.split_once(", ").is_some_and(|(head, rest)| {
        head.ends_with(|each: char| each.is_ascii_digit()) && rest.starts_with(char::is_lowercase)
    })
}

fn readings_name_a_field(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| is_one_of(&token.word, "in into as with field box the my"))
}

/// Drops the comma after a value, and the full stop that ends the sentence.
fn unpunctuated(value: &str, ends_sentence: bool) -> &str {
    let value = value.trim_end_matches(',');
    let is_abbreviation = value.ends_with("..")
        || value
            .rsplit(' ')
            .next()
            .is_some_and(|word| word.len() <= 4 && word.starts_with(char::is_uppercase));
    if ends_sentence && !is_abbreviation { value.strip_suffix('.').unwrap_or(value) } else { value }
}
