//! Evidence that a part of the clause is the value, and that it suits the field.

use super::evidence::flag;
use super::{Ranked, Ranker};
use crate::words::{Words, has_any, is_one_of};
use webtiller_core::Element;
use webtiller_core::text::normalize;

const FEATURES: usize = 20;

impl Ranker<'_> {
    pub(crate) fn by_value(&self, each: &Ranked) -> [f64; FEATURES] {
        let mut features = [0.0; FEATURES];
        let Some(written) = &each.parse.value else { return features };
        let candidate = &self.candidates[each.index];
        let value = self.instruction.filled(written);
        let words = Words::of(&value);
        if each.option.is_some() {
            let is_current = candidate.element.value.as_ref() == Some(&value);
            let share = words.share_in(&self.intent_words);
            features[..4].copy_from_slice(&[1.0, each.parse.prior, share, flag(is_current)]);
            return features;
        }
        let (before, after) = self.intent.text.rsplit_once(written.as_str()).unwrap_or_default();
        let last_before = before.split_whitespace().last().unwrap_or_default();
        let first_after = after.split_whitespace().next().unwrap_or_default();
        let stands_out = |word: &str| {
            word.starts_with(|each: char| each.is_uppercase() || each.is_ascii_digit())
        };
        let is_quoted =
            written.starts_with("{{") || before.ends_with(['"', '\'', '“', '‘', '«', '「', '`']);
        let Element { name, traits, .. } = candidate.element;
        let about = normalize(&format!("{name} {} {}", traits.hints, traits.input_type));
        let asks_for = |kinds: &str| has_any(&about, kinds);
        let digits = value.chars().filter(char::is_ascii_digit).count();
        let is_numeric = digits > 0 && digits * 2 >= value.len();
        let numbers = "tel phone mobile number zip postal code quantity amount age year date price";
        let kinds = [
            (value.contains('@') && !value.contains(' '), asks_for("email mail")),
            (is_numeric, asks_for(numbers)),
        ];
        let is_glue =
            |word: &str| is_one_of(word, "in into as to with is for the my type enter field box");
        let runs_on = stands_out(first_after) && !written.ends_with(',');
        let began_earlier = stands_out(last_before)
            && !last_before.ends_with([':', ','])
            && before.trim() != last_before;
        let introducers = "type enter write put with to is as for be";
        features[4..].copy_from_slice(&[
            1.0,
            each.parse.prior,
            flag(is_quoted),
            flag(is_quoted || stands_out(&value)),
            flag(is_quoted || value.split(' ').all(stands_out)),
            flag(after.trim_matches(['.', '"', '\'']).is_empty()),
            flag(!is_quoted && (runs_on || began_earlier)),
            flag(!is_quoted && written.split(' ').any(is_glue)),
            flag(last_before.ends_with(':') || is_one_of(&last_before.to_lowercase(), introducers)),
            flag(is_one_of(first_after, "in into as for under")),
            if is_quoted { 0.0 } else { (written.split(' ').count() as f64).ln() },
            if is_quoted { 0.0 } else { candidate.name.share_in(&words) },
            flag(kinds.iter().any(|(given, asked)| *given && *asked)),
            flag(!written.starts_with("{{") && kinds.iter().any(|(given, asked)| given != asked)),
            flag(traits.multiline),
            flag(asks_for("search q query filter keyword keywords")),
        ]);
        features
    }
}
