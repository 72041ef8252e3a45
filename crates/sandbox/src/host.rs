//! The line to the host. The process ends when the line does.

use std::borrow::Cow;
use std::io::Write;

use monty_types::{
    ExcType, ExtFunctionResult, MontyException, MontyObject, PrintWriter, PrintWriterCallback,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::data;

/// What a call returns or raises.
pub type Outcome = Result<MontyObject, MontyException>;
/// The error is one that the cell cannot catch.
pub type Answer = Result<Outcome, MontyException>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Value(Value),
    Raise(String, String),
    Abort(String),
}

/// The host, for the length of one cell.
pub struct Host {
    unsent: String,
    room: usize,
}

impl Host {
    pub fn new(output_bytes: usize) -> Self {
        Self { unsent: String::new(), room: output_bytes }
    }

    pub fn printer(&mut self) -> PrintWriter<'_> {
        PrintWriter::Callback(self)
    }

    /// `request` is a function's name, its arguments, and its keywords.
    pub fn call(&mut self, request: Value) -> Answer {
        self.flush();
        send(&json!({"call": request}));
        match receive() {
            Reply::Value(value) => Ok(Ok(data::from_json(value))),
            Reply::Raise(kind, message) => {
                let kind = kind.parse().unwrap_or(ExcType::RuntimeError);
                Ok(Err(MontyException::new(kind, Some(message))))
            }
            Reply::Abort(reason) => Err(MontyException::new(ExcType::TimeoutError, Some(reason))),
        }
    }

    pub fn flush(&mut self) {
        if !self.unsent.is_empty() {
            send(&json!({"print": std::mem::take(&mut self.unsent)}));
        }
    }
}

impl PrintWriterCallback for Host {
    fn stdout_write(&mut self, text: Cow<'_, str>) -> Result<(), MontyException> {
        let kept = &text[..text.ceil_char_boundary(self.room)];
        self.room = self.room.saturating_sub(kept.len());
        self.unsent += kept;
        Ok(())
    }

    /// Each line is sent at once, so that it outlives a crash.
    fn stdout_push(&mut self, end: char) -> Result<(), MontyException> {
        self.stdout_write(end.to_string().into()).map(|()| self.flush())
    }
}

pub fn resumption(outcome: Outcome) -> ExtFunctionResult {
    outcome.map_or_else(ExtFunctionResult::Error, ExtFunctionResult::Return)
}

pub fn send(message: &Value) {
    if std::io::stdout().write_all(format!("{message}\n").as_bytes()).is_err() {
        std::process::exit(0);
    }
}

pub fn receive<T: DeserializeOwned>() -> T {
    let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    serde_json::from_str(&line).unwrap_or_else(|_| std::process::exit(0))
}
