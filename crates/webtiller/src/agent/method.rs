//! A step of an Agent: the model reads its history and the page, and replies with actions.

use super::memory::Memory;
use super::nudges::Progress;
use super::prompt::{self, Sections};
use super::run::{Method, Run};
use super::{AgentStep, in_range, reply};
use crate::control::Clock;
use crate::{ChatRequest, Error, ErrorKind, Message, Result, Role};

#[derive(Default)]
pub(super) struct Actions {
    memory: Memory,
    progress: Progress,
}

impl Method for Actions {
    async fn opened(&mut self, run: &mut Run, step: &AgentStep) -> Result<()> {
        self.memory.add(step, &run.toolbox.mask(), &run.agent.settings);
        Ok(())
    }

    async fn step(
        &mut self,
        run: &mut Run,
        step: &mut AgentStep,
        is_last: bool,
        clock: &mut Clock,
    ) -> Result<()> {
        clock.timed("the summary of its history", self.catch_up(run)).await?;
        let (page, images) = clock.timed("reading the page", run.look(step)).await?;
        self.note_changes(run);
        let request = self.request(run, step, &page, images, is_last);
        let reply = clock.timed("the model's reply", run.ask(&request, step)).await?;
        let calls;
        (step.thoughts, calls) = reply::read(&reply, &run.agent.settings, &run.toolbox)?;
        if is_last && calls[0].name != "done" {
            let message = "the last step takes only `done`, so nothing was done";
            return Err(Error::new(ErrorKind::LlmParsing, message));
        }
        let page = run.view.as_ref().map(|view| view.page.clone()).unwrap_or_default();
        step.actions = calls.iter().map(|call| run.list(call, Some(&page))).collect();
        clock.untimed(run.agent.supervisor.step_decided(&page, step)).await?;
        run.act(&calls, step, Some(&page), clock).await?;
        clock.untimed(run.check_claim(step, &self.memory.render())).await
    }
}

impl Actions {
    pub fn new(run: &Run) -> Result<Self> {
        let mut actions = Self::default();
        if let Some(offset) = run.agent.session_offset {
            let trajectory = run.toolbox.session().steps();
            in_range("session_offset", offset, 0, trajectory.len())?;
            actions.memory.recall(&trajectory[offset..], &run.toolbox.mask(), &run.agent.settings);
        }
        Ok(actions)
    }

    /// Takes the last step into the history.
    async fn catch_up(&mut self, run: &Run) -> Result<()> {
        let settings = &run.agent.settings;
        if let Some(last) = run.steps.last().filter(|last| last.number > 0) {
            self.memory.add(last, &run.toolbox.mask(), settings);
            self.progress.note(last, settings);
        }
        let model = run.agent.compaction_model.as_deref().unwrap_or(&*run.agent.model);
        self.memory.compact(&run.task, &settings.message_compaction, model, run.meter()).await;
        Ok(())
    }

    fn note_changes(&mut self, run: &Run) {
        let Some((view, earlier)) = run.view.as_ref().zip(run.earlier_view.as_ref()) else {
            return;
        };
        let is_idle = view.is_as(earlier);
        let has_acted = run.steps.last().is_some_and(|step| step.has_acted());
        if let Some(news) = view.news(earlier).filter(|_| has_acted || !is_idle) {
            self.memory.amend(&news);
        }
        self.progress.idle_steps = if is_idle { self.progress.idle_steps + 1 } else { 0 };
    }

    fn request(
        &self,
        run: &Run,
        step: &AgentStep,
        page: &str,
        images: Vec<String>,
        is_last: bool,
    ) -> ChatRequest {
        let (settings, mask) = (&run.agent.settings, run.toolbox.mask());
        let results = run.steps.last().into_iter().flat_map(|step| step.results());
        let shown_once =
            results.filter(|result| result.once).filter_map(|result| result.content.clone());
        let (number, most) = (step.number, run.agent.max_steps);
        let mut notes = vec![format!("This is step {number} of at most {most}.")];
        if is_last {
            notes.push("You must end now: reply with `done` alone, and report honestly what was and was not done.".into());
        } else {
            if number * 4 >= most * 3 {
                notes.push("Few steps are left. Do what matters most.".into());
            }
            notes.extend(self.progress.nudges(number, settings));
        }
        let state = Sections::default()
            .add("task", &run.task)
            .add("given", &run.toolbox.given())
            .add("history", &self.memory.render())
            .add("plan", &self.progress.plan())
            .add("files", &mask.redact(&run.toolbox.files().listing().join("\n")))
            .add("results", &mask.redact(&shown_once.collect::<Vec<_>>().join("\n\n")))
            .add("page", page)
            .add("notes", &notes.join("\n"));
        let system = Message::new(Role::System, mask.redact(&prompt::system(settings)));
        let schema = reply::schema(settings, &run.toolbox, &step.url, is_last);
        let state = state.message(images, settings.vision_detail_level);
        ChatRequest::new([system, state], Some(schema))
    }
}
