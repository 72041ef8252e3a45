//! Runs a step's actions in order, for as long as the page is the one that the model saw.

use super::run::Run;
use super::{AgentAction, AgentStep};
use crate::commands::{Call, Command};
use crate::control::Clock;
use crate::{Element, Error, ErrorKind, Observation, Result, ToolResult};

const PAGE_CHANGED: &str = "the page changed before it";
const TAKEN_OVER: &str = "a person worked on the page before it";

impl Run {
    /// A call as it is recorded, before it runs.
    pub fn list(&self, call: &Call, page: Option<&Observation>) -> AgentAction {
        let mask = self.toolbox.session().output_mask();
        let mut action = call.to_json();
        let fields = action.as_object_mut().into_iter().flatten();
        fields
            .filter(|(name, _)| !["type", "id"].contains(&name.as_str()))
            .for_each(|(_, value)| mask.apply(value));
        let mut element =
            page.zip(call.ids().next()).and_then(|(page, id)| page.element(id)).cloned();
        // A list of 2,000 options would be kept for every step.
        element.iter_mut().for_each(|element| element.options = None);
        AgentAction { action, element, result: None, skipped: None }
    }

    /// `seen` is the page that the model decided on. The caller's own actions have none.
    pub(super) async fn act(
        &mut self,
        calls: &[Call],
        step: &mut AgentStep,
        seen: Option<&Observation>,
        clock: &mut Clock,
    ) -> Result<()> {
        let mut seen = seen.cloned();
        for (index, call) in calls.iter().enumerate() {
            let was_paused = clock.untimed(self.agent.control.proceed()).await?;
            let is_outdated = !call.trusted && self.was_taken_over();
            if is_outdated && index > 0 {
                self.note_a_mixed_step();
            }
            let mut obstacle = is_outdated.then_some(TAKEN_OVER).or(self.rules_out(calls, index));
            if let Some(seen) =
                seen.as_mut().filter(|_| obstacle.is_none() && (index > 0 || was_paused))
            {
                let before = index.checked_sub(1).map(|before| &calls[before]);
                let has_moved_on = clock.timed("reading the page", self.has_moved_on(seen, before));
                obstacle = has_moved_on.await?.then_some(PAGE_CHANGED);
            }
            if obstacle.is_some() {
                step.actions[index..].iter_mut().for_each(|action| action.skipped = obstacle);
                break;
            }
            let outcome = self.run_one(call, &step.actions[index], clock).await;
            let mut result = outcome.unwrap_or_else(ToolResult::failed);
            self.images.append(&mut result.images);
            let error = result.error.clone();
            let is_stale = error.as_ref().map(Error::kind) == Some(ErrorKind::StaleElement);
            if index > 0 && seen.is_some() && is_stale {
                step.actions[index..].iter_mut().for_each(|each| each.skipped = Some(PAGE_CHANGED));
                break;
            }
            let asked = result.execution.as_ref().is_some_and(|done| !done.dialogs.is_empty());
            let ends = result.done.is_some() || (asked && !call.trusted);
            step.actions[index].result = Some(result);
            error.map_or(Ok(()), Err)?;
            if ends {
                break;
            }
        }
        Ok(())
    }

    fn rules_out(&self, calls: &[Call], index: usize) -> Option<&'static str> {
        match index {
            _ if index == 0 || calls[index].trusted => None,
            _ if index >= self.agent.settings.max_actions_per_step => {
                Some("a step takes no more actions")
            }
            _ if calls[index].name == "done" => {
                Some("`done` must be alone in its step; check the outcome first")
            }
            _ => calls[index - 1].ends_step.then_some(PAGE_CHANGED),
        }
    }

    /// Whether the page has navigated, switched tabs or opened a dialog. A changed value is none of
    /// those, even if the page keeps it in its address.
    async fn has_moved_on(&self, seen: &mut Observation, before: Option<&Call>) -> Result<bool> {
        let mut now = self.toolbox.session().observe_unmasked(None).await?;
        self.toolbox.mask().apply(&mut now);
        let set_a_value = before.is_some_and(|call| {
            matches!(call.name.as_str(), "fill" | "check" | "select_dropdown_option")
                && call.arguments["press_enter"] != true
        });
        let moved_on = now.document != seen.document
            || (now.url != seen.url && !set_a_value)
            || (now.modal && !seen.modal)
            || (now.has_dialog() && !seen.has_dialog());
        *seen = now;
        Ok(moved_on)
    }

    /// Fails if the step is out of time, or the run is stopped.
    pub async fn run_one(
        &self,
        call: &Call,
        listed: &AgentAction,
        clock: &mut Clock,
    ) -> Result<ToolResult> {
        let supervisor = &self.agent.supervisor;
        let work = async { Ok(Box::pin(self.toolbox.run(call)).await) };
        if let Some(Command::AskPerson { .. }) = call.command {
            return clock.untimed(work).await;
        }
        // Each action that `act` chooses is approved by itself.
        if !call.trusted
            && !matches!(call.command, Some(Command::Act(_)))
            && call.name != "done"
            && let Some(refusal) = self.objection(listed, clock).await?
        {
            return Ok(refusal);
        }
        let what = format!("{}, which may have taken effect", call.name);
        let result = clock.timed(&what, work).await?;
        if result.done == Some(true)
            && let Some(fault) = clock.untimed(supervisor.fault_in(result.answer())).await?
        {
            return Ok(ToolResult::failed(Error::invalid(format!(
                "the answer does not fit the required format: {fault}; correct it"
            ))));
        }
        Ok(result)
    }

    /// The action's result, if the user does not approve it.
    pub async fn objection(
        &self,
        listed: &AgentAction,
        clock: &mut Clock,
    ) -> Result<Option<ToolResult>> {
        let field = |name: &str| listed.action[name].as_str().map(str::to_owned);
        let named = crate::action::target_of(&field("id"), &field("selector"))
            .filter(|_| listed.element.is_none());
        let found = match named {
            Some(target) => self.toolbox.session().describe(&target).await.ok().map(Element::from),
            None => None,
        };
        let element = listed.element.as_ref().or(found.as_ref());
        let action = self.toolbox.session().with_its_dialog(listed.action.clone());
        let approval = self.agent.supervisor.approve(&action, element);
        let Err(refusal) = clock.untimed(approval).await?.granted() else { return Ok(None) };
        Ok(Some(ToolResult::failed(self.toolbox.session().output_mask().redacted(refusal))))
    }
}
