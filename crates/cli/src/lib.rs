//! The `webtiller` command. Results go to stdout, and progress and errors to stderr.
//!
//! It is a library only so that the Python package can share it. Nothing here is promised.
#![allow(rustdoc::all, reason = "its comments are the command's help, which is plain text")]

mod arguments;
mod batch;
mod browser;
mod code;
mod commands;
mod fields;
mod login;
mod output;
mod persona;
mod record;
mod replay;
mod run;
mod serve;
mod shell;
mod signals;
mod temporal;
mod terminal;
mod test;
mod vault;

use arguments::{Arguments, Command};
use clap::Parser;
use output::Output;

const TASK_FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

#[global_allocator]
static ALLOCATOR: webtiller_sandbox::LimitedAllocator = webtiller_sandbox::LimitedAllocator;

/// Carries out the process's arguments, and returns its exit status.
pub fn main() -> u8 {
    let mut arguments = Arguments::parse();
    // Before the runtime starts, whose threads would escape its confinement.
    if let Command::Sandbox { job } = &arguments.command {
        return webtiller_sandbox::serve(job).map_or(TASK_FAILED, |()| 0);
    }
    let output = Output { json: arguments.json, is_brief: false };
    let outcome = arguments.lasting_session().and_then(|name| match name {
        Some(name) => shell::client::pass_on(&mut arguments.command, &name),
        None => run(arguments, output),
    });
    output.status_of(outcome)
}

#[tokio::main]
async fn run(arguments: Arguments, output: Output) -> webtiller::Result<u8> {
    std::env::current_exe().into_iter().for_each(webtiller::internal::name_binary);
    output::start_log(arguments.verbose);
    commands::run(arguments.command, output).await
}
