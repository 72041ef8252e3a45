//! Makes a flow of the trajectory.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::expect::{Paths, expectation_of};
use super::heal::is_about_consent;
use super::template::Template;
use super::{ElementQuery, Flow, FlowStep, VERSION, each_path};
use crate::secrets::names_in;
use crate::{
    ActResult, Action, AgentStep, Error, ExecutionResult, Operation, Reading, Result, Session,
    Status, Step, Tone, Verdict,
};

/// An agent's tools that leave nothing to repeat.
const PASSING: [&str; 13] = [
    "done",
    "dropdown_options",
    "find_elements",
    "search_page",
    "screenshot",
    "read_file",
    "write_file",
    "replace_file",
    "observe",
    "read_table",
    "check",
    "read_csv",
    "write_csv",
];

impl Session {
    /// The actions that took effect and the readings, from this position of the trajectory on.
    pub fn flow(&self, offset: usize) -> Result<Flow> {
        self.flow_with(offset, BTreeMap::new())
    }

    /// As [`Session::flow`], with `{{name}}` in place of each of these values too.
    pub fn flow_with(&self, offset: usize, variables: BTreeMap<String, String>) -> Result<Flow> {
        self.0.boundary.remember(&variables)?;
        let trajectory = self.trajectory();
        crate::error::in_range("the offset", offset, 0, trajectory.len())?;
        if let Some((at, cause)) = self.0.gaps.lock().iter().rfind(|(at, _)| *at > offset) {
            return Err(Error::invalid(format!(
                "{cause}, and a flow would lack those steps; save it from the offset {at} on, or do them with actions"
            )));
        }
        let mut recorder = Recorder::new(self);
        trajectory[offset..].iter().try_for_each(|step| recorder.add(step))?;
        // Again, now that it is known which values were typed.
        let typed = recorder
            .steps
            .iter()
            .filter_map(|step| Some(step.action.get("value")?.as_str()?.to_owned()));
        recorder.template.typed = typed
            .filter(|value| {
                names_in(value).any(|name| !is_a_serial(recorder.template.value_of(name)))
            })
            .collect();
        recorder =
            Recorder { template: recorder.template, named: recorder.named, ..Recorder::new(self) };
        trajectory[offset..].iter().try_for_each(|step| recorder.add(step))?;
        if let Some(error) = recorder.unconfirmed {
            return Err(Error::invalid(format!(
                "a flow of this run would send nothing where it should ({error}); record a run that the site confirms"
            )));
        }
        let mut steps = recorder.steps;
        drop_passing_expectations(&mut steps);
        let opens = |step: &FlowStep| step.action.get("type").is_some_and(|kind| kind == "goto");
        if let Some(url) = recorder
            .first_url
            .filter(|url| !url.starts_with("about:") && !steps.first().is_some_and(opens))
        {
            steps.insert(
                0,
                FlowStep {
                    action: fields_of(&Action::goto(recorder.template.url(&url))),
                    ..FlowStep::default()
                },
            );
        }
        if steps.is_empty() {
            return Err(Error::invalid(
                "no action has taken effect, so there is no flow; run the steps first",
            ));
        }
        let flow = Flow { version: VERSION, task: None, steps };
        let mut scripts = flow.steps.iter().filter_map(|step| step.action.get("code")?.as_str());
        if scripts.any(|code| recorder.template.long_text(code) != code) {
            return Err(Error::invalid(
                "a script has a variable's value in it, which a replay cannot change; type the value with an action",
            ));
        }
        let placeholders = flow.placeholders();
        let is_unbound = |name: &&String| !placeholders.contains(name);
        if let Some(name) = recorder.named.iter().find(is_unbound) {
            return Err(Error::invalid(format!(
                "{{{{{name}}}}} fills no text and picks no element, so a replay could not change it; type or choose it"
            )));
        }
        match variables.keys().find(is_unbound) {
            Some(name) => Err(Error::invalid(format!(
                "no step has the value of {name}, so a replay could not change it; give it as it was typed"
            ))),
            None => Ok(flow),
        }
    }
}

impl Flow {
    /// Says what it is for.
    #[must_use]
    pub fn with_task(self, task: impl Into<String>) -> Self {
        Self { task: Some(task.into()), ..self }
    }

    /// Has a model take data from the last page, anew at each replay.
    #[must_use]
    pub fn with_extraction(
        mut self,
        instructions: impl Into<String>,
        schema: Option<Value>,
    ) -> Self {
        let reading =
            Reading { instructions: Some(instructions.into()), schema, ..Reading::default() };
        self.steps.push(FlowStep { read: Some(reading), ..FlowStep::default() });
        self
    }
}

pub(super) struct Recorder {
    template: Template,
    pub steps: Vec<FlowStep>,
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
        Self {
            template: Template::of(session),
            steps: Vec::new(),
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
                result
                    .needless
                    .iter()
                    .chain(taken)
                    .for_each(|each| self.add_action(each, Some(&names)));
            }
            Step::Agent(step) => return self.add_agent_step(step),
            Step::Read(reading) => self.add_reading((**reading).clone()),
        }
        Ok(())
    }

    /// The variables in the clause that the step was taken for. A remote decider names no clause.
    fn names_for(&mut self, step: &ActResult) -> Vec<String> {
        let (text, (last_text, last)) = (&step.instruction, &self.clause);
        let end = step.place.map_or(text.len(), |place| place.end);
        let start = match text == last_text {
            true if end == last.end => last.start,
            true if end > last.end => last.end,
            _ => 0,
        };
        let names: Vec<_> =
            names_in(text.get(start..end).unwrap_or(text)).map(str::to_owned).collect();
        let is_carried_out =
            step.status == Status::Done || step.status == Status::Executed && step.place.is_some();
        if is_carried_out
            && step.error.is_none()
            && !step.operation.is_some_and(Operation::is_passive)
        {
            self.named.extend(names.clone());
        }
        self.clause = (text.clone(), start..end);
        names
    }

    fn add_agent_step(&mut self, step: &AgentStep) -> Result<()> {
        for listed in &step.actions {
            let Some(result) = &listed.result else { continue };
            match (listed.action["type"].as_str().unwrap_or_default(), &result.execution) {
                // A replay waits for each element by itself.
                ("wait", _) => {}
                (_, Some(execution)) => self.add_action(execution, None),
                _ if result.error.is_some() => {}
                ("extract", _) => {
                    let instructions = listed.action["query"].as_str().map(str::to_owned);
                    self.add_reading(Reading {
                        instructions,
                        schema: listed.action.get("schema").cloned(),
                        ..Reading::default()
                    });
                }
                (name, _) if PASSING.contains(&name) => {}
                (name, _) => {
                    return Err(Error::invalid(format!(
                        "the run used {name}, which a flow cannot repeat; record the steps before or after it"
                    )));
                }
            }
        }
        Ok(())
    }

    fn add_reading(&mut self, mut reading: Reading) {
        reading.instructions = reading.instructions.map(|text| self.template.text(&text));
        self.steps.push(FlowStep { read: Some(reading), ..FlowStep::default() });
    }

    /// `names` are those of its clause, if an instruction led to it.
    fn add_action(&mut self, result: &ExecutionResult, names: Option<&[String]>) {
        let (signs, mut action) = (&result.effect.signs, result.action.clone());
        let template =
            &self.template.naming(names.filter(|_| !action.only_types()).unwrap_or_default());
        let was_to_send = result.verdict != Verdict::NotSent || result.outcome.fault.is_some();
        match &result.error {
            Some(error) if was_to_send && !action.only_types() => {
                self.unconfirmed = Some(error.clone())
            }
            None if action.may_submit() && result.verdict != Verdict::NotSent => {
                self.unconfirmed = None
            }
            None if signs.submitted => self.unconfirmed = None,
            _ => {}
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
        let is_password = result.element.as_ref().is_some_and(|element| element.is_password);
        for text in action.texts_mut() {
            let has_placeholder = names_in(text.as_str()).next().is_some();
            let written = if has_placeholder {
                text.as_str().to_owned()
            } else {
                template.text(text.as_str())
            };
            // "Type 1 in Floor" means 1, though a variable of another instruction is 1 too.
            let is_anothers = |name: &str| {
                self.named.iter().any(|each| each == name)
                    && names.is_some_and(|own| own.iter().all(|each| each != name))
            };
            let is_literal =
                !has_placeholder && !is_password && names_in(&written).any(is_anothers);
            let written = if is_literal { text.as_str().to_owned() } else { written };
            // A password that nobody declared is still no thing to keep in a file.
            let is_bare = is_password && !written.is_empty() && names_in(&written).next().is_none();
            text.rewrite(if is_bare { "{{password}}".to_owned() } else { written });
        }
        let mut fields = fields_of(&action);
        for (name, value) in &mut fields {
            match (name.as_str(), value.as_str()) {
                ("url", Some(url)) => *value = template.url(url).into(),
                ("file_path", _) => each_path(value, |path| template.path(path)),
                _ => {}
            }
        }
        // The element's own description serves for any value.
        fields.retain(|name, value| {
            name != "selector"
                || result.element.is_none()
                || value.as_str().is_some_and(|text| template.long_text(text) == text)
        });
        if let Some(Value::Object(form)) = fields.get_mut("value") {
            let bare = form.iter_mut().filter(|(name, value)| {
                name.ends_with("password") && !value.to_string().contains("{{")
            });
            bare.for_each(|(name, value)| *value = format!("{{{{{name}}}}}").into());
        }
        let query = |identity| ElementQuery::of(identity, template, self.follows_variables);
        let (element, onto) =
            (result.element.as_deref().map(query), result.other_element.as_deref().map(query));
        if element.as_ref().is_some_and(|query| query.variables().next().is_some()) {
            self.paths.learn(result, template);
        }
        let optional =
            action.scroll().is_some() || result.element.as_deref().is_some_and(is_about_consent);
        let expect = if optional {
            Default::default()
        } else {
            expectation_of(result, template, &self.paths)
        };
        let step = FlowStep { action: fields, element, onto, optional, expect, read: None };
        self.follows_variables |= serde_json::json!(step).to_string().contains("{{");
        self.steps.push(step);
    }
}

/// Before the step that sends the job, drafts and counts of results come and go.
fn drop_passing_expectations(steps: &mut [FlowStep]) {
    let only_types = |step: &FlowStep| step.to_action().is_ok_and(|action| action.only_types());
    let last = steps.iter().rposition(|step| step.expect.sends() && !only_types(step));
    for step in &mut steps[..last.unwrap_or_default()] {
        let submits = step.to_action().is_ok_and(|action| action.may_submit());
        let expect = &mut step.expect;
        let is_a_count = !expect.leaves_form
            && expect.tone >= Some(Tone::Status)
            && !expect.text.as_deref().is_some_and(crate::verdict::wording::confirms);
        if is_a_count && submits {
            expect.usual.extend(expect.text.take().filter(|_| expect.tone == Some(Tone::Status)));
            (expect.tone, expect.confirmed_at) = (None, None);
        }
        if only_types(step) && step.element.as_ref().is_none_or(|element| element.role != "generic")
        {
            step.expect = Default::default();
        }
    }
}

fn is_a_serial(value: Option<&String>) -> bool {
    value.is_some_and(|value| value.contains(char::is_numeric))
}

/// Without its ids and what is as by default.
fn fields_of(action: &Action) -> serde_json::Map<String, Value> {
    let mut fields = action.to_json().as_object().cloned().unwrap_or_default();
    fields.retain(|name, value| match name.as_str() {
        "id" | "target_id" => false,
        "clear_before_fill" => *value != true,
        "into_view" | "press_enter" => *value == true,
        _ => !value.is_null(),
    });
    fields
}
