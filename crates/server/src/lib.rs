//! The HTTP API that Notte's clients speak, the viewer, and MCP. This crate is internal to webtiller.
//!
//! Every request passes `access`. `sessions` and `runs` hold what is live, `store` and `files` what
//! lasts, and `routes` translate.

mod access;
mod egress;
mod error;
mod files;
#[cfg(feature = "mcp")]
pub mod mcp;
mod routes;
mod runs;
mod sessions;
mod store;
mod tokens;
mod transport;
mod viewer;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::DefaultBodyLimit;
use axum::middleware;
use egress::Reach;
use parking_lot::Mutex;
pub use routes::openapi;
use store::Store;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use transport::Listener;
pub use transport::Transport;
use webtiller::internal::random_token;
use webtiller::{Error, ErrorKind, Result, Session};

const MAX_BODY_BYTES: usize = 2 << 20;
const SWEEP_PAUSE: Duration = Duration::from_secs(1);
const FILE_SWEEP_PAUSE: Duration = Duration::from_secs(300);
pub const TOKEN_MINUTES: u32 = 720;
/// How long requests and sockets get to end, once the runs have.
const FAREWELL: Duration = Duration::from_secs(3);

pub struct Config {
    pub address: SocketAddr,
    pub key: String,
    pub transport: Transport,
    pub token_lifetime: Duration,
    /// Names other than this machine's addresses by which callers reach it.
    pub allowed_hosts: Vec<String>,
    /// Lets pages and notifiers reach every private address.
    pub allow_private_addresses: bool,
    pub max_sessions: usize,
    pub max_runs: usize,
    pub max_queued_runs: usize,
    /// How long runs may go on after the signal to stop.
    pub drain: Duration,
    /// Of the state and the sessions' files. Without one nothing is stored.
    pub folder: Option<PathBuf>,
    /// How long a session's files are kept after it has closed.
    pub keep_files: Duration,
    /// Of the files of all closed sessions together.
    pub max_kept_bytes: u64,
}

pub struct Server {
    app: Arc<App>,
    listener: Listener,
}

/// The viewer of sessions that this process has started by itself.
#[derive(Clone)]
pub struct Viewer(Arc<App>);

struct App {
    config: Config,
    store: Store,
    sessions: Mutex<HashMap<String, Arc<sessions::Live>>>,
    runs: Mutex<HashMap<String, Arc<runs::Live>>>,
    session_slots: Arc<Semaphore>,
    run_slots: Semaphore,
    /// `None` if pages may reach any address.
    reach: Option<Reach>,
    is_draining: watch::Sender<bool>,
}

fn timestamp(time: SystemTime) -> String {
    time::OffsetDateTime::from(time)
        .format(&time::format_description::well_known::Rfc3339)
        .unwrap_or_default()
}

fn now() -> String {
    timestamp(SystemTime::now())
}

impl Server {
    pub async fn bind(mut config: Config) -> Result<Self> {
        let address = config.address;
        let unusable = |error| {
            Error::new(
                ErrorKind::InvalidArgument,
                format!("{address} cannot be served ({error}); give another --port or --host"),
            )
        };
        let tls = transport::acceptor(&config)?;
        let listener = TcpListener::bind(address).await.map_err(unusable)?;
        config.address = listener.local_addr().map_err(unusable)?;
        let is_local = address.ip().is_loopback() && config.transport.https_proxy().is_none();
        let reach = if is_local { Reach::Named } else { Reach::Public };
        if config.max_sessions > 0 {
            webtiller::internal::sys::raise_descriptor_limit(egress::MAX_DESCRIPTORS);
        }
        let app = App {
            store: Store::open(config.folder.as_deref())?,
            sessions: Mutex::default(),
            runs: Mutex::default(),
            session_slots: Arc::new(Semaphore::new(config.max_sessions)),
            run_slots: Semaphore::new(config.max_runs),
            reach: (!config.allow_private_addresses).then_some(reach),
            is_draining: watch::Sender::default(),
            config,
        };
        app.sweep_files()?;
        Ok(Self { app: Arc::new(app), listener: Listener::new(listener, tls) })
    }

    pub fn url(&self) -> String {
        let Config { transport, address, .. } = &self.app.config;
        let scheme = if matches!(transport, Transport::Tls { .. }) { "https" } else { "http" };
        format!("{scheme}://{address}")
    }

    /// It shows every session and run, and does not hold the key.
    pub fn viewer_url(&self) -> String {
        let address = self.app.config.address;
        let host = if address.ip().is_unspecified() {
            format!("localhost:{}", address.port())
        } else {
            address.to_string()
        };
        self.app.viewer_url(&host, None)
    }

    /// After `stop`, it takes no new work, lets the runs end, and closes the sessions.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let app = self.app;
        let router = routes::router()
            .merge(viewer::router())
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(app.clone(), access::admit))
            .layer(middleware::map_response(error::as_json))
            .with_state(app.clone());
        let (close, closed) = tokio::sync::oneshot::channel::<()>();
        let serving =
            axum::serve(self.listener, router).with_graceful_shutdown(async { drop(closed.await) });
        let serving = tokio::spawn(serving.into_future());
        let sweep = async {
            loop {
                tokio::time::sleep(SWEEP_PAUSE).await;
                app.close_expired().await;
            }
        };
        let sweep_files = async {
            loop {
                tokio::time::sleep(FILE_SWEEP_PAUSE).await;
                let app = app.clone();
                if let Ok(Err(error)) = tokio::task::spawn_blocking(move || app.sweep_files()).await
                {
                    tracing::error!("{error}");
                }
            }
        };
        tokio::select! { () = stop => {}, () = sweep => {}, () = sweep_files => {} }
        app.is_draining.send_replace(true);
        app.drain().await;
        drop(close);
        let _ = tokio::time::timeout(FAREWELL, serving).await;
    }
}

impl Viewer {
    /// Serves on a free port of loopback, for as long as the runtime lasts.
    pub async fn start() -> Result<Self> {
        let server = Server::bind(Config {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            key: random_token()?,
            transport: Transport::Plain,
            token_lifetime: Duration::from_mins(TOKEN_MINUTES.into()),
            allowed_hosts: Vec::new(),
            allow_private_addresses: false,
            max_sessions: 0,
            max_runs: 0,
            max_queued_runs: 0,
            drain: Duration::ZERO,
            folder: None,
            keep_files: Duration::ZERO,
            max_kept_bytes: 0,
        })
        .await?;
        let viewer = Self(server.app.clone());
        tokio::spawn(server.serve(std::future::pending()));
        Ok(viewer)
    }

    /// Returns the address of its page.
    pub fn show(&self, id: &str, session: &Session) -> String {
        let borrowed = || Arc::new(sessions::Live::borrowed(id, session));
        self.0.sessions.lock().entry(id.to_owned()).or_insert_with(borrowed);
        self.0.viewer_url(&self.0.config.address.to_string(), Some(id))
    }

    pub fn forget(&self, id: &str) {
        self.0.sessions.lock().remove(id);
    }
}
