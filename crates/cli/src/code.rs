//! `webtiller code`: a CodeAgent, with its cells on stderr.

use std::path::PathBuf;

use clap::Args;
use webtiller::{CodeAgent, CodeSettings, Control, Interpreter, Result};

use crate::browser::OneBrowser;
use crate::output::Output;
use crate::run::{Task, conclude};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    pub task: Task,
    /// Save the cells and their output for Jupyter
    #[arg(long, value_name = "FILE")]
    notebook: Option<PathBuf>,
    /// Run the cells in python3, with all of your rights and no sandbox
    #[arg(long)]
    cpython: bool,
    #[command(flatten)]
    pub browser: OneBrowser,
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let (task, control) = (&self.task, Control::default());
        let mut settings = CodeSettings::default();
        (settings.calculate_cost, settings.max_cost) = (true, task.max_cost);
        settings.use_vision = !task.no_vision;
        if self.cpython {
            settings.interpreter = Interpreter::Cpython;
        }
        let mut agent = CodeAgent::new(&task.task, task.model()?)
            .settings(settings)
            .resources(task.resources())
            .max_steps(task.max_steps)
            .supervisor(task.terminal(output, true))
            .control(control.clone());
        if let Some(url) = task.url() {
            agent = agent.url(url);
        }
        agent.validate()?;
        let notebook =
            self.browser.stoppable(&control, async |session| agent.run(session).await).await?;
        let status = conclude(output, &notebook.run, &notebook);
        self.notebook.iter().try_for_each(|path| notebook.save_ipynb(path)).map(|()| status)
    }
}
