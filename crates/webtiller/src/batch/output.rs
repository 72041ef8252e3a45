//! The results, as JSON Lines, CSV or a workbook by the file's name.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use webtiller_core::sys::replace_file;

use super::input::Table;
use super::{RowResult, refused};
use crate::table::{self, BYTE_ORDER_MARK, Row, cell_text};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    JsonLines,
    Csv,
    /// It cannot be added to, so it is written only when a run begins and ends.
    #[cfg(feature = "xlsx")]
    Workbook,
}

pub(super) struct Output {
    pub path: PathBuf,
    format: Format,
    header: Row,
    /// The names of the values that the job remembers, each of which has a column.
    captured: Vec<String>,
    file: Option<File>,
}

/// Of the output as it was written whole.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Checksum {
    bytes: u64,
    sha256: String,
}

impl Checksum {
    fn of(mut content: impl Read) -> io::Result<Self> {
        let mut hash = Sha256::new();
        Ok(Self {
            bytes: io::copy(&mut content, &mut hash)?,
            sha256: format!("{:x}", hash.finalize()),
        })
    }
}

impl Output {
    pub fn new(path: &Path, input: &Table, captured: Vec<String>) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str().unwrap_or_default() {
            _ if path.metadata().is_ok_and(|file| !file.is_file()) => None,
            "csv" => Some(Format::Csv),
            #[cfg(feature = "xlsx")]
            "xlsx" if input.len() < workbook::MAX_ROWS => Some(Format::Workbook),
            "xlsx" | "xls" | "ods" | "tsv" => None,
            _ => Some(Format::JsonLines),
        };
        let format = format.ok_or_else(|| {
            let advice = "give a .jsonl or a .csv file, or .xlsx for up to a million rows";
            refused(format!("{} cannot be the output; {advice}", path.display()))
        })?;
        let first = ["row", "status", "answer", "error"].map(String::from);
        let last = ["url", "evidence"].map(String::from);
        let header = table::unique_names([&first[..], &input.header, &captured, &last].concat());
        // Renaming would replace a link itself.
        let path = path.canonicalize().unwrap_or(path.to_owned());
        Ok(Self { path, format, header, captured, file: None })
    }

    fn line(&self, result: &RowResult) -> String {
        match self.format {
            Format::JsonLines => format!("{}\n", json!(result)),
            Format::Csv => table::line(&cells(result, &self.captured)),
            #[cfg(feature = "xlsx")]
            Format::Workbook => String::new(),
        }
    }

    pub fn append(&mut self, result: &RowResult) -> Result<()> {
        let line = self.line(result);
        let Some(file) = &mut self.file else { return Ok(()) };
        file.write_all(line.as_bytes()).map_err(|error| Error::file(&self.path, "written", error))
    }

    /// Keeps a row's picture in place of an earlier run's, and returns its path from the output's folder.
    pub fn keep_picture(&self, row: usize, picture: Option<&str>) -> Option<String> {
        let folder = self.path.with_added_extension("pictures");
        let path = folder.join(format!("row-{row}.jpg"));
        let Some(bytes) = picture.and_then(|text| BASE64_STANDARD.decode(text).ok()) else {
            // Most rows never had one.
            let _ = std::fs::remove_file(path);
            return None;
        };
        replace_file(&path, &bytes)
            .inspect_err(|error| tracing::warn!("{}", Error::file(&path, "written", error)))
            .ok()?;
        Some(format!("{}/row-{row}.jpg", folder.file_name()?.to_string_lossy()))
    }

    /// Whether it is the file of that checksum with these results added, or with the start of them.
    pub fn is_as_written(
        &self,
        checksum: &Checksum,
        added: impl Iterator<Item = io::Result<RowResult>>,
    ) -> io::Result<bool> {
        let mut file = io::BufReader::new(File::open(&self.path)?);
        if Checksum::of((&mut file).take(checksum.bytes))? != *checksum {
            return Ok(false);
        }
        for result in added {
            let (line, mut found) = (self.line(&result?), Vec::new());
            (&mut file).take(line.len() as u64).read_to_end(&mut found)?;
            if !line.as_bytes().starts_with(&found) {
                return Ok(false);
            }
        }
        Ok(file.read(&mut [0])? == 0)
    }

    fn draft_path(&self) -> PathBuf {
        self.path.with_added_extension("partial")
    }

    /// Writes the whole output beside its place, for [`Output::replace_by`].
    pub fn draft(
        &self,
        mut results: impl Iterator<Item = io::Result<RowResult>>,
    ) -> io::Result<(File, Checksum)> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        let mut file = BufWriter::new(options.open(self.draft_path())?);
        match self.format {
            Format::JsonLines => {}
            Format::Csv => write!(file, "{BYTE_ORDER_MARK}{}", table::line(&self.header))?,
            #[cfg(feature = "xlsx")]
            Format::Workbook => {
                file.write_all(&workbook::of(&self.header, &self.captured, &mut results)?)?
            }
        }
        results.try_for_each(|result| file.write_all(self.line(&result?).as_bytes()))?;
        let mut file = file.into_inner()?;
        file.rewind()?;
        Checksum::of(&file).map(|checksum| (file, checksum))
    }

    /// By renaming, so that a kill leaves the old file or the new.
    pub fn replace_by(&mut self, draft: File) -> io::Result<()> {
        std::fs::rename(self.draft_path(), &self.path)?;
        self.file = Some(draft);
        Ok(())
    }
}

fn cells(result: &RowResult, captured: &[String]) -> Row {
    let first =
        [json!(result.row), json!(result.status), json!(result.answer), json!(result.error)];
    let last = [json!(result.url), json!(result.evidence)];
    let input = result.input.values().cloned();
    let values =
        captured.iter().map(|name| result.values.get(name).map(cell_text).unwrap_or_default());
    first
        .iter()
        .map(cell_text)
        .chain(input)
        .chain(values)
        .chain(last.iter().map(cell_text))
        .collect()
}

#[cfg(feature = "xlsx")]
mod workbook {
    use std::io;

    use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

    use super::{Row, RowResult, cells};
    use webtiller_core::text::clipped;

    /// Excel's limits.
    pub const MAX_ROWS: usize = 1_048_576;
    const MAX_CELL_CHARS: usize = 32_767;

    /// Every cell but the row's number is text, so none is a formula and none loses its zeros.
    pub fn of(
        header: &Row,
        captured: &[String],
        results: impl Iterator<Item = io::Result<RowResult>>,
    ) -> io::Result<Vec<u8>> {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet();
        let bold = Format::new().set_bold();
        sheet.write_row_with_format(0, 0, header, &bold).map_err(io::Error::other)?;
        for (result, line) in results.zip(1..) {
            write(sheet, line, &result?, captured).map_err(io::Error::other)?;
        }
        sheet.set_freeze_panes(1, 0).map_err(io::Error::other)?;
        sheet.set_autofit_max_width(400).autofit();
        book.save_to_buffer().map_err(io::Error::other)
    }

    fn write(
        sheet: &mut Worksheet,
        line: u32,
        result: &RowResult,
        captured: &[String],
    ) -> Result<(), XlsxError> {
        let texts =
            cells(result, captured).into_iter().skip(1).map(|cell| clipped(&cell, MAX_CELL_CHARS));
        sheet.write(line, 0, result.row as f64)?.write_row(line, 1, texts).map(drop)
    }
}
