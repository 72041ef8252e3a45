use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use webtiller::internal::sys::LocalStream;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::prelude::*;
use webtiller::{ActResult, Error, ErrorKind, Operation, Result};

use crate::shell::{Reply, send, summary};
use crate::{BAD_USAGE, TASK_FAILED};

/// In a lasting session's host, the client whose turn it is.
static CLIENT: Mutex<Option<Arc<LocalStream>>> = Mutex::new(None);
static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    /// As for a lasting session, whose reader is often a model.
    pub is_brief: bool,
}

pub struct Printing;

/// Sends all output and the log there, until the result is dropped.
pub fn print_to(client: Arc<LocalStream>, verbose: bool) -> Printing {
    IS_VERBOSE.store(verbose, Ordering::Relaxed);
    *CLIENT.lock() = Some(client);
    Printing
}

impl Drop for Printing {
    fn drop(&mut self) {
        CLIENT.lock().take();
    }
}

fn print(reply: Reply) {
    // A reader such as `head` may have gone, which is no fault of the task.
    let _ = match (CLIENT.lock().as_ref(), &reply) {
        (Some(client), _) => send(client, &reply),
        (None, Reply::Out(text)) => std::io::stdout().write_all(text.as_bytes()),
        (None, Reply::Err(text)) => std::io::stderr().write_all(text.as_bytes()),
        (None, _) => Ok(()),
    };
}

struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        print(Reply::Err(String::from_utf8_lossy(line).into_owned()));
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn start_log(verbose: bool) {
    IS_VERBOSE.store(verbose, Ordering::Relaxed);
    // Other crates' events have passed no mask.
    let ours = dynamic_filter_fn(|event, _| {
        let most = if IS_VERBOSE.load(Ordering::Relaxed) { Level::DEBUG } else { Level::WARN };
        event.target().starts_with("webtiller") && *event.level() <= most
    });
    let lines =
        tracing_subscriber::fmt::layer().with_writer(|| Log).without_time().with_target(false);
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();
}

pub fn unwritten(path: &Path, error: std::io::Error) -> Error {
    Error::new(
        ErrorKind::File,
        format!("{} cannot be written ({error}); check its folder", path.display()),
    )
}

impl Output {
    pub fn result(self, value: &impl Serialize, text: &str) {
        let line = if self.json { json!(value).to_string() } else { printable(text) };
        print(Reply::Out(line + "\n"));
    }

    /// Prints the error, if there is one.
    pub fn status_of(self, outcome: Result<u8>) -> u8 {
        outcome.unwrap_or_else(|error| {
            if self.json {
                self.result(&json!({"error": error}), "");
            }
            self.progress(&format!("error: {error}"));
            if error.is_usage() { BAD_USAGE } else { TASK_FAILED }
        })
    }

    pub fn step(self, result: &ActResult) {
        if self.is_brief && !self.json {
            let text = summary::of_step(result);
            if !text.is_empty() {
                self.result(result, &text);
            }
            return;
        }
        let verdict = match (&result.error, json!(result.status).as_str()) {
            (Some(_), Some("executed")) => "failed".to_owned(),
            (_, status) => status.unwrap_or_default().to_owned(),
        };
        let operation = result.operation.map(|operation| operation.label()).unwrap_or_default();
        let element = result
            .element
            .as_ref()
            .map(|element| format!(" {} {:?}", element.id, element.name))
            .unwrap_or_default();
        let value = result.value.as_ref().map(|value| format!(" = {value:?}")).unwrap_or_default();
        let confidence = result
            .confidence
            .filter(|_| result.operation != Some(Operation::Blocked))
            .map(|confidence| format!("confidence {confidence:.2}, "))
            .unwrap_or_default();
        // An error tells its own evidence.
        let taken = result.execution.iter().filter(|done| done.error.is_none());
        let remarks = taken.flat_map(|done| {
            let dialogs = done
                .dialogs
                .iter()
                .map(|dialog| format!("; the {} said {:?}", dialog.kind, dialog.message));
            dialogs.chain((!done.evidence().is_empty()).then(|| format!("; {}", done.evidence())))
        });
        let evidence: String = remarks.collect();
        self.result(
            result,
            &format!(
                "{verdict:<8} {operation}{element}{value} ({confidence}{:.0} ms){evidence}",
                result.timings.total()
            ),
        );
    }

    pub fn progress(self, text: &str) {
        print(Reply::Err(printable(text) + "\n"));
    }
}

/// A page's text must not drive the terminal.
fn printable(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    text.replace(|each: char| each.is_control() && !matches!(each, '\n' | '\t'), "\u{fffd}")
}
