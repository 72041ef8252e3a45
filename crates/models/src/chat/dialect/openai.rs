use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, items};
use crate::chat::providers::Provider;
use crate::chat::{Message, Part};
use crate::failure::Failure;
use crate::{ErrorKind, Tokens};

pub(super) fn write(request: &Outgoing) -> Value {
    let mut body = json!({
        "model": request.model,
        "messages": messages(request),
        "temperature": request.temperature,
        "response_format": response_format(&request.format),
    });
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
    let content = |message: &Message| {
        if message.has_images() {
            message.parts.iter().map(part).collect()
        } else {
            json!(message.text())
        }
    };
    request
        .messages
        .iter()
        .map(|message| json!({"role": message.role, "content": content(message)}))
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
    let reasoning = if provider.counts_reasoning_apart {
        count(&usage["completion_tokens_details"]["reasoning_tokens"])
    } else {
        0
    };
    let tokens = usage["prompt_tokens"].as_u64().map(|input| Tokens {
        input,
        cached: count(&usage["prompt_tokens_details"]["cached_tokens"])
            .max(count(&usage["prompt_cache_hit_tokens"])),
        cache_written: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        output: count(&usage["completion_tokens"]).saturating_add(reasoning),
        cost: usage["cost"]
            .as_f64()
            .or(usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks * 1e-10)),
    });
    (tokens, minimax_failure(&reply["base_resp"]).map_or_else(|| text(&reply["choices"][0]), Err))
}

fn text(choice: &Value) -> Result<String, Failure> {
    Failure::inside(choice).map_or(Ok(()), Err)?;
    let message = &choice["message"];
    match (
        message["refusal"].as_str().filter(|refusal| !refusal.is_empty()),
        choice["finish_reason"].as_str(),
    ) {
        (Some(refusal), _) => Err(Failure::new(ErrorKind::Refusal, refusal)),
        (_, Some("content_filter")) => {
            Err(Failure::new(ErrorKind::Refusal, "its filter stopped the reply"))
        }
        (_, Some("length")) => {
            Err(Failure::new(ErrorKind::Truncated, "it reached its limit of tokens"))
        }
        (_, Some("error")) => Err(Failure::new(ErrorKind::Outage, "its reply ended in an error")),
        _ if !message.is_object() => {
            Err(Failure::new(ErrorKind::Outage, "its reply has no message"))
        }
        _ => Ok(message["content"]
            .as_str()
            .into_iter()
            .chain(items(&message["content"]).filter_map(|part| part["text"].as_str()))
            .collect()),
    }
}

fn minimax_failure(status: &Value) -> Option<Failure> {
    let kind = match status["status_code"].as_u64()? {
        0 => return None,
        1002 => ErrorKind::RateLimit,
        1004 => ErrorKind::BadKey,
        1008 => ErrorKind::NoCredit,
        1026 | 1027 => ErrorKind::Refusal,
        _ => ErrorKind::Rejected,
    };
    Some(Failure::new(
        kind,
        format!("{}: {}", status["status_code"], status["status_msg"].as_str().unwrap_or_default()),
    ))
}
