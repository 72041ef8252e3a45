//! Spaces out the rows that start on one site.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::secrets::site::{parse_site_url, site_of};

/// Past this many sites, those whose turn has come are forgotten.
const MAX_SITES: usize = 1000;

pub(super) struct Pace {
    gap: Duration,
    next_turns: Mutex<HashMap<String, Instant>>,
}

impl Pace {
    pub fn new(rows_per_minute: Option<f64>) -> Self {
        let gap =
            rows_per_minute.map_or(Duration::ZERO, |rows| Duration::from_secs_f64(60.0 / rows));
        Self { gap, next_turns: Mutex::default() }
    }

    pub async fn wait_for_turn(&self, url: &str) {
        let site = parse_site_url(url).as_ref().and_then(site_of).unwrap_or_default();
        let turn = {
            let (mut turns, now) = (self.next_turns.lock(), Instant::now());
            if turns.len() > MAX_SITES {
                turns.retain(|_, turn| *turn > now);
            }
            let next = turns.entry(site).or_insert(now);
            let turn = now.max(*next);
            *next = turn + self.gap;
            turn
        };
        sleep_until(turn).await;
    }
}
