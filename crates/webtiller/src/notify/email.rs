use std::time::Duration;

use async_trait::async_trait;
use lettre::Message;
use lettre::message::{Mailbox, SinglePart};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use serde::Deserialize;
use webtiller_core::sys::random_token;

use super::{AddressFilter, Notifier, resolve, undelivered};
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
const IMPLICIT_TLS_PORT: u16 = 465;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Smtp {
    smtp_server: String,
    smtp_port: Option<u16>,
    smtp_username: Option<String>,
    sender_email: String,
    sender_password: String,
    receiver_email: String,
    subject: Option<String>,
    #[serde(skip)]
    filter: Option<AddressFilter>,
}

fn mailbox(name: &str, text: &str) -> Result<Mailbox> {
    let invalid = |_| Error::invalid(format!("{name} is not an email address; correct it"));
    text.trim().parse().map_err(invalid)
}

impl Smtp {
    pub fn checked(self, filter: Option<AddressFilter>) -> Result<Self> {
        self.message("").map(|_| Self { filter, ..self })
    }

    fn sender(&self) -> Result<Mailbox> {
        mailbox("sender_email", &self.sender_email)
    }

    /// The text goes only into the body, so it can add no header.
    fn message(&self, text: &str) -> Result<Message> {
        let sender = self.sender()?;
        let subject = self.subject.as_deref().unwrap_or("webtiller task finished");
        Message::builder()
            // Gmail bounces mail without an id, and not every relay adds one.
            .message_id(Some(format!("<{}@{}>", random_token()?, sender.email.domain())))
            .from(sender)
            .to(mailbox("receiver_email", &self.receiver_email)?)
            .subject(subject.replace(char::is_control, " "))
            .singlepart(SinglePart::plain(text.to_owned()))
            .map_err(|error| undelivered(&self.smtp_server, error))
    }

    async fn deliver(&self, message: Message) -> Result<()> {
        let (server, port) = (&self.smtp_server, self.smtp_port.unwrap_or(587));
        let sender = self.sender()?.email;
        let addresses = resolve(server, server, port, self.filter).await?;
        let user = self.smtp_username.clone().unwrap_or_else(|| sender.to_string());
        let login = Credentials::new(user, self.sender_password.clone());
        // Google's relay hangs up on the usual greeting, `[127.0.0.1]`.
        let greeting = ClientId::Domain(sender.domain().to_owned());
        let exchange = async {
            let tls = TlsParameters::new(server.clone())?;
            let at_once = (port == IMPLICIT_TLS_PORT).then(|| tls.clone());
            let mut relay =
                AsyncSmtpConnection::connect_tokio1(&*addresses, None, &greeting, at_once, None)
                    .await?;
            if !relay.is_encrypted() {
                // This fails without TLS, before the password is sent.
                relay.starttls(tls, &greeting).await?;
            }
            relay.auth(DEFAULT_MECHANISMS, &login).await?;
            relay.send(message.envelope(), &message.formatted()).await.map(|_| relay)
        };
        exchange.await.map_err(|error| undelivered(server, error))?.abort().await;
        Ok(())
    }
}

#[async_trait]
impl Notifier for Smtp {
    async fn send_message(&self, text: &str) -> Result<()> {
        webtiller_models::install_tls();
        let sent = tokio::time::timeout(TIMEOUT, self.deliver(self.message(text)?)).await;
        sent.map_err(|error| undelivered(&self.smtp_server, error))?
    }
}
