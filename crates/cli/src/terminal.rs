//! Shows a run's progress on stderr, and asks the person on stdin.

use std::io::IsTerminal;

use serde_json::Value;
use webtiller::{
    AgentStep, Approval, Cell, CellStatus, Element, ErrorKind, Result, Supervisor, async_trait,
};

use crate::output::Output;

const MAX_OUTPUT_LINES: usize = 20;

pub struct Terminal {
    pub output: Output,
    pub confirms: bool,
    /// Cells say what a step did, so its actions are left out.
    pub shows_cells: bool,
}

impl Terminal {
    async fn ask(&self, question: &str) -> String {
        self.output.progress(question);
        next_line().await.unwrap_or_default()
    }
}

#[async_trait]
impl Supervisor for Terminal {
    async fn step_ended(&self, step: &AgentStep) -> Result<()> {
        if self.shows_cells {
            let unsaid = step.error.iter().filter(|error| error.kind() != ErrorKind::Cell);
            unsaid
                .for_each(|error| self.output.progress(&format!("step {}: {error}", step.number)));
            return Ok(());
        }
        let goal = step.thoughts.next_goal.as_deref().unwrap_or_default();
        let mut lines = vec![format!("step {} ({:.1} s) {goal}", step.number, step.seconds)];
        for action in &step.actions {
            let verdict = match &action.result {
                Some(result) if result.error.is_some() => "failed",
                Some(_) => "ok",
                None => "skipped",
            };
            lines.push(format!("  {verdict:<7} {}", action.summary()));
        }
        lines.extend(step.error.iter().map(|error| format!("  {error}")));
        self.output.progress(&lines.join("\n"));
        Ok(())
    }

    async fn cell_changed(&self, cell: &Cell) -> Result<()> {
        if cell.status == CellStatus::Running {
            let number = cell.execution_count.unwrap_or_default();
            self.output
                .progress(&format!("In [{number}]:\n    {}", cell.source.replace('\n', "\n    ")));
        }
        for text in cell.output.iter().chain(&cell.error) {
            let more = (text.lines().count() > MAX_OUTPUT_LINES).then_some("…");
            let lines: Vec<_> = text.lines().take(MAX_OUTPUT_LINES).chain(more).collect();
            self.output.progress(&lines.join("\n"));
        }
        Ok(())
    }

    async fn approve(&self, action: &Value, element: Option<&Element>) -> Result<Approval> {
        if !self.confirms {
            return Ok(Approval::Granted);
        }
        let target = element.map(|element| format!(" on {:?}", element.name)).unwrap_or_default();
        let answer =
            self.ask(&format!("{action}{target}\nRun it? [y, n, or a reason not to]")).await;
        Ok(match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Approval::Granted,
            "n" | "no" => Approval::Denied(String::new()),
            _ => Approval::Denied(answer),
        })
    }

    async fn pick(&self, instruction: &str, candidates: &[Element]) -> Result<Option<usize>> {
        if !self.has_person() || !std::io::stderr().is_terminal() {
            return Ok(None);
        }
        let mut lines = vec![format!("Which one does {instruction:?} mean?")];
        for (number, Element { role, name, context, .. }) in (1..).zip(candidates) {
            lines.push(format!("  {number}. {role} {name:?} in {context:.80?}"));
        }
        lines.push("[its number, or Enter for none]".to_owned());
        let number = self.ask(&lines.join("\n")).await.trim().parse::<usize>().ok();
        Ok(number.and_then(|number| number.checked_sub(1)).filter(|at| *at < candidates.len()))
    }

    fn has_person(&self) -> bool {
        std::io::stdin().is_terminal()
    }

    async fn ask_person(&self, question: &str) -> Result<String> {
        Ok(self.ask(&format!("The agent asks: {question}")).await)
    }
}

/// Never ends if there is no input.
pub async fn enter_pressed() {
    if next_line().await.is_none() {
        std::future::pending().await
    }
}

async fn next_line() -> Option<String> {
    let (answer, answered) = tokio::sync::oneshot::channel();
    // The runtime would wait for a thread of its own, and so for a line after Ctrl-C.
    std::thread::spawn(|| answer.send(std::io::stdin().lines().next()));
    answered.await.ok().flatten()?.ok()
}
