//! Questions of yes or no.

use std::sync::LazyLock;

use regex::Regex;

use super::{CONTROL_NOUNS, Facts, REASONING, has_any, pattern, without};
use crate::embedded::clauses::tokenize;
use crate::embedded::words::{Words, is_one_of, mentions, plain};
use crate::{Element, Result};

/// A cascade asks its remote decider about all but the first.
const SURE: f64 = 0.97;
const LIKELY: f64 = 0.8;
/// How close in meaning a name must be to stand for the phrase.
const SAME_MEANING: f64 = 0.7;
const MAX_COMPARED: usize = 60;
const FILLERS: &str = "a an the any text word words phrase message labelled labeled called named saying that says currently on this page for about section entry";
const ASKING: &str = "is are does do did has have was were can i you there been be page site screen here shown listed displayed given current currently say show";

static STATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(?:is|are|has|have) (.+?)(?: been)? (checked|ticked|selected|chosen|accepted|(?:switched |turned )?(?:on|off)|unchecked|unticked|unselected|",
        "disabled|greyed out|grayed out|enabled|clickable|empty|blank|filled(?: in| out)?|entered|typed(?: in)?|expanded|open|collapsed|closed)$",
    ))
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^(?:is|does) (.+?) (?:set to|filled (?:in )?with|contain|hold|equal|say|show|read|have the value) (.+)$",
    )
});
static PRESENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(?:(?:is|are) there|can (?:i|you) see|does (?:the|this) (?:[a-z ]* )?(?:page|site|screen|form|dialog|menu|table|list|sidebar|footer) (?:say|show|contain|mention|have|display|include|list|offer|ask for|link to)) (.+)$",
        "|^(?:is|are|does) (.+?) (?:visible|shown|showing|displayed|present|listed|mentioned|offered|available|appear|exist|(?:on|in) (?:the|this) (?:page|table|list|menu))(?: (?:on|in|from) (?:the|this) \\w+)?$",
    ))
});
static KIND: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:is this(?: page| chapter| article)?|are these|am i on|are we on)(?: about)? (.+)$")
});

impl Facts<'_> {
    /// The probability of yes, unless it needs a model.
    pub(super) fn check(&self, question: &str) -> Result<Option<f64>> {
        // "Does the page say 'No results'?" asks about those very words.
        let tokens = tokenize(question);
        let quoted = tokens.iter().find_map(|token| token.literal).map(plain);
        let (mut negations, mut words, mut needs_reasoning) = (0, Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let is_label =
                token.literal.is_some() || (at > 0 && token.raw.starts_with(char::is_uppercase));
            needs_reasoning |= !is_label && is_one_of(&token.word, REASONING);
            let (word, negates) = match token.word.replace('’', "'").as_str() {
                _ if is_label => (plain(token.raw), false),
                "not" | "no" => (String::new(), true),
                "missing" | "absent" | "hidden" | "gone" => ("present".to_owned(), true),
                "lack" => ("have".to_owned(), true),
                "already" | "still" | "yet" | "currently" | "now" | "anywhere" => {
                    (String::new(), false)
                }
                // "Isn't it ticked?" asks whether it is.
                word => (
                    plain(word.trim_end_matches("n't").trim_end_matches("'s")),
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
        let has_name = tokens.iter().skip(1).any(|token| {
            token.raw != "I"
                && token.raw.starts_with(|each: char| each.is_uppercase() || each.is_ascii_digit())
        });
        let found = match self.state(&asked) {
            Some(holds) => Some((holds, SURE)),
            None if PRESENCE.is_match(&asked) => {
                self.presence(&asked, quoted.as_deref(), has_name)?
            }
            None => {
                self.kind_of_page(&asked, has_name)?.or_else(|| self.statement(&asked, has_name))
            }
        };
        Ok(found.map(
            |(holds, sureness)| {
                if holds == (negations % 2 == 0) { sureness } else { 1.0 - sureness }
            },
        ))
    }

    fn state(&self, asked: &str) -> Option<bool> {
        let has_value =
            |element: &Element| element.value.is_some() && element.traits.input_type != "password";
        if let Some(found) = VALUE.captures(asked)
            && let Some(field) = self.control(&found[1], has_value)
        {
            return Some(mentions(&plain(field.value.as_deref()?), &found[2]));
        }
        let Some(found) = STATE.captures(asked) else { return self.value_beside_name(asked) };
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
            let mut options =
                self.page.elements.iter().flat_map(|element| element.options.iter().flatten());
            options
                .find(|option| plain(&option.label) == without(&found[1], "the option"))
                .filter(|_| is_one_of(state, "selected chosen"))
                .map(|option| option.selected)
        };
        self.control(&found[1], |element| read(element).is_some()).and_then(read).or_else(as_option)
    }

    /// "Is the city Bergen?"
    fn value_beside_name(&self, asked: &str) -> Option<bool> {
        let words: Vec<_> = asked
            .strip_prefix("is the ")
            .filter(|_| !PRESENCE.is_match(asked))?
            .split(' ')
            .collect();
        (1..words.len()).rev().find_map(|end| {
            let field = self.control(&words[..end].join(" "), |each| {
                each.value.as_ref().is_some_and(|value| !value.is_empty())
            })?;
            Some(mentions(&plain(field.value.as_deref()?), &words[end..].join(" ")))
        })
    }

    fn presence(
        &self,
        asked: &str,
        quoted: Option<&str>,
        has_name: bool,
    ) -> Result<Option<(bool, f64)>> {
        let Some(thing) = PRESENCE.captures(asked).and_then(|found| found.get(1).or(found.get(2)))
        else {
            return Ok(None);
        };
        let thing = without(thing.as_str(), FILLERS);
        let is_shown = |text: &str| self.lines.iter().any(|(line, _)| mentions(line, text));
        let noun = thing.split(' ').find(|word| {
            is_one_of(word, CONTROL_NOUNS) && !quoted.is_some_and(|quoted| mentions(quoted, word))
        });
        if let Some(noun) = noun.or(asked.contains(" ask for ").then_some("field")) {
            return self.has_control(&thing, noun).map(Some);
        }
        if let Some(quoted) = quoted {
            return Ok(Some((is_shown(quoted), SURE)));
        }
        if self.denies(&Words::of(&thing)) || self.denies(&Words::of(&without(asked, ASKING))) {
            return Ok(Some((false, LIKELY)));
        }
        if is_shown(&thing) {
            return Ok(Some((true, SURE)));
        }
        if self.found_together(&Words::of(&thing), 1) >= 0.85
            || self.control(&thing, |_| true).is_some()
        {
            return Ok(Some((true, LIKELY)));
        }
        // That a page lacks the word "error" does not show that it has no error.
        let is_open = has_any(&thing, "error errors warning problem anything something way how");
        Ok((!is_open).then_some((
            false,
            if has_name && has_any(asked, "say mention contain") { SURE } else { LIKELY },
        )))
    }

    fn has_control(&self, thing: &str, noun: &str) -> Result<(bool, f64)> {
        let suits = |element: &Element| match noun {
            "field" | "input" => element.value.is_some(),
            "box" | "bar" => element.value.is_some() || element.checked.is_some(),
            "checkbox" | "radio" | "switch" => element.checked.is_some(),
            "button" | "link" => element.value.is_none(),
            _ => true,
        };
        let name = without(thing, CONTROL_NOUNS);
        if name.is_empty() {
            return Ok((self.page.elements.iter().any(suits), LIKELY));
        }
        if let Some(element) = self.control(&name, suits) {
            return Ok((true, if plain(&element.name) == name { SURE } else { LIKELY }));
        }
        let suited = self.page.elements.iter().filter(|element| {
            suits(element) && !Words::of(&name).opposes(&Words::of(&element.name))
        });
        let names: Vec<_> =
            suited.map(|element| element.name.as_str()).take(MAX_COMPARED).collect();
        let is_like = |(index, closeness): (usize, f64)| {
            closeness >= SAME_MEANING && Words::of(&name).share_in(&Words::of(names[index])) == 0.0
        };
        Ok((self.closest(&name, &names)?.is_some_and(is_like), LIKELY))
    }

    /// "Is this the login page?" goes by the title and the first headings.
    fn kind_of_page(&self, asked: &str, has_name: bool) -> Result<Option<(bool, f64)>> {
        let Some(found) = KIND.captures(asked) else { return Ok(None) };
        let kind = without(&found[1], "a an the page screen form");
        let headings = self
            .page
            .elements
            .iter()
            .map(|element| element.traits.heading.as_str())
            .filter(|heading| !heading.is_empty());
        let headings: indexmap::IndexSet<_> =
            [self.page.title.as_str()].into_iter().chain(headings).collect();
        let headings: Vec<_> = headings.into_iter().take(4).collect();
        let is_named = Words::of(&kind).share_in(&Words::of(&headings.join(" "))) >= 0.75;
        let is_like = !has_name
            && self.closest(&kind, &headings)?.is_some_and(|(_, closeness)| closeness >= 0.5);
        Ok(Some((is_named || is_like, LIKELY)))
    }

    /// "Is Ada an Admin?" holds if its words stand together.
    fn statement(&self, asked: &str, has_name: bool) -> Option<(bool, f64)> {
        let words = Words::of(&without(asked, ASKING));
        if self.found_together(&words, 1) >= 0.85 && words.0.len() > 1 {
            return Some((!self.denies(&words), LIKELY));
        }
        let predicate = words.0.last().cloned();
        // A word that the page lacks may only be put otherwise there, but a number is not.
        let (known, unknown): (Vec<_>, Vec<_>) = words
            .0
            .into_iter()
            .partition(|word| self.found_together(&Words(vec![word.clone()]), 1) > 0.0);
        if unknown.iter().any(|word| word.stem.starts_with(|each: char| each.is_ascii_digit()))
            && !known.is_empty()
        {
            return Some((false, LIKELY));
        }
        // That "Ada Byron" is there does not show that she is banned.
        if predicate.is_some_and(|word| unknown.contains(&word)) {
            return None;
        }
        let known = Words(known);
        let is_a_table = self.is_a_table(&known);
        let is_together = self.found_together(&known, if is_a_table { 1 } else { 3 }) >= 0.85;
        // Outside a table, words that stand apart may still be of one thing.
        let is_telling =
            has_name && known.0.len() > 1 && unknown.len() <= 1 && (is_together || is_a_table);
        is_telling.then(|| (is_together && !self.denies(&known), LIKELY))
    }

    /// Whether the words' lines are long enough to be whole records.
    fn is_a_table(&self, words: &Words) -> bool {
        self.page
            .text
            .lines()
            .any(|line| line.contains(" | ") && words.share_in(&Words::of(line)) > 0.0)
    }
}
