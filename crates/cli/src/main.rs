//! The `webtiller` command. Results go to stdout, and progress and errors to stderr.

mod arguments;
mod batch;
mod browser;
mod code;
mod commands;
mod output;
mod persona;
mod replay;
mod run;
mod serve;
mod temporal;
mod terminal;
mod vault;

use std::process::ExitCode;

use arguments::Arguments;
use clap::Parser;
use output::Output;
use tokio::signal::unix::{SignalKind, signal};
use webtiller::{Error, ErrorKind, Result};

const TASK_FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

#[global_allocator]
static ALLOCATOR: webtiller_sandbox::LimitedAllocator = webtiller_sandbox::LimitedAllocator;

#[tokio::main]
async fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let output = Output { json };
    match commands::run(command, output).await {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            output.error(&error);
            ExitCode::from(if error.is_usage() { BAD_USAGE } else { TASK_FAILED })
        }
    }
}

/// Ends at SIGTERM or Ctrl-C, which from now on no longer end the process.
fn termination() -> Result<impl Future<Output = ()>> {
    let watch = |kind| {
        signal(kind).map_err(|error| Error::new(ErrorKind::InvalidArgument, error.to_string()))
    };
    let (mut terminated, mut interrupted) =
        (watch(SignalKind::terminate())?, watch(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminated.recv() => {}, _ = interrupted.recv() => {} }
    })
}
