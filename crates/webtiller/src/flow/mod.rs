//! Recorded runs that replay without a model.
//!
//! `record` makes a [`Flow`] of the trajectory. In `replay`, each step's element is found by what
//! it is (`query`, `locate`) or has become (`heal`), and the step is held to what its recording saw
//! (`expect`). `docs/flows.md` has the format.

mod commitment;
mod expect;
mod heal;
mod locate;
mod query;
mod record;
mod replay;
mod script;
mod template;

use std::path::Path;

pub use query::ElementQuery;
pub use replay::{FlowResult, Repair, Replay};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::action::Variables;
use crate::disk::replace_file;
use crate::secrets::{names_in, substitute};
use crate::text::decoded;
use crate::verdict::Expectation;
use crate::{Action, Error, ErrorKind, Reading, Result};

const VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_STEPS: usize = 10_000;

/// The steps of a run, with `{{placeholders}}` for its variables and secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    version: u64,
    /// What it is for, for people and for an agent that heals it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    task: Option<String>,
    steps: Vec<FlowStep>,
}

/// An action or a reading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FlowStep {
    /// As `execute` takes it, without an id.
    #[serde(skip_serializing_if = "Map::is_empty")]
    action: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<ElementQuery>,
    /// Where a drag ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    onto: Option<ElementQuery>,
    /// It is left out if its element is not there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    #[serde(skip_serializing_if = "Expectation::is_empty")]
    expect: Expectation,
    #[serde(skip_serializing_if = "Option::is_none")]
    read: Option<Reading>,
}

impl Flow {
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(Error::file(path, "read", "it is over 16 MiB"));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, "read", error))?;
        Self::from_json(&decoded(&bytes))
            .map_err(|error| Error::new(ErrorKind::File, format!("{}: {error}", path.display())))
    }

    /// The error names the place and the cause.
    pub fn from_json(text: &str) -> Result<Self> {
        let unusable = |cause: String| Error::invalid(format!("{cause}; see docs/flows.md"));
        let json: Value = serde_json::from_str(text)
            .map_err(|error| unusable(format!("the flow is not JSON ({error})")))?;
        match json["version"].as_u64() {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(Error::invalid(format!(
                    "the flow is of version {newer}, and this webtiller reads up to {VERSION}; upgrade it"
                )));
            }
            _ => return Err(unusable(format!("the flow has no \"version\": {VERSION}"))),
        }
        let mut flow: Self =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
                .map_err(|error| {
                    unusable(format!("{} is not valid: {}", error.path(), error.inner()))
                })?;
        if !(1..=MAX_STEPS).contains(&flow.steps.len()) {
            return Err(unusable(format!("a flow has 1 to {MAX_STEPS} steps")));
        }
        for (index, step) in flow.steps.iter_mut().enumerate() {
            step.drop_unfillable_selectors();
            step.check().map_err(|error| Error::invalid(format!("step {}: {error}", index + 1)))?;
        }
        Ok(flow)
    }

    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = format!("{:#}\n", serde_json::json!(self));
        replace_file(path.as_ref(), text.as_bytes())
            .map_err(|error| Error::file(path.as_ref(), "written", error))
    }

    pub(crate) fn first_url(&self) -> Option<&str> {
        self.steps.iter().find_map(|step| step.action.get("url")?.as_str())
    }

    pub(crate) fn reads(&self) -> bool {
        self.steps.iter().any(|step| step.read.is_some())
    }

    /// The names of its placeholders, which variables or secrets must fill.
    pub fn placeholders(&self) -> Vec<String> {
        let steps = serde_json::json!(self.steps).to_string();
        let names: indexmap::IndexSet<_> = names_in(&steps).map(str::to_owned).collect();
        names.into_iter().collect()
    }
}

impl FlowStep {
    /// Variables do not fill a selector, but the element's description serves for any value.
    fn drop_unfillable_selectors(&mut self) {
        for (query, name) in [(&self.element, "selector"), (&self.onto, "target_selector")] {
            if query.is_some() && self.has_placeholder_in(name) {
                self.action.shift_remove(name);
            }
        }
    }

    fn has_placeholder_in(&self, field: &str) -> bool {
        self.action
            .get(field)
            .and_then(Value::as_str)
            .is_some_and(|text| names_in(text).next().is_some())
    }

    fn check(&self) -> Result<()> {
        let unfillable = ["selector", "target_selector", "key", "code"];
        let reading = self.read.as_ref().and_then(|reading| reading.options.selector.as_deref());
        let in_reading =
            reading.filter(|selector| names_in(selector).next().is_some()).map(|_| &"selector");
        if let Some(field) =
            unfillable.iter().find(|field| self.has_placeholder_in(field)).or(in_reading)
        {
            return Err(Error::invalid(format!(
                "a variable cannot fill its `{field}`; use it in a typed value, an address or an `element`"
            )));
        }
        if self.read.is_some() != self.action.is_empty() {
            return Err(Error::invalid("it needs either an `action` or a `read`"));
        }
        if let Some(reading) = &self.read {
            return reading.schema.iter().try_for_each(crate::tools::check_schema);
        }
        let action = self.to_action()?;
        let fault = match (action.locator(), &self.element) {
            _ if self.action.contains_key("id") || self.action.contains_key("target_id") => {
                "an id does not outlast its page; give an `element` or a selector"
            }
            (Some(locator), None) if locator.selector.is_none() => {
                "its action needs an `element` or a selector"
            }
            (None, Some(_)) => "its action takes no `element`; remove that",
            _ => return Ok(()),
        };
        Err(Error::invalid(fault))
    }

    /// Whether it sends something, as far as the flow tells.
    fn may_send(&self) -> bool {
        let is_known = self.expect.requests.is_some() && self.expect.text.is_none();
        self.expect.sends() || !is_known && self.to_action().is_ok_and(|action| action.may_submit())
    }

    fn to_action(&self) -> Result<Action> {
        Action::from_json(self.action.clone().into())
    }

    /// Such as `click the button "Save"`.
    fn summary(&self) -> String {
        let kind = self
            .action
            .get("type")
            .and_then(Value::as_str)
            .unwrap_or("read the page")
            .replace('_', " ");
        let element = self.element.iter().map(|element| format!(" {element}"));
        let given = ["url", "key", "value"]
            .iter()
            .filter_map(|name| Some(format!(" {}", self.action.get(*name)?)));
        [kind].into_iter().chain(element).chain(given).collect()
    }
}

/// An upload has one path, or a list of them.
fn each_path(paths: &mut Value, change: impl Fn(&str) -> String + Copy) {
    match paths {
        Value::String(path) => *path = change(path),
        Value::Array(list) => list.iter_mut().for_each(|path| each_path(path, change)),
        _ => {}
    }
}

/// A value stays one part of the address, unless the address begins with it.
pub(crate) fn filled_url(url: &str, variables: &Variables) -> String {
    let encode = |value: &String| {
        url::form_urlencoded::byte_serialize(value.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
    };
    let encoded: Variables =
        variables.iter().map(|(name, value)| (name.clone(), encode(value))).collect();
    let (start, rest) =
        url.split_at(url.find("}}").filter(|_| url.starts_with("{{")).map_or(0, |end| end + 2));
    substitute(start, |name| variables.get(name)) + &substitute(rest, |name| encoded.get(name))
}
