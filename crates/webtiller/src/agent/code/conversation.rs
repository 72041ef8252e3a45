//! What the model of a CodeAgent reads: its own replies and their output, then the page.

use std::collections::VecDeque;

use super::{CodeSettings, Interpreter};
use crate::agent::prompt::{PAGE_GUIDE, Sections};
use crate::commands::Toolbox;
use crate::{AgentAction, Detail, Message, Role};
use webtiller_core::text::{clipped, counted, one_line};

const MAX_SHOWN_CHARS: usize = 10_000;
const MAX_CONVERSATION_CHARS: usize = 120_000;
const MAX_SHOWN_CALLS: usize = 8;

/// All of it is masked for a model.
#[derive(Default)]
pub(super) struct Conversation {
    omitted: usize,
    /// A reply, and what came of it.
    turns: VecDeque<(String, String)>,
}

impl Conversation {
    pub fn add(&mut self, reply: &str, outcome: String) {
        let reply = if reply.trim().is_empty() { "(no reply)" } else { reply };
        self.turns.push_back((ends(reply), outcome));
        let size = |turns: &VecDeque<(String, String)>| {
            turns.iter().map(|(reply, outcome)| reply.len() + outcome.len()).sum::<usize>()
        };
        while size(&self.turns) > MAX_CONVERSATION_CHARS && self.turns.len() > 1 {
            self.turns.pop_front();
            self.omitted += 1;
        }
    }

    /// Adds to what came of the newest reply.
    pub fn amend(&mut self, line: &str) {
        self.turns.back_mut().into_iter().for_each(|(_, outcome)| *outcome += &format!("\n{line}"));
    }

    /// `opening` begins the first message, and `state` ends the last.
    pub fn messages(
        &self,
        opening: Sections,
        state: Sections,
        images: Vec<String>,
    ) -> Vec<Message> {
        let omitted = (self.omitted > 0)
            .then(|| format!("({} omitted)", counted(self.omitted, "earlier step")));
        let mut pending = opening.add("history", &omitted.unwrap_or_default());
        let mut messages = Vec::new();
        for (reply, outcome) in &self.turns {
            messages.push(pending.message(Vec::new(), Detail::Auto));
            messages.push(Message::new(Role::Assistant, reply));
            pending = Sections::default().add("output", outcome);
        }
        messages.push(pending.then(state).message(images, Detail::Auto));
        messages
    }

    /// For the judge.
    pub fn transcript(&self) -> String {
        let turn = |(reply, outcome): &(String, String)| {
            format!("The agent wrote:\n{reply}\nWhat came of it:\n{outcome}")
        };
        self.turns.iter().map(turn).collect::<Vec<_>>().join("\n\n")
    }
}

pub(super) fn system(toolbox: &Toolbox, settings: &CodeSettings) -> String {
    let python = match settings.interpreter {
        Interpreter::Sandbox => include_str!("prompts/sandbox.txt")
            .replace("{cpu}", &settings.cell_cpu_seconds().to_string()),
        Interpreter::Cpython => include_str!("prompts/cpython.txt").to_owned(),
    };
    let functions = toolbox.signatures();
    let usual =
        include_str!("prompts/system.txt").replace("{timeout}", &settings.cell_timeout.to_string());
    let more = settings.extend_system_message.as_deref().unwrap_or_default();
    format!("{usual}{functions}\n{python}\n{PAGE_GUIDE}\n{more}").trim_end().to_owned()
}

/// What the model is told of one cell.
pub(super) fn outcome(
    number: usize,
    calls: &[AgentAction],
    output: &str,
    error: Option<&str>,
) -> String {
    let said = |call: &AgentAction| {
        let result = call.result.as_ref()?;
        let name = call.action["type"].as_str().unwrap_or_default();
        let is_summed_up = result.content.is_some() && !result.message.is_empty();
        let said = match &result.error {
            _ if is_summed_up && name != "evaluate_js" => result.message.clone(),
            Some(error) => format!("FAILED: {error}"),
            None => result.answer().to_owned(),
        };
        (!said.is_empty()).then(|| format!("- {name} → {}", clipped(&one_line(&said), 200)))
    };
    let mut lines: Vec<_> = calls.iter().filter_map(said).collect();
    if lines.len() > MAX_SHOWN_CALLS {
        let (kept, skipped) = (MAX_SHOWN_CALLS / 2, lines.len() - MAX_SHOWN_CALLS);
        lines.splice(kept..kept + skipped, [format!("- ({skipped} more)")]);
    }
    lines.insert(0, format!("Cell {number} {}", if error.is_some() { "failed" } else { "ran" }));
    lines.extend(
        (!output.trim().is_empty()).then(|| format!("Printed:\n{}", ends(output.trim_end()))),
    );
    lines.extend(error.map(ends));
    lines.join("\n")
}

/// The start and the end of a long text, since a count or an error often comes last.
fn ends(text: &str) -> String {
    if text.len() <= MAX_SHOWN_CHARS {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(MAX_SHOWN_CHARS * 3 / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_SHOWN_CHARS / 4)..];
    format!("{head}…\n(the middle is left out)\n…{tail}")
}
