//! Reads the rows, and binds their columns to the job's placeholders.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::refused;
use super::stray_rows::fault_in;
use crate::table::{self, Row, filled};
use crate::{Error, Result};
use webtiller_core::in_range;
use webtiller_core::placeholder::Variables;
use webtiller_core::text::{alphanumeric, clipped, decoded};

const MAX_FILE_BYTES: u64 = 512 << 20;
const MAX_COLUMNS: usize = 1000;
/// With the empty ones, since each row of the output has every column.
pub(super) const MAX_CELLS: usize = 20_000_000;
const OLD_OFFICE_FILE: &[u8] = b"\xD0\xCF\x11\xE0";
/// The header is sought among this many rows.
const MAX_TITLE_ROWS: usize = 20;

pub(super) struct Table {
    pub header: Row,
    rows: Vec<Row>,
    /// The column of each placeholder that has one.
    columns: Vec<(String, usize)>,
}

/// The first row that names every wanted column.
pub(super) fn header_in(rows: &[Row], wanted: &[&String]) -> Option<usize> {
    let names_all = |row: &Row| {
        let keys: IndexSet<_> = row.iter().map(|cell| alphanumeric(cell)).collect();
        wanted.iter().all(|name| keys.contains(&alphanumeric(name)))
    };
    let found = rows.iter().take(MAX_TITLE_ROWS).position(names_all).filter(|_| !wanted.is_empty());
    // One word proves little: below a row as wide as its own, it may be data.
    found.filter(|at| {
        wanted.len() > 1
            || filled(&rows[*at]) == 1 && *at < 2
            || rows[..*at].iter().all(|above| filled(above) < filled(&rows[*at]))
    })
}

impl Table {
    /// `is_given` tells a placeholder that needs no column.
    pub fn read(
        path: &Path,
        placeholders: &[String],
        is_given: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(Error::file(path, "read", "it is over 512 MiB"));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, "read", error))?;
        let wanted: Vec<_> = placeholders.iter().filter(|name| !is_given(name)).collect();
        let table = rows_in(&bytes, placeholders, &wanted)
            .and_then(|rows| Self::of(rows, placeholders, &wanted));
        table.map_err(|error| refused(format!("{}: {error}", path.display())))
    }

    fn of(mut rows: Vec<Row>, placeholders: &[String], wanted: &[&String]) -> Result<Self> {
        rows.retain(|row| filled(row) > 0);
        match header_in(&rows, wanted) {
            Some(titles) => drop(rows.drain(..titles)),
            None => rows = table::from_header(rows),
        }
        if rows.len() < 2 {
            return Err(Error::invalid(
                "it has no rows below a header; check that it is the right file",
            ));
        }
        let header: Row = rows.remove(0).iter().map(|name| name.trim().to_owned()).collect();
        require_size(header.len(), rows.len())?;
        let mut columns = Vec::new();
        for name in placeholders {
            match column_for(name, &header)? {
                Some(index) => columns.push((name.clone(), index)),
                None if wanted.contains(&name) => return Err(no_column(name, &header, &rows)),
                None => {}
            }
        }
        if columns.is_empty() {
            return Err(Error::invalid(
                "no column fills a {{placeholder}}, so every row would do the same; put one in the flow or the task",
            ));
        }
        let used: Vec<_> = columns.iter().map(|(_, column)| *column).collect();
        match (1..=rows.len()).find_map(|row| Some((row, fault_in(&header, &rows, &used, row)?))) {
            Some((row, fault)) => Err(Error::invalid(format!(
                "below the header, and without empty rows, row {row} {fault}"
            ))),
            None => Ok(Self { header: table::unique_names(header), rows, columns }),
        }
    }

    /// The placeholders that columns fill.
    pub fn bound_names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().map(|(name, _)| name)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    fn cell(&self, row: usize, column: usize) -> String {
        self.rows[row - 1].get(column).cloned().unwrap_or_default()
    }

    pub fn input(&self, row: usize) -> IndexMap<String, String> {
        let names = self.header.iter().enumerate();
        names.map(|(column, name)| (name.clone(), self.cell(row, column))).collect()
    }

    pub fn variables(&self, row: usize) -> Variables {
        self.columns.iter().map(|(name, column)| (name.clone(), self.cell(row, *column))).collect()
    }

    /// Of its cells, so that saving the file again does not change it.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        (1..=self.len())
            .for_each(|row| hash.update(serde_json::json!(self.input(row)).to_string()));
        format!("{:x}", hash.finalize())
    }
}

fn require_size(columns: usize, rows: usize) -> Result<()> {
    in_range("the number of columns", columns, 0, MAX_COLUMNS)?;
    in_range("the number of cells", columns * rows, 0, MAX_CELLS)
}

fn column_for(name: &str, header: &Row) -> Result<Option<usize>> {
    let wanted = alphanumeric(name);
    let mut fitting: Vec<_> =
        header.iter().zip(0..).filter(|(each, _)| alphanumeric(each) == wanted).collect();
    // "Amount" outranks "Amount %".
    let is_bare =
        |each: &str| each.chars().all(|each| each.is_alphanumeric() || " _-".contains(each));
    if fitting.iter().any(|(each, _)| is_bare(each)) {
        fitting.retain(|(each, _)| is_bare(each));
    }
    match fitting[..] {
        [(one, _), (other, _), ..] => Err(Error::invalid(format!(
            "several columns could fill {{{{{name}}}}}; rename {one:?} or {other:?}"
        ))),
        _ => Ok(fitting.first().map(|(_, index)| *index)),
    }
}

fn no_column(name: &str, header: &Row, rows: &[Row]) -> Error {
    let mut top_cells = rows.iter().take(MAX_TITLE_ROWS).flatten();
    if top_cells.any(|cell| alphanumeric(cell) == alphanumeric(name)) {
        return Error::invalid(format!(
            "it is unclear which row is the header; remove the rows above the one that names {name:?}"
        ));
    }
    Error::invalid(format!(
        "no column fills {{{{{name}}}}} (it has {}); rename one, or give it as a variable or a secret",
        clipped(&header.join(", "), 300)
    ))
}

#[cfg_attr(not(feature = "xlsx"), expect(unused_variables))]
fn rows_in(bytes: &[u8], placeholders: &[String], wanted: &[&String]) -> Result<Vec<Row>> {
    if bytes.starts_with(b"PK\x03\x04") {
        #[cfg(feature = "xlsx")]
        return super::workbook::rows_in(bytes, placeholders, wanted);
        #[cfg(not(feature = "xlsx"))]
        return Err(Error::invalid("this build reads no workbooks; save it as CSV"));
    }
    if bytes.starts_with(OLD_OFFICE_FILE) {
        return Err(Error::invalid(
            "it is an old .xls workbook, or is locked with a password; save it as xlsx without one",
        ));
    }
    let text = decoded(bytes);
    if text.trim_start().starts_with("{\"") || text.trim_start().starts_with("{ ") {
        return json_lines(&text, wanted);
    }
    if text.trim_start().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) {
        return Err(Error::invalid("it is a JSON array; give one object on each line, or CSV"));
    }
    let headed = table::SEPARATORS.iter().filter_map(|separator| {
        let start: Vec<_> = table::rows(&text, *separator).take(MAX_TITLE_ROWS).collect();
        header_in(&start, wanted).map(|at| (start[at].len(), *separator))
    });
    // The header that names the wanted columns also tells the separator.
    match headed.rev().max_by_key(|(width, _)| *width) {
        Some((_, separator)) => table::cells(&text, separator),
        None => table::read(&text),
    }
}

/// A number keeps its spelling.
fn json_lines(text: &str, wanted: &[&String]) -> Result<Vec<Row>> {
    let mut names = IndexSet::new();
    let mut rows = vec![Row::new()];
    for (line, number) in text.lines().zip(1usize..).filter(|(line, _)| !line.trim().is_empty()) {
        let faulty = |fault: String| Error::invalid(format!("line {number} {fault}"));
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(line).map_err(|error| {
            faulty(format!("is not a JSON object ({error}); give one on each line"))
        })?;
        let has = |name: &str| fields.keys().any(|field| alphanumeric(field) == alphanumeric(name));
        if let Some(name) = wanted.iter().find(|name| !has(name)) {
            return Err(faulty(format!("has no {name:?}; give it, or null to leave it empty")));
        }
        let mut row = Row::new();
        for (name, value) in fields {
            let column = names.insert_full(name).0;
            require_size(names.len(), rows.len())?;
            row.resize(row.len().max(column + 1), String::new());
            row[column] = serde_json::from_str::<Option<String>>(value.get())
                .map_or_else(|_| value.get().to_owned(), Option::unwrap_or_default);
        }
        rows.push(row);
    }
    rows.iter_mut().for_each(|row| row.resize(names.len(), String::new()));
    rows[0] = names.into_iter().collect();
    Ok(rows)
}
