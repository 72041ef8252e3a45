//! The key that a batch shares with its workers. Temporal cannot read what is sealed with it, and
//! nobody without it can give a worker a row.
//!
//! The SDK's payload codec is not used: a workflow whose payload it cannot decode hangs, where a
//! worker with the wrong key should say so.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use webtiller::{Error, ErrorKind, Result};
use webtiller_core::sys::random_bytes;

const VARIABLE: &str = "WEBTILLER_QUEUE_KEY";
const NONCE_BYTES: usize = 24;

pub(crate) struct QueueKey(XChaCha20Poly1305);

fn refused(message: String) -> Error {
    Error::new(ErrorKind::Temporal, message)
}

impl QueueKey {
    pub fn from_environment() -> Result<Self> {
        let bytes = BASE64_STANDARD.decode(std::env::var(VARIABLE).unwrap_or_default().trim());
        let cipher = bytes.ok().and_then(|bytes| XChaCha20Poly1305::new_from_slice(&bytes).ok());
        cipher.map(Self).ok_or_else(|| {
            refused(format!(
                "{VARIABLE} must hold 32 bytes in Base64; make a key with `openssl rand -base64 32`, and give the same one to the batch and its workers"
            ))
        })
    }

    /// It opens only under the same ticket, so it cannot be copied into another workflow.
    pub fn seal(&self, ticket: &str, content: &impl Serialize) -> Result<String> {
        let (nonce, plain) = (random_bytes::<NONCE_BYTES>()?, json!(content).to_string());
        let payload = Payload { msg: plain.as_bytes(), aad: ticket.as_bytes() };
        let sealed = self.0.encrypt(&nonce.into(), payload);
        let sealed = sealed.map_err(|_| refused("a row cannot be encrypted; shorten it".into()))?;
        Ok(BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
    }

    pub fn open<T: DeserializeOwned>(&self, ticket: &str, text: &str) -> Result<T> {
        let plain = BASE64_STANDARD.decode(text).ok().and_then(|bytes| {
            let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
            self.0.decrypt(&(*nonce).into(), Payload { msg, aad: ticket.as_bytes() }).ok()
        });
        let plain = plain.ok_or_else(|| {
            refused(format!(
                "the row does not open with this {VARIABLE}; give the same one to the batch and its workers"
            ))
        })?;
        serde_json::from_slice(&plain).map_err(|_| crate::other_release())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_opens_only_with_its_key_and_ticket() -> Result<()> {
        let [ours, theirs] =
            [1, 2].map(|byte| QueueKey(XChaCha20Poly1305::new(&[byte; 32].into())));
        let sealed = ours.seal("row-1", &"Ada")?;
        assert_eq!(ours.open::<String>("row-1", &sealed)?, "Ada");
        for (key, ticket, text) in
            [(&theirs, "row-1", &*sealed), (&ours, "row-2", &sealed), (&ours, "row-1", "")]
        {
            assert!(key.open::<String>(ticket, text).is_err());
        }
        Ok(())
    }
}
