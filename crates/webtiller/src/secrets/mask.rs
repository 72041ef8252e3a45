//! Finds values in text, however the page has spelled them, and puts their placeholders back.

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::{Element, Error, Observation, Result};

/// A shorter value is masked only as a whole word, or it would garble the page.
const MIN_INFIX_CHARS: usize = 4;
/// Only this much of a long value is compared, which is enough to know it by.
const MAX_PATTERN_CHARS: usize = 256;

#[derive(Default)]
pub(crate) struct Mask {
    /// The longest first, so that a value within another does not split it.
    entries: Vec<Entry>,
}

struct Entry {
    placeholder: String,
    value: String,
    spellings: Regex,
}

impl Mask {
    pub fn new<'a>(values: impl Iterator<Item = (&'a String, &'a String)>) -> Result<Self> {
        let entry = |(name, value): (&String, &String)| {
            let characters: Vec<_> =
                value.trim().chars().take(MAX_PATTERN_CHARS).map(spellings_of).collect();
            // Pages group the digits of card and phone numbers.
            let is_long_number =
                characters.len() > 5 && value.trim().chars().all(|each| each.is_ascii_digit());
            let pattern = characters.join(if is_long_number { "[ ().-]{0,2}" } else { "" });
            let spellings = RegexBuilder::new(&pattern).case_insensitive(true).build();
            let spellings = spellings.map_err(|_| {
                Error::invalid(format!("the value of {name} cannot be masked; shorten it"))
            })?;
            Ok(Entry {
                placeholder: format!("{{{{{name}}}}}"),
                value: value.trim().to_owned(),
                spellings,
            })
        };
        let mut entries = values
            .filter(|(_, value)| !value.trim().is_empty())
            .map(entry)
            .collect::<Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.value.len()));
        Ok(Self { entries })
    }

    pub fn text(&self, text: &str) -> String {
        let mut found: Vec<_> = self
            .entries
            .iter()
            .flat_map(|entry| entry.places_in(text).into_iter().map(move |place| (place, entry)))
            .collect();
        found.sort_by_key(|(place, _)| place.start);
        let (mut masked, mut done) = (String::new(), 0);
        for (place, entry) in found {
            if place.start >= done {
                masked.extend([&text[done..place.start], &entry.placeholder]);
            }
            done = done.max(place.end);
        }
        masked + &text[done..]
    }

    pub fn apply(&self, text: &mut String) {
        if !self.entries.is_empty() {
            *text = self.text(text);
        }
    }

    pub fn error(&self, error: impl Into<Error>) -> Error {
        let error = error.into();
        Error::new(error.kind(), self.text(&error.to_string()))
    }

    pub fn json(&self, json: &mut Value) {
        if !self.entries.is_empty() {
            super::each_string(json, &|text| self.apply(text));
        }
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
    fn places_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let is_short = self.value.chars().count() < MIN_INFIX_CHARS;
        let unmatched: String = self.value.chars().skip(MAX_PATTERN_CHARS).collect();
        let whole = self.spellings.find_iter(text).map(|found| {
            let rest = text[found.end()..]
                .chars()
                .zip(unmatched.chars())
                .take_while(|(a, b)| a == b || a.is_whitespace() && b.is_whitespace());
            found.start()..found.end() + rest.map(|(each, _)| each.len_utf8()).sum::<usize>()
        });
        let stands_alone = |place: &std::ops::Range<usize>| {
            !text[..place.start].ends_with(char::is_alphanumeric)
                && !text[place.end..].starts_with(char::is_alphanumeric)
        };
        let in_placeholder = |place: &std::ops::Range<usize>| {
            text[..place.start].ends_with("{{") && text[place.end..].starts_with("}}")
        };
        let mut places: Vec<_> = whole
            .filter(|place| (!is_short || stands_alone(place)) && !in_placeholder(place))
            .collect();
        places.extend(
            text.match_indices('…')
                .chain(text.match_indices("..."))
                .flat_map(|(at, mark)| self.cut_pieces(text, at, at + mark.len())),
        );
        places
    }

    /// The start of the value before an ellipsis, and its end after one.
    fn cut_pieces(
        &self,
        text: &str,
        before: usize,
        after: usize,
    ) -> impl Iterator<Item = std::ops::Range<usize>> {
        let cuts = || self.value.char_indices().map(|(at, _)| self.value.split_at(at));
        let telling = |piece: &str| piece.chars().nth(MIN_INFIX_CHARS - 1).is_some();
        let head = cuts()
            .rev()
            .map(|(head, _)| head)
            .find(|head| telling(head) && text[..before].ends_with(head));
        let tail = cuts()
            .map(|(_, tail)| tail)
            .find(|tail| telling(tail) && text[after..].starts_with(tail));
        head.map(|head| before - head.len()..before)
            .into_iter()
            .chain(tail.map(|tail| after..after + tail.len()))
    }
}

/// A pattern for one character: as it is, or escaped for a URL, HTML or JSON.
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
        ' ' | '\n' | '\r' | '\t' => r"\s*|\+|\\[nrt]|",
        _ => "",
    };
    let code = u32::from(character);
    format!(
        r"(?:{special}{percent}|{json}|&#0*{code};|&#x0*{code:x};|\\?{})",
        regex::escape(&character.to_string())
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(value: &str, text: &str) -> String {
        Mask::new([(&"S".to_owned(), &value.to_owned())].into_iter()).expect("a mask").text(text)
    }

    #[test]
    fn every_spelling_is_masked() {
        for text in [
            "p&ss \"wörd\"/1",
            "P&SS \"WÖRD\"/1",
            "p%26ss+%22w%C3%B6rd%22%2F1",
            "p%2526ss%2520%2522w%25C3%25B6rd%2522%252F1",
            "p&amp;ss &quot;w&#246;rd&#x22;/1",
            r#"p\u0026ss \"w\u00f6rd\"\/1"#,
        ] {
            assert_eq!(masked("p&ss \"wörd\"/1", &format!("a={text}&b")), "a={{S}}&b", "{text}");
        }
    }

    #[test]
    fn a_cut_value_is_masked() {
        assert_eq!(
            masked("correct-horse-battery", "Hi correct-ho… and ...attery!"),
            "Hi {{S}}… and ...{{S}}!"
        );
    }

    #[test]
    fn grouped_digits_are_masked() {
        assert_eq!(masked("4111111111111111", "Card 4111 1111-1111 1111."), "Card {{S}}.");
    }

    #[test]
    fn a_short_value_leaves_ids_and_other_words_alone() {
        assert_eq!(masked("1", "[B1] Item 10 of 1"), "[B1] Item 10 of {{S}}");
    }

    #[test]
    fn a_long_value_is_masked_whole() {
        let key = "abcdefghij".repeat(100);
        assert_eq!(masked(&key, &format!("<{key}>")), "<{{S}}>");
    }
}
