//! One IMAP account, in which each persona has a plus-address. The connection always has TLS.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use async_imap::Client;
use async_imap::error::Error as ImapError;
use futures_util::TryStreamExt;
use mail_parser::{Address, MessageParser};
use rustls::pki_types::ServerName;
use rustls_platform_verifier::ConfigVerifierExt;
use serde::Serialize;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use url::Url;
use webtiller_core::Mask;

use super::{MAX_MESSAGES, MessageQuery, no_inbox};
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

pub(super) struct Inbox {
    imap: async_imap::Session<TlsStream<TcpStream>>,
    /// It changes when the server numbers its messages anew.
    uid_validity: u32,
}

fn variables() -> [Option<String>; 3] {
    ["WEBTILLER_MAIL_ADDRESS", "WEBTILLER_MAIL_PASSWORD", "WEBTILLER_IMAP_URL"]
        .map(settings::plain_variable)
}

fn failed(cause: impl Display) -> Error {
    let advice = "check WEBTILLER_IMAP_URL and WEBTILLER_MAIL_PASSWORD";
    Error::new(ErrorKind::Inbox, format!("the mailbox cannot be read ({cause}); {advice}"))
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
        let server =
            server.filter(|url| url.has_host() && matches!(url.scheme(), "imap" | "imaps"));
        match (address, password, server) {
            (Some(address), Some(password), Some(server)) => Ok(Self { address, password, server }),
            _ => Err(no_inbox(&format!("has no mailbox; {SET_UP}"))),
        }
    }

    pub fn address_for(&self, persona: &str) -> String {
        self.address.replacen('@', &format!("+{persona}@"), 1)
    }

    pub async fn open(&self) -> Result<Inbox> {
        let host = self.server.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let starts_plain = self.server.scheme() == "imap";
        let port = self.server.port().unwrap_or(if starts_plain { 143 } else { 993 });
        let mut stream = TcpStream::connect((host, port)).await.map_err(failed)?;
        if starts_plain {
            let mut plain = Client::new(stream);
            plain.read_response().await.map_err(failed)?;
            let offer = plain.run_command_and_check_ok("STARTTLS", None).await;
            offer.map_err(|error| failed(format!("it offers no STARTTLS: {error}")))?;
            stream = plain.into_inner();
        }
        webtiller_models::install_tls();
        let tls = Arc::new(rustls::ClientConfig::with_platform_verifier().map_err(failed)?);
        let name = ServerName::try_from(host.to_owned()).map_err(failed)?;
        let stream = TlsConnector::from(tls).connect(name, stream).await.map_err(failed)?;
        let user = Some(self.server.username())
            .filter(|user| !user.is_empty())
            .map_or(self.address.clone(), |user| user.replace("%40", "@"));
        let login = Client::new(stream).login(user, &self.password).await;
        let mut imap = login.map_err(|(error, _)| self.login_failure(error))?;
        // Unlike SELECT, this lets nothing be changed.
        let uid_validity = imap.examine("INBOX").await.map_err(failed)?.uid_validity;
        Ok(Inbox { imap, uid_validity: uid_validity.unwrap_or_default() })
    }

    fn login_failure(&self, error: ImapError) -> Error {
        let (ImapError::No(said) | ImapError::Bad(said)) = &error else { return failed(error) };
        // The library gives the server's words only inside its own.
        let words = said.rsplit_once("info: Some(").map_or(&**said, |(_, words)| words);
        let mut mask = Mask::default();
        let masked = mask.add("password", &self.password).map(|()| mask.redact(words));
        let words = masked.unwrap_or_default();
        failed(format!("the login was refused: {:.300}", words.trim_end_matches(')')))
    }
}

impl Inbox {
    /// What the persona remembers of a message that it has read.
    pub fn mark(&self, uid: impl Display) -> String {
        format!("{}:{uid}", self.uid_validity)
    }

    /// The newest messages to the address. `read` has the marks of those that the persona has read.
    pub async fn peek(
        &mut self,
        address: &str,
        query: &MessageQuery,
        since: i64,
        read: &[String],
    ) -> Result<Vec<Email>> {
        // A server tells of new mail only in answer to a command.
        self.imap.noop().await.map_err(failed)?;
        let unread = if query.takes_read() { "" } else { "UNSEEN " };
        let search = format!(
            "{unread}OR OR TO \"{address}\" CC \"{address}\" HEADER Delivered-To \"{address}\""
        );
        let mut uids: Vec<_> =
            self.imap.uid_search(search).await.map_err(failed)?.into_iter().collect();
        let read: HashSet<_> = read.iter().collect();
        uids.retain(|uid| query.takes_read() || !read.contains(&self.mark(uid)));
        uids.sort_unstable_by(|a, b| b.cmp(a));
        let mut found = Vec::new();
        let parts = format!("(INTERNALDATE BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>)");
        for uid in uids.into_iter().take(2 * MAX_MESSAGES) {
            let fetching = self.imap.uid_fetch(uid.to_string(), &parts).await.map_err(failed)?;
            let fetched: Vec<_> = fetching.try_collect().await.map_err(failed)?;
            let whole = fetched.iter().find_map(|each| each.body().zip(each.internal_date()));
            let Some((body, date)) = whole else { continue };
            let arrived = date.timestamp();
            if arrived < since || found.len() == query.limit {
                break;
            }
            found.extend(parse(body, address, uid, arrived));
        }
        Ok(found)
    }
}

/// `None` if it is not for exactly this address: a server's search matches any part of one.
fn parse(raw: &[u8], address: &str, uid: u32, arrived: i64) -> Option<Email> {
    let message = MessageParser::default().parse(raw)?;
    let recipients = message.to().into_iter().chain(message.cc());
    let listed = recipients.flat_map(Address::iter).filter_map(|each| each.address());
    let delivered = message.header_values("Delivered-To").filter_map(|value| value.as_text());
    listed
        .chain(delivered)
        .find(|each| each.trim_matches(['<', '>', ' ']).eq_ignore_ascii_case(address))?;
    let sender = message.from().and_then(Address::first);
    let html = message.html_part(0).filter(|part| part.is_text_html());
    Some(Email {
        email_id: uid.to_string(),
        subject: message.subject().unwrap_or_default().to_owned(),
        created_at: arrived,
        sender_email: sender.and_then(|sender| sender.address()).map(str::to_owned),
        sender_name: sender.and_then(|sender| sender.name()).map(str::to_owned),
        text_content: message.body_text(0).map(String::from),
        html_content: html.and_then(|part| part.text_contents()).map(str::to_owned),
    })
}
