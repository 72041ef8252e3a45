//! `webtiller run`: an agent, with its progress on stderr.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use serde_json::Value;
use webtiller::internal::require_room_for_a_flow;
use webtiller::{
    Agent, AgentRun, AgentSettings, Chat, Control, Error, ErrorKind, Resources, Result, Vision,
};

use crate::arguments::{CURRENT, address, assignment};
use crate::browser::OneBrowser;
use crate::output::Output;
use crate::terminal::Terminal;
use crate::{BAD_USAGE, INTERRUPTED, TASK_FAILED};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub task: Task,
    /// A JSON Schema that the answer must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Save the run as one HTML page, with its screenshots
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Save the actions for `webtiller replay`, if the run succeeds
    #[arg(long, value_name = "FILE")]
    save_flow: Option<PathBuf>,
    /// Save the run as an animation
    #[arg(long, value_name = "FILE")]
    gif: Option<PathBuf>,
    #[command(flatten)]
    pub browser: OneBrowser,
}

/// What every command with a model takes.
#[derive(Args)]
pub struct Task {
    /// What to do, in plain language
    pub task: String,
    /// The page to start on, or . for the lasting session's [default: the task's, if it names one]
    #[arg(long)]
    pub url: Option<String>,
    /// Such as openai/gpt-6-luna [default: by the keys that are set]
    #[arg(long)]
    model: Option<String>,
    /// Fill {{NAME}} with VALUE, which the model does not see
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    /// A file that the model may read and upload
    #[arg(long = "file", value_name = "FILE")]
    available: Vec<PathBuf>,
    /// Where the model writes its files [default: a new one in WEBTILLER_HOME/runs]
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
    #[arg(long, default_value_t = 100, value_name = "N")]
    pub max_steps: usize,
    /// Stop when the run has cost this many US dollars
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<f64>,
    /// Send the model no screenshots
    #[arg(long)]
    pub no_vision: bool,
    /// Ask before each action
    #[arg(long)]
    pub confirm: bool,
}

impl Task {
    pub fn model(&self) -> Result<Arc<Chat>> {
        let chat = self.model.as_ref().map_or_else(Chat::configured, Chat::new);
        chat.map(Arc::new).map_err(|error| match error.kind() {
            ErrorKind::ModelNeeded => {
                let advice =
                    "With no key, `webtiller act URL STEP...` carries out steps that you spell out";
                Error::new(error.kind(), format!("{error}. {advice}"))
            }
            _ => error,
        })
    }

    pub fn url(&self) -> Option<String> {
        self.url.as_deref().filter(|url| *url != CURRENT).map(address)
    }

    fn settings(&self) -> AgentSettings {
        let mut settings = AgentSettings::default();
        (settings.calculate_cost, settings.max_cost) = (true, self.max_cost);
        settings.use_vision = if self.no_vision { Vision::Never } else { Vision::Always };
        settings
    }

    pub fn resources(&self) -> Resources {
        let mut resources = Resources::default();
        resources.variables = self.variables.iter().cloned().collect();
        (resources.files, resources.available_file_paths) =
            (self.files.clone(), self.available.clone());
        resources
    }

    pub fn terminal(&self, output: Output, shows_cells: bool) -> Arc<Terminal> {
        Arc::new(Terminal { output, confirms: self.confirm, shows_cells })
    }
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let (task, control) = (&self.task, Control::default());
        let mut settings = task.settings();
        (settings.report_path, settings.generate_gif) = (self.report.clone(), self.gif.clone());
        let mut agent = Agent::new(&task.task, task.model()?)
            .settings(settings)
            .resources(task.resources())
            .max_steps(task.max_steps)
            .supervisor(task.terminal(output, false))
            .control(control.clone());
        if let Some(url) = task.url() {
            agent = agent.url(url);
        }
        let schema = self.schema.as_deref().map(read_schema).transpose()?;
        if let Some(schema) = &schema {
            agent = agent.response_format(schema.clone());
        }
        agent.validate()?;
        self.save_flow.as_deref().map(require_room_for_a_flow).transpose()?;
        self.browser
            .stoppable(&control, async |session| {
                let offset = session.offset();
                let run = agent.run(session).await?;
                let status = conclude(output, &run, &run);
                if let Some(path) = self.save_flow.as_ref().filter(|_| run.success) {
                    let flow = session.flow(offset)?.with_task(&run.task);
                    schema
                        .into_iter()
                        .fold(flow, |flow, schema| flow.with_extraction(&run.task, Some(schema)))
                        .save(path)?;
                }
                Ok(status)
            })
            .await
    }
}

fn read_schema(path: &Path) -> Result<Value> {
    let unusable = |cause: String| {
        Error::new(
            ErrorKind::File,
            format!("{} is not usable ({cause}); give a JSON Schema", path.display()),
        )
    };
    let bytes = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|error| unusable(error.to_string()))
}

/// Prints how a run ended, and returns the exit status. `whole` is what `--json` prints.
pub fn conclude(output: Output, run: &AgentRun, whole: &impl serde::Serialize) -> u8 {
    let results = run.steps.iter().flat_map(|step| &step.actions).flat_map(|action| &action.result);
    let files: BTreeSet<_> = results.flat_map(|result| &result.attachments).collect();
    files.iter().for_each(|path| output.progress(&format!("file: {}", path.display())));
    if files.is_empty() && run.files.exists() {
        output.progress(&format!("files: {}", run.files.display()));
    }
    output.progress(&run.usage.to_string());
    run.warnings.iter().for_each(|warning| output.progress(&format!("warning: {warning}")));
    let error = run.error.as_ref();
    if output.json || error.is_none_or(|error| error.to_string() != run.answer) {
        output.result(whole, &run.answer);
    }
    error.inspect(|error| output.progress(&format!("error: {error}")));
    match error {
        Some(error) if error.kind() == ErrorKind::Stopped => INTERRUPTED,
        Some(error) if error.is_usage() => BAD_USAGE,
        _ if run.success => 0,
        _ => TASK_FAILED,
    }
}
