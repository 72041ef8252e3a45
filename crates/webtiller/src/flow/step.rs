//! One step of a flow, and its form in a file.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use webtiller_core::placeholder::has_placeholder;
use webtiller_models::chat::check_schema;

use super::chrome::Stage;
use crate::action::Part;
use crate::verdict::Expectation;
use crate::{Action, ElementQuery, Error, Reading, Result, Text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, try_from = "StoredStep")]
pub(super) enum FlowStep {
    Action(Box<ActionStep>),
    Read { read: Reading },
    Stage { stage: Stage },
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ActionStep {
    /// It has no ids.
    #[serde(skip)]
    pub action: Action,
    /// The action as its file has it. A batch knows its job by that, and repairs leave it alone.
    #[serde(rename = "action")]
    written: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<ElementQuery>,
    /// Where a drag ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub onto: Option<ElementQuery>,
    /// Ways to its element, of which any one will do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub selectors: Vec<String>,
    /// For other tools. webtiller follows a new tab by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub opens_tab: bool,
    /// Its element is in the row that a job's loop is at.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_row: bool,
    /// The variable that says yes or no, in place of a `check` action's own value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_by: Option<String>,
    /// It is left out if its element is not there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    #[serde(skip_serializing_if = "Expectation::is_empty")]
    pub expect: Expectation,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StoredStep {
    action: Map<String, Value>,
    element: Option<ElementQuery>,
    onto: Option<ElementQuery>,
    selectors: Vec<String>,
    opens_tab: bool,
    in_row: bool,
    checked_by: Option<String>,
    optional: bool,
    expect: Expectation,
    read: Option<Reading>,
    stage: Option<Stage>,
}

impl TryFrom<StoredStep> for FlowStep {
    type Error = Error;

    fn try_from(stored: StoredStep) -> Result<Self> {
        let StoredStep {
            action: mut written,
            element,
            onto,
            in_row,
            checked_by,
            optional,
            expect,
            read,
            selectors,
            opens_tab,
            stage,
        } = stored;
        if let Some(stage) = stage.filter(|_| read.is_none() && written.is_empty()) {
            return Ok(FlowStep::Stage { stage });
        }
        let refuse_variable = |field: &str, text: &str| match has_placeholder(text) {
            true => Err(Error::invalid(format!(
                "a variable cannot fill its `{field}`; use it in a typed value, an address or an `element`"
            ))),
            false => Ok(()),
        };
        if read.is_some() != written.is_empty() {
            return Err(Error::invalid("it needs either an `action` or a `read`"));
        }
        if let Some(read) = read {
            refuse_variable("selector", read.options.selector.as_deref().unwrap_or_default())?;
            read.schema.iter().try_for_each(check_schema)?;
            return Ok(FlowStep::Read { read });
        }
        // Variables do not fill a selector, but the element's description serves for any value.
        for (query, name) in [(&element, "selector"), (&onto, "target_selector")] {
            let selector = written.get(name).and_then(Value::as_str);
            if query.is_some() && selector.is_some_and(has_placeholder) {
                written.shift_remove(name);
            }
        }
        let mut action = Action::from_json(written.clone().into())?;
        for part in action.parts() {
            match part {
                Part::Element { id: Some(_), .. } => {
                    let advice = "an id does not outlast its page; give an `element` or a selector";
                    return Err(Error::invalid(advice));
                }
                Part::Element { selector: Some(text), .. } => refuse_variable("selector", text)?,
                Part::Key(key) => refuse_variable("key", key)?,
                Part::Script(code) => refuse_variable("code", code)?,
                _ => {}
            }
        }
        match (action.locator(), &element) {
            (Some(locator), None) if locator.selector.is_none() && selectors.is_empty() => {
                Err(Error::invalid("its action needs an `element` or a selector"))
            }
            (None, Some(_)) => Err(Error::invalid("its action takes no `element`; remove that")),
            _ if onto.is_some() && !matches!(action, Action::Drag(_)) => {
                Err(Error::invalid("only a drag takes `onto`; remove that"))
            }
            _ if checked_by.is_some() && !matches!(action, Action::Check { .. }) => {
                Err(Error::invalid("only a check takes `checked_by`; remove that"))
            }
            _ => Ok(ActionStep {
                action,
                written,
                element,
                onto,
                selectors,
                opens_tab,
                in_row,
                checked_by,
                optional,
                expect,
            }
            .into()),
        }
    }
}

impl From<ActionStep> for FlowStep {
    fn from(step: ActionStep) -> Self {
        Self::Action(Box::new(step))
    }
}

impl ActionStep {
    pub fn new(mut action: Action, element: Option<ElementQuery>) -> Self {
        for part in action.parts() {
            match part {
                Part::Element { id, .. } => *id = None,
                Part::Typed(text) => text.variables.clear(),
                _ => {}
            }
        }
        // Without what is as by default.
        let mut written = action.to_json().as_object().cloned().unwrap_or_default();
        written.retain(|name, value| match name.as_str() {
            "clear_before_fill" => *value != true,
            "into_view" | "press_enter" => *value == true,
            _ => !value.is_null(),
        });
        let expect = Expectation::default();
        Self {
            action,
            written,
            element,
            onto: None,
            selectors: Vec::new(),
            opens_tab: false,
            in_row: false,
            checked_by: None,
            optional: false,
            expect,
        }
    }

    /// The same step, with the texts of its action rewritten.
    pub fn with_texts(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for part in self.action.parts() {
            match part {
                Part::Url(text) | Part::Typed(Text { template: text, .. }) => *text = rewrite(text),
                Part::File(path) => *path = rewrite(&path.to_string_lossy()).into(),
                Part::Script(_) | Part::Key(_) | Part::Element { .. } => {}
            }
        }
        Self { written: Self::new(self.action.clone(), None).written, ..self }
    }

    pub fn url(&self) -> Option<&str> {
        match &self.action {
            Action::Goto { url, .. } | Action::GotoNewTab { url } => Some(url),
            _ => None,
        }
    }

    /// Whether it sends something, as far as the flow tells.
    pub fn may_send(&self) -> bool {
        let is_known = self.expect.requests.is_some() && self.expect.text.is_none();
        self.expect.sends() || !is_known && self.action.may_submit()
    }
}

impl FlowStep {
    pub fn as_action(&self) -> Option<&ActionStep> {
        if let Self::Action(step) = self { Some(step) } else { None }
    }

    /// The texts that may hold placeholders.
    pub fn templates(&self) -> Vec<String> {
        let ActionStep { mut action, element, onto, mut expect, checked_by, .. } =
            match self.clone() {
                Self::Action(step) => *step,
                Self::Stage { .. } => return Vec::new(),
                Self::Read { read } => return Vec::from_iter(read.instructions),
            };
        let own = action.parts().into_iter().filter_map(|part| match part {
            Part::Url(url) => Some(url.clone()),
            Part::Typed(text) => Some(text.template.clone()),
            Part::File(path) => Some(path.to_string_lossy().into_owned()),
            Part::Script(_) | Part::Key(_) | Part::Element { .. } => None,
        });
        let queries = element.into_iter().chain(onto);
        let named =
            queries.flat_map(|it| [it.name, it.heading, it.column].into_iter().chain(it.row));
        own.chain(named).chain(checked_by).chain(expect.texts_mut().map(std::mem::take)).collect()
    }

    /// Such as `click the button "Save"`.
    pub fn summary(&self) -> String {
        let step = match self {
            Self::Action(step) => step,
            Self::Read { .. } => return "read the page".to_owned(),
            Self::Stage { stage: Stage::SetViewport { .. } } => {
                return "set the viewport".to_owned();
            }
            Self::Stage { .. } => return "wait for the page".to_owned(),
        };
        let element = step.element.iter().map(|element| format!(" {element}"));
        let given = ["url", "key", "value"].iter().filter_map(|name| step.written.get(*name));
        let words = element.chain(given.map(|value| format!(" {value}")));
        step.action.name().replace('_', " ") + &words.collect::<String>()
    }
}
