//! The actions that read a persona's messages.

use serde_json::{Value, json};
use webtiller_core::text::counted;

use super::Session;
use crate::{Error, ErrorKind, MessageQuery, Result};

impl Session {
    /// What the action reports, and the messages.
    pub(super) async fn read_inbox(
        &self,
        by_sms: bool,
        query: &MessageQuery,
    ) -> Result<(String, Option<Value>)> {
        let persona = self
            .guard()
            .persona()
            .ok_or_else(|| Error::invalid("only a persona has messages; give the session one"))?;
        let (kind, messages) = if by_sms {
            ("text message", json!(persona.sms(query).await?))
        } else {
            ("email", json!(persona.emails(query).await?))
        };
        match messages.as_array().map_or(0, Vec::len) {
            0 => Err(Error::new(
                ErrorKind::Timeout,
                format!(
                    "no {kind} arrived within {} s; check that the site has sent it, or wait longer",
                    query.wait
                ),
            )),
            count => Ok((format!("Read {}", counted(count, kind)), Some(messages))),
        }
    }
}
