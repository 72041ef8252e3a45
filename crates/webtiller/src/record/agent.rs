//! What a run did.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::as_seconds;
use crate::{Element, Error, ErrorKind, Result, ToolResult, Usage};

/// A finished run, whether it succeeded or not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentRun {
    pub task: String,
    /// The model claimed success, and the judge did not reject that.
    pub success: bool,
    /// The model's answer, as JSON if a format was given. Without one, why the run ended.
    pub answer: String,
    /// What ended the run, unless the model did.
    pub error: Option<Error>,
    pub steps: Vec<Arc<AgentStep>>,
    pub usage: Usage,
    pub usage_by_model: IndexMap<String, Usage>,
    /// The folder of the model's files. It may not exist, if the model wrote none.
    #[serde(serialize_with = "as_text")]
    pub files: PathBuf,
    /// Files that were not written and notifications that were not delivered.
    pub warnings: Vec<Error>,
}

/// A path that is not UTF-8 must not cost the whole result.
fn as_text<S: serde::Serializer>(path: &Path, output: S) -> Result<S::Ok, S::Error> {
    output.collect_str(&path.display())
}

impl AgentRun {
    /// The answer of a run with a response format, as a type of the caller's.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.answer).map_err(|error| {
            let message = format!("the answer does not fit the type ({error}); check `success`, and give a response format that matches");
            Error::new(ErrorKind::LlmParsing, message)
        })
    }
}

/// One look at the page, one reply, and its actions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentStep {
    /// From 1. The caller's opening actions are step 0.
    pub number: usize,
    /// Of the page that the model saw.
    pub url: String,
    pub title: String,
    pub screenshot: Option<PathBuf>,
    pub thoughts: Thoughts,
    pub actions: Vec<AgentAction>,
    /// Why the step failed, if it did.
    pub error: Option<Error>,
    pub judgement: Option<Judgement>,
    pub usage: Usage,
    #[serde(serialize_with = "as_seconds")]
    pub started_at: SystemTime,
    pub seconds: f64,
}

/// A reply's fields other than its actions.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Thoughts {
    pub thinking: Option<String>,
    pub evaluation_previous_goal: Option<String>,
    pub memory: Option<String>,
    pub next_goal: Option<String>,
    pub plan_update: Option<Vec<String>>,
    pub current_plan_item: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AgentAction {
    /// As `{"type": "click", "id": "B1"}`.
    pub action: Value,
    pub element: Option<Element>,
    /// `None` if it did not run.
    pub result: Option<ToolResult>,
    /// Why it did not.
    pub skipped: Option<&'static str>,
}

/// What the judge made of a claim of success.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    pub reasoning: Option<String>,
    pub verdict: bool,
    pub failure_reason: Option<String>,
    pub impossible_task: Option<bool>,
    pub reached_captcha: Option<bool>,
}

impl AgentStep {
    pub(crate) fn begin(number: usize) -> Self {
        Self {
            number,
            url: String::new(),
            title: String::new(),
            screenshot: None,
            thoughts: Thoughts::default(),
            actions: Vec::new(),
            error: None,
            judgement: None,
            usage: Usage::default(),
            started_at: SystemTime::now(),
            seconds: 0.0,
        }
    }

    pub(crate) fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.actions.iter().filter_map(|action| action.result.as_ref())
    }

    /// Whether it tried a page action, rather than only reading.
    pub(crate) fn has_acted(&self) -> bool {
        self.results().any(|result| result.execution.is_some())
    }

    /// The result that ends the run, if the step has one.
    pub(crate) fn ending(&self) -> Option<&ToolResult> {
        self.results().find(|result| result.done.is_some())
    }
}

impl AgentAction {
    /// One line for a person, such as `fill I1 "Email" value="ada"`.
    pub fn summary(&self) -> String {
        let fields = self.action.as_object().into_iter().flatten();
        let words =
            fields.map(|(name, value)| match (name.as_str(), value.as_str(), &self.element) {
                ("id", Some(id), Some(element)) if !element.name.is_empty() => {
                    format!(
                        "{id} {}",
                        Value::from(webtiller_core::text::clipped(&element.name, 60))
                    )
                }
                ("id", Some(id), Some(element)) if !element.traits.hints.is_empty() => {
                    format!("{id} ({})", webtiller_core::text::clipped(&element.traits.hints, 60))
                }
                ("type" | "id", Some(text), _) => text.to_owned(),
                _ => format!("{name}={}", webtiller_core::text::clipped(&value.to_string(), 200)),
            });
        words.collect::<Vec<_>>().join(" ")
    }
}
