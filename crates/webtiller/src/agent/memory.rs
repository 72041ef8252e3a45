//! The history that the model reads: a bounded view of the trajectory.

use std::collections::VecDeque;
use std::fmt::Write;

use serde_json::json;
use webtiller_models::Meter;

use super::prompt::Sections;
use super::{AgentAction, AgentStep, Compaction};
use crate::{AgentSettings, ChatModel, ChatRequest, Detail, Message, Role, Step};
use webtiller_core::Mask;
use webtiller_core::text::{clipped, counted, one_line};

/// Whatever the settings say, the oldest steps go when the history is this much over the size at
/// which it would be compacted.
const SLACK_CHARS: usize = 80_000;
const MAX_THOUGHT_CHARS: usize = 4000;
const MAX_ERROR_CHARS: usize = 600;

#[derive(Default)]
pub(super) struct Memory {
    summary: Option<String>,
    omitted: usize,
    items: VecDeque<String>,
    steps_since_compaction: usize,
    last_memory: Option<String>,
}

impl Memory {
    /// Steps of the session from before this run.
    pub fn recall(&mut self, steps: &[Step], mask: &Mask, settings: &AgentSettings) {
        for step in steps {
            let item = match step {
                Step::Execute(result) => {
                    let mut action = json!(result.action);
                    if let Some(fields) = action.as_object_mut() {
                        fields.retain(|_, value| !value.is_null());
                    }
                    let result = Some((**result).clone().into());
                    outcome(&AgentAction { action, element: None, result, skipped: None })
                }
                Step::Act(result) => {
                    format!("\n- {} → {}", json!(result.instruction), result.message)
                }
                Step::Read(_) => "\n- read the page".to_owned(),
                Step::Agent(step) => step.actions.iter().map(outcome).collect(),
            };
            self.push(mask.redact(&format!("Before this task{item}")), settings);
        }
    }

    pub fn add(&mut self, step: &AgentStep, mask: &Mask, settings: &AgentSettings) {
        let mut item = format!("Step {}", step.number);
        let thoughts = &step.thoughts;
        // Models often repeat their memory word for word.
        let memory = thoughts.memory.as_ref().filter(|_| thoughts.memory != self.last_memory);
        for (label, thought) in [("Memory", memory), ("Goal", thoughts.next_goal.as_ref())] {
            if let Some(thought) = thought {
                let _ =
                    write!(item, "\n{label}: {}", clipped(&one_line(thought), MAX_THOUGHT_CHARS));
            }
        }
        self.last_memory.clone_from(&thoughts.memory);
        item.extend(step.actions.iter().map(outcome));
        if let Some(error) =
            step.error.as_ref().filter(|_| step.results().all(|result| result.error.is_none()))
        {
            let _ = write!(item, "\nFAILED: {}", clipped(&error.to_string(), MAX_ERROR_CHARS));
        }
        self.steps_since_compaction += usize::from(step.number > 0);
        self.push(mask.redact(&item), settings);
    }

    /// Adds a line to the newest step.
    pub fn amend(&mut self, line: &str) {
        if let Some(item) = self.items.back_mut() {
            let _ = write!(item, "\n{line}");
        }
    }

    fn push(&mut self, item: String, settings: &AgentSettings) {
        self.items.push_back(item);
        let most_chars = settings.message_compaction.trigger_char_count.saturating_add(SLACK_CHARS);
        let most_items = settings.max_history_items.unwrap_or(usize::MAX);
        let mut length: usize = self.items.iter().map(String::len).sum();
        while self.items.len() > most_items || (length > most_chars && self.items.len() > 1) {
            length -= self.items.pop_front().map_or(0, |item| item.len());
            self.omitted += 1;
        }
    }

    pub fn render(&self) -> String {
        self.render_first(self.items.len())
    }

    fn render_first(&self, count: usize) -> String {
        let summary =
            self.summary.iter().map(|summary| format!("Summary of earlier steps: {summary}"));
        let omitted = (self.omitted > 0)
            .then(|| format!("({} omitted)", counted(self.omitted, "earlier step")));
        let items = self.items.iter().take(count).cloned();
        summary.chain(omitted).chain(items).collect::<Vec<_>>().join("\n")
    }

    /// Summarises the older steps when it is time to. If that fails, the history stays as it is.
    pub async fn compact(
        &mut self,
        task: &str,
        settings: &Compaction,
        model: &dyn ChatModel,
        meter: &Meter,
    ) {
        let older = self.items.len().saturating_sub(settings.keep_last_items);
        let is_due =
            settings.enabled && self.steps_since_compaction >= settings.compact_every_n_steps;
        if !is_due || older == 0 || self.render().chars().count() < settings.trigger_char_count {
            return;
        }
        self.steps_since_compaction = 0;
        let system = include_str!("prompts/compact.txt")
            .replace("{max_chars}", &settings.summary_max_chars.to_string());
        let history =
            Sections::default().add("task", task).add("history", &self.render_first(older));
        let messages =
            [Message::new(Role::System, system), history.message(Vec::new(), Detail::Auto)];
        let reply = model.complete_metered(&ChatRequest::new(messages, None), meter).await;
        if let Some(reply) = reply.ok().filter(|reply| !reply.text.trim().is_empty()) {
            self.summary = Some(clipped(reply.text.trim(), settings.summary_max_chars));
            self.items.drain(..older);
            (self.omitted, self.last_memory) = (0, None);
        }
    }
}

/// Later lines of what a result quotes are indented, so that none can pass for a step.
fn outcome(action: &AgentAction) -> String {
    let outcome = match &action.result {
        None => format!("not run: {}", action.skipped.unwrap_or("the step ended before it")),
        Some(result) => match (&result.error, result.content.as_ref().filter(|_| !result.once)) {
            (Some(error), _) => format!("FAILED: {}", clipped(&error.to_string(), MAX_ERROR_CHARS)),
            _ if result.done.is_some() => "answered".to_owned(),
            (_, Some(content)) if result.message.is_empty() => content.clone(),
            (_, Some(content)) if !content.is_empty() => format!("{}: {content}", result.message),
            _ if result.message.is_empty() => "it ran".to_owned(),
            _ => result.message.clone(),
        },
    };
    format!("\n- {} → {}", action.summary(), outcome.replace('\n', "\n  "))
}
