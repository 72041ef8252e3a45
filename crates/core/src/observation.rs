use serde::{Deserialize, Serialize};

use crate::{Mask, Redact, redact_fields};

/// What is in the viewport.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Observation {
    pub url: String,
    pub title: String,
    /// What a model reads: the text, with each element in place as `[I1] Full name`.
    pub text: String,
    /// In reading order.
    pub elements: Vec<Element>,
    pub tabs: Vec<Tab>,
    pub viewport: Viewport,
    /// Whether a dialog or backdrop keeps the rest of the page out of reach.
    pub modal: bool,
    /// Whether the page, or an area in view, can scroll that way.
    pub more_above: bool,
    pub more_below: bool,
    /// A hash of the URL, text and control state, without ids and the scroll position.
    pub fingerprint: String,
    /// A reading of the whole page has left some of it out.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_cut: bool,
    /// The controls in closed menus, tabs and sections, if they were asked for.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folded: Vec<Folded>,
    /// The rows of each table, with its header first, if they were asked for.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<Vec<Vec<String>>>,
    /// Differs after a navigation, a reload or a change of tab.
    #[doc(hidden)]
    #[serde(skip)]
    pub document: String,
}

redact_fields!(Observation { url, title, text, elements, tabs, folded, tables } except {
    viewport, modal, more_above, more_below, fingerprint, is_cut, document
});

impl Observation {
    pub fn element(&self, id: &str) -> Option<&Element> {
        self.elements.iter().find(|element| element.id == id)
    }

    #[doc(hidden)]
    pub fn has_dialog(&self) -> bool {
        self.modal
            || self.elements.iter().any(|each| each.traits.in_dialog && each.traits.zone == 0)
    }
}

/// A control. Its id names no other element for as long as the session runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Element {
    pub id: String,
    /// Its ARIA role, or `image` or `generic` for one that only reacts to the pointer.
    pub role: String,
    /// The accessible name.
    pub name: String,
    /// The text of its row, card or group.
    pub context: String,
    pub tag: String,
    /// Within its own document or shadow root.
    pub xpath: String,
    /// What a field holds now. A password shows as bullets.
    pub value: Option<String>,
    pub checked: Option<bool>,
    pub expanded: Option<bool>,
    pub selected: Option<bool>,
    pub disabled: bool,
    pub focused: bool,
    /// Something lies over it, such as a sticky bar or an open menu.
    pub covered: bool,
    /// Of a `<select>`: the first 2,000.
    pub options: Option<Vec<SelectOption>>,
    #[doc(hidden)]
    pub traits: Traits,
}

redact_fields!(Element { name, context, value, options, traits } except {
    id, role, tag, xpath, checked, expanded, selected, disabled, focused, covered
});

/// A control that is not drawn until another is used. It has no id yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folded {
    pub element: Element,
    /// The id of that other control.
    pub opener: String,
    /// Whether the pointer must rest on it, and not click it.
    pub hovers: bool,
}

redact_fields!(Folded { element } except { opener, hovers });

/// The part of an element that a decision about it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ElementState {
    pub name: String,
    pub value: Option<String>,
    pub checked: Option<bool>,
}

redact_fields!(ElementState { name, value } except { checked });

/// What deciders use beyond an element's public fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    /// Its placeholder, title and the words of its icon, identifiers and link.
    pub hints: String,
    /// Its placeholder, its title and its drawn text, where those are not its name.
    pub aliases: Vec<String>,
    /// Its name is only its placeholder, so no label is drawn beside it.
    pub is_named_inside: bool,
    pub heading: String,
    pub landmark: String,
    pub input_type: String,
    pub editable: bool,
    pub multiline: bool,
    /// A box that is partly checked.
    pub mixed: bool,
    pub in_row: bool,
    pub in_dialog: bool,
    /// -1 above the view, 0 in it and 1 below.
    pub zone: i8,
    /// Its left, top, right and bottom edges, in the view of its frame.
    pub bounds: [i32; 4],
    /// The lines of its row or card.
    pub row: Vec<String>,
    /// The same for the controls of one row or card, and 0 outside any.
    pub row_key: u32,
    /// The header over its cell.
    pub column: String,
    /// The same for the controls of one form, and 0 outside any.
    pub form: u32,
    pub submits: bool,
    /// The same for two links or buttons that lead to one place, and 0 if a script decides.
    pub destination: u32,
    /// A click on it opens a menu, a tab or a section, and changes no data.
    pub unfolds: bool,
}

impl Redact for Traits {
    fn redact(&mut self, mask: &Mask) {
        if mask.finds_by_letters(&self.hints) {
            self.hints.clear();
        }
        // A secret may be spread over several lines.
        if mask.finds(&self.row.join(" ")) {
            self.row = vec![self.row.join(" ")];
        }
        let Self { hints, aliases, heading, landmark, column, row, .. } = self;
        [hints, heading, landmark, column]
            .into_iter()
            .chain(aliases)
            .chain(row)
            .for_each(|text| mask.apply(text));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SelectOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

redact_fields!(SelectOption { label, value } except { selected, disabled });

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tab {
    pub index: usize,
    pub url: String,
    pub title: String,
    pub current: bool,
}

impl Tab {
    #[doc(hidden)]
    pub fn new(index: usize, url: &str, title: &str, current: bool) -> Self {
        Self { index, url: url.to_owned(), title: title.to_owned(), current }
    }
}

redact_fields!(Tab { url, title } except { index, current });

/// The size of the window and the page, and how far it is scrolled, in CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Viewport {
    pub width: f64,
    pub height: f64,
    pub scroll_x: f64,
    pub scroll_y: f64,
    pub total_width: f64,
    pub total_height: f64,
}
