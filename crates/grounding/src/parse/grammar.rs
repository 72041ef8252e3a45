//! Reads one clause: what is to be done, to what, and with which value.
//!
//! "Type Ada in first name" can be cut at several places, so an intent has several parses, and
//! each element is scored by the one that suits it best.

use std::ops::Range;

use webtiller_core::placeholder::placeholder;
use webtiller_core::text::{normalize, spaced};

use super::keys;
use super::tokens::{Token, implied, span_of, text_of, trimmed};
use crate::Operation::{self, *};
use crate::lexicon::WORDS;
use crate::words::{has_any, is_one_of};

/// A longer clause is cut only near its ends, where the field's name is.
const MAX_FIELD_TOKENS: usize = 12;

/// Stands for [`Verb::Upload`]. The word "upload" is more often a button's name.
pub(crate) const UPLOAD: &str = "upload-to";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Click,
    Type,
    Set,
    Search,
    Select,
    Check,
    Uncheck,
    Clear,
    /// Only an upload that has been taken apart has this.
    Upload,
    /// None that is known, so it may be part of a name, as in "archive this".
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noun {
    Button,
    Link,
    Field,
    Toggle,
    List,
    Other,
}

/// One way to cut a clause into a target and a value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parse {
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

/// One step that an instruction asks for.
#[derive(Clone, Debug)]
pub(crate) struct Intent {
    /// Its bytes in the instruction.
    pub span: Range<usize>,
    /// From its verb on, in the order that they are read. The ranker weighs these and their text.
    pub tokens: Vec<Token>,
    pub text: String,
    /// The tokens as they were said, in whatever language and order.
    pub spoken: Vec<Token>,
    pub verb: Verb,
    pub gesture: Operation,
    /// An operation on the page as a whole, unless an element has that very name.
    pub command: Option<Operation>,
    /// The key that it has pressed.
    pub key: Option<String>,
    /// All that follows the verb.
    pub object: String,
    /// The parses without a value.
    pub pointing: Vec<Parse>,
    /// The parses with one.
    pub typing: Vec<Parse>,
}

/// The vault's values, by what people call them.
const VAULT_PARTS: [(&str, &str); 9] = [
    ("password", "password"),
    ("username", "username"),
    ("email", "email"),
    ("email address", "email"),
    ("totp code", "totp"),
    ("2fa code", "totp"),
    ("card number", "card_number"),
    ("cvv", "card_cvv"),
    ("card expiration", "card_expiration"),
];

impl Intent {
    pub fn parse(clause: &[Token], has_vault: bool) -> Self {
        if clause.iter().any(|token| token.is_glossed) {
            return Self {
                span: span_of(clause),
                spoken: clause.to_vec(),
                ..Self::of(&in_english(clause))
            };
        }
        let polite = clause.iter().take_while(|token| WORDS.courtesy.has(&token.word)).count();
        let is_a_name = polite == clause.len()
            || polite == 1 && clause[0].word == "next" && !clause[0].raw.ends_with(',');
        let tokens = &clause[if is_a_name { 0 } else { polite }..];
        let intent = match (with_its_place_last(tokens), new_name(tokens)) {
            (Some(reordered), _) => Self { spoken: clause.to_vec(), ..Self::of(&reordered) },
            (_, Some(name)) => Self::of(&[&implied("set name to"), name].concat()),
            _ => Self { spoken: clause.to_vec(), ..Self::of(tokens) },
        };
        let from_vault = intent.typed_from_vault().filter(|_| has_vault);
        Self { span: span_of(clause), ..from_vault.unwrap_or(intent) }
    }

    /// For a step that an instruction implies, such as the Enter after a search.
    pub fn implied(verb: &str, object: &str) -> Self {
        Self::of(&[implied(verb), implied(object)].concat())
    }

    fn of(tokens: &[Token]) -> Self {
        let (verb, length) = verb_of(tokens);
        let (text, object) = (text_of(tokens), &tokens[length..]);
        let opening = normalize(&text_of(&tokens[..length]));
        let gestures = [
            ("double", DoubleClick),
            ("right", RightClick),
            ("hover", Hover),
            ("mouse", Hover),
            ("point", Hover),
        ];
        let gesture = gestures.iter().find(|(word, _)| opening.contains(word));
        // "Check out" and "Search" are names as well as verbs.
        let mut pointing = references(object);
        if verb != Verb::Click && length > 0 {
            pointing.extend(references(tokens));
        }
        let key = keys::pressed_by(&text);
        let only_points =
            matches!(verb, Verb::Click | Verb::Check | Verb::Uncheck) && !text.contains(" typing ");
        Self {
            span: span_of(tokens),
            tokens: tokens.to_vec(),
            spoken: tokens.to_vec(),
            verb,
            gesture: gesture.map_or(Click, |(_, gesture)| *gesture),
            command: command_of(&normalize(&text)).or(key.as_ref().map(|_| PressKey)),
            text,
            key,
            object: words_of(object),
            pointing,
            typing: if only_points { Vec::new() } else { assignments(object, verb) },
        }
    }

    /// "Enter my password" has its value in the vault.
    fn typed_from_vault(&self) -> Option<Self> {
        let object = normalize(&self.object);
        let object = object.trim_start_matches("my ").trim_start_matches("the ");
        let (words, name) = VAULT_PARTS.iter().find(|(words, _)| *words == object)?;
        let (value, field) =
            (placeholder(&format!("vault.{name}")), if *name == "totp" { "code" } else { words });
        (self.verb == Verb::Type)
            .then(|| Self::implied("type", &format!("{value} in the {field} field")))
    }
}

/// Word for word, with the verb first. That is enough to tell a command, a state or a mere look.
fn in_english(clause: &[Token]) -> Vec<Token> {
    let mut tokens = clause.to_vec();
    tokens.dedup_by(|a, b| a.is_glossed && a.word == b.word);
    tokens
        .retain(|it| !it.is_glossed || !it.is("you the a please can i of on now then and when it"));
    let is_the_verb = |it: &Token| {
        it.is_glossed
            && (WORDS.step_verbs.has(&it.word)
                || it.is("clear wait upload drag reload double-click right-click"))
    };
    // "Search" may be the field's name.
    let surest =
        ["verify", "type"].iter().find_map(|verb| tokens.iter().position(|it| it.word == *verb));
    let others = || tokens.iter().position(|it| is_the_verb(it) && !it.is("search"));
    let verb = surest.or_else(others).or(tokens.iter().position(is_the_verb));
    tokens[..verb.map_or(0, |at| at + 1)].rotate_right(usize::from(verb.is_some()));
    tokens.iter().map(|it| if it.is_glossed { it.in_english() } else { it.clone() }).collect()
}

/// The X of "rename it to X" or "call it X".
fn new_name(tokens: &[Token]) -> Option<&[Token]> {
    match tokens {
        [verb, it, to, name @ ..] if verb.word == "rename" && to.word == "to" => {
            it.is("it this").then_some(name)
        }
        [verb, it, name @ ..] if verb.is("call name") && it.word == "it" => {
            // "Call IT support" names a department.
            Some(name).filter(|name| !name.is_empty() && it.raw != "IT")
        }
        _ => {
            let is_naming = |pair: &[Token]| {
                pair[0].is("renamed") && pair[1].is("to")
                    || pair[0].is("be") && pair[1].is("called named")
            };
            let at = tokens.windows(2).take(MAX_FIELD_TOKENS).position(is_naming)?;
            let is_its_own = !tokens[..at].iter().any(|it| {
                it.literal.is_some() || it.is_capitalised() && !it.is("i i'd it the we we'd")
            });
            Some(&tokens[at + 2..]).filter(|name| is_its_own && !name.is_empty())
        }
    }
}

/// "Under Billing, click Edit" as "click Edit under Billing". What is typed keeps its place, since
/// its end would be lost.
fn with_its_place_last(tokens: &[Token]) -> Option<Vec<Token>> {
    let comma = tokens.iter().take(MAX_FIELD_TOKENS).position(|token| token.raw.ends_with(','))?;
    let (place, rest) = tokens.split_at(comma + 1);
    let points =
        matches!(verb_of(rest).0, Verb::Click | Verb::Check | Verb::Uncheck | Verb::Select);
    let places = place[0].is("in under on for from inside beside near below above")
        || place[0].raw.eq_ignore_ascii_case("next");
    (points && places).then(|| {
        [trimmed(rest, &['.']), implied(&place[0].word), trimmed(&place[1..], &[','])].concat()
    })
}

/// The verb and its length, if something follows it.
pub(super) fn verb_of(tokens: &[Token]) -> (Verb, usize) {
    verb_before(tokens, 1)
}

pub(crate) fn verb_at_start(tokens: &[Token]) -> (Verb, usize) {
    verb_before(tokens, 0)
}

fn verb_before(tokens: &[Token], more: usize) -> (Verb, usize) {
    if tokens.first().is_some_and(|first| first.word == UPLOAD) {
        return (Verb::Upload, 1);
    }
    let opens_with = |phrase: &str| {
        let is_said = phrase.split(' ').zip(tokens).all(|(word, token)| token.word == word);
        is_said.then(|| phrase.split(' ').count()).filter(|length| tokens.len() >= length + more)
    };
    let verbs = [
        (Verb::Click, &WORDS.click_verbs),
        (Verb::Type, &WORDS.type_verbs),
        (Verb::Set, &WORDS.set_verbs),
        (Verb::Search, &WORDS.search_verbs),
        (Verb::Select, &WORDS.select_verbs),
        (Verb::Uncheck, &WORDS.uncheck_verbs),
        (Verb::Check, &WORDS.check_verbs),
        (Verb::Clear, &WORDS.clear_verbs),
    ];
    (verbs.iter().find_map(|(verb, phrases)| Some((*verb, phrases.iter().find_map(opens_with)?))))
        .unwrap_or((Verb::Other, 0))
}

fn noun_of(word: &str) -> Option<Noun> {
    let nouns = [
        (Noun::Button, &WORDS.button_nouns),
        (Noun::Link, &WORDS.link_nouns),
        (Noun::Field, &WORDS.field_nouns),
        (Noun::Toggle, &WORDS.toggle_nouns),
        (Noun::List, &WORDS.list_nouns),
        (Noun::Other, &WORDS.other_nouns),
    ];
    nouns.iter().find(|(_, words)| words.has(word)).map(|(noun, _)| *noun)
}

fn command_of(plain: &str) -> Option<Operation> {
    let words: Vec<_> = plain.split(' ').filter(|word| !is_one_of(word, "the this a")).collect();
    let only = |rest: &[&str], allowed: &str| rest.iter().all(|word| is_one_of(word, allowed));
    let scrolling = "down up to bottom top end of page bit little further more again";
    let (goes_up, dialog) = (has_any(plain, "up top"), "dialog modal popup pop up overlay window");
    Some(match words.as_slice() {
        ["scroll", rest @ ..] if only(rest, scrolling) && goes_up => ScrollUp,
        ["scroll", rest @ ..] if only(rest, scrolling) => ScrollDown,
        ["press" | "hit" | "click" | "confirm", "return"] | ["press" | "hit", "enter"] => {
            PressEnter
        }
        ["press" | "hit", "enter" | "return", "key" | "to", ..] => PressEnter,
        ["go" | "navigate", "back", rest @ ..] if only(rest, "to previous page one") => GoBack,
        ["wait", ..] => Wait,
        ["reload" | "refresh", "page"] | ["reload"] => Reload,
        ["press" | "hit", "escape" | "esc"] => CloseDialog,
        ["close" | "dismiss", rest @ ..] if !rest.is_empty() && only(rest, dialog) => CloseDialog,
        _ => return None,
    })
}

fn words_of(tokens: &[Token]) -> String {
    let marks = [',', '.', ':', ';'];
    spaced(tokens.iter().map(|it| it.literal.as_deref().unwrap_or(it.raw.trim_end_matches(marks))))
}

/// The ways in which these tokens may point at an element.
fn references(tokens: &[Token]) -> Vec<Parse> {
    let articles = tokens.iter().take_while(|token| token.is("the a an my on")).count();
    let tokens = &tokens[articles.min(tokens.len().saturating_sub(1))..];
    let mut parses =
        vec![Parse { phrase: words_of(tokens), ..Parse::default() }, reference(tokens, &[])];
    // "The button next to Promo code" is not about an element of that name.
    let is_placed = tokens.get(1).is_some_and(|it| it.is("next under after below beside near"));
    if parses[1].noun.is_some() && is_placed {
        parses.iter_mut().for_each(|parse| parse.prior = -6.0);
    }
    for at in 1..tokens.len().min(MAX_FIELD_TOKENS).saturating_sub(1) {
        if tokens[at].is("under after below beside near next in of for from on inside within") {
            parses.push(reference(&tokens[..at], &tokens[at + 1..]));
        }
    }
    parses
}

/// Takes the ordinal and the role noun out of a phrase.
fn reference(tokens: &[Token], anchor: &[Token]) -> Parse {
    let mut parse = Parse { anchor: words_of(anchor), ..Parse::default() };
    let mut kept = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let names_a_name = tokens.get(at + 1).is_some_and(|next| next.word == "name");
        match (ordinal_of(&token.word).filter(|_| !names_a_name), noun_of(&token.word)) {
            (Some(ordinal), _) => parse.ordinal = Some(ordinal),
            (_, Some(noun)) => {
                parse.noun = parse.noun.filter(|known| *known != Noun::Other).or(Some(noun))
            }
            _ if token.is("the labelled labeled called named") => {}
            _ => kept.push(token.clone()),
        }
    }
    parse.ordinal =
        parse.ordinal.or_else(|| anchor.iter().find_map(|token| ordinal_of(&token.word)));
    Parse { phrase: words_of(&kept), ..parse }
}

pub(crate) fn ordinal_of(word: &str) -> Option<isize> {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    let numbered = || number?.parse::<u8>().ok()?.checked_sub(1).map(usize::from);
    let index = WORDS.ordinals.iter().position(|ordinal| ordinal == word).or_else(numbered);
    match word {
        "last" | "final" | "rightmost" | "bottommost" | "lowest" => Some(-1),
        "topmost" | "leftmost" => Some(0),
        _ => index.map(|index| index as isize),
    }
}

/// The ways in which these tokens may give a field and its value.
fn assignments(tokens: &[Token], verb: Verb) -> Vec<Parse> {
    let mut parses = Vec::new();
    let mut add = |value: &[Token], field: &[Token], prior: f64| {
        if field.len() > MAX_FIELD_TOKENS {
            return;
        }
        let is_quoted = |it: &Token| it.literal.as_ref().is_some_and(|it| !it.starts_with("{{"));
        let value = match value {
            [Token { literal: Some(literal), .. }] => literal.clone(),
            // A cut that leaves quotes in the value is seldom meant.
            _ if value.iter().any(is_quoted) => return,
            _ => {
                let is_last = value.as_ptr_range().end == tokens.as_ptr_range().end;
                unpunctuated(&text_of(value), is_last).to_owned()
            }
        };
        // People do not begin a value as they begin a description.
        let describes =
            ["the ", "my "].iter().any(|article| value.starts_with(article)) || has_remark(&value);
        let prior = if describes && prior < 1.0 { prior - 3.0 } else { prior };
        if !value.is_empty() || prior >= 1.0 {
            let valued = |parse: Parse| Parse { value: Some(value.clone()), prior, ..parse };
            parses.extend(references(field).into_iter().map(valued));
        }
    };
    if verb == Verb::Clear {
        add(&[], tokens, 1.0);
        return parses;
    }
    // What is said before the verb, as in "Under Billing, enter Oslo as the City", is no part of it.
    let lead_in = |at: usize| {
        let verb = |each: &usize| tokens[*each].is("type enter put write input typing entering");
        (1..at.saturating_sub(1)).find(verb).filter(|_| !tokens[0].is_data()).map(|verb| verb + 1)
    };
    let value_first = if verb == Verb::Set { -0.3 } else { 0.3 };
    let has_joint =
        tokens.iter().any(|each| each.is("in into as to with is") || each.raw.ends_with(':'));
    let is_near_an_end = |at: usize| at.min(tokens.len() - at) <= 2 * MAX_FIELD_TOKENS;
    for (at, token) in tokens.iter().enumerate().filter(|(at, _)| is_near_an_end(*at)) {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        if token.literal.is_some() || token.is_data() {
            let is_glue = |each: &&Token| each.is("in into as to with is for");
            let trailing = before.iter().rev().take_while(is_glue).count();
            let leading = after.iter().take_while(is_glue).count();
            let field = [&before[..at - trailing], &after[leading..]].concat();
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
        if at > 0 && token.is("in into as for on under inside from to at") {
            let start = lead_in(at).filter(|_| verb != Verb::Type && token.is("in into as"));
            add(
                &before[start.unwrap_or(0)..],
                after,
                if token.is("in into as") { value_first } else { -0.4 },
            );
        }
        // "Add Ada to Guests" has a verb that is not known, and "Ada goes in Guests" has it inside.
        if verb == Verb::Other && at > 1 && token.is("in into as to for") {
            if before[at - 1].is("goes belongs go") {
                add(&before[..at - 1], after, 0.5);
            } else if before[0].is("add use answer give provide supply try") {
                add(&before[1..], after, 0.5);
            }
        }
        // "Type DELETE to confirm" gives its purpose, not its value.
        let is_a_purpose = verb == Verb::Type && token.word == "to";
        // The "is" of "my dog is called Rex" is only half of the joint.
        let is_half = token.word == "is" && after[0].is("called named");
        let joins = token.is("with to is as = typing entering be for");
        // In "set Shares for Birch to 60", Birch says which field it is.
        let says_whose =
            verb == Verb::Set && token.word == "for" && after.iter().any(|it| it.is("to"));
        if at > 0 && joins && !is_a_purpose && !is_half && !says_whose {
            add(after, before, if token.is("as for") { -0.5 } else { 0.2 });
        }
        // "In Notes, type hello".
        if tokens[0].is("in into under for") && at > 1 && token.is("type enter put write input") {
            add(after, &before[1..], 0.5);
        }
        if token.raw.ends_with(':') {
            add(after, &tokens[..=at], 0.3);
        }
        // "Enter the city Bergen" has nothing between the two.
        if !has_joint && (matches!(verb, Verb::Type | Verb::Set) || after[0].is_capitalised()) {
            add(after, &tokens[..=at], -1.5);
        }
    }
    for value in loose_values(tokens) {
        let field = [&tokens[..value.start], &tokens[value.end..]].concat();
        add(&tokens[value], &field, -2.0);
    }
    match verb {
        Verb::Search => add(tokens, &implied("search"), 0.0),
        Verb::Type | Verb::Select if !names_a_field(tokens) => add(tokens, &[], -1.0),
        _ => {}
    }
    if verb == Verb::Search {
        let unmarked = parses.iter_mut().filter(|parse| !parse.phrase.contains("search"));
        unmarked.for_each(|parse| parse.phrase += " search");
    }
    parses
}

/// Where a value may stand in "I live at 14 Collins Street" or "in Notes write back soon".
fn loose_values(tokens: &[Token]) -> Vec<Range<usize>> {
    let stands_out = |token: &Token| {
        !token.is("i i'm i'd i'll i've") && (token.is_capitalised() || token.is_data())
    };
    let introduces = "type enter write put input say saying says read reads called named about on at am i'm it it's them find search use of mentioning containing word text";
    let mut values = Vec::new();
    for start in 0..tokens.len().min(MAX_FIELD_TOKENS) {
        let before = start.checked_sub(1).map(|before| &tokens[before]);
        let begins_a_run = stands_out(&tokens[start]) && !before.is_some_and(stands_out);
        if begins_a_run {
            let length = tokens[start..].iter().take_while(|token| stands_out(token)).count();
            values.push(start..start + length);
        }
        if before.is_some_and(|it| begins_a_run || it.is(introduces) || it.raw.ends_with(',')) {
            values.push(start..tokens.len());
        }
        if start > 0 && tokens[start].is("for") {
            let end = tokens.iter().rposition(|token| token.is("in on"));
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

fn names_a_field(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is("in into as with field box the my"))
}

/// Drops the comma after a value, and the full stop that ends the sentence.
pub(crate) fn unpunctuated(value: &str, ends_sentence: bool) -> &str {
    let value = value.trim_end_matches(',');
    let last = value.rsplit(' ').next().unwrap_or_default();
    let is_abbreviation =
        value.ends_with("..") || last.len() <= 4 && last.starts_with(char::is_uppercase);
    if ends_sentence && !is_abbreviation { value.strip_suffix('.').unwrap_or(value) } else { value }
}
