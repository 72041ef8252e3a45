use serde::{Deserialize, Serialize};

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
    /// Differs after a navigation, a reload or a change of tab.
    #[doc(hidden)]
    #[serde(skip)]
    pub document: String,
}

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

impl Element {
    #[doc(hidden)]
    pub fn state(&self) -> ElementState {
        ElementState { name: self.name.clone(), value: self.value.clone(), checked: self.checked }
    }
}

/// The part of an element that a decision about it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ElementState {
    pub name: String,
    pub value: Option<String>,
    pub checked: Option<bool>,
}

/// What deciders use beyond an element's public fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    /// Its placeholder, title and the words of its icon, identifiers and link.
    pub hints: String,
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SelectOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tab {
    pub index: usize,
    pub url: String,
    pub title: String,
    pub current: bool,
}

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
