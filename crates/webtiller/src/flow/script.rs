//! Writes a flow as a Python program.

use serde_json::{Value, json};

use super::Flow;

impl Flow {
    /// A program that takes the same steps, to build on. Each heals, and is held to its recording.
    pub fn to_python(&self) -> String {
        let calls = self.steps.iter().map(|step| {
            let fields = json!(step).as_object().cloned().unwrap_or_default();
            let lines =
                fields.iter().map(|(name, value)| format!("        {name}={},\n", literal(value)));
            format!("    step(\n{}    )\n", lines.collect::<String>())
        });
        let (head, tail) = include_str!("script.py").split_once("    STEPS\n").unwrap_or_default();
        head.replace("PLACEHOLDERS", &literal(&json!(self.placeholders())))
            + &calls.collect::<String>()
            + tail
    }
}

fn literal(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Value::Object(fields) => format!(
            "{{{}}}",
            joined(
                fields
                    .iter()
                    .map(|(name, value)| format!("{}: {}", json!(name), literal(value)))
                    .collect()
            )
        ),
        other => other.to_string(),
    }
}
