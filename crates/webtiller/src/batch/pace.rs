//! Spaces out the rows that start on one site.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};

use crate::site::{parse_site_url, site_of};

/// Past this many sites, those whose turn has come are forgotten.
const MAX_SITES: usize = 1000;

pub(super) struct Pace {
    gap: Duration,
    sites: Mutex<HashMap<String, Site>>,
}

struct Site {
    next_turn: Instant,
    /// For rows that are sent to workers and have not started.
    queue: Arc<Semaphore>,
}

impl Pace {
    pub fn new(rows_per_minute: Option<f64>) -> Self {
        let gap =
            rows_per_minute.map_or(Duration::ZERO, |rows| Duration::from_secs_f64(60.0 / rows));
        Self { gap, sites: Mutex::default() }
    }

    fn with_site<T>(&self, url: &str, work: impl FnOnce(&mut Site) -> T) -> T {
        let name = parse_site_url(url).as_ref().and_then(site_of).unwrap_or_default();
        let (mut sites, now) = (self.sites.lock(), Instant::now());
        if sites.len() > MAX_SITES {
            sites.retain(|_, site| site.next_turn > now || Arc::strong_count(&site.queue) > 1);
        }
        let new = || Site { next_turn: now, queue: Arc::new(Semaphore::new(self.queue_length())) };
        work(sites.entry(name).or_insert_with(new))
    }

    /// Rows that wait in a queue could all start at once, so it holds only a second's worth.
    fn queue_length(&self) -> usize {
        (1.0 / self.gap.as_secs_f64()).clamp(1.0, 1e6) as usize
    }

    pub async fn wait_for_turn(&self, url: &str) {
        let turn = self.with_site(url, |site| {
            let turn = Instant::now().max(site.next_turn);
            site.next_turn = turn + self.gap;
            turn
        });
        sleep_until(turn).await;
    }

    /// `None` if there is no rate to keep.
    pub async fn place_in_queue(&self, url: &str) -> Option<OwnedSemaphorePermit> {
        let queue =
            (!self.gap.is_zero()).then(|| self.with_site(url, |site| site.queue.clone()))?;
        queue.acquire_owned().await.ok()
    }

    /// A row has left the queue, so the gap to the next counts from now.
    pub fn note_start(&self, url: &str) {
        if self.queue_length() == 1 {
            self.with_site(url, |site| {
                site.next_turn = site.next_turn.max(Instant::now() + self.gap)
            });
        }
    }
}
