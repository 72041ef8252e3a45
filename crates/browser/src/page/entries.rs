//! Keeps a typed value from being sent as another.
//!
//! A page may cap, cut or empty a field as it is left, or when a late script starts. So each filled
//! field is remembered, and is read again just before a click or Enter could send it.

use std::sync::Arc;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::json;

use super::{Page, Typing, readback};
use crate::error::UnlessGone;
use crate::world::{Node, World};
use crate::{Error, Result};

const MAX_ENTRIES: usize = 200;

/// A field that was filled.
#[derive(Clone)]
pub(crate) struct Entry {
    pub node: Node,
    /// As the field showed it just after it was typed.
    pub value: String,
    pub typing: Typing,
    /// The text around the field, to which a tag input moves its value.
    pub around: String,
    /// A request has carried the value, so the page may rightly empty the field.
    pub was_sent: bool,
    pub was_refilled: bool,
}

#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Shown {
    value: String,
    name: String,
    /// By its own limits, to which Enter would bring it.
    out_of_range: bool,
    suggests: bool,
    around: String,
}

/// Each entry with what its field shows, unless that has gone.
pub(super) type Reading = Vec<(Entry, Shown)>;

/// What a press is likely to do with the typed values.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Purpose {
    Send,
    /// It has no role, so it may as well be a suggestion as a button.
    Other,
    /// It picks a suggestion, or cancels.
    Edit,
    Leave,
    /// It goes on to another field.
    Pass,
}

impl Entry {
    /// One that a person has typed.
    pub fn heard(node: Node, value: &str) -> Self {
        let (typing, around, was_sent, was_refilled) = Default::default();
        Self { node, value: value.to_owned(), typing, around, was_sent, was_refilled }
    }

    fn is_at(&self, node: &Node) -> bool {
        self.node.key == node.key && self.node.is_in(&node.world)
    }

    fn is_emptied(&self, now: &Shown) -> bool {
        let has_moved_out = || readback::appeared(&self.value, &self.around, &now.around);
        now.value.is_empty() && !self.value.is_empty() && !self.was_sent && !has_moved_out()
    }

    fn is_altered(&self, now: &Shown, purpose: Purpose) -> bool {
        match purpose {
            Purpose::Send if now.value.is_empty() => self.is_emptied(now),
            Purpose::Send => !readback::survives(&self.value, &now.value),
            Purpose::Other => !now.suggests && readback::is_cut_or_capped(&self.value, &now.value),
            Purpose::Edit | Purpose::Leave | Purpose::Pass => false,
        }
    }
}

/// `outcome` says what became of the input that would have sent it. No value is named: it may be secret.
pub(super) fn require_unaltered(reading: &Reading, purpose: Purpose, outcome: &str) -> Result<()> {
    let Some((_, now)) = reading.iter().find(|(entry, now)| entry.is_altered(now, purpose)) else {
        return Ok(());
    };
    let change = if now.value.is_empty() { "emptied" } else { "put another value in" };
    Err(Error::failed(format!(
        "the page {change} the field {:?} after it was filled, {outcome}; fill it with a value that it keeps",
        now.name
    )))
}

impl Page<'_> {
    pub(super) fn keep_entry(&self, entry: Entry) {
        self.update(|state| {
            state.entries.retain(|other| !other.is_at(&entry.node));
            state.entries.drain(..state.entries.len().saturating_sub(MAX_ENTRIES - 1));
            state.entries.push(entry);
        });
    }

    pub(super) fn take_entry(&self, node: &Node) -> Option<Entry> {
        self.update(|state| state.entries.extract_if(.., |entry| entry.is_at(node)).next())
    }

    pub(super) fn has_sent(&self, node: &Node) -> bool {
        self.state().entries.iter().any(|entry| entry.is_at(node) && entry.was_sent)
    }

    pub(super) fn forget_left_entries(&self) {
        self.update(|state| {
            let tabs = &state.tabs;
            state.entries.retain(|entry| tabs.iter().any(|tab| tab.shows(&entry.node.world)));
        });
    }

    pub(super) fn entered_keys(&self, world: &Arc<World>) -> Vec<u64> {
        let state = self.state();
        let own = state.entries.iter().filter(|entry| entry.node.is_in(world));
        own.map(|entry| entry.node.key).collect()
    }

    /// The documents of the current tab that were typed into.
    pub(super) fn entered_worlds(&self) -> Vec<Arc<World>> {
        let has_entries = |world: &Arc<World>| !self.entered_keys(world).is_empty();
        self.known_worlds().into_iter().filter(has_entries).collect()
    }

    pub(super) async fn read_entries(&self) -> Result<Reading> {
        let mut reading = Reading::new();
        for world in self.entered_worlds().into_iter().filter(|_| !self.is_navigating()) {
            let keys = self.entered_keys(&world);
            let shown = world.call::<Vec<Option<Shown>>>("readEntries", json!([keys])).await;
            let state = self.state();
            let own = state.entries.iter().filter(|entry| entry.node.is_in(&world));
            let pairs = own.zip(shown.unless_gone()?.unwrap_or_default());
            reading.extend(pairs.filter_map(|(entry, shown)| Some((entry.clone(), shown?))));
        }
        Ok(reading)
    }

    /// Fills each field again, once, that a script has emptied. Returns what the fields then show.
    pub(super) async fn refill_emptied(&self) -> Result<Reading> {
        let reading = self.read_entries().await?;
        let emptied = (reading.iter())
            .filter(|(entry, now)| entry.is_emptied(now) && !now.suggests && !entry.was_refilled);
        let mut has_refilled = false;
        for (entry, _) in emptied {
            self.keep_entry(Entry { was_refilled: true, ..entry.clone() });
            let typing = Typing { append: false, ..entry.typing.clone() };
            self.type_into(&entry.node, &entry.value, &typing).await?;
            has_refilled = true;
        }
        if has_refilled { self.read_entries().await } else { Ok(reading) }
    }

    /// What an action has changed since `before` was meant to change, and is no longer guarded.
    pub(super) async fn accept_edits(&self, before: &Reading) -> Result<()> {
        if before.is_empty() {
            return Ok(());
        }
        for (entry, now) in self.read_entries().await? {
            if before.iter().any(|(old, then)| old.is_at(&entry.node) && then.value != now.value) {
                self.take_entry(&entry.node);
            }
        }
        Ok(())
    }

    /// Enter commits a field and sends its form in one go, so the form is stopped between the two.
    pub(super) async fn press_enter(&self, chord: &str) -> Result<()> {
        let mut before = self.refill_emptied().await?;
        // Enter may be what picks a suggestion.
        before.retain(|(_, now)| !now.suggests);
        require_unaltered(&before, Purpose::Send, "so the key was not pressed")?;
        if let Some((_, now)) = before.iter().find(|(_, now)| now.out_of_range) {
            return Err(Error::failed(format!(
                "the value of {:?} is out of the field's range, so the key was not pressed; fill it with a value that it keeps",
                now.name
            )));
        }
        let worlds = self.entered_worlds();
        for world in &worlds {
            world.call::<()>("guardSubmit", json!([self.entered_keys(world)])).await?;
        }
        let typed = self.read_entries().await?;
        self.strike_and_settle(chord).await?;
        let worlds = worlds.iter().filter(|_| !self.is_navigating());
        let releases = worlds.map(|world| world.call::<bool>("releaseSubmit", json!([])));
        let held = try_join_all(releases.collect::<Vec<_>>()).await.unless_gone()?;
        let after = self.read_entries().await?;
        if held.is_some_and(|held| held.contains(&true)) {
            let mut plain = after.clone();
            plain.retain(|(_, now)| !now.suggests);
            require_unaltered(&plain, Purpose::Send, "so the form was held back")?;
            self.strike_and_settle(chord).await?;
        } else {
            require_unaltered(&after, Purpose::Other, "and may have sent that")?;
        }
        self.accept_edits(&typed).await
    }
}
