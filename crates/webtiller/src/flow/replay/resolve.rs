//! Carries out an instruction of a job: by its resolution, or else by a decider, which gives it one.

use webtiller_core::placeholder::{has_placeholder, names_in, placeholder, substitute};
use webtiller_core::text::normalize;
use webtiller_grounding::lexicon::WORDS;
use webtiller_grounding::reading::says;

use super::Replay;
use super::steps::state_in;
use crate::flow::binder::VariableBinder;
use crate::flow::commitment::Position;
use crate::flow::job::{entry_of, must_be_decided_anew};
use crate::flow::line::{Line, Resolution};
use crate::flow::record::{Recorder, loosen};
use crate::flow::{ActionStep, FlowStep, Patch};
use crate::session::{Answering, WHOLE_PAGE_CHARS};
use crate::{Act, ActResult, Action, ElementQuery, ErrorKind, ExecutionResult, Result, Status};

const MAX_ACTIONS: usize = 20;
/// So many earlier steps show a recording which parts of an address name a record.
const MAX_CONTEXT: usize = 100;

impl<'a> Replay<'a> {
    pub(super) async fn act(
        &mut self,
        line: &'a Line,
        instruction: &str,
        prepares: bool,
    ) -> Result<()> {
        let Some(steps) = self.resolution_of(line) else {
            return self.resolve(line, instruction, prepares).await;
        };
        let (repairs, actions) = (self.result.healed.len(), self.job.actions);
        for index in 0..steps.len() {
            let Err(error) = self.take_one_of(&steps, index, prepares).await else { continue };
            // Nothing of the line has been done, so its words may find what its steps do not.
            let is_untouched =
                self.job.actions == actions && error.kind() == ErrorKind::ElementNotFound;
            if !is_untouched
                || self.is_frozen
                || self.job.pager.as_ref().is_some_and(|it| it.has_clicked())
            {
                return Err(error);
            }
            self.resolve(line, instruction, prepares).await?;
            self.repair(format!("{} was resolved anew", line.summary()), "its words");
            return Ok(());
        }
        if self.result.healed.len() > repairs {
            let steps = std::mem::take(&mut self.taken);
            self.keep(line, steps);
        }
        Ok(())
    }

    /// The one for the way that the job has come, or else one that serves any.
    fn resolution_of(&self, line: &Line) -> Option<Vec<FlowStep>> {
        let patched = self.job.patches.iter().rev().filter(|patch| patch.line == line.index);
        let mut all = patched.map(|patch| &patch.resolution).chain(&line.resolved);
        let is_for_this_way = |it: &&Resolution| it.after.iter().eq(&self.job.way);
        let resolution = all.clone().find(is_for_this_way).or(all.find(|it| it.serves_any_way()))?;
        let mut dialogs = resolution
            .steps
            .iter()
            .filter_map(FlowStep::as_action)
            .flat_map(|it| &it.expect.dialogs);
        // The line after it gives the answer, and may have been edited.
        let answers_so = dialogs.all(|dialog| dialog.accept != self.job.says_no);
        Some(resolution.steps.clone()).filter(|steps| answers_so && self.has_values_for(steps))
    }

    fn has_values_for(&self, steps: &[FlowStep]) -> bool {
        let texts = Vec::from_iter(steps.iter().flat_map(FlowStep::templates));
        let names = texts.iter().flat_map(|text| names_in(text));
        self.session.guard().require_named_values(names, &self.variables).is_ok()
    }

    fn keep(&mut self, line: &Line, steps: Vec<FlowStep>) {
        let resolution = Resolution { after: Vec::from_iter(self.job.way.clone()), steps };
        self.job
            .patches
            .retain(|it| it.line != line.index || it.resolution.after != resolution.after);
        self.job.patches.push(Patch { line: line.index, resolution });
    }

    async fn resolve(&mut self, line: &'a Line, instruction: &str, prepares: bool) -> Result<()> {
        self.begin().await?;
        if let Some((action, cell)) = self.setting_of_a_box(instruction).await? {
            let offset = self.session.offset();
            let done = self.session.try_execute(action).await;
            self.note_a_decision(&done, prepares);
            done.succeeded()?;
            return self.record(line, instruction, offset, prepares, Some(cell));
        }
        let (offset, mut results) = self.decide_on_some_page(instruction).await?;
        let mut executions =
            Vec::from_iter(results.iter_mut().filter_map(|it| it.execution.as_mut()));
        if let Some(last) = executions.last_mut().filter(|it| !prepares && it.action.only_types()) {
            self.session.await_saving(last).await;
        }
        executions.iter().for_each(|done| self.note_a_decision(done, prepares));
        let unsaved = executions.last().and_then(|done| done.error.clone());
        results.pop().and_then(|last| last.error).or(unsaved).map_or(Ok(()), Err)?;
        self.record(line, instruction, offset, prepares, None)
    }

    fn note_a_decision(&mut self, done: &ExecutionResult, prepares: bool) {
        let step = &ActionStep::new(done.action.clone(), None);
        self.note(done, Position { step, next: None, is_last: !prepares, prepares });
        self.result.downloads.extend(done.downloads.iter().cloned());
        let confirmation = done.outcome.confirmation.as_ref().map(|message| message.text.clone());
        self.result.confirmation = confirmation.or(self.result.confirmation.take());
    }

    /// The action of "set Newsletter to {{wanted}}", if that is a box, and its placeholder.
    async fn setting_of_a_box(&self, instruction: &str) -> Result<Option<(Action, String)>> {
        let Some((field, name)) = entry_of(instruction) else { return Ok(None) };
        let Some(value) = self.variables.get(name).and_then(|cell| state_in(cell)) else {
            return Ok(None);
        };
        let bare = |text: &str| {
            WORDS.control_nouns.removed_from(normalize(text).trim_start_matches("the "))
        };
        let page = self.session.observe_unmasked(Some(WHOLE_PAGE_CHARS)).await?;
        let within = self.within.as_deref().unwrap_or_default();
        let named = page.elements.iter().filter(|it| {
            it.xpath.starts_with(within)
                && bare(&it.name) == bare(field)
                && it.checked.is_some() != it.value.is_some()
        });
        Ok(match Vec::from_iter(named)[..] {
            [sole] if sole.checked.is_some() && sole.role != "radio" => {
                Some((Action::Check { element: sole.id.as_str().into(), value }, placeholder(name)))
            }
            _ => None,
        })
    }

    /// With the offset of its steps in the trajectory. A declined one is tried once more if the page
    /// goes on changing, and on each later page of a list that shows one of its values.
    async fn decide_on_some_page(&mut self, instruction: &str) -> Result<(usize, Vec<ActResult>)> {
        let is_declined = |results: &[ActResult]| {
            results.iter().all(|it| {
                it.status == Status::Blocked || it.operation.is_some_and(|it| it.is_passive())
            })
        };
        let first = self.decide_here(instruction).await?;
        if !is_declined(&first.1) {
            return Ok(first);
        }
        let sought = self.keys_in(instruction);
        while !sought.is_empty() && self.turn_the_page().await? {
            let text = self.session.text().await?.lines.join(" ");
            if sought.iter().any(|value| says(&text, value)) {
                let later = self.decide_here(instruction).await?;
                if !is_declined(&later.1) {
                    return Ok(later);
                }
            }
        }
        if self.job.pager.as_ref().is_some_and(|pager| pager.has_clicked()) {
            return Ok(first);
        }
        self.session.await_change(Action::Wait { time_ms: 0 }).await;
        self.decide_here(instruction).await
    }

    /// The values by which it picks a record.
    fn keys_in(&self, instruction: &str) -> Vec<String> {
        let entered = entry_of(instruction).map(|(_, name)| name);
        let names =
            names_in(instruction).filter(|name| Some(*name) != entered && self.within.is_none());
        names.filter_map(|name| self.variables.get(name)).cloned().collect()
    }

    async fn decide_here(&self, instruction: &str) -> Result<(usize, Vec<ActResult>)> {
        let answering = match (self.job.says_no, self.accepts_dialogs) {
            (true, _) => Answering::No,
            (false, true) => Answering::Yes,
            (false, false) => Answering::Usual,
        };
        let (session, offset) = (self.session.answering(answering), self.session.offset());
        let own = names_in(instruction).filter_map(|name| self.variables.get_key_value(name));
        let mut act = Act::new(&session, instruction.to_owned()).variables(own);
        (act.decider, act.within) = (Some(self.decider_of_the_job()?), self.within.clone());
        act.keys = self.keys_in(instruction);
        Ok((offset, act.until_done(MAX_ACTIONS).await?))
    }

    /// Keeps the steps from that offset on, if they would do the same for any values on any day.
    fn record(
        &mut self,
        line: &Line,
        instruction: &str,
        offset: usize,
        prepares: bool,
        checked_by: Option<String>,
    ) -> Result<()> {
        let mut recorder = Recorder::with(VariableBinder::of_only(self.session, &self.variables)?);
        let start = self.job.offset.max(offset.saturating_sub(MAX_CONTEXT));
        let trajectory = self.session.steps().get(start..).unwrap_or_default().to_vec();
        let (context, own) = trajectory.split_at((offset - start).min(trajectory.len()));
        context.iter().try_for_each(|step| recorder.add(step))?;
        recorder.steps.clear();
        own.iter().try_for_each(|step| recorder.add(step))?;
        let actions = recorder.steps.iter().filter_map(FlowStep::as_action).cloned();
        let mut steps = Vec::from_iter(actions.map(|step| self.as_written(step, instruction)));
        for step in &mut steps {
            step.checked_by.clone_from(&checked_by);
            loosen(step, prepares);
        }
        let is_by_chance = steps.iter().any(|step| {
            !step.in_row
                && step.element.as_ref().is_some_and(|it| is_picked_by_chance(it, instruction))
        });
        let steps = Vec::from_iter(steps.into_iter().map(FlowStep::from));
        let texts = steps.iter().flat_map(FlowStep::templates).collect::<String>();
        let uses_every_value =
            names_in(instruction).all(|name| names_in(&texts).any(|it| it == name));
        if !steps.is_empty()
            && uses_every_value
            && !is_by_chance
            && !must_be_decided_anew(instruction)
            && self.has_values_for(&steps)
        {
            self.keep(line, steps);
        }
        Ok(())
    }

    /// What the line spells out stays so, though a variable happens to have that value now.
    fn as_written(&self, step: ActionStep, instruction: &str) -> ActionStep {
        let is_named = |name: &str| names_in(instruction).any(|own| own == name);
        let unnamed = |name: &str| self.variables.get(name).filter(|_| !is_named(name));
        let spelled = |name: &str| unnamed(name).filter(|value| says(instruction, value));
        let mut step = step.with_texts(|text| substitute(text, unnamed));
        let Some(query) = &mut step.element else { return step };
        for text in query.row.iter_mut().chain([&mut query.name, &mut query.heading]) {
            *text = substitute(text, spelled);
        }
        step.in_row = self.within.as_ref().is_some_and(|row| query.xpath.starts_with(row));
        if step.in_row {
            (query.row, query.heading, query.column) = Default::default();
        }
        step
    }
}

/// Whether it names a record that the instruction does not, as that of "open the overdue invoice" does.
fn is_picked_by_chance(query: &ElementQuery, instruction: &str) -> bool {
    let is_unsaid = |text: &String| {
        !has_placeholder(text) && !normalize(instruction).contains(&normalize(text))
    };
    let is_by_a_variable = query.variables().next().is_some();
    !is_by_a_variable
        && (query.row.iter().any(is_unsaid)
            || query.role == "link" && query.landmark.is_empty() && is_unsaid(&query.name))
}
