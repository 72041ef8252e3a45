//! Reads one document from stdin, and answers `{"text": …}` or `{"fault": …}`.
//!
//! A fault completes the sentence "the file could not be read:".

mod annotations;
mod pdf;
mod word;

use std::io::{self, Read};
use std::time::Duration;

use serde_json::json;

use crate::{host, limit_memory};

pub const TIME_LIMIT: Duration = Duration::from_secs(60);
const MEMORY_BYTES: usize = 1 << 30;
const MAX_TEXT_BYTES: usize = 16 << 20;
const TOO_LONG: &str = "it has over 16 MiB of text";

type Outcome = Result<String, &'static str>;

pub fn serve() -> io::Result<()> {
    limit_memory(MEMORY_BYTES)?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    host::send(&match read(bytes) {
        Ok(text) => json!({"text": text}),
        Err(fault) => json!({"fault": fault}),
    });
    Ok(())
}

/// The process keeps its own time, so that it ends even if its host has been killed.
pub fn give_up() {
    host::send(&json!({"fault": "it takes over a minute to read"}));
}

fn read(bytes: Vec<u8>) -> Outcome {
    if bytes.starts_with(b"PK") {
        word::text(&bytes)
    } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        Err("it has a password, or is in the old format of Word (.doc)")
    } else if bytes.windows(5).take(1024).any(|start| start == b"%PDF-") {
        pdf::text(bytes)
    } else {
        Err("it is neither a PDF nor a Word file, whatever its name says")
    }
}
