//! Makes a flow of the trajectory.

use std::ops::Range;
use std::path::PathBuf;

use webtiller_core::placeholder::{Variables, has_placeholder, names_in, placeholder};
use webtiller_grounding::matching::is_about_consent;

use super::binder::VariableBinder;
use super::describe::query_for;
use super::expect::{Paths, dialogs_of, expectation_of};
use super::{ActionStep, Flow, FlowStep, VERSION};
use crate::action::Part;
use crate::record::Repetition;
use crate::verdict::{Expectation, wording};
use crate::{
    ActResult, Action, AgentStep, Error, ExecutionResult, Operation, Reading, Result, Session,
    Status, Step, Tone, Verdict,
};

/// The actions that took effect and the readings, from that offset on.
pub(crate) fn record(session: &Session, offset: usize, variables: Variables) -> Result<Flow> {
    session.guard().remember(&variables)?;
    let trajectory = session.trajectory();
    webtiller_core::in_range("the offset", offset, 0, trajectory.len())?;
    if let Some((at, cause)) = session.last_gap().filter(|(at, _)| *at > offset) {
        return Err(Error::invalid(format!(
            "{cause}, and a flow would lack those steps; save it from the offset {at} on, or do them with actions"
        )));
    }
    let mut first = Recorder::new(session);
    trajectory[offset..].iter().try_for_each(|step| first.add(step))?;
    // Again, now that it is known which values were typed.
    let mut recorder = Recorder { named: first.named, ..Recorder::new(session) };
    let is_a_word =
        |name| !first.binder.value_of(name).is_some_and(|it| it.contains(char::is_numeric));
    recorder.binder.typed =
        first.typed.iter().filter(|it| names_in(it).any(is_a_word)).cloned().collect();
    trajectory[offset..].iter().try_for_each(|step| recorder.add(step))?;
    let Recorder { binder, mut steps, first_url, unconfirmed, named, .. } = recorder;
    if let Some(error) = unconfirmed {
        return Err(Error::invalid(format!(
            "a flow of this run would send nothing where it should ({error}); record a run that the site confirms"
        )));
    }
    drop_volatile_expectations(&mut steps);
    let opening = steps.first().and_then(FlowStep::as_action).map(|step| &step.action);
    let opens = matches!(opening, Some(Action::Goto { .. }));
    if let Some(url) = first_url.filter(|url| !url.starts_with("about:") && !opens) {
        steps.insert(0, ActionStep::new(Action::goto(binder.url(&url)), None).into());
    }
    let has_a_value = |step: &ActionStep| matches!(&step.action, Action::EvaluateJs { code } if binder.long_text(code) != *code);
    let flow = Flow { version: VERSION, task: None, steps, lines: Vec::new(), source: None };
    let placeholders = flow.placeholders();
    let is_unbound = |name: &&String| !placeholders.contains(name);
    let fault = if flow.steps.is_empty() {
        "no action has taken effect, so there is no flow; run the steps first".to_owned()
    } else if flow.steps.iter().filter_map(FlowStep::as_action).any(has_a_value) {
        "a script has a variable's value in it, which a replay cannot change; type the value with an action".to_owned()
    } else if let Some(name) = named.iter().find(is_unbound) {
        format!(
            "{{{{{name}}}}} fills no text and picks no element, so a replay could not change it; type or choose it"
        )
    } else if let Some(name) = variables.keys().find(is_unbound) {
        format!(
            "no step has the value of {name}, so a replay could not change it; give it as it was typed"
        )
    } else {
        return Ok(flow);
    };
    Err(Error::invalid(fault))
}

pub(super) struct Recorder {
    pub binder: VariableBinder,
    pub steps: Vec<FlowStep>,
    /// The texts of the steps that type one.
    typed: Vec<String>,
    first_url: Option<String>,
    paths: Paths,
    /// A variable has been used, so what the page shows may be another record's in a replay.
    follows_variables: bool,
    /// Of a step that was to send something and failed, unless another has sent it since.
    unconfirmed: Option<Error>,
    /// The variables that instructions have named.
    named: Vec<String>,
    /// The latest instruction, and where its latest clause is.
    clause: (String, Range<usize>),
}

impl Recorder {
    pub fn new(session: &Session) -> Self {
        Self::with(VariableBinder::of(session))
    }

    pub fn with(binder: VariableBinder) -> Self {
        Self {
            binder,
            steps: Vec::new(),
            typed: Vec::new(),
            first_url: None,
            paths: Paths::default(),
            follows_variables: false,
            unconfirmed: None,
            named: Vec::new(),
            clause: Default::default(),
        }
    }

    pub fn add(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Execute(result) => self.add_action(result, None),
            Step::Act(result) => {
                let taken =
                    result.execution.iter().filter(|_| result.operation != Some(Operation::Wait));
                let names = self.names_for(result);
                let all = result.skipped_actions.iter().chain(taken);
                all.for_each(|each| self.add_action(each, Some(&names)));
            }
            Step::Agent(step) => return self.add_agent_step(step),
            Step::Read(reading) => self.add_reading((**reading).clone()),
        }
        Ok(())
    }

    /// The variables in the clause that the step was taken for. A remote decider names no clause.
    fn names_for(&mut self, step: &ActResult) -> Vec<String> {
        let (text, (last_text, last)) = (&step.instruction, &self.clause);
        let end = step.clause.map_or(text.len(), |clause| clause.end);
        let start = match text == last_text {
            true if end == last.end => last.start,
            true if end > last.end => last.end,
            _ => 0,
        };
        let names: Vec<_> =
            names_in(text.get(start..end).unwrap_or(text)).map(str::to_owned).collect();
        let is_carried_out =
            step.status == Status::Done || step.status == Status::Executed && step.clause.is_some();
        let is_passive = step.operation.is_some_and(Operation::is_passive);
        if is_carried_out && step.error.is_none() && !is_passive {
            self.named.extend(names.clone());
        }
        self.clause = (text.clone(), start..end);
        names
    }

    fn add_agent_step(&mut self, step: &AgentStep) -> Result<()> {
        for listed in &step.actions {
            let Some(result) = &listed.result else { continue };
            match (&result.execution, &result.repetition) {
                // A replay waits for each element by itself.
                (Some(done), _) if matches!(done.action, Action::Wait { .. }) => {}
                (Some(done), _) => self.add_action(done, None),
                _ if result.error.is_some() => {}
                (_, Repetition::Needless) => {}
                (_, Repetition::Read(reading)) => self.add_reading((**reading).clone()),
                (_, Repetition::Impossible) => {
                    let name = listed.action["type"].as_str().unwrap_or_default();
                    return Err(Error::invalid(format!(
                        "the run used {name}, which a flow cannot repeat; record the steps before or after it"
                    )));
                }
            }
        }
        Ok(())
    }

    fn add_reading(&mut self, mut read: Reading) {
        read.instructions = read.instructions.map(|text| self.binder.text(&text));
        self.steps.push(FlowStep::Read { read });
    }

    /// `names` are those of its clause, if an instruction led to it.
    fn add_action(&mut self, result: &ExecutionResult, names: Option<&[String]>) {
        let (signs, mut action) = (&result.effect.signs, result.action.clone());
        let binder =
            &self.binder.naming(names.filter(|_| !action.only_types()).unwrap_or_default());
        let was_to_send = result.verdict != Verdict::NotSent || result.outcome.fault.is_some();
        let has_sent = action.may_submit() && result.verdict != Verdict::NotSent || signs.submitted;
        if result.error.as_ref().map_or(has_sent, |_| was_to_send && !action.only_types()) {
            self.unconfirmed.clone_from(&result.error);
        }
        // A replay finds its elements wherever they are.
        let only_reveals = action.scroll().is_some_and(|area| area.into_view || area.id.is_some());
        if result.error.is_some() || only_reveals {
            return;
        }
        self.first_url.get_or_insert_with(|| signs.url_before.clone());
        // A box may start in either state, and then needs no click.
        if let (Action::Click(element), Some((before, value))) = (&action, signs.checked)
            && before != value
        {
            action = Action::Check { element: element.clone(), value };
        }
        self.bind(&mut action, result, binder, names);
        let query = |descriptor| query_for(descriptor, binder, self.follows_variables);
        let (element, onto) =
            (result.element.as_deref().map(query), result.other_element.as_deref().map(query));
        if element.as_ref().is_some_and(|query| query.variables().next().is_some()) {
            self.paths.learn(result, binder);
        }
        let mut step = ActionStep::new(action, element);
        (step.onto, step.opens_tab) = (onto, signs.opened_tab);
        step.optional = step.action.scroll().is_some()
            || result.element.as_deref().is_some_and(is_about_consent);
        match step.optional {
            true => step.expect.dialogs = dialogs_of(result, binder),
            false => step.expect = expectation_of(result, binder, &self.paths),
        }
        let step = FlowStep::from(step);
        self.follows_variables |= step.templates().iter().any(|text| has_placeholder(text));
        self.steps.push(step);
    }

    /// Puts placeholders in the action where the values of variables are.
    fn bind(
        &mut self,
        action: &mut Action,
        result: &ExecutionResult,
        binder: &VariableBinder,
        names: Option<&[String]>,
    ) {
        let is_password = result.element.as_ref().is_some_and(|element| element.is_password);
        // "Type 1 in Floor" means 1, though a variable of another instruction is 1 too.
        let is_anothers = |name: &str| {
            self.named.iter().any(|each| each == name)
                && names.is_some_and(|own| own.iter().all(|each| each != name))
        };
        for part in action.parts() {
            match part {
                Part::Url(url) => *url = binder.url(url),
                Part::File(path) => *path = PathBuf::from(binder.path(&path.to_string_lossy())),
                // The element's own description serves for any value.
                Part::Element { selector, .. } if result.element.is_some() => {
                    selector.take_if(|text| binder.long_text(text) != *text);
                }
                Part::Typed(text) => {
                    let (text, bound) = (text.template.clone(), &mut text.template);
                    if !has_placeholder(&text) {
                        *bound = binder.text(&text);
                        if !is_password && names_in(bound).any(is_anothers) {
                            *bound = text;
                        }
                    }
                    // A password that nobody declared is still no thing to keep in a file.
                    if is_password && !bound.is_empty() && !has_placeholder(bound) {
                        *bound = placeholder("password");
                    }
                    self.typed.push(bound.clone());
                }
                _ => {}
            }
        }
        if let Action::FormFill { value } = action {
            let passwords = value.iter_mut().filter(|(key, _)| key.ends_with("password"));
            for (key, text) in passwords.filter(|(_, text)| !has_placeholder(text.as_str())) {
                text.template = placeholder(key);
            }
        }
    }
}

/// Before the step that sends the job, drafts and counts of results come and go.
fn drop_volatile_expectations(steps: &mut [FlowStep]) {
    let sends = |step: &ActionStep| step.expect.sends() && !step.action.only_types();
    let last = steps.iter().rposition(|step| step.as_action().is_some_and(sends));
    for step in &mut steps[..last.unwrap_or_default()] {
        if let FlowStep::Action(step) = step {
            drop_what_comes_and_goes(step);
        }
    }
}

fn drop_what_comes_and_goes(ActionStep { action, element, expect, .. }: &mut ActionStep) {
    let is_a_count = !expect.leaves_form
        && expect.tone >= Some(Tone::Status)
        && !expect.text.as_deref().is_some_and(wording::confirms);
    if is_a_count && action.may_submit() {
        expect.usual.extend(expect.text.take().filter(|_| expect.tone == Some(Tone::Status)));
        (expect.tone, expect.confirmed_at) = (None, None);
    }
    if action.only_types() && element.as_ref().is_none_or(|element| element.role != "generic") {
        *expect =
            Expectation { dialogs: std::mem::take(&mut expect.dialogs), ..Expectation::default() };
    }
}

/// Where a step that sends nothing leads may differ with each row, and the job's own lines check that.
pub(super) fn loosen(step: &mut ActionStep, prepares: bool) {
    if prepares {
        drop_what_comes_and_goes(step);
    }
    if !step.expect.sends() && !step.expect.text.as_deref().is_some_and(wording::confirms) {
        let Expectation { requests, dialogs, download, .. } = std::mem::take(&mut step.expect);
        step.expect = Expectation { requests, dialogs, download, ..Expectation::default() };
    }
}
