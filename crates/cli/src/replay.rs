//! `webtiller replay`: a saved flow, with its steps and repairs on stderr.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use webtiller::internal::{Command, Progress, RunFlow, as_text};
use webtiller::{Chat, Flow, FlowResult, Result};

use crate::TASK_FAILED;
use crate::arguments::assignment;
use crate::browser::OneBrowser;
use crate::output::Output;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// A job (.steps), a file that --save-flow wrote, or a recording of Chrome's Recorder
    flow: PathBuf,
    /// Fill {{NAME}} with VALUE
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    /// Allow an agent with this model to heal a step that no decider can
    #[arg(long)]
    model: Option<String>,
    /// Write the repairs into the file, if the replay succeeds
    #[arg(long)]
    save_repairs: bool,
    /// Say yes to dialogs that the recording never met, and write them into the file
    #[arg(long)]
    accept_dialogs: bool,
    /// Print the flow as a Python program, and run nothing
    #[arg(long, conflicts_with_all = ["variables", "model", "save_repairs", "accept_dialogs"])]
    python: bool,
    /// Print the flow as a test for pytest-playwright, and run nothing
    #[arg(long, conflicts_with_all = ["variables", "model", "save_repairs", "accept_dialogs", "python"])]
    playwright: bool,
    #[command(flatten)]
    pub browser: OneBrowser,
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let flow = Flow::load(&self.flow)?;
        if self.python || self.playwright {
            let script = if self.python { flow.to_python() } else { flow.to_playwright()? };
            output.result(&serde_json::json!({"script": script}), script.trim_end());
            return Ok(0);
        }
        let model = self.model.as_ref().map(Chat::new).transpose()?;
        self.browser
            .until_interrupted(async |session| {
                let mut commands = session.commands();
                commands.model = model.map(|model| Arc::new(model) as _);
                commands.variables.extend(self.variables.clone());
                commands.progress = Arc::new(move |progress| {
                    if let Progress::Replaying(number, step) = progress {
                        output.progress(&format!("{number:>3} {step}"));
                    }
                });
                let request = RunFlow {
                    path: Some(self.flow.clone()),
                    accept_dialogs: self.accept_dialogs,
                    ..RunFlow::default()
                };
                let result: FlowResult = commands.run(Command::RunFlow(request)).await?.take()?;
                for repair in &result.healed {
                    output.progress(&format!(
                        "healed step {} by {}: {}",
                        repair.step, repair.by, repair.change
                    ));
                }
                result.evidence.iter().filter(|_| result.success).for_each(|evidence| {
                    output.progress(&format!("{}: {evidence}", result.verdict))
                });
                let data = result.data.iter().map(as_text);
                let values =
                    result.values.iter().map(|(name, it)| format!("{name}: {}", as_text(it)));
                let lines = Vec::from_iter(
                    result.confirmation.clone().into_iter().chain(data).chain(values),
                );
                if output.json || !lines.is_empty() {
                    output.result(&result, &lines.join("\n"));
                }
                if let Some(error) = &result.error {
                    output.progress(&format!("error: {error}"));
                    return Ok(TASK_FAILED);
                }
                if (self.save_repairs || self.accept_dialogs) && !result.healed.is_empty() {
                    result.flow.save(&self.flow)?;
                }
                Ok(0)
            })
            .await
    }
}
