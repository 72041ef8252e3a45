//! A flow or a task for every row of a table, with no row lost and none done twice.
//!
//! `input` reads the rows, `dispatch` hands each out as an `assignment`, and a `station` runs it,
//! here or on a worker. The `journal` has it on disk before it can take effect, and the `output` is
//! a view of the journal.

mod assignment;
mod dispatch;
mod input;
mod journal;
mod output;
mod pace;
mod station;
mod stray_rows;
#[cfg(feature = "xlsx")]
mod workbook;

use std::path::PathBuf;
use std::sync::Arc;

pub use assignment::{Assignment, Collected, Report, Workers};
use derive_setters::Setters;
use dispatch::Dispatch;
pub use dispatch::MAX_SENT_BYTES;
use indexmap::IndexMap;
use input::Table;
use journal::Journal;
use pace::Pace;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use station::Station;

use crate::{ChatModel, Control, Error, ErrorKind, Flow, Result, SessionBuilder, Usage};
use webtiller_core::in_range;
use webtiller_core::placeholder::Variables;

/// What is done for each row. Columns fill the `{{variables}}` of the same name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Job {
    Flow(Flow),
    /// An agent solves the first row, and later rows replay its flow.
    Task(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RowStatus {
    Succeeded,
    Failed,
    /// It was cut off, or stopped, after it may have taken effect.
    Uncertain,
}

/// One line of the output.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RowResult {
    /// From 1, without the header and empty rows.
    row: usize,
    input: IndexMap<String, String>,
    status: RowStatus,
    answer: Option<Value>,
    error: Option<String>,
    #[serde(default)]
    url: Option<String>,
    #[serde(default)]
    evidence: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    values: IndexMap<String, Value>,
    /// Its path, from the output's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    picture: Option<String>,
}

/// The counts cover earlier runs of the batch too.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BatchSummary {
    pub rows: usize,
    pub succeeded: usize,
    pub failed: usize,
    pub uncertain: usize,
    /// Not run, because the batch was stopped.
    pub pending: usize,
    /// Of this run.
    pub usage: Usage,
    /// After a dry run: the step that would have been the row's first write, if it has one.
    pub stopped_before: Option<String>,
}

type Progress = Arc<dyn Fn(&BatchSummary) + Send + Sync>;

/// `docs/batches.md` describes each setting.
#[derive(Clone, Setters)]
#[setters(strip_option)]
#[must_use]
pub struct Batch {
    #[setters(skip)]
    job: Job,
    #[setters(skip)]
    input: PathBuf,
    #[setters(skip)]
    output: PathBuf,
    /// The settings, secrets and saved login of each row's own session.
    session: SessionBuilder,
    #[setters(skip)]
    variables: Variables,
    /// Solves a task, and heals what no decider can. For a task it is by default `WEBTILLER_MODEL`.
    model: Option<Arc<dyn ChatModel>>,
    /// Where a task starts, if it does not name the page.
    #[setters(into)]
    url: Option<String>,
    concurrency: usize,
    /// How many rows may start on one site in a minute.
    rows_per_minute: Option<f64>,
    #[setters(skip)]
    retried: Vec<RowStatus>,
    #[setters(skip)]
    progress: Progress,
    /// Takes the first row up to its first write, sends nothing, and leaves the output alone.
    dry_run: bool,
    /// Stopping starts no more rows, and lets those that are running end.
    control: Control,
    /// Runs the rows there, and only keeps the journal here.
    #[doc(hidden)]
    workers: Option<Arc<dyn Workers>>,
}

/// For an input, an output or a journal that cannot be used as it is.
fn refused(message: String) -> Error {
    Error::new(ErrorKind::File, message)
}

impl Job {
    /// The job or the flow in the file of that name, or else the text as a task.
    pub fn from_argument(flow_or_task: &str) -> Result<Self> {
        let is_a_path = std::path::Path::new(flow_or_task).is_file()
            || !flow_or_task.contains("{{")
                && ([".json", ".steps"].iter().any(|it| flow_or_task.ends_with(it))
                    || !flow_or_task.contains(char::is_whitespace));
        if is_a_path {
            Flow::load(flow_or_task).map(Self::Flow)
        } else {
            Ok(Self::Task(flow_or_task.to_owned()))
        }
    }
}

impl Batch {
    /// The same call resumes a batch that was cut off.
    pub fn new(job: Job, input: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            job,
            input: input.into(),
            output: output.into(),
            session: SessionBuilder::default(),
            variables: Variables::new(),
            model: None,
            url: None,
            concurrency: 4,
            rows_per_minute: None,
            retried: Vec::new(),
            progress: Arc::new(|_| {}),
            dry_run: false,
            control: Control::default(),
            workers: None,
        }
    }

    /// The same for every row. A column outranks it.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Runs the rows again that an earlier run left with this status.
    pub fn retry(mut self, status: RowStatus) -> Self {
        self.retried.push(status);
        self
    }

    /// Is called at the start, and after each row.
    pub fn progress(self, progress: impl Fn(&BatchSummary) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Fails before any browser starts if the job, the input and an earlier journal do not agree.
    pub async fn run(self) -> Result<BatchSummary> {
        let is_here = self.workers.is_none();
        in_range("concurrency", self.concurrency, 1, if is_here { 256 } else { 10_000 })?;
        in_range("the rate", self.rows_per_minute.unwrap_or(1.0), 0.001, 1e9)?;
        if self.retried.contains(&RowStatus::Succeeded) {
            return Err(Error::invalid(
                "a row that has succeeded is never run again; give another output for a new batch",
            ));
        }
        let mut common = self.common_assignment()?;
        let model = if is_here { common.model(self.model.clone())? } else { None };
        let stations = Station::many(&self.session, self.concurrency)?;
        let table = Table::read(&self.input, &common.placeholders(), |name| {
            self.variables.contains_key(name) || self.session.has_secret(name)
        })?;
        if let Some(name) = table.bound_names().find(|name| self.session.has_secret(name)) {
            return Err(Error::invalid(format!(
                "{{{{{name}}}}} is both a secret and a column, whose cells are not masked; rename or remove one"
            )));
        }
        if self.dry_run {
            return self.rehearse(common, &table, stations).await;
        }
        let mask = self.session.mask()?;
        let captured = common.flow.iter().flat_map(Flow::captured_names).collect();
        let mut journal = Journal::open(&self.output, &self.input, &table, captured, &mask)?;
        journal.require_its_input(self.retried.contains(&RowStatus::Failed))?;
        journal.take_up(&common, !self.retried.is_empty())?;
        let rows = journal.reopen(&self.retried, is_here)?;
        if let Some((task, flow)) = journal.learned.take()
            && common.task == Some(task)
        {
            common.flow = Some(flow);
        }
        let dispatch = Dispatch {
            batch: &self,
            table: &table,
            journal: Mutex::new(journal),
            common: Mutex::new(common),
            model,
            mask: &mask,
            pace: Pace::new(self.rows_per_minute),
        };
        dispatch.run(stations, rows).await
    }

    async fn rehearse(
        &self,
        mut row: Assignment,
        table: &Table,
        mut stations: Vec<Station>,
    ) -> Result<BatchSummary> {
        let (Some(flow), None) = (row.flow.take(), &self.workers) else {
            return Err(Error::invalid(
                "a dry run takes a job or a flow, on this machine; give one, and no queue",
            ));
        };
        row.variables.extend(table.variables(1));
        let mut station = stations.swap_remove(0);
        let stopped_before = station.rehearse(&flow, row.variables).await;
        station.close().await;
        let (rows, usage) = (table.len(), Usage::nothing(true));
        Ok(BatchSummary {
            rows,
            pending: rows,
            usage,
            stopped_before: stopped_before?,
            ..BatchSummary::default()
        })
    }

    fn common_assignment(&self) -> Result<Assignment> {
        let (flow, task) = match &self.job {
            Job::Flow(_) if self.url.is_some() => {
                return Err(Error::invalid("a flow has its own address; leave url out"));
            }
            Job::Flow(flow) => (Some(flow.clone()), None),
            Job::Task(task) => {
                crate::agent::check_task(task).map(|_| (None, Some(task.clone())))?
            }
        };
        Ok(Assignment { flow, task, url: self.url.clone(), variables: self.variables.clone() })
    }
}
