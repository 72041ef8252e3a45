//! Text messages that a Twilio number has received.

use mail_parser::DateTime;
use serde::{Deserialize, Serialize};
use url::Url;

use super::no_inbox;
use crate::{Error, ErrorKind, Result, settings};

const MAX_PAGES: usize = 5;
/// The `error_code` of a message in which Twilio has blanked a one-time code.
const CODE_REDACTED: i64 = 30038;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sms {
    pub sms_id: String,
    pub body: String,
    /// In seconds since 1970.
    pub created_at: i64,
    pub sender: Option<String>,
    #[serde(skip)]
    pub(super) is_redacted: bool,
}

#[derive(Deserialize)]
struct Listing {
    messages: Vec<Message>,
    next_page_uri: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    sid: String,
    from: Option<String>,
    body: Option<String>,
    direction: String,
    error_code: Option<i64>,
    date_sent: Option<String>,
    date_created: Option<String>,
}

pub(super) struct Twilio {
    client: reqwest::Client,
    base: Url,
    account: String,
    token: String,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    let advice = "check TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN";
    Error::new(ErrorKind::Inbox, format!("Twilio's messages cannot be read ({cause}); {advice}"))
}

pub(super) fn redacted() -> Error {
    let message = format!(
        "a text message arrived, but Twilio blanked its one-time code (error {CODE_REDACTED}); have the site send the code by email, or use an authenticator key"
    );
    Error::new(ErrorKind::Inbox, message)
}

async fn listing(request: reqwest::RequestBuilder) -> Result<Listing> {
    let unread = |error: reqwest::Error| failed(error.without_url());
    let response = request.send().await.map_err(unread)?;
    let status = response.status();
    if status.is_success() {
        return response.json().await.map_err(unread);
    }
    let said: serde_json::Value = response.json().await.unwrap_or_default();
    let reason = said["message"].as_str().map(|text| format!(", {}: {text:.200}", said["code"]));
    Err(failed(format!("HTTP {}{}", status.as_u16(), reason.unwrap_or_default())))
}

impl Twilio {
    pub fn from_environment() -> Result<Self> {
        let [account, token, base] = ["ACCOUNT_SID", "AUTH_TOKEN", "BASE_URL"]
            .map(|name| settings::plain_variable(&format!("TWILIO_{name}")));
        let (account, token) = account.zip(token).ok_or_else(|| {
            no_inbox("cannot read text messages; set TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN")
        })?;
        let base =
            Url::parse(base.as_deref().unwrap_or("https://api.twilio.com")).map_err(failed)?;
        let client = webtiller_models::http_client().build().map_err(failed)?;
        Ok(Self { client, base, account, token })
    }

    /// Newest first.
    pub async fn received(&self, number: &str, since: i64) -> Result<Vec<Sms>> {
        let path = format!("/2010-04-01/Accounts/{}/Messages.json", self.account);
        let mut url = self.base.join(&path).map_err(failed)?;
        // The filter goes by day, so the time is checked here.
        let day = DateTime::from_timestamp(since.max(0)).to_rfc3339();
        url.query_pairs_mut().extend_pairs([
            ("To", number),
            ("DateSent>", &format!("{}T00:00:00Z", &day[..10])),
            ("PageSize", "100"),
        ]);
        let mut found = Vec::new();
        for _ in 0..MAX_PAGES {
            let request = self.client.get(url).basic_auth(&self.account, Some(&self.token));
            let Listing { messages, next_page_uri } = listing(request).await?;
            let inbound = messages.into_iter().filter(|message| message.direction == "inbound");
            found.extend(inbound.filter_map(|message| {
                let date = message.date_sent.or(message.date_created)?;
                let created_at = DateTime::parse_rfc822(&date)?.to_timestamp();
                let body = message.body.unwrap_or_default();
                let (sms_id, sender) = (message.sid, message.from);
                let is_redacted = message.error_code == Some(CODE_REDACTED);
                let sms = Sms { sms_id, body, created_at, sender, is_redacted };
                (created_at >= since).then_some(sms)
            }));
            let next = next_page_uri.and_then(|path| self.base.join(&path).ok());
            let Some(next) = next.filter(|next| next.origin() == self.base.origin()) else { break };
            url = next;
        }
        found.sort_by_key(|sms| std::cmp::Reverse(sms.created_at));
        Ok(found)
    }
}
