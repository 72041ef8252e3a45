//! One row, done at most once.
//!
//! Temporal repeats an activity whose worker falls silent, and that worker may yet be alive. So an
//! attempt must claim the row from its workflow before anything reaches the site, and only the first
//! claim is granted. The claim is in the history, so it needs no disk that workers share.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityExecutionError, ActivityOptions, CancellableFuture, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowResult,
};
use webtiller::internal::{Collected, Report};
use webtiller::{Error, ErrorKind};

use crate::worker::Stations;

pub(crate) const VERSION: u64 = 2;
/// For an order of version 1, which names none.
const SILENCE: Duration = Duration::from_secs(60);
const MAX_ROW_TIME: Duration = Duration::from_secs(6 * 3600);
const MAX_ATTEMPTS: u32 = 4;
/// Attempts count from 1, so this claim shuts out all of them.
const NOBODY: u32 = 0;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub version: u64,
    /// The row and its model's name, sealed. It stays JSON until a worker has checked the version.
    pub assignment: Value,
    /// After how long without a heartbeat its worker counts as lost.
    pub silence: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Outcome {
    /// A worker's [`Report`].
    Sealed { sealed: String },
    /// The workflow's own word, which holds nothing of the row.
    Plain(Collected),
}

#[workflow]
#[derive(Default)]
pub struct Row {
    claimed_by: Option<u32>,
}

#[workflow_methods]
impl Row {
    #[run(name = "webtiller-row")]
    pub async fn run(context: &mut WorkflowContext<Self>, order: Order) -> WorkflowResult<Outcome> {
        let options = ActivityOptions::with_start_to_close_timeout(MAX_ROW_TIME)
            .heartbeat_timeout(order.silence.unwrap_or(SILENCE))
            .retry_policy(RetryPolicy::builder().maximum_attempts(MAX_ATTEMPTS).build())
            // Cancelling must not cut off a row that has begun.
            .cancellation_token(WorkflowCancellationToken::new())
            .build();
        let close = || context.state_mut(|row| *row.claimed_by.get_or_insert(NOBODY));
        let mut activity = context.execute_activity(Stations::run_row, order, options);
        let outcome = temporalio_sdk::workflows::select! {
            _ = context.cancelled() => {
                if close() == NOBODY {
                    activity.cancel();
                    return Ok(Outcome::Plain(Collected::Withdrawn));
                }
                activity.await
            },
            outcome = activity => outcome,
        };
        Ok(match (outcome, close()) {
            (Ok((attempt, sealed)), claimant) if [attempt, NOBODY].contains(&claimant) => {
                Outcome::Sealed { sealed }
            }
            (Err(error), NOBODY) => Outcome::Plain(Collected::Refused(refusal(&error))),
            _ => Outcome::Plain(Collected::Ran(Box::new(Report::uncertain("its worker was lost")))),
        })
    }

    /// Asking again, after a reply was lost, gives the same answer.
    #[update]
    pub fn claim(&mut self, _context: &mut SyncWorkflowContext<Self>, attempt: u32) -> bool {
        *self.claimed_by.get_or_insert(attempt) == attempt
    }
}

fn refusal(error: &ActivityExecutionError) -> Error {
    let cause =
        error.cause().map_or_else(|| error.to_string(), |cause| cause.failure().message.clone());
    Error::new(ErrorKind::Temporal, format!("no worker could run a row: {cause}"))
}
