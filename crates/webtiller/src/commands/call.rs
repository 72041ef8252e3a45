//! Reads a model's JSON into a call of a tool.

use serde_json::{Map, Value, json};
use webtiller_core::compat::browser_use::translate;
use webtiller_models::chat::validate;

use super::catalog::{self, Changes};
use super::schema::OWN_TYPE;
use super::{Command, FrontEnd, Tools};
use crate::{Error, Result};

/// A well-formed call of a tool that the run has.
#[derive(Clone)]
pub struct Call {
    pub(crate) name: String,
    pub(crate) arguments: Value,
    /// `None` for one of the caller's own tools.
    pub(crate) command: Option<Command>,
    pub changes: Changes,
    pub(crate) ends_step: bool,
    /// The caller wrote it, so the limits on models do not apply.
    pub(crate) trusted: bool,
}

impl Call {
    /// On the caller's behalf, whatever tools the run has.
    pub(crate) fn opening(url: &str) -> Self {
        Self {
            name: "goto".to_owned(),
            arguments: json!({"url": url}),
            command: Some(crate::Action::goto(url).into()),
            changes: Changes::Page,
            ends_step: false,
            trusted: true,
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        let own = self.arguments.as_object().into_iter().flatten().map(|(name, value)| {
            (if name == "type" { OWN_TYPE } else { name }.to_owned(), value.clone())
        });
        Value::Object([("type".to_owned(), json!(self.name))].into_iter().chain(own).collect())
    }

    /// Those of the elements that it is for.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        let ids = ["id", "target_id"].into_iter().filter_map(|name| self.arguments[name].as_str());
        ids.filter(|_| self.command.is_some())
    }
}

impl Tools {
    /// Takes `{"type": name, …}`, or browser-use's `{name: {…}}`.
    pub(crate) fn read(&self, json: &Value) -> Result<Call> {
        let mut fields = json.as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| !value.is_null() || json.get("type").is_some());
        match (fields.shift_remove("type"), fields.iter().next()) {
            (Some(Value::String(name)), _) => self.call(FrontEnd::Agent, &name, fields),
            (None, Some((name, Value::Object(inner)))) if fields.len() == 1 => {
                self.call(FrontEnd::Agent, name, inner.clone())
            }
            _ => Err(Error::invalid(
                r#"an action has no type; write it as {"type": "click", "id": "B1"}"#,
            )),
        }
    }

    /// One of the caller's own, or else a command of that front end's or of an agent's.
    pub(super) fn call(
        &self,
        front_end: FrontEnd,
        name: &str,
        mut fields: Map<String, Value>,
    ) -> Result<Call> {
        let call = |name: &str, fields: Map<_, _>, command, changes, ends_step| Call {
            name: name.to_owned(),
            arguments: fields.into(),
            command,
            changes,
            ends_step,
            trusted: false,
        };
        if let Some(tool) = self.own().find(|tool| tool.name == name) {
            fields.shift_remove(OWN_TYPE).map(|value| fields.insert("type".into(), value));
            // A provider's strict mode writes null for what it leaves out.
            let required = tool.parameters["required"].as_array().cloned().unwrap_or_default();
            fields.retain(|name, value| !value.is_null() || required.contains(&json!(name)));
            validate(&fields.clone().into(), &tool.parameters).map_err(|error| {
                Error::invalid(format!("{name} is malformed: {error}; correct its parameters"))
            })?;
            return Ok(call(name, fields, None, Changes::Page, tool.ends_step));
        }
        fields.retain(|_, value| !value.is_null());
        let name = translate(name, &mut fields);
        let variant = || catalog::action(&name).filter(|entry| !entry.needs.is_empty());
        let entry =
            catalog::find(front_end, &name).or_else(|| catalog::find(FrontEnd::Agent, &name));
        let entry = entry.or_else(variant).filter(|entry| self.allow(entry));
        let entry = entry.ok_or_else(|| self.unknown(&name))?;
        if fields.get("id").is_some_and(Value::is_number) {
            return Err(Error::invalid(
                "an id is not a number; give it as the page shows it, like B1",
            ));
        }
        let command = entry.read(front_end, fields.clone())?;
        Ok(call(&entry.name, fields, Some(command), entry.changes, entry.ends_step))
    }
}
