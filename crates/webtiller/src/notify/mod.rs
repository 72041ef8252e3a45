//! Tells a person how a run ended. A message holds page text, which must stay text.

mod chat_apps;
mod email;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{Error, ErrorKind, Result};

const TYPES: &str = "email, slack, slack-webhook, discord or discord-webhook";

/// Whether an address may be connected to.
pub type AddressFilter = fn(IpAddr) -> bool;

/// Delivers a message. Implement it for a channel that is not built in.
#[async_trait]
pub trait Notifier: Send + Sync {
    async fn send_message(&self, text: &str) -> Result<()>;
}

impl dyn Notifier {
    /// A built-in notifier, from the JSON that `docs/notifiers.md` describes.
    pub fn from_config(config: &Value) -> Result<Arc<Self>> {
        Self::from_remote_config(config, None)
    }

    /// A host that the config names is held to the filter each time that it is connected to.
    #[doc(hidden)]
    pub fn from_remote_config(config: &Value, filter: Option<AddressFilter>) -> Result<Arc<Self>> {
        let mut fields = config.get("config").unwrap_or(config).clone();
        fields.as_object_mut().map(|fields| fields.shift_remove("type"));
        Ok(match config["type"].as_str().unwrap_or_default() {
            "email" => Arc::new(settings::<email::Smtp>(fields)?.checked(filter)?),
            "slack" => Arc::new(settings::<chat_apps::SlackBot>(fields)?.post()?),
            "slack-webhook" => Arc::new(settings::<chat_apps::Webhook>(fields)?.slack(filter)?),
            "discord" => Arc::new(settings::<chat_apps::DiscordBot>(fields)?.post()?),
            "discord-webhook" => Arc::new(settings::<chat_apps::Webhook>(fields)?.discord(filter)?),
            _ => {
                return Err(Error::invalid(format!("the notifier's type is unknown; use {TYPES}")));
            }
        })
    }
}

fn settings<T: serde::de::DeserializeOwned>(fields: Value) -> Result<T> {
    serde_json::from_value(fields).map_err(|error| {
        // Any other fault would quote the value, which may be a token.
        let said = error.to_string();
        let names_a_field = said.starts_with("missing field") || said.starts_with("unknown field");
        let cause = if names_a_field { &said } else { "a value has the wrong type" };
        Error::invalid(format!(
            "the notifier's settings are malformed ({cause}); see docs/notifiers.md"
        ))
    })
}

/// Connecting to these, and not to the name, leaves the name no second answer to give.
async fn resolve(
    service: &str,
    host: &str,
    port: u16,
    filter: Option<AddressFilter>,
) -> Result<Vec<SocketAddr>> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await;
    let found = found.map_err(|error| undelivered(service, error))?;
    let allowed = Vec::from_iter(found.filter(|it| filter.is_none_or(|allows| allows(it.ip()))));
    if allowed.is_empty() {
        return Err(undelivered(service, "its host has no public address"));
    }
    Ok(allowed)
}

fn undelivered(service: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Notification,
        format!("{service} did not take the message ({cause}); check the notifier's settings"),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_host_is_checked_when_it_is_connected_to() -> Result<(), Box<dyn std::error::Error>> {
        let server = std::net::TcpListener::bind("127.0.0.1:0")?;
        server.set_nonblocking(true)?;
        let port = server.local_addr()?.port();
        for config in [
            json!({"type": "slack-webhook", "url": format!("http://localhost:{port}/")}),
            json!({"type": "discord-webhook", "url": format!("http://127.0.0.1:{port}/")}),
            json!({
                "type": "email", "smtp_server": "localhost", "smtp_port": port,
                "sender_email": "a@mail.test", "sender_password": "p", "receiver_email": "b@mail.test",
            }),
        ] {
            let notifier =
                <dyn Notifier>::from_remote_config(&config, Some(|it| !it.is_loopback()))?;
            let sent = notifier.send_message("Hi").await;
            assert!(sent.is_err_and(|error| error.to_string().contains("no public address")));
            assert!(server.accept().is_err(), "{config}");
        }
        Ok(())
    }
}
