use serde_json::{Value, json};
use webtiller_core::text::as_text;

use super::{Incoming, Outgoing, count, openai};
use crate::Tokens;
use crate::failure::{Cause, Failure};

pub(super) fn write(request: &Outgoing) -> Value {
    json!({
        "model": request.model,
        "messages": openai::messages(request),
        "fast": false,
        "request_type": "browser_agent",
        "anonymized_telemetry": false,
        "output_format": request.schema(),
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usage"];
    let tokens = usage["prompt_tokens"].as_u64().map(|input| Tokens {
        cached: count(&usage["prompt_cached_tokens"]),
        ..Tokens::new(input, count(&usage["completion_tokens"]))
    });
    let text = match &reply["completion"] {
        Value::Null => Err(Failure::new(Cause::Outage, "its reply has no completion")),
        completion => Ok(as_text(completion)),
    };
    (tokens, text)
}
