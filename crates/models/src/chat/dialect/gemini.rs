use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, drop_nulls, items, split_system, text_of};
use crate::Tokens;
use crate::chat::{Detail, Part, Role};
use crate::failure::{Cause, Failure};

const REFUSALS: [&str; 10] = [
    "SAFETY",
    "PROHIBITED_CONTENT",
    "BLOCKLIST",
    "SPII",
    "RECITATION",
    "IMAGE_SAFETY",
    "MODEL_ARMOR",
    "LANGUAGE",
    "ESCALATION",
    "PUP_LIMITED_DISABLED",
];

pub(super) fn write(request: &Outgoing) -> Value {
    let part = |part: &Part| match part {
        Part::Text { text } => json!({"text": text}),
        Part::Image { media_type, base64, .. } => {
            json!({"inlineData": {"mimeType": media_type, "data": base64}})
        }
    };
    let resolution =
        request.messages.iter().flat_map(|message| &message.parts).find_map(|part| match part {
            Part::Image { detail: Detail::Low, .. } => Some("MEDIA_RESOLUTION_LOW"),
            Part::Image { detail: Detail::High, .. } => Some("MEDIA_RESOLUTION_HIGH"),
            _ => None,
        });
    let level = json!(request.sampling.effort).as_str().map(str::to_uppercase);
    let mut config = json!({
        "maxOutputTokens": request.max_tokens,
        "temperature": request.sampling.temperature,
        "topP": request.sampling.top_p,
        "seed": request.sampling.seed,
        "thinkingConfig": level.map(|level| json!({"thinkingLevel": level})),
        "mediaResolution": resolution,
        "responseMimeType": (!matches!(request.format, Format::Text)).then_some("application/json"),
        "responseJsonSchema": request.schema(),
    });
    drop_nulls(&mut config);
    let (system, turns) = split_system(request.messages);
    let contents = turns.map(|turn| {
        json!({"role": if turn.role == Role::Assistant { "model" } else { "user" }, "parts": turn.parts.iter().map(part).collect::<Value>()})
    });
    json!({
        "systemInstruction": system.map(|text| json!({"parts": [{"text": text}]})),
        "contents": contents.collect::<Value>(),
        "generationConfig": config,
    })
}

pub(super) fn read(reply: &Value) -> Incoming {
    let usage = &reply["usageMetadata"];
    let output =
        count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
    let tokens = usage["promptTokenCount"].as_u64().map(|input| Tokens {
        cached: count(&usage["cachedContentTokenCount"]),
        ..Tokens::new(input, output)
    });
    let candidate = &reply["candidates"][0];
    let blocked = reply["promptFeedback"]["blockReason"].as_str();
    let parts = items(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
    let (cause, detail) = match (blocked, candidate["finishReason"].as_str()) {
        (Some(reason), _) => (Cause::ContentFilter, reason),
        (_, Some(reason)) if REFUSALS.contains(&reason) => (Cause::ContentFilter, reason),
        (_, Some(reason @ ("MAX_TOKENS" | "CONTINUATION"))) => (Cause::Truncated, reason),
        (_, Some(reason)) if reason.starts_with("MALFORMED") => (Cause::LlmParsing, reason),
        (_, Some(reason)) if reason != "STOP" => (Cause::Outage, reason),
        _ if candidate.is_null() => (Cause::Outage, "its reply has no candidate"),
        _ => return (tokens, Ok(text_of(parts))),
    };
    (tokens, Err(Failure::new(cause, detail)))
}
