//! `webtiller batch`: a progress bar on stderr, and a summary at the end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use webtiller::{Batch, BatchSummary, Chat, Control, Job, Result, RowStatus};

use crate::arguments::{address, assignment};
use crate::browser::Browser;
use crate::output::Output;
use crate::temporal::{DEFAULT_QUEUE, send_to_workers};
use crate::{INTERRUPTED, TASK_FAILED};

#[derive(Clone, Copy, ValueEnum)]
enum Retried {
    Failed,
    Uncertain,
}

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// A job's or a flow's file, or a task. Columns fill the {{variables}} of the same name
    flow_or_task: String,
    /// CSV, TSV, JSON Lines or xlsx
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
    /// JSON Lines, or CSV by its name. Its journal goes beside it
    #[arg(long, value_name = "FILE", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Take the first row up to its first write, and send nothing
    #[arg(long, conflicts_with_all = ["temporal", "retry"])]
    dry_run: bool,
    /// How many rows run at once, on all machines together
    #[arg(long, default_value_t = 4, value_name = "N")]
    concurrency: usize,
    /// The most rows that start on one site in a minute
    #[arg(long, value_name = "N")]
    rate: Option<f64>,
    /// Run these rows of an earlier run again
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    retry: Vec<Retried>,
    /// The page that a task starts on [default: the task's, if it names one]
    #[arg(long)]
    url: Option<String>,
    /// Solves a task, and heals a step that no decider can [default for a task: by the keys that are set]
    #[arg(long)]
    model: Option<String>,
    /// Fill {{NAME}} with VALUE in every row
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    /// Run the rows on workers, through Temporal at this host and port. Browser options go to them
    #[arg(long, value_name = "ADDR", conflicts_with_all = [
        "headed", "cdp_url", "user_data_dir", "cookie_file", "proxy", "allowed_domains", "timeout_ms",
    ])]
    temporal: Option<String>,
    /// The task queue of those workers
    #[arg(long, default_value = DEFAULT_QUEUE, value_name = "NAME", requires = "temporal")]
    queue: String,
    /// After how long a silent worker counts as lost
    #[arg(long, default_value_t = 60, value_name = "SECONDS", requires = "temporal", value_parser = value_parser!(u16).range(6..=3600))]
    worker_timeout: u16,
    #[command(flatten)]
    browser: Browser,
}

fn counts(summary: &BatchSummary) -> String {
    let BatchSummary { succeeded, failed, uncertain, usage, .. } = summary;
    let cost = if usage.calls > 0 { format!("; {usage}") } else { String::new() };
    format!("{succeeded} succeeded, {failed} failed, {uncertain} uncertain{cost}")
}

impl Arguments {
    /// Returns the exit status.
    pub async fn run(&self, output: Output) -> Result<u8> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left: {msg}");
        let (bar, control) = (
            ProgressBar::no_length().with_style(style.unwrap_or(ProgressStyle::default_bar())),
            Control::default(),
        );
        let mut batch = self.batch(output).await?.control(control.clone());
        batch = batch.progress({
            let bar = bar.clone();
            move |summary| {
                bar.set_position((summary.rows - summary.pending) as u64);
                if bar.length().is_none() {
                    bar.set_length(summary.rows as u64);
                    // The rows of an earlier run took no time now.
                    bar.reset_eta();
                }
                bar.set_message(counts(summary));
            }
        });
        let mut signals = crate::signals::watch()?;
        let interrupted = async {
            signals.next().await;
            control.stop();
            let fate = if self.temporal.is_some() { "to the workers" } else { "uncertain" };
            let notice =
                format!("Ending the rows that are running. Another Ctrl-C leaves them {fate}.");
            bar.suspend(|| output.progress(&notice));
            signals.next().await
        };
        let outcome = tokio::select! { outcome = batch.run() => outcome, _ = interrupted => return Ok(INTERRUPTED) };
        bar.finish_and_clear();
        let summary = outcome?;
        if self.dry_run {
            let end = summary
                .stopped_before
                .as_ref()
                .map(|step| format!("as far as its first write, {step}"));
            let end = end.unwrap_or_else(|| "to its end, and had nothing to write".to_owned());
            output.result(
                &summary,
                &format!("Row 1 of {} ran {end}. Nothing was sent.", summary.rows),
            );
            return Ok(0);
        }
        let left = (summary.pending > 0)
            .then(|| format!("\n{} not run; the same command resumes", summary.pending));
        output.result(
            &summary,
            &format!(
                "{} row{}: {}{}",
                summary.rows,
                if summary.rows == 1 { "" } else { "s" },
                counts(&summary),
                left.unwrap_or_default()
            ),
        );
        Ok(match summary {
            BatchSummary { pending: 1.., .. } => INTERRUPTED,
            BatchSummary { failed: 0, uncertain: 0, .. } => 0,
            _ => TASK_FAILED,
        })
    }

    async fn batch(&self, output: Output) -> Result<Batch> {
        let mut batch = Batch::new(
            Job::from_argument(&self.flow_or_task)?,
            &self.input,
            self.output.clone().unwrap_or_default(),
        )
        .dry_run(self.dry_run)
        .session(self.browser.session()?)
        .concurrency(self.concurrency);
        if let Some(rate) = self.rate {
            batch = batch.rows_per_minute(rate);
        }
        if let Some(url) = &self.url {
            batch = batch.url(address(url));
        }
        for (name, value) in &self.variables {
            batch = batch.variable(name, value);
        }
        batch = match (&self.temporal, &self.model) {
            (Some(address), model) => {
                let timeout = Duration::from_secs(self.worker_timeout.into());
                send_to_workers(batch, address, &self.queue, model.clone(), timeout, output).await?
            }
            (None, Some(model)) => batch.model(Arc::new(Chat::new(model)?)),
            (None, None) => batch,
        };
        Ok(self.retry.iter().fold(batch, |batch, retried| {
            batch.retry(match retried {
                Retried::Failed => RowStatus::Failed,
                Retried::Uncertain => RowStatus::Uncertain,
            })
        }))
    }
}
