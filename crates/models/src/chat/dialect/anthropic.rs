use serde_json::{Value, json};

use super::{Incoming, Outgoing, count, drop_nulls, items, split_system, text_of};
use crate::Tokens;
use crate::chat::Part;
use crate::failure::{Cause, Failure};

/// The limit is required, and thinking counts towards it.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

pub(super) fn write(request: &Outgoing) -> Value {
    let part = |part: &Part| match part {
        Part::Text { text } => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64, .. } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}})
        }
    };
    let mut config = json!({
        "format": request.schema().map(|schema| json!({"type": "json_schema", "schema": schema})),
        "effort": request.sampling.effort,
    });
    drop_nulls(&mut config);
    let (system, turns) = split_system(request.messages);
    json!({
        "model": request.model,
        "max_tokens": request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "system": system.map(|text| json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])),
        "messages": turns.map(|turn| json!({"role": turn.role, "content": turn.parts.iter().map(part).collect::<Value>()})).collect::<Value>(),
        "output_config": (config != json!({})).then_some(&config),
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usage"];
    let (cached, cache_written) =
        (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
    let tokens = usage["input_tokens"].as_u64().map(|fresh| {
        let input = fresh.saturating_add(cached).saturating_add(cache_written);
        Tokens { cached, cache_written, ..Tokens::new(input, count(&usage["output_tokens"])) }
    });
    let reason = reply["stop_reason"].as_str().unwrap_or_default();
    let text = match reason {
        "refusal" => Err(Cause::ContentFilter),
        "max_tokens" => Err(Cause::Truncated),
        "model_context_window_exceeded" => Err(Cause::ContextWindow),
        "schema_enforcement_failed" => Err(Cause::SchemaRejected),
        _ => Ok(text_of(items(&reply["content"]).filter(|block| block["type"] == "text"))),
    };
    (tokens, text.map_err(|cause| Failure::new(cause, reason)))
}
