//! Tables as people really save them, and as spreadsheets can safely open them.

use std::borrow::Cow;
use std::collections::HashSet;

use indexmap::IndexSet;
use regex::Regex;
use serde_json::Value;
use webtiller_core::text::as_text;

use crate::{Error, Result};

pub(crate) type Row = Vec<String>;

/// Without it, Excel reads a CSV file in the system's old encoding.
pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";
pub(crate) const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The separator and the header are told from this many rows.
const SAMPLE_ROWS: usize = 50;

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(separator);
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

pub(crate) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    records(text, separator).map(|row| row.iter().map(str::to_owned).collect())
}

pub(crate) fn split(text: &str, separator: u8) -> Vec<Row> {
    rows(text, separator).collect()
}

/// A quote that is left open swallows the rows after it, up to the next quote or the end. A cell
/// with a line break that was meant stands in the text just as it would be written.
fn require_closed_quotes(text: &str, separator: u8) -> Result<()> {
    for (record, number) in records(text, separator).zip(1..) {
        let start = record.position().and_then(|place| usize::try_from(place.byte()).ok());
        let mut rest = start.and_then(|start| text.get(start..)).unwrap_or_default();
        for cell in record.iter().filter(|cell| cell.contains(['\n', '\r'])) {
            let written = format!("\"{}\"", cell.replace('"', "\"\""));
            (_, rest) = rest.split_once(&written).ok_or_else(|| {
                Error::invalid(format!(
                    "a quote in record {number} is never closed; close it, or double it"
                ))
            })?;
        }
    }
    Ok(())
}

/// The rows that are not empty, as their writer meant them.
pub(crate) fn cells(text: &str, separator: u8) -> Result<Vec<Row>> {
    let text = &without_spacing(text, separator);
    require_closed_quotes(&format!("{text}\n"), separator)?;
    let mut rows = split(text, separator);
    rows.retain(|row| filled(row) > 0 && !is_fence(row));
    if let Some(rule) = rows.iter().position(is_rule).filter(|_| separator == b'|') {
        rows.remove(rule);
        rows.iter_mut().flatten().for_each(|cell| *cell = cell.trim().to_owned());
    }
    Ok(unescaped(rows))
}

/// Without the apostrophes that kept cells from being formulas.
pub(crate) fn unescaped(mut rows: Vec<Row>) -> Vec<Row> {
    for cell in
        rows.iter_mut().flatten().filter(|cell| cell.strip_prefix('\'').is_some_and(is_formula))
    {
        cell.remove(0);
    }
    rows
}

/// A header of "a, b" shows that a space belongs to the separator, where it would hide a quote.
fn without_spacing(text: &str, separator: u8) -> Cow<'_, str> {
    let header = rows(text, separator).find(|row| filled(row) > 1);
    let is_spaced =
        header.is_some_and(|header| header[1..].iter().all(|name| name.starts_with(' ')));
    let start_of_cell = format!(r#"(?m)(?:(\x{separator:02x}) ?|^)("(?:[^"]|"")*")?"#);
    match is_spaced.then(|| Regex::new(&start_of_cell)) {
        Some(Ok(start)) => start.replace_all(text, "$1$2"),
        _ => text.into(),
    }
}

/// What surrounds a table that was pasted from Markdown.
fn is_fence(row: &Row) -> bool {
    matches!(&row[..], [only] if only.starts_with("```"))
}

/// The line below a Markdown table's header.
fn is_rule(row: &Row) -> bool {
    row.iter().all(|cell| cell.trim_matches([' ', ':', '-']).is_empty())
        && row.iter().any(|cell| cell.contains("---"))
}

pub(crate) fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

/// The header and then the rows, whatever the separator, without a title or empty rows.
pub(crate) fn read(text: &str) -> Result<Vec<Row>> {
    // Excel's way to name the separator.
    let named = text
        .strip_prefix("sep=")
        .and_then(|rest| Some((rest.bytes().next()?, rest.split_once('\n')?.1)));
    let (separator, text) =
        named.map_or_else(|| separator_of(text).map(|found| (found, text)), Ok)?;
    cells(text, separator).map(from_header)
}

/// The one that gives the most rows the same width of two cells or more.
fn separator_of(text: &str) -> Result<u8> {
    let fit = |separator: u8| {
        let sample = from_header(
            rows(text, separator).filter(|row| filled(row) > 0).take(SAMPLE_ROWS).collect(),
        );
        let width = sample.first().map_or(0, Vec::len);
        let alike = sample.iter().filter(|row| row.len() == width).count();
        (if width > 1 { alike } else { 0 }, width)
    };
    let mut fits = SEPARATORS.map(|separator| (fit(separator), separator));
    fits.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    match fits {
        [(best, one), (next, other), ..] if best == next && best.0 > 0 => {
            Err(Error::invalid(format!(
                "the cells could be separated by {:?} or by {:?}; put sep={} on the first line",
                one as char, other as char, one as char
            )))
        }
        [((0, _), _), ..] => Ok(b','),
        [(_, separator), ..] => Ok(separator),
    }
}

/// Drops empty rows, and the title rows, which fill one cell where most rows fill more.
pub(crate) fn from_header(mut rows: Vec<Row>) -> Vec<Row> {
    rows.retain(|row| filled(row) > 0);
    let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
    let titles = sample.iter().take_while(|row| filled(row) == 1).count();
    let wide = sample.iter().filter(|row| filled(row) > 1).count();
    if wide >= 2 && wide * 2 >= sample.len() - titles {
        rows.drain(..titles);
    }
    rows
}

/// A blank or repeated header gets its column's number.
pub(crate) fn unique_names(header: Row) -> Row {
    let mut taken = HashSet::new();
    let name = |(index, header): (usize, String)| {
        let mut name = header.trim().to_owned();
        while name.is_empty() || !taken.insert(name.clone()) {
            name = format!("{name}_{}", index + 1);
        }
        name
    };
    header.into_iter().enumerate().map(name).collect()
}

/// An object for each row after the first.
pub(crate) fn as_records(rows: Vec<Row>) -> Vec<Value> {
    let width = rows.iter().map(Vec::len).max().unwrap_or_default();
    let mut rows = rows
        .into_iter()
        .map(|row| row.into_iter().chain(std::iter::repeat(String::new())).take(width));
    let names = unique_names(rows.next().into_iter().flatten().collect());
    rows.map(|row| names.iter().cloned().zip(row).collect()).collect()
}

/// Null is an empty cell.
pub(crate) fn cell_text(cell: &Value) -> String {
    if cell.is_null() { String::new() } else { as_text(cell) }
}

/// Takes a list of objects, or of lists.
pub(crate) fn from_json(rows: &Value) -> Option<Vec<Row>> {
    let rows = rows.as_array()?;
    if let Some(lists) = rows.iter().map(Value::as_array).collect::<Option<Vec<_>>>() {
        return Some(lists.iter().map(|row| row.iter().map(cell_text).collect()).collect());
    }
    let records = rows.iter().map(Value::as_object).collect::<Option<Vec<_>>>()?;
    let names: IndexSet<&String> = records.iter().flat_map(|record| record.keys()).collect();
    let cells = rows.iter().map(|row| names.iter().map(|name| cell_text(&row[name])).collect());
    Some([names.iter().map(ToString::to_string).collect()].into_iter().chain(cells).collect())
}

/// The CSV of a list of objects, or of lists.
pub fn csv_of(rows: &Value) -> Option<String> {
    Some(from_json(rows)?.iter().map(|row| line(row)).collect())
}

/// A negative amount is left as it is. A phone number would be worked out as a sum, or lose its plus.
pub(crate) fn is_formula(cell: &str) -> bool {
    let is_amount = |rest: &str| {
        !rest.contains(|each: char| each.is_alphabetic() || "|!=@+-*/^&(".contains(each))
    };
    let is_scientific = |rest: &str| rest.parse::<f64>().is_ok_and(f64::is_finite);
    cell.trim_start().starts_with(['=', '+', '-', '@'])
        && !cell.strip_prefix('-').is_some_and(|rest| is_amount(rest) || is_scientific(rest))
}

/// One line of CSV. A cell that a spreadsheet would run as a formula gets an apostrophe.
pub(crate) fn line(row: &[String]) -> String {
    let written = |cell: &String| {
        let cell = if is_formula(cell) { format!("'{cell}") } else { cell.clone() };
        // Every separator is quoted, so that no reader can take it for the file's own.
        let needs_quotes =
            cell.bytes().any(|each| SEPARATORS.contains(&each) || b"\"\r\n".contains(&each));
        if needs_quotes || row == [""] {
            format!("\"{}\"", cell.replace('"', "\"\""))
        } else {
            cell
        }
    };
    row.iter().map(written).collect::<Vec<_>>().join(",") + "\n"
}

/// CSV that is added to a file with that start and end, with an apostrophe before each formula.
pub(crate) fn escaped(added: &str, [start, end]: [String; 2]) -> String {
    let sample = if start.contains('\n') { start } else { start + added };
    let separator = char::from(separator_of(&sample).unwrap_or(b','));
    // The added text may go on with a line, or with a cell.
    let begun = end.rsplit('\n').next().unwrap_or_default();
    let text = format!("{begun}{added}");
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while at < text.len() {
        let cell = first_cell(&text[at..], separator);
        let inner = cell.trim_start_matches('\u{feff}');
        let inner = inner.strip_prefix('"').unwrap_or(inner);
        if is_formula(inner.trim_end_matches([separator, '"', '\r', '\n']))
            && let Some(place) = (at + cell.len() - inner.len()).checked_sub(begun.len())
        {
            out.extend([&added[copied..place], "'"]);
            copied = place;
        }
        at += cell.len();
    }
    out + &added[copied..]
}

/// With the character that ends it. A quote counts only in a cell that begins with one.
fn first_cell(text: &str, separator: char) -> &str {
    let (has_quotes, mut is_open) = (text.starts_with('"'), false);
    let ends_it = |each: char| {
        is_open ^= has_quotes && each == '"';
        !is_open && [separator, '\r', '\n'].contains(&each)
    };
    text.split_inclusive(ends_it).next().unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cell_that_would_be_a_formula_is_escaped() {
        for (before, added, expected) in [
            ("", "a,b\n=1,-2\r\n\"@x\",\"é,\n=y\"", "a,b\n'=1,-2\r\n\"'@x\",\"é,\n=y\""),
            ("", "\u{feff}=a,5\" nail,+b,'=c", "\u{feff}'=a,5\" nail,'+b,'=c"),
            ("a;b\n", "-5;=x,y\n", "-5;'=x,y\n"),
            ("a,b\n2024", "-05-01,", "-05-01,"),
            ("a,b\nc,\"", "=1", "'=1"),
        ] {
            assert_eq!(escaped(added, [before.into(), before.into()]), expected);
        }
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        let clean = read("name,price\nTea,\"1,50\"\nRice,002\n");
        assert_eq!(clean.as_ref().map(|rows| rows[1][1].as_str()), Ok("1,50"));
        for saved in [
            "name;price\r\nTea;1,50\r\n;\r\nRice;002",
            "Prices, in May\n\nname\tprice\nTea\t1,50\nRice\t002\n",
            "Prices;\nname;price\nTea;1,50\nRice;002\n\n",
            "```csv\nname; price\nTea; \"1,50\"\nRice; 002\n```",
            "name, price\nTea, \"1,50\"\nRice, 002",
            "sep=|\nname|price\nTea|1,50\nRice|002",
        ] {
            assert_eq!(read(saved), clean, "{saved:?}");
        }
        assert!(read("a,b;c\nd,e;f").is_err());
    }
}
