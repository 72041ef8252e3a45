//! Small helpers for text that people and models read.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use regex::Regex;

/// At most `limit` characters, the last an ellipsis if it was cut.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lower case, with single spaces for punctuation. Symbols stay if that is all there is.
pub(crate) fn folded(text: &str) -> String {
    let words: Vec<_> = text
        .split(|each: char| !each.is_alphanumeric() && !"#+".contains(each))
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { text.trim().to_owned() } else { words.join(" ").to_lowercase() }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name that a mistyped one most likely means.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = clipped(name, 100);
    let likeness = |known: &str| strsim::sorensen_dice(&name, known) + strsim::jaro(&name, known);
    known.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

/// Excel and Notepad write no mark of their encoding. With few accented letters to go by, Western
/// Europe's is taken, or a file whose only sign is "£" would pass for Polish.
pub(crate) fn decoded(bytes: &[u8]) -> String {
    let mut accents = bytes
        .windows(2)
        .filter(|pair| !pair.is_ascii() && pair.iter().any(u8::is_ascii_alphabetic));
    let country = accents.nth(3).is_none().then_some(&b"uk"[..]);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(country, Utf8Detection::Allow).decode(bytes).0.into_owned()
}

/// For a pattern in the source, which the tests exercise.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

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
