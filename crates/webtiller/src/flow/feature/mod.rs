//! Reads a Gherkin file into a job for each scenario. `steps` says what each step does.

mod steps;

use std::path::{Path, PathBuf};

use gherkin::GherkinEnv;
pub(super) use steps::NOT_UNDERSTOOD;
use webtiller_core::placeholder::Variables;
use webtiller_core::text::decoded;

use super::line::{Deed, Line};
use super::{Flow, MAX_STEPS, job};
use crate::{Error, ErrorKind, Result};

/// A feature, or a job as one scenario.
pub(crate) struct Feature {
    pub path: PathBuf,
    pub name: String,
    pub scenarios: Vec<Scenario>,
}

pub(crate) struct Scenario {
    pub name: String,
    pub line: usize,
    /// Without their `@`, and with those that it inherits.
    pub tags: Vec<String>,
    /// An error comes with the number of its line.
    pub flow: Result<Flow, (usize, Error)>,
    /// The cells of its data tables, which are data and never a part of a step.
    pub variables: Variables,
}

impl Feature {
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if job::is_a_job(path) {
            let (flow, (tags, variables)) = (Ok(Flow::load(path)?), Default::default());
            let scenarios = vec![Scenario { name: file.clone(), line: 1, tags, flow, variables }];
            return Ok(Self { path: path.to_owned(), name: file, scenarios });
        }
        let unread = |error| Error::file(path, "read", error);
        if path.metadata().map_err(unread)?.len() > job::MAX_FILE_BYTES {
            return Err(Error::file(path, "read", "it is over 1 MiB"));
        }
        let text = decoded(&std::fs::read(path).map_err(unread)?)
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\u{a0}', " ");
        let fault =
            |cause: String| Error::new(ErrorKind::File, format!("{}: {cause}", path.display()));
        let parsed = gherkin::Feature::parse(text, GherkinEnv::default()).map_err(|error| {
            let place = error.to_string().split(": {").next().unwrap_or_default().to_lowercase();
            fault(format!("it is not Gherkin ({place}); check that line's keyword, with its capital and its colon"))
        })?;
        let mut feature =
            Self { path: path.to_owned(), name: parsed.name.clone(), scenarios: Vec::new() };
        let of_rules = parsed
            .rules
            .iter()
            .flat_map(|rule| rule.scenarios.iter().map(move |it| (Some(rule), it)));
        let mut count = 0;
        for (rule, scenario) in parsed.scenarios.iter().map(|it| (None, it)).chain(of_rules) {
            let backgrounds = Vec::from_iter(
                parsed.background.iter().chain(rule.and_then(|it| it.background.as_ref())),
            );
            let of_steps =
                backgrounds.iter().map(|it| &it.description).chain([&scenario.description]);
            let of_headings =
                [&parsed.description].into_iter().chain(rule.map(|it| &it.description));
            let lines = of_steps.map(|it| (it, true)).chain(of_headings.map(|it| (it, false)));
            let mut lines = lines.flat_map(|(it, is_among_steps)| {
                it.iter().flat_map(|it| it.lines()).map(move |line| (line.trim(), is_among_steps))
            });
            if let Some((line, _)) =
                lines.find(|(line, is_among_steps)| is_mistyped(line, *is_among_steps))
            {
                return Err(fault(format!(
                    "{line:?} would be skipped as a description; check its keyword, and that a Scenario or Background is above it"
                )));
            }
            let steps =
                Vec::from_iter(backgrounds.iter().flat_map(|it| &it.steps).chain(&scenario.steps));
            let tags =
                [&parsed.tags, &scenario.tags].into_iter().chain(rule.map(|it| &it.tags)).flatten();
            let examples = examples_of(scenario);
            count += examples.len() * (steps.len() + 1);
            if count > MAX_STEPS || examples.is_empty() || scenario.steps.is_empty() {
                return Err(fault(format!(
                    "the scenario on line {} needs steps and examples, and a file at most {MAX_STEPS} steps",
                    scenario.position.line
                )));
            }
            for Example { line, tags: own, values } in examples {
                let names = scenario
                    .steps
                    .iter()
                    .flat_map(|it| it.value.split('<').skip(1))
                    .filter_map(|it| Some(it.split_once('>')?.0));
                if let Some(name) = names
                    .into_iter()
                    .find(|name| !values.is_empty() && values.iter().all(|(own, _)| own != name))
                {
                    return Err(fault(format!(
                        "the examples on line {line} have no column {name:?}; check its spelling"
                    )));
                }
                let fill = |text: &str| filled(text, &values);
                let name = match fill(&scenario.name) {
                    name if name == scenario.name && !values.is_empty() => {
                        format!(
                            "{name} ({})",
                            Vec::from_iter(values.iter().map(|(_, it)| it.as_str())).join(", ")
                        )
                    }
                    name => name,
                };
                let mut variables = Variables::new();
                let lines = steps::lines_of(&file, &steps, &fill, &mut variables);
                let flow =
                    lines.and_then(|lines| Flow::of_lines(lines).map_err(|error| (line, error)));
                feature.scenarios.push(Scenario {
                    name,
                    line,
                    tags: tags.clone().chain(own).cloned().collect(),
                    flow,
                    variables,
                });
            }
        }
        if feature.scenarios.is_empty() {
            return Err(fault("it has no scenario; add one, after `Scenario:`".to_owned()));
        }
        feature.adopt_its_lock().map(|()| feature)
    }

    /// A line for each scenario, with its steps within it.
    fn as_lines(&self) -> Vec<Line> {
        let line = |it: &Scenario| {
            Some(Line {
                body: it.flow.as_ref().ok()?.lines.clone(),
                ..Line::new("", it.line, &it.name, Deed::Run)
            })
        };
        self.scenarios.iter().filter_map(line).collect()
    }

    fn adopt_its_lock(&mut self) -> Result<()> {
        let mut lines = self.as_lines();
        job::adopt_the_lock(&mut lines, &self.path)?;
        for (flow, line) in
            self.scenarios.iter_mut().filter_map(|it| it.flow.as_mut().ok()).zip(lines)
        {
            flow.lines = line.body;
        }
        Ok(())
    }

    /// Without that file, a run is only slower.
    pub fn save_its_lock(&self) {
        let flow = match job::is_a_job(&self.path) {
            true => self.scenarios[0].flow.clone().map_err(|(_, error)| error),
            false => Flow::of_lines(self.as_lines()),
        };
        if let Err(error) = flow.and_then(|flow| flow.save(job::lock_of(&self.path))) {
            tracing::warn!("{error}");
        }
    }
}

/// The grammar takes a line with no keyword for a description, and so would skip a step.
fn is_mistyped(line: &str, is_among_steps: bool) -> bool {
    let is_a_heading = job::form!(line, r"(?:sc\w+|back\w+|example)(?: \w+)?:.*").is_some();
    let begins_a_step = job::form!(line, r"(?:given|then|when I)\b.*").is_some();
    let reads_as_a_step =
        job::form!(line, r#"(?:when|and|but|\w+ I|.* should)\b.*|.*".*"#).is_some();
    is_a_heading || begins_a_step || is_among_steps && reads_as_a_step
}

struct Example<'a> {
    line: usize,
    tags: &'a [String],
    values: Vec<(&'a String, &'a String)>,
}

/// A plain scenario is one example with no values.
fn examples_of(scenario: &gherkin::Scenario) -> Vec<Example<'_>> {
    if scenario.examples.is_empty() {
        return vec![Example { line: scenario.position.line, tags: &[], values: Vec::new() }];
    }
    let tables = scenario.examples.iter().filter_map(|it| Some((&it.tags, it.table.as_ref()?)));
    let examples = tables.flat_map(|(tags, table)| {
        let rows = table.rows.iter().enumerate().skip(1);
        rows.map(move |(at, row)| Example {
            line: table.position.line + at,
            tags,
            values: table.rows[0].iter().zip(row).collect(),
        })
    });
    examples.collect()
}

/// In one pass, so that a value with angle brackets stays as it is.
fn filled(text: &str, values: &[(&String, &String)]) -> String {
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let known = piece
            .split_once('>')
            .and_then(|(name, rest)| Some((values.iter().find(|(own, _)| *own == name)?.1, rest)));
        known.map_or(format!("{text}<{piece}"), |(value, rest)| format!("{text}{value}{rest}"))
    })
}
