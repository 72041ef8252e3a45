//! The one definition of page actions. `docs/reference/actions.md` is made from it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use webtiller_browser::Target;

use crate::{Error, MessageQuery, Result, WaitUntil};

pub(crate) type Variables = BTreeMap<String, String>;

/// A page action. Build one with a constructor, or from its JSON form with [`Action::from_json`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Opens the URL. Without a scheme it gets `https://` (`http://` for loopback). `wait_until` is
    /// `commit`, `domcontentloaded`, `load` or `networkidle`; by default the page gets three
    /// seconds to settle.
    Goto { url: String, wait_until: Option<WaitUntil> },
    /// Opens the URL in a new tab, which becomes current.
    GotoNewTab { url: String },
    /// Makes a tab current, counting from 0, or from the last if negative.
    SwitchTab { tab_index: i64 },
    /// Closes the current tab.
    CloseTab,
    /// Goes back in the tab's history.
    GoBack,
    /// Goes forward in the tab's history.
    GoForward,
    /// Loads the page again.
    Reload,
    /// Waits, for up to 30,000 ms.
    Wait { time_ms: u64 },
    /// Presses a key or a chord, by Playwright's names: `Enter`, `Control+A`, `Shift+Tab`.
    PressKey { key: String },
    /// Clicks a point of the viewport, in CSS pixels.
    ClickAt { x: f64, y: f64 },
    /// Drags from one point of the viewport to another, as to draw or to select text.
    DragAt { x: f64, y: f64, to_x: f64, to_y: f64 },
    /// As `scroll_down`, the other way.
    ScrollUp(Scroll),
    /// Scrolls by pixels, or 70% of the area's height; with `into_view`, as far as the element.
    /// Without a target it moves the open dialog, else the page, else the largest area that can
    /// still scroll, and fails if nothing moves. An area that scrolls only sideways moves that way.
    /// A wide area that is at its bottom goes on to the top of its next columns. Where nothing
    /// scrolls at all, a page that listens for the wheel gets a turn of it.
    ScrollDown(Scroll),
    /// As `scroll_right`, the other way.
    ScrollLeft(Scroll),
    /// Scrolls the area around the element sideways, or else the largest area that can go that way.
    ScrollRight(Scroll),
    /// Runs in the page's own world. The value is in `result.data`.
    EvaluateJs { code: String },
    /// Finds the fields itself, and fails if any key found no field that took its value.
    FormFill { value: IndexMap<String, Text> },
    /// Waits up to `wait` seconds (30) for the persona's emails, and has up to `limit` (10) in
    /// `result.data`. `timedelta` is their greatest age, in seconds.
    EmailRead(MessageQuery),
    /// As `email_read`, for text messages.
    SmsRead(MessageQuery),
    /// Scrolls the element into view, waits until it is enabled, still and uncovered, and clicks.
    Click(Locator),
    /// As `click`, twice.
    DoubleClick(Locator),
    /// As `click`, with the right button.
    RightClick(Locator),
    /// Rests the pointer on the element.
    Hover(Locator),
    /// Types, then reads the field back. Serves inputs, masks, split code boxes, rich-text editors,
    /// dates (in segments too), colours, sliders, a grid's cells, and a `<select>` by label. If it
    /// fails, the field keeps its old value. The field keeps the focus, so that suggestions stay
    /// open; `change` and `blur` come with the next action. `clear_before_fill` is on by default.
    Fill(Fill),
    /// As `fill`, but slowly, letting the page react to each key.
    FallbackFill(Fill),
    /// As `fallback_fill`.
    MultiFactorFill(Fill),
    /// Leaves a checkbox, radio or switch in that state.
    Check {
        #[serde(flatten)]
        element: Locator,
        value: bool,
    },
    /// Leaves a section, a menu or a tree's item open, or with `value` false, closed.
    Expand {
        #[serde(flatten)]
        element: Locator,
        #[serde(default = "yes")]
        value: bool,
    },
    /// Picks the option with that label or value from a `<select>`, or from a custom list that it
    /// opens. The start of a label serves if only one option has it, unless the value comes from a
    /// variable. A label that options with different values share is refused.
    SelectDropdownOption {
        #[serde(flatten)]
        element: Locator,
        value: Text,
    },
    /// Gives files to a file input, its label, a button that opens the chooser, or a drop zone.
    UploadFile {
        #[serde(flatten)]
        element: Locator,
        file_path: Paths,
    },
    /// Clicks, and waits until the file is saved. `result.downloads` has its path.
    DownloadFile(Locator),
    /// Drags just past the target's centre, to that centre plus the offset, or by the offset alone.
    /// Serves mouse, pointer and HTML drag-and-drop. It fails if nothing on the page responds.
    Drag(Drag),
}

/// The element that an action is for. A bare string converts to an id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Locator {
    /// From an observation.
    pub id: Option<String>,
    /// Outranks `id`.
    pub selector: Option<String>,
    /// How long to wait for the element, in milliseconds; by default 15,000.
    pub timeout: Option<u64>,
    /// Presses Enter afterwards.
    pub press_enter: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fill {
    #[serde(flatten)]
    pub element: Locator,
    pub value: Text,
    #[serde(default = "yes")]
    pub clear_before_fill: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scroll {
    pub amount: Option<u32>,
    pub id: Option<String>,
    pub selector: Option<String>,
    /// Bring the named element into view, however far that is.
    #[serde(default)]
    pub into_view: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drag {
    #[serde(flatten)]
    pub element: Locator,
    pub target_id: Option<String>,
    pub target_selector: Option<String>,
    pub offset_x: Option<f64>,
    pub offset_y: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a path or a list of paths")]
pub enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

/// Text to type. It shows and serializes with its `{{placeholders}}` unfilled.
#[derive(Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Text {
    template: String,
    #[serde(skip)]
    pub(crate) variables: Variables,
}

fn yes() -> bool {
    true
}

impl Action {
    pub fn goto(url: impl Into<String>) -> Self {
        Self::Goto { url: url.into(), wait_until: None }
    }

    pub fn click(element: impl Into<Locator>) -> Self {
        Self::Click(element.into())
    }

    pub fn fill(element: impl Into<Locator>, value: impl Into<Text>) -> Self {
        Self::Fill(Fill { element: element.into(), value: value.into(), clear_before_fill: true })
    }

    pub fn select(element: impl Into<Locator>, value: impl Into<Text>) -> Self {
        Self::SelectDropdownOption { element: element.into(), value: value.into() }
    }

    pub fn press_key(key: impl Into<String>) -> Self {
        Self::PressKey { key: key.into() }
    }

    pub fn scroll_down() -> Self {
        Self::ScrollDown(Scroll::default())
    }

    pub fn scroll_up() -> Self {
        Self::ScrollUp(Scroll::default())
    }

    /// Reads `{"type": "click", "id": "B1"}`, and refuses a field that the action does not have.
    pub fn from_json(mut json: Value) -> Result<Self> {
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let action = Self::deserialize(&json).map_err(|error| {
            // The text in a wrong place may be a secret.
            let cause = error.to_string();
            let cause = cause
                .split_once("string \"")
                .zip(cause.rsplit_once('"'))
                .map_or(cause.clone(), |((head, _), (_, tail))| format!("{head}text{tail}"));
            Error::invalid(format!("the action is malformed: {cause}; see docs/actions.md"))
        })?;
        let known = action.to_json();
        let names = |json: &Value| {
            json.as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect::<Vec<_>>()
        };
        match names(&json).iter().find(|name| known.get(name).is_none()) {
            Some(name) => Err(Error::invalid(format!(
                "{} has no field `{name}`; it takes {}",
                action.name(),
                names(&known).join(", ")
            ))),
            None => Ok(action),
        }
    }

    /// Gives the values of `{{placeholders}}` in the text that it types.
    pub fn with_variables<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables: Variables =
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        self.texts_mut().into_iter().for_each(|text| text.variables.extend(variables.clone()));
        self
    }

    /// Its `type`.
    pub fn name(&self) -> String {
        self.to_json()["type"].as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Whether it is of a kind that sends a form or presses a button.
    pub(crate) fn may_submit(&self) -> bool {
        match self {
            Self::Click(_) | Self::DoubleClick(_) | Self::ClickAt { .. } => true,
            Self::PressKey { key } => key.to_lowercase().ends_with("enter"),
            _ => self.locator().is_some_and(|element| element.press_enter == Some(true)),
        }
    }

    /// Whether it sets a box, a list or a file input, which a page may save at once.
    pub(crate) fn sets_a_control(&self) -> bool {
        let is_of_the_kind = matches!(
            self,
            Self::Check { .. } | Self::SelectDropdownOption { .. } | Self::UploadFile { .. }
        );
        is_of_the_kind && !self.may_submit()
    }

    pub(crate) fn only_types(&self) -> bool {
        let types = matches!(
            self,
            Self::Fill(_)
                | Self::FallbackFill(_)
                | Self::MultiFactorFill(_)
                | Self::FormFill { .. }
        );
        types && !self.may_submit()
    }

    pub(crate) fn scroll(&self) -> Option<&Scroll> {
        match self {
            Self::ScrollUp(area)
            | Self::ScrollDown(area)
            | Self::ScrollLeft(area)
            | Self::ScrollRight(area) => Some(area),
            _ => None,
        }
    }

    pub(crate) fn navigates(&self) -> bool {
        matches!(
            self,
            Self::Goto { .. }
                | Self::GotoNewTab { .. }
                | Self::GoBack
                | Self::GoForward
                | Self::Reload
        )
    }

    pub(crate) fn locator(&self) -> Option<&Locator> {
        match self {
            Self::Click(element)
            | Self::DoubleClick(element)
            | Self::RightClick(element)
            | Self::Hover(element)
            | Self::DownloadFile(element)
            | Self::Fill(Fill { element, .. })
            | Self::FallbackFill(Fill { element, .. })
            | Self::MultiFactorFill(Fill { element, .. })
            | Self::Drag(Drag { element, .. })
            | Self::Check { element, .. }
            | Self::Expand { element, .. }
            | Self::SelectDropdownOption { element, .. }
            | Self::UploadFile { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The text that the caller gave, apart from what it types.
    pub(crate) fn plain_texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Goto { url, .. } | Self::GotoNewTab { url } => vec![url],
            Self::EvaluateJs { code } => vec![code],
            Self::PressKey { key } => vec![key],
            Self::Click(element)
            | Self::DoubleClick(element)
            | Self::RightClick(element)
            | Self::Hover(element)
            | Self::DownloadFile(element)
            | Self::Fill(Fill { element, .. })
            | Self::FallbackFill(Fill { element, .. })
            | Self::MultiFactorFill(Fill { element, .. })
            | Self::Check { element, .. }
            | Self::Expand { element, .. }
            | Self::SelectDropdownOption { element, .. }
            | Self::UploadFile { element, .. } => element.selector.iter_mut().collect(),
            Self::Drag(drag) => {
                drag.element.selector.iter_mut().chain(&mut drag.target_selector).collect()
            }
            Self::ScrollUp(scroll)
            | Self::ScrollDown(scroll)
            | Self::ScrollLeft(scroll)
            | Self::ScrollRight(scroll) => scroll.selector.iter_mut().collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn texts_mut(&mut self) -> Vec<&mut Text> {
        match self {
            Self::Fill(fill) | Self::FallbackFill(fill) | Self::MultiFactorFill(fill) => {
                vec![&mut fill.value]
            }
            Self::SelectDropdownOption { value, .. } => vec![value],
            Self::FormFill { value } => value.values_mut().collect(),
            _ => Vec::new(),
        }
    }
}

/// A selector outranks an id. An empty one counts as absent.
pub(crate) fn target_of(id: &Option<String>, selector: &Option<String>) -> Option<Target> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
    given(selector).map(Target::Selector).or_else(|| given(id).map(Target::Id))
}

impl Locator {
    pub fn selector(selector: impl Into<String>) -> Self {
        Self { selector: Some(selector.into()), ..Self::default() }
    }

    pub(crate) fn target(&self) -> Result<Target> {
        target_of(&self.id, &self.selector).ok_or_else(|| {
            Error::invalid("the action names no element; give it an id or a selector")
        })
    }
}

impl<T: AsRef<str>> From<T> for Locator {
    fn from(id: T) -> Self {
        Self { id: Some(id.as_ref().to_owned()), ..Self::default() }
    }
}

impl Paths {
    pub(crate) fn as_slice(&self) -> &[PathBuf] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

impl Text {
    /// With its placeholders unfilled.
    pub fn as_str(&self) -> &str {
        &self.template
    }

    pub(crate) fn rewrite(&mut self, template: String) {
        self.template = template;
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(template: T) -> Self {
        Self { template: template.into(), variables: Variables::new() }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.template.fmt(out)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::String(text) => Ok(text.into()),
            Value::Number(number) => Ok(number.to_string().into()),
            _ => Err(serde::de::Error::custom("`value` must be text or a number")),
        }
    }
}
