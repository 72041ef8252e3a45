use std::time::Duration;

use async_trait::async_trait;
use lettre::message::header::ContentType;
use lettre::transport::smtp::authentication::Credentials;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use serde::Deserialize;

use super::{Notifier, undelivered};
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
const IMPLICIT_TLS_PORT: u16 = 465;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Smtp {
    smtp_server: String,
    smtp_port: Option<u16>,
    sender_email: String,
    sender_password: String,
    receiver_email: String,
    subject: Option<String>,
}

impl Smtp {
    pub fn checked(self) -> Result<Self> {
        self.message("").map(|_| self)
    }

    /// The text goes only into the body, so it can add no header.
    fn message(&self, text: &str) -> Result<Message> {
        let address = |name: &str, text: &str| {
            text.trim()
                .parse()
                .map_err(|_| Error::invalid(format!("{name} is not an email address; correct it")))
        };
        Message::builder()
            .from(address("sender_email", &self.sender_email)?)
            .to(address("receiver_email", &self.receiver_email)?)
            .subject(
                self.subject
                    .as_deref()
                    .unwrap_or("webtiller task finished")
                    .replace(char::is_control, " "),
            )
            .header(ContentType::TEXT_PLAIN)
            .body(text.to_owned())
            .map_err(|error| undelivered(&self.smtp_server, error))
    }
}

#[async_trait]
impl Notifier for Smtp {
    async fn send_message(&self, text: &str) -> Result<()> {
        type Transport = AsyncSmtpTransport<Tokio1Executor>;
        webtiller_models::install_tls();
        let (server, port) = (&self.smtp_server, self.smtp_port.unwrap_or(587));
        let message = self.message(text)?;
        // Either way fails without TLS, before the password is sent.
        let relay = if port == IMPLICIT_TLS_PORT {
            Transport::relay(server)
        } else {
            Transport::starttls_relay(server)
        };
        let login = Credentials::new(self.sender_email.clone(), self.sender_password.clone());
        let transport: Transport = relay
            .map_err(|error| undelivered(server, error))?
            .port(port)
            .credentials(login)
            .build();
        let sent = tokio::time::timeout(TIMEOUT, transport.send(message))
            .await
            .map_err(|error| undelivered(server, error))?;
        sent.map(drop).map_err(|error| undelivered(server, error))
    }
}
