use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, ExecutionResult, Reading};

/// Longer content is shown to the model once, and is then left out of its history.
const MAX_REMEMBERED_CHARS: usize = 1000;

/// What came of a tool. A text converts to one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolResult {
    /// What happened. It stays in the model's history.
    pub message: String,
    /// What was read.
    pub content: Option<String>,
    /// The model sees `content` in the next step alone.
    pub once: bool,
    pub error: Option<Error>,
    /// Ends the run, as a success or not, with `content` or else `message` as its answer.
    pub done: Option<bool>,
    pub attachments: Vec<PathBuf>,
    /// PNG or JPEG in base64, for the model's next step. They are not kept.
    #[serde(skip_serializing)]
    pub images: Vec<String>,
    /// The caller's own, which no model sees.
    pub metadata: Option<Value>,
    /// Of a page action.
    #[serde(skip)]
    pub(crate) execution: Option<Box<ExecutionResult>>,
    /// What a code cell gets in place of the text.
    #[serde(skip_serializing)]
    pub(crate) value: Option<Value>,
    #[serde(skip)]
    pub(crate) repetition: Repetition,
}

// Pictures are masked as they are taken, and a reading as it is made.
webtiller_core::redact_fields!(ToolResult { message, content, error, metadata, execution, value } except {
    once, done, attachments, images, repetition
});

/// What a flow does for a call that was no page action.
#[derive(Clone, Debug, Default)]
pub(crate) enum Repetition {
    #[default]
    Impossible,
    Needless,
    Read(Box<Reading>),
}

impl ToolResult {
    pub(crate) fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    pub(crate) fn read(message: impl Into<String>, content: String) -> Self {
        let once = content.len() > MAX_REMEMBERED_CHARS;
        Self { message: message.into(), content: Some(content), once, ..Self::default() }
    }

    pub(crate) fn with_value(self, value: Value) -> Self {
        Self { value: Some(value), ..self }
    }

    /// What code gets.
    pub(crate) fn into_value(mut self) -> Value {
        self.value.take().unwrap_or_else(|| self.answer().into())
    }

    pub(crate) fn answer(&self) -> &str {
        self.content.as_deref().unwrap_or(&self.message)
    }
}

impl From<String> for ToolResult {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<&str> for ToolResult {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<ExecutionResult> for ToolResult {
    fn from(mut execution: ExecutionResult) -> Self {
        let message = execution.message.clone();
        let result = match (&execution.error, execution.data.take()) {
            (Some(error), _) => Self::failed(error.clone()),
            (None, Some(data)) => Self::read(message, data.markdown).with_value(data.structured),
            (None, None) => message.into(),
        };
        Self { execution: Some(Box::new(execution)), ..result }
    }
}
