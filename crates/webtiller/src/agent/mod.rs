//! The autonomous agent.
//!
//! [`Agent`] collects what a run needs, `run` is the loop, and `method` is one step of it: observe,
//! prompt, decide, act. `memory`, `nudges` and `judge` read the steps so far and know no browser.

mod acting;
pub(crate) mod control;
mod history;
pub(crate) mod judge;
mod memory;
mod method;
pub(crate) mod model;
mod nudges;
pub(crate) mod prompt;
mod record;
mod reply;
pub(crate) mod run;
pub(crate) mod settings;
pub(crate) mod view;

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::in_range;
pub use control::{Approval, Control, Supervisor};
pub use history::{AgentAction, AgentRun, AgentStep, Judgement, Thoughts};
use serde_json::Value;
pub use settings::{AgentSettings, Compaction, Vision};

use crate::secrets::Boundary;
use crate::tools::check_schema;
use crate::{ChatModel, Error, Notifier, Resources, Result, Session};

const MAX_TASK_CHARS: usize = 200_000;

/// A task, and a language model that carries it out step by step.
///
/// ```no_run
/// # async fn example(session: webtiller::Session) -> webtiller::Result<()> {
/// let model = std::sync::Arc::new(webtiller::Chat::new("openai/gpt-4o")?);
/// let agent = webtiller::Agent::new("Find the contact address", model).url("example.com");
/// let run = agent.run(&session).await?;
/// println!("{}: {}", run.success, run.answer);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Agent {
    task: String,
    model: Arc<dyn ChatModel>,
    fallback_model: Option<Arc<dyn ChatModel>>,
    judge_model: Option<Arc<dyn ChatModel>>,
    compaction_model: Option<Arc<dyn ChatModel>>,
    settings: AgentSettings,
    resources: Resources,
    url: Option<String>,
    opens_url_in_task: bool,
    initial_actions: Vec<Value>,
    max_steps: usize,
    response_format: Option<Value>,
    session_offset: Option<usize>,
    notifier: Option<Arc<dyn Notifier>>,
    supervisor: Arc<dyn Supervisor>,
    control: Control,
    folder: Option<PathBuf>,
}

impl Agent {
    pub fn new(task: impl Into<String>, model: Arc<dyn ChatModel>) -> Self {
        Self {
            task: task.into(),
            model,
            fallback_model: None,
            judge_model: None,
            compaction_model: None,
            settings: AgentSettings::default(),
            resources: Resources::default(),
            url: None,
            opens_url_in_task: true,
            initial_actions: Vec::new(),
            max_steps: 500,
            response_format: None,
            session_offset: None,
            notifier: None,
            supervisor: Arc::new(control::Unattended),
            control: Control::default(),
            folder: None,
        }
    }

    pub fn settings(self, settings: AgentSettings) -> Self {
        Self { settings, ..self }
    }

    pub fn resources(self, resources: Resources) -> Self {
        Self { resources, ..self }
    }

    /// The page to start on. The run fails if it does not open.
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Whether to start on the task's address, if it names exactly one. On by default.
    pub fn opens_url_in_task(self, opens_url_in_task: bool) -> Self {
        Self { opens_url_in_task, ..self }
    }

    /// Actions in JSON, to run before the model is first asked.
    pub fn initial_actions(self, initial_actions: Vec<Value>) -> Self {
        Self { initial_actions, ..self }
    }

    pub fn max_steps(self, max_steps: usize) -> Self {
        Self { max_steps, ..self }
    }

    /// A JSON Schema that a successful answer must fit.
    pub fn response_format(self, schema: Value) -> Self {
        Self { response_format: Some(schema), ..self }
    }

    /// Tells the model of the session's trajectory from this position on.
    pub fn session_offset(self, offset: usize) -> Self {
        Self { session_offset: Some(offset), ..self }
    }

    /// Takes over for the rest of the run when the model's provider fails.
    pub fn fallback_model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { fallback_model: Some(model), ..self }
    }

    pub fn judge_model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { judge_model: Some(model), ..self }
    }

    pub fn compaction_model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { compaction_model: Some(model), ..self }
    }

    /// Is sent the outcome, whatever it is.
    pub fn notifier(self, notifier: Arc<dyn Notifier>) -> Self {
        Self { notifier: Some(notifier), ..self }
    }

    pub fn supervisor(self, supervisor: Arc<dyn Supervisor>) -> Self {
        Self { supervisor, ..self }
    }

    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Where the screenshots go. By default, a new temporary folder.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Checks all that can be checked without a browser.
    pub fn validate(&self) -> Result<()> {
        check_task(&self.task)?;
        in_range("max_steps", self.max_steps, 1, 100_000)?;
        self.settings.validate()?;
        self.response_format.iter().try_for_each(check_schema)?;
        self.url.iter().try_for_each(|url| webtiller_browser::parse_url(url).map(drop))?;
        self.initial_actions
            .iter()
            .try_for_each(|json| self.resources.tools.read(json).map(drop))?;
        Boundary::validate(&self.resources.secrets)
    }

    /// Fails only if the run cannot begin. Whatever happens after that is in the result.
    pub async fn run(self, session: &Session) -> Result<AgentRun> {
        self.validate()?;
        let announce = self.announcer(session);
        let begun =
            run::Run::new(self, session).and_then(|run| Ok((method::Actions::new(&run)?, run)));
        let (mut method, run) = announce.if_failed(begun).await?;
        Ok(Box::pin(run.run(&mut method)).await)
    }

    pub(crate) fn announcer(&self, session: &Session) -> Announcer {
        Announcer { session: session.clone(), notifier: self.notifier.clone() }
    }

    pub(crate) fn available_file_paths(&self) -> Vec<PathBuf> {
        self.resources
            .available_file_paths
            .iter()
            .filter_map(|path| std::path::absolute(path).ok())
            .collect()
    }
}

/// Tells the notifier of a run that could not begin, without the task, whose secrets are not yet known.
pub(crate) struct Announcer {
    session: Session,
    notifier: Option<Arc<dyn Notifier>>,
}

impl Announcer {
    pub async fn if_failed<T>(self, begun: Result<T>) -> Result<T> {
        if let (Some(error), Some(notifier)) = (begun.as_ref().err().cloned(), &self.notifier) {
            // The error that is returned matters more than a failed delivery.
            let _ = self
                .session
                .notify(&**notifier, "(a run that did not begin)", false, &error.to_string())
                .await;
        }
        begun
    }
}

pub(crate) fn check_task(task: &str) -> Result<()> {
    if task.trim().is_empty() {
        return Err(Error::invalid("the task is empty; say what the agent should do"));
    }
    in_range("the length of the task", task.chars().count(), 1, MAX_TASK_CHARS)
}
