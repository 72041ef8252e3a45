//! What an action's element is, in terms that outlast its page (`describe.js`).

use serde::Deserialize;
use serde_json::json;

use super::{Page, Target};
use crate::{Element, Result};

/// What tells an element from the others, wherever it is moved.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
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
}

impl Identity {
    /// Every text that came from the page.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { name, heading, landmark, hints, field_name, destination, .. } = self;
        [name, heading, landmark, hints, field_name, destination]
            .into_iter()
            .chain(self.columns.iter_mut().flat_map(|(header, cell)| [header, cell]))
            .chain(self.twins.iter_mut().flatten().flatten())
            .chain(&mut self.lines)
            .chain(&mut self.beside)
    }
}

impl From<Identity> for Element {
    fn from(Identity { role, name, lines, xpath, .. }: Identity) -> Self {
        Self { role, name, context: lines.join(" "), xpath, ..Self::default() }
    }
}

impl Page<'_> {
    /// The element that a selector matches at this moment.
    pub async fn identify(&self, target: &Target) -> Result<Identity> {
        let node = self.find(target).await?;
        node.world.call("identify", json!([node.key])).await
    }
}
