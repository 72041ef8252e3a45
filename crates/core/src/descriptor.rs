use serde::Deserialize;

use crate::{Element, redact_fields};

/// What tells an element from the others, wherever it is moved.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ElementDescriptor {
    pub role: String,
    pub name: String,
    /// The cells of its row or card, or else the text around it.
    pub lines: Vec<String>,
    /// In a table: each cell of its row, after that cell's header.
    pub columns: Vec<(String, String)>,
    /// In one of several boxes that look alike.
    pub in_row: bool,
    /// That box is a table's row, a list's item or an article.
    pub in_record: bool,
    /// That box is a form, whose text is only labels and options.
    pub in_form: bool,
    /// The cells of the other records that have the same first cell. `None` if that is not known.
    pub twins: Option<Vec<Vec<String>>>,
    /// Where a link or a submit button leads. Two with the same are one control.
    pub destination: String,
    pub heading: String,
    /// The heading is its column's, which alone tells it from others in its row.
    pub in_column: bool,
    pub landmark: String,
    pub hints: String,
    /// Its `name` attribute.
    pub field_name: String,
    pub is_password: bool,
    pub is_current_password: bool,
    pub is_search: bool,
    pub has_namesake: bool,
    pub xpath: String,
    /// The names of the nearest other controls.
    pub beside: Vec<String>,
    /// Its document's place among its parent's frames, and so on from the top.
    pub frame: Vec<usize>,
}

redact_fields!(ElementDescriptor {
    name, lines, columns, twins, destination, heading, landmark, hints, field_name, beside
} except {
    role, in_row, in_record, in_form, in_column, is_password, is_current_password, is_search,
    has_namesake, xpath, frame
});

impl From<ElementDescriptor> for Element {
    fn from(ElementDescriptor { role, name, lines, xpath, .. }: ElementDescriptor) -> Self {
        Self { role, name, context: lines.join(" "), xpath, ..Self::default() }
    }
}
