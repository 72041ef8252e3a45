//! Runs one row, in a session of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use regex::Regex;
use serde_json::Value;

use super::input::Table;
use super::journal::Journal;
use super::pace::Pace;
use super::{Batch, Job, RowResult, RowStatus};
use crate::action::Variables;
use crate::agent::prompt::lone_url;
use crate::flow::filled_url;
use crate::secrets::names_in;
use crate::{
    Action, Agent, Chat, ChatModel, Error, ErrorKind, Flow, FlowResult, Resources, Result, Session,
};

/// A crash costs the rows of one browser, and no others.
const ROWS_PER_BROWSER: usize = 8;
/// For a row whose browser dies before it can have taken effect.
const MAX_ATTEMPTS: usize = 3;
const MAX_AGENT_STEPS: usize = 100;

/// A task with one of these wants an answer from the page, which a flow does not store.
static ASKS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\?(\s|$)|\b(what|which|how (many|much)|extract|report|return|tell me|answer|find out)\b|^(find|get|read|look up)\b").expect("a valid pattern")
});

pub(super) struct Workshop<'a> {
    batch: &'a Batch,
    model: Option<Arc<dyn ChatModel>>,
    /// With the repairs of earlier rows.
    flow: Mutex<Option<Arc<Flow>>>,
    pace: Pace,
}

struct Outcome {
    status: RowStatus,
    answer: Option<Value>,
    error: Option<Error>,
}

fn is_a_crash(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::BrowserGone | ErrorKind::TabCrashed | ErrorKind::SessionClosed
    )
}

impl<'a> Workshop<'a> {
    pub fn new(batch: &'a Batch) -> Result<Self> {
        batch.session.for_one_of_many(0)?.validate()?;
        let (flow, model) =
            match (&batch.job, batch.model.clone()) {
                (Job::Flow(_), _) if batch.url.is_some() => {
                    return Err(Error::invalid("a flow has its own address; leave url out"));
                }
                (Job::Flow(flow), model) => (Some(Arc::new(flow.clone())), model),
                (Job::Task(task), model) => {
                    crate::agent::check_task(task)?;
                    (
                        None,
                        Some(model.map_or_else(
                            || Chat::configured().map(|chat| Arc::new(chat) as _),
                            Ok,
                        )?),
                    )
                }
            };
        Ok(Self { batch, model, flow: Mutex::new(flow), pace: Pace::new(batch.rows_per_minute) })
    }

    pub fn placeholders(&self) -> Vec<String> {
        match &self.batch.job {
            Job::Flow(flow) => flow.placeholders(),
            Job::Task(task) => {
                let names: indexmap::IndexSet<_> =
                    self.batch.url.iter().chain([task]).flat_map(|text| names_in(text)).collect();
                names.into_iter().map(str::to_owned).collect()
            }
        }
    }

    /// Takes up the flow that an earlier run learned for this task.
    pub fn resume(&self, journal: &Journal) {
        if let (Job::Task(task), Some((learned_for, flow))) = (&self.batch.job, &journal.learned)
            && task == learned_for
        {
            *self.flow.lock() = Some(Arc::new(flow.clone()));
        }
    }

    pub fn has_flow(&self) -> bool {
        self.flow.lock().is_some()
    }

    /// Fails if no row can go on. `held` is the worker's last session, which keeps its browser alive.
    pub async fn run(
        &self,
        row: usize,
        table: &Table,
        journal: &Mutex<Journal<'_>>,
        worker: usize,
        held: &mut Option<Session>,
    ) -> Result<()> {
        let mut variables = self.batch.variables.clone();
        variables.extend(table.variables(row));
        let has_started = AtomicBool::new(false);
        let start =
            || journal.lock().start(row).inspect(|()| has_started.store(true, Ordering::Relaxed));
        for attempt in 1..=MAX_ATTEMPTS {
            let session = match self
                .batch
                .session
                .for_one_of_many(worker / ROWS_PER_BROWSER)?
                .start()
                .await
            {
                Err(error) if is_a_crash(&error) && attempt < MAX_ATTEMPTS => continue,
                started => started?,
            };
            *held = Some(session.clone());
            let flow = self.flow.lock().clone();
            let url = flow.as_ref().map_or_else(|| self.task_url(), |flow| flow.first_url());
            let turn = async {
                self.pace.wait_for_turn(&filled_url(url.unwrap_or_default(), &variables)).await;
                Ok(())
            };
            if self.batch.control.unless_stopped(turn).await.is_err() {
                break;
            }
            let outcome = match flow {
                Some(flow) => self.replay(&session, &flow, &variables, &start).await,
                None => self.solve(&session, &variables, &start, journal).await,
            };
            let Outcome { status, answer, error } = match outcome {
                Err(error) if error.kind() == ErrorKind::File => return Err(error),
                outcome => outcome.unwrap_or_else(|error| Outcome {
                    status: RowStatus::Failed,
                    answer: None,
                    error: Some(error),
                }),
            };
            let has_crashed = error.as_ref().is_some_and(is_a_crash);
            let status = match has_started.load(Ordering::Relaxed) {
                false if has_crashed && attempt < MAX_ATTEMPTS => continue,
                true if has_crashed => RowStatus::Uncertain,
                _ => status,
            };
            let input = table
                .input(row)
                .into_iter()
                .map(|(name, cell)| (name, session.hide(&cell)))
                .collect();
            let result = RowResult {
                row,
                input,
                status,
                answer,
                error: error.as_ref().map(ToString::to_string),
            };
            journal.lock().end(result, session.usage(true))?;
            let spoils_all = |error: &Error| {
                matches!(
                    error.kind(),
                    ErrorKind::InvalidApiKey
                        | ErrorKind::MissingApiKey
                        | ErrorKind::NoCredit
                        | ErrorKind::ModelNeeded
                )
            };
            return error.filter(spoils_all).map_or(Ok(()), Err);
        }
        Ok(())
    }

    fn task_url(&self) -> Option<&str> {
        let Job::Task(task) = &self.batch.job else { return None };
        self.batch.url.as_deref().or_else(|| lone_url(task)).or_else(|| {
            task.split_whitespace().find(|word| word.starts_with("http") && word.contains("{{"))
        })
    }

    async fn replay(
        &self,
        session: &Session,
        flow: &Flow,
        variables: &Variables,
        start: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Outcome> {
        let replay = session.run_flow(flow).variables(variables.clone()).before_effects(start);
        let FlowResult {
            error,
            uncertain,
            has_committed,
            healed,
            mut data,
            confirmation,
            flow,
            ..
        } = self.model.clone().into_iter().fold(replay, crate::Replay::model).await?;
        if error.is_none() && !healed.is_empty() {
            *self.flow.lock() = Some(Arc::new(flow));
        }
        let status = match &error {
            None => RowStatus::Succeeded,
            Some(_) if uncertain || has_committed => RowStatus::Uncertain,
            Some(_) => RowStatus::Failed,
        };
        let answer = match data.len() {
            0 => confirmation.map(Value::from),
            1 => data.pop(),
            _ => Some(data.into()),
        };
        Ok(Outcome { status, answer, error })
    }

    async fn solve(
        &self,
        session: &Session,
        variables: &Variables,
        start: &(dyn Fn() -> Result<()> + Sync),
        journal: &Mutex<Journal<'_>>,
    ) -> Result<Outcome> {
        let (Job::Task(task), Some(model)) = (&self.batch.job, self.model.clone()) else {
            return Err(Error::invalid("the task has no model; give one"));
        };
        start()?;
        if let Some(url) = self.task_url() {
            session.execute(Action::goto(filled_url(url, variables))).await?;
        }
        let resources = Resources { variables: variables.clone(), ..Resources::default() };
        let run = Agent::new(task, model)
            .resources(resources)
            .opens_url_in_task(false)
            .max_steps(MAX_AGENT_STEPS)
            .run(session)
            .await?;
        if !run.success {
            let mut executions = run
                .steps
                .iter()
                .flat_map(|step| step.results())
                .filter_map(|result| result.execution.as_ref());
            let may_have_acted = executions.any(|done| done.action.commits());
            let status = if may_have_acted { RowStatus::Uncertain } else { RowStatus::Failed };
            let error = run.error.unwrap_or_else(|| Error::new(ErrorKind::Rejected, run.answer));
            return Ok(Outcome { status, answer: None, error: Some(error) });
        }
        // A flow that lacks one of the task's variables would repeat this row's value.
        let is_general = |flow: &Flow| {
            self.placeholders()
                .iter()
                .filter(|name| variables.contains_key(*name))
                .all(|name| flow.placeholders().contains(name))
        };
        if let Some(mut flow) = session.flow(0).ok().filter(is_general) {
            if ASKS.is_match(task) && !flow.reads() {
                flow = flow.with_extraction(task, None);
            }
            let flow = flow.with_task(task);
            journal.lock().learn(task, &flow)?;
            *self.flow.lock() = Some(Arc::new(flow));
        }
        Ok(Outcome { status: RowStatus::Succeeded, answer: Some(run.answer.into()), error: None })
    }
}
