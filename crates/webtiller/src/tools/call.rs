//! Reads a model's JSON into a call of a tool.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use webtiller_models::chat::validate;

use super::schema::OWN_TYPE;
use super::{Tools, aliases};
use crate::{Action, Error, Result};

#[rustfmt::skip]
pub(super) const OTHER_THAN_ACTIONS: [&str; 14] = [
    "ask_person", "close_tab", "done", "dropdown_options", "extract", "find_elements", "find_text",
    "read_file", "replace_file", "save_as_pdf", "screenshot", "search", "search_page", "write_file",
];

/// Page actions that are not advertised, and the tool whose absence forbids each.
const VARIANTS: [(&str, &str); 5] = [
    ("fallback_fill", "fill"),
    ("multi_factor_fill", "fill"),
    ("form_fill", "fill"),
    ("download_file", "click"),
    ("go_forward", "go_back"),
];

/// A well-formed call of a tool that the run has.
#[derive(Clone)]
pub(crate) struct Call {
    pub name: String,
    pub arguments: Value,
    pub ends_step: bool,
    /// The caller wrote it, so the limits on models do not apply.
    pub trusted: bool,
    pub is_built_in: bool,
}

impl Call {
    /// A built-in tool's call, on the caller's behalf.
    pub fn trusted(name: &str, arguments: Value) -> Self {
        Self {
            name: name.to_owned(),
            arguments,
            ends_step: false,
            trusted: true,
            is_built_in: true,
        }
    }

    pub fn to_json(&self) -> Value {
        let own = self.arguments.as_object().into_iter().flatten().map(|(name, value)| {
            (if name == "type" { OWN_TYPE } else { name }.to_owned(), value.clone())
        });
        Value::Object([("type".to_owned(), json!(self.name))].into_iter().chain(own).collect())
    }

    pub fn id(&self) -> Option<&str> {
        self.arguments["id"].as_str().filter(|_| self.is_built_in)
    }

    pub fn text(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or_default()
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Option::deserialize(&self.arguments[name])
            .map_err(|error| Error::invalid(format!("`{name}` is not valid: {error}")))
    }
}

impl Tools {
    /// Takes `{"type": name, …}`, or browser-use's `{name: {…}}`.
    pub(crate) fn read(&self, json: &Value) -> Result<Call> {
        let mut fields = json.as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| !value.is_null() || json.get("type").is_some());
        match (fields.shift_remove("type"), fields.iter().next()) {
            (Some(Value::String(name)), _) => self.call(&name, fields),
            (None, Some((name, Value::Object(inner)))) if fields.len() == 1 => {
                self.call(name, inner.clone())
            }
            _ => Err(Error::invalid(
                r#"an action has no type; write it as {"type": "click", "id": "B1"}"#,
            )),
        }
    }

    pub(crate) fn call(&self, name: &str, mut fields: Map<String, Value>) -> Result<Call> {
        let own = self.0.get(name).filter(|tool| tool.handler.is_some());
        let name = match own {
            Some(tool) => {
                fields.shift_remove(OWN_TYPE).map(|value| fields.insert("type".into(), value));
                // A provider's strict mode writes null for what it leaves out.
                let required = tool.parameters["required"].as_array().cloned().unwrap_or_default();
                fields.retain(|name, value| !value.is_null() || required.contains(&json!(name)));
                name.to_owned()
            }
            None => {
                fields.retain(|_, value| !value.is_null());
                aliases::translate(name, &mut fields)
            }
        };
        let listed = VARIANTS.iter().find(|(variant, _)| *variant == name && own.is_none());
        let tool = (self.0.get(listed.map_or(name.as_str(), |(_, tool)| tool)))
            .ok_or_else(|| self.unknown(&name))?;
        let is_built_in = tool.handler.is_none();
        let arguments = Value::Object(fields);
        let call = Call { name, arguments, ends_step: tool.ends_step, trusted: false, is_built_in };
        if is_built_in && call.arguments["id"].is_number() {
            return Err(Error::invalid(
                "an id is not a number; give it as the page shows it, like B1",
            ));
        }
        if is_built_in && !OTHER_THAN_ACTIONS.contains(&call.name.as_str()) {
            return Action::from_json(call.to_json()).map(|_| call);
        }
        let mut checked = call.arguments.clone();
        if is_built_in && call.name == "done" && checked.get("answer").is_some() {
            // Any answer is well-formed. One that breaks its schema is sent back by `finish`.
            checked["answer"] = "".into();
        }
        validate(&checked, &tool.all_parameters).map_err(|error| {
            Error::invalid(format!("{} is malformed: {error}; correct its parameters", call.name))
        })?;
        Ok(call)
    }
}
