//! The results, as JSON Lines or as CSV by the file's name.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::RowResult;
use crate::table::{self, Row};
use crate::{Error, ErrorKind, Result};

pub(super) struct Output {
    path: PathBuf,
    /// Of a CSV file.
    header: Option<Row>,
    file: Option<File>,
}

impl Output {
    pub fn new(path: &Path, columns: &Row) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_another_format = ["xlsx", "xls", "ods", "tsv"].iter().any(|name| extension == *name);
        if is_another_format || path.metadata().is_ok_and(|file| !file.is_file()) {
            return Err(Error::new(
                ErrorKind::File,
                format!("{} cannot be the output; give a .jsonl or a .csv file", path.display()),
            ));
        }
        let own = ["row", "status", "answer", "error"].map(str::to_owned);
        let header =
            (extension == "csv").then(|| table::unique_names([&own[..], columns].concat()));
        // Renaming would replace a link itself.
        Ok(Self { path: path.canonicalize().unwrap_or(path.to_owned()), header, file: None })
    }

    fn line(&self, result: &RowResult) -> String {
        if self.header.is_none() {
            return format!("{}\n", json!(result));
        }
        let text = |value: Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let own =
            [json!(result.row), json!(result.status), json!(result.answer), json!(result.error)]
                .map(text);
        table::line(&own.into_iter().chain(result.input.values().cloned()).collect::<Row>())
    }

    pub fn append(&mut self, result: &RowResult) -> Result<()> {
        let line = self.line(result);
        self.file
            .iter_mut()
            .try_for_each(|file| file.write_all(line.as_bytes()))
            .map_err(|error| Error::file(&self.path, "written", error))
    }

    /// Lands by renaming, so that a kill leaves the old file or the new.
    pub fn replace(
        &mut self,
        mut results: impl Iterator<Item = io::Result<RowResult>>,
    ) -> Result<()> {
        let draft = self.path.with_added_extension("partial");
        let mut write = || {
            let mut file = BufWriter::new(File::create(&draft)?);
            self.header
                .iter()
                .try_for_each(|header| file.write_all(table::line(header).as_bytes()))?;
            results.try_for_each(|result| file.write_all(self.line(&result?).as_bytes()))?;
            let file = file.into_inner()?;
            std::fs::rename(&draft, &self.path).map(|()| file)
        };
        self.file =
            Some(write().map_err(|error: io::Error| Error::file(&self.path, "written", error))?);
        Ok(())
    }
}
