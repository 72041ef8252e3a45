use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, items, split_system};
use crate::chat::Part;
use crate::failure::Failure;
use crate::{ErrorKind, Tokens};

/// The limit is required, and thinking counts towards it.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

pub(super) fn write(request: &Outgoing) -> Value {
    let part = |part: &Part| match part {
        Part::Text { text } => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64, .. } => {
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}})
        }
    };
    let (system, turns) = split_system(request.messages);
    json!({
        "model": request.model,
        "max_tokens": request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "system": system.map(|text| json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])),
        "messages": turns.map(|turn| json!({"role": turn.role, "content": turn.parts.iter().map(part).collect::<Value>()})).collect::<Value>(),
        "output_config": match &request.format {
            Format::Schema(schema) => json!({"format": {"type": "json_schema", "schema": schema}}),
            _ => Value::Null,
        },
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usage"];
    let (cached, cache_written) =
        (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
    let tokens = usage["input_tokens"].as_u64().map(|fresh| Tokens {
        cached,
        cache_written,
        ..Tokens::new(
            fresh.saturating_add(cached).saturating_add(cache_written),
            count(&usage["output_tokens"]),
        )
    });
    let reason = reply["stop_reason"].as_str().unwrap_or_default();
    let kind = match reason {
        "refusal" => ErrorKind::Refusal,
        "max_tokens" => ErrorKind::Truncated,
        "model_context_window_exceeded" => ErrorKind::ContextWindow,
        "schema_enforcement_failed" => ErrorKind::SchemaRejected,
        _ => {
            return (
                tokens,
                Ok(items(&reply["content"])
                    .filter(|block| block["type"] == "text")
                    .filter_map(|block| block["text"].as_str())
                    .collect()),
            );
        }
    };
    (tokens, Err(Failure::new(kind, reason)))
}
