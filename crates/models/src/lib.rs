//! Models for webtiller: chat providers, the Jev endpoint, embedded inference, usage and prices.
//! It knows no browser.
//!
//! This crate is internal, and its interface may change in any release. Use `webtiller`.

pub mod chat;
mod decision;
#[cfg(feature = "embedded")]
pub mod embedded;
mod error;
mod failure;
mod http;
pub mod jev;
mod usage;

pub use decision::{Answer, Answers, Question, Questions};
pub use error::{Error, ErrorKind, Result};
pub use http::{builder as http_client, install_tls};
pub use usage::{Meter, Price, Tokens, Usage};

/// An environment variable. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
