//! The commands for the files of a model's run.

use std::path::PathBuf;

use regex::Regex;
use serde_json::Value;
use webtiller_core::Mask;
use webtiller_core::text::counted;

use super::command::WriteFile;
use super::{Dispatcher, FrontEnd};
use crate::workspace::{Content, MAX_FILE_BYTES, Workspace, has_extension, is_binary};
use crate::{Error, ImageFormat, Result, ScreenshotOptions, ToolResult, table};

/// The most that a model is shown of one result.
pub(super) const MAX_CONTENT_CHARS: usize = 60_000;
/// A shorter value could stand across two words by chance.
const MIN_REJOINED_CHARS: usize = 8;

impl Dispatcher {
    pub(crate) fn files(&self) -> Result<&Workspace> {
        let files = self.limits.as_ref().map(|limits| &limits.files);
        files.ok_or_else(|| Error::invalid("only a model's run has a folder; use your own files"))
    }

    /// A file's text, as a model may see it.
    pub(super) fn file_text(&self, name: &str) -> Result<String> {
        Ok(self.session.model_mask().redact(&self.files()?.read(name)?))
    }

    /// The same for a file that may also be a PDF or a Word file.
    pub(super) async fn any_file_text(&self, name: &str) -> Result<String> {
        let content = self.files()?.read_any(name).await?;
        let mask = self.session.model_mask();
        Ok(mask.redact(&match content {
            Content::Text(text) => text,
            Content::Document(text) => rejoined(text, &mask),
        }))
    }

    /// The file is its owner's, so it gets the values of variables.
    pub(super) fn write_text(&self, name: &str, text: &str, append: bool) -> Result<PathBuf> {
        if is_binary(name) {
            return Err(Error::invalid(format!(
                "{name} would not be a valid file of its type; write txt, md, csv, json or html"
            )));
        }
        let mut text = Value::from(text);
        self.session.guard().show_variables(&mut text);
        let (files, text) = (self.files()?, text.as_str().unwrap_or_default());
        if !has_extension(name, &["csv", "tsv"]) {
            return files.write(name, text.as_bytes(), append);
        }
        // However a table is written, a page's text must not become a formula in it.
        let edges = if append { files.edges(name) } else { Default::default() };
        files.write(name, table::escaped(text, edges).as_bytes(), append)
    }

    pub(super) async fn read_file(&self, name: &str, start: usize) -> Result<ToolResult> {
        let text = self.any_file_text(name).await?;
        if self.front_end == FrontEnd::Cell {
            let rest: String = text.chars().skip(start).collect();
            return Ok(ToolResult::from(format!("Read {name}")).with_value(rest.into()));
        }
        let part: String = text.chars().skip(start).take(MAX_CONTENT_CHARS).collect();
        let (end, length) = (start + part.chars().count(), text.chars().count());
        let rest = if end < length {
            format!(" up to character {end} of {length}")
        } else {
            String::new()
        };
        Ok(ToolResult::read(format!("Read {name}{rest}"), part))
    }

    pub(super) fn write_file(&self, file: WriteFile) -> Result<ToolResult> {
        let WriteFile { file_name: name, content, append, .. } = &file;
        let newline = |wanted: bool| if wanted { "\n" } else { "" };
        let before = newline(file.leading_newline);
        let after = newline(file.trailing_newline.unwrap_or(!content.ends_with('\n')));
        let path = self.write_text(name, &format!("{before}{content}{after}"), *append)?;
        let verb = if *append { "Added to" } else { "Wrote" };
        Ok(ToolResult { attachments: vec![path], ..format!("{verb} {name}").into() })
    }

    pub(super) fn replace_file(&self, name: &str, old: &str, new: &str) -> Result<ToolResult> {
        let text = self.file_text(name)?;
        let count = if old.is_empty() { 0 } else { text.matches(old).count() };
        if count == 0 {
            return Err(Error::invalid(format!("old_str is not in {name}; read the file again")));
        }
        if count.saturating_mul(new.len()) as u64 > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("{name} would grow past 64 MiB; replace less")));
        }
        self.write_text(name, &text.replace(old, new), false)?;
        Ok(format!("Replaced {} in {name}", counted(count, "place")).into())
    }

    pub(super) fn write_csv(&self, name: &str, mut rows: Value) -> Result<ToolResult> {
        // Before the cells are quoted, since a value may hold a comma.
        self.session.guard().show_variables(&mut rows);
        let malformed =
            || Error::invalid("the rows are malformed; give a list of dicts, or of lists");
        let rows = table::from_json(&rows).ok_or_else(malformed)?;
        let text: String = rows.iter().map(|row| table::line(row)).collect();
        let attachments = vec![self.write_text(name, &text, false)?];
        let message = format!("Wrote {} to {name}", counted(rows.len().saturating_sub(1), "row"));
        Ok(ToolResult { attachments, ..message.into() })
    }

    pub(super) async fn save_picture(&self, name: &str) -> Result<ToolResult> {
        let mut options = ScreenshotOptions::default();
        options.format = ImageFormat::Png;
        self.attach(name, "png", &self.session.screenshot(options).await?)
    }

    pub(super) fn attach(&self, name: &str, extension: &str, bytes: &[u8]) -> Result<ToolResult> {
        let name = format!("{}.{extension}", name.trim_end_matches(&format!(".{extension}")));
        let attachments = vec![self.files()?.write(&name, bytes, false)?];
        Ok(ToolResult { attachments, ..format!("Saved {name}").into() })
    }
}

/// Puts together each hidden value that a layout has broken over lines or spaced out, so that the
/// mask finds it.
fn rejoined(mut text: String, mask: &Mask) -> String {
    let solid = |text: &str| text.replace(|each: char| each.is_whitespace() || each == '-', "");
    let whole = solid(&text).to_lowercase();
    for value in mask.at_least(MIN_REJOINED_CHARS).values() {
        let own = solid(value);
        if !own.is_empty() && whole.contains(&own.to_lowercase()) {
            let letters: Vec<_> = own.chars().map(|it| regex::escape(&it.to_string())).collect();
            if let Ok(broken) = Regex::new(&format!("(?i){}", letters.join(r"[\s-]*"))) {
                text = broken.replace_all(&text, regex::NoExpand(value)).into_owned();
            }
        }
    }
    text
}
