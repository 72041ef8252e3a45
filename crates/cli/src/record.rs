//! `webtiller record`: the person does the task in a window, and it is saved as a job.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use webtiller::internal::Demonstration;
use webtiller::{Action, Result};

use crate::arguments::address;
use crate::browser::Browser;
use crate::output::Output;
use crate::signals;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// The page to begin on
    url: String,
    /// The job to write. Its flow and a spreadsheet go beside it
    #[arg(long, value_name = "FILE.steps")]
    save_flow: PathBuf,
    #[command(flatten)]
    browser: Browser,
}

impl Arguments {
    pub async fn run(&self, output: Output) -> Result<()> {
        Demonstration::require_room(&self.save_flow)?;
        let mut signals = signals::watch()?;
        let session = self.browser.with_a_window()?.start().await?;
        let outcome = async {
            session.execute(Action::goto(address(&self.url))).await?;
            session.record_a_person(true);
            // The recorder is in place once the page has answered.
            session.evaluate_js("0").await?;
            output.progress(
                "Recording. Do the task, then press Finish in the bar, or close the window.",
            );
            tokio::select! { () = session.await_the_recording() => {}, () = signals.next() => {} }
            Demonstration::save(&session, &self.save_flow).await
        };
        let (outcome, stopped) = (outcome.await, session.stop().await);
        let Demonstration { variables, secrets } = outcome?;
        let (job, sheet) = (self.save_flow.display(), self.save_flow.with_extension("csv"));
        let flags: String = secrets.iter().map(|name| format!(" --secret {name}")).collect();
        let next = match variables.is_empty() {
            true => format!("Run it with: webtiller replay {job}{flags}"),
            false => format!(
                "{0} has what you typed. Put your own rows in its place, and run:\n  webtiller batch {job} --input {0} --output results.csv{flags}",
                sheet.display()
            ),
        };
        let facts = json!({"job": self.save_flow, "variables": variables, "secrets": secrets});
        output.result(&facts, &format!("Saved {job}. {next}"));
        stopped
    }
}
