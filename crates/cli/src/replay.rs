//! `webtiller replay`: a saved flow, with its steps and repairs on stderr.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use webtiller::{Chat, Flow, Result};

use crate::TASK_FAILED;
use crate::arguments::assignment;
use crate::browser::OneBrowser;
use crate::output::Output;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// A file that --save-flow wrote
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
    /// Print the flow as a Python program, and run nothing
    #[arg(long, conflicts_with_all = ["variables", "model", "save_repairs"])]
    python: bool,
    #[command(flatten)]
    browser: OneBrowser,
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let flow = Flow::load(&self.flow)?;
        if self.python {
            let script = flow.to_python();
            output.result(&serde_json::json!({"script": script}), script.trim_end());
            return Ok(0);
        }
        let model = self.model.as_ref().map(Chat::new).transpose()?;
        self.browser
            .until_interrupted(async |session| {
                let replay = session.run_flow(&flow).variables(self.variables.clone());
                let replay =
                    replay.progress(|number, step| output.progress(&format!("{number:>3} {step}")));
                let result = model
                    .into_iter()
                    .fold(replay, |replay, model| replay.model(Arc::new(model)))
                    .await?;
                for repair in &result.healed {
                    output.progress(&format!(
                        "healed step {} by {}: {}",
                        repair.step, repair.by, repair.change
                    ));
                }
                result.evidence.iter().filter(|_| result.success).for_each(|evidence| {
                    output.progress(&format!("{}: {evidence}", result.verdict))
                });
                let data = result
                    .data
                    .iter()
                    .map(|data| data.as_str().map_or_else(|| data.to_string(), str::to_owned));
                let lines: Vec<_> = result.confirmation.clone().into_iter().chain(data).collect();
                if output.json || !lines.is_empty() {
                    output.result(&result, &lines.join("\n"));
                }
                if let Some(error) = &result.error {
                    output.progress(&format!("error: {error}"));
                    return Ok(TASK_FAILED);
                }
                if self.save_repairs && !result.healed.is_empty() {
                    result.flow.save(&self.flow)?;
                }
                Ok(0)
            })
            .await
    }
}
