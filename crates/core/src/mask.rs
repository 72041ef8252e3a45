//! Finds values in text, however the page has spelled them, and puts their placeholders back.

use std::ops::Range;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use crate::placeholder::placeholders_in;
use crate::{Error, Redact, Result};

/// A shorter value is masked only as a whole word, or it would garble the page.
const MIN_INFIX_CHARS: usize = 4;
/// So is a plain word that is shorter than this. A start of a value that is this long, and half
/// of it, is masked even with no ellipsis after it.
const TELLING_CHARS: usize = 8;
/// Only this much of a long value is compared in every spelling, which is enough to know it by.
const MAX_PATTERN_CHARS: usize = 256;

#[derive(Clone, Default)]
pub struct Mask {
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

    /// Without the shorter values.
    pub fn at_least(&self, chars: usize) -> Self {
        let mut long = self.clone();
        long.entries.retain(|entry| entry.value.chars().count() >= chars);
        long
    }

    /// Only the values of that name.
    pub fn of(&self, name: &str) -> Self {
        Self { entries: self.entries.iter().filter(|entry| entry.name == name).cloned().collect() }
    }

    /// Returns the names and values that it drops.
    pub fn keep_newest(&mut self, count: usize) -> Vec<(String, String)> {
        let dropped = self.entries.drain(..self.entries.len().saturating_sub(count));
        dropped.map(|entry| (entry.name.clone(), entry.value.clone())).collect()
    }

    pub fn newest_value(&self, name: &str) -> Option<&String> {
        self.entries.iter().rev().find(|entry| entry.name == name).map(|entry| &entry.value)
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().map(|entry| &entry.value)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A piece of a value shows as `{{name…}}`, which is no placeholder and cannot become the whole.
    pub fn redact(&self, text: &str) -> String {
        let mut found = Vec::new();
        for entry in self.entries.iter().rev() {
            found.extend(entry.wholes_in(text).map(|place| (place, entry, "}}")));
            found.extend(entry.pieces_in(text).into_iter().map(|place| (place, entry, "…}}")));
        }
        if !found.is_empty() {
            // A value such as "password" must not eat the placeholder of that name.
            let ours: Vec<_> = self.placeholders_in(text).collect();
            found.retain(|(place, ..)| {
                ours.get(ours.partition_point(|own| own.end < place.end))
                    .is_none_or(|own| own.start > place.start)
            });
        }
        found.sort_by_key(|(place, ..)| (place.start, std::cmp::Reverse(place.end)));
        let (mut masked, mut done) = (String::new(), 0);
        for (place, entry, closing) in found {
            if place.start >= done {
                masked.extend([&text[done..place.start], "{{", &entry.name, closing]);
            }
            done = done.max(place.end);
        }
        masked + &text[done..]
    }

    /// Where the text has a placeholder for one of these values.
    pub fn placeholders_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_ours = |name: &str| self.entries.iter().any(|entry| entry.name == name);
        placeholders_in(text).filter(move |(_, name)| is_ours(name)).map(|(place, _)| place)
    }

    /// Whether the text has one of these values.
    pub fn finds(&self, text: &str) -> bool {
        self.redact(text) != text
    }

    pub fn apply(&self, value: &mut impl Redact) {
        if !self.is_empty() {
            value.redact(self);
        }
    }

    pub fn redacted<T: Redact>(&self, mut value: T) -> T {
        self.apply(&mut value);
        value
    }

    /// Masks the value, or else the error.
    pub fn redact_result<T: Redact>(&self, result: Result<T>) -> Result<T> {
        result.map(|value| self.redacted(value)).map_err(|error| self.redacted(error))
    }

    /// For a text that holds only the letters of a link or an identifier.
    pub(crate) fn finds_by_letters(&self, text: &str) -> bool {
        let letters =
            |text: &str| text.to_lowercase().replace(|each: char| !each.is_alphabetic(), "");
        let mut values = self.values().map(|value| letters(value));
        values.any(|own| own.len() >= MIN_INFIX_CHARS && letters(text).contains(&own))
    }
}

impl Entry {
    fn new(name: &str, value: &str) -> Result<Self> {
        // Pages regroup the digits of card and phone numbers.
        let digits = value.replace([' ', '-'], "");
        let is_long_number = digits.len() > 5 && digits.chars().all(|each| each.is_ascii_digit());
        // Markdown puts emphasis between the letters of a value that the page has split.
        let (compared, gap) = if is_long_number {
            (digits.as_str(), r"(?:[\s().+*|-]|%20){0,4}")
        } else {
            (value, r"\*{0,4}")
        };
        let parts: Vec<_> = compared.chars().take(MAX_PATTERN_CHARS).map(spellings_of).collect();
        let spellings = RegexBuilder::new(&parts.join(gap)).case_insensitive(true).build();
        let spellings = spellings.map_err(|_| {
            Error::invalid(format!("the value of {name} cannot be masked; shorten it"))
        })?;
        Ok(Self { name: name.to_owned(), value: value.to_owned(), spellings })
    }

    fn is_word_like(&self) -> bool {
        let length = self.value.chars().take(TELLING_CHARS).count();
        length < MIN_INFIX_CHARS
            || (length < TELLING_CHARS && self.value.chars().all(|each| each.is_ascii_lowercase()))
    }

    fn wholes_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let cut = self.value.char_indices().nth(MAX_PATTERN_CHARS);
        let uncompared = cut.map_or("", |(at, _)| &self.value[at..]);
        let places = self.spellings.find_iter(text).map(|found| {
            found.start()..found.end() + shared(text[found.end()..].chars(), uncompared.chars()).0
        });
        places.filter(|place| !self.is_word_like() || stands_alone(text, place))
    }

    /// What a truncation has left of the value, or of its URL-escaped form.
    fn pieces_in(&self, text: &str) -> Vec<Range<usize>> {
        let escaped: String = form_urlencoded::byte_serialize(self.value.as_bytes()).collect();
        let forms: indexmap::IndexSet<_> =
            [self.value.clone(), escaped.replace('+', "%20"), escaped].into();
        let ellipses = || text.match_indices('…').chain(text.match_indices("..."));
        let mut places = Vec::new();
        for form in forms.iter().filter(|_| !self.is_word_like()) {
            let first = form.chars().next().unwrap_or_default();
            let least_bare = TELLING_CHARS.max(form.chars().count() / 2);
            for (start, _) in text.match_indices(|each: char| each.eq_ignore_ascii_case(&first)) {
                let (bytes, count) = shared(text[start..].chars(), form.chars());
                let (piece, after) = text[start..].split_at(bytes);
                // "password" is a start of "password123", and also a word that pages use.
                let is_telling = count >= least_bare && !piece.chars().all(char::is_alphabetic);
                let is_cut_off = after.starts_with('…') || after.starts_with("...");
                if is_telling || count >= MIN_INFIX_CHARS && is_cut_off {
                    places.push(start..start + bytes);
                }
            }
            for start in ellipses().map(|(at, mark)| at + mark.len()) {
                let tails = form.char_indices().take(MAX_PATTERN_CHARS).map(|(at, _)| &form[at..]);
                let matched = tails
                    .map(|tail| (shared(text[start..].chars(), tail.chars()), tail))
                    .find(|((_, count), tail)| {
                        *count >= MIN_INFIX_CHARS && *count == tail.chars().count()
                    });
                places.extend(matched.map(|((bytes, _), _)| start..start + bytes));
            }
        }
        places
    }
}

/// Whether a match is a word of its own, and not part of an id, a longer word or a number.
fn stands_alone(text: &str, place: &Range<usize>) -> bool {
    let (before, after) = (&text[..place.start], &text[place.end..]);
    let continues = |mut beside: Box<dyn Iterator<Item = char> + '_>| match beside.next() {
        Some('.' | ',' | ':' | '-' | '/') => {
            beside.next().is_some_and(|each| each.is_ascii_digit())
        }
        next => next.is_some_and(char::is_alphanumeric),
    };
    let is_id = before.ends_with('[') && after.starts_with(']');
    let numbers_a_list = (before.is_empty() || before.ends_with('\n')) && after.starts_with(". ");
    let follows_escape =
        before.len().checked_sub(3).is_some_and(|at| before.as_bytes()[at] == b'%');
    !is_id
        && !numbers_a_list
        && (follows_escape || !continues(Box::new(before.chars().rev())))
        && !continues(Box::new(after.chars()))
}

/// How many bytes of `text`, and characters of `value`, they begin with in common. Letter case and
/// Markdown's backslashes make no difference.
fn shared(text: impl Iterator<Item = char>, value: impl Iterator<Item = char>) -> (usize, usize) {
    let mut value = value.peekable();
    let (mut read, mut bytes, mut count) = (0, 0, 0);
    for each in text {
        read += each.len_utf8();
        let is_same = |own: &char| {
            own.eq_ignore_ascii_case(&each) || own.is_whitespace() && each.is_whitespace()
        };
        if value.next_if(is_same).is_some() {
            (bytes, count) = (read, count + 1);
        } else if each != '\\' || read > bytes + 1 {
            break;
        }
    }
    (bytes, count)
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
    format!(
        r"(?:{percent}|{json}|\\u\{{{code:x}\}}|\\?(?:{special}&#0*{code};|&#x0*{code:x};)|{plain})"
    )
}

#[cfg(test)]
mod tests;
