//! One operation on the current tab, under one deadline. Each submodule adds a kind of operation.

mod capture;
mod cells;
mod choices;
mod dates;
mod deeds;
mod drag;
mod entries;
mod files;
mod forward;
mod ids;
mod keyboard;
mod lists;
mod markup;
mod navigate;
mod observe;
mod pointer;
mod readback;
mod render;
mod routing;
mod scrape;
mod script;
mod scroll;
mod segments;
mod settle;
mod sliders;
mod storage;
mod target;
mod typing;
mod watch;

use std::sync::Arc;
use std::time::Duration;

pub use capture::{ImageFormat, PdfOptions, ScreenshotOptions};
pub use drag::Drop;
pub(crate) use entries::Entry;
pub use forward::{Feedback, Input};
pub(crate) use ids::Ids;
pub use keyboard::{Focus, Keystroke};
pub use lists::{ListState, Onward};
pub(crate) use navigate::load_failure;
pub use navigate::{WaitUntil, is_loopback, parse_url};
use parking_lot::Mutex;
pub use pointer::Button;
pub use scrape::ScrapeOptions;
pub use scroll::Direction;
use serde_json::json;
pub use storage::{Cookie, StorageState};
pub use target::Target;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep, sleep_until, timeout};
pub use typing::{Field, Typing};
pub use watch::Attention;
pub(crate) use watch::Watched;

use crate::context::{Consent, State, TabState, Tabs};
use crate::protocol::Channel;
use crate::world::{Node, World};
use crate::{Context, Dialog, Error, ErrorKind, Result};

/// A page that does not answer an empty call in this long is running a script of its own.
const PROBE: Duration = Duration::from_millis(750);
const RETRY_PAUSES_MS: [u64; 6] = [0, 10, 20, 50, 50, 100];

pub struct Page<'a> {
    context: &'a Context,
    what: String,
    limit: Duration,
    deadline: Instant,
    /// Why each attempt failed, with repeats counted.
    log: Mutex<Vec<(String, u32)>>,
    _turn: MutexGuard<'a, ()>,
}

impl std::ops::Drop for Page<'_> {
    fn drop(&mut self) {
        self.tabs().state.send_if_modified(|state| {
            // What the action started may yet ask.
            state.consent.take_if(|_| !state.is_unsettled);
            false
        });
    }
}

impl<'a> Page<'a> {
    pub(crate) fn new(
        context: &'a Context,
        turn: MutexGuard<'a, ()>,
        what: String,
        limit: Duration,
    ) -> Self {
        let deadline = Instant::now() + limit;
        Self { context, what, limit, deadline, log: Mutex::default(), _turn: turn }
    }

    /// Runs one of this page's operations under the deadline, and tells its story if it fails.
    pub async fn run<T>(&self, operation: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::select! {
            biased;
            Err(ended) = self.tabs().until(|_| false) => Err(ended),
            outcome = operation => outcome,
            overdue = self.watchdog() => Err(overdue),
        };
        outcome.map_err(|error| {
            let advice = error.advice().map(|advice| format!("; {advice}")).unwrap_or_default();
            Error::new(error.kind, format!("{} failed: {error}{}{advice}", self.what, self.story()))
        })
    }

    /// Says which of the page's questions this operation accepts. Without it, it accepts none.
    pub fn consent_to(&self, consent: Consent) {
        self.update(|state| state.consent = Some(consent));
    }

    /// Those that have not been reported yet.
    pub fn dialogs(&self) -> Vec<Dialog> {
        self.state().effect.dialogs.clone()
    }

    /// The session, the browser or the tab is gone.
    pub fn has_ended(&self) -> bool {
        let has_ended = self.state().ended.is_some();
        has_ended || self.channel().is_err()
    }

    pub fn time_limit(&self) -> Duration {
        self.limit
    }

    /// Of the page that the latest input loaded, if it loaded one.
    fn http_status(&self) -> Option<u64> {
        self.state().activity.http_status
    }

    /// The current tab's URL.
    pub fn url(&self) -> String {
        self.context.url()
    }

    pub fn tab_count(&self) -> usize {
        self.state().tabs.len()
    }

    async fn watchdog(&self) -> Error {
        let probe = PROBE.min(self.limit / 4);
        sleep_until(self.deadline - probe - Duration::from_millis(20).min(probe)).await;
        let seconds = self.limit.as_secs_f64();
        if !self.is_navigating() && self.free_stuck_scripts(probe).await {
            let message = format!(
                "a script kept the page busy for {seconds} s and was stopped; reload or go to another page"
            );
            return Error::new(ErrorKind::PageUnresponsive, message);
        }
        sleep_until(self.deadline).await;
        // An action that was carried out in time still gets to settle, and a last attempt to end.
        let is_settling = self.state().activity.settling;
        if !self.is_navigating() || is_settling {
            sleep(if is_settling { settle::LIMIT + probe } else { probe }).await;
        }
        let is_navigating = self.is_navigating();
        if is_navigating && let Ok(tab) = self.channel() {
            tab.tell("Page.stopLoading", json!({}));
        }
        let cause =
            if is_navigating { "the server had not answered" } else { "it had not finished" };
        let message = format!("{cause} after {seconds} s; try again, or allow it longer");
        Error::new(ErrorKind::Timeout, message)
    }

    /// Stops the script of each process of the tab that does not answer, and says if any did not.
    async fn free_stuck_scripts(&self, patience: Duration) -> bool {
        let channels: Vec<Channel> =
            self.state().current_tab().into_iter().flat_map(TabState::channels).cloned().collect();
        let probes = channels.iter().map(|channel| async move {
            let stuck = !answers(channel, patience).await;
            if stuck {
                channel.tell("Runtime.terminateExecution", json!({}));
            }
            stuck
        });
        futures_util::future::join_all(probes).await.contains(&true)
    }

    fn is_navigating(&self) -> bool {
        self.state().current_tab().is_some_and(|tab| tab.navigating)
    }

    /// Tries again while the cause of failure may pass and time is left.
    async fn retry<T, F: Future<Output = Result<T>>>(
        &self,
        mut attempt: impl FnMut(usize) -> F,
    ) -> Result<T> {
        let mut number = 0;
        loop {
            let error = match attempt(number).await {
                Err(error) if error.retryable => error,
                Err(error) => return Err(error),
                Ok(value) => {
                    self.log.lock().clear();
                    return Ok(value);
                }
            };
            self.note(&error.message);
            let pause =
                Duration::from_millis(RETRY_PAUSES_MS[number.min(RETRY_PAUSES_MS.len() - 1)]);
            if Instant::now() + pause >= self.deadline {
                return Err(error);
            }
            sleep(pause).await;
            number += 1;
        }
    }

    fn note(&self, cause: &str) {
        let mut log = self.log.lock();
        match log.iter_mut().find(|(known, _)| known == cause) {
            Some((_, count)) => *count += 1,
            None => log.push((cause.to_owned(), 1)),
        }
    }

    fn story(&self) -> String {
        let seconds = (Instant::now() + self.limit - self.deadline).as_secs_f64();
        match self.log.lock().as_slice() {
            [] => String::new(),
            [(_, count)] => format!(" ({count} tries in {seconds:.1} s)"),
            log => {
                let tries: Vec<_> =
                    log.iter().take(5).map(|(cause, count)| format!("{count} × {cause}")).collect();
                format!(" (in {seconds:.1} s: {})", tries.join(", "))
            }
        }
    }

    fn tabs(&self) -> &Tabs {
        &self.context.tabs
    }

    fn state(&self) -> tokio::sync::watch::Ref<'_, State> {
        self.tabs().state.borrow()
    }

    fn update<T: Default>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = T::default();
        self.tabs().state.send_modify(|state| result = change(state));
        result
    }

    fn with_tab<T>(&self, read: impl FnOnce(&TabState) -> T) -> Result<T> {
        match self.state().current_tab() {
            Some(tab) if tab.crashed => Err(Error::tab_crashed()),
            Some(tab) => Ok(read(tab)),
            None => Err(Error::document_gone()),
        }
    }

    fn channel(&self) -> Result<Channel> {
        self.with_tab(|tab| tab.channel.clone())
    }

    /// Of the current tab's documents, those that have one already.
    fn known_worlds(&self) -> Vec<Arc<World>> {
        self.with_tab(|tab| tab.worlds.values().cloned().collect()).unwrap_or_default()
    }

    /// The top document's world. A session whose last tab has closed gets an empty one.
    async fn main_world(&self) -> Result<Arc<World>> {
        self.retry(|_| async {
            if self.state().tabs.is_empty() {
                self.tabs().open_tab().await?;
            }
            let (id, channel) = self.with_tab(|tab| (tab.id.clone(), tab.channel.clone()))?;
            self.world(&id, channel).await.map_err(retryable_if_gone)
        })
        .await
    }

    /// The world of the document in a frame element, if it holds one.
    async fn world_in(&self, owner: &Node) -> Result<Option<Arc<World>>> {
        let Some(frame) = owner.world.frame_in(owner.key).await? else { return Ok(None) };
        let remote = self.with_tab(|tab| tab.remote_frames.get(&frame).cloned())?;
        let world =
            self.world(&frame, remote.unwrap_or_else(|| owner.world.channel.clone())).await?;
        world.set_owner(owner);
        Ok(Some(world))
    }

    async fn world(&self, frame: &str, channel: Channel) -> Result<Arc<World>> {
        let (known, documents) =
            self.with_tab(|tab| (tab.worlds.get(frame).cloned(), tab.documents_of(frame)))?;
        if let Some(world) = known.filter(|world| !world.is_gone()) {
            return Ok(world);
        }
        let world = Arc::new(World::create(channel, frame).await?);
        // If the frame has navigated meanwhile, there is no telling which document this is in.
        let kept = self.update(|state| {
            let tab = state.current_tab_mut().filter(|tab| tab.documents_of(frame) == documents);
            tab.map(|tab| tab.worlds.insert(frame.to_owned(), world.clone())).is_some()
        });
        if kept { Ok(world) } else { Err(Error::document_gone()) }
    }
}

async fn answers(channel: &Channel, patience: Duration) -> bool {
    timeout(patience, channel.call("Runtime.evaluate", json!({"expression": "0"}))).await.is_ok()
}

/// For reads, which can start over on the next document.
fn retryable_if_gone(error: Error) -> Error {
    Error { retryable: error.retryable || error.document_gone, ..error }
}
