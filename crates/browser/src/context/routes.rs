//! Requests that the caller blocks or answers.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::protocol::{Channel, Text};
use crate::{Error, Result};

pub(crate) const MAX_ROUTES: usize = 1000;

/// What to do with the requests that match a pattern. With no `status` or `body`, they are blocked.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Route {
    /// A part of the address, in which `*` stands for any text.
    pub pattern: String,
    /// Only requests with this method.
    pub method: Option<String>,
    /// 200 by default.
    pub status: Option<u16>,
    /// Text is sent as it is, and any other value as JSON.
    pub body: Option<Value>,
    pub headers: Option<BTreeMap<String, String>>,
}

/// Whether the address has the pattern, in which only `*` is special.
pub fn has_pattern(url: &str, pattern: &str) -> bool {
    let plain = |text: &str| text.replace('?', "\0");
    WildMatch::new(&format!("*{}*", plain(pattern))).matches(&plain(url))
}

impl Route {
    pub fn block(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }

    pub fn answer(pattern: impl Into<String>, status: u16, body: impl Into<Value>) -> Self {
        Self { status: Some(status), body: Some(body.into()), ..Self::block(pattern) }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let is_valid = |(name, value): (&String, &String)| {
            HeaderName::try_from(name).is_ok() && HeaderValue::try_from(value).is_ok()
        };
        let fault = if self.pattern.is_empty() || self.pattern.len() > 2000 {
            "give a pattern of 1 to 2,000 characters, such as /api/* or *.png"
        } else if self.status.is_some_and(|status| !(200..600).contains(&status)) {
            "give a status from 200 to 599"
        } else if !self.headers.iter().flatten().all(is_valid) {
            "a header is not valid HTTP; remove line breaks, and spaces from its name"
        } else if self.headers.is_some() && self.is_a_block() {
            "headers need an answer; give a status or a body too"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }

    fn is_a_block(&self) -> bool {
        self.status.is_none() && self.body.is_none()
    }

    pub(super) fn takes(&self, request: &Value) -> bool {
        self.method.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(request.text("method")))
            && has_pattern(request.text("url"), &self.pattern)
    }

    pub(super) fn serve(&self, channel: &Channel, paused: &Value) {
        let id = &paused["requestId"];
        if self.is_a_block() {
            let refusal = json!({"requestId": id, "errorReason": "BlockedByClient"});
            return channel.tell("Fetch.failRequest", refusal);
        }
        let (body, kind) = match &self.body {
            None => (String::new(), "text/plain"),
            Some(Value::String(text)) if paused["resourceType"] == "Document" => {
                (text.clone(), "text/html; charset=utf-8")
            }
            Some(Value::String(text)) => (text.clone(), "text/plain; charset=utf-8"),
            Some(other) => (other.to_string(), "application/json"),
        };
        // The page may read the answer, whatever site it asked.
        let origin = paused["request"]["headers"]["Origin"].as_str().unwrap_or("*");
        let usual = [
            ("content-type", kind),
            ("access-control-allow-origin", origin),
            ("access-control-allow-credentials", "true"),
        ];
        let mut headers = BTreeMap::from(usual.map(|(name, value)| (name.to_owned(), value)));
        headers
            .extend(self.headers.iter().flatten().map(|(name, it)| (name.to_lowercase(), &**it)));
        let headers = headers.iter().map(|(name, value)| json!({"name": name, "value": value}));
        let answer = json!({
            "requestId": id,
            "responseCode": self.status.unwrap_or(200),
            "responsePhrase": "Answered",
            "responseHeaders": Value::from_iter(headers),
            "body": BASE64_STANDARD.encode(body),
        });
        channel.tell("Fetch.fulfillRequest", answer);
    }
}
