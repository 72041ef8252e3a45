//! A session's SOCKS5 proxy, which keeps its pages from private addresses.
//!
//! It resolves each name itself and connects to what it has checked, so neither a redirect, a
//! script's request nor a name that changes its answer gets past it.

mod rules;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use rules::Rules;
pub use rules::{Reach, is_public};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::watch;
use tokio::task::JoinSet;
use webtiller::Proxy;

const CONNECT_BY_NAME: [u8; 4] = [5, 1, 0, 3];
const GRANTED: u8 = 0;
const REFUSED: u8 = 2;
/// The most that every macOS grants.
/// Each connection of a page takes two here, and the usual limit is 1,024 or 256.
pub const MAX_DESCRIPTORS: u64 = 10_240;
/// Without this, Chromium goes round any proxy for loopback and link-local addresses.
const NO_BUILT_IN_BYPASS: &str = "<-loopback>";

pub struct Egress {
    address: SocketAddr,
    rules: watch::Sender<Rules>,
    /// It stops listening when this is dropped.
    _listening: JoinSet<()>,
}

/// Holds a session's pages to the rule for agents, for as long as it lasts.
pub struct AgentLimit(watch::Sender<Rules>);

impl Egress {
    pub async fn start(reach: Reach) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, rules) = (listener.local_addr()?, watch::Sender::new(Rules::new(reach)));
        let (mut listening, shared) = (JoinSet::new(), rules.clone());
        listening.spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((browser, _)) => drop(tokio::spawn(relay(browser, shared.clone()))),
                    // Out of descriptors, most likely.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(Self { address, rules, _listening: listening })
    }

    pub fn proxy(&self) -> Proxy {
        for_all_addresses(Proxy::new(&format!("socks5://{}", self.address)))
    }

    pub fn note_request(&self, request: &Value) {
        self.rules.send_modify(|rules| rules.note_request(request, false));
    }

    pub fn limit_for_agent(&self) -> AgentLimit {
        self.rules.send_modify(|rules| {
            rules.agents += 1;
            rules.refused.clear();
        });
        AgentLimit(self.rules.clone())
    }
}

impl AgentLimit {
    /// To a page, a refusal looks like any failure to connect.
    pub fn warnings(&self) -> Vec<String> {
        let rules = self.0.borrow();
        let naming = if rules.reach == Reach::Named { "name it in the task, or " } else { "" };
        let warning = |place| {
            format!(
                "a page was kept from the private address {place}; to allow it, {naming}start the server with --allow-private-addresses"
            )
        };
        rules.refused.iter().map(warning).collect()
    }
}

impl Drop for AgentLimit {
    fn drop(&mut self) {
        self.0.send_modify(|rules| rules.agents -= 1);
    }
}

/// Only the hosts in its own `bypass` are then reached directly.
pub fn for_all_addresses(mut proxy: Proxy) -> Proxy {
    proxy.bypass = Some(format!("{NO_BUILT_IN_BYPASS},{}", proxy.bypass.unwrap_or_default()));
    proxy
}

/// Where the network has no way out but this, our own proxy would reach nothing.
pub fn proxy_of_environment() -> Option<Proxy> {
    let variable = |name: &str| {
        let read = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        read(name).or_else(|| read(&name.to_uppercase()))
    };
    let url = ["https_proxy", "all_proxy", "http_proxy"].into_iter().find_map(variable)?;
    let mut proxy = Proxy::new(&url.trim_end_matches('/').replace("socks5h:", "socks5:"));
    // There a name stands for its subdomains too.
    let patterns = |host: &str| match host.trim() {
        name if name.starts_with(char::is_alphabetic) => format!("{name},.{name}"),
        other => other.to_owned(),
    };
    proxy.bypass =
        variable("no_proxy").map(|list| Vec::from_iter(list.split(',').map(patterns)).join(","));
    Some(proxy)
}

async fn read(socket: &mut TcpStream, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    socket.read_exact(&mut bytes).await.map(|_| bytes)
}

async fn resolve(host: &str, port: u16) -> Vec<SocketAddr> {
    // Browsers know this of themselves, and not every resolver does.
    let host = if host.ends_with(".localhost") { "localhost" } else { host };
    lookup_host((host.trim_matches(['[', ']']), port)).await.into_iter().flatten().collect()
}

/// Chromium always gives a name, even for an address.
async fn relay(mut browser: TcpStream, rules: watch::Sender<Rules>) -> io::Result<()> {
    let methods = read(&mut browser, 2).await?[1];
    read(&mut browser, methods).await?;
    browser.write_all(&[5, 0]).await?;
    if read(&mut browser, 4).await? != CONNECT_BY_NAME {
        return Ok(());
    }
    let length = browser.read_u8().await?;
    let name = String::from_utf8_lossy(&read(&mut browser, length).await?).into_owned();
    let (host, port) = (name.trim_matches(['[', ']']), browser.read_u16().await?);
    let (mut allowed, private): (Vec<_>, Vec<_>) =
        resolve(host, port).await.into_iter().partition(|address| is_public(address.ip()));
    let is_private = allowed.is_empty() && !private.is_empty();
    rules.send_modify(|rules| match is_private {
        true if rules.admits_private(host, port) => allowed = private,
        true => rules.note_refusal(host, port),
        false if allowed.is_empty() => {}
        false => rules.note_public(host),
    });
    let site = TcpStream::connect(&*allowed).await;
    browser
        .write_all(&[5, if site.is_ok() { GRANTED } else { REFUSED }, 0, 1, 0, 0, 0, 0, 0, 0])
        .await?;
    let mut site = site?;
    site.set_nodelay(true).and(browser.set_nodelay(true))?;
    let mut changes = rules.subscribe();
    // The browser would use a connection again that was opened before the agent began.
    let forbidden =
        async { changes.wait_for(|rules| !rules.admits_private(host, port)).await.is_ok() };
    tokio::select! {
        biased;
        _ = forbidden, if is_private => Ok(()),
        ended = copy_bidirectional(&mut browser, &mut site) => ended.map(drop),
    }
}

pub async fn is_public_host(name: &str) -> bool {
    let found = resolve(name, 0).await;
    !found.is_empty() && found.iter().all(|address| is_public(address.ip()))
}
