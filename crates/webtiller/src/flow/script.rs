//! Writes a flow as a Python program.

use serde_json::json;
use webtiller_core::text::python_literal;

use super::Flow;

impl Flow {
    /// A program that takes the same steps, to build on. Each heals, and is held to its recording.
    pub fn to_python(&self) -> String {
        let steps = self.steps.iter().map(|step| json!(step));
        let job = self.is_a_job().then(|| json!({"lines": self.lines}));
        let calls = steps.chain(job).map(|step| {
            let fields = step.as_object().cloned().unwrap_or_default();
            let lines = fields
                .iter()
                .map(|(name, value)| format!("        {name}={},\n", python_literal(value)));
            format!("    step(\n{}    )\n", lines.collect::<String>())
        });
        let (head, tail) = include_str!("script.py").split_once("    STEPS\n").unwrap_or_default();
        head.replace("PLACEHOLDERS", &python_literal(&json!(self.placeholders())))
            + &calls.collect::<String>()
            + tail
    }
}
