//! Models for webtiller. It knows no browser.
//!
//! This crate is internal, and its interface may change in any release. Use `webtiller`.

mod decision;
#[cfg(feature = "embedded")]
pub mod embedded;
mod error;
mod http;

pub use decision::{Answer, Answers, Question, Questions};
pub use error::{Error, ErrorKind, Result};
