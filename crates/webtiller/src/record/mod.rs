//! What a session did: its steps, and the result of each.

mod act;
mod agent;
mod cell;
mod execution;
mod tool;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub use act::{ActResult, Status, Timings};
pub use agent::{AgentAction, AgentRun, AgentStep, Judgement, Thoughts};
pub use cell::{Cell, CellStatus, CellType};
pub use execution::{Data, ExecutionResult};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
pub(crate) use tool::Repetition;
pub use tool::ToolResult;

use crate::ScrapeOptions;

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

webtiller_core::redact_fields!(Reading { instructions, options } except { schema });

fn as_seconds<S: Serializer>(time: &SystemTime, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64())
}

impl Reading {
    pub(crate) fn needs_a_model(&self) -> bool {
        self.instructions.is_some() || self.schema.is_some()
    }
}
