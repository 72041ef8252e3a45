//! Reads the rows of an xlsx file.

mod cell;
mod marks;

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Reader, SheetVisible, Xlsx};
use marks::Marks;
use rust_xlsxwriter::utility::row_col_to_cell;

use super::input::{MAX_CELLS, header_in};
use crate::table::Row;
use crate::{Error, Result};
use webtiller_core::text::alphanumeric;

/// A small file can unpack to any size.
const MAX_TEXT_BYTES: usize = 512 << 20;
/// Above the 255 characters that Excel allows. A longer format is not read, as it would be for each cell.
const MAX_FORMAT_BYTES: usize = 1024;

/// The rows that are not empty. Lines and columns count from 0.
#[derive(Default)]
struct Sheet {
    name: String,
    lines: Vec<u32>,
    rows: Vec<Row>,
    /// Why a cell cannot be typed.
    faults: Vec<((u32, u32), String)>,
}

/// Of the one sheet that has the wanted columns, without those that a filter hides.
pub(super) fn rows_in(
    bytes: &[u8],
    placeholders: &[String],
    wanted: &[&String],
) -> Result<Vec<Row>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let shown =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let (mut sheets, mut size) = (Vec::new(), Size::default());
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        sheets.push(read(&mut workbook, name, &mut size)?);
    }
    sheets.retain(|sheet| !sheet.rows.is_empty());
    if sheets.iter().any(|sheet| header_in(&sheet.rows, wanted).is_some()) {
        sheets.retain(|sheet| header_in(&sheet.rows, wanted).is_some());
        if let [Sheet { name: one, .. }, Sheet { name: other, .. }, ..] = sheets.as_slice() {
            return Err(Error::invalid(format!(
                "the sheets {one:?} and {other:?} both have the columns; hide or remove one"
            )));
        }
    }
    let Some(sheet) = sheets.into_iter().next() else { return Ok(Vec::new()) };
    let marks = Marks::of(bytes, &sheet.name)?;
    sheet.shown_rows(&marks, placeholders, wanted)
}

impl Sheet {
    fn shown_rows(
        self,
        marks: &Marks,
        placeholders: &[String],
        wanted: &[&String],
    ) -> Result<Vec<Row>> {
        let is_a_column = |name: &String| {
            placeholders.iter().any(|each| alphanumeric(each) == alphanumeric(name))
        };
        let at = header_in(&self.rows, wanted)
            .or_else(|| self.rows.iter().position(|row| row.iter().any(is_a_column)))
            .unwrap_or(0);
        let (top, header) = (self.lines[at], &self.rows[at]);
        let is_data = |line: u32| line > top && !marks.is_filtered_out(line);
        let hidden =
            self.lines.iter().filter(|line| is_data(**line) && marks.hidden.contains(line));
        let hidden: Vec<_> =
            hidden.take(10).map(|line| (u64::from(*line) + 1).to_string()).collect();
        if !hidden.is_empty() {
            return Err(Error::invalid(format!(
                "the sheet has hidden rows that no filter explains ({}); show them, delete them, or filter them out",
                hidden.join(", ")
            )));
        }
        let no_value =
            "has a formula with no stored value; open the workbook in a spreadsheet, and save it";
        let faults = self.faults.iter().map(|(place, fault)| (place, fault.as_str()));
        let is_used = |(line, column): (u32, u32)| {
            is_data(line) && header.get(column as usize).is_some_and(is_a_column)
        };
        let faults = marks.uncalculated.iter().map(|place| (place, no_value)).chain(faults);
        if let Some(((line, column), fault)) =
            faults.filter(|(place, _)| is_used(**place)).min_by_key(|(place, _)| **place)
        {
            let cell = row_col_to_cell((*line).min(u32::MAX - 1), (*column).min(16_383) as u16);
            return Err(Error::invalid(format!("the cell {cell} {fault}")));
        }
        let rows = self.lines.iter().zip(self.rows);
        Ok(rows.filter(|(line, _)| !marks.is_filtered_out(**line)).map(|(_, row)| row).collect())
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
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

fn read(workbook: &mut Xlsx<Cursor<&[u8]>>, name: String, size: &mut Size) -> Result<Sheet> {
    let (mut lines, mut faults) = (BTreeMap::<u32, Row>::new(), Vec::new());
    {
        // Cell by cell, since one in a far corner would make a range of billions.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else {
            return Ok(Sheet::default());
        };
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let format = format.filter(|format| format.format_code.len() <= MAX_FORMAT_BYTES);
            let text =
                cell::text_of(cell.get_value(), format.map_or("", |format| &format.format_code));
            let (line, column) = cell.get_position();
            faults.extend(
                cell::fault_of(cell.get_value(), &text).map(|fault| ((line, column), fault)),
            );
            if !text.is_empty() {
                size.put(lines.entry(line).or_default(), column as usize, text)?;
            }
        }
    }
    // A cell that is merged over several rows is stored only in the first.
    for area in workbook.merge_cells_by_sheet_name(&name).map_err(damaged)? {
        let ((top, column), bottom) = (area.start, area.end.0);
        let first = lines.get(&top).and_then(|row| row.get(column as usize));
        let Some(text) = first.filter(|_| bottom > top).cloned() else { continue };
        for (_, row) in lines.range_mut(top + 1..=bottom) {
            size.put(row, column as usize, text.clone())?;
        }
    }
    // A workbook has no short rows, as text has, but only empty cells.
    lines.values_mut().filter(|row| row.len() == 1).for_each(|row| row.push(String::new()));
    let (lines, rows) = lines.into_iter().unzip();
    Ok(Sheet { name, lines, rows, faults })
}
