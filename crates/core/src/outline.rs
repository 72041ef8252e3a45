//! The parts of the whole page that a test can speak of. `outline.js` reads them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::redact_fields;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Outline {
    pub url: String,
    pub title: String,
    /// All of its text, a line for each block.
    pub lines: Vec<String>,
    pub headings: Vec<String>,
    pub controls: Vec<Control>,
    pub tables: Vec<Table>,
    pub regions: Vec<Region>,
    pub is_cut: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Control {
    pub role: String,
    /// Its accessible name, and then its placeholder, title and drawn text.
    pub names: Vec<String>,
    /// Of a password, only whether there is one.
    pub value: Option<String>,
    pub is_password: bool,
    pub is_native: bool,
    /// Each with whether it is chosen.
    pub options: Vec<(String, bool)>,
    /// Those that it can have, such as `checked`.
    pub states: BTreeMap<String, bool>,
    /// The cells of its row.
    pub row: Vec<String>,
    /// The name of the one that it is in.
    pub table: Option<String>,
    /// The kinds of those that it is in.
    pub regions: Vec<String>,
    /// The text that belongs to a field, such as its error.
    pub notes: Vec<String>,
    pub is_invalid: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Table {
    /// Its caption, and the heading above it.
    pub name: String,
    /// Empty if it has no header.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Region {
    /// Such as `dialog`, `navigation`, `section` or `error`.
    pub kind: String,
    pub name: String,
    pub lines: Vec<String>,
}

redact_fields!(Outline { url, title, lines, headings, controls, tables, regions } except { is_cut });
redact_fields!(Table { name, columns, rows } except {});
redact_fields!(Region { name, lines } except { kind });

impl crate::Redact for Control {
    fn redact(&mut self, mask: &crate::Mask) {
        let Self { names, value, options, row, notes, table, .. } = self;
        let labels = options.iter_mut().map(|(label, _)| label);
        names
            .iter_mut()
            .chain(value)
            .chain(labels)
            .chain(row)
            .chain(notes)
            .chain(table)
            .for_each(|text| mask.apply(text));
    }
}
