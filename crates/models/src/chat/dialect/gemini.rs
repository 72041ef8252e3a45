use serde_json::{Value, json};

use super::{Format, Incoming, Outgoing, count, drop_nulls, items, split_system};
use crate::chat::{Detail, Part, Role};
use crate::failure::Failure;
use crate::{ErrorKind, Tokens};

const REFUSALS: [&str; 7] = [
    "SAFETY",
    "PROHIBITED_CONTENT",
    "BLOCKLIST",
    "SPII",
    "RECITATION",
    "IMAGE_SAFETY",
    "MODEL_ARMOR",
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
    let mut config = json!({
        "maxOutputTokens": request.max_tokens,
        "temperature": request.temperature,
        "mediaResolution": resolution,
        "responseMimeType": (!matches!(request.format, Format::Text)).then_some("application/json"),
        "responseJsonSchema": if let Format::Schema(schema) = &request.format { Some(schema) } else { None },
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
    let text =
        match (reply["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str())
        {
            (Some(reason), _) => Err(Failure::new(ErrorKind::Refusal, reason)),
            (_, Some(reason)) if REFUSALS.contains(&reason) => {
                Err(Failure::new(ErrorKind::Refusal, reason))
            }
            (_, Some(reason @ "MAX_TOKENS")) => Err(Failure::new(ErrorKind::Truncated, reason)),
            _ if candidate.is_null() => {
                Err(Failure::new(ErrorKind::Outage, "its reply has no candidate"))
            }
            _ => Ok(items(&candidate["content"]["parts"])
                .filter(|part| part["thought"] != true)
                .filter_map(|part| part["text"].as_str())
                .collect()),
        };
    (tokens, text)
}
