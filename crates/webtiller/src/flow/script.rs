//! Writes a flow as a Python program.

use serde_json::{Value, json};

use super::{ElementQuery, Flow, FlowStep};

impl Flow {
    /// A program that takes the same steps, to build on. It neither heals nor checks confirmations.
    pub fn to_python(&self) -> String {
        let steps: String = self
            .steps
            .iter()
            .flat_map(FlowStep::to_python)
            .map(|line| format!("    {line}\n"))
            .collect();
        let (head, tail) = include_str!("script.py").split_once("    STEPS\n").unwrap_or_default();
        head.replace("PLACEHOLDERS", &literal(&json!(self.placeholders()))) + &steps + tail
    }
}

impl FlowStep {
    fn to_python(&self) -> Vec<String> {
        if let Some(reading) = &self.read {
            let options = &reading.options;
            let given = json!({
                "selector": options.selector, "scrape_links": options.links, "scrape_images": options.images,
                "only_main_content": options.only_main_content, "ignored_tags": options.ignored_tags,
                "instructions": reading.instructions, "response_format": reading.schema,
            });
            return vec![format!("print(session.scrape({}))", keywords(&given))];
        }
        let mut arguments = keywords(&self.action.clone().into());
        for (query, id, selector) in
            [(&self.element, "id", "selector"), (&self.onto, "target_id", "target_selector")]
        {
            if let Some(query) = query.as_ref().filter(|_| !self.action.contains_key(selector)) {
                arguments += &format!(", {id}=find({})", keywords(&query.essentials()));
            }
        }
        let call = format!("do({arguments})");
        let mut lines = match self.optional {
            true => vec![
                "with contextlib.suppress(webtiller.WebtillerError):".to_owned(),
                format!("    {call}"),
            ],
            false => vec![call],
        };
        lines.extend(self.expect.page.iter().map(|path| format!("expect_page({})", json!(path))));
        lines
    }
}

impl ElementQuery {
    fn essentials(&self) -> Value {
        let mut fields = json!(self).as_object().cloned().unwrap_or_default();
        let is_nameless = self.name.is_empty();
        fields.retain(|name, _| {
            ["role", "name", "row", "column", "heading"].contains(&name.as_str())
                || is_nameless && name != "beside"
        });
        fields.into()
    }
}

/// The names are those of our own types, which the flow has been checked against.
fn keywords(object: &Value) -> String {
    let fields = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    fields.map(|(name, value)| format!("{name}={}", literal(value))).collect::<Vec<_>>().join(", ")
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
