//! Tells a person how a run ended. A message holds page text, which must stay text.

mod chat_apps;
mod email;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{Error, ErrorKind, Result, Session};

const TYPES: &str = "email, slack, slack-webhook, discord or discord-webhook";

/// Delivers a message. Implement it for a channel that is not built in.
#[async_trait]
pub trait Notifier: Send + Sync {
    async fn send_message(&self, text: &str) -> Result<()>;
}

impl dyn Notifier {
    /// A built-in notifier, from the JSON that `docs/notifiers.md` describes.
    pub fn from_config(config: &Value) -> Result<Arc<Self>> {
        let mut fields = config.get("config").unwrap_or(config).clone();
        fields.as_object_mut().map(|fields| fields.shift_remove("type"));
        Ok(match config["type"].as_str().unwrap_or_default() {
            "email" => Arc::new(settings::<email::Smtp>(fields)?.checked()?),
            "slack" => Arc::new(settings::<chat_apps::SlackBot>(fields)?.post()?),
            "slack-webhook" => Arc::new(settings::<chat_apps::Webhook>(fields)?.slack()?),
            "discord" => Arc::new(settings::<chat_apps::DiscordBot>(fields)?.post()?),
            "discord-webhook" => Arc::new(settings::<chat_apps::Webhook>(fields)?.discord()?),
            _ => {
                return Err(Error::invalid(format!("the notifier's type is unknown; use {TYPES}")));
            }
        })
    }
}

fn settings<T: serde::de::DeserializeOwned>(fields: Value) -> Result<T> {
    serde_json::from_value(fields).map_err(|error| {
        // Any other fault would quote the value, which may be a token.
        let names_a_field = ["missing field", "unknown field"]
            .iter()
            .any(|start| error.to_string().starts_with(start));
        let cause =
            if names_a_field { error.to_string() } else { "a value has the wrong type".to_owned() };
        Error::invalid(format!(
            "the notifier's settings are malformed ({cause}); see docs/notifiers.md"
        ))
    })
}

fn undelivered(service: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Notification,
        format!("{service} did not take the message ({cause}); check the notifier's settings"),
    )
}

impl Session {
    /// Sends the outcome of a task, with this session's secrets masked.
    pub async fn notify(
        &self,
        notifier: &dyn Notifier,
        task: &str,
        success: bool,
        answer: &str,
    ) -> Result<()> {
        let mask = self.0.boundary.secrets();
        let verdict = if success { "succeeded" } else { "failed" };
        let text = format!(
            "webtiller: the task {verdict}\nTask: {}\nAnswer: {}",
            mask.text(task),
            mask.text(answer)
        );
        notifier.send_message(&text).await.map_err(|error| mask.error(error))
    }
}
