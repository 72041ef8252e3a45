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
mod signals;
mod temporal;
mod terminal;
mod vault;

use std::process::ExitCode;

use arguments::Arguments;
use clap::Parser;
use output::Output;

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
