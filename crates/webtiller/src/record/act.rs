use indexmap::IndexMap;
use serde::Serialize;
use webtiller_core::redact_fields;
use webtiller_grounding::ClausePosition;

use crate::{Action, Element, Error, ExecutionResult, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The action ran. See `execution` for whether it took effect.
    Executed,
    /// A dry run chose the action.
    Proposed,
    /// The instruction is already satisfied.
    Done,
    /// Nothing on the page can carry it forward.
    Blocked,
    /// The page kept changing between decision and execution, and nothing ran.
    Stale,
}

/// Milliseconds spent in each part of a step.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timings {
    pub observe: f64,
    pub decide: f64,
    pub write: f64,
    pub fresh: f64,
    pub execute: f64,
}

impl Timings {
    pub fn total(&self) -> f64 {
        self.observe + self.decide + self.write + self.fresh + self.execute
    }
}

/// What came of one step of an instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActResult {
    pub instruction: String,
    pub status: Status,
    pub message: String,
    /// Set unless the action took effect, was proposed or was not needed.
    pub error: Option<Error>,
    pub operation: Option<Operation>,
    /// An element's id, or `I3:2` for the second option of a select.
    pub target: Option<String>,
    pub element: Option<Element>,
    /// The text typed or the option chosen, with `{{variables}}` not filled in.
    pub value: Option<String>,
    pub action: Option<Action>,
    pub execution: Option<ExecutionResult>,
    pub confidence: Option<f64>,
    /// Of each candidate target, or of each operation if it has no target.
    pub probabilities: IndexMap<String, f64>,
    pub timings: Timings,
    /// Of the page that the decision was taken on.
    pub fingerprint: Option<String>,
    /// Who decided.
    pub decider: String,
    /// The fields that were picked but had no value to type.
    #[serde(skip)]
    pub(crate) skipped: Vec<Element>,
    /// Of the clause that it was taken for.
    #[serde(skip)]
    pub(crate) clause: Option<ClausePosition>,
    /// The elements of the clauses before it that needed no step.
    #[serde(skip)]
    pub(crate) already_satisfied: Vec<Element>,
    /// What those clauses asked for, which a flow still repeats.
    #[serde(skip)]
    pub(crate) skipped_actions: Vec<ExecutionResult>,
    /// The text of the page that the action left.
    #[serde(skip)]
    pub(crate) left_page: Option<String>,
}

redact_fields!(ActResult {
    instruction, message, error, element, value, action, execution, skipped, already_satisfied,
    skipped_actions, left_page
} except {
    status, operation, target, confidence, probabilities, timings, fingerprint, decider, clause
});

impl ActResult {
    pub(crate) fn new(instruction: &str) -> Self {
        Self {
            instruction: instruction.to_owned(),
            status: Status::Blocked,
            message: String::new(),
            error: None,
            operation: None,
            target: None,
            element: None,
            value: None,
            action: None,
            execution: None,
            confidence: None,
            probabilities: IndexMap::new(),
            timings: Timings::default(),
            fingerprint: None,
            decider: String::new(),
            skipped: Vec::new(),
            clause: None,
            already_satisfied: Vec::new(),
            skipped_actions: Vec::new(),
            left_page: None,
        }
    }
}
