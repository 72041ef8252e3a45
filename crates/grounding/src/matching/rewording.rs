//! Whether a control's new label means what its old one did.

use webtiller_core::text::normalize;
use webtiller_core::{ElementDescriptor, Result};

use super::ElementQuery;
use crate::SentenceEncoder;
use crate::lexicon::WORDS;
use crate::words::Words;

/// How close in meaning a new name must be, and how close if the element has also kept its place.
const SAME_ANYWHERE: f64 = 0.8;
const SAME_IN_PLACE: f64 = 0.6;

impl ElementQuery {
    /// The index of the only one of the candidates whose name means the same.
    #[doc(hidden)]
    pub fn reworded(
        &self,
        candidates: &[ElementDescriptor],
        encoder: &SentenceEncoder,
    ) -> Result<Option<usize>> {
        let mut fitting = Vec::new();
        for (index, now) in candidates.iter().enumerate() {
            let kept_its_place =
                now.xpath == self.xpath || !self.hints.is_empty() && now.hints == self.hints;
            let least = if kept_its_place { SAME_IN_PLACE } else { SAME_ANYWHERE };
            fitting.extend((sameness(&self.name, &now.name, encoder)? >= least).then_some(index));
        }
        Ok(fitting.pop().filter(|_| fitting.is_empty()))
    }
}

/// From 0 to 1.
fn sameness(old: &str, new: &str, encoder: &SentenceEncoder) -> Result<f64> {
    let essence = |label: &str| {
        Some(Words::of(&WORDS.label_fillers.removed_from(&normalize(label))))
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
        (0.0, 0.0) => encoder.vectors([old, new])?.closeness(old, new),
        // "Save" is not "Save draft", nor "Pay now" "Pay later", though an encoder finds them close.
        _ => 0.0,
    })
}
