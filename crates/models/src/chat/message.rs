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

    pub(super) fn count_images(&self) -> usize {
        self.parts.iter().filter(|part| matches!(part, Part::Image { .. })).count()
    }

    pub(super) fn has_images(&self) -> bool {
        self.count_images() > 0
    }
}

pub(super) fn with_last_images(messages: &[Message], kept: usize) -> Vec<Message> {
    let mut left: usize = messages.iter().map(Message::count_images).sum();
    let mut messages = messages.to_vec();
    for message in &mut messages {
        message.parts.retain(|part| {
            let is_image = matches!(part, Part::Image { .. });
            left -= usize::from(is_image);
            !is_image || left < kept
        });
    }
    messages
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

    /// The reply as JSON, without a leading `<think>` block, a code fence or prose around it. Broken
    /// JSON is not repaired, since closing a cut-off string gives a plausible but wrong action.
    #[doc(hidden)]
    pub fn json(&self) -> serde_json::Result<Value> {
        let text = without_thinking(&self.text);
        let fenced =
            || Some(text.split_once("```")?.1.trim_start_matches("json").rsplit_once("```")?.0);
        serde_json::from_str(text)
            .or_else(|error| fenced().map_or(Err(error), serde_json::from_str))
            .or_else(|error| sole_object(text).ok_or(error))
    }
}

/// The object in some prose, if no other brace but a placeholder's is outside it. One of several
/// may be a draft, and one inside a broken object or a list is only a piece of the reply.
fn sole_object(text: &str) -> Option<Value> {
    let is_opening =
        |&(at, _): &(usize, &str)| !text[..at].ends_with('{') && !text[at..].starts_with("{{");
    let (start, _) = text.match_indices('{').find(is_opening)?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let object = values.next()?.ok()?;
    let (before, after) = (&text[..start], &text[start + values.byte_offset()..]);
    let is_alone = !after.replace("{{", "").replace("}}", "").contains(['{', '}']);
    let is_piece = before.trim_end().ends_with('[') || before.starts_with("<think>");
    (is_alone && !is_piece).then_some(object)
}

pub(super) fn without_thinking(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix("<think>")
        .and_then(|rest| rest.split_once("</think>"))
        .map_or(text, |(_, answer)| answer.trim())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_one_whole_object_is_taken_out_of_prose() {
        let read = |text: &str| Completion::new(text, None).json().ok();
        let wrapped = r#"I will type {{name}} in [I1]. {"a": {"b": "}"}} Then {{city}}."#;
        assert_eq!(read(wrapped), Some(json!({"a": {"b": "}"}})));
        for unsure in [
            r#"Either {"a": 1} or {"a": 2}"#,
            r#"So: {"action": [{"type": "done"}, {"ty"#,
            r#"{action: [{"type": "done"}]}"#,
            r#"So: [{"a": 1}, "#,
            r#"{"a": 1}, "b": 2}"#,
            r#"<think>Perhaps {"a": 1}"#,
        ] {
            assert_eq!(read(unsure), None, "{unsure}");
        }
    }
}
