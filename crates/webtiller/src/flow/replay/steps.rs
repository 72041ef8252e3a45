//! Takes recorded steps: finds each one's element, acts, and holds it to its recording.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::Target;
use webtiller_core::placeholder::{filled_url, has_placeholder, substitute};
use webtiller_grounding::lexicon::WORDS;
use webtiller_grounding::matching::{Dismissal, dismiss_button};

use super::Replay;
use crate::action::Part;
use crate::flow::binder::VariableBinder;
use crate::flow::commitment::Position;
use crate::flow::describe::query_for;
use crate::flow::expect::{dialogs_of, generalised};
use crate::flow::heal::successor;
use crate::flow::locate::{POLL, not_found, patience, search};
use crate::flow::record::Recorder;
use crate::flow::{ActionStep, FlowStep};
use crate::session::Answering;
use crate::verdict::{Case, judge};
use crate::{
    Action, ChatModel, ElementQuery, Error, ErrorKind, ExecutionResult, Extract, Reading, Result,
    Verdict,
};

/// An element that is still being drawn must not be taken for one that is gone.
const BEFORE_HEALING: Duration = Duration::from_millis(700);
const MAX_OBSTACLES: usize = 3;

/// What a spreadsheet's cell says of a box, if it says yes or no.
pub(super) fn state_in(cell: &str) -> Option<bool> {
    let cell = cell.trim().to_lowercase();
    let is_yes = WORDS.yes_cells.has(&cell);
    (is_yes || WORDS.no_cells.has(&cell)).then_some(is_yes)
}

impl Replay<'_> {
    /// Takes the one at that index. `prepares` is set if a step after them all may send the job.
    pub(super) async fn take_one_of(
        &mut self,
        steps: &[FlowStep],
        index: usize,
        prepares: bool,
    ) -> Result<()> {
        let step = match &steps[index] {
            FlowStep::Read { read } => return self.read(read).await,
            FlowStep::Stage { stage } => {
                self.taken.push(steps[index].clone());
                return self.set_the_stage(stage).await;
            }
            FlowStep::Action(step) => step,
        };
        if step.url().is_none_or(has_placeholder) {
            self.begin().await?;
        }
        let later = &steps[index + 1..];
        let position = Position {
            step,
            next: later.first().and_then(FlowStep::as_action),
            is_last: later.is_empty() && !prepares,
            prepares: prepares
                || later.iter().filter_map(FlowStep::as_action).any(ActionStep::may_send),
        };
        Box::pin(self.take(position)).await
    }

    /// Adds the step, as it should be from now on, to those that are taken.
    async fn take(&mut self, position: Position<'_>) -> Result<()> {
        let mut step = position.step.clone();
        match (self.execute(&mut step, position).await, self.model.clone()) {
            (Ok(done), _) => self.conclude(&mut step, done, position).await?,
            (Err(_), _) if step.optional => {}
            (Err(error), Some(model)) if error.kind() == ErrorKind::ElementNotFound => {
                return self.hand_to_agent(position, error, model).await;
            }
            (Err(error), _) => return Err(error),
        }
        self.taken.push(step.into());
        Ok(())
    }

    async fn read(&mut self, read: &Reading) -> Result<()> {
        self.begin().await?;
        self.result.data.push(match read.needs_a_model() {
            true => {
                Extract::new(
                    self.session,
                    read.clone(),
                    self.model.clone().or(self.model_for_readings.clone()),
                )
                .await?
            }
            false => self.session.scrape(&read.options).await?.into(),
        });
        self.taken.push(FlowStep::Read { read: read.clone() });
        Ok(())
    }

    /// An error means that the action was not taken.
    async fn execute(
        &mut self,
        step: &mut ActionStep,
        position: Position<'_>,
    ) -> Result<ExecutionResult> {
        let mut action = step.action.clone().with_variables(self.variables.clone());
        if let (Action::Check { value, .. }, Some(cell)) = (&mut action, &step.checked_by) {
            let text = self.filled(cell);
            *value = state_in(&text).ok_or_else(|| {
                Error::invalid(format!("{cell} is {text:?}, which sets no box; give yes or no"))
            })?;
        }
        let within = self.within.clone().filter(|_| step.in_row);
        let mut chosen =
            if step.selectors.is_empty() { None } else { self.selector_among(step).await? };
        let mut queries = [&mut step.element, &mut step.onto].into_iter();
        for part in action.parts() {
            match part {
                Part::Url(url) => *url = filled_url(url, &self.variables),
                Part::File(path) => {
                    *path =
                        substitute(&path.to_string_lossy(), |name| self.variables.get(name)).into()
                }
                Part::Element { selector, .. } if chosen.is_some() => *selector = chosen.take(),
                Part::Element { id, selector } => {
                    if let Some(Some(query)) = queries.next()
                        && let Target::Id(found) = self
                            .find(query, selector.clone(), within.as_deref(), !step.optional)
                            .await?
                    {
                        (*id, *selector) = (Some(found), None);
                    }
                }
                Part::Typed(_) | Part::Script(_) | Part::Key(_) => {}
            }
        }
        if !step.selectors.is_empty() {
            action = self.change_as_meant(action).await?;
        }
        let expected = step.expect.filled(&self.variables);
        let is_draft = !expected.sends()
            && (action.only_types() && position.prepares
                || action.locator().is_none() && !action.may_submit() && !action.only_types());
        let case = Case {
            expected: Some(&expected),
            is_draft,
            prepares: position.prepares,
            ..Case::default()
        };
        // A box or a list that is already as wanted causes nothing.
        let is_set = action.sets_a_control()
            && (expected.sends()
                || expected.text.is_some()
                || expected.page.is_some()
                || expected.change)
            && self.is_already_set(&action).await;
        let case = Some(case).filter(|_| !is_set);
        let session = self.session.answering(
            match self.accepts_dialogs && !case.is_some_and(|it| it.expects_to_say_no()) {
                true => Answering::Yes,
                false => Answering::AsRecorded(expected.dialogs.as_slice().into()),
            },
        );
        let mut done = session.execute_as(action.clone(), case).await;
        // The engine refuses a covered element before it sends anything.
        if done.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::ElementCovered)
            && self.clear_the_way(&self.session.observe().await?).await
        {
            done = session.execute_as(action, case).await;
        }
        Ok(done)
    }

    async fn is_already_set(&self, action: &Action) -> bool {
        let Some(Ok(target)) = action.locator().map(crate::Locator::target) else { return false };
        match (action, self.session.glance(&target).await) {
            (Action::Check { value, .. }, Ok(state)) => state.checked == Some(*value),
            (Action::SelectDropdownOption { value, .. }, Ok(state)) => {
                let wanted = substitute(value.as_str(), |name| self.variables.get(name));
                state.value.is_some_and(|shown| shown.trim().eq_ignore_ascii_case(wanted.trim()))
            }
            _ => false,
        }
    }

    /// A repair is written into the query. A selector serves while it finds the recorded element.
    async fn find(
        &mut self,
        recorded: &mut ElementQuery,
        selector: Option<String>,
        within: Option<&str>,
        waits: bool,
    ) -> Result<Target> {
        let (session, query, start) =
            (self.session, recorded.filled(&self.variables), Instant::now());
        // A name that a variable gives is data, and has no other wording.
        let mut may_heal = waits && query.name == recorded.name && within.is_none();
        let may_be_on_a_later_page =
            waits && within.is_none() && recorded.variables().next().is_some();
        let mut obstacles = 0;
        loop {
            if let Some(target) = selector.clone().map(Target::Selector)
                && session
                    .describe(&target)
                    .await
                    .is_ok_and(|it| query.has_name_of(&it.role, &it.name) && query.is_in_place(&it))
            {
                return Ok(target);
            }
            let (found, page) = search(session, &query, within.unwrap_or_default()).await?;
            let is_overdue = start.elapsed() >= BEFORE_HEALING;
            let is_hindered =
                found.as_ref().map_or(page.modal && is_overdue && waits, |element| element.covered);
            if is_hindered && obstacles < MAX_OBSTACLES && self.clear_the_way(&page).await {
                obstacles += 1;
                continue;
            }
            if let Some(element) = found {
                return Ok(Target::Id(element.id));
            }
            if is_overdue && may_be_on_a_later_page && self.turn_the_page().await? {
                continue;
            }
            if is_overdue
                && std::mem::take(&mut may_heal)
                && let Some((element, by)) =
                    successor(session, &query, &page, self.decider.clone()).await?
            {
                let target = Target::Id(element.id);
                let healed = query_for(
                    &session.describe(&target).await?,
                    &VariableBinder::of(session),
                    recorded.row.is_empty(),
                );
                self.repair(format!("{recorded} is now {healed}"), &by);
                self.require_no_repair()?;
                *recorded = healed;
                return Ok(target);
            }
            if start.elapsed() >= if waits { patience(session) } else { BEFORE_HEALING } {
                return Err(not_found(&query));
            }
            sleep(POLL).await;
        }
    }

    /// The click that puts a banner away becomes an optional step.
    async fn clear_the_way(&mut self, page: &crate::Observation) -> bool {
        let Some(button) = dismiss_button(page, Dismissal::InTheWay)
            .filter(|button| self.put_away.insert(button.id.clone()))
        else {
            return false;
        };
        let done =
            self.session.answering(Answering::No).try_execute(Action::click(&button.id)).await;
        let Some(descriptor) = done.element.as_ref().filter(|_| done.error.is_none()) else {
            return false;
        };
        let element = query_for(descriptor, &VariableBinder::of(self.session), false);
        self.repair(format!("something was in the way, and {element} put it away"), "its name");
        let mut step = ActionStep::new(done.action, Some(element));
        step.optional = true;
        self.taken.push(step.into());
        true
    }

    async fn conclude(
        &mut self,
        step: &mut ActionStep,
        mut done: ExecutionResult,
        position: Position<'_>,
    ) -> Result<()> {
        if position.is_last && done.error.is_none() && done.action.only_types() {
            self.session.await_saving(&mut done).await;
        }
        self.note(&done, position);
        self.result.data.extend(done.data.as_ref().map(|data| data.structured.clone()));
        self.result.downloads.extend(done.downloads.iter().cloned());
        if let Some(error) = done.error {
            // An optional step may be out of reach, but one that was taken is held like any other.
            let is_excused = step.optional
                && done.outcome.fault.is_none()
                && done.dialogs.is_empty()
                && done.verdict == Verdict::NotSent;
            return if is_excused { Ok(()) } else { Err(error) };
        }
        let binder = VariableBinder::of(self.session);
        for dialog in dialogs_of(&done, &binder) {
            if self.accepts_dialogs && !step.expect.dialogs.contains(&dialog) {
                self.repair(
                    format!("the page asks {:?}, which is accepted", dialog.text),
                    "the caller",
                );
                step.expect.dialogs.push(dialog);
            }
        }
        let Some(confirmation) = done.outcome.confirmation.as_ref() else { return Ok(()) };
        let values: Vec<_> = binder.values().cloned().collect();
        // A recorded message that is good news may differ with each record. One that was written may not.
        if step.expect.tone.is_none()
            && step.expect.text.is_some()
            && !step.expect.filled(&self.variables).is_said_by(confirmation, &values)
        {
            let text = generalised(&confirmation.text, &binder);
            self.repair(format!("the page now confirms with {text:?}"), "its markup");
            (step.expect.text, step.expect.tone) = (Some(text), Some(confirmation.tone));
        }
        self.result.confirmation = Some(confirmation.text.clone());
        Ok(())
    }

    pub(super) fn note(&mut self, done: &ExecutionResult, position: Position) {
        let commits = self.commitment.note(done, position);
        let is_doubtful =
            commits && done.verdict == Verdict::Unknown && !done.outcome.writes.is_empty();
        self.job.note(done, is_doubtful);
        // What greeted a login says nothing of the form that is sent after it.
        self.result.confirmation.take_if(|_| commits && !done.outcome.writes.is_empty());
        let status = done.effect.navigation.as_ref().and_then(|navigation| navigation.status);
        self.http_status = status.or(self.http_status);
        if done.error.is_some() || done.verdict != Verdict::NotSent {
            (self.result.verdict, self.result.effect) = (done.verdict, Some(done.effect.clone()));
            self.result.evidence =
                Some(done.outcome.evidence.clone()).filter(|text| !text.is_empty());
        }
    }

    /// The agent's own actions take the step's place.
    async fn hand_to_agent(
        &mut self,
        position: Position<'_>,
        cause: Error,
        model: Arc<dyn ChatModel>,
    ) -> Result<()> {
        let step = position.step;
        let task = include_str!("prompt.txt")
            .replace("{task}", self.flow.task.as_deref().unwrap_or("(not given)"))
            .replace("{step}", &FlowStep::from(step.clone()).summary());
        let run = (self.healer)(self.session, task, self.variables.clone(), model.clone()).await?;
        let mut recorder = Recorder::new(self.session);
        run.steps.iter().try_for_each(|step| recorder.add(&crate::Step::Agent(step.clone())))?;
        let executions = run
            .steps
            .iter()
            .flat_map(|step| step.results())
            .filter_map(|result| result.execution.as_deref());
        let executions: Vec<_> = executions.collect();
        executions.iter().for_each(|done| self.note(done, position));
        if !run.success || recorder.steps.is_empty() {
            return Err(Error::new(
                cause.kind(),
                format!("{cause}. The agent said: {}", run.answer),
            ));
        }
        self.repair(
            format!(
                "it took these steps: {}",
                recorder.steps.iter().map(FlowStep::summary).collect::<Vec<_>>().join(", ")
            ),
            model.name(),
        );
        if let Some(last) = executions.iter().rfind(|done| done.action.may_submit()) {
            let values: Vec<_> = self.variables.values().cloned().collect();
            let expected = step.expect.filled(&self.variables);
            let case = Case {
                expected: Some(&expected),
                values: &values,
                prepares: position.prepares,
                is_draft: false,
            };
            let outcome = judge(&last.effect, case);
            self.commitment.is_made |=
                outcome.fault.is_some() && outcome.verdict.may_have_taken_effect();
            outcome.error(&last.action.name()).map_or(Ok(()), Err)?;
            self.result.confirmation = outcome
                .confirmation
                .map(|message| message.text)
                .or(self.result.confirmation.take());
        }
        self.taken.append(&mut recorder.steps);
        Ok(())
    }
}
