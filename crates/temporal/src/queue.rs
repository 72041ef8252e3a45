//! The submitting side: starts a workflow for each row, and waits for its result.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{Client, NamespacedClient, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use webtiller::internal::{Assignment, Collected, Report, Workers};
use webtiller::{Control, Result};

use crate::workflow::{Order, Row, VERSION};
use crate::{connect, failure};

/// Even cancelling takes a worker, and there may be none left.
const PATIENCE_WHEN_STOPPED: Duration = Duration::from_secs(20);
const START_POLL: Duration = Duration::from_millis(100);

pub struct Queue {
    client: Client,
    name: String,
    model: Option<String>,
}

impl Queue {
    /// Workers open `model` with their own keys.
    pub async fn connect(address: &str, name: &str, model: Option<String>) -> Result<Self> {
        Ok(Self { client: connect(address).await?, name: name.to_owned(), model })
    }

    /// Whether any has asked for work in the last few minutes. Fails if the namespace is not there.
    pub async fn has_workers(&self) -> Result<bool> {
        let request = DescribeTaskQueueRequest {
            namespace: self.client.namespace(),
            task_queue: Some(TaskQueue { name: self.name.clone(), ..TaskQueue::default() }),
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
        let order = Order { version: VERSION, assignment: json!(row), model: self.model.clone() };
        let options = WorkflowStartOptions::new(&self.name, ticket)
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .build();
        match self.client.start_workflow(Row::run, order, options).await {
            Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
            Err(error) => Err(failure("did not take a row", error)),
        }
    }

    async fn await_start(&self, ticket: &str) -> Result<()> {
        let workflow = self.client.get_workflow_handle::<Row>(ticket);
        loop {
            let state = workflow.describe(Default::default()).await;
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
        let result = tokio::select! {
            result = workflow.get_result(Default::default()) => result,
            () = withdrawal => return Ok(Collected::Left),
        };
        let cause = match result {
            Ok(collected) => return Ok(collected),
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
