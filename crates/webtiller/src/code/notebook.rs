//! What a CodeAgent did, as cells.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{AgentRun, Error, Result};

/// A finished run of a [`crate::CodeAgent`], whether it succeeded or not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Notebook {
    pub id: String,
    pub cells: Vec<Cell>,
    /// The variables at the end. What JSON has no form for is its text.
    pub namespace: Map<String, Value>,
    #[doc(hidden)]
    pub setup: Setup,
    #[serde(flatten)]
    pub run: AgentRun,
}

/// What an export needs before its first cell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// The names of the secrets and variables that its cells may type.
    pub placeholders: Vec<String>,
    pub available_file_paths: Vec<std::path::PathBuf>,
    /// The page that was open, if no cell opened one.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    pub id: String,
    pub cell_type: CellType,
    pub source: String,
    /// The texts of named blocks, which were assigned before it ran.
    pub blocks: IndexMap<String, String>,
    /// For each id that it used, a selector that exports have in its place.
    pub selectors: IndexMap<String, String>,
    pub output: Option<String>,
    /// From 1, for code.
    pub execution_count: Option<usize>,
    pub status: CellStatus,
    pub error: Option<String>,
    /// The page's address, title and text after it.
    pub browser_state: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CellType {
    Code,
    Markdown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CellStatus {
    Running,
    Success,
    Error,
}

impl Cell {
    pub(super) fn new(id: String, cell_type: CellType, source: String) -> Self {
        Self {
            id,
            cell_type,
            source,
            blocks: IndexMap::new(),
            selectors: IndexMap::new(),
            output: None,
            execution_count: None,
            status: CellStatus::Success,
            error: None,
            browser_state: None,
        }
    }

    /// A string in JSON is also one in Python.
    pub(super) fn assignments(&self) -> String {
        self.blocks.iter().map(|(name, text)| format!("{name} = {}\n", json!(text))).collect()
    }

    fn portable_source(&self) -> String {
        let quotes = self.selectors.iter().flat_map(|(id, selector)| {
            ['"', '\''].map(|quote| (format!("{quote}{id}{quote}"), json!(selector).to_string()))
        });
        quotes.fold(self.source.clone(), |source, (id, selector)| source.replace(&id, &selector))
    }

    fn to_ipynb(&self) -> Value {
        let mut cell = json!({"id": self.id, "cell_type": self.cell_type, "metadata": {}, "source": self.assignments() + &self.portable_source()});
        if self.cell_type == CellType::Code {
            let printed = self
                .output
                .iter()
                .map(|text| json!({"output_type": "stream", "name": "stdout", "text": text}));
            let raised = self.error.iter().map(|error| {
                let last = error.lines().rfind(|line| !line.starts_with(' ') && line.contains(": "));
                let (kind, cause) = last.and_then(|line| line.split_once(": ")).unwrap_or(("Error", error));
                json!({"output_type": "error", "ename": kind, "evalue": cause, "traceback": error.lines().collect::<Value>()})
            });
            (cell["outputs"], cell["execution_count"]) =
                (printed.chain(raised).collect(), json!(self.execution_count));
            if self.error.is_some() {
                cell["metadata"] = json!({"tags": ["raises-exception"]});
            }
        }
        cell
    }
}

impl Notebook {
    /// Writes it for Jupyter, after a cell that opens a browser.
    pub fn save_ipynb(&self, path: impl AsRef<Path>) -> Result<()> {
        Self::write_ipynb(&self.cells, &self.setup, path.as_ref())
    }

    #[doc(hidden)]
    pub fn write_ipynb(cells: &[Cell], setup: &Setup, path: &Path) -> Result<()> {
        let opening = setup.url.iter().map(|url| format!("await navigate({})\n", json!(url)));
        let setup = include_str!("setup.py")
            .replace("FILES", &json!(setup.available_file_paths).to_string())
            .replacen("PLACEHOLDERS", &json!(setup.placeholders).to_string(), 1)
            + &opening.collect::<String>();
        let setup = Cell::new("setup".to_owned(), CellType::Code, setup);
        let notebook = json!({
            "nbformat": 4,
            "nbformat_minor": 5,
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
            "cells": std::iter::once(&setup).chain(cells).map(Cell::to_ipynb).collect::<Value>(),
        });
        let written = path.parent().into_iter().try_for_each(std::fs::create_dir_all);
        written
            .and_then(|()| std::fs::write(path, format!("{notebook:#}\n")))
            .map_err(|error| Error::file(path, "written", error))
    }
}

/// Text in a Markdown cell stays text.
pub(super) fn fenced(heading: &str, text: &str) -> String {
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("## {heading}\n\n{fence}text\n{text}\n{fence}")
}
