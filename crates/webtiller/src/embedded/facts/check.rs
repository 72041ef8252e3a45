//! Questions of yes or no.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    CONTROL_NOUNS, Facts, GRAMMAR, REASONING, exact, has_any, pattern, unanimous, without,
};
use crate::embedded::clauses::tokenize;
use crate::embedded::words::{Words, is_one_of, mentions, plain};
use crate::{Element, Result};

/// A name that is this close in meaning to the phrase may be what was meant.
const RELATED: f64 = 0.5;
const MAX_COMPARED: usize = 200;
const FILLERS: &str = "a an the any text word words phrase message labelled labeled called named saying that says currently on this page";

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
    pub(super) fn check(&self, question: &str) -> Result<Option<bool>> {
        // "Does the page say 'No results'?" asks about those very words.
        let tokens = tokenize(question);
        let quotations: Vec<_> =
            tokens.iter().filter_map(|token| token.literal).map(exact).collect();
        let (mut negations, mut words, mut needs_reasoning) = (0, Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let is_label =
                token.literal.is_some() || (at > 0 && token.raw.starts_with(char::is_uppercase));
            needs_reasoning |= !is_label && is_one_of(&token.word, REASONING);
            let (word, negates) = match token.word.replace('’', "'").as_str() {
                _ if is_label => (exact(token.raw), false),
                "not" | "no" => (String::new(), true),
                "missing" | "absent" | "hidden" | "gone" => ("present".to_owned(), true),
                "lack" => ("have".to_owned(), true),
                "already" | "still" | "yet" | "currently" | "now" | "anywhere" => {
                    (String::new(), false)
                }
                // "Isn't it ticked?" asks whether it is.
                word => (
                    exact(word.trim_end_matches("n't").trim_end_matches("'s")),
                    at > 0 && word.ends_with("n't"),
                ),
            };
            negations += usize::from(negates);
            words.extend(Some(word).filter(|word| !word.is_empty()));
        }
        let asked = words.join(" ");
        if needs_reasoning
            || !has_any(
                words.first().map_or("", String::as_str),
                "is are does do did has have was were can am",
            )
        {
            return Ok(None);
        }
        let found = match (PRESENCE.captures(&asked), quotations.as_slice()) {
            (_, [_, _, ..]) => self.state(&asked),
            (Some(found), quoted) => match self.state(&asked) {
                None => {
                    let thing = found.get(1).or(found.get(2)).map_or("", |thing| thing.as_str());
                    let is_there =
                        self.presence(&asked, thing, quoted.first().map(String::as_str))?;
                    is_there.or_else(|| self.statement(&asked))
                }
                holds => holds,
            },
            (None, _) => self
                .state(&asked)
                .or_else(|| self.kind_of_page(&asked))
                .or_else(|| self.statement(&asked)),
        };
        Ok(found.map(|holds| holds == (negations % 2 == 0)))
    }

    fn state(&self, asked: &str) -> Option<bool> {
        let value_of = |phrase: &str| {
            let fields = self.controls(phrase).filter(|each| each.traits.input_type != "password");
            unanimous(fields.filter_map(|field| field.value.as_deref().map(exact)))
        };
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
            let mut cuts = rest.match_indices(' ').map(|(at, _)| (&rest[..at], &rest[at + 1..]));
            return cuts
                .any(|(name, value)| value_of(name).is_some_and(|held| held == value))
                .then_some(true);
        };
        let state = found[2].trim_start_matches("switched ").trim_start_matches("turned ");
        let read = |element: &Element| match state.split(' ').next()? {
            "checked" | "ticked" | "selected" | "chosen" | "accepted" | "on" => {
                element.checked.or(element.selected)
            }
            "unchecked" | "unticked" | "unselected" | "off" => {
                element.checked.map(|checked| !checked)
            }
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
        unanimous(self.controls(&found[1]).filter_map(read)).or_else(as_option)
    }

    fn presence(&self, asked: &str, thing: &str, quoted: Option<&str>) -> Result<Option<bool>> {
        let beside = quoted.map_or(thing.to_owned(), |quoted| thing.replacen(quoted, "", 1));
        let beside = without(beside.trim(), FILLERS);
        let noun = beside.split(' ').rfind(|word| is_one_of(word, CONTROL_NOUNS));
        // Of one part of the page, only its absence from the whole is known.
        let is_of_a_part =
            has_any(&asked.replacen(thing, "", 1), "form dialog menu table list sidebar footer");
        let holds = match (noun.or(asked.contains(" ask for ").then_some("field")), quoted) {
            (Some(noun), _) => {
                self.has_control(&without(&without(thing, FILLERS), CONTROL_NOUNS), noun)?
            }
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
        let said = lines.map(|line| match without(line, GRAMMAR) {
            line if line == thing => Some(true),
            line if line
                .strip_prefix("no ")
                .is_some_and(|rest| without(rest, "found") == thing) =>
            {
                Some(false).filter(|_| !is_of_words)
            }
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
        let vectors = self.meaning.vectors(names.iter().copied().chain([name]))?;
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
        parts.any(|part| Words::of(&without(&plain(part), "page")).0 == kind.0).then_some(true)
    }

    /// "Is Ada an Admin?" holds if a sentence says just that, or if Ada's row has such a cell.
    fn statement(&self, asked: &str) -> Option<bool> {
        let claim = without(asked, GRAMMAR);
        let bare = |text: &str| without(&exact(text), GRAMMAR);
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
        let said = self
            .lines
            .iter()
            .flat_map(|line| SENTENCE_END.split(line).filter_map(by_sentence).chain(by_row(line)));
        unanimous(said).filter(|_| claim.contains(' '))
    }
}
