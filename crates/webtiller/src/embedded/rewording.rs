//! Whether a control's new label means what its old one did.

use super::meaning::Meaning;
use super::words::{Words, is_one_of, plain};
use crate::Result;

/// Words that a label may gain or lose and still mean the same.
const FILLERS: &str = "now here changes address number field form item required optional new";

/// From 0 to 1.
pub(super) fn sameness(old: &str, new: &str, meaning: &Meaning) -> Result<f64> {
    let essence = |label: &str| {
        let plain = plain(label);
        let kept = plain.split(' ').filter(|word| !is_one_of(word, FILLERS));
        Some(Words::of(&kept.collect::<Vec<_>>().join(" ")))
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| Words::of(label))
    };
    let (old_words, new_words) = (essence(old), essence(new));
    let (kept, known) = (old_words.share_in(&new_words), new_words.share_in(&old_words));
    let numbers = |label: &str| label.replace(|each: char| !each.is_numeric(), "");
    if old_words.opposes(&new_words) || numbers(old) != numbers(new) {
        return Ok(0.0);
    }
    Ok(match (kept, known) {
        (0.9.., 0.9..) => 1.0,
        (0.0, 0.0) => meaning.vectors([old, new])?.closeness(old, new),
        // "Save" is not "Save draft", nor "Pay now" "Pay later", though an encoder finds them close.
        _ => 0.0,
    })
}
