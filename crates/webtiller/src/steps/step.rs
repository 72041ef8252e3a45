//! The course of one step.

use std::sync::Arc;

use webtiller_browser::Target;
use webtiller_core::placeholder::{filled_url, has_placeholder, substitute};
use webtiller_core::text::clipped;
use webtiller_grounding::{Decision, DialogAnswer, Goal, Instruction, Satisfied, offer};

use super::actions::{action_for, action_keeping};
use super::answers;
use super::planner::{Planner, Turn, planner_for, timed};
use super::reveal::Search;
use super::{Act, history};
use crate::action::Paths;
use crate::session::Answering;
use crate::{
    ActResult, Action, Decider, Element, Error, ErrorKind, Observation, Operation, Result, Session,
    Status,
};

pub(super) struct Stepper<'a> {
    act: &'a Act<'a>,
    planner: Box<dyn Planner>,
    turn: Turn<'a>,
    result: ActResult,
    search: Search,
}

impl<'a> Stepper<'a> {
    pub fn new(
        act: &'a Act<'a>,
        instruction: &'a Arc<Instruction>,
        decider: Arc<dyn Decider>,
        taken: Option<usize>,
    ) -> Self {
        let session = act.session;
        let recorded = session.hide(instruction.text());
        let earlier = history::taken_for(&session.steps(), &recorded, taken);
        let turn = Turn {
            session,
            instruction,
            progress: history::progress_of(&earlier, taken.is_some()),
            earlier_deciders: earlier.into_iter().map(|step| step.decider).collect(),
            min_confidence: act.min_confidence,
            is_given: false,
            within: act.within.as_deref(),
            keys: &act.keys,
            decider: decider.name().to_owned(),
            timings: Default::default(),
            written: Default::default(),
        };
        let result = ActResult::new(instruction.text());
        Self { act, planner: planner_for(decider), turn, result, search: Search::default() }
    }

    pub async fn run(mut self, mut given: Option<Observation>) -> Result<ActResult> {
        use ErrorKind::{InvalidDecision, NoActionFound, StaleElement};
        let (session, mut stale) = (self.act.session, 0);
        while stale < 2 {
            self.turn.is_given = given.is_some();
            let page = match given.take() {
                Some(page) => page,
                None => self.turn.observe(None).await?,
            };
            self.result.fingerprint = Some(page.fingerprint.clone());
            let outcome = match self.decide(&page).await {
                Ok(Some(decision)) => self.action_for(decision, &page).await,
                Ok(None) => continue,
                Err(error) => Err(error),
            };
            let action = match outcome {
                Ok(Some(action)) => action,
                Ok(None) => {
                    return Ok(self.end(Status::Done, "The instruction is already carried out"));
                }
                Err(error) if matches!(error.kind(), NoActionFound | InvalidDecision) => {
                    return Ok(self.fail(Status::Blocked, error));
                }
                Err(error) => return Err(error),
            };
            let element = self.result.element.as_ref();
            if self.act.dry_run {
                let message = format!("Would {}", self.summary());
                self.result.action = Some(action);
                return Ok(self.end(Status::Proposed, &message));
            }
            if let Some(supervisor) = self.act.supervisor {
                supervisor
                    .approve(&session.with_its_dialog(action.to_json()), element)
                    .await?
                    .granted()?;
            }
            if timed(&mut self.turn.timings.fresh, is_fresh(session, &page, element)).await? {
                return Ok(self.execute(action, page).await);
            }
            stale += 1;
        }
        let message = "the page changed after each of two decisions, so nothing ran; wait for it to settle and try again";
        Ok(self.fail(Status::Stale, Error::new(StaleElement, message)))
    }

    /// `None` if it has opened or shut something, and must look again.
    async fn decide(&mut self, page: &Observation) -> Result<Option<Decision>> {
        let session = self.act.session;
        let mut decision = self.planner.plan(page, &mut self.turn).await?;
        let is_blocked = decision.operation == Operation::Blocked;
        let is_sure = self.act.min_confidence.is_none_or(|least| decision.sureness() >= least);
        if let (Some(Goal::Reveal), Some(id)) = (decision.goal, decision.target.clone())
            && !self.act.dry_run
            && is_sure
        {
            let action = if decision.operation == Operation::Hover {
                Action::Hover((&*id).into())
            } else {
                Action::click(&*id)
            };
            let objection =
                format!("{:?} does not open", decision.element.unwrap_or_default().name);
            let stuck = Decision {
                objection: Some(objection),
                ..Decision::new(Operation::Blocked, Some(1.0))
            };
            return Ok((!self.search.reveal(session, &id, action).await).then_some(stuck));
        }
        let was_guessing = self.search.is_guessing();
        if (is_blocked || was_guessing && !decision.is_accounted_for) && !self.act.dry_run {
            let probes = std::mem::take(&mut decision.probes);
            if self.search.probe(session, probes).await || was_guessing {
                return Ok(None);
            }
        }
        if is_blocked {
            decision = answers::settle(self.act, decision, &page.url).await?;
        }
        Ok(Some(decision))
    }

    /// `None` if the instruction is done.
    async fn action_for(
        &mut self,
        mut decision: Decision,
        page: &Observation,
    ) -> Result<Option<Action>> {
        let result = &mut self.result;
        (result.operation, result.confidence) = (Some(decision.operation), decision.confidence);
        (result.target, result.element) = (decision.target.take(), decision.element.clone());
        result.probabilities = std::mem::take(&mut decision.probabilities);
        result.skipped = std::mem::take(&mut decision.skipped);
        if decision.operation == Operation::Blocked {
            if let Some(objection) = decision.objection {
                let instruction = clipped(&self.result.instruction, 200);
                let message = format!("{instruction:?} is declined, because {objection}");
                return Err(Error::new(ErrorKind::NoActionFound, message));
            }
            return Err(self.nothing_fits(&decision.nearest, page));
        }
        self.require_confidence()?;
        self.keep_satisfied(&decision.already_satisfied).await;
        (self.result.clause, self.result.value) = (decision.clause, decision.value.clone());
        // An option's label is the page's own words and no template, so it gets no variables.
        let variables =
            self.act.variables.iter().filter(|_| decision.operation != Operation::Select);
        let action = match (decision.operation, &decision.value) {
            (Operation::Goto, Some(address)) => Some(Action::goto(self.address(address, page))),
            (Operation::Upload, Some(path)) => {
                let path = substitute(path, |name| self.act.variables.get(name));
                let (element, file_path) =
                    (decision.element.unwrap_or_default().id.into(), Paths::One(path.into()));
                Some(Action::UploadFile { element, file_path })
            }
            _ => action_for(&decision),
        };
        Ok(action.map(|action| action.with_variables(variables)))
    }

    /// A model may not put a value that is hidden from it into an address, so the policy refuses that.
    fn address(&self, template: &str, page: &Observation) -> String {
        let is_for_a_model = self.act.session.is_for_a_model();
        let url = if is_for_a_model {
            template.to_owned()
        } else {
            filled_url(template, &self.act.variables)
        };
        let on_this_site = url::Url::parse(&page.url).and_then(|base| base.join(&url)).ok();
        on_this_site
            .filter(|_| url.starts_with('/') && !has_placeholder(&url))
            .map_or(url, String::from)
    }

    async fn keep_satisfied(&mut self, satisfied: &[Satisfied]) {
        let result = &mut self.result;
        result.already_satisfied = satisfied.iter().map(|each| each.element.clone()).collect();
        result.skipped_actions = self.search.taken.clone();
        for action in satisfied.iter().filter_map(action_keeping).filter(|_| !self.act.dry_run) {
            // An element that has gone meanwhile makes the decision stale, or was not needed.
            let kept = self.act.session.result_without_acting(action).await;
            result.skipped_actions.extend(kept.ok());
        }
    }

    fn require_confidence(&self) -> Result<()> {
        match (self.act.min_confidence, self.result.confidence) {
            (Some(least), None) if least > 0.0 => Err(Error::invalid(format!(
                "the {} decider cannot say how sure it is, so nothing ran; leave min_confidence out",
                self.turn.decider
            ))),
            (Some(least), Some(confidence)) if confidence < least => {
                let message = format!(
                    "the decider would {} with confidence {confidence:.2}, below min_confidence {least}; use the element's own words",
                    self.summary()
                );
                Err(Error::new(ErrorKind::NoActionFound, message))
            }
            _ => Ok(()),
        }
    }

    fn nothing_fits(&self, nearest: &[String], page: &Observation) -> Error {
        let instruction = &self.result.instruction;
        let mut message = format!("nothing on the page fits {:?}", clipped(instruction, 200));
        if let Some(field) = self.result.skipped.last() {
            message += &format!(", which gives no value for {:?}", field.name);
        }
        let said = instruction.to_lowercase();
        let is_named =
            |each: &Element| each.name.len() > 1 && said.contains(&each.name.to_lowercase());
        if let Some(off) = page.elements.iter().find(|each| each.disabled && is_named(each)) {
            message += &format!(", since {:?} is disabled", off.name);
        } else if !nearest.is_empty() {
            let names: Vec<_> = nearest.iter().map(|name| format!("{name:?}")).collect();
            message += &format!(" (nearest: {})", names.join(", "));
        }
        message += "; use the words that the page shows";
        if page.modal {
            message += ", or deal with the open dialog first";
        }
        if page.elements.iter().any(offer::is_file_input) {
            message += match self.turn.decider.as_str() {
                "embedded" => ". For a file, give its path, as in \"upload photo.png\"",
                _ => ". This decider cannot upload a file: execute upload_file for that",
            };
        }
        Error::new(ErrorKind::NoActionFound, message)
    }

    async fn execute(mut self, action: Action, seen: Observation) -> ActResult {
        let (session, operation) = (self.act.session, self.result.operation);
        self.result.action = Some(action.clone());
        let answer = self.turn.instruction.dialog_answer(self.result.clause);
        let says_no = answer.is_some_and(|answer| !answer.accepts);
        let session = &if says_no { session.answering(Answering::No) } else { session.clone() };
        let work = async {
            match operation {
                Some(Operation::Wait) if self.result.value.is_none() => {
                    session.await_change(action).await
                }
                _ => session.execute_unrecorded(action, None).await,
            }
        };
        let mut execution = timed(&mut self.turn.timings.execute, work).await;
        if let Some(DialogAnswer { accepts, clause: Some(clause) }) = answer
            && execution.dialogs.iter().any(|it| it.is_a_question() && it.accepted == accepts)
        {
            self.result.clause = Some(clause);
        }
        let was_to_close = execution.error.is_none() && operation == Some(Operation::CloseDialog);
        let is_as_it_was = |now: Observation| now.fingerprint == seen.fingerprint;
        if was_to_close && session.observe_unmasked(None).await.is_ok_and(is_as_it_was) {
            execution.message = "the dialog is still open; click one of its buttons".to_owned();
            execution.error = Some(Error::new(ErrorKind::ActionFailed, &execution.message));
        }
        if session.url().await != seen.url {
            self.result.left_page = Some(seen.text);
        }
        let message = execution.message.clone();
        (self.result.error, self.result.execution) = (execution.error.clone(), Some(execution));
        self.end(Status::Executed, &message)
    }

    /// Such as `CLICK "Save"`.
    fn summary(&self) -> String {
        let operation = self.result.operation.map(Operation::label).unwrap_or_default();
        let name = self.result.element.as_ref().map(|element| format!(" {:?}", element.name));
        format!("{operation}{}", name.unwrap_or_default())
    }

    fn end(self, status: Status, message: &str) -> ActResult {
        let Turn { decider, timings, .. } = self.turn;
        ActResult { status, message: message.to_owned(), decider, timings, ..self.result }
    }

    fn fail(mut self, status: Status, error: Error) -> ActResult {
        self.result.error = Some(error.clone());
        self.end(status, &error.to_string())
    }
}

/// Whether the URL and the chosen element are still as they were when the decision was taken.
async fn is_fresh(session: &Session, seen: &Observation, chosen: Option<&Element>) -> Result<bool> {
    // An observation that the caller passed in has been masked.
    let same = |then: &str, now: &str| session.hide(then) == session.hide(now);
    let is_same_page = same(&seen.url, &session.url().await);
    let Some(element) = chosen.filter(|_| is_same_page) else { return Ok(is_same_page) };
    match session.glance(&Target::Id(element.id.clone())).await {
        Ok(now) => {
            let [old, new] =
                [&element.value, &now.value].map(|it| it.as_deref().unwrap_or_default());
            Ok(same(&element.name, &now.name) && same(old, new) && element.checked == now.checked)
        }
        Err(error) if error.kind() == ErrorKind::StaleElement => Ok(false),
        Err(error) => Err(error),
    }
}
