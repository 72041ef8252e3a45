//! Commands and actions as the shell spells them.

use serde_json::{Map, Value, json};
use webtiller::internal::{FrontEnd, catalog};
use webtiller::{Action, Error, ErrorKind, Result};

/// Each word is `NAME=VALUE`, or a JSON object. A value is JSON only if its field takes no text.
pub fn fields_of(command: &str, words: &[String]) -> Result<Value> {
    let entry = catalog::find(FrontEnd::Local, command).or_else(|| catalog::action(command));
    let schema = entry.map(|entry| entry.parameters(FrontEnd::Local)).unwrap_or_default();
    let mut fields = Map::new();
    for word in words {
        match word.split_once('=').filter(|_| !word.trim_start().starts_with('{')) {
            Some((name, text)) => {
                let takes_text = schema["properties"][name]["type"].to_string().contains("string");
                let value = serde_json::from_str(text).ok().filter(|_| !takes_text);
                fields.insert(name.to_owned(), value.unwrap_or(text.into()));
            }
            None => fields.extend(serde_json::from_str::<Map<_, _>>(word).map_err(|_| {
                Error::new(
                    ErrorKind::InvalidArgument,
                    "a field is malformed; write NAME=VALUE, or a JSON object",
                )
            })?),
        }
    }
    Ok(fields.into())
}

/// Such as `click @B3` or `fill @I1 some text`. `None` if the step begins with no verb and id.
pub fn action_by_id(step: &str) -> Option<Result<Action>> {
    let (verb, rest) = step.trim_start().split_once(" @")?;
    let (id, value) = rest.split_once(' ').unwrap_or((rest, ""));
    let number = id.strip_prefix(['L', 'B', 'I', 'O', 'F', 'M'])?;
    number.parse::<u64>().ok()?;
    let value = value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value);
    let action = match (verb.to_lowercase().as_str(), value) {
        (name @ ("click" | "hover"), "") => json!({"type": name, "id": id}),
        (name @ ("tick" | "check" | "untick" | "uncheck"), "") => {
            json!({"type": "check", "id": id, "value": !name.starts_with("un")})
        }
        ("fill", _) => json!({"type": "fill", "id": id, "value": value}),
        ("select", _) => json!({"type": "select_dropdown_option", "id": id, "value": value}),
        ("upload", _) => json!({"type": "upload_file", "id": id, "file_path": value}),
        _ => return None,
    };
    Some(Action::from_json(action))
}
