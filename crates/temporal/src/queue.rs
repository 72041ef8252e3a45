//! The submitting side: starts a workflow for each row, and waits for its result.

use std::time::Duration;

use async_trait::async_trait;
use temporalio_client::errors::{
    WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError,
};
use temporalio_client::tonic::{Code, IntoRequest, Status};
use temporalio_client::{Client, NamespacedClient, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use webtiller::internal::{Assignment, Collected, Report, Workers};
use webtiller::{Control, Result};

use crate::key::QueueKey;
use crate::workflow::{Order, Outcome, Row, VERSION};
use crate::{connect, failure};

/// Even cancelling takes a worker, and there may be none left.
const PATIENCE_WHEN_STOPPED: Duration = Duration::from_secs(20);
const START_POLL: Duration = Duration::from_millis(100);
/// Waiting for a result is a long poll, of which a frontend takes 1,200 for a namespace.
const MAX_POLLS: usize = 1000;
const BUSY_PAUSE: Duration = Duration::from_secs(1);
const PATIENCE_WHEN_BUSY: Duration = Duration::from_secs(600);

pub struct QueueConfig {
    pub address: String,
    pub name: String,
    /// Workers open it with their own keys.
    pub model: Option<String>,
    /// After how long without a heartbeat a row's worker counts as lost.
    pub worker_timeout: Duration,
}

pub struct Queue {
    client: Client,
    config: QueueConfig,
    key: QueueKey,
    polls: Semaphore,
}

fn is_busy(status: &Status) -> bool {
    status.code() == Code::ResourceExhausted
}

/// Waits out Temporal's rate limits, on which the SDK gives up after ten seconds.
async fn patiently<T, E, F: Future<Output = Result<T, E>>>(
    call: impl Fn() -> F,
    is_busy: fn(&E) -> bool,
) -> Result<T, E> {
    let mut busy_since = None;
    loop {
        match call().await {
            Err(error)
                if is_busy(&error)
                    && busy_since.get_or_insert_with(Instant::now).elapsed()
                        < PATIENCE_WHEN_BUSY => {}
            outcome => return outcome,
        }
        tokio::time::sleep(BUSY_PAUSE).await;
    }
}

impl Queue {
    pub async fn connect(config: QueueConfig) -> Result<Self> {
        let key = QueueKey::from_environment()?;
        let client = connect(&config.address).await?;
        Ok(Self { client, config, key, polls: Semaphore::new(MAX_POLLS) })
    }

    /// Whether any has asked for work in the last few minutes. Fails if the namespace is not there.
    pub async fn has_workers(&self) -> Result<bool> {
        let request = DescribeTaskQueueRequest {
            namespace: self.client.namespace(),
            task_queue: Some(TaskQueue { name: self.config.name.clone(), ..TaskQueue::default() }),
            ..DescribeTaskQueueRequest::default()
        };
        let mut service = self.client.connection().workflow_service();
        let queue = service.describe_task_queue(request.into_request()).await;
        let queue = queue.map_err(|status| failure("refused the queue", status.message()))?;
        Ok(!queue.into_inner().pollers.is_empty())
    }
}

#[async_trait]
impl Workers for Queue {
    async fn send(&self, ticket: &str, row: &Assignment) -> Result<()> {
        let sealed = self.key.seal(ticket, &(row, &self.config.model))?;
        let silence = Some(self.config.worker_timeout);
        let order = || Order { version: VERSION, assignment: sealed.as_str().into(), silence };
        let options = || {
            WorkflowStartOptions::new(&self.config.name, ticket)
                .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
                .build()
        };
        let start = || self.client.start_workflow(Row::run, order(), options());
        match patiently(start, |error| matches!(error, WorkflowStartError::Rpc(it) if is_busy(it)))
            .await
        {
            Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(failure("did not take a row", error)),
        }
    }

    async fn await_start(&self, ticket: &str) -> Result<()> {
        let workflow = self.client.get_workflow_handle::<Row>(ticket);
        loop {
            let describe = || workflow.describe(Default::default());
            let state = patiently(
                describe,
                |error| matches!(error, WorkflowInteractionError::Rpc(it) if is_busy(it)),
            )
            .await;
            let state =
                state.map_err(|error| failure("did not tell of a row", error))?.raw_description;
            let has_ended =
                state.workflow_execution_info.is_none_or(|info| info.close_time.is_some());
            if has_ended
                || state.pending_activities.iter().any(|each| each.last_started_time.is_some())
            {
                return Ok(());
            }
            tokio::time::sleep(START_POLL).await;
        }
    }

    async fn collect(&self, ticket: &str, control: &Control) -> Result<Collected> {
        let workflow = self.client.get_workflow_handle::<Row>(ticket);
        let withdrawal = async {
            control.stopped().await;
            // If this fails, the row runs, and its result says so.
            let _ = workflow.cancel(Default::default()).await;
            if self.has_workers().await == Ok(true) {
                tokio::time::sleep(PATIENCE_WHEN_STOPPED).await;
            }
        };
        let poll = async {
            let _turn = self.polls.acquire().await;
            let ask = || workflow.get_result(Default::default());
            patiently(ask, |error| matches!(error, WorkflowGetResultError::Rpc(it) if is_busy(it)))
                .await
        };
        let result = tokio::select! {
            result = poll => result,
            () = withdrawal => return Ok(Collected::Left),
        };
        let cause = match result {
            Ok(Outcome::Sealed { sealed }) => {
                return self.key.open(ticket, &sealed).map(Collected::Ran);
            }
            Ok(Outcome::Plain(collected)) => return Ok(collected),
            Err(WorkflowGetResultError::Rpc(status)) => {
                return Err(failure("did not give a row's result", status.message()));
            }
            // It was never started, or is past the namespace's retention. Nothing tells which.
            Err(WorkflowGetResultError::NotFound(_)) => "Temporal has no record of it".to_owned(),
            Err(error) => format!("its workflow did not end with a result ({error})"),
        };
        Ok(Collected::Ran(Box::new(Report::uncertain(&cause))))
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[tokio::test]
    async fn only_a_rate_limit_is_waited_out() {
        let limited = Status::resource_exhausted("namespace concurrent poller limit exceeded");
        let replies = Mutex::new(vec![Ok(()), Err(Status::permission_denied("")), Err(limited)]);
        let outcome = patiently(|| async { replies.lock().pop().unwrap_or(Ok(())) }, is_busy).await;
        assert_eq!(outcome.map_err(|status| status.code()), Err(Code::PermissionDenied));
    }
}
