//! Runs a CodeAgent's cells in Monty, an interpreter that can reach nothing but its host.
//!
//! `code/kernel.rs` of the library describes what the two say.

use std::collections::BTreeSet;
use std::time::Duration;

use monty::{MontyRepl, ReplProgress, ReplStartError};
use monty_types::{
    CompileOptions, ExcType, ExtFunctionResult, MontyException, MontyObject, NameLookupResult,
    PrintWriter, ResourceLimits, ResourceTracker, StackFrame,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::{self, Host};
use crate::source::Cell;
use crate::{data, files, limit_memory};

const COPIES: usize = 4;
const HOST_FUNCTION: &str = "_host";

#[derive(Deserialize)]
struct Limits {
    cpu_seconds: f64,
    memory_bytes: usize,
    output_bytes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Run(String),
    Variable(String),
}

struct Interpreter {
    repl: MontyRepl,
    /// Monty has no `globals()`, so these are gathered from the source.
    names: BTreeSet<String>,
}

/// Serves the host until it closes stdin.
pub fn serve() -> std::io::Result<()> {
    host::send(&json!({"ready": env!("CARGO_PKG_VERSION")}));
    let limits: Limits = host::receive();
    limit_memory(limits.memory_bytes)?;
    // The allocator alone keeps the limit on memory, by ending the process.
    let tracker = ResourceTracker::new(ResourceLimits::default());
    let mut repl = MontyRepl::new("cell", tracker, CompileOptions::default());
    repl.feed_run(include_str!("modules.py"), Vec::new(), PrintWriter::Disabled)
        .map_err(std::io::Error::other)?;
    let mut interpreter = Interpreter { repl, names: BTreeSet::new() };
    let allowance = Duration::from_secs_f64(limits.cpu_seconds);
    loop {
        let order = host::receive();
        interpreter.repl.tracker_mut().set_max_duration(allowance);
        match order {
            Order::Variable(name) => {
                // A copy and its JSON take several times the room.
                limit_memory(limits.memory_bytes * COPIES)?;
                host::send(&json!({"variable": interpreter.evaluate(&name)}));
                limit_memory(limits.memory_bytes)?;
            }
            Order::Run(code) => {
                let mut host = Host::new(limits.output_bytes);
                let error;
                (interpreter, error) = interpreter.run(&code, &mut host);
                host.flush();
                interpreter.repl.tracker_mut().set_max_duration(allowance);
                let end = json!({
                    "error": error.as_ref().map(traceback),
                    "out_of_memory": error.is_some_and(|error| error.exc_type() == ExcType::MemoryError),
                    "variables": interpreter.variables(),
                });
                host::send(&json!({"end": end}));
            }
        }
    }
}

/// Monty numbers its inputs, and most of those are our own.
fn traceback(error: &MontyException) -> String {
    let rename = |text: String, frame: &StackFrame| text.replace(&frame.filename, "<cell>");
    error.traceback().iter().fold(error.to_string(), rename)
}

impl Interpreter {
    fn run(mut self, code: &str, host: &mut Host) -> (Self, Option<MontyException>) {
        let cell = Cell::read(code, self.names.clone());
        self.names.extend(cell.assigned);
        let mut progress = self.repl.feed_start(&cell.code, Vec::new(), host.printer());
        let (repl, error) = loop {
            progress = match progress.map_err(|failure| *failure) {
                Err(ReplStartError { repl, error }) => break (repl, Some(error)),
                Ok(ReplProgress::Complete { repl, .. }) => break (repl, None),
                Ok(ReplProgress::NameLookup(lookup)) => {
                    lookup.resume(NameLookupResult::Undefined, host.printer())
                }
                Ok(ReplProgress::FunctionCall(call)) if call.function_name != HOST_FUNCTION => {
                    let unknown = ExtFunctionResult::NotFound(call.function_name.clone());
                    call.resume(unknown, host.printer())
                }
                Ok(ReplProgress::FunctionCall(mut call)) => {
                    let request = data::to_json(MontyObject::List(std::mem::take(&mut call.args)));
                    let too_deep = || {
                        let message = format!(
                            "the data is nested over {} levels deep; flatten it",
                            data::MAX_DEPTH
                        );
                        Ok(Err(MontyException::runtime_error(message)))
                    };
                    match if data::is_cut(&request) { too_deep() } else { host.call(request) } {
                        Ok(outcome) => call.resume(host::resumption(outcome), host.printer()),
                        Err(abort) => call.abort(abort, host.printer()),
                    }
                }
                Ok(ReplProgress::OsCall(call)) => match files::serve(&call.function_call, host) {
                    Ok(outcome) => call.resume(host::resumption(outcome), host.printer()),
                    Err(abort) => call.abort(abort, host.printer()),
                },
                Ok(ReplProgress::ResolveFutures(waiting)) => {
                    let error = MontyException::runtime_error("the cell waits for nothing");
                    waiting.abort(error, host.printer())
                }
            };
        };
        (Self { repl, ..self }, error)
    }

    fn evaluate(&mut self, expression: &str) -> Option<Value> {
        self.repl.feed_run(expression, Vec::new(), PrintWriter::Disabled).ok().map(data::to_json)
    }

    /// The type and size of each name that is bound.
    fn variables(&mut self) -> Value {
        let names = self.names.clone().into_iter().filter(|name| !name.starts_with('_'));
        names
            .filter_map(|name| {
                self.evaluate(&format!("_summary({name})")).map(|summary| (name, summary))
            })
            .collect()
    }
}
