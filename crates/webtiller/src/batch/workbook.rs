//! Reads the rows of an xlsx file.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use super::input::{MAX_CELLS, header_in};
use crate::table::Row;
use crate::{Error, Result};

/// A small file can unpack to any size.
const MAX_TEXT_BYTES: usize = 512 << 20;
/// Above the 255 characters that Excel allows. A longer format is not read, as it would be for each cell.
const MAX_FORMAT_BYTES: usize = 1024;

/// Of the one sheet that has the wanted columns.
pub(super) fn rows_in(bytes: &[u8], wanted: &[&String]) -> Result<Vec<Row>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let shown =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let (mut sheets, mut size) = (Vec::new(), Size::default());
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let rows = rows_of(&mut workbook, &name, &mut size)?;
        sheets.extend((!rows.is_empty()).then_some((name, rows)));
    }
    if sheets.iter().any(|(_, rows)| header_in(rows, wanted).is_some()) {
        sheets.retain(|(_, rows)| header_in(rows, wanted).is_some());
        if let [(one, _), (other, _), ..] = sheets.as_slice() {
            return Err(Error::invalid(format!(
                "the sheets {one:?} and {other:?} both have the columns; hide or remove one"
            )));
        }
    }
    Ok(sheets.into_iter().next().map(|(_, rows)| rows).unwrap_or_default())
}

fn damaged(error: XlsxError) -> Error {
    Error::invalid(format!("it is not a readable workbook ({error}); save it as xlsx or CSV"))
}

/// Of all the sheets so far.
#[derive(Default)]
struct Size {
    cells: usize,
    text_bytes: usize,
}

impl Size {
    fn put(&mut self, row: &mut Row, column: usize, text: String) -> Result<()> {
        self.cells += column.saturating_sub(row.len()) + 1;
        self.text_bytes += text.len();
        if self.cells > MAX_CELLS || self.text_bytes > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!(
                "it has over {MAX_CELLS} cells, or 512 MiB of text; split it"
            )));
        }
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
        Ok(())
    }
}

/// The rows that are not empty.
fn rows_of(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str, size: &mut Size) -> Result<Vec<Row>> {
    let mut lines = BTreeMap::<u32, Row>::new();
    {
        // Cell by cell, since one in a far corner would make a range of billions.
        let Ok(mut cells) = workbook.worksheet_cells_reader(sheet) else { return Ok(Vec::new()) };
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let format = format.filter(|format| format.format_code.len() <= MAX_FORMAT_BYTES);
            let text = text_of(cell.get_value(), format.map_or("", |format| &format.format_code));
            let (line, column) = cell.get_position();
            if !text.is_empty() {
                size.put(lines.entry(line).or_default(), column as usize, text)?;
            }
        }
    }
    // A cell that is merged over several rows is stored only in the first.
    for area in workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)? {
        let ((top, column), bottom) = (area.start, area.end.0);
        let first = lines.get(&top).and_then(|row| row.get(column as usize));
        let Some(text) = first.filter(|_| bottom > top).cloned() else { continue };
        for (_, row) in lines.range_mut(top + 1..=bottom) {
            size.put(row, column as usize, text.clone())?;
        }
    }
    // A workbook has no short rows, as text has, but only empty cells.
    lines.values_mut().filter(|row| row.len() == 1).for_each(|row| row.push(String::new()));
    Ok(lines.into_values().collect())
}

/// A spreadsheet shows 15 digits, and so 0.3 for 0.1 + 0.2.
fn figures(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

/// A whole number in a format for codes, such as `00000`, `000-00-0000` or `"SKU-"0000`.
fn as_code(digits: &str, format: &str) -> Option<String> {
    let (mut marks, mut is_quoted) = (format.chars(), false);
    // `None` is a digit's place.
    let mut places = Vec::new();
    while let Some(mark) = marks.next() {
        match mark {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => places.push(Some(mark)),
            '\\' => places.push(Some(marks.next()?)),
            '0' => places.push(None),
            '-' | ' ' => places.push(Some(mark)),
            _ => return None,
        }
    }
    // `0" kg"` gives a unit to an amount.
    let width = places.iter().filter(|place| place.is_none()).count();
    if width < digits.len().max(2) || !digits.bytes().all(|each| each.is_ascii_digit()) {
        return None;
    }
    let mut padded = std::iter::repeat_n('0', width - digits.len()).chain(digits.chars());
    places.into_iter().map(|place| place.or_else(|| padded.next())).collect()
}

/// A sign that is quoted or escaped is only shown, and does not scale the number.
fn is_percentage(format: &str) -> bool {
    let mut unquoted = format.split('"').step_by(2);
    unquoted
        .any(|part| part.match_indices('%').any(|(at, _)| !part[..at].ends_with(['\\', '_', '*'])))
}

/// Of a number's format, only what changes its sense is kept. Nothing is rounded away.
fn text_of(cell: &DataRef, format: &str) -> String {
    match cell {
        DataRef::Bool(flag) => flag.to_string().to_uppercase(),
        DataRef::Float(number) if is_percentage(format) => figures(number * 100.0) + "%",
        DataRef::Float(number) => {
            let plain = figures(*number);
            as_code(&plain, format).unwrap_or(plain)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let hour = match time.is_duration() {
                true => ((time.as_f64() * 86_400.0).round() / 3600.0) as u64,
                false => hour.into(),
            };
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}")
                + &if second > 0 { format!(":{second:02}") } else { String::new() };
            match time.as_f64() {
                days if days < 1.0 || time.is_duration() => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}
