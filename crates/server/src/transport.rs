//! What keeps the key from crossing a network in clear: loopback, TLS, or a proxy that has TLS.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use url::{Host, Url};
use webtiller::{Error, ErrorKind, Result};

use crate::Config;
use crate::access::host_of;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

pub enum Transport {
    /// For loopback alone.
    Plain,
    /// Two PEM files.
    Tls { certificate: PathBuf, key: PathBuf },
    /// Where callers reach the server: an HTTPS proxy, or a port that is forwarded from loopback.
    Proxy(Url),
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

impl Transport {
    pub(crate) fn https_proxy(&self) -> Option<&Url> {
        match self {
            Self::Proxy(url) if url.scheme() == "https" => Some(url),
            _ => None,
        }
    }

    /// The start of the addresses that are given to a caller who has asked for this host.
    pub(crate) fn origin(&self, host: &str) -> String {
        let scheme = if matches!(self, Self::Tls { .. }) { "https" } else { "http" };
        self.https_proxy()
            .map_or(format!("{scheme}://{host}"), |url| url.origin().ascii_serialization())
    }

    /// Tells a caller who has gone round the proxy, before that becomes a habit.
    pub(crate) fn fault_of(&self, headers: &HeaderMap) -> Option<String> {
        let Self::Proxy(url) = self else { return None };
        if url.scheme() == "https" {
            let scheme = headers.get("x-forwarded-proto").and_then(|value| value.to_str().ok());
            let first = scheme.and_then(|list| list.split(',').next()).map(str::trim);
            return (!matches!(first, Some("https" | "wss"))).then(|| {
                format!(
                    "call the server at {url}, and have that proxy send X-Forwarded-Proto: https"
                )
            });
        }
        let asked = Url::parse(&format!("http://{}", host_of(headers)));
        (!asked.is_ok_and(|url| is_loopback(&url))).then(|| {
            format!("without TLS the server answers only at {url}; give it --tls-cert, or an https address in --behind-proxy")
        })
    }
}

/// Refuses settings under which the key would travel in clear.
pub(crate) fn acceptor(config: &Config) -> Result<Option<TlsAcceptor>> {
    match &config.transport {
        Transport::Tls { certificate, key } => tls(certificate, key).map(Some),
        Transport::Plain if !config.address.ip().is_loopback() => Err(invalid(
            "other machines would send the key in clear; give --tls-cert and --tls-key, or your TLS proxy's address with --behind-proxy",
        )),
        Transport::Plain => Ok(None),
        Transport::Proxy(url) => {
            let is_forwarded =
                url.scheme() == "http" && is_loopback(url) && config.allowed_hosts.is_empty();
            if url.path() != "/" || url.scheme() != "https" && !is_forwarded {
                return Err(invalid(
                    "--behind-proxy takes https://NAME, or http://localhost:PORT without --allow-host; give one of those, with no path",
                ));
            }
            Ok(None)
        }
    }
}

fn tls(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let unread = |path: &Path, error| {
        invalid(format!("{} cannot be read ({error}); give a PEM file", path.display()))
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|error| unread(certificate, error))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unread(key, error))?;
    #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
    let provider = rustls::crypto::ring::default_provider();
    ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, secret))
        .map(|config| Arc::new(config).into())
        .map_err(|error| {
            invalid(format!("TLS cannot be set up ({error}); give a certificate and its own key"))
        })
}

pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

type Accepted = (Box<dyn Socket>, SocketAddr);

pub(crate) struct Listener {
    tcp: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Each has a task, so that a slow caller holds up no other.
    handshakes: JoinSet<Option<Accepted>>,
}

impl Listener {
    pub fn new(tcp: TcpListener, tls: Option<TlsAcceptor>) -> Self {
        Self { tcp, tls, handshakes: JoinSet::new() }
    }
}

impl axum::serve::Listener for Listener {
    type Io = Box<dyn Socket>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> Accepted {
        loop {
            let (socket, peer) = tokio::select! {
                opened = axum::serve::Listener::accept(&mut self.tcp) => opened,
                Some(ended) = self.handshakes.join_next() => match ended {
                    Ok(Some(accepted)) => return accepted,
                    _ => continue,
                },
            };
            let _ = socket.set_nodelay(true);
            let Some(tls) = &self.tls else { return (Box::new(socket), peer) };
            let handshake = tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(socket));
            self.handshakes
                .spawn(async move { Some((Box::new(handshake.await.ok()?.ok()?) as _, peer)) });
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
