//! The agent that writes Python cells.
//!
//! It runs on the [`Agent`]'s loop, with `method` as its step. `cell` serves a running cell, whose
//! interpreter is the child process of `kernel`, and whose functions are commands. `export` writes
//! the cells as a program, which repeats them through `runner`.

mod blocks;
mod cell;
mod conversation;
mod export;
mod kernel;
mod method;
mod notebook;
mod runner;
mod settings;

use std::path::PathBuf;
use std::sync::Arc;

pub use export::Setup;
pub use notebook::Notebook;
pub use runner::CellRunner;
use serde_json::Value;
pub use settings::{CodeSettings, Interpreter};

use crate::agent::announce_failure;
use crate::agent::run::Run;
use crate::commands::FrontEnd;
use crate::{
    Agent, Cell, CellStatus, CellType, ChatModel, Control, Notifier, Resources, Result, Session,
    Supervisor,
};

/// A task, and a language model that carries it out by writing Python.
///
/// The sandbox is the `webtiller` binary, which must be on PATH or named in the settings.
///
/// ```no_run
/// # async fn example(session: webtiller::Session) -> webtiller::Result<()> {
/// let model = std::sync::Arc::new(webtiller::Chat::new("openai/gpt-6-luna")?);
/// let agent = webtiller::CodeAgent::new("Collect every price", model).url("example.com");
/// let notebook = agent.run(&session).await?;
/// println!("{:?}", notebook.namespace.get("prices"));
/// notebook.save_ipynb("prices.ipynb")
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct CodeAgent {
    agent: Agent,
    settings: CodeSettings,
}

macro_rules! as_on_agent {
    ($($name:ident($kind:ty)),* $(,)?) => {$(
        #[doc = concat!("As [`Agent::", stringify!($name), "`].")]
        pub fn $name(self, $name: $kind) -> Self {
            Self { agent: self.agent.$name($name), ..self }
        }
    )*};
}

impl CodeAgent {
    pub fn new(task: impl Into<String>, model: Arc<dyn ChatModel>) -> Self {
        let agent = Agent::new(task, model).max_steps(100);
        Self { agent, settings: CodeSettings::default() }.settings(CodeSettings::default())
    }

    pub fn settings(self, settings: CodeSettings) -> Self {
        Self { agent: self.agent.settings(settings.for_the_loop()), settings }
    }

    as_on_agent!(
        resources(Resources),
        url(impl Into<String>),
        max_steps(usize),
        response_format(Value),
        fallback_model(Arc<dyn ChatModel>),
        judge_model(Arc<dyn ChatModel>),
        notifier(Arc<dyn Notifier>),
        supervisor(Arc<dyn Supervisor>),
        control(Control),
        folder(impl Into<PathBuf>),
    );

    /// Checks all that can be checked without a browser.
    pub fn validate(&self) -> Result<()> {
        self.settings.validate().and_then(|()| self.agent.validate())
    }

    /// Fails only if the run cannot begin. Whatever happens after that is in the result.
    pub async fn run(self, session: &Session) -> Result<Notebook> {
        self.validate()?;
        let notifier = self.agent.notifier.clone();
        let given_paths = self.agent.resources.available_file_paths.iter();
        let available_file_paths = given_paths.flat_map(std::path::absolute).collect();
        let begun = async {
            let run = Run::new(self.agent, session, FrontEnd::Cell)?;
            Ok((method::Cells::new(self.settings, &run).await?, run))
        };
        let (mut cells, run) = announce_failure(session, notifier, begun.await).await?;
        let mut placeholders = session.guard().names(&run.toolbox.dispatcher.variables);
        placeholders.retain(|name| !name.starts_with("vault."));
        let run = Box::pin(run.run(&mut cells)).await;
        let setup = Setup { placeholders, available_file_paths, ..Setup::default() };
        Ok(cells.into_notebook(run, session, setup).await)
    }
}
