//! A page's lists of records, and its text as a reader sees it.

use serde::{Deserialize, Serialize};

use crate::redact_fields;

/// Tells a list again, on its later pages too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListKey {
    /// Its headers, or the markup of its cards.
    pub shape: String,
    /// Its caption, or the heading above it.
    pub label: String,
    /// No other list of the page has its shape.
    pub is_sole: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ListSummary {
    pub key: ListKey,
    /// The words of its markup.
    pub hints: String,
    pub columns: Vec<String>,
    pub count: usize,
    /// How likely it is to be what the page is about.
    pub weight: f64,
}

/// The rows that a list has drawn.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<SheetRow>,
    /// With those that are no records, such as a group's heading.
    pub count: usize,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct SheetRow {
    /// Its number, if the page gives one.
    pub index: Option<i64>,
    /// In pixels, from the start of the area that it scrolls in.
    pub top: i64,
    /// Each one's text, and the addresses of its links.
    pub cells: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct PageText {
    /// A line for each block. What was typed into fields is left out.
    pub lines: Vec<String>,
    pub heading: String,
    /// Some of the page could not be read.
    pub is_cut: bool,
    /// It shows that more is on its way.
    pub is_loading: bool,
}

redact_fields!(PageText { lines, heading } except { is_cut, is_loading });
