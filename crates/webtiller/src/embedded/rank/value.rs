//! Evidence that a part of the clause is the value, and that it suits the field.

use super::evidence::flag;
use super::{Ranked, Ranker};
use crate::embedded::words::{Words, is_one_of, plain};
use crate::secrets::substitute;

const FEATURES: usize = 20;

impl Ranker<'_> {
    pub(super) fn by_value(&self, each: &Ranked) -> [f64; FEATURES] {
        let mut features = [0.0; FEATURES];
        let Some(written) = &each.reading.value else { return features };
        let candidate = &self.candidates[each.index];
        let value = substitute(written, |name| self.variables.get(name));
        let words = Words::of(&value);
        if each.option.is_some() {
            let is_current = candidate.element.value.as_ref() == Some(&value);
            features[..4].copy_from_slice(&[
                1.0,
                each.reading.prior,
                words.share_in(&self.clause_words),
                flag(is_current),
            ]);
            return features;
        }
        let (before, after) = self.clause.text.rsplit_once(written.as_str()).unwrap_or_default();
        let (last_before, first_after) = (
            before.split_whitespace().last().unwrap_or_default(),
            after.split_whitespace().next().unwrap_or_default(),
        );
        let stands_out = |word: &str| {
            word.starts_with(|each: char| each.is_uppercase() || each.is_ascii_digit())
        };
        let is_quoted =
            written.starts_with("{{") || before.ends_with(['"', '\'', '“', '‘', '«', '「', '`']);
        let about = plain(&format!(
            "{} {} {}",
            candidate.element.name,
            candidate.element.traits.hints,
            candidate.element.traits.input_type
        ));
        let asks_for = |kinds: &str| about.split(' ').any(|word| is_one_of(word, kinds));
        let digits = value.chars().filter(char::is_ascii_digit).count();
        let is_numeric = digits > 0 && digits * 2 >= value.len();
        let kinds = [
            (value.contains('@') && !value.contains(' '), asks_for("email mail")),
            (
                is_numeric,
                asks_for(
                    "tel phone mobile number zip postal code quantity amount age year date price",
                ),
            ),
        ];
        let is_glue =
            |word: &str| is_one_of(word, "in into as to with is for the my type enter field box");
        features[4..].copy_from_slice(&[
            1.0,
            each.reading.prior,
            flag(is_quoted),
            flag(is_quoted || stands_out(&value)),
            flag(is_quoted || value.split(' ').all(stands_out)),
            flag(after.trim_matches(['.', '"', '\'']).is_empty()),
            flag(
                !is_quoted
                    && (stands_out(first_after) && !written.ends_with(',')
                        || stands_out(last_before)
                            && !last_before.ends_with([':', ','])
                            && before.trim() != last_before),
            ),
            flag(!is_quoted && written.split(' ').any(is_glue)),
            flag(
                last_before.ends_with(':')
                    || is_one_of(
                        &last_before.to_lowercase(),
                        "type enter write put with to is as for be",
                    ),
            ),
            flag(is_one_of(first_after, "in into as for under")),
            if is_quoted { 0.0 } else { (written.split(' ').count() as f64).ln() },
            if is_quoted { 0.0 } else { candidate.name.share_in(&words) },
            flag(kinds.iter().any(|(given, asked)| *given && *asked)),
            flag(!written.starts_with("{{") && kinds.iter().any(|(given, asked)| given != asked)),
            flag(candidate.element.traits.multiline),
            flag(asks_for("search q query filter keyword keywords")),
        ]);
        features
    }
}
