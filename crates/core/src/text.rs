//! Small helpers for text that people and models read.

use std::borrow::Borrow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// At most `limit` characters, the last an ellipsis if it was cut.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// With a space between each two.
pub fn spaced<Word: Borrow<str>>(words: impl IntoIterator<Item = Word>) -> String {
    Vec::from_iter(words).join(" ")
}

pub fn one_line(text: &str) -> String {
    spaced(text.split_whitespace())
}

pub fn without_accents(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    text.nfkd().filter(|each| !('\u{300}'..='\u{36f}').contains(each)).nfc().collect()
}

/// The form in which any two texts are compared: lower case, unaccented, and with single spaces
/// for punctuation. Symbols stay if that is all there is.
///
/// "C++" is not "C#", nor "+5" "-5", but the marks of "+ Add" and "#12" only decorate.
pub fn normalize(text: &str) -> String {
    let lower = without_accents(text).to_lowercase();
    let undecorated = lower.trim_start_matches([' ', '+']);
    let is_part = |each: char| each.is_alphanumeric() || is_combining_mark(each);
    let words: Vec<_> =
        if undecorated.starts_with(char::is_alphabetic) { undecorated } else { &lower }
            .split(|each| !is_part(each) && !"#+".contains(each))
            .map(|word| word.trim_start_matches('#'))
            .filter(|word| !word.is_empty())
            .collect();
    if words.is_empty() { lower.trim().to_owned() } else { words.join(" ") }
}

/// Only its letters and digits, for names that are typed with any separator or none.
pub fn alphanumeric(text: &str) -> String {
    text.to_lowercase().replace(|each: char| !each.is_alphanumeric(), "")
}

/// A string as it is, and any other value as its JSON.
pub fn as_text(json: &Value) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

pub fn python_literal(json: &Value) -> String {
    let entry = |(name, value): (&String, _)| {
        format!("{}: {}", Value::from(&**name), python_literal(value))
    };
    match json {
        Value::Null => "None".to_owned(),
        Value::Bool(holds) => if *holds { "True" } else { "False" }.to_owned(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(python_literal)).join(", "))
        }
        Value::Object(fields) => {
            format!("{{{}}}", Vec::from_iter(fields.iter().map(entry)).join(", "))
        }
        other => other.to_string(),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name that a mistyped one most likely means.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = clipped(name, 100);
    let likeness = |known: &str| strsim::sorensen_dice(&name, known) + strsim::jaro(&name, known);
    known.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

/// Excel and Notepad write no mark of their encoding. With few accented letters to go by, Western
/// Europe's is taken, or a file whose only sign is "£" would pass for Polish.
pub fn decoded(bytes: &[u8]) -> String {
    let mut accents = bytes
        .windows(2)
        .filter(|pair| !pair.is_ascii() && pair.iter().any(u8::is_ascii_alphabetic));
    let country = accents.nth(3).is_none().then_some(&b"uk"[..]);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(country, Utf8Detection::Allow).decode(bytes).0.into_owned()
}

/// For a pattern in the source, which the tests exercise.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

    #[test]
    fn texts_are_the_same_but_for_case_accents_and_decoration() {
        let same = [("Café", "CAFE"), ("+ Add item", "add  item…"), ("Order #12", "order 12")];
        let other = [("C++", "C#"), ("+5", "-5"), ("Qty +", "Qty -"), ("+", "×"), ("ガス", "カス")];
        assert_eq!(same.map(|(a, b)| super::normalize(a) == super::normalize(b)), [true; 3]);
        assert_eq!(other.map(|(a, b)| super::normalize(a) == super::normalize(b)), [false; 5]);
    }

    #[test]
    fn a_file_from_excel_reads_as_it_was_typed() {
        let western = [
            "José",
            "Søren",
            "Müller",
            "Åse",
            "Muñoz",
            "João",
            "Zoë",
            "£5",
            "€ 20",
            "O’Neil",
            "Þór",
            "5°C",
            "Straße",
            "Ærø",
            "è",
            "½ – ¾",
            "José’s café €5, “naïve” façade",
            "Zoë Müller,Søren Kjær,Núñez,João,Niccolò,Crème brûlée,£5",
            "Niccolò,città,più,perché,caffè",
            "Bjørn Sæther,Tromsø,Kåre Løkke",
            "Jürgen Größe,Köln,Düsseldorf",
            "Conceição,São João,Gonçalves",
            "Muñoz,Peña,Ibáñez,León",
        ];
        let others = [
            ("山田太郎,東京都千代田区", SHIFT_JIS),
            ("Иван Петров,Москва", WINDOWS_1251),
            (
                "Łukasz Wałęsa,Łódź\r\n2,Małgorzata Żółć,Gdańsk\r\n3,Paweł Dąbrowski,Białystok",
                WINDOWS_1250,
            ),
            ("Jiří Dvořák,Plzeň\r\n2,Tomáš Černý,Děčín", WINDOWS_1250),
        ];
        for (cell, encoding) in western.map(|cell| (cell, WINDOWS_1252)).into_iter().chain(others) {
            let text = format!("code,name\r\n1,{cell}\r\n");
            assert_eq!(super::decoded(&encoding.encode(&text).0), text);
            assert_eq!(super::decoded(text.as_bytes()), text);
        }
    }
}
