//! What the pages, their frames and their workers have logged and requested.
//!
//! It is fed from the transport's thread, so it only copies. Bodies stay in the browser until they
//! are asked for.

mod console;
mod network;

use std::collections::VecDeque;

pub use console::{ConsoleMessage, Level};
pub use network::{Exchange, Timing};
use serde_json::{Value, json};
use webtiller_core::text::clipped;

use crate::protocol::Channel;

/// Of messages, and of requests. The oldest are forgotten.
const MAX_ENTRIES: usize = 1000;
const MAX_PROBLEMS: usize = 10;
/// The browser keeps each logged object alive for us until it is told not to.
const RELEASE_EVERY: u64 = 100;

#[derive(Default)]
pub(crate) struct Diagnostics {
    pub messages: VecDeque<ConsoleMessage>,
    pub exchanges: VecDeque<Exchange>,
    /// The headers that were sent, if they come before their request does.
    early_headers: VecDeque<(String, Value)>,
    /// The numbers of the last message and request, now and when the latest action began.
    counts: (u64, u64),
    mark: (u64, u64),
}

fn push<T>(entries: &mut VecDeque<T>, entry: T) {
    if entries.len() == MAX_ENTRIES {
        entries.pop_front();
    }
    entries.push_back(entry);
}

impl Diagnostics {
    /// `page` is the address of the event's tab, if that is the one being acted on.
    pub fn note(&mut self, channel: &Channel, method: &str, params: &Value, page: Option<&str>) {
        if method.starts_with("Network.") {
            return self.note_traffic(channel, method, params, page);
        }
        let Some(message) = ConsoleMessage::of(method, params) else { return };
        self.counts.0 += 1;
        push(&mut self.messages, ConsoleMessage { number: self.counts.0, ..message });
        if self.counts.0.is_multiple_of(RELEASE_EVERY) {
            channel.tell("Runtime.discardConsoleEntries", json!({}));
        }
    }

    pub fn begin_action(&mut self) {
        self.mark = self.counts;
    }

    fn exchanges_of_the_action(&self) -> impl Iterator<Item = &Exchange> {
        self.exchanges.range(self.exchanges.partition_point(|it| it.number <= self.mark.1)..)
    }

    /// The errors and the failed requests since the latest action began, in words.
    pub fn problems(&self) -> Vec<String> {
        let new = self.messages.partition_point(|it| it.number <= self.mark.0);
        let errors = self.messages.range(new..).filter(|it| it.level >= Level::Error);
        let failed = self.exchanges_of_the_action().filter(|it| it.is_own && it.has_failed());
        let all = errors.map(ToString::to_string).chain(failed.map(ToString::to_string));
        all.take(MAX_PROBLEMS).map(|line| clipped(&line, 300)).collect()
    }

    /// How the action's last request for some data of the site's failed, if it did.
    pub fn failed_read(&self) -> Option<String> {
        let reads = self.exchanges_of_the_action().filter(|it| it.is_a_read_of_the_site);
        let latest: indexmap::IndexMap<_, _> =
            reads.map(|read| (read.url.split('?').next(), read)).collect();
        latest.values().find_map(|read| match read.status {
            Some(status @ (401 | 403 | 429 | 500..)) => Some(format!("was answered HTTP {status}")),
            None if read.has_failed() => Some("got no answer".to_owned()),
            _ => None,
        })
    }
}
