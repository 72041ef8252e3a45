//! Agents' runs: their queue, and their record.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use utoipa::ToSchema;
use webtiller::{
    Agent, AgentAction, AgentRun, AgentStep, CodeAgent, Control, Result, Session, Supervisor,
    async_trait,
};

use crate::error::Failure;
use crate::sessions::InUse;
use crate::{App, now, random_token, timestamp, viewer};

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct AgentStatus {
    pub agent_id: String,
    pub session_id: String,
    /// `active`, also while it is queued, or `closed`.
    pub status: String,
    pub task: String,
    pub url: Option<String>,
    pub created_at: String,
    pub closed_at: Option<String>,
    pub success: Option<bool>,
    /// JSON, if there is a `response_format`. Without an answer, why the run ended.
    pub answer: Option<String>,
    /// The server ended before the run did.
    pub interrupted: bool,
    /// It was stopped, or its session was closed.
    pub stopped: bool,
    pub steps: Vec<Value>,
    pub usage: Value,
    /// Files that were not written, notifications that were not delivered, and private addresses
    /// that pages were kept from.
    pub warnings: Vec<String>,
    /// A successful Agent's actions, for `/sessions/{session_id}/flow/run`.
    pub flow: Value,
    /// A CodeAgent's `cells` and `namespace`.
    pub notebook: Value,
}

pub enum Job {
    Actions(Box<Agent>),
    Cells(Box<CodeAgent>),
}

pub struct Live {
    pub session_id: String,
    pub control: Control,
    has_begun: AtomicBool,
    /// Changes with each step, and is true at the end.
    pub has_ended: watch::Sender<bool>,
}

impl Live {
    pub fn is_queued(&self) -> bool {
        !self.has_begun.load(Ordering::Relaxed)
    }

    pub async fn ended(&self) {
        let _ = self.has_ended.subscribe().wait_for(|ended| *ended).await;
    }

    pub async fn stop(&self) {
        self.control.stop();
        self.ended().await;
    }
}

struct Recorder {
    app: Arc<App>,
    id: String,
    live: Arc<Live>,
}

#[async_trait]
impl Supervisor for Recorder {
    async fn step_ended(&self, step: &AgentStep) -> Result<()> {
        self.app.store.add_step(&self.id, &as_notte_step(step))?;
        self.live.has_ended.send_replace(false);
        Ok(())
    }
}

impl App {
    /// `task` and `url` are for the record.
    pub(crate) fn start_run(
        self: &Arc<Self>,
        session: InUse,
        job: Job,
        task: &str,
        url: Option<&str>,
    ) -> Result<AgentStatus, Failure> {
        self.require_serving()?;
        let status = AgentStatus {
            agent_id: random_token()?,
            session_id: session.0.status().session_id,
            status: "active".to_owned(),
            task: session.hide(task),
            url: url.map(|url| session.hide(url)),
            created_at: now(),
            ..AgentStatus::default()
        };
        let live = Arc::new(Live {
            session_id: status.session_id.clone(),
            control: Control::default(),
            has_begun: AtomicBool::default(),
            has_ended: watch::Sender::default(),
        });
        let mut runs = self.runs.lock();
        if runs.values().any(|run| run.session_id == live.session_id) {
            return Err(Failure::new(
                StatusCode::CONFLICT,
                "an agent is running on this session; wait for it, or use another session",
            ));
        }
        if runs.len() >= self.config.max_runs + self.config.max_queued_runs {
            return Err(Failure::new(
                StatusCode::TOO_MANY_REQUESTS,
                "the queue of runs is full; try again later, or raise --max-queued-runs",
            ));
        }
        self.store.put_run(&status)?;
        runs.insert(status.agent_id.clone(), live.clone());
        tokio::spawn(self.clone().see_through(status.clone(), live, session, job));
        Ok(status)
    }

    async fn see_through(
        self: Arc<Self>,
        mut status: AgentStatus,
        live: Arc<Live>,
        session: InUse,
        job: Job,
    ) {
        // A stopped run leaves the queue, and ends before its first step.
        let _slot = tokio::select! { slot = self.run_slots.acquire() => slot.ok(), () = live.control.stopped() => None };
        live.has_begun.store(true, Ordering::Relaxed);
        let recorder = Arc::new(Recorder {
            app: self.clone(),
            id: status.agent_id.clone(),
            live: live.clone(),
        });
        let limit = session.limit_for_agent();
        // In a task of its own, a panic still ends the run.
        let outcome = tokio::spawn(job.run(session, recorder)).await;
        match outcome {
            Ok(Ok((run, flow, notebook))) => {
                (status.task, status.success, status.answer) =
                    (run.task, Some(run.success), Some(run.answer));
                (status.usage, status.flow, status.notebook) = (json!(run.usage), flow, notebook);
                status.warnings = run.warnings.iter().map(ToString::to_string).collect();
            }
            Ok(Err(error)) => {
                (status.success, status.answer) = (Some(false), Some(error.to_string()))
            }
            Err(panic) => {
                (status.success, status.answer) =
                    (Some(false), Some(format!("webtiller failed ({panic}); please report it")))
            }
        }
        status.stopped = live.control.is_stopped() && status.success != Some(true);
        status.warnings.extend(limit.into_iter().flat_map(|limit| limit.warnings()));
        (status.status, status.closed_at) = ("closed".to_owned(), Some(now()));
        if let Err(error) = self.store.put_run(&status) {
            tracing::error!("{error}");
        }
        self.runs.lock().remove(&status.agent_id);
        live.has_ended.send_replace(true);
    }

    pub(crate) fn run_status(&self, id: &str) -> Result<AgentStatus, Failure> {
        let status = self.store.run(id)?.ok_or_else(|| Failure::unknown("agent"))?;
        Ok(AgentStatus { steps: self.store.steps(id, 0)?, ..status })
    }

    pub(crate) fn live_run(&self, id: &str) -> Option<Arc<Live>> {
        self.runs.lock().get(id).cloned()
    }
}

impl Job {
    /// With its flow and its notebook, where it has them.
    async fn run(self, held: InUse, recorder: Arc<Recorder>) -> Result<(AgentRun, Value, Value)> {
        let (session, control): (&Session, _) = (&held, recorder.live.control.clone());
        let folder = held.0.folder.clone().unwrap_or_default().join(&recorder.id);
        let offset = session.offset();
        match self {
            Self::Actions(agent) => {
                let run =
                    agent.control(control).folder(folder).supervisor(recorder).run(session).await?;
                let flow = run
                    .success
                    .then(|| session.flow(offset).ok())
                    .flatten()
                    .map(|flow| flow.with_task(&run.task));
                Ok((run, json!(flow), Value::Null))
            }
            Self::Cells(agent) => {
                let notebook =
                    agent.control(control).folder(folder).supervisor(recorder).run(session).await?;
                Ok((
                    notebook.run,
                    Value::Null,
                    json!({"cells": notebook.cells, "namespace": notebook.namespace}),
                ))
            }
        }
    }
}

/// Notte's clients look for a step both at the top and under `value`.
fn as_notte_step(step: &AgentStep) -> Value {
    let (thoughts, text) =
        (&step.thoughts, |thought: &Option<String>| thought.clone().unwrap_or_default());
    let mut bare = json!({
        "started_at": timestamp(step.started_at),
        "ended_at": timestamp(step.started_at + Duration::from_secs_f64(step.seconds)),
        "state": {
            "previous_goal_status": "unknown",
            "previous_goal_eval": text(&thoughts.evaluation_previous_goal),
            "page_summary": step.title,
            "relevant_interactions": [],
            "memory": text(&thoughts.memory),
            "next_goal": text(&thoughts.next_goal),
        },
        "action": as_notte_action(step.actions.iter().rfind(|action| action.result.is_some())),
    });
    (bare["value"], bare["type"], bare["entry"]) =
        (bare.clone(), "agent_completion".into(), json!(viewer::Entry::from(step)));
    bare
}

/// The clients know a closed set of types, and one action to a step. `entry` has them all.
fn as_notte_action(action: Option<&AgentAction>) -> Value {
    let Some(listed) = action else { return json!({"type": "wait", "time_ms": 0}) };
    let mut action = listed.action.clone();
    match action["type"].as_str().unwrap_or_default() {
        "done" => {
            json!({"type": "completion", "success": action["success"], "answer": listed.result.as_ref().map(|result| &result.message)})
        }
        "click" | "fill" | "check" | "select_dropdown_option" if action["id"].is_string() => action,
        "goto" | "goto_new_tab" | "go_back" | "reload" | "press_key" | "switch_tab"
        | "evaluate_js" | "scroll_up" | "scroll_down" => {
            action.as_object_mut().map(|fields| fields.shift_remove("id"));
            action
        }
        _ => json!({"type": "scrape", "instructions": listed.summary()}),
    }
}
