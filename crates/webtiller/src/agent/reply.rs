//! What the model is asked to reply, and reading what it did reply.

use serde_json::{Value, json};

use super::Thoughts;
use crate::commands::{Call, Toolbox, object};
use crate::{AgentSettings, Completion, Error, ErrorKind, Result};

/// The fields before `action` that these settings ask for, each with its meaning.
pub(super) fn fields(
    settings: &AgentSettings,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = include_str!("prompts/fields.txt").lines().filter_map(|line| line.split_once(": "));
    all.filter(|(name, _)| match *name {
        "memory" => true,
        "thinking" => settings.use_thinking && !settings.flash_mode,
        "plan_update" | "current_plan_item" => settings.plans(),
        _ => !settings.flash_mode,
    })
}

pub(super) fn schema(
    settings: &AgentSettings,
    toolbox: &Toolbox,
    url: &str,
    only_done: bool,
) -> Value {
    let names = || fields(settings).map(|(name, _)| name);
    let kind = |name| match name {
        "plan_update" => json!({"type": "array", "items": {"type": "string"}}),
        "current_plan_item" => json!({"type": "integer"}),
        _ => json!({"type": "string"}),
    };
    let action = toolbox.schema(url, only_done, "/properties/action/items");
    let action = ("action", json!({"type": "array", "items": action}));
    let required = names().filter(|name| !name.contains("plan")).chain(["action"]);
    object(names().map(|name| (name, kind(name))).chain([action]), required)
}

/// One malformed action spoils the whole reply, since the others may depend on it.
pub(super) fn read(
    completion: &Completion,
    settings: &AgentSettings,
    toolbox: &Toolbox,
) -> Result<(Thoughts, Vec<Call>)> {
    let unusable = |cause: String| {
        let message = format!("the reply was not usable, and nothing was done: {cause}");
        Error::new(ErrorKind::LlmParsing, message)
    };
    let reply = completion.json().map_err(|error| match completion.text.trim() {
        "" => unusable("it was empty; reply with one JSON object".to_owned()),
        _ => unusable(format!("it is not valid JSON ({error}); reply with one JSON object")),
    })?;
    let actions = match &reply["action"] {
        Value::Array(actions) if !actions.is_empty() => actions.as_slice(),
        lone @ Value::Object(_) => std::slice::from_ref(lone),
        _ => return Err(unusable("it has no action; list at least one in `action`".to_owned())),
    };
    // One more than will run is kept, to tell the model that it was dropped.
    let kept = actions.iter().take(settings.max_actions_per_step + 1);
    let calls = kept.map(|action| toolbox.tools.read(action));
    let calls = calls.collect::<Result<_>>().map_err(|error| unusable(error.to_string()))?;
    let mask = toolbox.session().output_mask();
    let asked = |name: &str| fields(settings).any(|(each, _)| each == name).then(|| &reply[name]);
    let text =
        |name| asked(name)?.as_str().filter(|text| !text.is_empty()).map(|text| mask.redact(text));
    let thoughts = Thoughts {
        thinking: text("thinking"),
        evaluation_previous_goal: text("evaluation_previous_goal"),
        memory: text("memory"),
        next_goal: text("next_goal"),
        plan_update: asked("plan_update").and_then(Value::as_array).map(|plan| {
            plan.iter().filter_map(Value::as_str).map(|item| mask.redact(item)).collect()
        }),
        current_plan_item: asked("current_plan_item").and_then(Value::as_i64),
    };
    Ok((thoughts, calls))
}
