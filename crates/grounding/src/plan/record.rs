//! The row or card that an element is in, cell by cell.

use webtiller_core::text::{normalize, spaced};
use webtiller_core::{Element, Observation};

use crate::lexicon::WORDS;
use crate::words::{Words, mentions};

pub(super) struct Record {
    /// All of it, with its heading.
    pub text: String,
    /// Empty unless it is a table's row.
    cells: Vec<String>,
}

impl Record {
    pub fn of(element: &Element, page: &Observation) -> Self {
        let mark = format!("[{}]", element.id);
        let line = page.text.lines().find(|line| line.contains(&mark)).unwrap_or_default();
        let is_a_mark = |word: &&str| word.starts_with('[') && word.ends_with(']');
        let line = spaced(line.split(' ').filter(|word| !is_a_mark(word)));
        let cells =
            line.split('|').map(|cell| cell.trim().to_owned()).filter(|_| line.contains('|'));
        let text = format!("{} {line} {}", element.context, element.traits.heading);
        Self { text, cells: cells.collect() }
    }

    /// 2 if a cell is that normalised name, 1 if the record has it whole, and else 0.
    pub fn fit(&self, name: &str) -> usize {
        let has_it = |text: &str| Words::of(name).without(&Words::of(text)).is_empty();
        if self.cells.iter().any(|cell| normalize(cell) == name) {
            return 2;
        }
        let is_in_one_piece =
            mentions(&normalize(&self.text), name) || self.cells.iter().any(|cell| has_it(cell));
        // "Invoice 1042" may be a header and a cell, but "Bob Stone" is no two people.
        let may_be_apart =
            self.cells.iter().all(|cell| !is_a_full_name(cell)) || name.contains(char::is_numeric);
        usize::from(is_in_one_piece || may_be_apart && has_it(&self.text))
    }

    /// The person whom the row is about, if that name is only a later person in it, such as a manager.
    pub fn named_before(&self, name: &str) -> Option<&String> {
        let at = self.cells.iter().position(|cell| mentions(&normalize(cell), name))?;
        self.cells[..at]
            .iter()
            .find(|cell| is_a_full_name(cell))
            .filter(|_| is_a_full_name(&self.cells[at]))
    }
}

fn is_a_full_name(cell: &str) -> bool {
    let is_a_name =
        |word: &str| word.starts_with(char::is_uppercase) && !word.contains(char::is_numeric);
    (2..=3).contains(&cell.split(' ').count())
        && cell.split(' ').all(is_a_name)
        && !WORDS.deeds.has_any(&normalize(cell))
}
