//! Gathers an action's [`Effect`], from the browser's events and from its documents (`effect.js`).

use std::sync::Arc;

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Page, Target};
use crate::context::{answers, requests};
use crate::effect::{Answer, Effect, FormFate, Navigation, Sender, Tone};
use crate::protocol::Text;
use crate::world::World;
use crate::{ElementDescriptor, Result};

/// A longer answer is data, and no word of an error.
const MAX_ANSWER_BYTES: usize = 1 << 16;

/// The documents as they were before the latest action. The one that it was in comes first.
#[derive(Clone, Default)]
pub(crate) struct Watched {
    pub(super) url: String,
    pub(super) tab: String,
    pub(super) documents: Vec<(Arc<World>, Value)>,
    pub(super) typed: Vec<String>,
}

impl Watched {
    pub(super) fn worlds(&self) -> Vec<Arc<World>> {
        self.documents.iter().map(|(world, _)| world.clone()).collect()
    }
}

/// How much of an action's effect is worth its cost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attention {
    /// Requests, dialogs and downloads alone.
    Browser,
    /// Also the text that the document adds.
    Changes,
    /// Also the page as compared with what it was, for an action that may send a form.
    Full,
}

impl Page<'_> {
    /// Begins the record of the next action, and describes its element. It waits for a selector.
    pub async fn watch(
        &self,
        target: Option<&Target>,
        attention: Attention,
    ) -> Result<Option<ElementDescriptor>> {
        let node = self.resolve_if_given(target).await?;
        self.forget_left_entries();
        let (url, tab) = (self.url(), self.state().current.clone());
        let typed = self.state().entries.iter().map(|entry| entry.value.clone()).collect();
        let mut worlds: Vec<_> = node.iter().map(|node| node.world.clone()).collect();
        if attention == Attention::Browser {
            worlds.clear();
        } else {
            let typed_in = self.state().entries.last().map(|entry| entry.node.world.clone());
            worlds.extend(typed_in.filter(|_| node.is_none()));
            worlds.push(self.main_world().await?);
            worlds.dedup_by(|one, other| Arc::ptr_eq(one, other));
        }
        self.update(|state| {
            state.effect.requests.clear();
            state.effect.navigation = None;
            state.is_unsettled = false;
            state.effect.signs.opened_tab = false;
            state.diagnostics.begin_action();
            state.watched = Watched { url, tab, documents: Vec::new(), typed };
        });
        let identity = node.as_ref().map(|node| {
            // A selector has just been looked up, so only an id can name an older price.
            let submits = attention == Attention::Full && matches!(target, Some(Target::Id(_)));
            let touched = node.world.call::<()>("touch", json!([node.key, submits]));
            (touched, node.call::<ElementDescriptor>("identify"))
        });
        let watches = worlds.iter().map(|world| {
            let key = node.as_ref().filter(|node| node.is_in(world)).map(|node| node.key);
            let arguments = json!([key, self.entered_keys(world), attention == Attention::Full]);
            world.call::<Value>("watchEffect", arguments)
        });
        // Of an element that has gone, the action has more to say.
        let before = try_join_all(watches.collect::<Vec<_>>()).await.unwrap_or_default();
        self.update(|state| state.watched.documents = worlds.into_iter().zip(before).collect());
        let Some((touched, identity)) = identity else { return Ok(None) };
        touched.await?;
        Ok(identity.await.ok())
    }

    /// All that the latest action has caused so far. A dialog or a download is reported only once.
    pub async fn effect(&self) -> Effect {
        let watched = self.state().watched.clone();
        let read = timeout(self.limit, self.read_documents(&watched));
        let seen = if self.is_navigating() { None } else { read.await.ok().flatten() };
        let is_unread = seen.is_none();
        let mut effect = seen.unwrap_or_default();
        effect.signs.is_unread = is_unread;
        if !is_unread {
            let errors = effect.messages.iter().filter(|each| each.tone == Tone::Error);
            let errors: Vec<_> = errors.map(|error| error.text.as_str()).collect();
            let _ = timeout(self.limit, self.read_answers(&errors)).await;
        }
        let (url, is_navigating) = (self.url(), self.is_navigating());
        self.update(|state| {
            let own = &mut state.effect;
            effect.dialogs = std::mem::take(&mut own.dialogs);
            effect.downloads = std::mem::take(&mut own.downloads);
            effect.requests.clone_from(&own.requests);
            effect.signs.opened_tab = own.signs.opened_tab;
            effect.signs.failed_read = state.diagnostics.failed_read();
            effect.problems = state.diagnostics.problems();
            let status = own.navigation.as_ref().and_then(|navigation| navigation.status);
            let has_moved = effect.signs.new_document || status.is_some() || url != watched.url;
            effect.navigation = has_moved.then(|| Navigation { url: url.clone(), status });
            effect.busy = state.is_unsettled || is_navigating || is_unread;
        });
        let errors = || effect.messages.iter().filter(|each| each.tone == Tone::Error);
        effect.signs.shows_input = (effect.signs.lines.iter())
            .filter(|line| !errors().any(|error| error.text.contains(*line)))
            .any(|line| watched.typed.iter().any(|value| requests::holds(line, value)));
        effect.signs.had_input = !watched.typed.is_empty();
        (effect.signs.url_before, effect.signs.url) = (watched.url.clone(), url);
        effect
    }

    /// `None` if the page cannot be read now.
    async fn read_documents(&self, watched: &Watched) -> Option<Effect> {
        let mut all = Effect::default();
        if self.state().tab(&watched.tab).is_none() {
            (all.signs.changed, all.signs.form) = (!watched.documents.is_empty(), FormFate::Gone);
            return Some(all);
        }
        let mut has_read_top = false;
        for (index, (world, before)) in watched.documents.iter().enumerate() {
            let is_replaced = !self.with_tab(|tab| tab.shows(world)).ok()?;
            let now = match self.with_tab(|tab| tab.worlds.get(&world.frame).cloned()).ok()? {
                Some(now) => now,
                None if world.frame == watched.tab => self.main_world().await.ok()?,
                // The frame has closed.
                None => {
                    (all.signs.changed, all.signs.form) = (true, FormFate::Gone);
                    continue;
                }
            };
            if now.frame == self.state().current && std::mem::replace(&mut has_read_top, true) {
                continue;
            }
            let mut read: Effect =
                now.call("readEffect", json!([is_replaced.then_some(before)])).await.ok()?;
            read.signs.new_document = is_replaced;
            if index == 0 {
                all = read;
            } else {
                all.messages.append(&mut read.messages);
                all.signs.lines.append(&mut read.signs.lines);
                all.signs.changed |= read.signs.changed;
                all.signs.stirred |= read.signs.stirred;
                all.signs.socket |= read.signs.socket;
            }
        }
        Some(all)
    }

    /// Reads the bodies with which the action's requests were accepted, for word of a failure.
    /// `errors` are those that the page shows.
    async fn read_answers(&self, errors: &[&str]) {
        let answered: Vec<String> = (self.state().effect.requests.iter())
            .filter(|request| request.status.is_some_and(|status| status < 300))
            .map(|request| &request.traits)
            .filter(|traits| {
                traits.sender == Sender::Script
                    || traits.sender != Sender::Form && traits.carries_input
            })
            .filter(|traits| traits.answer == Answer::Plain)
            .map(|traits| traits.id.clone())
            .collect();
        let Some(world) = self.state().watched.worlds().into_iter().next() else { return };
        for id in answered {
            let reply = world.channel.call("Network.getResponseBody", json!({"requestId": id}));
            let is_short = |reply: &Value| reply.text("body").len() <= MAX_ANSWER_BYTES;
            let Some(reply) = reply.await.ok().filter(is_short) else { continue };
            self.update(|state| {
                let request = state.effect.requests.iter_mut().find(|each| each.traits.id == id)?;
                request.traits.answer = answers::read(reply.text("body"), errors);
                Some(())
            });
        }
    }

    /// Whether the action has set a timer of a few seconds, after which it may yet send its form.
    pub async fn has_slow_timers(&self) -> bool {
        let Some(world) = self.state().watched.worlds().into_iter().next() else { return false };
        matches!(timeout(self.limit, world.call("maySendLater", json!([]))).await, Ok(Ok(true)))
    }
}
