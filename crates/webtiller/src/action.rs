//! The one definition of page actions.
//!
//! The first paragraph of each comment is what a model is told, and the whole is in
//! `docs/reference/actions.md`. `commands/catalog.rs` explains the `extend` attributes.

use std::fmt;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use webtiller_browser::Target;
use webtiller_core::placeholder::Variables;
use webtiller_core::{Mask, Redact};

use crate::{Error, MessageQuery, Result, WaitUntil};

/// A page action. Build one with a constructor, or from its JSON form with [`Action::from_json`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Clicks.
    ///
    /// It first scrolls the element into view, and waits until it is enabled, still and uncovered.
    #[schemars(extend("to" = "agent cell"))]
    Click(Locator),
    /// Replaces a field's text. Also sets a grid's cell, a slider, a date as YYYY-MM-DD or a time
    /// as HH:MM. With clear_before_fill false it adds, also to a multiple select.
    ///
    /// It serves masks, split code boxes, rich-text editors, colours and a `<select>` too, and
    /// reads the field back. If it fails, the field keeps its old value. The field keeps the focus,
    /// so that suggestions stay open; `change` and `blur` come with the next action.
    #[schemars(extend("to" = "agent cell", "shows" = "press_enter clear_before_fill"))]
    Fill(Fill),
    /// As `fill`, but slowly, letting the page react to each key.
    #[schemars(extend("needs" = "fill"))]
    FallbackFill(Fill),
    /// The same as `fallback_fill`.
    #[schemars(extend("needs" = "fill"))]
    MultiFactorFill(Fill),
    /// Finds the fields itself, and fails if any key found no field that took its value.
    #[schemars(extend("needs" = "fill"))]
    FormFill { value: IndexMap<String, Text> },
    /// Sets a checkbox, radio button or switch.
    #[schemars(extend("to" = "agent cell", "as" = {"cell": "set_checked"}))]
    Check {
        #[serde(flatten)]
        element: Locator,
        value: bool,
    },
    /// Chooses an option by its text, in a native or custom list.
    ///
    /// An option's value serves too. So does the start of a label that only one option has, unless
    /// it comes from a variable. A label that options with different values share is refused.
    #[schemars(extend("to" = "agent cell"))]
    SelectDropdownOption {
        #[serde(flatten)]
        element: Locator,
        value: Text,
    },
    /// Opens a section, a menu or a tree's item, or with value false closes it.
    #[schemars(extend("to" = "agent", "shows" = "value"))]
    Expand {
        #[serde(flatten)]
        element: Locator,
        #[serde(default = "yes")]
        value: bool,
    },
    /// Presses a key such as Enter, Escape, ArrowDown or Control+A, on what has the focus.
    ///
    /// The names are Playwright's.
    #[schemars(extend("to" = "agent cell"))]
    PressKey { key: String },
    /// Rests the pointer there.
    #[schemars(extend("to" = "agent cell"))]
    Hover(Locator),
    /// Clicks twice.
    #[schemars(extend("to" = "agent"))]
    DoubleClick(Locator),
    /// Opens a context menu.
    #[schemars(extend("to" = "agent"))]
    RightClick(Locator),
    /// Drags onto another element, by an offset in pixels, or both.
    ///
    /// It ends just past the target's centre, or at that centre plus the offset. It serves mouse,
    /// pointer and HTML drag-and-drop, and fails if nothing on the page responds.
    #[schemars(extend("to" = "agent cell", "shows" = "target_id offset_x offset_y"))]
    Drag(Drag),
    /// Clicks a pixel of the screenshot, for what has no id.
    ///
    /// Points are in CSS pixels of the viewport.
    #[schemars(extend("to" = "agent"))]
    ClickAt { x: f64, y: f64 },
    /// Drags from one pixel of the screenshot to another.
    #[schemars(extend("to" = "agent"))]
    DragAt { x: f64, y: f64, to_x: f64, to_y: f64 },
    /// Scrolls the page, or the area around id, by amount pixels or most of its height.
    ///
    /// With `into_view` it goes as far as the element. Without a target it moves the open dialog,
    /// else the page, else the largest area that can still scroll, and fails if nothing moves. An
    /// area that scrolls only sideways moves that way. A wide area that is at its bottom goes on to
    /// the top of its next columns. Where nothing scrolls at all, a page that listens for the wheel
    /// gets a turn of it.
    #[schemars(extend("to" = "agent cell", "shows" = "id amount"))]
    ScrollDown(Scroll),
    /// The other way.
    #[schemars(extend("to" = "agent", "shows" = "id amount"))]
    ScrollUp(Scroll),
    /// Scrolls a wide area, such as a grid around id.
    ///
    /// Without a target it moves the largest area that can go that way.
    #[schemars(extend("to" = "agent", "shows" = "id amount"))]
    ScrollRight(Scroll),
    /// The other way.
    #[schemars(extend("to" = "agent", "shows" = "id amount"))]
    ScrollLeft(Scroll),
    /// Opens an address.
    ///
    /// Without a scheme it gets `https://`, or `http://` for loopback. `wait_until` is `commit`,
    /// `domcontentloaded`, `load` or `networkidle`. By default the page gets three seconds to settle.
    #[schemars(extend("to" = "agent cell mcp", "as" = {"mcp": "navigate"}, "ends_step" = true))]
    Goto { url: String, wait_until: Option<WaitUntil> },
    /// Opens it in a new tab.
    ///
    /// That tab becomes current.
    #[schemars(extend("to" = "agent", "ends_step" = true))]
    GotoNewTab { url: String },
    /// Goes back a page.
    #[schemars(extend("to" = "agent cell", "ends_step" = true))]
    GoBack,
    /// Goes forward a page.
    #[schemars(extend("needs" = "go_back", "ends_step" = true))]
    GoForward,
    /// Loads the page again.
    #[schemars(extend("to" = "agent cell", "ends_step" = true))]
    Reload,
    /// Makes a tab current.
    ///
    /// Tabs count from 0, or from the last if the index is negative.
    #[schemars(extend("to" = "agent cell", "ends_step" = true))]
    SwitchTab { tab_index: i64 },
    /// Closes the current tab.
    CloseTab,
    /// Waits, for up to 30 s.
    #[schemars(extend("to" = "agent cell"))]
    Wait { time_ms: u64 },
    /// Returns a JavaScript expression's value. A last resort.
    ///
    /// It runs in the page's own world, and the value is in `result.data`.
    #[schemars(extend("to" = "agent cell"))]
    EvaluateJs { code: String },
    /// Gives a file to a file input.
    ///
    /// It takes a list of paths too, and the input's label, a button that opens the chooser, or a
    /// drop zone.
    #[schemars(extend("to" = "agent cell"))]
    UploadFile {
        #[serde(flatten)]
        element: Locator,
        #[schemars(with = "String")]
        file_path: Paths,
    },
    /// Clicks, and waits until the file is saved. `result.downloads` has its path.
    #[schemars(extend("needs" = "click"))]
    DownloadFile(Locator),
    /// Waits for new email to your address.
    ///
    /// It waits up to `wait` seconds (30) for the persona's emails, and has up to `limit` (10) in
    /// `result.data`. `timedelta` is their greatest age, in seconds.
    #[schemars(extend("to" = "agent cell"))]
    EmailRead(MessageQuery),
    /// Waits for a new text message to your number.
    #[schemars(extend("to" = "agent cell"))]
    SmsRead(MessageQuery),
}

/// A text of an action, by what it is for. Masking, the policy and flows all go by these.
pub(crate) enum Part<'a> {
    Url(&'a mut String),
    Script(&'a mut String),
    Key(&'a mut String),
    Element { id: &'a mut Option<String>, selector: &'a mut Option<String> },
    Typed(&'a mut Text),
    File(&'a mut PathBuf),
}

/// The element that an action is for. A bare string converts to an id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Locator {
    /// From an observation.
    #[schemars(extend("needed" = true))]
    pub id: Option<String>,
    /// Outranks `id`.
    pub selector: Option<String>,
    /// How long to wait for the element, in milliseconds; by default 15,000.
    pub timeout: Option<u64>,
    /// Presses Enter afterwards.
    pub press_enter: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fill {
    #[serde(flatten)]
    pub element: Locator,
    pub value: Text,
    #[serde(default = "yes")]
    pub clear_before_fill: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scroll {
    pub amount: Option<u32>,
    pub id: Option<String>,
    pub selector: Option<String>,
    /// Bring the named element into view, however far that is.
    #[serde(default)]
    pub into_view: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Text {
    pub(crate) template: String,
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
            let cause = without_values(&error);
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
        for part in self.parts() {
            if let Part::Typed(text) = part {
                text.variables.extend(variables.clone());
            }
        }
        self
    }

    /// Its `type`.
    pub fn name(&self) -> String {
        <&str>::from(self).to_owned()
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

    /// Every variant is named, so that a new one does not compile until it says what its texts are.
    /// Its element comes first.
    pub(crate) fn parts(&mut self) -> Vec<Part<'_>> {
        use Action::*;
        fn at(Locator { id, selector, .. }: &mut Locator) -> Part<'_> {
            Part::Element { id, selector }
        }
        match self {
            Goto { url, .. } | GotoNewTab { url } => vec![Part::Url(url)],
            EvaluateJs { code } => vec![Part::Script(code)],
            PressKey { key } => vec![Part::Key(key)],
            Click(it) | DoubleClick(it) | RightClick(it) | Hover(it) | DownloadFile(it) => {
                vec![at(it)]
            }
            Check { element, .. } | Expand { element, .. } => vec![at(element)],
            Fill(fill) | FallbackFill(fill) | MultiFactorFill(fill) => {
                vec![at(&mut fill.element), Part::Typed(&mut fill.value)]
            }
            SelectDropdownOption { element, value } => vec![at(element), Part::Typed(value)],
            FormFill { value } => value.values_mut().map(Part::Typed).collect(),
            UploadFile { element, file_path } => {
                [at(element)].into_iter().chain(file_path.iter_mut().map(Part::File)).collect()
            }
            Drag(self::Drag { element, target_id: id, target_selector: selector, .. }) => {
                vec![at(element), Part::Element { id, selector }]
            }
            ScrollUp(area) | ScrollDown(area) | ScrollLeft(area) | ScrollRight(area) => {
                vec![Part::Element { id: &mut area.id, selector: &mut area.selector }]
            }
            GoBack | GoForward | Reload | CloseTab | SwitchTab { .. } | Wait { .. } => Vec::new(),
            ClickAt { .. } | DragAt { .. } | EmailRead(_) | SmsRead(_) => Vec::new(),
        }
    }
}

/// For a value that the caller wrote into an action in place of its placeholder.
impl Redact for Action {
    fn redact(&mut self, mask: &Mask) {
        for part in self.parts() {
            match part {
                Part::Url(text) | Part::Script(text) | Part::Key(text) => mask.apply(text),
                Part::Typed(text) => mask.apply(&mut text.template),
                Part::Element { selector, .. } => mask.apply(selector),
                // A flow needs the path whole, to tell which part of it is a variable.
                Part::File(_) => {}
            }
        }
    }
}

/// Serde's complaint without the text that it quotes, which may be a secret in the wrong place.
pub(crate) fn without_values(error: &dyn fmt::Display) -> String {
    let cause = error.to_string();
    let around = cause.split_once("string \"").zip(cause.rsplit_once('"'));
    around.map_or(cause.clone(), |((head, _), (_, tail))| format!("{head}text{tail}"))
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
    fn iter_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        match self {
            Self::One(path) => std::slice::from_mut(path).iter_mut(),
            Self::Many(paths) => paths.iter_mut(),
        }
    }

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
