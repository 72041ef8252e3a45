//! Writes records to a file, and keeps none of them in memory.
//!
//! A later page may bring a column that the header must have, so the rows wait in a scratch file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde_json::json;
use tempfile::NamedTempFile;

use super::Record;
use crate::table::{self, BYTE_ORDER_MARK, Row};
use crate::{Error, Result};

#[derive(Clone, Copy)]
enum Format {
    JsonLines,
    Csv,
    #[cfg(feature = "xlsx")]
    Workbook,
}

pub(super) struct Export {
    path: PathBuf,
    format: Format,
    columns: IndexSet<String>,
    /// A JSON list of cells on each line.
    scratch: BufWriter<File>,
    pub count: usize,
}

impl Export {
    pub fn new(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str().unwrap_or_default() {
            "csv" => Format::Csv,
            "jsonl" | "ndjson" => Format::JsonLines,
            #[cfg(feature = "xlsx")]
            "xlsx" => Format::Workbook,
            _ => {
                let advice = "give a .csv, .xlsx or .jsonl file";
                return Err(Error::invalid(format!(
                    "{} cannot be the output; {advice}",
                    path.display()
                )));
            }
        };
        if path.with_added_extension("journal").exists() {
            let path = path.display();
            return Err(Error::invalid(format!("{path} has a batch's results; give a new name")));
        }
        let unwritten = |error| Error::file(path, "written", error);
        let path = std::path::absolute(path).map_err(unwritten)?;
        let scratch = tempfile::tempfile_in(path.with_file_name("")).map_err(unwritten)?;
        Ok(Self {
            path,
            format,
            columns: IndexSet::new(),
            scratch: BufWriter::new(scratch),
            count: 0,
        })
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        let mut row = Row::new();
        for (name, cell) in record {
            let at = self.columns.insert_full(name).0;
            row.resize(row.len().max(at + 1), String::new());
            row[at] = cell;
        }
        self.count += 1;
        writeln!(self.scratch, "{}", json!(row))
            .map_err(|it| Error::file(&self.path, "written", it))
    }

    /// `header` serves a list that has no rows.
    pub fn finish(&mut self, header: &[String]) -> Result<()> {
        self.columns.extend(header.iter().filter(|_| self.count == 0).cloned());
        self.write().map_err(|error| Error::file(&self.path, "written", error))
    }

    fn write(&mut self) -> io::Result<()> {
        self.scratch.rewind()?;
        let header = Row::from_iter(self.columns.iter().cloned());
        let rows = BufReader::new(self.scratch.get_ref()).lines().map(|line| {
            let mut row: Row = serde_json::from_str(&line?)?;
            row.resize(header.len(), String::new());
            io::Result::Ok(row)
        });
        let mut draft = BufWriter::new(NamedTempFile::new_in(self.path.with_file_name(""))?);
        match self.format {
            Format::JsonLines => {
                for row in rows {
                    writeln!(
                        draft,
                        "{}",
                        json!(Record::from_iter(header.iter().cloned().zip(row?)))
                    )?;
                }
            }
            Format::Csv => {
                write!(draft, "{BYTE_ORDER_MARK}{}", table::line(&header))?;
                for row in rows {
                    draft.write_all(table::line(&row?).as_bytes())?;
                }
            }
            #[cfg(feature = "xlsx")]
            Format::Workbook => {
                write_workbook(&header, rows, &mut draft).map_err(io::Error::other)?
            }
        }
        draft.into_inner()?.persist(&self.path)?;
        Ok(())
    }
}

/// Every cell is text, so none is a formula and none loses its zeros.
#[cfg(feature = "xlsx")]
fn write_workbook(
    header: &Row,
    rows: impl Iterator<Item = io::Result<Row>>,
    file: impl Write + Seek + Send,
) -> Result<(), rust_xlsxwriter::XlsxError> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet_with_constant_memory()?;
    sheet.write_row_with_format(0, 0, header, &rust_xlsxwriter::Format::new().set_bold())?;
    for (row, line) in rows.zip(1..) {
        sheet.write_row(line, 0, row?)?;
    }
    sheet.set_freeze_panes(1, 0)?;
    book.save_to_writer(file)
}
