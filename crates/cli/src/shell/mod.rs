//! The lasting session. A host process keeps it, and runs the commands that its clients pass on.
//!
//! The client sends one line of JSON, a [`Request`], and the host answers with a line for each
//! [`Reply`]. A client that goes away cancels its command.

pub mod client;
pub mod commands;
pub mod host;
pub mod summary;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use webtiller::internal::sys::LocalStream;

use serde::{Deserialize, Serialize};
use webtiller::internal::{create_private_folder, home, make_private};
use webtiller::{Error, ErrorKind, Result};

pub const DEFAULT_NAME: &str = "default";

/// `build` and `closes` must keep their form, so that any release can close another's session.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Request {
    build: String,
    closes: bool,
    arguments: Vec<OsString>,
    folder: OsString,
    /// The values of `--secret`.
    secrets: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Out(String),
    Err(String),
    /// An address to show the person.
    Browse(String),
    Exit(u8),
}

pub fn send(mut stream: &LocalStream, message: &impl Serialize) -> std::io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// Tells this program from the one that an upgrade has put in its place.
fn build() -> String {
    let written = std::env::current_exe().and_then(|path| path.metadata()?.modified());
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), written.ok())
}

pub fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|each| each.is_ascii_alphanumeric() || "-_".contains(each));
    let name = (is_plain && (1..=64).contains(&text.len())).then(|| text.to_owned());
    name.ok_or("a session's name has up to 64 letters, digits, - and _")
}

/// Makes the owner-only folder of the sockets current, since a socket's path must be short.
fn enter_folder() -> Result<PathBuf> {
    let folder = std::path::absolute(home().join("sessions")).map_err(unusable)?;
    create_private_folder(&folder).and_then(|()| make_private(&folder)).map_err(unusable)?;
    std::env::set_current_dir(&folder).map_err(unusable).map(|()| folder)
}

fn unusable(error: std::io::Error) -> Error {
    let message =
        format!("the lasting session cannot be reached ({error}); check WEBTILLER_HOME/sessions");
    Error::new(ErrorKind::File, message)
}
