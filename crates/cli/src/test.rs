//! `webtiller test`: features and jobs, with a line for each scenario.

use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::json;
use webtiller::Result;
use webtiller::internal::{Outcome, Suite};

use crate::arguments::{address, assignment};
use crate::browser::Browser;
use crate::output::Output;
use crate::signals;
use crate::{INTERRUPTED, TASK_FAILED};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// Gherkin files (.feature) and jobs (.steps), or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where each scenario begins, and what a path such as /login is relative to
    #[arg(long, value_name = "START")]
    url: Option<String>,
    /// Only the scenarios whose tags fit, such as "@smoke and not @slow"
    #[arg(long, value_name = "EXPRESSION")]
    tags: Option<String>,
    /// How many run at once. With 1, they run in the order given
    #[arg(long, default_value_t = 4, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    concurrency: u8,
    /// Fail a step that needs healing, and write no lock file
    #[arg(long)]
    frozen: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write an HTML page with each failure's picture, console errors and failed requests
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Fill {{NAME}} with VALUE
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    #[command(flatten)]
    browser: Browser,
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let suite = Suite {
            paths: self.paths.clone(),
            url: self.url.as_deref().map(address),
            session: self.browser.session()?,
            variables: self.variables.iter().cloned().collect(),
            tags: self.tags.clone(),
            concurrency: self.concurrency.into(),
            is_frozen: self.frozen,
            ..Suite::default()
        };
        let mut signals = signals::watch()?;
        let stop = async {
            signals.next().await;
            suite.control.stop();
            std::future::pending().await
        };
        let run = suite.run(|outcome| output.result(outcome, &described(outcome)));
        let outcomes = tokio::select! { outcomes = run => outcomes?, never = stop => never };
        if suite.control.is_stopped() {
            return Ok(INTERRUPTED);
        }
        self.junit.iter().try_for_each(|path| outcomes.save_junit(path))?;
        self.report.iter().try_for_each(|path| outcomes.save_report(path))?;
        let failed = outcomes.0.iter().filter(|it| !it.passed).count();
        output
            .result(&json!({"scenarios": outcomes.0.len(), "failed": failed}), &outcomes.summary());
        Ok(if failed == 0 { 0 } else { TASK_FAILED })
    }
}

fn described(it: &Outcome) -> String {
    let verdict = if it.passed { "passed" } else { "FAILED" };
    let head = format!("{verdict} {} ({}:{}, {:.1} s)", it.name, it.file, it.line, it.seconds);
    let repairs =
        it.healed.iter().map(|it| format!("healed line {} by {}: {}", it.step, it.by, it.change));
    let evidence = it.console_errors.iter().take(3).chain(it.failed_requests.iter().take(3));
    let details = repairs
        .chain(it.error.iter().map(ToString::to_string))
        .chain(evidence.map(|it| format!("! {it}")));
    details.fold(head, |text, line| format!("{text}\n  {line}"))
}
