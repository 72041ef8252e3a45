use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ActResult, AgentStep, ExecutionResult, ScrapeOptions};

/// One entry of a session's record. Failed steps are recorded too.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    Execute(Box<ExecutionResult>),
    Act(Box<ActResult>),
    Agent(Arc<AgentStep>),
    Read(Box<Reading>),
}

/// A `scrape` or an `extract`: what was asked, and not the data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Reading {
    /// With either of these a model reads the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    pub options: ScrapeOptions,
}
