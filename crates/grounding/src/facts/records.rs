//! Questions about a record: whether it is listed, and what its row says.

use webtiller_core::text::spaced;

use super::{Facts, unanimous};
use crate::lexicon::WORDS;
use crate::parse::tokens::Token;
use crate::words::{Words, exact, has_any, is_one_of, mentions};

/// A line of a table, a card, or a line of text, as [`exact`] gives its cells.
pub(super) struct Row {
    cells: Vec<String>,
    /// Each cell's parts, such as the items of "user, finance".
    parts: Vec<Vec<String>>,
    /// Empty unless there is one for each cell.
    headers: Vec<Words>,
    /// Rows of one table have the same.
    table: Option<usize>,
}

impl Row {
    fn new(cells: &[&str], headers: &[&str], table: Option<usize>) -> Self {
        let parts = |cell: &&str| {
            cell.split([',', '(', ')', '<', '>', '·', '–', '—', '"'])
                .flat_map(|it| it.split(": "))
                .flat_map(|it| it.split(". "))
                .map(exact)
                .collect()
        };
        let headers = if headers.len() == cells.len() { headers } else { &[] };
        Self {
            cells: cells.iter().map(|cell| exact(cell)).collect(),
            parts: cells.iter().map(parts).collect(),
            headers: headers.iter().map(|header| Words::of(header)).collect(),
            table,
        }
    }

    /// The column that has the name whole. A first and a last name may have a cell each.
    fn column_of(&self, name: &str) -> Option<usize> {
        let is_whole =
            |at: &usize| self.cells[*at] == name || self.parts[*at].iter().any(|it| it == name);
        let mut pairs = self.cells.windows(2);
        (0..self.cells.len())
            .find(is_whole)
            .or_else(|| pairs.position(|pair| pair.join(" ") == name))
    }

    /// The one column whose header shares most with the words.
    fn column_about(&self, words: &Words) -> Option<usize> {
        let shares = Vec::from_iter(self.headers.iter().map(|header| header.share_in(words)));
        let most = shares.iter().copied().fold(0.5, f64::max);
        unanimous((0..shares.len()).filter(|at| shares[*at] >= most))
    }
}

/// A question's names, and its other words that carry meaning.
struct Asked {
    names: Vec<String>,
    words: Vec<String>,
}

impl Asked {
    fn of(tokens: &[Token]) -> Self {
        let stands_out = |it: &Token| {
            it.literal.is_some() || it.is_a_code() || it.is_capitalised() && it.word != "i"
        };
        let bare = |it: &Token| {
            exact(
                it.raw
                    .trim_end_matches(['?', ',', '.'])
                    .trim_end_matches("'s")
                    .trim_end_matches("’s"),
            )
        };
        let is_one = |a: &Token, b: &Token| {
            let is_open = |it: &Token| it.is_capitalised() && !it.is_data() && it.literal.is_none();
            is_open(a) && is_open(b) && !a.pauses() && !a.raw.ends_with("'s")
        };
        let (mut names, mut words, mut introduces) = (Vec::new(), Vec::new(), false);
        for run in tokens.get(1..).unwrap_or_default().chunk_by(is_one) {
            let text = spaced(run.iter().map(bare));
            let is_introduced =
                std::mem::replace(&mut introduces, run[0].is("called named titled"));
            match stands_out(&run[0]) || is_introduced {
                true => names.push(text),
                false if WORDS.about_records.has(&text) || WORDS.stop_words.has(&text) => {}
                false => words.push(text),
            }
        }
        Self { names, words }
    }
}

impl Facts<'_> {
    pub(super) fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (at, table) in self.page.tables.iter().enumerate() {
            rows.extend(
                table
                    .iter()
                    .skip(1)
                    .map(|row| Row::new(&borrowed(row), &borrowed(&table[0]), Some(at))),
            );
        }
        // What a field holds is not saved yet, and so is no record.
        let has_tables = !rows.is_empty();
        let lines = self
            .lines
            .iter()
            .skip(1)
            .filter(|it| !(it.contains("= \"") || has_tables && it.contains(" | ")));
        rows.extend(lines.map(|line| Row::new(&Vec::from_iter(line.split(" | ")), &[], None)));
        // Only its controls know where a card ends.
        let mut cards = Vec::from_iter(
            self.page.elements.iter().map(|each| &each.traits.row).filter(|row| row.len() > 1),
        );
        cards.dedup();
        let cards =
            Vec::from_iter(cards.into_iter().map(|row| Row::new(&borrowed(row), &[], None)));
        let is_known = |card: &Row| {
            let has_it = |row: &Row| {
                card.cells.iter().all(|line| row.cells.iter().any(|cell| mentions(cell, line)))
            };
            rows.iter().filter(|row| row.table.is_some()).any(has_it)
        };
        let cards = Vec::from_iter(cards.into_iter().filter(|card| !is_known(card)));
        rows.into_iter().chain(cards).collect()
    }

    /// "Is there a bill for Pizza night?", "Is Mary in the finance group?". Negations are the caller's.
    pub(super) fn about_a_record(&self, tokens: &[Token]) -> Option<bool> {
        let Asked { names, words } = Asked::of(tokens);
        let (name, others) = names.split_first()?;
        let is_of_presence = tokens.iter().any(|it| it.is("there listed shown among exist exists appear appears visible displayed present one contain contains include includes see show shows list"));
        let is_a_word = name.contains(char::is_alphabetic) && !name.starts_with(char::is_numeric);
        let is_held = self
            .page
            .elements
            .iter()
            .flat_map(|each| &each.value)
            .any(|value| mentions(&exact(value), name));
        if !self.shows(name) && !is_held {
            let is_reworded = self.exact_lines.iter().any(|line| {
                Words::of(name).without(&Words::of(line)).is_empty()
                    && name.contains(' ')
                    && name.split(' ').all(|it| mentions(line, it))
            });
            return (is_of_presence && is_a_word && !self.page.is_cut && !is_reworded)
                .then_some(false);
        }
        let rows = self.rows();
        let is_a_header = |it: &&String| {
            self.page.tables.iter().any(|table| table[0].iter().any(|cell| exact(cell) == **it))
        };
        let words = Vec::from_iter(words.iter().chain(others.iter().filter(is_a_header)).cloned());
        let others = &Vec::from_iter(others.iter().filter(|it| !is_a_header(it)).cloned());
        let mut own = Vec::from_iter(rows.iter().filter(|row| row.column_of(name).is_some()));
        if own.iter().any(|row| row.cells.len() > 1) {
            own.retain(|row| row.cells.len() > 1);
        }
        let mut answers =
            own.iter().map(|row| self.by_row(row, &rows, name, others, &words, is_of_presence));
        match is_of_presence {
            true if answers.clone().any(|it| it == Some(true)) => Some(true),
            _ => {
                answers.next().flatten().filter(|first| answers.all(|other| other == Some(*first)))
            }
        }
    }

    fn by_row(
        &self,
        row: &Row,
        rows: &[Row],
        name: &str,
        others: &[String],
        words: &[String],
        is_of_presence: bool,
    ) -> Option<bool> {
        let peers = || rows.iter().filter(|it| it.table.is_some() && it.table == row.table);
        // Where a name may stand in two columns, only the grammar says which is meant.
        let columns_of = |value: &str| unanimous(peers().filter_map(|it| it.column_of(value)));
        let has_one_role = |value: &str| row.table.is_none() || columns_of(value).is_some();
        let is_a_value =
            |word: &&String| row.column_of(word).is_some() || columns_of(word).is_some();
        let values = Vec::from_iter(others.iter().chain(words.iter().filter(is_a_value)));
        let about =
            Words::of(&spaced(words.iter().filter(|it| !is_a_value(it)).map(String::as_str)));
        let column = row.column_about(&about).filter(|at| Some(*at) != row.column_of(name));
        let known = [
            &self.subject().0[..],
            &row.headers.iter().flat_map(|it| it.0.clone()).collect::<Vec<_>>(),
        ]
        .concat();
        if about.0.iter().any(|word| {
            Words(known.clone()).match_for(word) < 0.9 && !WORDS.record_nouns.has(&word.stem)
        }) || !(has_one_role(name) || values.is_empty() && column.is_none())
        {
            return None;
        }
        match (&values[..], column) {
            ([], None) => {
                // "Does Bob appear in the Owner column?"
                let named = row.column_about(&about);
                (is_of_presence && named.is_none_or(|at| Some(at) == row.column_of(name)))
                    .then_some(true)
            }
            ([], Some(at)) => truth_of(&row.cells[at]),
            ([value], Some(at)) if row.column_of(value) == Some(at) => Some(true),
            ([value], Some(at)) => {
                let is_comparable = columns_of(value) == Some(at)
                    || !value.contains(char::is_numeric) && !self.shows(value);
                (is_comparable
                    && Words::of(value).share_in(&Words::of(&row.cells[at])) == 0.0
                    && !row.cells[at].is_empty())
                .then_some(false)
            }
            (values, _)
                if values.iter().all(|it| row.column_of(it).is_some() && has_one_role(it)) =>
            {
                Some(true)
            }
            ([value], None) => columns_of(value)
                .filter(|at| !mentions(&row.cells[*at], value) && row.column_of(name) != Some(*at))
                .map(|_| false),
            _ => None,
        }
    }

    /// The option that the row of the record in the question has.
    pub(super) fn in_its_row(&self, asked: &str, labels: &[String]) -> Option<usize> {
        let (rows, words) = (self.rows(), Words::of(asked));
        let is_a_name = |cell: &str| {
            cell.len() > 2 && !labels.iter().any(|it| it == cell) && mentions(asked, cell)
        };
        let fit = |row: &Row| {
            let pairs = row.cells.windows(2).map(|pair| pair.join(" "));
            let names = row.parts.iter().flatten().cloned().chain(row.cells.clone()).chain(pairs);
            let mut names = Vec::from_iter(names.filter(|it| is_a_name(it)));
            names.sort();
            names.dedup();
            spaced(names).len()
        };
        let has_an_option = |row: &&Row| {
            labels.iter().any(|label| row.cells.iter().any(|cell| mentions(cell, label)))
        };
        let records = || rows.iter().filter(|row| row.cells.len() > 1 || row.parts[0].len() > 1);
        let best = records().map(fit).max().filter(|best| *best > 0)?;
        let pick = |row: &Row| {
            let column = row.column_about(&words).filter(|at| !is_a_name(&row.cells[*at]));
            let has = |at: usize, label: &str| {
                row.parts[at].iter().chain([&row.cells[at]]).any(|it| it == label)
            };
            let is_there = |label: &String| match column {
                Some(at) => has(at, label),
                None => row.column_of(label).is_some(),
            };
            unanimous(
                (0..labels.len())
                    .filter(|at| is_there(&labels[*at]) && !mentions(asked, &labels[*at])),
            )
        };
        unanimous(records().filter(|row| fit(row) == best).filter(has_an_option).map(pick))?
    }

    /// The words of its title, its address and its headings.
    fn subject(&self) -> Words {
        let headings = self.page.elements.iter().map(|each| &*each.traits.heading);
        let mut headings = Vec::from_iter(headings);
        headings.dedup();
        let path = self.page.url.splitn(4, '/').nth(3).unwrap_or_default();
        Words::of(&format!("{} {path} {}", self.page.title, spaced(headings.into_iter().take(4))))
    }
}

fn borrowed(cells: &[String]) -> Vec<&str> {
    cells.iter().map(String::as_str).collect()
}

fn truth_of(cell: &str) -> Option<bool> {
    let is_one = !cell.contains(' ') && has_any(cell, "yes true on no false off");
    is_one.then(|| is_one_of(cell, "yes true on"))
}
