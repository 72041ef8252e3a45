//! One IMAP account, in which each persona has a plus-address. The connection always has TLS.

use std::fmt::Display;
use std::sync::Arc;

use async_imap::Client;
use futures_util::TryStreamExt;
use mail_parser::{Address, MessageParser};
use rustls::pki_types::ServerName;
use rustls_platform_verifier::ConfigVerifierExt;
use serde::Serialize;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use url::Url;

use super::{MAX_MESSAGES, MessageQuery};
use crate::{Error, ErrorKind, Result, settings};

/// The text of a message comes before its attachments.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const SET_UP: &str = "set WEBTILLER_MAIL_ADDRESS, WEBTILLER_MAIL_PASSWORD and WEBTILLER_IMAP_URL (as imaps://imap.example.com) \
    to an account that takes plus-addresses";

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Email {
    pub email_id: String,
    pub subject: String,
    /// When it arrived, in seconds since 1970.
    pub created_at: i64,
    pub sender_email: Option<String>,
    pub sender_name: Option<String>,
    /// Made from the HTML if it has no plain part.
    pub text_content: Option<String>,
    pub html_content: Option<String>,
}

pub(super) struct Mailbox {
    address: String,
    password: String,
    server: Url,
}

pub(super) struct Inbox(async_imap::Session<TlsStream<TcpStream>>);

fn variables() -> [Option<String>; 3] {
    ["WEBTILLER_MAIL_ADDRESS", "WEBTILLER_MAIL_PASSWORD", "WEBTILLER_IMAP_URL"]
        .map(settings::plain_variable)
}

fn failed(cause: impl Display) -> Error {
    Error::new(
        ErrorKind::Inbox,
        format!(
            "the mailbox cannot be read ({cause}); check WEBTILLER_IMAP_URL and WEBTILLER_MAIL_PASSWORD"
        ),
    )
}

impl Mailbox {
    /// Even in part.
    pub fn is_configured() -> bool {
        variables().iter().any(Option::is_some)
    }

    pub fn from_environment() -> Result<Self> {
        let [address, password, server] = variables();
        let address = address.filter(|text| {
            text.contains('@')
                && text.chars().all(|each| each.is_ascii_graphic() && !"\"\\".contains(each))
        });
        let server = server.and_then(|text| {
            Url::parse(&if text.contains("://") { text } else { format!("imaps://{text}") }).ok()
        });
        match (
            address,
            password,
            server.filter(|url| url.has_host() && matches!(url.scheme(), "imap" | "imaps")),
        ) {
            (Some(address), Some(password), Some(server)) => Ok(Self { address, password, server }),
            _ => {
                Err(Error::new(ErrorKind::NoInbox, format!("the persona has no mailbox; {SET_UP}")))
            }
        }
    }

    pub fn address_for(&self, persona: &str) -> String {
        self.address.replacen('@', &format!("+{persona}@"), 1)
    }

    pub async fn open(&self) -> Result<Inbox> {
        let host = self.server.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let starts_plain = self.server.scheme() == "imap";
        let mut stream = TcpStream::connect((
            host,
            self.server.port().unwrap_or(if starts_plain { 143 } else { 993 }),
        ))
        .await
        .map_err(failed)?;
        if starts_plain {
            let mut plain = Client::new(stream);
            plain.read_response().await.map_err(failed)?;
            plain
                .run_command_and_check_ok("STARTTLS", None)
                .await
                .map_err(|error| failed(format!("it offers no STARTTLS: {error}")))?;
            stream = plain.into_inner();
        }
        webtiller_models::install_tls();
        let connector = TlsConnector::from(Arc::new(
            rustls::ClientConfig::with_platform_verifier().map_err(failed)?,
        ));
        let stream = connector
            .connect(ServerName::try_from(host.to_owned()).map_err(failed)?, stream)
            .await
            .map_err(failed)?;
        let user = Some(self.server.username())
            .filter(|user| !user.is_empty())
            .map_or(self.address.clone(), |user| user.replace("%40", "@"));
        let mut session = Client::new(stream)
            .login(user, &self.password)
            .await
            .map_err(|_| failed("the login was refused"))?;
        session.select("INBOX").await.map_err(failed)?;
        Ok(Inbox(session))
    }
}

impl Inbox {
    /// The newest messages to the address, which are then marked as read.
    pub async fn take(
        &mut self,
        address: &str,
        query: &MessageQuery,
        since: i64,
    ) -> Result<Vec<Email>> {
        // A server tells of new mail only in answer to a command.
        self.0.noop().await.map_err(failed)?;
        let unread = if query.only_unread != Some(false) { "UNSEEN " } else { "" };
        let search = format!(
            "{unread}OR OR TO \"{address}\" CC \"{address}\" HEADER Delivered-To \"{address}\""
        );
        let mut uids: Vec<_> =
            self.0.uid_search(search).await.map_err(failed)?.into_iter().collect();
        uids.sort_unstable_by(|a, b| b.cmp(a));
        let mut found = Vec::new();
        for uid in uids.into_iter().take(2 * MAX_MESSAGES) {
            let fetching = self
                .0
                .uid_fetch(
                    uid.to_string(),
                    format!("(INTERNALDATE BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>)"),
                )
                .await
                .map_err(failed)?;
            let fetched: Vec<_> = fetching.try_collect().await.map_err(failed)?;
            let Some((body, arrived)) = fetched
                .iter()
                .find_map(|each| Some((each.body()?, each.internal_date()?.timestamp())))
            else {
                continue;
            };
            if arrived < since || found.len() == query.limit {
                break;
            }
            found.extend(parse(body, address, uid, arrived));
        }
        if let Some(uids) = found
            .iter()
            .map(|email| email.email_id.clone())
            .reduce(|all, next| format!("{all},{next}"))
        {
            self.0
                .uid_store(uids, "+FLAGS.SILENT (\\Seen)")
                .await
                .map_err(failed)?
                .try_collect::<Vec<_>>()
                .await
                .map_err(failed)?;
        }
        Ok(found)
    }
}

/// `None` if it is not for exactly this address: a server's search matches any part of one.
fn parse(raw: &[u8], address: &str, uid: u32, arrived: i64) -> Option<Email> {
    let message = MessageParser::default().parse(raw)?;
    let listed = [message.to(), message.cc()]
        .into_iter()
        .flatten()
        .flat_map(Address::iter)
        .filter_map(|each| each.address());
    let delivered = message.header_values("Delivered-To").filter_map(|value| value.as_text());
    listed
        .chain(delivered)
        .find(|each| each.trim_matches(['<', '>', ' ']).eq_ignore_ascii_case(address))?;
    let sender = message.from().and_then(Address::first);
    Some(Email {
        email_id: uid.to_string(),
        subject: message.subject().unwrap_or_default().to_owned(),
        created_at: arrived,
        sender_email: sender.and_then(|sender| sender.address()).map(str::to_owned),
        sender_name: sender.and_then(|sender| sender.name()).map(str::to_owned),
        text_content: message.body_text(0).map(String::from),
        html_content: message
            .html_part(0)
            .filter(|part| part.is_text_html())
            .and_then(|part| part.text_contents())
            .map(str::to_owned),
    })
}
