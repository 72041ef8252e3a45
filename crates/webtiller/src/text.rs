//! Small helpers for text that people and models read.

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

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name that a mistyped one most likely means.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = clipped(name, 100);
    let likeness = |known: &str| strsim::sorensen_dice(&name, known) + strsim::jaro(&name, known);
    known.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))
}

/// UTF-8, unless a byte-order mark says otherwise.
pub(crate) fn decoded(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// For a pattern in the source, which the tests exercise.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
