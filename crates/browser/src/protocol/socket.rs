//! The transport to a browser that something else launched.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error as SocketError, Message as Frame};
use url::Url;

use super::{Channel, Listener, Text};
use crate::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Long enough for a person to allow the connection, which their own Chrome asks them to.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);

/// `address` is a WebSocket URL, or the HTTP endpoint that names one.
pub(crate) async fn connect(address: &str, listener: Arc<dyn Listener>) -> Result<Channel> {
    let url = Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
    let url = url
        .ok_or_else(|| Error::invalid("cdp_url is not a URL; write it as http://127.0.0.1:9222"))?;
    // The path and query of a hosted browser's URL often hold a key.
    let origin = url.origin().ascii_serialization();
    let unreachable = |cause: &dyn Display| {
        let advice = "start one with --remote-debugging-port and a --user-data-dir of its own, and check cdp_url";
        let message = format!("no browser answers at {origin} ({cause}); {advice}");
        Error::new(ErrorKind::CdpConnection, message)
    };
    #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let endpoint =
        timeout(CONNECT_TIMEOUT, socket_url(url)).await.map_err(|error| unreachable(&error))?;
    let (endpoint, asks) = endpoint.map_err(|error| unreachable(&error.without_url()))?;
    let handshake = |endpoint: String| {
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let connecting =
            tokio_tungstenite::connect_async_with_config(endpoint, Some(unlimited), true);
        timeout(if asks { HANDSHAKE_TIMEOUT } else { CONNECT_TIMEOUT }, connecting)
    };
    let mut outcome = handshake(endpoint.clone()).await;
    if matches!(&outcome, Ok(Err(SocketError::Http(reply))) if reply.status() == 500)
        && let Some(url) = by_address(&endpoint).await
    {
        outcome = handshake(url.into()).await;
    }
    let (socket, _) =
        outcome.map_err(|error| unreachable(&error))?.map_err(|error| unreachable(&error))?;

    let (channel, mut queue) = Channel::new();
    let root = channel.clone();
    tokio::spawn(async move {
        let (mut sink, mut stream) = socket.split();
        let writing = async {
            while let Some(message) = queue.recv().await
                && sink.send(Frame::text(message)).await.is_ok()
            {}
        };
        let reading = async {
            while let Some(Ok(frame)) = stream.next().await {
                root.receive(&frame.into_data(), &*listener);
            }
        };
        tokio::select! { () = writing => {}, () = reading => {} }
        listener.disconnected();
        root.close();
    });
    Ok(channel)
}

/// With whether the browser asks its person first.
async fn socket_url(mut url: Url) -> reqwest::Result<(String, bool)> {
    if url.scheme().starts_with("ws") {
        return Ok((url.into(), false));
    }
    url.set_path(&format!("{}/json/version", url.path().trim_end_matches('/')));
    // The socket takes no proxy, so neither does the question of where it is.
    let client = reqwest::Client::builder().no_proxy().build()?;
    let mut reply = client.get(url.clone()).send().await?;
    if reply.status() == 500
        && let Some(numeric) = by_address(url.as_str()).await
    {
        reply = client.get(numeric).send().await?;
    }
    // Debugging that was switched on at chrome://inspect has the socket, and nothing else.
    if reply.status() == 404 && url.scheme() == "http" {
        return Ok((format!("ws://{}/devtools/browser", reply.url().authority()), true));
    }
    let version: Value = reply.error_for_status()?.json().await?;
    Ok((version.text("webSocketDebuggerUrl").to_owned(), false))
}

/// Chromium answers 500 if it is asked by any name but `localhost`.
async fn by_address(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "ws"))?;
    let place = (url.domain()?.to_owned(), url.port_or_known_default()?);
    let reached = TcpStream::connect(place).await.ok()?.peer_addr().ok()?;
    url.set_ip_host(reached.ip()).ok().map(|()| url)
}
