//! From an id or a selector to an element.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::{Page, ids, retryable_if_gone};
use crate::world::{Node, World};
use crate::{ElementDescriptor, ElementState, Error, ErrorKind, Result};

/// A frame that hangs must not hold up a search of the others.
pub(super) const FRAME_PATIENCE: Duration = Duration::from_millis(1500);
pub(super) const MAX_FRAME_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Id(String),
    Selector(String),
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => out.write_str(id),
            Self::Selector(selector) => write!(out, "`{selector:.300}`"),
        }
    }
}

#[derive(Deserialize)]
struct Matches {
    count: usize,
    shown: bool,
    key: Option<u64>,
    examples: Vec<String>,
}

impl Page<'_> {
    /// An observed element as it is now.
    pub async fn glance(&self, target: &Target) -> Result<ElementState> {
        self.find(target).await?.call("glance").await
    }

    /// The element that a selector matches at this moment, in terms that outlast its page
    /// (`describe.js`).
    pub async fn identify(&self, target: &Target) -> Result<ElementDescriptor> {
        self.find(target).await?.call("identify").await
    }

    /// Waits for a selector to match.
    pub(super) async fn resolve(&self, target: &Target) -> Result<Node> {
        self.retry(|_| self.find(target)).await
    }

    pub(super) async fn resolve_if_given(&self, target: Option<&Target>) -> Result<Option<Node>> {
        let Some(target) = target else { return Ok(None) };
        self.resolve(target).await.map(Some)
    }

    pub(super) async fn find(&self, target: &Target) -> Result<Node> {
        match target {
            Target::Id(id) => self.find_by_id(id),
            Target::Selector(selector) => {
                self.find_by_selector(selector).await.map_err(retryable_if_gone)
            }
        }
    }

    pub(super) fn find_by_id(&self, id: &str) -> Result<Node> {
        let node = self.context.ids.lock().node(id)?;
        if self.with_tab(|tab| tab.shows(&node.world))? {
            return Ok(node);
        }
        Err(match self.state().tabs.iter().position(|tab| tab.shows(&node.world)) {
            Some(index) => Error::new(
                ErrorKind::StaleElement,
                format!("it is in tab {index}; switch to that tab first"),
            ),
            None => ids::left_behind(),
        })
    }

    async fn find_by_selector(&self, selector: &str) -> Result<Node> {
        let main = self.main_world().await?;
        let own: Matches = main.call("locate", json!([selector])).await?;
        let mut found = Vec::new();
        // The top document outranks frames, and they are searched only if it shows no match.
        if own.shown {
            found.push((main, own));
        } else {
            for world in self.all_worlds().await? {
                world.open_all_closed_roots().await?;
                let matches: Matches = world.call("locate", json!([selector])).await?;
                found.push((world, matches));
            }
        }
        let any_shown = found.iter().any(|(_, matches)| matches.shown);
        found.retain(|(_, matches)| matches.count > 0 && matches.shown == any_shown);
        match found.as_slice() {
            [] => Err(Error::retryable(
                ErrorKind::ElementNotFound,
                "it matches nothing; check it against the page",
            )),
            [(world, Matches { count: 1, key: Some(key), .. })] => Ok(world.node(*key)),
            several => {
                let count: usize = several.iter().map(|(_, matches)| matches.count).sum();
                let examples = several.iter().flat_map(|(_, matches)| matches.examples.clone());
                let examples = examples.take(3).collect::<Vec<_>>().join(", ");
                let message = format!(
                    "it matches {count} elements ({examples}); narrow it, or add `>> nth=0`"
                );
                Err(Error::new(ErrorKind::ElementNotFound, message))
            }
        }
    }

    /// The top document, then every drawn frame that answers.
    pub(super) async fn all_worlds(&self) -> Result<Vec<Arc<World>>> {
        let mut all = vec![self.main_world().await?];
        let mut level = 0..1;
        for _ in 0..MAX_FRAME_DEPTH {
            let mut owners = Vec::new();
            for world in &all[level] {
                let keys: Vec<u64> = world.call("frameKeys", json!([])).await?;
                owners.extend(keys.into_iter().map(|key| world.node(key)));
            }
            let children =
                join_all(owners.iter().map(|owner| self.answering_world_in(owner))).await;
            let start = all.len();
            all.extend(children.into_iter().flatten());
            level = start..all.len();
        }
        Ok(all)
    }

    pub(super) async fn answering_world_in(&self, owner: &Node) -> Option<Arc<World>> {
        let world = timeout(FRAME_PATIENCE, self.world_in(owner)).await.ok()?.ok()??;
        super::answers(&world.channel, FRAME_PATIENCE).await.then_some(world)
    }
}
