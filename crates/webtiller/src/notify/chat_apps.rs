//! Slack and Discord. A webhook's URL is a secret, so no error shows one.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{Notifier, undelivered};
use crate::{Error, Result, Text, settings};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RETRY_SECONDS: f64 = 15.0;
const RETRIES: usize = 2;
const SLACK_CHARS: usize = 4000;
const DISCORD_CHARS: usize = 2000;
/// No link previews, which could use up a one-time link.
const DISCORD_SUPPRESS_EMBEDS: u32 = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SlackBot {
    token: String,
    channel_id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DiscordBot {
    token: String,
    /// A number, or its digits.
    channel_id: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Webhook {
    url: String,
}

enum App {
    Slack { channel: Option<String> },
    Discord,
}

pub(super) struct Post {
    app: App,
    url: Url,
    authorization: Option<String>,
}

fn parsed(url: &str) -> Result<Url> {
    let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::invalid("the notifier's URL is not a web address; copy it again"))
}

fn api(variable: &str, usual: &str, path: &str) -> Result<Url> {
    parsed(&format!(
        "{}{path}",
        settings::plain_variable(variable).as_deref().unwrap_or(usual).trim_end_matches('/')
    ))
}

impl SlackBot {
    pub fn post(self) -> Result<Post> {
        let url = api("SLACK_BASE_URL", "https://slack.com/api", "/chat.postMessage")?;
        Ok(Post {
            app: App::Slack { channel: Some(self.channel_id) },
            url,
            authorization: Some(format!("Bearer {}", self.token.trim())),
        })
    }
}

impl DiscordBot {
    pub fn post(self) -> Result<Post> {
        let channel: u64 = self
            .channel_id
            .as_str()
            .trim()
            .parse()
            .map_err(|_| Error::invalid("channel_id is not a number; copy the channel's id"))?;
        let url = api(
            "DISCORD_BASE_URL",
            "https://discord.com/api/v10",
            &format!("/channels/{channel}/messages"),
        )?;
        Ok(Post {
            app: App::Discord,
            url,
            authorization: Some(format!("Bot {}", self.token.trim())),
        })
    }
}

impl Webhook {
    pub fn slack(self) -> Result<Post> {
        Ok(Post { app: App::Slack { channel: None }, url: parsed(&self.url)?, authorization: None })
    }

    pub fn discord(self) -> Result<Post> {
        let mut url = parsed(&self.url)?;
        // Otherwise it reports success even for a message that it then loses.
        url.query_pairs_mut().append_pair("wait", "true");
        Ok(Post { app: App::Discord, url, authorization: None })
    }
}

/// Escapes each character, and ends with an ellipsis where the next would pass the limit.
fn fitted(text: &str, limit: usize, escaped: impl Fn(char) -> String) -> String {
    let (mut out, mut length) = (String::new(), 0);
    for piece in text.chars().map(escaped) {
        length += piece.encode_utf16().count();
        if length >= limit {
            return out + "…";
        }
        out += &piece;
    }
    out
}

impl App {
    fn body(&self, text: &str) -> Value {
        match self {
            Self::Slack { channel } => {
                let text = fitted(text, SLACK_CHARS, |each| match each {
                    '&' => "&amp;".to_owned(),
                    '<' => "&lt;".to_owned(),
                    '>' => "&gt;".to_owned(),
                    other => other.to_string(),
                });
                let mut body = json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false});
                if let Some(channel) = channel {
                    body["channel"] = json!(channel);
                }
                body
            }
            Self::Discord => {
                let content = fitted(text, DISCORD_CHARS, |each| {
                    if "\\*~`|[]<>".contains(each) { format!("\\{each}") } else { each.to_string() }
                });
                json!({"content": content, "allowed_mentions": {"parse": []}, "flags": DISCORD_SUPPRESS_EMBEDS})
            }
        }
    }
}

#[async_trait]
impl Notifier for Post {
    async fn send_message(&self, text: &str) -> Result<()> {
        let name = if matches!(self.app, App::Discord) { "Discord" } else { "Slack" };
        let unsent = |error: reqwest::Error| undelivered(name, error.without_url());
        let mut client = webtiller_models::http_client().timeout(TIMEOUT);
        if matches!(self.app, App::Discord) {
            client = client.user_agent(concat!(
                "DiscordBot (webtiller, ",
                env!("CARGO_PKG_VERSION"),
                ")"
            ));
        }
        let client = client.build().map_err(unsent)?;
        let mut retries = 0;
        loop {
            let request = client.post(self.url.clone()).json(&self.app.body(text));
            let response = self
                .authorization
                .iter()
                .fold(request, |request, value| request.header("authorization", value))
                .send()
                .await
                .map_err(unsent)?;
            let (status, header) = (
                response.status(),
                response
                    .headers()
                    .get("retry-after")
                    .and_then(|value| value.to_str().ok()?.parse().ok()),
            );
            let said = response.text().await.map_err(unsent)?;
            let reply: Value = serde_json::from_str(&said).unwrap_or_default();
            match reply["retry_after"].as_f64().or(header) {
                // Slack's API reports failure inside HTTP 200.
                _ if status.is_success() && reply["ok"] != false => return Ok(()),
                Some(seconds)
                    if status == 429
                        && retries < RETRIES
                        && (0.0..=MAX_RETRY_SECONDS).contains(&seconds) =>
                {
                    retries += 1;
                    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
                }
                _ => {
                    let is_code = said.len() < 60
                        && said.chars().all(|each| each.is_ascii_lowercase() || each == '_');
                    let reason = reply["error"]
                        .as_str()
                        .or(reply["message"].as_str())
                        .or(is_code.then_some(&said))
                        .unwrap_or_default();
                    return Err(undelivered(
                        name,
                        format!(
                            "HTTP {} {}",
                            status.as_u16(),
                            reason.chars().take(200).collect::<String>()
                        )
                        .trim_end(),
                    ));
                }
            }
        }
    }
}
