use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Of a CodeAgent's notebook.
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
