use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, openai};
use crate::failure::Failure;
use crate::{ErrorKind, Tokens};

pub(super) fn write(request: &Outgoing) -> Value {
    json!({
        "model": request.model,
        "messages": openai::messages(request),
        "fast": false,
        "request_type": "browser_agent",
        "anonymized_telemetry": false,
        "output_format": if let Format::Schema(schema) = &request.format { Some(schema) } else { None },
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usage"];
    let tokens = usage["prompt_tokens"].as_u64().map(|input| Tokens {
        cached: count(&usage["prompt_cached_tokens"]),
        ..Tokens::new(input, count(&usage["completion_tokens"]))
    });
    let text = match &reply["completion"] {
        Value::Null => Err(Failure::new(ErrorKind::Outage, "its reply has no completion")),
        Value::String(text) => Ok(text.clone()),
        object => Ok(object.to_string()),
    };
    (tokens, text)
}
