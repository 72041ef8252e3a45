//! The wire formats. Each writes a request and reads a reply, and knows nothing else.

mod anthropic;
mod browser_use;
mod gemini;
mod openai;
mod responses;

use serde_json::Value;

use super::Message;
use super::providers::Provider;
use super::sampling::Sampling;
use crate::failure::Failure;
use crate::{Tokens, items};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    OpenAi,
    Anthropic,
    Gemini,
    /// Perplexity's version of the Responses API.
    Responses,
    BrowserUse,
}

pub(super) enum Format {
    Text,
    JsonObject,
    Schema(Value),
}

pub(super) struct Outgoing<'a> {
    pub provider: &'a Provider,
    pub model: &'a str,
    pub messages: &'a [Message],
    pub format: Format,
    pub sampling: Sampling,
    pub max_tokens: Option<u32>,
}

impl Outgoing<'_> {
    fn schema(&self) -> Option<&Value> {
        if let Format::Schema(schema) = &self.format { Some(schema) } else { None }
    }
}

/// A reply is billed even when it holds a failure.
pub(super) type Incoming = (Option<Tokens>, Result<String, Failure>);

impl Dialect {
    pub fn path(self, model: &str) -> String {
        match self {
            Self::OpenAi | Self::BrowserUse => "/chat/completions".to_owned(),
            Self::Anthropic => "/messages".to_owned(),
            Self::Gemini => {
                format!("/models/{}:generateContent", model.trim_start_matches("models/"))
            }
            Self::Responses => "/responses".to_owned(),
        }
    }

    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        if self == Self::Anthropic { &[("anthropic-version", "2026-10-21")] } else { &[] }
    }

    pub fn write(self, request: &Outgoing) -> Value {
        let mut body = match self {
            Self::OpenAi => openai::write(request),
            Self::Anthropic => anthropic::write(request),
            Self::Gemini => gemini::write(request),
            Self::Responses => responses::write(request),
            Self::BrowserUse => browser_use::write(request),
        };
        drop_nulls(&mut body);
        body
    }

    pub fn read(self, reply: &Value, provider: &Provider) -> Incoming {
        let (tokens, text) = match self {
            Self::OpenAi => openai::read(reply, provider),
            Self::Anthropic => anthropic::read(reply),
            Self::Gemini => gemini::read(reply),
            Self::Responses => responses::read(reply),
            Self::BrowserUse => browser_use::read(reply),
        };
        (tokens, Failure::inside(reply).map_or(text, Err))
    }
}

/// Writers use null for a setting that is not to be sent.
fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}

/// The system messages as one text, and the others.
fn split_system(messages: &[Message]) -> (Option<String>, impl Iterator<Item = &Message>) {
    let is_system = |message: &&Message| message.role == super::Role::System;
    let texts = messages.iter().filter(is_system).map(Message::text);
    let system = texts.reduce(|all, next| format!("{all}\n\n{next}"));
    (system, messages.iter().filter(move |message| !is_system(message)))
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn text_of<'a>(parts: impl Iterator<Item = &'a Value>) -> String {
    parts.filter_map(|part| part["text"].as_str()).collect()
}
