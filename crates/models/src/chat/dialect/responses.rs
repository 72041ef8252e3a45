use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, items, openai, split_system, text_of};
use crate::Tokens;
use crate::chat::{Message, Part};
use crate::failure::{Cause, Failure};

pub(super) fn write(request: &Outgoing) -> Value {
    let part = |part: &Part| match part {
        Part::Text { text } => json!({"type": "input_text", "text": text}),
        Part::Image { media_type, base64, .. } => {
            json!({"type": "input_image", "image_url": format!("data:{media_type};base64,{base64}")})
        }
    };
    let content = |turn: &Message| {
        if turn.has_images() { turn.parts.iter().map(part).collect() } else { json!(turn.text()) }
    };
    let (system, turns) = split_system(request.messages);
    json!({
        "model": request.model,
        "instructions": system,
        "input": turns.map(|turn| json!({"type": "message", "role": turn.role, "content": content(turn)})).collect::<Value>(),
        "max_output_tokens": request.max_tokens,
        "temperature": request.sampling.temperature,
        "top_p": request.sampling.top_p,
        "reasoning": request.sampling.effort.map(|effort| json!({"effort": effort})),
        "response_format": matches!(request.format, Format::Schema(_)).then(|| openai::response_format(&request.format)),
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usage"];
    let details = &usage["input_tokens_details"];
    let tokens = usage["input_tokens"].as_u64().map(|input| Tokens {
        cached: count(&details["cache_read_input_tokens"]).max(count(&details["cached_tokens"])),
        cost: usage["cost"]["total_cost"].as_f64(),
        ..Tokens::new(input, count(&usage["output_tokens"]))
    });
    let messages = items(&reply["output"]).filter(|item| item["type"] == "message");
    let text = match reply["status"].as_str() {
        Some("incomplete") => Err(Failure::new(Cause::Truncated, "its reply is incomplete")),
        Some("failed") => Err(Failure::new(Cause::Outage, "its reply has failed")),
        _ => Ok(text_of(messages.flat_map(|message| items(&message["content"])))),
    };
    (tokens, text)
}
