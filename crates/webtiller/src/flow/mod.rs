//! Recorded runs and written jobs, which replay without a model.
//!
//! `record` makes a [`Flow`] of the trajectory, with each element as `describe` has it. A `job` is read
//! into a tree of `line`s, each of which gets such steps when it is first run. In `replay`, a `step`'s
//! element is found by what it is (`locate`) or has become (`heal`), and the step is held to what its
//! recording saw (`expect`). `docs/reference/flow-format.md` has the format.

mod binder;
mod chrome;
mod commitment;
mod condition;
mod demonstration;
mod describe;
mod expect;
mod feature;
mod heal;
mod job;
mod line;
mod locate;
mod playwright;
mod record;
mod replay;
mod script;
mod step;

use std::path::{Path, PathBuf};

pub use demonstration::Demonstration;
pub(crate) use feature::{Feature, Scenario};
pub(crate) use heal::Healer;
use indexmap::IndexSet;
pub use line::Patch;
use line::{Deed, Line, all_of, for_each_mut};
pub(crate) use locate::locate;
pub(crate) use record::record;
pub(crate) use replay::{Aftermath, Login};
pub use replay::{FlowResult, Repair, Replay};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use step::{ActionStep, FlowStep, StoredStep};
use webtiller_core::placeholder::names_in;
use webtiller_core::sys::replace_file;
use webtiller_core::text::decoded;

use crate::{Error, ErrorKind, Reading, Result};

/// Version 1 is the same, without `lines`.
const VERSION: u64 = 2;
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_STEPS: usize = 10_000;

/// The steps of a run or the lines of a job, with `{{placeholders}}` for its variables and secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "StoredFlow")]
pub struct Flow {
    /// As its file has it, since a batch knows its flow by that text.
    version: u64,
    /// What it is for, for people and for an agent that heals it.
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<String>,
    /// It has either these or `lines`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<FlowStep>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<Line>,
    /// The job that it was read from.
    #[serde(skip)]
    source: Option<PathBuf>,
}

/// A flow as its file has it, before it is checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredFlow {
    version: u64,
    task: Option<String>,
    #[serde(default)]
    steps: Vec<StoredStep>,
    #[serde(default)]
    lines: Vec<Line>,
}

impl TryFrom<StoredFlow> for Flow {
    type Error = Error;

    fn try_from(StoredFlow { version, task, steps, mut lines }: StoredFlow) -> Result<Self> {
        let all = all_of(&lines);
        if steps.is_empty() == all.is_empty() || steps.len() + all.len() > MAX_STEPS {
            return Err(unusable(format!(
                "a flow has 1 to {MAX_STEPS} steps, or else as many lines"
            )));
        }
        let is_misshapen = |line: &&&Line| {
            line.does.has_a_body() == line.body.is_empty()
                || !line.otherwise.is_empty() && !matches!(line.does, Deed::If(_))
        };
        if let Some(line) = all.iter().find(is_misshapen) {
            return Err(unusable(format!("{} has the wrong lines within it", line.summary())));
        }
        let mut indices = 0..;
        for_each_mut(&mut lines, &mut |line| line.index = indices.next().unwrap_or_default());
        let checked = |(step, number): (StoredStep, usize)| {
            FlowStep::try_from(step)
                .map_err(|error| Error::invalid(format!("step {number}: {error}")))
        };
        let steps = steps.into_iter().zip(1..).map(checked).collect::<Result<_>>()?;
        Ok(Self { version, task, steps, lines, source: None })
    }
}

/// Whether a recorded run may be saved there. It replaces an earlier flow, and no other file.
pub fn require_room_for_a_flow(path: &Path) -> Result<()> {
    let size = path.metadata().map_or(0, |file| file.len());
    if size == 0 {
        return Ok(());
    }
    let bytes = (size <= MAX_FILE_BYTES).then(|| std::fs::read(path).ok()).flatten();
    let what = match bytes.and_then(|it| serde_json::from_str::<Value>(&decoded(&it)).ok()) {
        _ if job::is_a_job(path) => "a job's text",
        Some(json) if chrome::is_a_recording(&json) => "Chrome's recording",
        Some(json) if json.get("steps").or(json.get("lines")).is_some() => return Ok(()),
        _ => "not a flow",
    };
    let path = path.display();
    Err(Error::invalid(format!("{path} exists, is {what}, and would be replaced; give a new name")))
}

fn unusable(cause: String) -> Error {
    Error::invalid(format!("{cause}; see docs/reference/flow-format.md"))
}

impl Flow {
    /// A flow's file, a recording of Chrome's Recorder, or a job: one whose name ends in `.steps`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if job::is_a_job(path) {
            return Self::of_job(path);
        }
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(Error::file(path, "read", "it is over 16 MiB"));
        }
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, "read", error))?;
        Self::from_json(&decoded(&bytes))
            .map_err(|error| Error::new(ErrorKind::File, format!("{}: {error}", path.display())))
    }

    fn of_job(path: &Path) -> Result<Self> {
        let mut lines = job::read(path)?;
        job::adopt_the_lock(&mut lines, path)?;
        Ok(Self { source: std::path::absolute(path).ok(), ..Self::of_lines(lines)? })
    }

    /// A job of that one assertion.
    pub(crate) fn of_claim(claim: &str) -> Result<Self> {
        let does = condition::Condition::claim(claim, &[])
            .map(Deed::Expect)
            .ok_or_else(|| Error::invalid(feature::NOT_UNDERSTOOD))?;
        Self::of_lines(vec![Line::new("expect", 1, claim, does)])
    }

    fn of_lines(lines: Vec<Line>) -> Result<Self> {
        Self::try_from(StoredFlow { version: VERSION, task: None, steps: Vec::new(), lines })
    }

    /// The error names the place and the cause.
    pub fn from_json(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)
            .map_err(|error| unusable(format!("the flow is not JSON ({error})")))?;
        if chrome::is_a_recording(&json) {
            return chrome::read(&json);
        }
        match json["version"].as_u64() {
            Some(1..=VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(Error::invalid(format!(
                    "the flow is of version {newer}, and this webtiller reads up to {VERSION}; upgrade it"
                )));
            }
            _ => return Err(unusable(format!("the flow has no \"version\": {VERSION}"))),
        }
        let reader = &mut serde_json::Deserializer::from_str(text);
        let stored: StoredFlow = serde_path_to_error::deserialize(reader).map_err(|error| {
            unusable(format!("{} is not valid: {}", error.path(), error.inner()))
        })?;
        stored.try_into()
    }

    /// A path that ends in `.steps` is a job's, whose flow goes beside it. Its text is written only
    /// for a recording, and only if the file is new.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let is_a_lock = job::is_a_job(path) && self.is_a_job();
        if !is_a_lock {
            require_room_for_a_flow(path)?;
        }
        if job::is_a_job(path) && !is_a_lock {
            let steps = self.steps.iter().cloned().map(job::Wording::Step).collect();
            let job = Self::of_lines(job::write(steps, path)?)?;
            return Self { task: self.task.clone(), ..job }.save(path);
        }
        let path = if is_a_lock { job::lock_of(path) } else { path.to_owned() };
        let text = format!("{:#}\n", serde_json::json!(self));
        replace_file(&path, text.as_bytes()).map_err(|error| Error::file(&path, "written", error))
    }

    pub(crate) fn is_a_job(&self) -> bool {
        !self.lines.is_empty()
    }

    pub(crate) fn patch(&mut self, patches: &[Patch]) {
        for_each_mut(&mut self.lines, &mut |line| {
            let own = Vec::from_iter(patches.iter().filter(|patch| patch.line == line.index));
            own.into_iter().for_each(|patch| line.resolve(patch.resolution.clone()));
        });
    }

    /// Keeps it beside the job that it was read from. Without that file, a job is only slower.
    pub(crate) fn save_beside_its_job(&self) {
        if let Some(Err(error)) = self.source.as_ref().map(|path| self.save(path)) {
            tracing::warn!("{error}");
        }
    }

    /// Without what changes as a job is resolved, or as its comments are edited.
    pub(crate) fn meaning(&self) -> Self {
        let mut flow = self.clone();
        for_each_mut(&mut flow.lines, &mut |line| {
            (line.file, line.number, line.resolved) = Default::default();
        });
        flow
    }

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
        let read =
            Reading { instructions: Some(instructions.into()), schema, ..Reading::default() };
        self.steps.push(FlowStep::Read { read });
        self
    }

    /// The names of its placeholders, which variables or secrets must fill.
    pub fn placeholders(&self) -> Vec<String> {
        let texts: Vec<_> = self.steps.iter().flat_map(FlowStep::templates).collect();
        let mut names: IndexSet<_> = texts.iter().flat_map(|text| names_in(text)).collect();
        let mut captured = IndexSet::new();
        for line in all_of(&self.lines) {
            let own = line.does.names().into_iter();
            names.extend(own.filter(|name| !captured.contains(name) && !job::is_a_cell(name)));
            if let Deed::Remember { name, .. } = &line.does {
                captured.insert(name.as_str());
            }
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// The names of the values that it remembers.
    pub(crate) fn captured_names(&self) -> Vec<String> {
        let names = all_of(&self.lines).into_iter().filter_map(|line| match &line.does {
            Deed::Remember { name, .. } => Some(name.clone()),
            _ => None,
        });
        Vec::from_iter(IndexSet::<_>::from_iter(names))
    }

    pub(crate) fn first_url(&self) -> Option<&str> {
        let of_a_line = all_of(&self.lines).into_iter().find_map(|line| match &line.does {
            Deed::GoTo(url) => Some(url.as_str()),
            _ => None,
        });
        of_a_line.or_else(|| self.steps.iter().find_map(|step| step.as_action()?.url()))
    }

    pub(crate) fn needs_a_model(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, FlowStep::Read { read } if read.needs_a_model()))
    }

    pub(crate) fn reads(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, FlowStep::Read { .. }))
    }
}
