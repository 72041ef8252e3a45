use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;
use webtiller_core::{ElementDescriptor, redact_fields};

use super::as_seconds;
use crate::{Action, Dialog, Effect, Error, ErrorKind, Result, Verdict, verdict};

/// What came of an action.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExecutionResult {
    pub action: Action,
    pub message: String,
    /// Why it did not take effect.
    pub error: Option<Error>,
    /// What came of it at the site.
    pub verdict: Verdict,
    /// The evidence for that.
    pub effect: Box<Effect>,
    pub data: Option<Data>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<PathBuf>,
    #[serde(serialize_with = "as_seconds")]
    pub started_at: SystemTime,
    #[serde(serialize_with = "as_seconds")]
    pub ended_at: SystemTime,
    #[serde(skip)]
    pub(crate) outcome: Box<verdict::Outcome>,
    #[serde(skip)]
    pub(crate) element: Option<Box<ElementDescriptor>>,
    /// Where a drag ended.
    #[serde(skip)]
    pub(crate) other_element: Option<Box<ElementDescriptor>>,
}

/// What a script returned or an inbox held: as text, and as its JSON value.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Data {
    pub markdown: String,
    pub structured: Value,
}

// The outcome is judged from an effect that has been masked.
redact_fields!(ExecutionResult {
    action, message, error, effect, data, dialogs, element, other_element
} except { verdict, downloads, started_at, ended_at, outcome });
redact_fields!(Data { markdown, structured } except {});

impl ExecutionResult {
    /// The requests and messages that the verdict rests on, in words. Empty if there are none.
    pub fn evidence(&self) -> &str {
        &self.outcome.evidence
    }

    pub(crate) fn succeeded(self) -> Result<Self> {
        self.error.clone().map_or(Ok(self), Err)
    }

    pub(crate) fn may_have_taken_effect(&self) -> bool {
        use ErrorKind::*;
        // What cut it off may have kept us from seeing what it sent.
        let was_cut_off = self.error.as_ref().is_some_and(|error| {
            matches!(
                error.kind(),
                Timeout
                    | PageUnresponsive
                    | Protocol
                    | Script
                    | BrowserGone
                    | TabCrashed
                    | SessionClosed
            )
        });
        let may_send = self.action.may_submit()
            || matches!(
                self.action,
                Action::EvaluateJs { .. } | Action::Drag(_) | Action::DragAt { .. }
            );
        self.verdict.may_have_taken_effect() || was_cut_off && may_send
    }
}
