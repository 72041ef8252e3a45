//! Builds JSON Schemas, and sets one inside another.

use serde_json::{Map, Value, json};

use super::Tool;

/// What a tool's own parameter `type` is called in an action, whose `type` is the tool.
pub(super) const OWN_TYPE: &str = "type_";

pub(crate) fn object<'a>(
    properties: impl IntoIterator<Item = (&'a str, Value)>,
    required: impl IntoIterator<Item = &'a str>,
) -> Value {
    let properties: Map<_, _> =
        properties.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<_> = required.into_iter().collect();
    json!({"type": "object", "properties": properties, "required": required})
}

/// Points a schema's references at the place that it takes in a larger one.
pub(super) fn rebase(schema: &mut Value, pointer: &str) {
    match schema {
        Value::Object(fields) => {
            for (name, value) in fields {
                match value.as_str().and_then(|target| target.strip_prefix('#')) {
                    Some(path) if name == "$ref" => *value = format!("#{pointer}{path}").into(),
                    _ => rebase(value, pointer),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rebase(item, pointer)),
        _ => {}
    }
}

/// The schema of any one call of these tools, for the place `pointer` in a reply's schema.
pub(super) fn any_of<'a>(tools: impl Iterator<Item = &'a Tool>, pointer: &str) -> Value {
    let variants = tools.enumerate().map(|(index, tool)| {
        let mut schema = tool.parameters.clone();
        rebase(&mut schema, &format!("{pointer}/anyOf/{index}"));
        let renamed = |name| if name == "type" { OWN_TYPE } else { name };
        let own = schema["properties"].as_object().into_iter().flatten();
        let required = schema["required"].as_array().into_iter().flatten();
        let mut variant = object(
            [("type", json!({"const": tool.name}))]
                .into_iter()
                .chain(own.map(|(name, schema)| (renamed(name.as_str()), schema.clone()))),
            ["type"].into_iter().chain(required.filter_map(Value::as_str).map(renamed)),
        );
        if !tool.description.is_empty() {
            variant["description"] = tool.description.as_str().into();
        }
        for name in ["$defs", "definitions"] {
            if let Some(definitions) = schema.get_mut(name) {
                variant[name] = definitions.take();
            }
        }
        variant
    });
    json!({"anyOf": variants.collect::<Vec<_>>()})
}
