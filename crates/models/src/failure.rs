//! Tells what a provider's error means. Most have no code for a refusal or a full context, so
//! their wording is matched here, and nowhere else.

use std::time::Duration;

use serde_json::Value;

use crate::{Error, ErrorKind};

const MAX_DETAIL_CHARS: usize = 300;

/// In order: a refusal can come as a 403 or a 500, and no credit as a 429.
#[rustfmt::skip]
const SIGNS: &[(ErrorKind, &[&str])] = &[
    (ErrorKind::Refusal, &["content_policy_violation", "content_filter", "refusal", "was flagged",
        "content exists risk", "considered high risk", "violates usage guidelines", "new_sensitive"]),
    (ErrorKind::ImagesRejected, &["image input"]),
    (ErrorKind::NoCredit, &["insufficient_quota", "credit balance", "insufficient balance"]),
    (ErrorKind::BadKey, &["api_key_invalid", "api key not valid", "incorrect api key"]),
];

/// These mean something only when the request itself was turned down.
#[rustfmt::skip]
const REJECTIONS: &[(ErrorKind, &[&str])] = &[
    (ErrorKind::ContextWindow, &["context_length", "context length", "context window", "context size",
        "prompt is too long", "max_tokens_exceeded", "input token count", "maximum prompt length",
        "token limit", "reduce the length"]),
    (ErrorKind::Malformed, &["json_validate_failed"]),
    (ErrorKind::SchemaRejected, &["schema", "response_format", "json_object", "output_config",
        "too many states", "structured output", "requested parameters", "grammar"]),
    (ErrorKind::ImagesRejected, &["image_url", "images", "multimodal", " vision"]),
];

pub(crate) struct Failure {
    pub kind: ErrorKind,
    detail: String,
    pub retry_after: Option<Duration>,
    /// The fault is in the reply, and not in the request.
    is_unreadable: bool,
}

impl Failure {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), retry_after: None, is_unreadable: false }
    }

    pub fn unreadable(detail: &str) -> Self {
        Self { is_unreadable: true, ..Self::new(ErrorKind::Rejected, detail) }
    }

    pub fn from_reply(status: u16, body: &Value) -> Self {
        // Gemini sometimes wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let error = ["error", "detail"].iter().find_map(|name| body.get(name)).unwrap_or(body);
        // Only these are read, since the rest of a validation error can echo the request.
        let said = [error, &error["message"], &error[0]["msg"], &error["error_type"]];
        let message = said.iter().find_map(|text| text.as_str()).unwrap_or("no reason given");
        let codes = [
            &error["code"],
            &error["type"],
            &error["param"],
            &error["error_type"],
            &error["metadata"]["error_type"],
            &error["details"][0]["reason"],
        ];
        let words = codes
            .iter()
            .filter_map(|code| code.as_str())
            .chain([message])
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        let signed = |signs: &[(ErrorKind, &[&str])]| {
            signs
                .iter()
                .find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)))
                .map(|(kind, _)| *kind)
        };
        // A complaint about a schema quotes its field names, which can be any of the other signs.
        let about_schema = (status == 400 && words.contains("invalid schema"))
            .then_some(ErrorKind::SchemaRejected);
        let kind = about_schema.or(signed(SIGNS)).unwrap_or(match status {
            401 | 403 => ErrorKind::BadKey,
            402 => ErrorKind::NoCredit,
            413 => ErrorKind::ContextWindow,
            429 => ErrorKind::RateLimit,
            408 | 500 | 502.. => ErrorKind::Outage,
            _ => signed(REJECTIONS).unwrap_or(ErrorKind::Rejected),
        });
        let delay = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .find_map(|detail| detail["retryDelay"].as_str());
        let retry_after = delay.and_then(|delay| {
            Duration::try_from_secs_f64(delay.trim_end_matches('s').parse().ok()?).ok()
        });
        Self { retry_after, ..Self::new(kind, format!("HTTP {status}: {message}")) }
    }

    /// An `error` member of a reply that claimed success.
    pub fn inside(holder: &Value) -> Option<Self> {
        let error = holder.get("error").filter(|error| !error.is_null())?;
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        Some(Self::from_reply(status.unwrap_or(500), holder))
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.kind, ErrorKind::RateLimit | ErrorKind::Outage)
    }

    /// `key` is where the key came from, and the key.
    pub fn into_error(self, provider: &str, key: Option<&(String, String)>) -> Error {
        let detail = key
            .filter(|(_, key)| key.len() > 3)
            .map_or(self.detail.clone(), |(_, key)| self.detail.replace(key, "…"));
        let detail: String = detail.chars().take(MAX_DETAIL_CHARS).collect();
        let (trouble, advice) = match (self.kind, self.retry_after) {
            (ErrorKind::BadKey, _) => (
                "did not accept the key",
                format!("check {}", key.map_or("that it is set", |(source, _)| source)),
            ),
            (ErrorKind::NoCredit, _) => ("has no credit left", "top up the account".to_owned()),
            (ErrorKind::RateLimit, Some(wait)) => {
                ("is limiting requests", format!("try again in {} s", wait.as_secs_f64().ceil()))
            }
            (ErrorKind::RateLimit, None) => {
                ("is limiting requests", "slow down, or raise the account's limit".to_owned())
            }
            (ErrorKind::ContextWindow, _) => {
                ("cannot take that much text", "use a model with a larger context".to_owned())
            }
            (ErrorKind::Refusal, _) => {
                ("refused on content-policy grounds", "reword it, or use another model".to_owned())
            }
            (ErrorKind::Truncated, _) => {
                ("was cut off before it finished", "raise max_tokens".to_owned())
            }
            (ErrorKind::Malformed, _) => {
                ("did not produce valid JSON", "try again, or use another model".to_owned())
            }
            (ErrorKind::Outage, _) => {
                ("is not available", "try again later, or check its address".to_owned())
            }
            _ if self.is_unreadable => {
                ("sent a reply that cannot be read", "check its base URL".to_owned())
            }
            _ => ("turned the request down", "check the model's name and settings".to_owned()),
        };
        Error::new(self.kind, format!("{provider} {trouble} ({detail}); {advice}"))
    }
}
