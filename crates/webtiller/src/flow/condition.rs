//! What a job's `if`, `expect` and `repeat until` ask.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use webtiller_core::text::pattern;
use webtiller_grounding::claim::Claim;
use webtiller_grounding::reading::{folded, says};

use crate::{Error, ErrorKind, Result};

/// One number, with no digits in the words or signs around it.
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^\d]*?)(\d(?:[\d.,' ]*\d)?)[^\d]*$"));

/// Its texts may hold `{{variables}}`, which are filled only after it has been read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Condition {
    PageSays(String),
    AddressHas(String),
    Compare {
        value: String,
        is: Comparison,
        other: String,
    },
    /// A tester's assertion, with the data table below it.
    Claim {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        table: Vec<Vec<String>>,
    },
    /// Any other, as a question for `check`.
    Question(String),
    Not(Box<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Comparison {
    Equal,
    Containing,
    More,
    Less,
}

impl Condition {
    /// `None` if it is not understood.
    pub fn claim(text: &str, table: &[Vec<String>]) -> Option<Self> {
        Claim::parse(text, table)
            .map(|_| Self::Claim { text: text.to_owned(), table: table.to_vec() })
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(Box::new(self)) } else { self }
    }

    pub fn texts(&self) -> Vec<&String> {
        match self {
            Self::PageSays(text) | Self::AddressHas(text) | Self::Question(text) => vec![text],
            Self::Compare { value, other, .. } => vec![value, other],
            Self::Claim { text, table } => {
                [text].into_iter().chain(table.iter().flatten()).collect()
            }
            Self::Not(inner) => inner.texts(),
        }
    }

    pub fn reads_the_page(&self) -> bool {
        match self {
            Self::Compare { .. } => false,
            Self::Not(inner) => inner.reads_the_page(),
            _ => true,
        }
    }
}

impl Comparison {
    pub fn holds(self, value: &str, other: &str) -> Result<bool> {
        let wanted = match self {
            Self::Equal => return Ok(folded(value) == folded(other)),
            Self::Containing => return Ok(!other.trim().is_empty() && says(value, other)),
            Self::More => Ordering::Greater,
            Self::Less => Ordering::Less,
        };
        let (values, others) = (readings_of(value), readings_of(other));
        let pairs = values.iter().flat_map(|one| others.iter().map(move |other| (one, other)));
        let mut answers = pairs.map(|(one, other)| one.total_cmp(other) == wanted);
        match answers.next() {
            Some(first) if answers.all(|other| other == first) => Ok(first),
            Some(_) => Err(undecided(&format!(
                "{value:?} and {other:?} compare otherwise if a mark in them is a decimal one"
            ))),
            None => Err(undecided(&format!("{value:?} or {other:?} is not a number"))),
        }
    }
}

/// A check that cannot be decided never picks a branch.
pub(super) fn undecided(cause: &str) -> Error {
    let message =
        format!("it cannot be decided, since {cause}; look at the page, or reword the line");
    Error::new(ErrorKind::InvalidDecision, message)
}

/// "1,234" may be a thousand or one.
fn readings_of(text: &str) -> Vec<f64> {
    let Some(found) = AMOUNT.captures(text.trim()) else { return Vec::new() };
    let sign = if found[1].contains(['-', '−', '(']) { -1.0 } else { 1.0 };
    let digits = found[2].replace([' ', '\''], "");
    let with_decimal_mark = |decimal: char, grouping: char| {
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((&digits, "0"));
        let is_grouped = whole.split(grouping).skip(1).all(|group| group.len() == 3);
        let number = format!("{}.{fraction}", whole.replace(grouping, ""));
        number.parse::<f64>().ok().filter(|_| is_grouped).map(|number| sign * number)
    };
    [with_decimal_mark('.', ','), with_decimal_mark(',', '.')].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_compared_only_where_their_spelling_leaves_no_doubt() {
        for (value, other, is_more) in [
            ("$1,250.00", "999", Some(true)),
            ("1.250,50 €", "1251", Some(false)),
            ("-$5", "0", Some(false)),
            ("1,250", "5000", Some(false)),
            ("1,250", "100", None),
            ("2031-03-09", "5", None),
            ("n/a", "5", None),
        ] {
            assert_eq!(Comparison::More.holds(value, other).ok(), is_more, "{value} > {other}");
        }
    }
}
