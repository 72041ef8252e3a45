//! What came of a replay.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use webtiller_browser::StorageState;
use webtiller_core::placeholder::Variables;
use webtiller_core::redact_fields;

use crate::flow::Patch;
use crate::{Effect, Error, Flow, Usage, Verdict};

/// What came of a replay.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FlowResult {
    pub success: bool,
    /// Why it stopped.
    pub error: Option<Error>,
    /// From 1. In a job, it is the number of the line.
    pub failed_step: Option<usize>,
    /// It failed, but some of it may have taken effect. Otherwise a failed replay is safe to repeat.
    pub uncertain: bool,
    /// Of the step that failed, or else of the last that sent something.
    pub verdict: Verdict,
    pub effect: Option<Box<Effect>>,
    /// That effect, in words.
    pub evidence: Option<String>,
    pub healed: Vec<Repair>,
    /// What each reading and script gave, in order.
    pub data: Vec<Value>,
    /// What a job has remembered, by name. One that was remembered in a loop is a list.
    pub values: IndexMap<String, Value>,
    /// The last message with which the page confirmed a step.
    pub confirmation: Option<String>,
    pub url: String,
    pub downloads: Vec<std::path::PathBuf>,
    /// Of remote models.
    pub usage: Usage,
    /// With its repairs.
    pub flow: Flow,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// From 1. In a job, it is the number of the line.
    pub step: usize,
    pub change: String,
    /// Who or what found it.
    pub by: String,
}

// A flow has placeholders already, and data is masked as it is read. Masking either again could garble it.
redact_fields!(FlowResult { error, effect, evidence, healed, confirmation, url } except {
    data, values, success, failed_step, uncertain, verdict, downloads, usage, flow
});
redact_fields!(Repair { change } except { step, by });

impl FlowResult {
    /// Before its first step.
    pub(super) fn of(flow: &Flow) -> Self {
        Self {
            success: false,
            error: None,
            failed_step: None,
            uncertain: false,
            verdict: Verdict::NotSent,
            effect: None,
            evidence: None,
            healed: Vec::new(),
            data: Vec::new(),
            values: IndexMap::new(),
            confirmation: None,
            url: String::new(),
            downloads: Vec::new(),
            usage: Usage::default(),
            flow: flow.clone(),
        }
    }
}

/// What a batch learns from one row for the next.
#[derive(Default)]
pub(crate) struct Aftermath {
    pub patches: Vec<Patch>,
    pub login: Option<Login>,
    /// It failed on a login form.
    pub is_logged_out: bool,
    /// The step or the line that it stopped at.
    pub stopped_at: String,
}

/// What the browser held after a job had logged in because it needed to.
#[derive(Clone)]
pub(crate) struct Login {
    pub state: StorageState,
    /// Those that it logged in with.
    pub variables: Variables,
}
