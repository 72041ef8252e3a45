//! Finds the element that a recorded description is of. It compares words as `act` does.

mod dismiss;
mod query;
#[cfg(feature = "embedded")]
mod rewording;

pub use dismiss::{Dismissal, dismiss_button, is_about_consent};
pub use query::{DATA_WORD, ElementQuery, VOLATILE_TEXT, cells_of, kind_of, without_volatile};

/// If the whole text fits the pattern: what each `*` stands for, after the character before it.
pub fn gaps<'a>(text: &'a str, pattern: &str) -> Option<Vec<(Option<char>, &'a str)>> {
    let mut pieces: Vec<_> = pattern.split('*').collect();
    let last = pieces.pop().unwrap_or_default();
    let Some((first, middle)) = pieces.split_first() else {
        return (text == pattern).then(Vec::new);
    };
    let mut rest = text.strip_prefix(first)?.strip_suffix(last)?;
    let mut found = Vec::new();
    for piece in middle {
        let (gap, after) = rest.split_once(piece)?;
        found.push(gap);
        rest = after;
    }
    found.push(rest);
    Some(pieces.iter().map(|piece| piece.chars().next_back()).zip(found).collect())
}
