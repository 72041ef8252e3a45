//! Makes records of a list's drawn rows, and tells which are new since the last reading.
//!
//! Two rows may read alike and still be two, so a row is dropped only where its place or an
//! identifier shows that it has been read.

use std::collections::HashSet;

use webtiller_core::text::normalize;
use webtiller_core::{Sheet, SheetRow};

use super::Record;
use crate::table::unique_names;

const IDENTIFIERS: [&str; 10] =
    ["id", "#", "no", "nr", "number", "code", "key", "sku", "email", "link"];

#[derive(Clone, Debug)]
pub(super) struct Drawn {
    pub record: Record,
    index: Option<i64>,
    top: i64,
}

/// A column with no header is named by its place, and is left out while it is empty.
pub(super) fn columns_of(sheet: &Sheet) -> Vec<String> {
    let width = sheet.rows.iter().map(|row| row.cells.len()).fold(sheet.columns.len(), usize::max);
    let name = |at: usize| {
        let header = sheet.columns.get(at).filter(|header| !header.is_empty());
        header.cloned().unwrap_or_else(|| format!("Column {}", at + 1))
    };
    unique_names((0..width).map(name).collect())
}

/// Each column that has links gets a second one for their addresses.
pub(super) fn drawn_in(sheet: Sheet) -> Vec<Drawn> {
    let names = columns_of(&sheet);
    let has_a_header = |at: usize| sheet.columns.get(at).is_some_and(|it| !it.is_empty());
    let is_used = |at: usize| {
        has_a_header(at)
            || sheet.rows.iter().any(|row| row.cells.get(at).is_some_and(|it| !it.0.is_empty()))
    };
    let used = Vec::from_iter((0..names.len()).filter(|at| is_used(*at)));
    let link_names = names.iter().map(|name| format!("{name} link"));
    let link_names =
        unique_names(names.iter().cloned().chain(link_names).collect()).split_off(names.len());
    let drawn = |SheetRow { index, top, cells }: &SheetRow| {
        let text = |at: &usize| cells.get(*at).map(|cell| cell.0.clone()).unwrap_or_default();
        let texts = used.iter().map(|at| (names[*at].clone(), text(at)));
        let links = link_names.iter().cloned().zip(cells.iter().map(|cell| cell.1.clone()));
        let record = texts.chain(links.filter(|(_, link)| !link.is_empty())).collect();
        Drawn { record, index: *index, top: *top }
    };
    let is_blank = |row: &Drawn| row.record.values().all(String::is_empty);
    sheet.rows.iter().map(drawn).filter(|row| !is_blank(row)).collect()
}

impl Drawn {
    /// A column that is empty in one reading may be missing from another.
    pub fn content(&self) -> Vec<(&String, &String)> {
        self.record.iter().filter(|(_, cell)| !cell.is_empty()).collect()
    }

    /// Whether it is that row, and not only one that reads alike.
    pub fn is(&self, other: &Self) -> bool {
        self.index == other.index && self.content() == other.content()
    }
}

/// After a scroll, which leaves some of the earlier rows drawn. `None` if rows have been skipped.
pub(super) fn after_scrolling(before: &[Drawn], now: &[Drawn]) -> Option<Vec<Drawn>> {
    let (Some(last), Some(first)) = (before.last(), now.first()) else { return Some(now.to_vec()) };
    let beyond =
        |is_new: &dyn Fn(&Drawn) -> bool| now.iter().filter(|row| is_new(row)).cloned().collect();
    if let (Some(read), Some(start)) = (last.index, first.index) {
        return (start <= read + 1).then(|| beyond(&|row| row.index > last.index));
    }
    // Rows of unequal height are measured as they are drawn, which shifts them.
    let is_sole =
        |rows: &[Drawn]| rows.iter().filter(|it| it.content() == last.content()).count() == 1;
    if is_sole(before) && is_sole(now) {
        let read = now.iter().position(|row| row.content() == last.content())?;
        return Some(now[read + 1..].to_vec());
    }
    (first.top <= last.top).then(|| beyond(&|row| row.top > last.top + 1))
}

/// Of a further page. A record that was added meanwhile pushes an earlier row onto it.
pub(super) fn without_repeats(before: &[Drawn], mut now: Vec<Drawn>) -> Vec<Drawn> {
    let records = || before.iter().map(|row| &row.record);
    let mut names = before.first().into_iter().flat_map(|row| row.record.keys());
    let is_an_identifier =
        |name: &str| normalize(name).rsplit(' ').next().is_some_and(|it| IDENTIFIERS.contains(&it));
    if before.len() > 1 && names.any(|name| is_an_identifier(name) && identifies(name, records())) {
        let read = HashSet::<_>::from_iter(before.iter().map(Drawn::content));
        now.retain(|row| !read.contains(&row.content()));
    }
    now
}

/// Whether each record has a cell of its own in that column.
pub(crate) fn identifies<'a>(column: &str, mut records: impl Iterator<Item = &'a Record>) -> bool {
    let mut seen = HashSet::new();
    records.all(|record| record.get(column).is_some_and(|it| !it.is_empty() && seen.insert(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows of one letter each, ten pixels high.
    fn rows(column: &str, letters: &str, first: i64) -> Vec<Drawn> {
        let row = |(letter, at): (char, i64)| {
            let record = Record::from([(column.to_owned(), letter.to_string())]);
            Drawn { record, index: None, top: at * 10 }
        };
        letters.chars().zip(first..).map(row).collect()
    }

    fn letters(rows: Vec<Drawn>) -> String {
        rows.into_iter().flat_map(|row| row.record.into_values()).collect()
    }

    #[test]
    fn a_scroll_misses_and_doubles_no_row() {
        let after =
            |before, now, first| after_scrolling(&rows("A", before, 0), &rows("A", now, first));
        assert_eq!(after("abc", "bcde", 1).map(letters).as_deref(), Some("de"));
        assert_eq!(after("abc", "bcde", 5).map(letters).as_deref(), Some("de"));
        assert_eq!(after("aaa", "aaaa", 1).map(letters).as_deref(), Some("aa"));
        assert!(after("abc", "efg", 4).is_none());
    }

    #[test]
    fn a_row_on_two_pages_is_one_only_if_it_has_an_identifier() {
        let kept =
            |column| letters(without_repeats(&rows(column, "abc", 0), rows(column, "cde", 0)));
        assert_eq!([kept("Order number"), kept("Drink")], ["de", "cde"]);
    }
}
