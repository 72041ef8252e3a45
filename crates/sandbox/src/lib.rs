//! The child process that handles what cannot be trusted: a model's cells, and a site's documents.
//!
//! This crate is internal to webtiller. It is the whole of the process, whose host is at the other
//! end of stdin and stdout. Before it reads any input, it gives up everything but those two pipes.

pub mod confinement;
mod data;
mod document;
mod files;
mod host;
mod interpreter;
mod source;

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// The limit on memory holds only with this as the global allocator.
pub use monty_alloc::LimitedAllocator;
use serde_json::json;

const STACK_BYTES: usize = 64 << 20;

/// Does one job: `cells`, `document`, or `check`, which says how the process is confined.
///
/// It must be called while the process has one thread, since Landlock binds no thread that exists.
pub fn serve(job: &str) -> io::Result<()> {
    let landlock = confinement::landlock();
    let (job, (ended, end)) = (job.to_owned(), mpsc::channel());
    let patience = if job == "document" { document::TIME_LIMIT } else { Duration::MAX };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // Only now, because the filter allows no new thread.
        let seccomp = confinement::seccomp();
        let _ = ended.send(match job.as_str() {
            "cells" => interpreter::serve(),
            "document" => document::serve(),
            "check" => {
                host::send(&json!({"landlock": landlock, "seccomp": seccomp}));
                Ok(())
            }
            other => Err(io::Error::other(format!("the sandbox has no job {other}"))),
        });
    })?;
    match end.recv_timeout(patience) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => {
            document::give_up();
            Ok(())
        }
        Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("the sandbox crashed")),
    }
}

/// The allocator ends the process at this limit.
fn limit_memory(bytes: usize) -> io::Result<()> {
    monty_alloc::set_limit(Some(bytes), false).map_err(io::Error::other)
}
