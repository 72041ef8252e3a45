//! The autonomous agent.
//!
//! [`Agent`] collects what a run needs, `run` is the loop, and `method` is one step of it: observe,
//! prompt, decide, act. `memory`, `nudges` and `judge` read the steps so far and know no browser.
//! `code` is the other method, and `output` writes what a run leaves on disk.

mod acting;
mod code;
mod judge;
mod memory;
mod method;
mod model;
mod nudges;
mod output;
pub(crate) mod prompt;
mod reply;
mod run;
mod settings;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use output::report::HEAD as REPORT_HEAD;

pub use code::{CellRunner, CodeAgent, CodeSettings, Interpreter, Notebook, Setup};
use derive_setters::Setters;
use futures_util::future::BoxFuture;
use serde_json::Value;
pub use settings::{AgentSettings, Compaction, Vision};
use webtiller_core::in_range;
use webtiller_core::placeholder::Variables;
use webtiller_models::chat::check_schema;

use crate::commands::FrontEnd;
use crate::control::Unattended;
use crate::secrets::SecretGuard;
use crate::{
    AgentAction, AgentRun, AgentStep, ChatModel, Control, Error, Notifier, Resources, Result,
    Session, Supervisor, Thoughts, Tools,
};

const MAX_HEALING_STEPS: usize = 8;
const MAX_TASK_CHARS: usize = 200_000;

/// A task, and a language model that carries it out step by step.
///
/// ```no_run
/// # async fn example(session: webtiller::Session) -> webtiller::Result<()> {
/// let model = std::sync::Arc::new(webtiller::Chat::new("openai/gpt-6-luna")?);
/// let agent = webtiller::Agent::new("Find the contact address", model).url("example.com");
/// let run = agent.run(&session).await?;
/// println!("{}: {}", run.success, run.answer);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Setters)]
#[setters(strip_option)]
#[must_use]
pub struct Agent {
    #[setters(skip)]
    task: String,
    #[setters(skip)]
    model: Arc<dyn ChatModel>,
    /// Takes over for the rest of the run when the model's provider fails.
    fallback_model: Option<Arc<dyn ChatModel>>,
    judge_model: Option<Arc<dyn ChatModel>>,
    compaction_model: Option<Arc<dyn ChatModel>>,
    settings: AgentSettings,
    resources: Resources,
    /// The page to start on. The run fails if it does not open.
    #[setters(into)]
    url: Option<String>,
    /// Whether to start on the task's address, if it names exactly one. On by default.
    opens_url_in_task: bool,
    /// Actions in JSON, to run before the model is first asked.
    initial_actions: Vec<Value>,
    max_steps: usize,
    /// A JSON Schema that a successful answer must fit.
    response_format: Option<Value>,
    /// Tells the model of the session's trajectory from this position on.
    session_offset: Option<usize>,
    /// Is sent the outcome, whatever it is.
    notifier: Option<Arc<dyn Notifier>>,
    supervisor: Arc<dyn Supervisor>,
    control: Control,
    /// Where the screenshots go, with the model's files in `files` unless the resources name another
    /// folder. By default the screenshots are scratch files, which are swept after a day.
    #[setters(into)]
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
            supervisor: Arc::new(Unattended),
            control: Control::default(),
            folder: None,
        }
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
        SecretGuard::validate(&self.resources.secrets)
    }

    /// Fails only if the run cannot begin. Whatever happens after that is in the result.
    pub async fn run(self, session: &Session) -> Result<AgentRun> {
        self.validate()?;
        let notifier = self.notifier.clone();
        let begun = run::Run::new(self, session, FrontEnd::Agent)
            .and_then(|run| Ok((method::Actions::new(&run)?, run)));
        let (mut method, run) = announce_failure(session, notifier, begun).await?;
        Ok(Box::pin(run.run(&mut method)).await)
    }
}

/// Tells the notifier of a run that could not begin, without the task, whose secrets are not yet known.
async fn announce_failure<T>(
    session: &Session,
    notifier: Option<Arc<dyn Notifier>>,
    begun: Result<T>,
) -> Result<T> {
    if let Some((cause, notifier)) = begun.as_ref().err().map(Error::to_string).zip(notifier) {
        // The error that is returned matters more than a failed delivery.
        let _ = session.notify(&*notifier, "(a run that did not begin)", false, &cause).await;
    }
    begun
}

pub(crate) fn check_task(task: &str) -> Result<()> {
    if task.trim().is_empty() {
        return Err(Error::invalid("the task is empty; say what the agent should do"));
    }
    in_range("the length of the task", task.chars().count(), 1, MAX_TASK_CHARS)
}

/// A flow's [`Healer`](crate::flow::Healer). It runs no script, which would be saved in the flow.
pub(crate) fn heal(
    session: &Session,
    task: String,
    variables: Variables,
    model: Arc<dyn ChatModel>,
) -> BoxFuture<'_, Result<AgentRun>> {
    Box::pin(async move {
        let tools = Tools::default().without("evaluate_js")?;
        let agent = Agent::new(task, model).opens_url_in_task(false).max_steps(MAX_HEALING_STEPS);
        agent.resources(Resources { variables, tools, ..Resources::default() }).run(session).await
    })
}
