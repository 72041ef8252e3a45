//! Answers plain questions about the page: what it shows, and what state a control is in.
//!
//! Each answer follows from the page by an exact rule. Any other question is refused, not guessed at.

mod check;
mod choose;

use std::sync::LazyLock;

use regex::Regex;

use super::meaning::Meaning;
use super::words::{Words, is_one_of, mentions, plain};
use crate::text::pattern;
use crate::{Answer, Element, Error, ErrorKind, Observation, Question, Result};

/// A rule can still misread a question.
const SURE: f64 = 0.97;
/// Questions with these compare, count or judge.
const REASONING: &str = "most least cheapest dearest best worst more less fewer than highest lowest largest smallest biggest \
    oldest newest youngest why should would could all every each both only none two three four five six seven eight nine ten ranked \
    first second third last or";
const CONTROL_NOUNS: &str =
    "button link field box checkbox input dropdown menu tab option radio switch toggle bar icon";
/// "Was the order placed?" and "Your order has been placed" differ only by these.
const GRAMMAR: &str = "a an the your my this is are was were has have been successfully currently";

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\[[A-Z]\d+\]|\((?:[a-z, ]*options: [^)]*|(?:above|in|below) the viewport|(?:(?:un)?checked|expanded|collapsed|selected|disabled|covered|, )+)\)",
    )
});

/// The page, in the forms that questions are held against.
struct Facts<'a> {
    page: &'a Observation,
    meaning: &'a Meaning,
    /// The title and each line of text.
    lines: Vec<&'a str>,
    /// The same, as [`exact`] gives them.
    exact_lines: Vec<String>,
}

pub(super) fn answer(question: &Question, page: &Observation, meaning: &Meaning) -> Result<Answer> {
    let text = MARKS.replace_all(&page.text, "");
    let lines = [page.title.as_str()].into_iter().chain(text.lines());
    let lines: Vec<_> = lines.filter(|line| !line.trim().is_empty()).collect();
    let facts =
        Facts { page, meaning, exact_lines: lines.iter().map(|line| exact(line)).collect(), lines };
    let answer = match question {
        Question::Choice { criteria, .. } => facts.choose(question.instructions(), criteria)?,
        _ => facts
            .check(question.instructions())?
            .map(|holds| Answer::yes(if holds { SURE } else { 1.0 - SURE })),
    };
    answer.ok_or_else(|| {
        let kinds = "what the page shows (Does the page say \"Saved\"?) and a control's state (Is Remember me checked?)";
        let message = match page.is_cut {
            true => "the page is too long to be read whole, and what was read does not settle it; ask on a shorter page".to_owned(),
            false => format!("this question needs a language model; configure one (docs/deciders.md), or ask about {kinds}"),
        };
        Error::new(ErrorKind::ModelNeeded, message)
    })
}

/// As [`plain`], but a number stays one word, so that "100" is not found in "100.50" or "-100".
fn exact(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"((?:\B-\d+(?:[.,:]\d+)*|\d+(?:[.,:]\d+)+)\b)|[\p{L}\p{M}\p{N}]+")
    });
    let words = WORD.captures_iter(text).map(|word| {
        word.get(1).map_or_else(|| plain(&word[0]), |number| number.as_str().to_owned())
    });
    Some(words.collect::<Vec<_>>().join(" "))
        .filter(|words| !words.is_empty())
        .unwrap_or_else(|| plain(text))
}

fn without(text: &str, list: &str) -> String {
    text.split(' ').filter(|word| !is_one_of(word, list)).collect::<Vec<_>>().join(" ")
}

fn has_any(text: &str, list: &str) -> bool {
    text.split(' ').any(|word| is_one_of(word, list))
}

/// What all of them say, if they agree.
fn unanimous<T: PartialEq>(answers: impl IntoIterator<Item = T>) -> Option<T> {
    let mut answers = answers.into_iter();
    let first = answers.next()?;
    answers.all(|other| other == first).then_some(first)
}

impl Facts<'_> {
    fn shows(&self, words: &str) -> bool {
        self.exact_lines.iter().any(|line| mentions(line, words))
    }

    /// The controls that the phrase names in full, with words of their row or heading for the rest.
    fn controls(&self, phrase: &str) -> impl Iterator<Item = &Element> {
        let bare = |text: &str| Words::of(&without(&plain(text), CONTROL_NOUNS));
        let words = bare(&without(phrase, "under task"));
        self.page.elements.iter().filter(move |element| {
            let (name, traits) = (bare(&element.name), &element.traits);
            let rest = words.clone().without(&name);
            let row = if traits.in_row || name.is_empty() { element.context.as_str() } else { "" };
            !words.is_empty()
                && name.clone().without(&words).is_empty()
                && (!name.is_empty() || element.checked.is_some())
                && rest.without(&Words::of(&format!("{row} {}", traits.heading))).is_empty()
        })
    }
}
