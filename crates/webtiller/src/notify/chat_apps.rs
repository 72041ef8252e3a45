//! Slack and Discord. A webhook's URL is a secret, so no error shows one.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::redirect::Policy;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{AddressFilter, Notifier, resolve, undelivered};
use crate::{Error, Result, Text, settings};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RETRY_SECONDS: f64 = 15.0;
const RETRIES: usize = 2;
const SLACK_CHARS: usize = 4000;
const DISCORD_CHARS: usize = 2000;
const DISCORD_AGENT: &str = concat!("DiscordBot (webtiller, ", env!("CARGO_PKG_VERSION"), ")");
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
    /// Only for a webhook: a bot's address is the owner's own setting.
    filter: Option<AddressFilter>,
}

fn parsed(url: &str) -> Result<Url> {
    let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::invalid("the notifier's URL is not a web address; copy it again"))
}

fn api(variable: &str, usual: &str, path: &str) -> Result<Url> {
    let base = settings::plain_variable(variable);
    parsed(&format!("{}{path}", base.as_deref().unwrap_or(usual).trim_end_matches('/')))
}

impl SlackBot {
    pub fn post(self) -> Result<Post> {
        let url = api("SLACK_BASE_URL", "https://slack.com/api", "/chat.postMessage")?;
        let authorization = Some(format!("Bearer {}", self.token.trim()));
        Ok(Post {
            app: App::Slack { channel: Some(self.channel_id) },
            url,
            authorization,
            filter: None,
        })
    }
}

impl DiscordBot {
    pub fn post(self) -> Result<Post> {
        let invalid = |_| Error::invalid("channel_id is not a number; copy the channel's id");
        let channel: u64 = self.channel_id.as_str().trim().parse().map_err(invalid)?;
        let path = format!("/channels/{channel}/messages");
        let url = api("DISCORD_BASE_URL", "https://discord.com/api/v10", &path)?;
        let authorization = Some(format!("Bot {}", self.token.trim()));
        Ok(Post { app: App::Discord, url, authorization, filter: None })
    }
}

impl Webhook {
    pub fn slack(self, filter: Option<AddressFilter>) -> Result<Post> {
        Ok(Post {
            app: App::Slack { channel: None },
            url: parsed(&self.url)?,
            authorization: None,
            filter,
        })
    }

    pub fn discord(self, filter: Option<AddressFilter>) -> Result<Post> {
        let mut url = parsed(&self.url)?;
        // Otherwise it reports success even for a message that it then loses.
        url.query_pairs_mut().append_pair("wait", "true");
        Ok(Post { app: App::Discord, url, authorization: None, filter })
    }
}

/// Escapes each character, given the text before it, and ends with an ellipsis where the next would pass the limit.
fn fitted(text: &str, limit: usize, escaped: impl Fn(&str, char) -> String) -> String {
    let (mut out, mut length) = (String::new(), 0);
    for piece in text.char_indices().map(|(at, each)| escaped(&text[..at], each)) {
        length += piece.encode_utf16().count();
        if length >= limit {
            return out + "…";
        }
        out += &piece;
    }
    out
}

fn is_discord_markup(before: &str, each: char) -> bool {
    match each {
        // Discord would take a backslash in a link for a part of it.
        '_' => {
            let word = before.rsplit([' ', '\n', '\t', '<']).next().unwrap_or_default();
            !word.contains("http://") && !word.contains("https://")
        }
        '#' | '-' => before.rsplit('\n').next().unwrap_or_default().trim().is_empty(),
        _ => "\\*~`|[]<>".contains(each),
    }
}

impl App {
    fn body(&self, text: &str) -> Value {
        match self {
            Self::Slack { channel } => {
                let text = fitted(text, SLACK_CHARS, |_, each| match each {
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
                let content = fitted(text, DISCORD_CHARS, |before, each| {
                    if is_discord_markup(before, each) {
                        format!("\\{each}")
                    } else {
                        each.to_string()
                    }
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
        // A redirect would pass the filter by, and its page would count as a delivery.
        let mut client = webtiller_models::http_client().timeout(TIMEOUT).redirect(Policy::none());
        if self.filter.is_some() {
            let host = self.url.host_str().unwrap_or_default();
            let addresses = resolve(name, host, 0, self.filter).await?;
            client = client.no_proxy().resolve_to_addrs(host, &addresses);
        }
        if matches!(self.app, App::Discord) {
            client = client.user_agent(DISCORD_AGENT);
        }
        let client = client.build().map_err(unsent)?;
        let mut retries = 0;
        loop {
            let mut request = client.post(self.url.clone()).json(&self.app.body(text));
            if let Some(authorization) = &self.authorization {
                request = request.header("authorization", authorization);
            }
            let response = request.send().await.map_err(unsent)?;
            let (status, header) = (response.status(), response.headers().get("retry-after"));
            let header = header.and_then(|value| value.to_str().ok()?.parse().ok());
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
                    let reason = reply["error"].as_str().or(reply["message"].as_str());
                    let reason = reason.or(is_code.then_some(&said)).unwrap_or_default();
                    let cause = format!("HTTP {} {reason:.200}", status.as_u16());
                    return Err(undelivered(name, cause.trim_end()));
                }
            }
        }
    }
}
