//! What each front end is told of the commands and actions, read from their schemas.
//!
//! A variant's `#[schemars(extend(…))]` says what its type cannot:
//!
//! | Key | |
//! |---|---|
//! | `to` | The [`FrontEnd`]s that offer it. On a field, those that take the field |
//! | `as` | Its name at a front end, where that is another |
//! | `shows` | The optional fields that an agent is told of, since each lengthens every request |
//! | `needed` | On a field: it is required, except in Python and the shell |
//! | `needs` | The tools without which a model may not use it, beside its own |
//! | `ends_step` | An agent's later actions are dropped after it |
//! | `changes` | `nothing` or `files`, if it leaves the page alone, so that no flow repeats it |

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use webtiller_core::text::{nearest, one_line};

use super::{Command, object};
use crate::action::without_values;
use crate::{Action, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum FrontEnd {
    /// Python and the command line, which are the owner's own programs.
    Local,
    Http,
    Mcp,
    Agent,
    Cell,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub name: String,
    pub(super) is_action: bool,
    description: String,
    to: String,
    #[serde(rename = "as")]
    names: HashMap<String, String>,
    shows: String,
    pub(super) needs: String,
    pub(super) ends_step: bool,
    pub changes: Changes,
    properties: IndexMap<String, Value>,
    required: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Changes {
    #[default]
    Page,
    Files,
    Nothing,
}

/// Actions first. Where a command has an action's name, the two are offered to different front ends.
pub static CATALOG: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let variants = |mut schema: Value| {
        Vec::<Entry>::deserialize(schema["oneOf"].take()).expect("a test reads the catalog")
    };
    let actions = variants(schema_of::<Action>()).into_iter().map(|mut entry| {
        let tag = entry.properties.shift_remove("type").unwrap_or_default();
        Entry {
            name: tag["const"].as_str().unwrap_or_default().to_owned(),
            is_action: true,
            ..entry
        }
    });
    let commands = variants(schema_of::<Command>()).into_iter().map(|mut entry| {
        let (name, fields) = entry.properties.pop().unwrap_or_default();
        let Entry { properties, required, .. } = Entry::deserialize(fields).unwrap_or_default();
        Entry { name, properties, required, ..entry }
    });
    actions.chain(commands).collect()
});

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

pub fn offered_to(front_end: FrontEnd) -> impl Iterator<Item = &'static Entry> {
    CATALOG.iter().filter(move |entry| lists(&entry.to, front_end.as_ref()))
}

pub fn find(front_end: FrontEnd, name: &str) -> Option<&'static Entry> {
    offered_to(front_end).find(|entry| entry.name_at(front_end) == name)
}

/// Whether it is offered or not.
pub fn action(name: &str) -> Option<&'static Entry> {
    CATALOG.iter().find(|entry| entry.is_action && entry.name == name)
}

pub(super) fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let nearest = nearest(name, known).unwrap_or("done");
    Error::invalid(format!("there is no action {name:?} here; the nearest is {nearest}"))
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

impl Entry {
    pub fn name_at(&self, front_end: FrontEnd) -> &str {
        self.names.get(front_end.as_ref()).unwrap_or(&self.name)
    }

    /// What a model is told of it.
    pub fn summary(&self) -> String {
        one_line(self.description.split("\n\n").next().unwrap_or_default())
    }

    /// The fields that a front end takes.
    fn fields(&self, front_end: FrontEnd) -> impl Iterator<Item = (&str, &Value)> {
        let fields = self.properties.iter().map(|(name, schema)| (name.as_str(), schema));
        fields
            .filter(move |(_, it)| it["to"].as_str().is_none_or(|to| lists(to, front_end.as_ref())))
    }

    /// The JSON Schema of the fields that a front end advertises.
    pub fn parameters(&self, front_end: FrontEnd) -> Value {
        let is_for_a_model = !matches!(front_end, FrontEnd::Local | FrontEnd::Http);
        let is_required = |(name, schema): &(&str, &Value)| {
            self.required.iter().any(|each| each == name)
                || front_end != FrontEnd::Local && schema["needed"] == true
        };
        let is_brief = front_end == FrontEnd::Agent || self.is_action && is_for_a_model;
        let (required, optional): (Vec<_>, Vec<_>) = self.fields(front_end).partition(is_required);
        let optional = optional.iter().filter(|(name, _)| !is_brief || lists(&self.shows, name));
        let properties = required.iter().chain(optional).map(|(name, schema)| {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            schema.retain(|key, _| match key.as_str() {
                "type" | "items" | "enum" | "additionalProperties" | "anyOf" => true,
                "default" => front_end == FrontEnd::Cell,
                other => !is_for_a_model && !matches!(other, "to" | "needed"),
            });
            // Null only says that a field may be left out.
            if let Some(types @ Value::Array(_)) = schema.get_mut("type").filter(|_| is_for_a_model)
            {
                *types = types[0].take();
            }
            (*name, Value::Object(schema))
        });
        object(properties, required.iter().map(|(name, _)| *name))
    }

    /// Refuses a field that the front end does not take. Null means the default.
    pub(super) fn read(
        &self,
        front_end: FrontEnd,
        mut given: Map<String, Value>,
    ) -> Result<Command> {
        let name = &self.name;
        given.retain(|field, value| !value.is_null() || self.required.contains(field));
        if self.is_action {
            given.insert("type".to_owned(), json!(name));
            return Action::from_json(given.into()).map(Command::from);
        }
        let known: Vec<_> = self.fields(front_end).map(|(field, _)| field).collect();
        if let Some(field) = given.keys().find(|field| !known.contains(&field.as_str())) {
            let meant = nearest(field, known)
                .map_or("leave it out".into(), |it| format!("the nearest is {it}"));
            return Err(Error::invalid(format!("{name} has no field `{field}`; {meant}")));
        }
        let tagged = Value::Object(Map::from_iter([(name.clone(), given.into())]));
        serde_path_to_error::deserialize(tagged).map_err(|error| {
            let field = error.path().iter().nth(1).map(|field| format!("`{field}`: "));
            let (field, cause) = (field.unwrap_or_default(), without_values(error.inner()));
            Error::invalid(format!("{name} is malformed: {field}{cause}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_described_and_names_only_what_exists() {
        let front_ends = ["local", "http", "mcp", "agent", "cell"];
        for entry in CATALOG.iter() {
            let Entry { name, to, shows, needs, properties, .. } = entry;
            let audiences =
                properties.values().filter_map(|field| field["to"].as_str()).chain([&**to]);
            assert!(!entry.summary().is_empty() && (entry.is_action || !to.is_empty()), "{name}");
            assert!(
                audiences.flat_map(str::split_whitespace).all(|it| front_ends.contains(&it)),
                "{name}"
            );
            assert!(shows.split_whitespace().all(|field| properties.contains_key(field)), "{name}");
            assert!(
                needs.split_whitespace().all(|it| find(FrontEnd::Agent, it).is_some()),
                "{name}"
            );
        }
    }

    #[test]
    fn a_field_is_refused_where_it_is_not_offered() {
        let read = |front_end| {
            let given = Map::from_iter([("path".to_owned(), json!("flow.json"))]);
            find(front_end, "run_flow").is_some_and(|entry| entry.read(front_end, given).is_ok())
        };
        assert_eq!(
            [FrontEnd::Local, FrontEnd::Http, FrontEnd::Mcp].map(read),
            [true, false, false]
        );
    }
}
