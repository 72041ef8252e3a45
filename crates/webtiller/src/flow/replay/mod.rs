//! Runs a flow. A step is sent to the page at most once.
//!
//! `steps` takes recorded steps. `lines` runs a job, with its `checks` and its loop over `rows`, and
//! has `resolve` decide a line that has no steps yet.

mod checks;
mod imported;
mod lines;
mod resolve;
mod result;
mod rows;
mod steps;

use std::collections::HashSet;
use std::future::IntoFuture;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use lines::JobState;
use parking_lot::Mutex;
pub(crate) use result::{Aftermath, Login};
pub use result::{FlowResult, Repair};
use webtiller_core::placeholder::{Variables, substitute};
use webtiller_core::text::clipped;

use super::commitment::Commitment;
use super::heal::Healer;
use super::{Flow, FlowStep};
use crate::{Chat, ChatModel, Decider, Error, Observation, Result, Session};

type Progress<'a> = Box<dyn FnMut(usize, &str) + Send + Sync + 'a>;

/// A replay, ready to be awaited. [`Session::run_flow`] makes one.
#[must_use = "nothing happens until it is awaited"]
pub struct Replay<'a> {
    session: &'a Session,
    flow: &'a Flow,
    variables: Variables,
    healer: Healer,
    pub(crate) model: Option<Arc<dyn ChatModel>>,
    pub(crate) decider: Option<Arc<dyn Decider>>,
    /// The one that the environment names, which does not heal.
    model_for_readings: Option<Arc<dyn ChatModel>>,
    accepts_dialogs: bool,
    /// A step that the site turns down is left to the assertion after it.
    pub(crate) is_a_test: bool,
    /// A repair is a failure, and nothing is written.
    pub(crate) is_frozen: bool,
    progress: Progress<'a>,
    before_effects: Mutex<Option<BoxFuture<'a, Result<()>>>>,
    /// Of the step or the line that is being taken.
    number: usize,
    /// The steps so far, as they should be from now on.
    taken: Vec<FlowStep>,
    /// The XPath of the row that the line is about.
    within: Option<String>,
    job: JobState<'a>,
    /// The ids of the buttons that were pressed to clear the way.
    put_away: HashSet<String>,
    commitment: Commitment,
    /// Of the latest page. Some applications start from a 404, so it only explains a failure.
    http_status: Option<u16>,
    result: FlowResult,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(session: &'a Session, flow: &'a Flow, healer: Healer) -> Self {
        Self {
            session,
            healer,
            flow,
            variables: Variables::new(),
            model: None,
            decider: None,
            model_for_readings: None,
            accepts_dialogs: false,
            is_a_test: false,
            is_frozen: false,
            before_effects: Mutex::default(),
            progress: Box::new(|_, _| {}),
            number: 0,
            taken: Vec::new(),
            within: None,
            job: JobState::default(),
            put_away: HashSet::new(),
            commitment: Commitment::default(),
            http_status: None,
            result: FlowResult::of(flow),
        }
    }

    pub fn variables<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.variables
            .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Allows an agent with this model to heal a step that no decider can. It also serves readings.
    pub fn model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Heals in place of the session's decider, or of the embedded one.
    pub fn decider(self, decider: Arc<dyn Decider>) -> Self {
        Self { decider: Some(decider), ..self }
    }

    /// Says yes to a `confirm()` that the recording never met, and keeps that as a repair.
    pub fn accept_dialogs(self, accepts_dialogs: bool) -> Self {
        Self { accepts_dialogs, ..self }
    }

    /// Is told each step's number and summary, before it is taken.
    pub fn progress(self, progress: impl FnMut(usize, &str) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    pub(crate) fn before_effects(self, begin: BoxFuture<'a, Result<()>>) -> Self {
        Self { before_effects: Mutex::new(Some(begin)), ..self }
    }

    /// Has it note the login that a job makes in a branch.
    pub(crate) fn keeping_its_login(mut self) -> Self {
        self.job.keeps_login = true;
        self
    }

    pub(crate) async fn run(mut self) -> Result<(FlowResult, Aftermath)> {
        let (session, guard) = (self.session, self.session.guard());
        let names = self.flow.placeholders();
        guard.require_named_values(names.iter().map(String::as_str), &self.variables)?;
        guard.remember(&self.variables)?;
        if self.flow.needs_a_model() && self.model.is_none() {
            self.model_for_readings = Some(Arc::new(Chat::named()?));
        }
        let first_call = session.meter().count();
        let outcome =
            if self.flow.is_a_job() { self.run_job().await } else { self.run_steps().await };
        let mut aftermath = Aftermath { login: self.job.login.take(), ..Aftermath::default() };
        match outcome {
            Ok(()) => aftermath.patches = std::mem::take(&mut self.job.patches),
            Err((place, error)) => {
                let page = session.observe().await.unwrap_or_default();
                let message = format!("{place} failed {}: {error}", self.whereabouts(&page));
                self.result.error = Some(Error::new(error.kind(), message));
                self.result.failed_step = Some(self.number);
                (aftermath.stopped_at, aftermath.is_logged_out) =
                    (session.hide(&place), is_a_login_form(&page));
            }
        }
        self.result.flow.patch(&aftermath.patches);
        let result = FlowResult {
            success: self.result.error.is_none(),
            uncertain: self.result.error.is_some() && self.commitment.is_made,
            url: session.url().await,
            usage: session.meter().since(first_call, true),
            ..self.result
        };
        Ok((session.output_mask().redacted(result), aftermath))
    }

    /// An error comes with the step that it is of.
    async fn run_steps(&mut self) -> Result<(), (String, Error)> {
        let steps = &self.flow.steps;
        for (index, step) in steps.iter().enumerate() {
            self.announce(index + 1, &step.summary());
            let kept = self.taken.len();
            if let Err(error) = self.take_one_of(steps, index, false).await {
                self.result.flow.steps = [&self.taken[..kept], &steps[index..]].concat();
                return Err((format!("step {} ({})", self.number, step.summary()), error));
            }
        }
        self.result.flow.steps = std::mem::take(&mut self.taken);
        Ok(())
    }

    fn announce(&mut self, number: usize, summary: &str) {
        self.number = number;
        (self.progress)(number, summary);
        tracing::debug!("step {number}: {}", self.session.hide(summary));
    }

    /// Is awaited before anything that is particular to this replay reaches the site.
    async fn begin(&mut self) -> Result<()> {
        match self.before_effects.get_mut().take() {
            Some(begin) => begin.await,
            None => Ok(()),
        }
    }

    fn filled(&self, text: &str) -> String {
        substitute(text, |name| self.variables.get(name))
    }

    /// Such as `on a login form "Sign in" at https://example.com/login`.
    fn whereabouts(&self, page: &Observation) -> String {
        let kind = match self.http_status {
            _ if is_a_login_form(page) => "a login form".to_owned(),
            Some(status @ 400..) => format!("a page that answered HTTP {status}"),
            _ => "the page".to_owned(),
        };
        let title =
            if page.title.is_empty() { String::new() } else { format!(" {:?}", page.title) };
        format!("on {kind}{title} at {}", clipped(&self.session.current_url(), 200))
    }

    fn require_no_repair(&self) -> Result<()> {
        let Some(repair) = self.result.healed.first().filter(|_| self.is_frozen) else {
            return Ok(());
        };
        let message = format!(
            "it needs a repair: {}; run it without --frozen, and keep the new lock file",
            repair.change
        );
        Err(Error::new(crate::ErrorKind::ActionFailed, message))
    }

    fn repair(&mut self, change: String, by: &str) {
        self.result.healed.push(Repair { step: self.number, change, by: by.to_owned() });
    }
}

fn is_a_login_form(page: &Observation) -> bool {
    let fields: Vec<_> = page.elements.iter().filter(|each| each.traits.editable).collect();
    let passwords = fields.iter().filter(|each| each.traits.input_type == "password");
    passwords.count() == 1 && fields.len() <= 3
}

impl<'a> IntoFuture for Replay<'a> {
    type Output = Result<FlowResult>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let is_frozen = self.is_frozen;
            let (result, aftermath) = self.run().await?;
            if !aftermath.patches.is_empty() && !is_frozen {
                result.flow.save_beside_its_job();
            }
            Ok(result)
        })
    }
}
