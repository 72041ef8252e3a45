//! Text messages that a Twilio number has received.

use mail_parser::DateTime;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{Error, ErrorKind, Result, settings};

const MAX_PAGES: usize = 5;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sms {
    pub sms_id: String,
    pub body: String,
    /// In seconds since 1970.
    pub created_at: i64,
    pub sender: Option<String>,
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
    Error::new(
        ErrorKind::Inbox,
        format!(
            "Twilio's messages cannot be read ({cause}); check TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN"
        ),
    )
}

impl Twilio {
    pub fn from_environment() -> Result<Self> {
        let [account, token, base] = ["ACCOUNT_SID", "AUTH_TOKEN", "BASE_URL"]
            .map(|name| settings::plain_variable(&format!("TWILIO_{name}")));
        let unset = || {
            Error::new(
                ErrorKind::NoInbox,
                "the persona cannot read text messages; set TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN",
            )
        };
        let (account, token) = account.zip(token).ok_or_else(unset)?;
        let base =
            Url::parse(base.as_deref().unwrap_or("https://api.twilio.com")).map_err(failed)?;
        Ok(Self {
            client: webtiller_models::http_client().build().map_err(failed)?,
            base,
            account,
            token,
        })
    }

    /// Newest first.
    pub async fn received(&self, number: &str, since: i64) -> Result<Vec<Sms>> {
        let mut url = self
            .base
            .join(&format!("/2010-04-01/Accounts/{}/Messages.json", self.account))
            .map_err(failed)?;
        // The filter goes by day, so the time is checked here.
        let day = DateTime::from_timestamp(since.max(0)).to_rfc3339();
        url.query_pairs_mut().extend_pairs([
            ("To", number),
            ("DateSent>", &format!("{}T00:00:00Z", &day[..10])),
            ("PageSize", "100"),
        ]);
        let mut found = Vec::new();
        for _ in 0..MAX_PAGES {
            let fetch = async {
                self.client
                    .get(url.clone())
                    .basic_auth(&self.account, Some(&self.token))
                    .send()
                    .await?
                    .error_for_status()?
                    .json()
                    .await
            };
            let Listing { messages, next_page_uri } =
                fetch.await.map_err(|error: reqwest::Error| failed(error.without_url()))?;
            found.extend(
                messages.into_iter().filter(|message| message.direction == "inbound").filter_map(
                    |message| {
                        let created_at =
                            DateTime::parse_rfc822(&message.date_sent.or(message.date_created)?)?
                                .to_timestamp();
                        (created_at >= since).then_some(Sms {
                            sms_id: message.sid,
                            body: message.body.unwrap_or_default(),
                            created_at,
                            sender: message.from,
                        })
                    },
                ),
            );
            let next = next_page_uri.and_then(|path| self.base.join(&path).ok());
            let Some(next) = next.filter(|next| next.origin() == self.base.origin()) else { break };
            url = next;
        }
        found.sort_by_key(|sms| std::cmp::Reverse(sms.created_at));
        Ok(found)
    }
}
