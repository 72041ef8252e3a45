//! Cuts a page into parts, and joins what was found in them.

use indexmap::IndexMap;
use serde_json::{Value, json};

/// A recursive schema is followed this far.
const MAX_DEPTH: usize = 4;

/// The values that parts gave for one place, by its JSON pointer.
pub(super) type Conflicts = IndexMap<String, Vec<Value>>;

/// At most `limit` bytes from the start, ending with a paragraph or a line if one ends late enough.
pub(super) fn leading_part(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let most = &text[..text.floor_char_boundary(limit)];
    let last = |gap: &str| most.rfind(gap).filter(|end| *end > most.len() / 2);
    let end = ["\n#", "\n\n", "\n", " "].into_iter().find_map(last);
    end.map_or(most, |end| &most[..=end])
}

/// The heading rows of the table that a part starts in the middle of, if it does.
pub(super) fn table_header(page: &str, start: usize) -> String {
    let rows: Vec<_> =
        page[..start].lines().rev().take_while(|line| line.starts_with('|')).collect();
    let header = rows.iter().rev().take(2).filter(|_| page[start..].starts_with('|'));
    header.map(|row| format!("{row}\n")).collect()
}

/// The schema of a reply, which may say that the data is missing.
pub(super) fn envelope(schema: Option<Value>) -> Value {
    let mut envelope = json!({"type": "object", "properties": {"data": {}, "missing": {"type": ["string", "null"]}}, "required": ["data"]});
    if let Some(mut schema) = schema {
        relocate(&mut schema);
        schema
            .as_object_mut()
            .map(|fields| ["$schema", "$id"].map(|name| fields.shift_remove(name)));
        envelope["properties"]["data"] = json!({"anyOf": [schema, {"type": "null"}]});
    }
    envelope
}

pub(super) fn envelope_for_part(schema: Option<&Value>) -> Value {
    let mut envelope = envelope(schema.map(partial));
    envelope["properties"]["ranked_by"] = json!({"type": ["string", "null"]});
    envelope
}

/// References start from the root, which is now the envelope.
fn relocate(schema: &mut Value) {
    if let Some(Value::String(target)) = schema.get_mut("$ref")
        && target.starts_with('#')
    {
        target.insert_str(1, "/properties/data/anyOf/0");
    }
    match schema {
        Value::Object(fields) => fields.values_mut().for_each(relocate),
        Value::Array(items) => items.iter_mut().for_each(relocate),
        _ => {}
    }
}

/// For one part of a page: anything outside the items of a list may be null, and no list has a size.
fn partial(schema: &Value) -> Value {
    let mut relaxed = relax(schema, schema, 0);
    for name in ["$defs", "definitions"].into_iter().filter(|name| schema.get(name).is_some()) {
        relaxed[name] = schema[name].clone();
    }
    relaxed
}

fn relax(schema: &Value, root: &Value, depth: usize) -> Value {
    let target = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    let mut schema = target.filter(|_| depth < MAX_DEPTH).unwrap_or(schema).clone();
    let Some(fields) = schema.as_object_mut().filter(|_| depth < MAX_DEPTH) else { return schema };
    fields.retain(|name, _| !matches!(name.as_str(), "minItems" | "maxItems"));
    for variant in fields.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten() {
        *variant = relax(variant, root, depth + 1);
    }
    let properties = fields.get_mut("properties").and_then(Value::as_object_mut);
    for (_, property) in properties.into_iter().flatten() {
        *property = relax(property, root, depth + 1);
        let variants = property["anyOf"].as_array();
        if !variants.is_some_and(|variants| variants.contains(&json!({"type": "null"}))) {
            *property = json!({"anyOf": [property, {"type": "null"}]});
        }
    }
    schema
}

pub(super) fn merged(parts: Vec<Value>) -> (Value, Conflicts) {
    let (mut whole, mut seen) = (Value::Null, Conflicts::new());
    parts.into_iter().for_each(|part| merge(&mut whole, part, "", &mut seen));
    // Equal numbers may be counts, which have to be added up.
    seen.retain(|_, values| {
        values.len() > 1 && values.iter().any(|value| *value != values[0] || value.is_number())
    });
    (whole, seen)
}

fn merge(whole: &mut Value, part: Value, path: &str, seen: &mut Conflicts) {
    match (whole, part) {
        (_, Value::Null) => {}
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (whole, Value::Object(more)) if whole.is_null() || whole.is_object() => {
            if whole.is_null() {
                *whole = json!({});
            }
            for (name, value) in more {
                let path = format!("{path}/{}", name.replace('~', "~0").replace('/', "~1"));
                merge(&mut whole[name], value, &path, seen);
            }
        }
        (whole, part) => {
            if !part.is_array() && !part.is_object() {
                seen.entry(path.to_owned()).or_default().push(part.clone());
            }
            if whole.is_null() {
                *whole = part;
            }
        }
    }
}
