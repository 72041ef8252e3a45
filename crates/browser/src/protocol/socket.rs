//! The transport to a browser that something else launched.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use url::Url;

use super::{Channel, Listener, Text};
use crate::{Error, ErrorKind, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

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
        let advice = "start one with --remote-debugging-port, and check cdp_url";
        Error::new(
            ErrorKind::CdpConnection,
            format!("no browser answers at {origin} ({cause}); {advice}"),
        )
    };
    #[allow(deprecated, reason = "the other provider adds minutes of C to every build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let handshake = async {
        let endpoint = socket_url(url).await.map_err(|error| unreachable(&error.without_url()))?;
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let connecting =
            tokio_tungstenite::connect_async_with_config(endpoint, Some(unlimited), true);
        connecting.await.map_err(|error| unreachable(&error))
    };
    let (socket, _) = tokio::time::timeout(CONNECT_TIMEOUT, handshake)
        .await
        .map_err(|error| unreachable(&error))??;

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

async fn socket_url(mut url: Url) -> reqwest::Result<String> {
    if url.scheme().starts_with("ws") {
        return Ok(url.into());
    }
    url.set_path(&format!("{}/json/version", url.path().trim_end_matches('/')));
    // The socket takes no proxy, so neither does the question of where it is.
    let client = reqwest::Client::builder().no_proxy().build()?;
    let version: Value = client.get(url).send().await?.error_for_status()?.json().await?;
    Ok(version.text("webSocketDebuggerUrl").to_owned())
}
