//! A notebook as Python for its owner. A cell's source stays a string, which the sandbox is given.

use std::fmt::Write;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::CodeSettings;
use crate::{Cell, CellStatus, CellType};

/// The settings that decide how a cell runs.
const CARRIED_OVER: [&str; 4] =
    ["interpreter", "cell_timeout", "cell_cpu_seconds", "cell_memory_mb"];

/// What an export needs beside its cells.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The names of the secrets and variables that its cells may type.
    pub placeholders: Vec<String>,
    pub available_file_paths: Vec<PathBuf>,
    /// The page that was open, if no cell opened one.
    pub url: Option<String>,
    /// The address of each cell that the caller opened, and not the model, by the cell's id.
    pub opened: IndexMap<String, String>,
    /// Those that differ from their defaults.
    pub settings: Map<String, Value>,
}

impl Setup {
    pub(super) fn carry_over(&mut self, settings: &CodeSettings) {
        let (own, usual) = (json!(settings), json!(CodeSettings::default()));
        let changed = CARRIED_OVER.into_iter().filter(|name| own[name] != usual[name]);
        self.settings = changed.map(|name| (name.to_owned(), own[name].clone())).collect();
    }

    /// Opens a browser, and makes `cells`. A string or a number in JSON is also one in Python.
    pub(super) fn opening(&self) -> String {
        let place = match self.settings.contains_key("interpreter") {
            true => "as then, in CPython and with all of your rights. Read them first",
            false => "in the sandbox",
        };
        let (names, files) = (json!(self.placeholders), json!(self.available_file_paths));
        let mut out = format!(
            "# A model wrote the cells below. They run {place}.
import os

import webtiller

browser = webtiller.Session()
browser.start()
cells = webtiller.CellRunner(
    browser,
    sensitive_data={{name: os.environ[name] for name in {names}}},
    available_file_paths={files},
    file_system_path=\".\",
"
        );
        for (name, value) in &self.settings {
            let _ = writeln!(out, "    {name}={value},");
        }
        self.url.iter().fold(out + ")", |out, url| format!("{out}\n{}", goto(url)))
    }

    /// The statement that repeats a cell.
    pub(super) fn statement(&self, cell: &Cell, may_fail: bool) -> String {
        if let Some(url) = self.opened.get(&cell.id) {
            return goto(url);
        }
        let source = quoted(&(cell.assignments() + &cell.portable_source()));
        format!("cells.run({source}{})", if may_fail { ", may_fail=True" } else { "" })
    }

    /// A program that repeats the cells.
    pub fn script(&self, cells: &[Cell]) -> String {
        let has_failed = |cell: &Cell| cell.status == CellStatus::Error;
        let is_repeated = |cell: &&Cell| {
            cell.cell_type == CellType::Code
                && !(has_failed(cell) && self.opened.contains_key(&cell.id))
        };
        let mut out = self.opening();
        for cell in cells.iter().filter(is_repeated) {
            let number = cell.execution_count.unwrap_or_default();
            let _ = write!(out, "\n\n# Cell {number}\n{}", self.statement(cell, has_failed(cell)));
        }
        out + "\n\nbrowser.stop()\n"
    }
}

fn goto(url: &str) -> String {
    format!("browser.execute(type=\"goto\", url={})", json!(url))
}

/// A literal that no text can break out of, and that reads as the text does wherever it can.
fn quoted(source: &str) -> String {
    let is_plain = !source.contains(|each: char| each.is_control() && !matches!(each, '\n' | '\t'));
    match ["\"\"\"", "'''"].into_iter().find(|quotes| is_plain && !source.contains(quotes)) {
        // A backslash at the very end would escape a quote, even in a raw string.
        Some(quotes) => format!("r{quotes}\n{source}\n{quotes}"),
        None => json!(source).to_string(),
    }
}
