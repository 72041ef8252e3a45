//! Reads the rows of an xlsx file.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetVisible, Xlsx};

use super::input::{MAX_CELLS, header_in};
use crate::table::Row;
use crate::{Error, Result};

/// A small file can unpack to any size.
const MAX_TEXT_BYTES: usize = 512 << 20;

/// Of the one sheet that has the wanted columns.
pub(super) fn rows_in(bytes: &[u8], wanted: &[&String]) -> Result<Vec<Row>> {
    let damaged = |error| {
        Error::invalid(format!("it is not a readable workbook ({error}); save it as xlsx or CSV"))
    };
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let shown =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let (mut sheets, mut size, mut text_bytes) = (Vec::new(), 0, 0);
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        // Cell by cell, since one in a far corner would make a range of billions.
        let Ok(mut cells) = workbook.worksheet_cells_reader(&name) else { continue };
        let (mut rows, mut last): (Vec<Row>, _) = (Vec::new(), None);
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let ((line, column), text) = (cell.get_position(), text_of(cell.get_value()));
            if text.is_empty() {
                continue;
            }
            rows.extend((last.replace(line) != Some(line)).then(Row::new));
            let Some(row) = rows.last_mut() else { continue };
            let padding = (column as usize).saturating_sub(row.len());
            size += padding + 1;
            text_bytes += text.len();
            if size > MAX_CELLS || text_bytes > MAX_TEXT_BYTES {
                return Err(Error::invalid(format!(
                    "it has over {MAX_CELLS} cells, or 512 MiB of text; split it"
                )));
            }
            row.extend(std::iter::repeat_n(String::new(), padding).chain([text]));
        }
        // A workbook has no short rows, as text has, but only empty cells.
        rows.iter_mut().filter(|row| row.len() == 1).for_each(|row| row.push(String::new()));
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

fn text_of(cell: &DataRef) -> String {
    match cell {
        DataRef::Bool(flag) => flag.to_string().to_uppercase(),
        // A spreadsheet shows 15 digits, and so 0.3 for 0.1 + 0.2.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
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
