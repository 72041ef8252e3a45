//! Answers plain questions about the page: what it shows, and what state a control is in.
//!
//! Any other question needs a model that can reason, and is refused rather than guessed at.

mod check;
mod choose;

use std::sync::LazyLock;

use regex::Regex;

use super::meaning::Meaning;
use super::words::{Word, Words, is_one_of, plain};
use crate::text::pattern;
use crate::{Answer, Element, Error, ErrorKind, Observation, Question, Result};

/// Questions with these compare, count or judge.
const REASONING: &str = "most least cheapest dearest best worst more less fewer than highest lowest largest smallest biggest \
    oldest newest youngest why should would could all every each both only none two three four five six seven eight nine ten ranked";
const CONTROL_NOUNS: &str =
    "button link field box checkbox input dropdown menu tab option radio switch toggle bar icon";

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\[[A-Z]\d+\]|\((?:[a-z, ]*options: [^)]*|(?:above|in|below) the viewport|(?:(?:un)?checked|expanded|collapsed|selected|disabled|covered|, )+)\)",
    )
});

/// The page, in the forms that questions are held against.
struct Facts<'a> {
    page: &'a Observation,
    meaning: &'a Meaning,
    /// The title and each line of text, as [`plain`] gives them, and as words.
    lines: Vec<(String, Words)>,
}

pub(super) fn answer(question: &Question, page: &Observation, meaning: &Meaning) -> Result<Answer> {
    let text = MARKS.replace_all(&page.text, "");
    let lines = [page.title.as_str()]
        .into_iter()
        .chain(text.lines())
        .map(|line| (plain(line), Words::of(line)));
    let facts =
        Facts { page, meaning, lines: lines.filter(|(line, _)| !line.is_empty()).collect() };
    let answer = match question {
        Question::Choice { criteria, .. } => facts.choose(question.instructions(), criteria)?,
        _ => facts.check(question.instructions())?.map(Answer::yes),
    };
    answer.ok_or_else(|| {
        let kinds = "what the page shows (Does the page say \"Saved\"?) and a control's state (Is Remember me checked?)";
        Error::new(ErrorKind::ModelNeeded, format!("this question needs a language model; configure one (docs/deciders.md), or ask about {kinds}"))
    })
}

fn without(text: &str, list: &str) -> String {
    text.split(' ').filter(|word| !is_one_of(word, list)).collect::<Vec<_>>().join(" ")
}

fn has_any(text: &str, list: &str) -> bool {
    text.split(' ').any(|word| is_one_of(word, list))
}

impl Facts<'_> {
    /// The control whose name best fits the phrase, with its row or group for the rest.
    fn control(&self, phrase: &str, wanted: impl Fn(&Element) -> bool) -> Option<&Element> {
        let words = Words::of(&without(&without(phrase, CONTROL_NOUNS), "under task"));
        let fit = |element: &Element| {
            let (name, traits) = (Words::of(&element.name), &element.traits);
            let own = words.share_in(&Words::of(&format!("{} {}", element.name, traits.hints)));
            let row = if traits.in_row || name.is_empty() { element.context.as_str() } else { "" };
            let near = words.share_in(&Words::of(&format!(
                "{} {} {row} {}",
                element.name, traits.hints, traits.heading
            )));
            let is_named =
                own >= 0.5 || name.is_empty() || traits.in_row && element.checked.is_some();
            if near >= 0.85 && is_named { own + near + name.share_in(&words) } else { 0.0 }
        };
        let fits = self
            .page
            .elements
            .iter()
            .filter(|element| wanted(element))
            .map(|element| (element, fit(element)));
        fits.filter(|(_, fit)| *fit > 0.0)
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map(|(element, _)| element)
    }

    /// The largest share of the words that this many lines in a row have.
    fn found_together(&self, words: &Words, lines: usize) -> f64 {
        // "Stoner" does not stand in for "Stone" on a page that has both.
        let least =
            |word| if self.lines.iter().any(|(_, line)| line.0.contains(word)) { 0.9 } else { 0.0 };
        let wanted: Vec<_> = words.0.iter().map(|word| (word, least(word))).collect();
        let share = |run: &[(String, Words)]| {
            let best = |(word, least): &(&Word, f64)| {
                run.iter()
                    .map(|(_, line)| line.match_for(word))
                    .filter(|fit| fit >= least)
                    .fold(0.0, f64::max)
            };
            wanted.iter().map(best).sum::<f64>() / wanted.len().max(1) as f64
        };
        self.lines.windows(lines.min(self.lines.len()).max(1)).map(share).fold(0.0, f64::max)
    }

    /// Whether every line that has these words puts a "not" or the like just before one of them.
    fn denies(&self, words: &Words) -> bool {
        static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(not|no|never|\w+n t|out of) (?:(?:yet|been|be|longer|currently|in|an?) )*(\w+)",
            )
        });
        let is_asked = |text: &str| Words::of(text).share_in(words) >= 0.9;
        let is_denied = |(line, _): &(String, Words)| {
            DENIAL
                .captures_iter(line)
                .any(|found| is_asked(&found[2]) && !is_asked(&found[1].replace(" of", "")))
        };
        let mut telling =
            self.lines.iter().filter(|(_, line)| words.share_in(line) >= 0.85).peekable();
        telling.peek().is_some() && telling.all(is_denied)
    }

    /// The closest in meaning of the texts, by its index, and how close it is.
    fn closest(&self, phrase: &str, texts: &[&str]) -> Result<Option<(usize, f64)>> {
        let vectors = self.meaning.vectors(texts.iter().copied().chain([phrase]))?;
        Ok(texts
            .iter()
            .map(|text| vectors.closeness(phrase, text))
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1)))
    }
}
