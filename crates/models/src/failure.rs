//! Tells what a provider's error means. Most have no code for a refusal or a full context, so
//! their wording is matched here, and nowhere else.

use std::time::Duration;

use serde_json::Value;
use webtiller_core::text::clipped;

use crate::chat::Setting;
use crate::{Error, ErrorKind, items};

const MAX_DETAIL_CHARS: usize = 300;

/// In order: a refusal can come as a 403 or a 500, and no credit as a 429.
#[rustfmt::skip]
const SIGNS: &[(Cause, &[&str])] = &[
    (Cause::ContentFilter, &["content_policy_violation", "content_filter", "refusal", "was flagged",
        "content exists risk", "considered high risk", "violates usage guidelines", "new_sensitive",
        "cyber_policy", "bio_policy", "misalignment_policy_violation"]),
    (Cause::ImagesRejected, &["image input"]),
    (Cause::NoCredit, &["insufficient_quota", "credit balance", "insufficient balance",
        "credit_balance_exhausted", "billing_not_active", "spend_limit_reached", "spend_limit_exceeded",
        "usage_limit_exceeded", "api usage limits"]),
    // It is larger than the tokens allowed for a minute, so that no wait would help.
    (Cause::ContextWindow, &["request too large"]),
    (Cause::InvalidApiKey, &["api_key_invalid", "api key not valid", "incorrect api key"]),
];

/// These mean something only when the request itself was turned down.
#[rustfmt::skip]
const REJECTIONS: &[(Cause, &[&str])] = &[
    (Cause::ContextWindow, &["context_length", "context length", "context window", "context size",
        "prompt is too long", "max_tokens_exceeded", "input token count", "maximum prompt length",
        "token limit", "reduce the length"]),
    (Cause::LlmParsing, &["json_validate_failed"]),
    (Cause::SchemaRejected, &["schema", "response_format", "json_object", "output_config",
        "too many states", "structured output", "requested parameters", "grammar"]),
    (Cause::ImagesRejected, &["image_url", "images", "image(s)", "image per", "multimodal", " vision",
        "content must be a string"]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    InvalidApiKey,
    NoCredit,
    RateLimit,
    ContextWindow,
    ContentFilter,
    Truncated,
    LlmParsing,
    /// The provider takes no such schema, or none at all.
    SchemaRejected,
    ImagesRejected,
    /// The provider cannot be reached, or is at fault.
    Outage,
    /// The provider finds the request invalid, for no reason that is known here.
    BadRequest,
    /// Any other request that the provider will not take.
    Rejected,
}

/// The error of a request, with its cause if the provider gave one.
pub(crate) struct Failed {
    pub error: Error,
    pub cause: Option<Cause>,
    blamed: Vec<Setting>,
}

impl Failed {
    /// Whether the provider named this setting when it turned the request down.
    pub fn blames(&self, setting: Setting) -> bool {
        self.blamed.contains(&setting)
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { error, cause: None, blamed: Vec::new() }
    }
}

impl From<Failed> for Error {
    fn from(failed: Failed) -> Self {
        failed.error
    }
}

pub(crate) struct Failure {
    pub cause: Cause,
    detail: String,
    pub retry_after: Option<Duration>,
    /// The provider says not to ask again.
    pub is_final: bool,
    blamed: Vec<Setting>,
    /// The fault is in the reply, and not in the request.
    is_unreadable: bool,
}

impl Failure {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self {
            cause,
            detail: detail.into(),
            retry_after: None,
            is_final: false,
            blamed: Vec::new(),
            is_unreadable: false,
        }
    }

    pub fn unreadable(detail: &str) -> Self {
        Self { is_unreadable: true, ..Self::new(Cause::Rejected, detail) }
    }

    pub fn from_reply(status: u16, body: &Value) -> Self {
        let error = error_in(body);
        // OpenRouter says only "Provider returned error", and passes on the provider's own reply.
        let raw = &error["metadata"]["raw"];
        let parsed = raw.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let upstream = error_in(parsed.as_ref().unwrap_or(raw));
        let message = match (message_of(error).unwrap_or("no reason given"), message_of(upstream)) {
            (own, Some(cause)) => format!("{own}: {cause}"),
            (own, None) => own.to_owned(),
        };
        let words: Vec<_> = codes_of(error).chain(codes_of(upstream)).chain([&*message]).collect();
        let words = words.join(" ").to_lowercase();
        let signed = |table: &[(Cause, &[&str])]| {
            let found =
                table.iter().find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
            found.map(|(cause, _)| *cause)
        };
        // A complaint about a schema quotes its field names, which can be any of the other signs.
        let about_schema =
            (status == 400 && words.contains("invalid schema")).then_some(Cause::SchemaRejected);
        let cause = about_schema.or(signed(SIGNS)).unwrap_or(match status {
            401 | 403 => Cause::InvalidApiKey,
            402 => Cause::NoCredit,
            413 => Cause::ContextWindow,
            429 => Cause::RateLimit,
            408 | 500 | 502.. => Cause::Outage,
            400 | 422 => signed(REJECTIONS).unwrap_or(Cause::BadRequest),
            _ => signed(REJECTIONS).unwrap_or(Cause::Rejected),
        });
        let delay = items(&error["details"]).find_map(|detail| detail["retryDelay"].as_str());
        let retry_after = delay.and_then(|delay| {
            Duration::try_from_secs_f64(delay.trim_end_matches('s').parse().ok()?).ok()
        });
        let may_blame = matches!(cause, Cause::BadRequest | Cause::SchemaRejected);
        let blamed =
            if may_blame && !words.contains("schema") { named(&words) } else { Vec::new() };
        Self { retry_after, blamed, ..Self::new(cause, format!("HTTP {status}: {message}")) }
    }

    /// An `error` member of a reply that claimed success.
    pub fn inside(holder: &Value) -> Option<Self> {
        let error = holder.get("error").filter(|error| !error.is_null())?;
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        Some(Self::from_reply(status.unwrap_or(500), holder))
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.cause, Cause::RateLimit | Cause::Outage) && !self.is_final
    }

    /// `key` is where the key came from, and the key.
    pub fn into_error(self, provider: &str, key: Option<&(String, String)>) -> Failed {
        use ErrorKind::*;
        let detail = key
            .filter(|(_, key)| key.len() > 3)
            .map_or(self.detail.clone(), |(_, key)| self.detail.replace(key, "…"));
        let check_key = format!("check {}", key.map_or("that it is set", |(source, _)| source));
        let wait =
            self.retry_after.map(|wait| format!("try again in {} s", wait.as_secs_f64().ceil()));
        let wait = wait.as_deref().unwrap_or("slow down, or raise the account's limit");
        #[rustfmt::skip]
        let (kind, trouble, advice) = match self.cause {
            Cause::InvalidApiKey => (InvalidApiKey, "did not accept the key", &*check_key),
            Cause::NoCredit => (NoCredit, "has no credit left", "top up the account"),
            Cause::RateLimit => (RateLimit, "is limiting requests", wait),
            Cause::ContextWindow =>
                (ContextWindow, "cannot take that much text", "use a model with a larger context"),
            Cause::ContentFilter =>
                (ContentFilter, "refused on content-policy grounds", "reword it, or use another model"),
            Cause::Truncated => (Truncated, "was cut off before it finished", "raise max_tokens"),
            Cause::LlmParsing =>
                (LlmParsing, "did not produce valid JSON", "try again, or use another model"),
            Cause::Outage => (LlmProvider, "is not available", "try again later, or check its address"),
            _ if self.is_unreadable =>
                (LlmProvider, "sent a reply that cannot be read", "check its base URL"),
            _ => (LlmProvider, "turned the request down", "check the model's name and settings"),
        };
        let detail = clipped(&detail, MAX_DETAIL_CHARS);
        let error = Error::new(kind, format!("{provider} {trouble} ({detail}); {advice}"));
        Failed { error, cause: Some(self.cause), blamed: self.blamed }
    }
}

fn error_in(body: &Value) -> &Value {
    // Gemini sometimes wraps its error in a list.
    let body = body.get(0).unwrap_or(body);
    ["error", "detail"].iter().find_map(|name| body.get(name)).unwrap_or(body)
}

/// Only these are read, since the rest of a validation error can echo the request.
fn message_of(error: &Value) -> Option<&str> {
    let said = [error, &error["message"], &error[0]["msg"], &error["error_type"]];
    said.into_iter().find_map(Value::as_str)
}

fn codes_of(error: &Value) -> impl Iterator<Item = &str> {
    let codes = [
        &error["code"],
        &error["type"],
        &error["param"],
        &error["error_type"],
        &error["metadata"]["error_type"],
        &error["details"][0]["reason"],
        &error["details"]["error_code"],
    ];
    codes.into_iter().filter_map(Value::as_str)
}

/// The settings that a complaint names, in any provider's spelling.
fn named(complaint: &str) -> Vec<Setting> {
    let words = complaint.split(|each: char| !each.is_alphanumeric() && !"_-".contains(each));
    let setting = |word: &str| match word.replace('_', "").as_str() {
        "temperature" => Some(Setting::Temperature),
        "topp" => Some(Setting::TopP),
        "seed" => Some(Setting::Seed),
        "reasoningeffort" | "effort" | "thinking" | "thinkinglevel" | "thinkingconfig" => {
            Some(Setting::Effort)
        }
        _ => None,
    };
    words.filter_map(setting).collect()
}
