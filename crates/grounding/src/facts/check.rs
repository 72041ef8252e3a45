//! Questions of yes or no.

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::text::{normalize, pattern};
use webtiller_core::{Element, Result};

use super::{Facts, exact, unanimous, without};
use crate::lexicon::WORDS;
use crate::parse::tokens::tokenize;
use crate::words::{Words, first_word, has_any, is_one_of, mentions};

/// A name that is this close in meaning to the phrase may be what was meant.
const RELATED: f64 = 0.5;
const MAX_COMPARED: usize = 200;
const MAX_NAME_WORDS: usize = 5;

static STATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(?:is|are|has|have) (.+?)(?: been)? (checked|ticked|selected|chosen|accepted|(?:switched |turned )?(?:on|off)|unchecked|unticked|unselected|",
        "disabled|greyed out|grayed out|enabled|clickable|empty|blank|filled(?: in| out)?|entered|typed(?: in)?|expanded|open|collapsed|closed)$",
    ))
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^(?:is|does) (.+?) (set to|filled (?:in )?with|contain|hold|equal|say|show|read|have the value) (.+)$",
    )
});
static PRESENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(?:(?:is|are) there|can (?:i|you) see|does (?:the|this) (?:[a-z ]* )?(?:page|site|screen|form|dialog|menu|table|list|sidebar|footer) (?:say|show|contain|mention|have|display|include|list|offer|ask for|link to)) (.+)$",
        "|^(?:is|are|does) (.+?) (?:visible|shown|showing|displayed|present|listed|mentioned|offered|available|appear|exist|(?:on|in) (?:the|this) (?:page|table|list|menu))(?: (?:on|in|from) (?:the|this) \\w+)?$",
    ))
});
static KIND: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:is this|am i on|are we on) (?:the|an?) (.+) (?:page|screen|form)$")
});
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!]\s"));

impl Facts<'_> {
    /// `None` if it needs a model.
    pub(crate) fn check(&self, question: &str) -> Result<Option<bool>> {
        // "Does the page say 'No results'?" asks about those very words.
        let tokens = tokenize(question);
        let quotations: Vec<_> =
            tokens.iter().filter_map(|token| token.literal.as_deref()).map(exact).collect();
        let (mut negations, mut words, mut needs_reasoning) = (0, Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let is_label = token.literal.is_some() || (at > 0 && token.is_capitalised());
            needs_reasoning |= !is_label && WORDS.reasoning.has(&token.word);
            let (word, negates) = match token.word.replace('’', "'").as_str() {
                _ if is_label => (exact(&token.raw), false),
                "not" | "no" => (String::new(), true),
                "missing" | "absent" | "hidden" | "gone" => ("present".to_owned(), true),
                "lack" => ("have".to_owned(), true),
                "already" | "still" | "yet" | "currently" | "now" | "anywhere" => continue,
                // "Isn't it ticked?" asks whether it is.
                word => {
                    let bare = word.trim_end_matches("n't").trim_end_matches("'s");
                    (exact(bare), at > 0 && word.ends_with("n't"))
                }
            };
            negations += usize::from(negates);
            words.extend(Some(word).filter(|word| !word.is_empty()));
        }
        let asked = words.join(" ");
        let opening = words.first().map_or("", String::as_str);
        if needs_reasoning || !has_any(opening, "is are does do did has have was were can am") {
            return Ok(None);
        }
        let found = match (self.state(&asked), PRESENCE.captures(&asked), quotations.as_slice()) {
            (holds @ Some(_), ..) | (holds, _, [_, _, ..]) => holds,
            (_, Some(found), quoted) => {
                let thing = found.get(1).or(found.get(2)).map_or("", |thing| thing.as_str());
                let is_there = self.presence(&asked, thing, quoted.first().map(String::as_str))?;
                is_there.or_else(|| self.statement(&asked))
            }
            _ => self.kind_of_page(&asked).or_else(|| self.statement(&asked)),
        };
        let plain = Vec::from_iter(
            tokens.iter().filter(|it| !it.is("not no missing absent gone")).cloned(),
        );
        let found = found.or_else(|| self.about_a_record(&plain));
        Ok(found.map(|holds| holds == (negations % 2 == 0)))
    }

    fn state(&self, asked: &str) -> Option<bool> {
        let value_of = |phrase: &str| self.value_of(phrase);
        if let Some(found) = VALUE.captures(asked)
            && let Some(value) = value_of(&found[1])
        {
            let is_alike = Words::of(&found[3]).share_in(&Words::of(&value)) > 0.0;
            let holds = value == found[3] || &found[2] == "contain" && mentions(&value, &found[3]);
            return (holds || !is_alike).then_some(holds);
        }
        let Some(found) = STATE.captures(asked) else {
            // "Is the city Bergen?"
            let rest = asked.strip_prefix("is the ")?;
            let mut cuts = rest
                .match_indices(' ')
                .take(MAX_NAME_WORDS)
                .map(|(at, _)| (&rest[..at], &rest[at + 1..]));
            let is_another = |name: &str, value: &str| {
                let mut options =
                    self.controls(name).flat_map(|list| list.options.iter().flatten());
                options.any(|option| exact(&option.label) == value && !option.selected)
            };
            return cuts.find_map(|(name, value)| match value_of(name)? == value {
                true => Some(true),
                false => is_another(name, value).then_some(false),
            });
        };
        let state = found[2].trim_start_matches("switched ").trim_start_matches("turned ");
        let read = |element: &Element| match first_word(state) {
            "checked" | "ticked" | "selected" | "chosen" | "accepted" | "on" => {
                element.checked.or(element.selected)
            }
            "unchecked" | "unticked" | "unselected" | "off" => element.checked.map(|on| !on),
            "disabled" | "greyed" | "grayed" => Some(element.disabled),
            "clickable" => Some(!element.disabled),
            "enabled" => element.checked.or(Some(!element.disabled)),
            "empty" | "blank" => element.value.as_ref().map(String::is_empty),
            "filled" | "entered" | "typed" => element.value.as_ref().map(|value| !value.is_empty()),
            "collapsed" | "closed" => element.expanded.map(|expanded| !expanded),
            _ => element.expanded,
        };
        let as_option = || {
            let options =
                self.page.elements.iter().flat_map(|element| element.options.iter().flatten());
            let named =
                options.filter(|option| exact(&option.label) == without(&found[1], "the option"));
            unanimous(named.map(|option| option.selected))
                .filter(|_| is_one_of(state, "selected chosen"))
        };
        unanimous(self.controls(&found[1]).filter_map(read)).or_else(as_option).or_else(|| {
            let is_of_a_box =
                has_any(state, "checked ticked selected on off unchecked unticked enabled");
            let verb = if is_of_a_box { "tick" } else { "click" };
            read(
                self.control_for(verb, &found[1])
                    .filter(|_| self.controls(&found[1]).next().is_none())?,
            )
        })
    }

    fn presence(&self, asked: &str, thing: &str, quoted: Option<&str>) -> Result<Option<bool>> {
        let beside = quoted.map_or(thing.to_owned(), |quoted| thing.replacen(quoted, "", 1));
        let beside = WORDS.question_fillers.removed_from(beside.trim());
        let noun = beside.split(' ').rfind(|word| WORDS.control_nouns.has(word));
        // Of one part of the page, only its absence from the whole is known.
        let is_of_a_part =
            has_any(&asked.replacen(thing, "", 1), "form dialog menu table list sidebar footer");
        let holds = match (noun.or(asked.contains(" ask for ").then_some("field")), quoted) {
            (Some(noun), _) => self.has_control(
                &WORDS.control_nouns.removed_from(&WORDS.question_fillers.removed_from(thing)),
                noun,
            )?,
            (None, Some(quoted)) => {
                Some(self.shows(quoted)).filter(|is_shown| !is_shown || beside.trim().is_empty())
            }
            (None, None) => self.has_words(asked, &beside),
        };
        Ok(holds.filter(|holds| if *holds { !is_of_a_part } else { !self.page.is_cut }))
    }

    /// Without quotation marks, the question may be of a thing and not of its word.
    fn has_words(&self, asked: &str, thing: &str) -> Option<bool> {
        let is_of_words = has_any(&asked.replacen(thing, "", 1), "say mention mentioned contain");
        let lines = self.exact_lines.iter().filter(|line| mentions(line, thing));
        let denies = |rest: &str| without(rest, "found") == thing;
        let said = lines.map(|line| match WORDS.auxiliaries.removed_from(line) {
            line if line == thing => Some(true),
            line if line.strip_prefix("no ").is_some_and(denies) => (!is_of_words).then_some(false),
            line => (is_of_words && !has_any(&line, "no not never t will once if")).then_some(true),
        });
        let words = Words::of(thing);
        let is_absent = || {
            // That a page lacks the word "error" does not show that it has no error.
            has_any(asked, "mention mentioned")
                && !has_any(thing, "error errors warning problem anything something")
                && self.lines.iter().all(|line| words.share_in(&Words::of(line)) == 0.0)
        };
        unanimous(said).flatten().or_else(|| is_absent().then_some(false))
    }

    fn has_control(&self, name: &str, noun: &str) -> Result<Option<bool>> {
        let suits = |element: &Element| match noun {
            "field" | "input" => element.value.is_some(),
            "box" | "bar" => element.value.is_some() || element.checked.is_some(),
            "checkbox" | "radio" | "switch" => element.checked.is_some(),
            "button" | "link" => element.value.is_none() && element.checked.is_none(),
            _ => true,
        };
        if self.controls(name).any(suits) {
            return Ok(Some(true));
        }
        let (words, all) = (Words::of(name), &self.page.elements);
        let has_a_word = |element: &Element| {
            words.share_in(&Words::of(&format!("{} {}", element.name, element.traits.hints))) > 0.0
        };
        let names: Vec<_> =
            all.iter().filter(|each| suits(each)).map(|each| each.name.as_str()).collect();
        if name.is_empty()
            || names.len() > MAX_COMPARED
            || names.contains(&"")
            || all.iter().any(has_a_word)
            || self.shows(name)
        {
            return Ok(None);
        }
        let Some(encoder) = self.encoder else { return Ok(None) };
        let vectors = encoder.vectors(names.iter().copied().chain([name]))?;
        let may_be_it = |other: &&str| {
            vectors.closeness(name, other) >= RELATED && !words.opposes(&Words::of(other))
        };
        Ok((!names.iter().any(may_be_it)).then_some(false))
    }

    /// "Is this the login page?" holds if a part of the title is just that.
    fn kind_of_page(&self, asked: &str) -> Option<bool> {
        let kind = Words::of(&KIND.captures(asked)?[1]);
        let mut parts =
            self.page.title.split(['|', '–', '—', '·']).flat_map(|part| part.split(" - "));
        parts.any(|part| Words::of(&without(&normalize(part), "page")).0 == kind.0).then_some(true)
    }

    /// "Is Ada an Admin?" holds if a sentence says just that, or if Ada's row has such a cell.
    fn statement(&self, asked: &str) -> Option<bool> {
        let claim = WORDS.auxiliaries.removed_from(asked);
        let bare = |text: &str| WORDS.auxiliaries.removed_from(&exact(text));
        let by_sentence = |sentence: &str| {
            let said = bare(&sentence.replace("n't", " not").replace("n’t", " not"));
            (!sentence.contains('?') && without(&said, "not yet") == claim).then(|| said == claim)
        };
        let by_row = |line: &str| {
            let mut cells =
                line.split(" | ").map(bare).filter(|cell| cell.contains(char::is_alphanumeric));
            let rest = claim.strip_prefix(&cells.next()?)?.strip_prefix(' ')?;
            cells.any(|cell| cell == rest).then_some(true)
        };
        let lines = self.lines.iter();
        let said =
            lines.flat_map(|it| SENTENCE_END.split(it).filter_map(by_sentence).chain(by_row(it)));
        unanimous(said).filter(|_| claim.contains(' '))
    }
}
