//! What a decider is shown. The serialized form holds no secret and no variable's value.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use webtiller_models::Meter;

use super::history::Recent;
use crate::action::Variables;
use crate::{ActResult, Action, Element, Observation};

/// The page and the steps so far. It serializes to the `state` of Jev's wire format.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct State {
    /// Absent for `choose` and `check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    pub page: PageView,
    pub elements: Vec<ElementView>,
    pub recent_actions: Vec<Recent>,
    #[serde(skip)]
    pub(crate) situation: Arc<Situation>,
}

/// What a decider needs to write the text for one field.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WriteContext {
    pub instruction: String,
    pub field: ElementView,
    pub page: PageView,
    pub recent_actions: Vec<Recent>,
    /// The names that `{{placeholders}}` may use.
    pub variables: Vec<String>,
    #[serde(skip)]
    pub(crate) situation: Arc<Situation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PageView {
    pub url: String,
    pub title: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ElementView {
    pub id: String,
    pub role: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expanded: Option<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    /// The labels of a select's first options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
}

/// The same moment unmasked, for the embedded decider, which nothing leaves.
#[cfg_attr(not(feature = "embedded"), allow(dead_code))]
#[derive(Default)]
pub(crate) struct Situation {
    /// Where remote deciders record their calls.
    pub meter: Meter,
    pub instruction: String,
    pub page: Observation,
    pub variables: Variables,
    /// The steps already taken towards this instruction.
    pub taken: Vec<ActResult>,
    pub has_vault: bool,
    /// Whether the caller will ask until the answer is `DONE`.
    pub until_done: bool,
    pub notes: Mutex<Notes>,
}

/// What the embedded decider has found out beyond its answers.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// Of the clause whose turn it is.
    pub place: Option<Place>,
    /// The elements that were as wanted, each with the action that a replay may need for it.
    pub held: Vec<(Element, Option<Action>)>,
    pub intent: Option<Intent>,
    /// If nothing fits: the id of an element in the row that the clause names.
    pub row: Option<String>,
}

/// What a click or a typed text is for, where the action can be held to that.
#[derive(Clone, Copy)]
pub(crate) enum Intent {
    Expand(bool),
    /// The text names an option.
    Pick,
}

/// Where a clause is in its instruction, however a later page has that split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// The offset at which it ends.
    pub end: usize,
    /// Which of the steps it is that "tick Ham and Egg" abbreviates.
    pub part: usize,
}

impl std::fmt::Debug for Situation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Situation").finish_non_exhaustive()
    }
}

impl From<&Observation> for PageView {
    fn from(page: &Observation) -> Self {
        Self {
            url: page.url.chars().take(2000).collect(),
            title: page.title.clone(),
            text: page.text.clone(),
        }
    }
}

impl From<&Element> for ElementView {
    fn from(element: &Element) -> Self {
        let labels = |options: &Vec<crate::SelectOption>| {
            options
                .iter()
                .take(super::offer::MAX_LISTED_OPTIONS)
                .map(|option| option.label.clone())
                .collect()
        };
        Self {
            id: element.id.clone(),
            role: element.role.clone(),
            name: element.name.clone(),
            input_type: Some(element.traits.input_type.clone())
                .filter(|kind| !matches!(kind.as_str(), "" | "text") && *kind != element.role),
            value: element.value.clone(),
            checked: element.checked,
            expanded: element.expanded,
            disabled: element.disabled,
            options: element.options.as_ref().map(labels),
        }
    }
}
