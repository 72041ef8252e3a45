//! What a CodeAgent did, as cells.

use std::io::Write;
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Setup;
use crate::{AgentRun, Cell, CellStatus, CellType, Error, Result};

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

    pub(super) fn portable_source(&self) -> String {
        let quotes = self.selectors.iter().flat_map(|(id, selector)| {
            ['"', '\''].map(|quote| (format!("{quote}{id}{quote}"), json!(selector).to_string()))
        });
        quotes.fold(self.source.clone(), |source, (id, selector)| source.replace(&id, &selector))
    }

    fn to_ipynb(&self, source: &str) -> Value {
        let mut cell =
            json!({"id": self.id, "cell_type": self.cell_type, "metadata": {}, "source": source});
        if self.cell_type == CellType::Code {
            let stream = |text| json!({"output_type": "stream", "name": "stdout", "text": text});
            let printed = self.output.iter().map(stream);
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
        let opening = Cell::new("setup".to_owned(), CellType::Code, setup.opening());
        let cells = cells.iter().map(|cell| match cell.cell_type {
            CellType::Code => cell.to_ipynb(&setup.statement(cell, false)),
            CellType::Markdown => cell.to_ipynb(&cell.source),
        });
        let notebook = json!({
            "nbformat": 4,
            "nbformat_minor": 5,
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
            "cells": std::iter::once(opening.to_ipynb(&opening.source)).chain(cells).collect::<Value>(),
        });
        crate::agent::output::create(path)
            .and_then(|mut file| file.write_all(format!("{notebook:#}\n").as_bytes()))
            .map_err(|error| Error::file(path, "written", error))
    }
}

/// Text in a Markdown cell stays text.
pub(super) fn fenced(heading: &str, text: &str) -> String {
    let longest = text.split(|each| each != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("## {heading}\n\n{fence}text\n{text}\n{fence}")
}
