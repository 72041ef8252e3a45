//! Makes a flow of the trajectory.

use std::collections::BTreeMap;

use serde_json::Value;

use super::expect::Expectation;
use super::heal::is_about_consent;
use super::{ElementQuery, Flow, FlowStep, VERSION};
use crate::secrets::{Mask, names_in};
use crate::{Action, AgentStep, Error, ExecutionResult, Operation, Reading, Result, Session, Step};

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
/// A shorter value is as likely to stand in a text by chance.
const MIN_TEMPLATED_CHARS: usize = 3;

/// Puts placeholders where variables' values were.
pub(super) struct Template {
    all: Mask,
    long: Mask,
    /// The placeholders that the run typed into fields.
    typed: Vec<String>,
}

impl Template {
    pub fn of(session: &Session) -> Self {
        let boundary = &session.0.boundary;
        let all = boundary.for_models();
        Self {
            long: boundary.secrets().with(&all.at_least(MIN_TEMPLATED_CHARS)),
            all,
            typed: Vec::new(),
        }
    }

    pub fn text(&self, text: &str) -> String {
        let whole = self.all.text(text);
        if names_in(&whole).next().is_some_and(|name| whole == format!("{{{{{name}}}}}")) {
            return whole;
        }
        self.long_text(text)
    }

    /// Leaves the short values as they are.
    pub fn long_text(&self, text: &str) -> String {
        // A piece of a value cannot be filled in again.
        Some(self.long.text(text))
            .filter(|masked| !masked.contains("…}}"))
            .unwrap_or_else(|| text.to_owned())
    }

    /// Only the whole address, a whole segment or a query's value is a variable.
    pub fn url(&self, url: &str) -> String {
        let whole = |part: &str| {
            Some(self.text(part)).filter(|text| text.starts_with("{{") && text.ends_with("}}"))
        };
        let host = url.find("://").map_or(0, |scheme| scheme + 3);
        let (origin, rest) =
            url.split_at(url[host..].find('/').map_or(url.len(), |path| host + path));
        let mut in_query = false;
        let parts = rest.split_inclusive(['/', '?', '&', '=', '#']).map(|piece| {
            let part = piece.trim_end_matches(['/', '?', '&', '=', '#']);
            // A value that is typed, such as "admin", is in a path only by chance.
            let suits =
                |text: &String| !piece.ends_with('=') && (in_query || !self.typed.contains(text));
            let written = whole(part)
                .filter(suits)
                .map_or_else(|| piece.to_owned(), |text| text + &piece[part.len()..]);
            in_query |= piece.ends_with('?');
            written
        });
        whole(url).unwrap_or_else(|| origin.to_owned() + &parts.collect::<String>())
    }
}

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
        let mut recorder = Recorder::new(self);
        trajectory[offset..].iter().try_for_each(|step| recorder.add(step))?;
        // Again, now that it is known which values were typed.
        let typed = recorder
            .steps
            .iter()
            .filter_map(|step| Some(step.action.get("value")?.as_str()?.to_owned()));
        recorder.template.typed = typed
            .filter(|value| {
                names_in(value).any(|name| !is_a_serial(recorder.template.all.newest_value(name)))
            })
            .collect();
        recorder.steps.clear();
        trajectory[offset..].iter().try_for_each(|step| recorder.add(step))?;
        let mut steps = recorder.steps;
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
        match variables.keys().find(|name| !flow.placeholders().contains(name)) {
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
}

impl Recorder {
    pub fn new(session: &Session) -> Self {
        Self { template: Template::of(session), steps: Vec::new(), first_url: None }
    }

    pub fn add(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Execute(result) => self.add_action(result),
            Step::Act(result) => {
                let taken =
                    result.execution.iter().filter(|_| result.operation != Some(Operation::Wait));
                result.needless.iter().chain(taken).for_each(|each| self.add_action(each));
            }
            Step::Agent(step) => return self.add_agent_step(step),
            Step::Read(reading) => self.add_reading((**reading).clone()),
        }
        Ok(())
    }

    fn add_agent_step(&mut self, step: &AgentStep) -> Result<()> {
        for listed in &step.actions {
            let Some(result) = listed.result.as_ref().filter(|result| result.error.is_none())
            else {
                continue;
            };
            match (listed.action["type"].as_str().unwrap_or_default(), &result.execution) {
                // A replay waits for each element by itself.
                ("wait", _) => {}
                (_, Some(execution)) => self.add_action(execution),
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

    fn add_action(&mut self, result: &ExecutionResult) {
        let (trace, template, mut action) = (&result.trace, &self.template, result.action.clone());
        // A replay finds its elements wherever they are.
        let only_reveals = matches!(&action, Action::ScrollUp(area) | Action::ScrollDown(area) if area.into_view || area.id.is_some());
        if result.error.is_some() || only_reveals {
            return;
        }
        self.first_url.get_or_insert_with(|| trace.url_before.clone());
        // A box may start in either state, and then needs no click.
        if let (Action::Click(element), Some((before, value))) =
            (&action, trace.news.as_ref().and_then(|news| news.checked))
            && before != value
        {
            action = Action::Check { element: element.clone(), value };
        }
        let is_password = trace.element.as_ref().is_some_and(|element| element.is_password);
        for text in action.texts_mut() {
            let has_placeholder = names_in(text.as_str()).next().is_some();
            let written = if has_placeholder {
                text.as_str().to_owned()
            } else {
                template.text(text.as_str())
            };
            // A password that nobody declared is still no thing to keep in a file.
            let is_bare = is_password && !written.is_empty() && names_in(&written).next().is_none();
            text.rewrite(if is_bare { "{{password}}".to_owned() } else { written });
        }
        let mut fields = fields_of(&action);
        for (name, value) in &mut fields {
            match (name.as_str(), value.as_str()) {
                ("url", Some(url)) => *value = template.url(url).into(),
                ("file_path", Some(path)) => *value = template.text(path).into(),
                _ => {}
            }
        }
        // The element's own description serves for any value.
        fields.retain(|name, value| {
            name != "selector"
                || trace.element.is_none()
                || value.as_str().is_some_and(|text| template.long_text(text) == text)
        });
        if let Some(Value::Object(form)) = fields.get_mut("value") {
            let bare = form.iter_mut().filter(|(name, value)| {
                name.ends_with("password") && !value.to_string().contains("{{")
            });
            bare.for_each(|(name, value)| *value = format!("{{{{{name}}}}}").into());
        }
        let query = |identity| ElementQuery::of(identity, template);
        self.steps.push(FlowStep {
            action: fields,
            element: trace.element.as_ref().map(query),
            onto: trace.other_element.as_ref().map(query),
            optional: matches!(action, Action::ScrollUp(_) | Action::ScrollDown(_))
                || trace.element.as_ref().is_some_and(is_about_consent),
            expect: Expectation::of(result, template),
            read: None,
        });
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
