//! `webtiller worker`, and the way from `webtiller batch` to its workers.

use clap::{Args, value_parser};

use crate::browser::Browser;

pub const DEFAULT_QUEUE: &str = "webtiller";

#[derive(Args)]
#[cfg_attr(not(feature = "temporal"), allow(dead_code))]
pub struct Worker {
    /// Temporal's host and port
    #[arg(long, default_value = "localhost:7233", value_name = "ADDR")]
    temporal: String,
    /// Take rows from this task queue
    #[arg(long, default_value = DEFAULT_QUEUE, value_name = "NAME")]
    queue: String,
    /// How many rows run here at once
    #[arg(long, default_value_t = 4, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    concurrency: u16,
    #[command(flatten)]
    browser: Browser,
}

pub use build::send_to_workers;

#[cfg(feature = "temporal")]
mod build {
    use std::sync::Arc;
    use std::time::Duration;

    use serde_json::json;
    use webtiller::{Batch, Result};
    use webtiller_temporal::{Queue, QueueConfig, WorkerConfig, work};

    use crate::output::Output;

    impl super::Worker {
        pub async fn run(&self, output: Output) -> Result<()> {
            self.browser.require_sites_for_secrets()?;
            let config = WorkerConfig {
                address: self.temporal.clone(),
                queue: self.queue.clone(),
                concurrency: self.concurrency.into(),
                session: self.browser.session()?,
            };
            let text = format!("Taking rows from the queue {} at {}", self.queue, self.temporal);
            let on_ready = || output.result(&json!({"queue": self.queue}), &text);
            let mut signals = crate::signals::watch()?;
            let stop = async {
                signals.next().await;
                output.progress("Ending the rows that are running.");
            };
            work(config, on_ready, stop).await
        }
    }

    pub async fn send_to_workers(
        batch: Batch,
        address: &str,
        name: &str,
        model: Option<String>,
        worker_timeout: Duration,
        output: Output,
    ) -> Result<Batch> {
        let queue = Queue::connect(QueueConfig {
            address: address.into(),
            name: name.into(),
            model,
            worker_timeout,
        })
        .await?;
        if !queue.has_workers().await? {
            output.progress(&format!(
                "The queue {name} has no worker yet. Rows wait for `webtiller worker --temporal {address} --queue {name}`."
            ));
        }
        Ok(batch.workers(Arc::new(queue)))
    }
}

#[cfg(not(feature = "temporal"))]
mod build {
    use webtiller::{Batch, Error, ErrorKind, Result};

    use crate::output::Output;

    fn left_out<T>() -> Result<T> {
        let message = "this build leaves Temporal out; build one with `cargo install --path crates/cli --features temporal`";
        Err(Error::new(ErrorKind::Temporal, message))
    }

    impl super::Worker {
        pub async fn run(&self, _: Output) -> Result<()> {
            left_out()
        }
    }

    pub async fn send_to_workers(
        _: Batch,
        _: &str,
        _: &str,
        _: Option<String>,
        _: std::time::Duration,
        _: Output,
    ) -> Result<Batch> {
        left_out()
    }
}
