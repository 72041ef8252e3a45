//! Waits for what an action started: in each document (`settle.js`) and in the browser.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all, ready};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::{Page, Target};
use crate::Result;
use crate::context::{Activity, State};
use crate::error::UnlessGone;
use crate::world::World;

pub(super) const LIMIT: Duration = Duration::from_secs(3);
/// How much longer the next action waits for a page that had not settled.
const CATCH_UP: Duration = Duration::from_secs(10);
/// The longest that an editor gets to save before its page is left.
const SAVING: Duration = Duration::from_secs(6);
/// A document stops waiting a moment before we do.
const CLOCK_SLACK: Duration = Duration::from_millis(10);
/// How long the browser gets to open a tab or begin a download that a page has asked for.
const ANNOUNCEMENT: Duration = Duration::from_millis(1500);

/// The documents that were told of an action before its input was sent.
pub(super) struct Watch(Vec<(Arc<World>, BoxFuture<'static, Result<()>>)>);

fn is_quiet(state: &State) -> bool {
    let Activity { navigating, resources, downloads, .. } = &state.activity;
    navigating.is_empty()
        && resources.is_empty()
        && !downloads.iter().any(|id| state.downloads.contains_key(id))
}

impl Page<'_> {
    /// Whatever starts from now on is the next input's doing.
    pub(super) fn begin(&self) -> Watch {
        self.end_abandoned_drag();
        self.update(|state| state.activity = Activity::default());
        let tell =
            |world: Arc<World>| (world.clone(), world.call("beginAction", json!([])).boxed());
        Watch(self.known_worlds().into_iter().map(tell).collect())
    }

    /// Fails if the action led to a page that cannot or may not be loaded.
    pub(super) async fn settle(&self, watch: Watch) -> Result<()> {
        self.update(|state| state.activity.settling = true);
        self.settle_within(watch, LIMIT).await
    }

    async fn settle_within(&self, watch: Watch, limit: Duration) -> Result<()> {
        let end = Instant::now() + limit;
        let settled = timeout_at(end, self.until_quiet(watch, end)).await;
        let failure = self.update(|state| {
            state.is_unsettled = Instant::now() + CLOCK_SLACK >= end;
            state.activity.failure.take()
        });
        failure.map_or(settled.unwrap_or(Ok(())), Err)
    }

    /// Goes on waiting for what the latest action started.
    pub async fn settle_further(&self, limit: Duration) -> Result<()> {
        let documents = self.state().watched.worlds();
        let told = documents.into_iter().map(|world| (world, ready(Ok(())).boxed()));
        self.settle_within(Watch(told.collect()), limit).await
    }

    /// Lets a page finish that the latest action left busy. One that never does costs this only once.
    pub async fn catch_up(&mut self) {
        self.end_take_over();
        if self.state().is_unsettled {
            // What went wrong there is not the next action's failure.
            let _ = self.settle_further(CATCH_UP.min(self.limit)).await;
            self.update(|state| state.is_unsettled = false);
            self.deadline = Instant::now() + self.limit;
        }
    }

    /// Gives an editor time to save what was typed, if its page is about to be left, or may be by a
    /// click on the target. Says whether there was anything to wait for.
    pub async fn await_saving(&mut self, target: Option<&Target>) -> bool {
        let worlds = self.entered_worlds();
        if worlds.is_empty() || self.is_navigating() {
            return false;
        }
        let waits = async {
            let node = match target {
                Some(target) => Some(self.find(target).await.ok()?),
                None => None,
            };
            let mut has_waited = false;
            let node = node.as_ref();
            for world in worlds.iter().filter(|world| node.is_none_or(|node| node.is_in(world))) {
                let arguments = json!([node.map(|node| node.key), SAVING.as_millis()]);
                has_waited |= world.call::<bool>("awaitSaving", arguments).await.ok()?;
            }
            if has_waited {
                self.settle_further(LIMIT).await.ok()?;
            }
            Some(has_waited)
        };
        let has_waited = timeout_at(Instant::now() + SAVING + LIMIT, waits).await == Ok(Some(true));
        self.deadline = Instant::now() + self.limit;
        has_waited
    }

    async fn until_quiet(&self, Watch(begun): Watch, end: Instant) -> Result<()> {
        let mut begun = Some(begun);
        let left = || json!([end.saturating_duration_since(Instant::now()).as_millis()]);
        loop {
            let has_arrived = |state: &State| !state.activity.navigating.contains(&state.current);
            self.tabs()
                .until(|state| state.activity.failure.is_some() || has_arrived(state))
                .await?;
            if self.state().activity.failure.is_some() || self.state().tabs.is_empty() {
                return Ok(());
            }
            let main = self.main_world().await?;
            let Some(mut download_asked) =
                main.call::<bool>("settle", left()).await.unless_gone()?
            else {
                continue;
            };

            // A frame that has not even heard of the action by now is stuck, and not waited for.
            let told = begun.take().into_iter().flatten();
            let heard = told.filter_map(|(world, told)| told.now_or_never().map(|_| world));
            let mut frames: Vec<_> = heard.filter(|world| world.frame != main.frame).collect();
            for (frame, channel) in self.update(|state| std::mem::take(&mut state.activity.arrived))
            {
                frames.extend(self.world(&frame, channel).await);
            }
            let settled =
                join_all(frames.iter().map(|world| world.call::<bool>("settle", left()))).await;
            download_asked |= settled.into_iter().any(|asked| asked.unwrap_or_default());

            let switched = self.follow_announcements(download_asked).await?;
            let quiet = is_quiet(&self.state()) && self.state().activity.arrived.is_empty();
            let same_page = self.with_tab(|tab| tab.shows(&main)).unless_gone()? == Some(true);
            if quiet && same_page && !switched && frames.is_empty() {
                return Ok(());
            }
            self.tabs().until(|state| state.activity.failure.is_some() || is_quiet(state)).await?;
        }
    }

    /// Waits for announced tabs and downloads to appear. Says whether a new tab became current.
    async fn follow_announcements(&self, download_asked: bool) -> Result<bool> {
        let appeared = |state: &State| {
            let activity = &state.activity;
            let download =
                !(download_asked || activity.download_likely) || !activity.downloads.is_empty();
            let tab = activity.announced_tabs == 0 || !activity.opened_tabs.is_empty();
            activity.failure.is_some() || (download && tab)
        };
        if tokio::time::timeout(ANNOUNCEMENT, self.tabs().until(appeared)).await.is_err() {
            self.update(|state| {
                (state.activity.announced_tabs, state.activity.download_likely) = (0, false)
            });
        }
        let newest = {
            let state = self.state();
            let open = state.activity.opened_tabs.iter().rev().find(|id| state.tab(id).is_some());
            open.filter(|id| **id != state.current).cloned()
        };
        let Some(id) = newest else { return Ok(false) };
        self.update(|state| (state.current, state.effect.signs.opened_tab) = (id, true));
        Ok(true)
    }

    /// Returns when the page has changed and settled, or after the settling limit.
    pub async fn wait_for_change(&self) -> Result<()> {
        let end = Instant::now() + LIMIT;
        let before = self.observe().await?.fingerprint;
        let watch = self.begin();
        while Instant::now() < end {
            tokio::time::sleep(Duration::from_millis(50)).await;
            if self.observe().await?.fingerprint != before {
                return self.settle(watch).await;
            }
        }
        Ok(())
    }
}
