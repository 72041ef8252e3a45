//! Follows what a person's deed causes, as if it had been an action.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::{Page, Watched};
use crate::context::hearing::{Deed, Gesture};
use crate::world::World;
use crate::{Effect, Result};

/// The person's next input may be waiting for the turn.
const SLICE: Duration = Duration::from_millis(150);

impl Page<'_> {
    /// Makes it the latest action. Returns the files that it has chosen.
    pub async fn adopt(&self, deed: &Deed) -> Result<Vec<PathBuf>> {
        let mut own = None;
        for world in self.all_worlds().await.unwrap_or_default() {
            if world.call("hasHeard", json!([deed.serial])).await.unwrap_or(false) {
                own = Some(world);
            }
        }
        let world = own.unwrap_or(World::departed(self.channel()?, &deed.tab.0));
        let typed = self.state().entries.iter().map(|entry| entry.value.clone()).collect();
        let documents = vec![(world.clone(), deed.before.clone())];
        self.update(|state| {
            state.watched =
                Watched { url: deed.url.clone(), tab: deed.tab.0.clone(), documents, typed }
        });
        let mut files = Vec::new();
        if let Gesture::Upload { count } = deed.gesture {
            for index in 0..count {
                files.push(world.path_of_heard_file(index).await?);
            }
        }
        Ok(files)
    }

    /// So far. It is `busy` while more is to come.
    pub async fn effect_of_the_deed(&self) -> Effect {
        let _ = self.settle_further(SLICE).await;
        let mut effect = self.effect().await;
        self.update(|state| {
            // One that was slow to finish is an earlier deed's.
            effect.downloads.retain(|_| !state.activity.downloads.is_empty());
            effect.signs.opened_tab = !state.activity.opened_tabs.is_empty();
            state.is_unsettled = false;
        });
        effect
    }

    /// So that the recorder can tell what is used within them.
    pub async fn open_closed_roots(&self) -> Result<()> {
        for world in self.all_worlds().await? {
            world.open_all_closed_roots().await?;
        }
        Ok(())
    }
}
