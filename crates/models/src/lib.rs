//! Models for webtiller: chat providers, the Jev endpoint, the model hub, usage and prices.
//! It knows no browser.
//!
//! This crate is internal. Only what `webtiller` exports of it is promised, and the rest is hidden.

pub mod chat;
mod decision;
mod failure;
mod http;
#[doc(hidden)]
pub mod hub;
pub mod jev;
mod prices;
mod usage;

pub use decision::{Answer, Answers, Question, Questions};
pub use usage::{Price, Tokens, Usage};
use webtiller_core::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use {http::builder as http_client, http::install_tls, usage::Meter};

/// An environment variable. An empty one counts as unset.
#[doc(hidden)]
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn missing_key(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::MissingApiKey, message)
}

/// What is not a list has none.
fn items(json: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    json.as_array().into_iter().flatten()
}
