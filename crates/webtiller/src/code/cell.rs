//! Runs one cell, and serves its calls.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::functions::{Invocation, value_of};
use super::kernel::{End, Event, Kernel, MAX_OUTPUT_BYTES, Reply};
use super::{CodeSettings, Interpreter};
use crate::agent::control::Clock;
use crate::agent::model::is_fatal;
use crate::agent::run::Run;
use crate::session::{ELEMENT_TIMEOUT, on_page};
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
        let mut clock = Clock::for_cell(self.run.control(), self.settings.cell_timeout);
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
                Event::Print(text) => self.print(&text),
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

    fn print(&mut self, text: &str) {
        if self.output.len() <= MAX_OUTPUT_BYTES {
            self.output += text;
            if self.output.len() > MAX_OUTPUT_BYTES {
                self.output.truncate(self.output.floor_char_boundary(MAX_OUTPUT_BYTES));
                self.output += "…\n(the output is cut at 1 MiB)";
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
                Ok(Ok(Event::Print(text))) => self.print(&text),
                Ok(Ok(Event::End(end))) => {
                    return Ok(End {
                        error: end.error.or(Some(reason)).filter(|_| !self.is_past_done),
                        ..end
                    });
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
        clock.untimed(self.run.control().proceed()).await?;
        if ["extract", "act", "check"].contains(&name) {
            self.run.check_budget()?;
        }
        // What follows `if …: await done(…)` is written for the other case.
        if self.step.ending().is_some() && !name.starts_with('_') {
            self.is_past_done = true;
            return Err(Error::new(ErrorKind::Cell, "the cell has called `done`"));
        }
        let result = match self.run.toolbox.invocation(name, arguments, keywords) {
            Ok(invocation) => self.invoke(&invocation, clock).await?,
            Err(error) => ToolResult::failed(error),
        };
        if !result.images.is_empty() {
            self.run.images.clone_from(&result.images);
        }
        let mask = self.run.toolbox.mask();
        let Some(error) = result.error else {
            let mut value = value_of(&result);
            mask.json(&mut value);
            return Ok(Reply::Value(value));
        };
        let exception = match error.kind() {
            _ if is_fatal(&error) => return Err(error),
            ErrorKind::File
                if name.starts_with('_') && error.to_string().starts_with("there is no file") =>
            {
                "FileNotFoundError"
            }
            ErrorKind::File if name.starts_with('_') => "PermissionError",
            _ => "RuntimeError",
        };
        Ok(Reply::Raise(exception, mask.text(&error.to_string())))
    }

    async fn invoke(&mut self, invocation: &Invocation, clock: &mut Clock) -> Result<ToolResult> {
        let (Invocation::Tool(call) | Invocation::Own(call)) = invocation;
        let run = &*self.run;
        let own = async {
            Ok(Box::pin(run.toolbox.run_own(call, run.supervisor()))
                .await
                .unwrap_or_else(ToolResult::failed))
        };
        if call.name.starts_with('_') {
            return clock.timed("a wait or a file", own).await;
        }
        for id in ["id", "target_id"]
            .iter()
            .filter_map(|field| call.arguments[field].as_str())
            .filter(|_| call.is_built_in)
        {
            let selector = on_page!(run.toolbox.session, "observe", ELEMENT_TIMEOUT, |page| page
                .selector_for(id));
            self.selectors.extend(
                selector
                    .ok()
                    .filter(|_| self.selectors.len() < MAX_RECORDED_CALLS)
                    .map(|selector| (id.to_owned(), selector)),
            );
        }
        let mut listed = run.list(call, None);
        let result = match invocation {
            Invocation::Tool(_) => run.run_one(call, &listed, clock).await?,
            // Each action that it chooses is approved by itself.
            Invocation::Own(_) if call.name == "act" => clock.timed(&call.name, own).await?,
            Invocation::Own(_) => match run.objection(&listed, clock).await? {
                Some(refusal) => refusal,
                None => clock.timed(&call.name, own).await?,
            },
        };
        let actions = &mut self.step.actions;
        if actions.len() > MAX_RECORDED_CALLS {
            actions.truncate(MAX_RECORDED_CALLS);
            self.run.toolbox.session.note_gap_in_step("a cell made more calls than are recorded");
        }
        let arguments = listed.action.as_object_mut().into_iter().flatten();
        arguments.for_each(|(_, value)| abridge(value));
        listed.result = Some(self.recorded(&result));
        self.step.actions.push(listed);
        Ok(result)
    }

    /// The data stays in the cell's variables.
    fn recorded(&self, result: &ToolResult) -> ToolResult {
        let mask = self.run.toolbox.session.0.boundary.secrets();
        let limit = if result.done.is_some() { usize::MAX } else { MAX_RECORDED_CHARS };
        let brief = |text: &String| crate::text::clipped(&mask.text(text), limit);
        ToolResult {
            message: brief(&result.message),
            content: result.content.as_ref().map(brief),
            error: result.error.clone().map(|error| mask.error(error)),
            done: result.done,
            attachments: result.attachments.clone(),
            metadata: result.metadata.clone(),
            execution: result.execution.clone(),
            ..ToolResult::default()
        }
    }
}

fn abridge(value: &mut Value) {
    let text = value.to_string();
    if text.len() > MAX_RECORDED_CHARS && !value.is_string() {
        *value = crate::text::clipped(&text, MAX_RECORDED_CHARS).into();
    }
}
