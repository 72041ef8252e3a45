//! One isolated browser context, and the record of what was done in it.
//!
//! A session executes and observes. Every action passes its `policy`, and all that it returns has
//! passed its mask. What is built on those two is above it.

mod builder;
mod diagnostics;
mod dialogs;
mod execute;
mod inbox;
mod listener;
mod lists;
mod options;
mod outcome;
mod policy;
mod read;
mod rehearsal;
mod storage;
mod take_over;
mod typing;
mod video;

use std::sync::Arc;
use std::time::Duration;

pub use builder::SessionBuilder;
pub use diagnostics::RequestQuery;
pub(crate) use dialogs::Answering;
use futures_util::future::OptionFuture;
pub(crate) use listener::{Note, name_for};
pub use options::{Proxies, SensitiveData, SessionOptions};
use parking_lot::{Mutex, MutexGuard};
pub(crate) use policy::ModelLimits;
pub(crate) use read::WHOLE_PAGE_CHARS;
pub use storage::login_path;
use webtiller_browser::{Context, Page};
use webtiller_core::Mask;
use webtiller_models::Meter;

use crate::secrets::{SecretGuard, SecretScope};
use crate::{Control, Decider, Notifier, Reading, Result, Step, Usage, deciders};

const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(10);
const ELEMENT_TIMEOUT: Duration = Duration::from_secs(15);
const SCRIPT_TIMEOUT: Duration = Duration::from_secs(45);

/// Tabs, cookies and a record of steps. Clones are handles to the same session.
///
/// Sessions with the same launch options share one browser process, which ends with the last.
#[derive(Clone)]
pub struct Session {
    inner: Arc<Inner>,
    /// Set on a handle that a model works through, so that whatever is built on it is held to them.
    limits: Option<Arc<ModelLimits>>,
    answering: Answering,
}

struct Inner {
    context: Context,
    /// What it was started with.
    settings: SessionBuilder,
    /// Of the agent that is running on it.
    control: Mutex<Option<Control>>,
    cookie_file: Mutex<Option<std::path::PathBuf>>,
    _own_secrets: SecretScope,
    guard: Arc<SecretGuard>,
    meter: Meter,
    trajectory: Mutex<Vec<Step>>,
    /// Where something was done that the trajectory lacks, and what it was.
    gaps: Mutex<Vec<(usize, &'static str)>>,
    rehearsal: Mutex<Option<rehearsal::Rehearsal>>,
    interventions: std::sync::atomic::AtomicUsize,
    /// How many of the trajectory's steps a person has taken.
    persons_steps: std::sync::atomic::AtomicUsize,
    listener: tokio::sync::Mutex<listener::Listener>,
    video: Mutex<Option<video::Video>>,
    /// Chosen on the first decision, unless the builder gave one.
    decider: Mutex<Option<Arc<dyn Decider>>>,
}

/// Runs one operation of the browser's `Page` under a deadline, and masks its error.
macro_rules! on_page {
    ($session:expr, $what:expr, $limit:expr, |$page:ident| $operation:expr) => {{
        let $page = $session.page($what, $limit).await;
        let outcome = $page.run($operation).await;
        outcome.map_err(|error| $session.output_mask().redacted(crate::Error::from(error)))
    }};
}
use on_page;

impl Session {
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Every `execute`, `act`, `scrape` and agent's step so far, oldest first.
    pub fn trajectory(&self) -> Vec<Step> {
        self.steps().clone()
    }

    /// The length of the trajectory, which is where the next step will go.
    pub fn offset(&self) -> usize {
        self.steps().len()
    }

    /// Forgets the trajectory, and with it the history that deciders see.
    pub fn reset(&self) {
        self.steps().clear();
        self.inner.gaps.lock().clear();
    }

    /// The tokens of every model call so far, and their cost if `with_cost` and it is known.
    pub fn usage(&self, with_cost: bool) -> Usage {
        self.meter().since(0, with_cost)
    }

    /// The current tab's address, without waiting for an operation that is under way.
    pub fn current_url(&self) -> String {
        self.hide(&self.inner.context.url())
    }

    /// The text with a placeholder for each secret in it.
    pub fn hide(&self, text: &str) -> String {
        self.output_mask().redact(text)
    }

    /// Steers the agent that is running on this session, if one is.
    pub fn control(&self) -> Option<Control> {
        self.inner.control.lock().clone()
    }

    /// Sends the outcome of a task, with this session's secrets masked.
    pub async fn notify(
        &self,
        notifier: &dyn Notifier,
        task: &str,
        success: bool,
        answer: &str,
    ) -> Result<()> {
        let (task, answer) = (self.hide(task), self.hide(answer));
        let verdict = if success { "succeeded" } else { "failed" };
        let text = format!("webtiller: the task {verdict}\nTask: {task}\nAnswer: {answer}");
        notifier.send_message(&text).await.map_err(|error| self.output_mask().redacted(error))
    }

    /// Keeps the trajectory from growing for as long as the session lasts.
    #[doc(hidden)]
    pub fn keep_latest_steps(&self, count: usize) {
        let mut steps = self.steps();
        let excess = steps.len().saturating_sub(count);
        if excess > 0 {
            steps.drain(..excess);
            let mut gaps = self.inner.gaps.lock();
            let last = gaps
                .pop()
                .filter(|(at, _)| *at > excess + 1)
                .map(|(at, cause)| (at - excess, cause));
            *gaps = vec![last.unwrap_or((1, "the session's oldest steps have been forgotten"))];
        }
    }

    /// Lets the secrets and the vault of those settings be typed until the result is dropped.
    #[doc(hidden)]
    pub fn borrow_secrets(&self, settings: &SessionBuilder) -> Result<impl Send + use<>> {
        settings.register_secrets(self.guard())
    }

    /// Writes the cookie file and the video, and closes the session. Dropping its last handle only closes it.
    pub async fn stop(&self) -> Result<()> {
        let video = self.inner.video.lock().take();
        let filmed = OptionFuture::from(video.map(video::Video::finish)).await.unwrap_or(Ok(()));
        // An operation that is under way is cut off, and not waited for.
        if let Some(mut page) = self.inner.context.idle_page("stop", ELEMENT_TIMEOUT) {
            page.await_saving(None).await;
        }
        let saved = self.write_cookie_file().await;
        self.inner.context.close().await;
        saved.and(filmed)
    }

    pub(crate) fn steps(&self) -> MutexGuard<'_, Vec<Step>> {
        self.inner.trajectory.lock()
    }

    pub(crate) fn record(&self, step: Step) {
        self.steps().push(step);
    }

    pub(crate) fn record_reading(&self, reading: Reading) {
        self.record(Step::Read(Box::new(self.output_mask().redacted(reading))));
    }

    /// Keeps a flow from being saved across that offset of the trajectory.
    pub(crate) fn note_gap(&self, offset: usize, cause: &'static str) {
        let mut gaps = self.inner.gaps.lock();
        if gaps.last() != Some(&(offset, cause)) {
            gaps.push((offset, cause));
        }
    }

    pub(crate) fn last_gap(&self) -> Option<(usize, &'static str)> {
        self.inner.gaps.lock().last().copied()
    }

    pub(crate) fn guard(&self) -> &SecretGuard {
        &self.inner.guard
    }

    pub(crate) fn output_mask(&self) -> Arc<Mask> {
        self.guard().output_mask()
    }

    pub(crate) fn model_mask(&self) -> Mask {
        self.guard().model_mask()
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.inner.meter
    }

    /// Returns the one before it.
    pub(crate) fn replace_control(&self, control: Option<Control>) -> Option<Control> {
        std::mem::replace(&mut self.inner.control.lock(), control)
    }

    /// The one that the builder was given.
    pub(crate) fn given_decider(&self) -> Option<Arc<dyn Decider>> {
        self.inner.settings.decider.clone()
    }

    pub(crate) fn decider_or(&self, given: Option<Arc<dyn Decider>>) -> Result<Arc<dyn Decider>> {
        let mut chosen = self.inner.decider.lock();
        match given.or_else(|| self.given_decider()).or_else(|| chosen.clone()) {
            Some(decider) => Ok(decider),
            None => {
                let decider = deciders::from_environment()?;
                tracing::info!("{}", deciders::introduction(&*decider));
                Ok(chosen.insert(decider).clone())
            }
        }
    }

    pub(crate) fn browser_version(&self) -> &str {
        self.inner.context.browser_version()
    }

    /// `usual`, unless the session's own limit is shorter.
    pub(crate) fn time_limit(&self, usual: Duration) -> Duration {
        self.inner.settings.timeout.map_or(usual, |own| own.min(usual))
    }

    /// `usual` is the operation's time limit unless the session has one for all.
    async fn page(&self, what: impl Into<String>, usual: Duration) -> Page<'_> {
        self.inner.context.page(what, self.inner.settings.timeout.unwrap_or(usual)).await
    }
}
