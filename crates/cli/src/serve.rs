//! `webtiller serve` and `webtiller mcp`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::json;
use webtiller::{Resources, Result};
use webtiller_server::{Config, Server};

use crate::arguments::assignment;
use crate::browser::Browser;
use crate::output::Output;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// The address to bind. On any but loopback, pages cannot reach private addresses
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 takes any free one
    #[arg(long, default_value_t = 8700)]
    port: u16,
    /// A name by which callers reach the server, beside localhost and its addresses
    #[arg(long = "allow-host", value_name = "NAME")]
    allowed_hosts: Vec<String>,
    /// Let pages reach private addresses, whatever is bound
    #[arg(long)]
    allow_private_addresses: bool,
    #[arg(long, default_value_t = 50, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_sessions: u16,
    /// How many agents run at once
    #[arg(long, default_value_t = 30, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    max_runs: u16,
    /// How many more may wait their turn
    #[arg(long, default_value_t = 20, value_name = "N")]
    max_queued_runs: u16,
    /// How long runs may go on after SIGTERM or Ctrl-C
    #[arg(long, default_value_t = 25, value_name = "SECONDS")]
    drain: u32,
    /// Print the OpenAPI file, and serve nothing
    #[arg(long)]
    openapi: bool,
}

impl Arguments {
    pub async fn run(&self, output: Output) -> Result<()> {
        if self.openapi {
            let api = webtiller_server::openapi();
            output.result(&api, &format!("{api:#}"));
            return Ok(());
        }
        let given = std::env::var("WEBTILLER_API_KEY").ok().filter(|key| !key.is_empty());
        let key = given.clone().map_or_else(webtiller::internal::random_token, Ok)?;
        let mut signals = crate::signals::Signals::watch()?;
        let server = Server::bind(Config {
            address: (self.host, self.port).into(),
            key: key.clone(),
            allowed_hosts: self.allowed_hosts.clone(),
            allow_private_addresses: self.allow_private_addresses,
            max_sessions: self.max_sessions.into(),
            max_runs: self.max_runs.into(),
            max_queued_runs: self.max_queued_runs.into(),
            drain: Duration::from_secs(self.drain.into()),
            folder: Some(webtiller::internal::home().join("server")),
        })
        .await?;
        let (url, viewer) = (format!("http://{}", server.address()), server.viewer_url());
        let made = given.is_none().then_some(key);
        let shown =
            made.iter().map(|key| format!("\nKey: {key} (set WEBTILLER_API_KEY to keep one)"));
        let text = format!("Serving on {url}\nViewer: {viewer}{}", shown.collect::<String>());
        output.result(&json!({"url": url, "viewer_url": viewer, "key": made}), &text);
        server.serve(async move { signals.next().await }).await;
        Ok(())
    }
}

#[derive(Args)]
pub struct Mcp {
    /// Fill {{NAME}} with VALUE, which the agent does not see
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(String, String)>,
    /// A file that the agent may upload
    #[arg(long = "file", value_name = "FILE")]
    available: Vec<PathBuf>,
    /// Where flows are kept [default: WEBTILLER_HOME/flows]
    #[arg(long, value_name = "FOLDER")]
    flows: Option<PathBuf>,
    #[command(flatten)]
    browser: Browser,
}

impl Mcp {
    pub async fn run(&self) -> Result<()> {
        let mut resources = Resources::default();
        (resources.variables, resources.available_file_paths) =
            (self.variables.iter().cloned().collect(), self.available.clone());
        resources.files = Some(webtiller::internal::home().join("files"));
        let flows = self.flows.clone().unwrap_or_else(|| webtiller::internal::home().join("flows"));
        webtiller_server::mcp::serve(self.browser.session()?, resources, flows).await
    }
}
