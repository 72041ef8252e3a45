//! What a decider is shown. It holds no secret and no variable's value.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use webtiller_core::redact_fields;
use webtiller_core::text::clipped;
use webtiller_grounding::Progress;
use webtiller_grounding::offer::MAX_LISTED_OPTIONS;
use webtiller_models::Meter;

use crate::{Element, ErrorKind, Observation, Operation};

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
    pub(crate) call: Arc<CallContext>,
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
    pub(crate) call: Arc<CallContext>,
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

/// An earlier step, as a decider is told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recent {
    pub operation: Operation,
    /// The name of its element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Unknown if something else was executed before the next look at the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_changed: Option<bool>,
    /// The class alone: a message could carry the page's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorKind>,
    /// The field was left alone, because nothing gave a value for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// The text of the page that this action left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_text: Option<String>,
}

redact_fields!(Recent { target, value, page_text } except { operation, page_changed, error, skipped });

/// What the wire format has no place for. It is masked like the rest.
#[cfg_attr(not(feature = "embedded"), allow(dead_code))]
#[derive(Default)]
pub(crate) struct CallContext {
    /// Where remote deciders record their calls.
    pub meter: Meter,
    /// With its typed elements, for an embedded decider that the caller's own has wrapped.
    pub page: Option<Observation>,
    pub progress: Progress,
}

impl std::fmt::Debug for CallContext {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("CallContext").finish_non_exhaustive()
    }
}

impl From<&Observation> for PageView {
    fn from(page: &Observation) -> Self {
        Self { url: clipped(&page.url, 2000), title: page.title.clone(), text: page.text.clone() }
    }
}

impl From<&Element> for ElementView {
    fn from(element: &Element) -> Self {
        let labels = |options: &Vec<crate::SelectOption>| {
            options.iter().take(MAX_LISTED_OPTIONS).map(|option| option.label.clone()).collect()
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
