//! One isolated browser context, and the record of what was done in it.

mod builder;
mod execute;
mod inbox;
mod login_state;
mod options;
mod outcome;
mod typing;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use builder::SessionBuilder;
pub(crate) use execute::as_seconds;
pub use execute::{Data, ExecutionResult};
pub use options::{Proxies, SensitiveData, SessionOptions};
use parking_lot::Mutex;
use serde_json::Value;
use webtiller_browser::{Context, Page};
use webtiller_models::Meter;

use crate::secrets::{Boundary, Loan, Mask};
use crate::{Decider, Observation, PdfOptions, Result, ScrapeOptions, ScreenshotOptions, Step};

const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const ELEMENT_TIMEOUT: Duration = Duration::from_secs(15);
pub(crate) const SCRIPT_TIMEOUT: Duration = Duration::from_secs(45);

/// Tabs, cookies and a record of steps. Clones are handles to the same session.
///
/// Sessions with the same launch options share one browser process, which ends with the last.
#[derive(Clone)]
pub struct Session(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    context: Context,
    timeout: Option<Duration>,
    confinement: Option<PathBuf>,
    /// Of the agent that is running on it.
    pub steering: Mutex<Option<crate::Control>>,
    cookie_file: Mutex<Option<PathBuf>>,
    _own_secrets: Loan,
    pub boundary: Boundary,
    pub meter: Meter,
    pub trajectory: Mutex<Vec<Step>>,
    /// Where something was done that the trajectory lacks, and what it was.
    pub gaps: Mutex<Vec<(usize, &'static str)>>,
    pub given_decider: Option<Arc<dyn Decider>>,
    /// Chosen on the first decision, unless the builder gave one.
    pub decider: Mutex<Option<Arc<dyn Decider>>>,
}

/// Runs one operation of the browser's `Page` under a deadline, and masks its error.
macro_rules! on_page {
    ($session:expr, $what:expr, $limit:expr, |$page:ident| $operation:expr) => {{
        let $page = $session.page($what, $limit).await;
        $page.run($operation).await.map_err(|error| $session.0.boundary.secrets().error(error))
    }};
}
pub(crate) use on_page;

impl Session {
    pub fn builder() -> SessionBuilder {
        SessionBuilder::default()
    }

    /// Reads the viewport: its text and the controls in it.
    pub async fn observe(&self) -> Result<Observation> {
        let mut observation = on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.observe())?;
        self.0.boundary.secrets().observation(&mut observation);
        Ok(observation)
    }

    /// The JSON value of an expression, run in the page's own world. Promises are awaited.
    pub async fn evaluate_js(&self, code: &str) -> Result<Value> {
        let mut value = on_page!(self, "evaluate_js", SCRIPT_TIMEOUT, |page| page.evaluate(code))?;
        self.0.boundary.secrets().json(&mut value);
        Ok(value)
    }

    /// The page, or a part of it, as Markdown.
    pub async fn scrape(&self, options: &ScrapeOptions) -> Result<String> {
        let markdown = self.markdown(options).await?;
        self.note_reading(crate::Reading { options: options.clone(), ..Default::default() });
        Ok(markdown)
    }

    pub(crate) fn note_reading(&self, mut reading: crate::Reading) {
        let mask = self.0.boundary.secrets();
        reading
            .instructions
            .iter_mut()
            .chain(&mut reading.options.selector)
            .for_each(|text| mask.apply(text));
        self.0.trajectory.lock().push(Step::Read(Box::new(reading)));
    }

    pub(crate) async fn markdown(&self, options: &ScrapeOptions) -> Result<String> {
        self.catch_up().await;
        let markdown = on_page!(self, "scrape", SCRIPT_TIMEOUT, |page| page.scrape(options))?;
        Ok(self.0.boundary.secrets().text(&markdown))
    }

    /// A picture of the page, with any secret in it covered.
    pub async fn screenshot(&self, options: ScreenshotOptions) -> Result<Vec<u8>> {
        self.screenshot_hiding(&self.0.boundary.secrets(), options).await
    }

    pub(crate) async fn screenshot_hiding(
        &self,
        mask: &Mask,
        options: ScreenshotOptions,
    ) -> Result<Vec<u8>> {
        on_page!(self, "screenshot", ELEMENT_TIMEOUT, |page| async {
            let capture = page.screenshot(options);
            if mask.is_empty() {
                return capture.await;
            }
            page.concealing(options.full_page, |text| mask.text(text) != text, capture).await
        })
    }

    /// The page as it would print. It is refused while the page shows a secret, which a PDF could
    /// keep as text even when it is blanked.
    pub async fn pdf(&self, options: &PdfOptions) -> Result<Vec<u8>> {
        let mask = self.0.boundary.secrets();
        if !mask.is_empty() {
            let texts = on_page!(self, "pdf", SCRIPT_TIMEOUT, |page| page.drawn_texts())?;
            if texts.iter().any(|text| mask.text(text) != *text) {
                return Err(crate::Error::new(
                    crate::ErrorKind::SecretRefused,
                    "the page shows a secret, which a PDF cannot hide; take a screenshot instead",
                ));
            }
        }
        on_page!(self, "pdf", SCRIPT_TIMEOUT, |page| page.pdf(options))
    }

    /// Every `execute`, `act`, `scrape` and agent's step so far, oldest first.
    pub fn trajectory(&self) -> Vec<Step> {
        self.0.trajectory.lock().clone()
    }

    /// The length of the trajectory, which is where the next step will go.
    pub fn offset(&self) -> usize {
        self.0.trajectory.lock().len()
    }

    /// The tokens of every model call so far, and their cost if `with_cost` and it is known.
    pub fn usage(&self, with_cost: bool) -> crate::Usage {
        self.0.meter.since(0, with_cost)
    }

    /// The current tab's address, without waiting for an operation that is under way.
    pub fn current_url(&self) -> String {
        self.hide(&self.0.context.url())
    }

    /// The text with a placeholder for each secret in it.
    pub fn hide(&self, text: &str) -> String {
        self.0.boundary.secrets().text(text)
    }

    /// Steers the agent that is running on this session, if one is.
    pub fn control(&self) -> Option<crate::Control> {
        self.0.steering.lock().clone()
    }

    /// Keeps a flow from being saved across this point of the trajectory.
    pub(crate) fn note_gap(&self, cause: &'static str) {
        self.note_gap_at(self.offset(), cause);
    }

    /// The same, for the step that is under way and not yet in the trajectory.
    pub(crate) fn note_gap_in_step(&self, cause: &'static str) {
        self.note_gap_at(self.offset() + 1, cause);
    }

    fn note_gap_at(&self, offset: usize, cause: &'static str) {
        let mut gaps = self.0.gaps.lock();
        if gaps.last() != Some(&(offset, cause)) {
            gaps.push((offset, cause));
        }
    }

    /// Passes on a person's mouse or keyboard. Nothing of it is recorded.
    #[doc(hidden)]
    pub async fn forward(&self, input: &webtiller_browser::Input) -> Result<()> {
        use webtiller_browser::Input;
        if !matches!(input, Input::Move { .. } | Input::Wheel { .. }) {
            self.note_gap("a person took over");
        }
        on_page!(self, "input", ELEMENT_TIMEOUT, |page| page.forward(input))
    }

    /// Forgets the trajectory, and with it the history that deciders see.
    pub fn reset(&self) {
        self.0.trajectory.lock().clear();
        self.0.gaps.lock().clear();
    }

    /// Writes the cookie file and closes the session. Dropping its last handle only closes it.
    pub async fn stop(&self) -> Result<()> {
        // An operation that is under way is cut off, and not waited for.
        if let Some(mut page) = self.0.context.idle_page("stop", ELEMENT_TIMEOUT) {
            page.await_saving(None).await;
        }
        let saved = self.write_cookie_file().await;
        self.0.context.close().await;
        saved
    }

    /// The current tab's address, secrets included.
    pub(crate) async fn url(&self) -> String {
        self.page("url", ELEMENT_TIMEOUT).await.url()
    }

    pub(crate) async fn origins(&self) -> Result<Vec<String>> {
        on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.origins())
    }

    pub(crate) fn browser_version(&self) -> &str {
        self.0.context.browser_version()
    }

    /// `usual`, unless the session's own limit is shorter.
    pub(crate) fn time_limit(&self, usual: Duration) -> Duration {
        self.0.timeout.map_or(usual, |own| own.min(usual))
    }

    /// `usual` is the operation's time limit unless the session has one for all.
    pub(crate) async fn page(&self, what: impl Into<String>, usual: Duration) -> Page<'_> {
        self.0.context.page(what, self.0.timeout.unwrap_or(usual)).await
    }

    /// Waits for a page that the last action left busy, so that nothing is decided on half of it.
    pub(crate) async fn catch_up(&self) {
        self.page("wait", ELEMENT_TIMEOUT).await.catch_up().await;
    }

    /// The view as the page shows it, secrets included.
    pub(crate) async fn observe_unmasked(&self, whole_page: Option<usize>) -> Result<Observation> {
        self.catch_up().await;
        match whole_page {
            Some(limit) => {
                on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.observe_whole_page(limit))
            }
            None => on_page!(self, "observe", ELEMENT_TIMEOUT, |page| page.observe()),
        }
    }
}
