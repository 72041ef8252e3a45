use std::sync::Arc;

use serde::Serialize;

use crate::{ActResult, AgentStep, ExecutionResult};

/// One entry of a session's record. Failed steps are recorded too.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    Execute(Box<ExecutionResult>),
    Act(Box<ActResult>),
    Agent(Arc<AgentStep>),
}
