use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    System,
    User,
    Assistant,
}

/// How closely a model looks at an image, where its provider has such a setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Detail {
    #[default]
    Auto,
    Low,
    High,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    Text { text: String },
    Image { media_type: String, base64: String, detail: Detail },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, parts: vec![Part::Text { text: text.into() }] }
    }

    /// Its text, without its images.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| {
            if let Part::Text { text } = part { Some(text.as_str()) } else { None }
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(super) fn has_images(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Image { .. }))
    }
}

/// What a chat model is asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChatRequest {
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply.
    pub schema: Option<Value>,
}

impl ChatRequest {
    pub fn new(messages: impl IntoIterator<Item = Message>, schema: Option<Value>) -> Self {
        Self { messages: messages.into_iter().collect(), schema }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Completion {
    /// JSON, if a schema was given.
    pub text: String,
    /// `None` if the provider gave no count.
    pub tokens: Option<Tokens>,
}

impl Completion {
    pub fn new(text: impl Into<String>, tokens: Option<Tokens>) -> Self {
        Self { text: text.into(), tokens }
    }

    /// The reply as JSON, without a leading `<think>` block or a code fence. Broken JSON is not
    /// repaired, since closing a cut-off string gives a plausible but wrong action.
    #[doc(hidden)]
    pub fn json(&self) -> serde_json::Result<Value> {
        let text = without_thinking(&self.text);
        let fenced =
            || Some(text.split_once("```")?.1.trim_start_matches("json").rsplit_once("```")?.0);
        serde_json::from_str(text)
            .or_else(|error| fenced().map_or(Err(error), serde_json::from_str))
    }
}

pub(super) fn without_thinking(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(text, |(_, answer)| answer.trim())
}
