//! Runs one cell, and serves its calls.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use webtiller_core::text::clipped;

use super::kernel::{End, Event, Kernel, MAX_OUTPUT_BYTES, Reply};
use super::{CodeSettings, Interpreter};
use crate::agent::model::is_fatal;
use crate::agent::run::Run;
use crate::commands::{Call, Toolbox};
use crate::control::Clock;
use crate::{AgentStep, Error, ErrorKind, Result, ToolResult};

pub(super) const OUT_OF_MEMORY: &str = "MemoryError: it ran out of memory";
/// How long an interpreter has to end a cell by itself, which keeps the variables.
const GRACE: Duration = Duration::from_secs(2);
/// A loop can make any number of calls. The step records the first of them, and the last.
const MAX_RECORDED_CALLS: usize = 1000;
const MAX_RECORDED_CHARS: usize = 1000;

pub(super) struct Execution<'a> {
    pub run: &'a mut Run,
    pub step: &'a mut AgentStep,
    pub settings: &'a CodeSettings,
    pub output: String,
    /// What ends the run, and not only the cell.
    pub fatal: Option<Error>,
    pub is_past_done: bool,
    /// For each id that it has used, a selector that outlasts the page.
    pub selectors: Vec<(String, String)>,
}

impl Execution<'_> {
    /// The error says why the kernel must be given up.
    pub async fn of(&mut self, code: &str, kernel: &mut Kernel) -> Result<End, String> {
        let mut clock = Clock::for_cell(&self.run.agent.control, self.settings.cell_timeout);
        // One long operation can outlast the sandbox's own limit.
        let mut patience = match self.settings.interpreter {
            Interpreter::Sandbox => {
                Duration::from_secs_f64(self.settings.cell_cpu_seconds() * 2.0) + GRACE
            }
            Interpreter::Cpython => Duration::from_secs_f64(self.settings.cell_timeout) + GRACE,
        };
        kernel.send(&json!({"run": code})).await;
        loop {
            let asked_at = Instant::now();
            let event =
                clock.timed("its own code", async { Ok(timeout(patience, kernel.next()).await) });
            let event = event.await.map_err(|error| self.halt(error))?;
            patience = patience.saturating_sub(asked_at.elapsed());
            match event.map_err(|_| "TimeoutError: it computed for too long")?? {
                Event::Print(text) => print(&mut self.output, &text),
                Event::Call(name, arguments, keywords) => {
                    match self.call(&name, arguments, keywords, &mut clock).await {
                        Ok(reply) => kernel.send(&reply).await,
                        Err(error) => return self.abort(error, kernel).await,
                    }
                }
                Event::End(end) if end.out_of_memory => return Err(OUT_OF_MEMORY.to_owned()),
                Event::End(end) => return Ok(end),
                _ => return Err("the interpreter spoke out of turn".to_owned()),
            }
        }
    }

    fn halt(&mut self, error: Error) -> String {
        let reason = error.to_string();
        self.fatal = Some(error).filter(is_fatal);
        reason
    }

    async fn abort(&mut self, error: Error, kernel: &mut Kernel) -> Result<End, String> {
        let (reason, deadline) = (self.halt(error), Instant::now() + GRACE);
        kernel.send(&Reply::Abort(reason.clone())).await;
        loop {
            match timeout_at(deadline, kernel.next()).await {
                Ok(Ok(Event::Print(text))) => print(&mut self.output, &text),
                Ok(Ok(Event::End(end))) => {
                    let error = end.error.or(Some(reason)).filter(|_| !self.is_past_done);
                    return Ok(End { error, ..end });
                }
                _ => return Err(reason),
            }
        }
    }

    /// Fails if the cell must not go on.
    async fn call(
        &mut self,
        name: &str,
        arguments: Vec<Value>,
        keywords: Map<String, Value>,
        clock: &mut Clock,
    ) -> Result<Reply> {
        clock.untimed(self.run.agent.control.proceed()).await?;
        if self.run.was_taken_over() && !name.starts_with('_') {
            self.run.note_a_mixed_step();
            let message = "a person has worked on the page, so the cell ends here; look again";
            return Err(Error::new(ErrorKind::Cell, message));
        }
        if ["extract", "act", "check"].contains(&name) {
            self.run.check_budget()?;
        }
        // What follows `if …: await done(…)` is written for the other case.
        if self.step.ending().is_some() && !name.starts_with('_') {
            self.is_past_done = true;
            return Err(Error::new(ErrorKind::Cell, "the cell has called `done`"));
        }
        let outcome = if name.starts_with('_') {
            let served = async { Ok(self.run.toolbox.serve_interpreter(name, &arguments).await) };
            clock.timed("a wait or a file", served).await?
        } else {
            match self.run.toolbox.function_call(name, arguments, keywords) {
                Ok(call) => self.invoke(&call, clock).await?,
                Err(error) => Err(error),
            }
        };
        reply(&self.run.toolbox, name, outcome)
    }

    /// The outer error ends the cell, and the inner one is raised in it.
    async fn invoke(&mut self, call: &Call, clock: &mut Clock) -> Result<Result<Value>> {
        let session = self.run.toolbox.session().clone();
        for id in call.ids().take(MAX_RECORDED_CALLS.saturating_sub(self.selectors.len())) {
            let selector = session.selector_for(id).await;
            self.selectors.extend(selector.map(|selector| (id.to_owned(), selector)));
        }
        let mut listed = self.run.list(call, None);
        let mut result = self.run.run_one(call, &listed, clock).await?;
        if !result.images.is_empty() {
            self.run.images = std::mem::take(&mut result.images);
        }
        if self.step.actions.len() > MAX_RECORDED_CALLS {
            self.step.actions.truncate(MAX_RECORDED_CALLS);
            // This step is not yet in the trajectory.
            session.note_gap(session.offset() + 1, "a cell made more calls than are recorded");
        }
        listed.action.as_object_mut().into_iter().flatten().for_each(|(_, value)| abridge(value));
        // The data stays in the cell's variables.
        let value = result.value.take().unwrap_or_else(|| result.answer().into());
        let outcome = result.error.clone().map_or(Ok(value), Err);
        if result.done.is_none() {
            let texts = result.content.iter_mut().chain([&mut result.message]);
            texts.for_each(|text| *text = clipped(text, MAX_RECORDED_CHARS));
        }
        listed.result = Some(ToolResult { once: false, ..result });
        self.step.actions.push(listed);
        Ok(outcome)
    }
}

pub(super) fn print(output: &mut String, text: &str) {
    if output.len() <= MAX_OUTPUT_BYTES {
        *output += text;
        if output.len() > MAX_OUTPUT_BYTES {
            output.truncate(output.floor_char_boundary(MAX_OUTPUT_BYTES));
            *output += "…\n(the output is cut at 1 MiB)";
        }
    }
}

/// What a cell gets of a call, masked. It fails if the error ends more than the cell.
pub(super) fn reply(toolbox: &Toolbox, name: &str, outcome: Result<Value>) -> Result<Reply> {
    let error = match toolbox.mask().redact_result(outcome) {
        Ok(value) => return Ok(Reply::Value(value)),
        Err(error) => error,
    };
    let is_of_a_file = error.kind() == ErrorKind::File && name.starts_with('_');
    let exception = match error.to_string() {
        _ if is_fatal(&error) => return Err(error),
        said if is_of_a_file && said.starts_with("there is no file") => "FileNotFoundError",
        _ if is_of_a_file => "PermissionError",
        _ => "RuntimeError",
    };
    Ok(Reply::Raise(exception, error.to_string()))
}

fn abridge(value: &mut Value) {
    let text = value.to_string();
    if text.len() > MAX_RECORDED_CHARS && !value.is_string() {
        *value = clipped(&text, MAX_RECORDED_CHARS).into();
    }
}
