//! Python's values as JSON, and back.

use monty_types::MontyObject;
use serde_json::Value;

/// Within what the host's JSON parser takes.
pub const MAX_DEPTH: usize = 100;

/// What JSON has no form for becomes its text.
pub fn to_json(object: MontyObject) -> Value {
    convert(object, MAX_DEPTH)
}

/// Whether [`to_json`] had to leave out what lay deeper.
pub fn is_cut(json: &Value) -> bool {
    fn depth(json: &Value) -> usize {
        let inner = json
            .as_array()
            .into_iter()
            .flatten()
            .chain(json.as_object().into_iter().flat_map(|fields| fields.values()));
        1 + inner.map(depth).max().unwrap_or_default()
    }
    depth(json) > MAX_DEPTH
}

fn convert(object: MontyObject, levels_left: usize) -> Value {
    use MontyObject::*;
    let Some(below) = levels_left.checked_sub(1) else { return "…".into() };
    let field =
        |(name, value): (MontyObject, MontyObject)| (name.to_string(), convert(value, below));
    match object {
        None => Value::Null,
        Bool(flag) => flag.into(),
        Int(number) => number.into(),
        Float(number) => number.into(),
        String(text) | Path(text) | Repr(text) => text.into(),
        List(items)
        | Tuple(items)
        | Set(items)
        | FrozenSet(items)
        | NamedTuple { values: items, .. } => {
            items.into_iter().map(|item| convert(item, below)).collect()
        }
        Dict(pairs) => pairs.into_iter().map(field).collect(),
        ClassInstance(instance) => instance.attrs.into_iter().map(field).collect(),
        Date(date) => format!("{:04}-{:02}-{:02}", date.year, date.month, date.day).into(),
        DateTime(at) => {
            let time = format!("{:02}:{:02}:{:02}", at.hour, at.minute, at.second);
            format!("{:04}-{:02}-{:02} {time}", at.year, at.month, at.day).into()
        }
        other => other.to_string().into(),
    }
}

pub fn from_json(json: Value) -> MontyObject {
    match json {
        Value::Null => MontyObject::None,
        Value::Bool(flag) => MontyObject::Bool(flag),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => MontyObject::Int(whole),
            None => MontyObject::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Value::String(text) => MontyObject::String(text),
        Value::Array(items) => MontyObject::List(items.into_iter().map(from_json).collect()),
        Value::Object(fields) => {
            let pair = |(name, value)| (MontyObject::String(name), from_json(value));
            MontyObject::Dict(fields.into_iter().map(pair).collect())
        }
    }
}
