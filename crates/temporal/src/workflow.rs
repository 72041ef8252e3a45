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

pub(crate) const VERSION: u64 = 1;
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(2);
const SILENCE: Duration = Duration::from_secs(15);
const MAX_ROW_TIME: Duration = Duration::from_secs(6 * 3600);
const MAX_ATTEMPTS: u32 = 4;
/// Attempts count from 1, so this claim shuts out all of them.
const NOBODY: u32 = 0;

/// The assignment stays JSON until a worker has checked the version.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub version: u64,
    pub assignment: Value,
    pub model: Option<String>,
}

#[workflow]
#[derive(Default)]
pub struct Row {
    claimed_by: Option<u32>,
}

#[workflow_methods]
impl Row {
    #[run(name = "webtiller-row")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        order: Order,
    ) -> WorkflowResult<Collected> {
        let options = ActivityOptions::with_start_to_close_timeout(MAX_ROW_TIME)
            .heartbeat_timeout(SILENCE)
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
                    return Ok(Collected::Withdrawn);
                }
                activity.await
            },
            outcome = activity => outcome,
        };
        Ok(match (outcome, close()) {
            (Ok((attempt, report)), claimant) if [attempt, NOBODY].contains(&claimant) => {
                Collected::Ran(Box::new(report))
            }
            (Err(error), NOBODY) => Collected::Refused(refusal(&error)),
            _ => Collected::Ran(Box::new(Report::uncertain("its worker was lost"))),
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
