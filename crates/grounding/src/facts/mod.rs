//! Answers plain questions about the page: what it shows, and what state a control is in.
//!
//! Each answer follows from the page by an exact rule. Any other question is refused, not guessed at.

mod check;
mod choose;
mod records;

use std::sync::LazyLock;

use regex::Regex;
use webtiller_core::text::{normalize, pattern, spaced};
use webtiller_core::{Element, Error, ErrorKind, Observation, Result};
use webtiller_models::{Answer, Question};

use crate::account::{Account, Reader};
use crate::lexicon::WORDS;
use crate::parse::tokens::tokenize;
use crate::words::{Words, exact, is_one_of, mentions};
use crate::{Instruction, SentenceEncoder};

/// A rule can still misread a question.
const SURE: f64 = 0.97;

/// A part of a name will do, but not a guess.
const MAX_READING_COST: f64 = 1.1;

static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\[[A-Z]\d+\]|\((?:[a-z, ]*options: [^)]*|(?:above|in|below) the viewport|(?:(?:un)?checked|expanded|collapsed|selected|disabled|covered|, )+)\)",
    )
});

/// The page, in the forms that questions are held against.
struct Facts<'a> {
    page: &'a Observation,
    /// Without it, nothing is known to be absent that might be there in other words.
    encoder: Option<&'a SentenceEncoder>,
    /// The title and each line of text.
    lines: Vec<&'a str>,
    /// The same, as [`exact`] gives them.
    exact_lines: Vec<String>,
}

pub fn answer(asked: &Question, page: &Observation, encoder: &SentenceEncoder) -> Result<Answer> {
    let text = MARKS.replace_all(&page.text, "");
    let facts = Facts::new(page, &text, Some(encoder));
    let (question, weigh) = (asked.instructions(), |holds| if holds { SURE } else { 1.0 - SURE });
    let answer = match asked {
        Question::Choice { criteria, .. } => facts.choose(question, criteria)?,
        _ => facts.check(question)?.map(weigh).map(Answer::yes),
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

/// The answer to a question of yes or no, if the page's words settle it.
pub(crate) fn holds(page: &Observation, question: &str) -> Option<bool> {
    Facts::new(page, &MARKS.replace_all(&page.text, ""), None).check(question).ok()?
}

/// Whether the page has these very words.
pub(crate) fn shows(page: &Observation, words: &str) -> bool {
    let (text, words) = (MARKS.replace_all(&page.text, ""), exact(words));
    text.lines().any(|line| mentions(&exact(line), &words))
}

fn without(text: &str, list: &str) -> String {
    spaced(text.split(' ').filter(|word| !is_one_of(word, list)))
}

/// What all of them say, if they agree.
fn unanimous<T: PartialEq>(answers: impl IntoIterator<Item = T>) -> Option<T> {
    let mut answers = answers.into_iter();
    let first = answers.next()?;
    answers.all(|other| other == first).then_some(first)
}

impl<'a> Facts<'a> {
    fn new(page: &'a Observation, text: &'a str, encoder: Option<&'a SentenceEncoder>) -> Self {
        let lines = [page.title.as_str()].into_iter().chain(text.lines());
        let lines: Vec<_> = lines.filter(|line| !line.trim().is_empty()).collect();
        Self { page, encoder, exact_lines: lines.iter().map(|line| exact(line)).collect(), lines }
    }

    /// The one control that a step with these words would be for.
    fn control_for(&self, verb: &str, phrase: &str) -> Option<&'a Element> {
        let instruction =
            Instruction::parse(&format!("{verb} {phrase}"), Default::default(), false);
        match Reader::new(self.page, &[], &instruction).read(&tokenize(instruction.text())) {
            Account::One(reading)
                if reading.total() <= MAX_READING_COST
                    && (!reading.name_tokens.is_empty() || reading.is_borne_out) =>
            {
                self.page.elements.get(reading.index)
            }
            _ => None,
        }
    }

    /// What the field or the list holds that the phrase names.
    fn value_of(&self, phrase: &str) -> Option<String> {
        let named =
            self.controls(phrase).filter_map(|field| Some((field, field.value.as_deref()?)));
        let mut named = Vec::from_iter(named);
        if named.is_empty() {
            let field = self.control_for("click the field", phrase)?;
            named.extend(field.value.as_deref().map(|value| (field, value)));
        }
        let shown = named.into_iter().filter(|(field, _)| field.traits.input_type != "password");
        unanimous(shown.map(|(_, value)| exact(value)))
    }

    fn shows(&self, words: &str) -> bool {
        self.exact_lines.iter().any(|line| mentions(line, words))
    }

    /// The controls that the phrase names in full, with words of their row or heading for the rest.
    fn controls(&self, phrase: &str) -> impl Iterator<Item = &Element> {
        let bare = |text: &str| Words::of(&WORDS.control_nouns.removed_from(&normalize(text)));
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
