//! `webtiller serve` and `webtiller mcp`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use serde_json::json;
use webtiller::{Resources, Result};
use webtiller_server::{Config, Server, TOKEN_MINUTES, Transport};

use crate::arguments::assignment;
use crate::browser::Browser;
use crate::output::Output;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// The address to bind. Any but loopback needs TLS or a proxy, and keeps pages from private addresses
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 takes any free one
    #[arg(long, default_value_t = 8700)]
    port: u16,
    /// A name by which callers reach the server, beside localhost and its addresses
    #[arg(long = "allow-host", value_name = "NAME")]
    allowed_hosts: Vec<String>,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The address at which callers reach your TLS proxy, or http://localhost:PORT for a forwarded port
    #[arg(long, value_name = "URL", conflicts_with = "tls_cert")]
    behind_proxy: Option<url::Url>,
    /// How long the token in a viewer's or a file's address lasts
    #[arg(long, default_value_t = TOKEN_MINUTES, value_name = "MINUTES")]
    token_minutes: u32,
    /// Let pages and notifiers reach every private address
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
    /// How long a session's downloads and its agents' files are kept after it has closed
    #[arg(long, default_value_t = 7, value_name = "DAYS")]
    keep_files: u16,
    /// How much of those is kept in all. The oldest go first
    #[arg(long, default_value_t = 10_240, value_name = "MIB")]
    max_kept_size: u32,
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
        let mut signals = crate::signals::watch()?;
        let transport = match (self.tls_cert.clone().zip(self.tls_key.clone()), &self.behind_proxy)
        {
            (Some((certificate, key)), _) => Transport::Tls { certificate, key },
            (None, Some(url)) => Transport::Proxy(url.clone()),
            (None, None) => Transport::Plain,
        };
        let server = Server::bind(Config {
            address: (self.host, self.port).into(),
            key: key.clone(),
            transport,
            token_lifetime: Duration::from_mins(self.token_minutes.into()),
            allowed_hosts: self.allowed_hosts.clone(),
            allow_private_addresses: self.allow_private_addresses,
            max_sessions: self.max_sessions.into(),
            max_runs: self.max_runs.into(),
            max_queued_runs: self.max_queued_runs.into(),
            drain: Duration::from_secs(self.drain.into()),
            folder: Some(webtiller::internal::home().join("server")),
            keep_files: Duration::from_hours(u64::from(self.keep_files) * 24),
            max_kept_bytes: u64::from(self.max_kept_size) << 20,
        })
        .await?;
        let (url, viewer) = (server.url(), server.viewer_url());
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
        let mut signals = crate::signals::watch()?;
        webtiller_server::mcp::serve(self.browser.session()?, resources, flows, signals.next())
            .await
    }
}
