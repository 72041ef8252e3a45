//! The working side: runs rows in this machine's browsers, with this machine's secrets.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};
use webtiller::internal::{Assignment, MAX_SENT_BYTES, Report, Station};
use webtiller::{Chat, Error, ErrorKind, Result, SessionBuilder};

use crate::key::QueueKey;
use crate::workflow::{Order, Row, VERSION};
use crate::{connect, failure, other_release};

/// Workflow tasks are brief, and rows wait on them for their claims.
const WORKFLOW_SLOTS: usize = 100;
/// Temporal Cloud bills and throttles heartbeats, so they are few, and several may be lost.
const HEARTBEATS_PER_TIMEOUT: u32 = 6;
const MIN_HEARTBEAT: Duration = Duration::from_secs(1);

pub struct WorkerConfig {
    pub address: String,
    pub queue: String,
    pub concurrency: usize,
    pub session: SessionBuilder,
}

/// Works until `stop`, and then lets the rows that are running end.
pub async fn work(
    config: WorkerConfig,
    on_ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let key = QueueKey::from_environment()?;
    let client = connect(&config.address).await?;
    let mut stations = Station::many(&config.session, config.concurrency)?;
    // They are taken from the end, and the last browser may have fewer.
    stations.reverse();
    if let Some(first) = stations.last_mut() {
        // A worker without a browser must fail now, and not take rows from those that have one.
        first.open().await?;
    }
    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(config.concurrency))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build();
    let refused = |cause: &dyn std::fmt::Display| failure("refused the worker", cause);
    let options = WorkerOptions::new(config.queue)
        .tuner(slots)
        .max_heartbeat_throttle_interval(MIN_HEARTBEAT)
        .register_activities(Stations { idle: Mutex::new(stations), key })
        .register_workflow::<Row>()
        .map_err(|error| refused(&error))?
        .build();
    let runtime =
        Runtime::from_current_tokio(Default::default()).map_err(|error| refused(&error))?;
    let mut worker = Worker::new(&runtime, client, options).map_err(|error| refused(&error))?;
    let shut_down = worker.shutdown_handle();
    on_ready();
    let stopping = async {
        stop.await;
        shut_down();
        std::future::pending().await
    };
    tokio::select! {
        ended = worker.run() => ended.map_err(|error| refused(&error)),
        never = stopping => never,
    }
}

pub struct Stations {
    idle: Mutex<Vec<Station>>,
    key: QueueKey,
}

#[activities]
impl Stations {
    /// Returns the attempt's number, by which the workflow tells if it was the one with the claim,
    /// and the sealed report.
    #[activity(name = "webtiller-run-row")]
    pub async fn run_row(
        self: Arc<Self>,
        context: ActivityContext,
        order: Order,
    ) -> Result<(u32, String), ActivityError> {
        let ticket = context.info().workflow_id.clone().unwrap_or_default();
        let sealed = order.assignment.as_str().filter(|_| order.version == VERSION);
        let (row, model) = self.key.open(&ticket, sealed.ok_or_else(other_release)?)?;
        let station = self.idle.lock().pop();
        let mut station = station.ok_or_else(|| unfit("it has no free browser"))?;
        let outcome = tokio::select! {
            report = attempt(&mut station, &context, row, model) => report.map_err(as_failure),
            () = heartbeats(&context) => Err(ActivityError::cancelled()),
        };
        self.idle.lock().push(station);
        Ok((context.info().attempt, self.key.seal(&ticket, &within_limits(outcome?))?))
    }
}

fn unfit(cause: &str) -> Error {
    Error::new(ErrorKind::Temporal, cause)
}

/// Another worker may do better, unless the claim is gone.
fn as_failure(error: Error) -> ActivityError {
    match error.kind() {
        ErrorKind::Stopped => ApplicationFailure::non_retryable(error).into(),
        _ => error.into(),
    }
}

async fn attempt(
    station: &mut Station,
    context: &ActivityContext,
    row: Assignment,
    model: Option<String>,
) -> Result<Report> {
    let model = model.map(Chat::new).transpose()?.map(|chat| Arc::new(chat) as _);
    station.run(&row, model, Box::pin(claim(context))).await
}

async fn claim(context: &ActivityContext) -> Result<()> {
    let workflow = context.workflow_handle::<Row>().ok_or_else(|| unfit("it has no workflow"))?;
    match workflow.execute_update(Row::claim, context.info().attempt, Default::default()).await {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::new(ErrorKind::Stopped, "it was begun elsewhere, or withdrawn")),
        Err(error) => Err(failure("did not answer a claim", error)),
    }
}

/// Ends when the row is withdrawn, or Temporal has given up on this attempt.
async fn heartbeats(context: &ActivityContext) {
    let timeout = context.info().heartbeat_timeout.unwrap_or_default();
    let pause = MIN_HEARTBEAT.max(timeout / HEARTBEATS_PER_TIMEOUT);
    while tokio::time::timeout(pause, context.cancelled()).await.is_err() {
        // Nothing but the encoding of `()` can fail here.
        let _ = context.record_heartbeat(()).await;
    }
}

/// A result that Temporal refused would lose the row's status too.
fn within_limits(mut report: Report) -> Report {
    let is_too_large = |report: &Report| json!(report).to_string().len() > MAX_SENT_BYTES;
    if is_too_large(&report) {
        report.picture = None;
    }
    if is_too_large(&report) {
        let message = "the answer is over 1 MiB, and was left out; read a smaller part of the page";
        (report.answer, report.flow, report.values, report.patches) = Default::default();
        report.error.get_or_insert_with(|| Error::new(ErrorKind::Temporal, message));
    }
    report
}
