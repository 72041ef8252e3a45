//! The child process that runs cells: `crates/sandbox`, or `cpython.py`.
//!
//! Each side writes one JSON value a line. The child says [`Event::Ready`] and is sent its limits.
//! Then it takes `{"run": code}`, during which it prints and calls until [`Event::End`], or
//! `{"variable": name}`. Each call gets a [`Reply`].

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};

use super::{CodeSettings, Interpreter};
use crate::commands::Toolbox;
use crate::{Error, ErrorKind, Result, sandbox};
use webtiller_core::sys::create_private_folder;

pub(super) const MAX_OUTPUT_BYTES: usize = 1 << 20;
const MAX_MESSAGE_BYTES: u64 = 128 << 20;
/// For whatever is not a cell.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Event {
    /// With the sandbox's version.
    Ready(Option<String>),
    Print(String),
    Call(String, Vec<Value>, Map<String, Value>),
    End(End),
    Variable(Value),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct End {
    pub error: Option<String>,
    pub out_of_memory: bool,
    /// The type and size of each.
    pub variables: IndexMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply {
    Value(Value),
    /// The name of a built-in exception, and its message.
    Raise(&'static str, String),
    /// Ends the cell, whatever it catches.
    Abort(String),
}

/// Dropping it kills the process.
pub(super) struct Kernel {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// A message that a timeout has cut in two is finished by the next read.
    line: Vec<u8>,
}

impl Kernel {
    /// With the toolbox's functions defined. It also gives the names that this has bound.
    pub async fn start(settings: &CodeSettings, toolbox: &Toolbox) -> Result<(Self, Vec<String>)> {
        let mut kernel = Self::spawn(settings, toolbox.files().folder()).await?;
        kernel.send(&json!({"run": toolbox.prelude()})).await;
        let fault = match tokio::time::timeout(TIMEOUT, kernel.next()).await {
            Ok(Ok(Event::End(End { error: None, variables, .. }))) => {
                return Ok((kernel, variables.into_keys().collect()));
            }
            Ok(Ok(Event::End(End { error: Some(fault), .. })) | Err(fault)) => fault,
            _ => "it did not answer".to_owned(),
        };
        let message = format!(
            "the interpreter did not start ({fault}); check that no tool has the name of a Python keyword"
        );
        Err(Error::new(ErrorKind::Interpreter, message))
    }

    /// CPython works in `folder`.
    async fn spawn(settings: &CodeSettings, folder: &Path) -> Result<Self> {
        let program = settings.program();
        let mut command = match settings.interpreter {
            Interpreter::Sandbox => sandbox::command(program, "cells"),
            Interpreter::Cpython => {
                create_private_folder(folder)
                    .map_err(|error| Error::file(folder, "made", error))?;
                let mut command = sandbox::piped(program);
                command.args(["-c", include_str!("cpython.py")]).current_dir(folder);
                command
            }
        };
        let unusable = |cause: &dyn std::fmt::Display| {
            let message = format!(
                "{} cannot run cells ({cause}); install it, or name it with `executable`",
                program.display()
            );
            Error::new(ErrorKind::Interpreter, message)
        };
        let mut child = command.spawn().map_err(|error| unusable(&error))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| unusable(&"it has no pipes"))?;
        let mut kernel = Self { child, input, output: BufReader::new(output), line: Vec::new() };
        match tokio::time::timeout(TIMEOUT, kernel.next()).await {
            Ok(Ok(Event::Ready(Some(version)))) if version != env!("CARGO_PKG_VERSION") => {
                return Err(unusable(&format!("it is of version {version}")));
            }
            Ok(Ok(Event::Ready(_))) => {}
            _ => return Err(unusable(&"it did not answer")),
        }
        let limits = json!({
            "cpu_seconds": settings.cell_cpu_seconds(),
            "memory_bytes": settings.cell_memory_mb() << 20,
            // One more shows that there was more.
            "output_bytes": MAX_OUTPUT_BYTES + 1,
        });
        kernel.send(&limits).await;
        Ok(kernel)
    }

    pub async fn variable(&mut self, name: &str) -> Result<Value> {
        self.send(&json!({"variable": name})).await;
        match tokio::time::timeout(TIMEOUT, self.next()).await {
            Ok(Ok(Event::Variable(value))) => Ok(value),
            _ => Err(Error::new(
                ErrorKind::Cell,
                format!("{name} is too large for the namespace; have such data written to a file"),
            )),
        }
    }

    /// If the child has gone, the next read says so.
    pub async fn send(&mut self, message: &impl Serialize) {
        let _ = self.input.write_all(format!("{}\n", json!(message)).as_bytes()).await;
    }

    /// The error says why the child is of no more use.
    pub async fn next(&mut self) -> Result<Event, String> {
        let room = MAX_MESSAGE_BYTES - self.line.len() as u64;
        let _ = (&mut self.output).take(room).read_until(b'\n', &mut self.line).await;
        let line = std::mem::take(&mut self.line);
        if line.ends_with(b"\n") {
            let garbled = |_| "the interpreter sent data that cannot be read".to_owned();
            return serde_json::from_slice(&line).map_err(garbled);
        }
        if line.len() as u64 == MAX_MESSAGE_BYTES {
            return Err("it handed over more than 128 MiB at once".to_owned());
        }
        Err(match self.child.wait().await {
            Ok(status) if status.code() == Some(sandbox::OUT_OF_MEMORY) => {
                super::cell::OUT_OF_MEMORY.to_owned()
            }
            Ok(status) => format!("the interpreter crashed ({status})"),
            Err(error) => format!("the interpreter crashed ({error})"),
        })
    }
}
