use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, items, text_of};
use crate::Tokens;
use crate::chat::providers::Provider;
use crate::chat::{Message, Part, ReasoningEffort};
use crate::failure::{Cause, Failure};

pub(super) fn write(request: &Outgoing) -> Value {
    let mut body = json!({
        "model": request.model,
        "messages": messages(request),
        "temperature": request.sampling.temperature,
        "top_p": request.sampling.top_p,
        "seed": request.sampling.seed,
        "response_format": response_format(&request.format),
    });
    match request.sampling.effort {
        Some(ReasoningEffort::None) if request.provider.has_thinking_switch => {
            body["thinking"] = json!({"type": "disabled"});
        }
        effort => body["reasoning_effort"] = json!(effort),
    }
    body[request.provider.limit_field] = json!(request.max_tokens);
    body
}

pub(super) fn messages(request: &Outgoing) -> Vec<Value> {
    let part = |part: &Part| match part {
        Part::Text { text } => json!({"type": "text", "text": text}),
        Part::Image { media_type, base64, detail } => {
            let mut image = json!({"url": format!("data:{media_type};base64,{base64}")});
            if request.provider.takes_image_detail {
                image["detail"] = json!(detail);
            }
            json!({"type": "image_url", "image_url": image})
        }
    };
    // Text-only servers take a string and no list of parts.
    let content = |turn: &Message| {
        if turn.has_images() { turn.parts.iter().map(part).collect() } else { json!(turn.text()) }
    };
    request
        .messages
        .iter()
        .map(|turn| json!({"role": turn.role, "content": content(turn)}))
        .collect()
}

pub(super) fn response_format(format: &Format) -> Value {
    match format {
        Format::Text => Value::Null,
        Format::JsonObject => json!({"type": "json_object"}),
        Format::Schema(schema) => {
            json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}})
        }
    }
}

pub(super) fn read(reply: &Value, provider: &Provider) -> Incoming {
    let usage = &reply["usage"];
    let reasoning = count(&usage["completion_tokens_details"]["reasoning_tokens"]);
    let uncounted = if provider.counts_reasoning_apart { reasoning } else { 0 };
    let details = &usage["prompt_tokens_details"];
    let tokens = usage["prompt_tokens"].as_u64().map(|input| Tokens {
        input,
        cached: count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"])),
        cache_written: count(&details["cache_write_tokens"]),
        output: count(&usage["completion_tokens"]).saturating_add(uncounted),
        cost: cost(usage),
    });
    (tokens, minimax_failure(&reply["base_resp"]).map_or_else(|| text(&reply["choices"][0]), Err))
}

fn cost(usage: &Value) -> Option<f64> {
    let charged = usage["cost"].as_f64();
    // With the user's own key for the provider, OpenRouter charges only its fee.
    if usage["is_byok"] == true {
        let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64()?;
        return Some(charged.unwrap_or_default() + upstream);
    }
    charged.or(usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks * 1e-10))
}

fn text(choice: &Value) -> Result<String, Failure> {
    Failure::inside(choice).map_or(Ok(()), Err)?;
    let (message, content) = (&choice["message"], &choice["message"]["content"]);
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let (cause, detail) = match (refusal, choice["finish_reason"].as_str()) {
        (Some(refusal), _) => (Cause::ContentFilter, refusal),
        (_, Some("content_filter")) => (Cause::ContentFilter, "its filter stopped the reply"),
        (_, Some("length")) => (Cause::Truncated, "it reached its limit of tokens"),
        (_, Some("error" | "abort" | "insufficient_system_resource")) => {
            (Cause::Outage, "its reply ended in an error")
        }
        _ if !message.is_object() => (Cause::Outage, "its reply has no message"),
        _ => return Ok(content.as_str().map_or_else(|| text_of(items(content)), str::to_owned)),
    };
    Err(Failure::new(cause, detail))
}

fn minimax_failure(status: &Value) -> Option<Failure> {
    let kind = match status["status_code"].as_u64()? {
        0 => return None,
        1002 => Cause::RateLimit,
        1004 => Cause::InvalidApiKey,
        1008 => Cause::NoCredit,
        1026 | 1027 => Cause::ContentFilter,
        _ => Cause::Rejected,
    };
    let said = status["status_msg"].as_str().unwrap_or_default();
    Some(Failure::new(kind, format!("{}: {said}", status["status_code"])))
}
