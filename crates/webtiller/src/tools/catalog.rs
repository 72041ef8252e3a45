//! Reads `catalog.json`, the built-in tools as a model is told of them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;

use super::{Tool, object};

static CATALOG: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("catalog.json")).expect("the catalog is checked by a test")
});

/// From each parameter to its JSON type, or `strings` for a list.
type Parameters = IndexMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    name: String,
    description: String,
    required: Parameters,
    optional: Parameters,
    /// Taken, but not advertised.
    also: Parameters,
    ends_step: bool,
}

pub(super) fn has(name: &str) -> bool {
    CATALOG.iter().any(|entry| entry.name == name)
}

pub(super) fn built_in() -> impl Iterator<Item = Tool> {
    CATALOG.iter().map(|entry| {
        let schema = |groups: &[&Parameters]| {
            let properties = groups.iter().copied().flatten().map(|(name, kind)| {
                let list = || json!({"type": "array", "items": {"type": "string"}});
                (name.as_str(), if kind == "strings" { list() } else { json!({"type": kind}) })
            });
            object(properties, entry.required.keys().map(String::as_str))
        };
        let mut all_parameters = schema(&[&entry.required, &entry.optional, &entry.also]);
        all_parameters["additionalProperties"] = false.into();
        Tool {
            name: entry.name.clone(),
            description: entry.description.clone(),
            parameters: schema(&[&entry.required, &entry.optional]),
            all_parameters,
            sites: Default::default(),
            ends_step: entry.ends_step,
            handler: None,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::Action;
    use crate::tools::call::OTHER_THAN_ACTIONS;

    #[test]
    fn what_the_catalog_says_of_a_page_action_is_true_of_it() {
        for tool in built_in().filter(|tool| !OTHER_THAN_ACTIONS.contains(&tool.name.as_str())) {
            let mut action = json!({"type": tool.name});
            for (name, schema) in
                tool.all_parameters["properties"].as_object().into_iter().flatten()
            {
                action[name] = match schema["type"].as_str() {
                    Some("string") => Value::from("x"),
                    Some("boolean") => true.into(),
                    _ => 1.into(),
                };
            }
            assert_eq!(Action::from_json(action).err(), None);
        }
    }
}
