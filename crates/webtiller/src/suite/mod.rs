//! Runs features and jobs as tests, each scenario in a session of its own.

mod junit;
mod report;

use std::path::{Path, PathBuf};
use std::time::Instant;

use futures_util::{StreamExt, stream};
use gherkin::tagexpr::TagOperation;
use serde::Serialize;
use webtiller_core::placeholder::Variables;

use crate::agent::heal;
use crate::flow::{Feature, Scenario};
use crate::{
    Action, Control, Error, ErrorKind, Flow, Level, Repair, Replay, RequestQuery, Result, Session,
    SessionBuilder,
};

const MAX_DEPTH: usize = 32;
const MAX_EVIDENCE: usize = 20;

#[derive(Default)]
pub struct Suite {
    /// Files, or folders of them.
    pub paths: Vec<PathBuf>,
    /// Where each scenario begins.
    pub url: Option<String>,
    pub session: SessionBuilder,
    pub variables: Variables,
    /// A Cucumber expression, such as `@smoke and not @slow`.
    pub tags: Option<String>,
    pub concurrency: usize,
    /// A repair is a failure, and no lock file is written.
    pub is_frozen: bool,
    pub control: Control,
}

/// What came of a scenario. It holds no secret.
#[derive(Default, Serialize)]
pub struct Outcome {
    pub file: String,
    pub feature: String,
    pub name: String,
    pub line: usize,
    pub passed: bool,
    pub seconds: f64,
    pub failed_line: Option<usize>,
    pub error: Option<Error>,
    pub healed: Vec<Repair>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<String>,
    /// A JPEG of the page where it failed.
    #[serde(skip)]
    pub picture: Option<Vec<u8>>,
}

pub struct Outcomes(pub Vec<Outcome>);

impl Suite {
    /// Each outcome is told as it comes, and they are returned in the order of the files.
    pub async fn run(&self, progress: impl Fn(&Outcome)) -> Result<Outcomes> {
        let filter = self.tags.as_deref().map(tag_filter).transpose()?;
        let mut files = Vec::new();
        self.paths.iter().try_for_each(|path| collect(path, 0, &mut files))?;
        let mut features =
            files.iter().map(|path| Feature::read(path)).collect::<Result<Vec<_>>>()?;
        let places = features
            .iter()
            .enumerate()
            .flat_map(|(file, it)| (0..it.scenarios.len()).map(move |at| (file, at)));
        let is_chosen = |(file, at): &(usize, usize)| {
            filter.as_ref().is_none_or(|it| holds(it, &features[*file].scenarios[*at].tags))
        };
        let chosen = Vec::from_iter(places.filter(is_chosen));
        if chosen.is_empty() {
            return Err(Error::invalid(
                "there is no scenario to run; check the paths and the tags",
            ));
        }
        // It keeps the browser alive between scenarios, and shows a wrong setting once.
        let first = self.session.for_many()?.start().await?;
        let runs = stream::iter(chosen).map(async |(file, at)| {
            let (outcome, flow) =
                self.run_one(&features[file], &features[file].scenarios[at]).await;
            progress(&outcome);
            ((file, at), outcome, flow)
        });
        let runs =
            runs.buffer_unordered(self.concurrency.max(1)).take_until(self.control.stopped());
        let mut runs: Vec<_> = runs.collect().await;
        first.stop().await?;
        runs.sort_by_key(|(place, ..)| *place);
        let mut changed = std::collections::BTreeSet::new();
        let outcomes = runs.into_iter().map(|((file, at), outcome, flow)| {
            if let Some(flow) = flow.filter(|_| !self.is_frozen) {
                features[file].scenarios[at].flow = Ok(flow);
                changed.insert(file);
            }
            outcome
        });
        let outcomes = Outcomes(outcomes.collect());
        changed.into_iter().for_each(|file| features[file].save_its_lock());
        Ok(outcomes)
    }

    /// With its flow, if that has been resolved further or repaired.
    async fn run_one(&self, feature: &Feature, scenario: &Scenario) -> (Outcome, Option<Flow>) {
        let (file, start) = (feature.path.display().to_string(), Instant::now());
        let mut outcome = Outcome {
            file,
            feature: feature.name.clone(),
            name: scenario.name.clone(),
            line: scenario.line,
            ..Outcome::default()
        };
        let attempt = async {
            let flow = scenario.flow.as_ref().map_err(|(line, error)| {
                outcome.failed_line = Some(*line);
                error.clone()
            })?;
            let session = self.session.for_many()?.start().await?;
            let flow = self.replay(&session, flow, scenario, &mut outcome).await;
            if flow.is_err() {
                outcome.keep_evidence(&session).await;
            }
            session.stop().await.and(flow)
        };
        let flow = attempt.await;
        (outcome.passed, outcome.seconds) = (flow.is_ok(), start.elapsed().as_secs_f64());
        outcome.error = flow.as_ref().err().cloned();
        (outcome, flow.ok().flatten())
    }

    async fn replay(
        &self,
        session: &Session,
        flow: &Flow,
        scenario: &Scenario,
        outcome: &mut Outcome,
    ) -> Result<Option<Flow>> {
        if let Some(url) = &self.url {
            session.execute(Action::goto(url)).await?;
        }
        let mut replay = Replay::new(session, flow, heal)
            .variables(self.variables.clone())
            .variables(scenario.variables.clone());
        (replay.is_a_test, replay.is_frozen) = (true, self.is_frozen);
        let (result, aftermath) = replay.run().await?;
        (outcome.failed_line, outcome.healed) = (result.failed_step, result.healed);
        result.error.map_or(Ok((!aftermath.patches.is_empty()).then_some(result.flow)), Err)
    }
}

impl Outcome {
    async fn keep_evidence(&mut self, session: &Session) {
        self.picture = session.screenshot(Default::default()).await.ok();
        let errors = session.console().into_iter().filter(|it| it.level >= Level::Error);
        self.console_errors = errors.rev().take(MAX_EVIDENCE).map(|it| it.to_string()).collect();
        let failed =
            session.requests(&RequestQuery { failed: true, ..RequestQuery::default() }).await;
        self.failed_requests =
            failed.iter().flatten().rev().take(MAX_EVIDENCE).map(ToString::to_string).collect();
    }

    /// Whether the test itself is at fault, and not the site.
    fn is_faulty(&self) -> bool {
        self.error
            .as_ref()
            .is_some_and(|error| error.is_usage() || error.kind() == ErrorKind::InvalidDecision)
    }
}

fn collect(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let entries = path.read_dir().map_err(|error| Error::file(path, "read", error))?;
    let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    paths.sort();
    let is_a_test = |path: &Path| {
        path.extension().is_some_and(|it| {
            it.eq_ignore_ascii_case("feature") || it.eq_ignore_ascii_case("steps")
        })
    };
    let is_hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
    };
    paths.retain(|path| {
        !is_hidden(path)
            && if path.is_dir() { depth < MAX_DEPTH && !path.is_symlink() } else { is_a_test(path) }
    });
    paths.iter().try_for_each(|path| collect(path, depth + 1, files))
}

fn tag_filter(expression: &str) -> Result<TagOperation> {
    let parsed =
        Some(expression).filter(|it| it.len() <= 500).and_then(|it| it.trim().parse().ok());
    parsed.ok_or_else(|| {
        Error::invalid("the tags cannot be read; write them as \"@smoke and not @slow\"")
    })
}

fn holds(filter: &TagOperation, tags: &[String]) -> bool {
    match filter {
        TagOperation::And(one, other) => holds(one, tags) && holds(other, tags),
        TagOperation::Or(one, other) => holds(one, tags) || holds(other, tags),
        TagOperation::Not(inner) => !holds(inner, tags),
        TagOperation::Tag(tag) => tags.contains(tag),
    }
}

/// For XML and HTML, in content or in an attribute. XML has no way to write a control character.
fn escaped(text: &str) -> String {
    let is_illegal = |each: char| {
        each.is_control() && !"\n\t".contains(each) || "\u{fffe}\u{ffff}".contains(each)
    };
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(is_illegal, "\u{fffd}")
}

fn write(path: &Path, text: &str) -> Result<()> {
    webtiller_core::sys::replace_file(path, text.as_bytes())
        .map_err(|error| Error::file(path, "written", error))
}
