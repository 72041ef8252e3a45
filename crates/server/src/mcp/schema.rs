//! The tools, as MCP lists them.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use webtiller::internal::FrontEnd;
use webtiller::internal::catalog::{self, Changes, Entry};

use super::{LEFT_OUT, MAX_TEXT_CHARS};

fn actions() -> impl Iterator<Item = &'static Entry> {
    catalog::offered_to(FrontEnd::Agent).filter(|it| !LEFT_OUT.contains(&&*it.name))
}

fn fields_of(action: &Entry) -> Map<String, Value> {
    action.parameters(FrontEnd::Agent)["properties"].as_object().cloned().unwrap_or_default()
}

/// One object with every action's fields. Some hosts refuse an object that lists none, or send it empty.
fn action_schema() -> Value {
    let names: Value = actions().map(|action| action.name.as_str()).collect();
    let mut kinds = BTreeMap::<String, Vec<Value>>::new();
    for (name, schema) in actions().flat_map(fields_of) {
        let known = kinds.entry(name).or_default();
        if !known.contains(&schema) {
            known.push(schema);
        }
    }
    let mut properties = json!({"type": {"type": "string", "enum": names}});
    for (name, mut any) in kinds {
        properties[name] = if any.len() == 1 { any.remove(0) } else { json!({"anyOf": any}) };
    }
    json!({"type": "object", "properties": properties, "required": ["type"]})
}

pub fn as_tool(entry: &Entry) -> Value {
    let (mut description, mut schema) = (entry.summary(), entry.parameters(FrontEnd::Mcp));
    match entry.name.as_str() {
        "execute" => {
            description += " The types, each with its fields:";
            description.extend(actions().map(|action| {
                let names = Vec::from_iter(fields_of(action).into_iter().map(|(name, _)| name));
                format!(" {}({})", action.name, names.join(", "))
            }));
            schema["properties"]["action"] = action_schema();
        }
        "scrape" => {
            description += &format!(" It gives {MAX_TEXT_CHARS} characters, from `start`.");
            schema["properties"]["start"] = json!({"type": "integer"});
        }
        _ => {}
    }
    let annotations = json!({"readOnlyHint": entry.changes == Changes::Nothing});
    let name = entry.name_at(FrontEnd::Mcp);
    json!({"name": name, "description": description, "inputSchema": schema, "annotations": annotations})
}
