//! Finds values in text, however the page has spelled them, and puts their placeholders back.

use std::ops::Range;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::PLACEHOLDER;
use crate::{Action, Element, Error, Observation, Result};

/// A shorter value is masked only as a whole word, or it would garble the page.
const MIN_INFIX_CHARS: usize = 4;
/// A start or end of a value that is this long is masked even with no ellipsis beside it.
const MIN_PIECE_CHARS: usize = 8;
/// Only this much of a long value is compared in every spelling, which is enough to know it by.
const MAX_PATTERN_CHARS: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Mask {
    /// Oldest first.
    entries: Vec<Arc<Entry>>,
}

struct Entry {
    name: String,
    value: String,
    spellings: Regex,
}

impl Mask {
    pub fn add(&mut self, name: &str, value: &str) -> Result<()> {
        let value = value.trim();
        let known =
            self.entries.iter().position(|entry| entry.name == name && entry.value == value);
        match known.map(|index| self.entries.remove(index)) {
            Some(entry) => self.entries.push(entry),
            None if value.is_empty() => {}
            None => self.entries.push(Arc::new(Entry::new(name, value)?)),
        }
        Ok(())
    }

    pub fn with(&self, other: &Self) -> Self {
        Self { entries: other.entries.iter().chain(&self.entries).cloned().collect() }
    }

    pub fn keep_newest(&mut self, count: usize) {
        self.entries.drain(..self.entries.len().saturating_sub(count));
    }

    pub fn newest_value(&self, name: &str) -> Option<&String> {
        self.entries.iter().rev().find(|entry| entry.name == name).map(|entry| &entry.value)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn text(&self, text: &str) -> String {
        let mut found: Vec<_> = self
            .entries
            .iter()
            .rev()
            .flat_map(|entry| entry.places_in(text).into_iter().map(move |place| (place, entry)))
            .collect();
        if !found.is_empty() {
            // A value such as "password" must not eat the placeholder of that name.
            let is_ours = |found: &regex::Captures| {
                self.entries.iter().any(|entry| entry.name == super::name_of(found))
            };
            let ours: Vec<_> = PLACEHOLDER
                .captures_iter(text)
                .filter(is_ours)
                .map(|found| found.get_match().range())
                .collect();
            found.retain(|(place, _)| {
                ours.get(ours.partition_point(|own| own.end < place.end))
                    .is_none_or(|own| own.start > place.start)
            });
        }
        found.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
        let (mut masked, mut done) = (String::new(), 0);
        for (place, entry) in found {
            if place.start >= done {
                masked.extend([&text[done..place.start], "{{", &entry.name, "}}"]);
            }
            done = done.max(place.end);
        }
        masked + &text[done..]
    }

    pub fn apply(&self, text: &mut String) {
        if !self.is_empty() {
            *text = self.text(text);
        }
    }

    pub fn error(&self, error: impl Into<Error>) -> Error {
        let error = error.into();
        Error::new(error.kind(), self.text(&error.to_string()))
    }

    pub fn json(&self, json: &mut Value) {
        if !self.is_empty() {
            super::each_string(json, &|text| self.apply(text));
        }
    }

    /// For a value that the caller wrote into an action in place of its placeholder.
    pub fn action(&self, action: &mut Action) {
        action.texts_mut().into_iter().for_each(|text| text.rewrite(self.text(text.as_str())));
        action.plain_texts_mut().into_iter().for_each(|text| self.apply(text));
    }

    pub fn observation(&self, page: &mut Observation) {
        let tabs = page.tabs.iter_mut().flat_map(|tab| [&mut tab.url, &mut tab.title]);
        [&mut page.url, &mut page.title, &mut page.text]
            .into_iter()
            .chain(tabs)
            .for_each(|text| self.apply(text));
        page.elements.iter_mut().for_each(|element| self.element(element));
    }

    pub fn element(&self, element: &mut Element) {
        let traits = &mut element.traits;
        // Hints hold only the letters of a link or an identifier.
        let letters =
            |text: &str| text.to_lowercase().replace(|each: char| !each.is_alphabetic(), "");
        if self
            .entries
            .iter()
            .map(|entry| letters(&entry.value))
            .any(|own| own.len() >= MIN_INFIX_CHARS && letters(&traits.hints).contains(&own))
        {
            traits.hints.clear();
        }
        let own = [
            &mut element.name,
            &mut element.context,
            &mut traits.hints,
            &mut traits.heading,
            &mut traits.landmark,
        ];
        let options = element
            .options
            .iter_mut()
            .flatten()
            .flat_map(|option| [&mut option.label, &mut option.value]);
        own.into_iter().chain(&mut element.value).chain(options).for_each(|text| self.apply(text));
    }
}

impl Entry {
    fn new(name: &str, value: &str) -> Result<Self> {
        // Pages regroup the digits of card and phone numbers.
        let digits = value.replace([' ', '-'], "");
        let is_long_number = digits.len() > 5 && digits.chars().all(|each| each.is_ascii_digit());
        let (compared, gap) =
            if is_long_number { (digits.as_str(), "(?:[ ().+-]|%20){0,2}") } else { (value, "") };
        let pattern = compared
            .chars()
            .take(MAX_PATTERN_CHARS)
            .map(spellings_of)
            .collect::<Vec<_>>()
            .join(gap);
        let spellings = RegexBuilder::new(&pattern).case_insensitive(true).build();
        let spellings = spellings.map_err(|_| {
            Error::invalid(format!("the value of {name} cannot be masked; shorten it"))
        })?;
        Ok(Self { name: name.to_owned(), value: value.to_owned(), spellings })
    }

    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let is_short = self.value.chars().nth(MIN_INFIX_CHARS - 1).is_none();
        let uncompared = self
            .value
            .char_indices()
            .nth(MAX_PATTERN_CHARS)
            .map_or("", |(at, _)| &self.value[at..]);
        let whole = self.spellings.find_iter(text).map(|found| {
            found.start()..found.end() + shared_start(&text[found.end()..], uncompared)
        });
        let stands_alone = |place: &Range<usize>| {
            let (before, after) = (&text[..place.start], &text[place.end..]);
            let is_id = before.ends_with('[') && after.starts_with(']');
            let follows_escape =
                before.len().checked_sub(3).is_some_and(|at| before.as_bytes()[at] == b'%');
            !is_id
                && (follows_escape || !before.ends_with(char::is_alphanumeric))
                && !after.starts_with(char::is_alphanumeric)
        };
        let mut places: Vec<_> = whole.filter(|place| !is_short || stands_alone(place)).collect();
        if !is_short {
            places.extend(self.cut_pieces(text));
        }
        places
    }

    /// Starts and ends of the value that a truncation has left, also of its URL-escaped form.
    fn cut_pieces(&self, text: &str) -> Vec<Range<usize>> {
        let escaped: String = url::form_urlencoded::byte_serialize(self.value.as_bytes()).collect();
        let forms = [self.value.clone(), escaped.replace('+', "%20"), escaped];
        // "password" is a start of "password123", and also a word that pages use.
        let is_telling = |piece: &str| {
            piece.chars().nth(MIN_PIECE_CHARS - 1).is_some()
                && !piece.chars().skip(1).all(char::is_lowercase)
        };
        let mut places = Vec::new();
        for form in forms.iter().collect::<indexmap::IndexSet<_>>() {
            let head: String = form.chars().take(MIN_INFIX_CHARS).collect();
            for (start, _) in text.match_indices(&head) {
                let end = start + shared_start(&text[start..], form);
                if is_telling(&text[start..end])
                    || text[end..].starts_with('…')
                    || text[end..].starts_with("...")
                {
                    places.push(start..end);
                }
            }
            let tail =
                &form[form.char_indices().nth_back(MIN_INFIX_CHARS - 1).map_or(0, |(at, _)| at)..];
            for end in text.match_indices(tail).map(|(at, _)| at + tail.len()) {
                let shared =
                    text[..end].chars().rev().zip(form.chars().rev()).take_while(|(a, b)| a == b);
                let start = end - shared.map(|(each, _)| each.len_utf8()).sum::<usize>();
                if is_telling(&text[start..end])
                    || text[..start].ends_with('…')
                    || text[..start].ends_with("...")
                {
                    places.push(start..end);
                }
            }
        }
        places
    }
}

/// How many bytes at the start of `text` are also at the start of `value`.
fn shared_start(text: &str, value: &str) -> usize {
    let shared = text
        .chars()
        .zip(value.chars())
        .take_while(|(a, b)| a == b || (a.is_whitespace() && b.is_whitespace()));
    shared.map(|(each, _)| each.len_utf8()).sum()
}

/// A pattern for one character: as it is, or escaped for a URL, HTML, JSON or Markdown.
fn spellings_of(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let percent: String =
        character.to_string().bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let json: String =
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    let special = match character {
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        '"' => "&quot;|",
        '\'' => "&apos;|",
        _ if character.is_whitespace() => r"\+|%2b|\\[nrt]|",
        _ => "",
    };
    let code = u32::from(character);
    let plain = if character.is_whitespace() {
        r"\s*".to_owned()
    } else {
        format!(r"\\{{0,3}}{}", regex::escape(&character.to_string()))
    };
    format!(r"(?:{special}{percent}|{json}|\\u\{{{code:x}\}}|&#0*{code};|&#x0*{code:x};|{plain})")
}

#[cfg(test)]
mod tests;
