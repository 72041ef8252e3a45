//! Lists of records, and the page's text (`lists.js` and `values.js`).

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use webtiller_core::outline::Outline;
use webtiller_core::{ListKey, ListSummary, PageText, Sheet};

use super::{Page, retryable_if_gone};
use crate::world::World;
use crate::{Element, Result};

#[derive(Default, Deserialize)]
pub struct ListState {
    /// `None` if the page does not have the list.
    pub sheet: Option<Sheet>,
    pub is_loading: bool,
    /// A request for data has failed since the last move through it.
    pub has_failed: bool,
}

/// How a list goes on.
pub enum Onward {
    /// It has been scrolled.
    Scrolled,
    /// By a click on the element with that id. `is_sure` is set if the page numbers a next page.
    Click { id: String, is_sure: bool },
    /// The page counts further rows, and shows no known way to them.
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Way {
    Scroll { area: Option<u64>, amount: i64 },
    Click { key: u64, is_sure: bool },
    Unknown,
}

impl Page<'_> {
    /// Of every frame.
    pub async fn outline(&self) -> Result<Outline> {
        let read = || async {
            let mut all = Outline { url: self.url(), ..Outline::default() };
            for (at, world) in self.all_worlds().await?.iter().enumerate() {
                let mut own: Outline = world.call("outline", json!([])).await?;
                if at == 0 {
                    all.title = own.title;
                }
                all.lines.append(&mut own.lines);
                all.headings.append(&mut own.headings);
                all.controls.append(&mut own.controls);
                all.tables.append(&mut own.tables);
                all.regions.append(&mut own.regions);
                all.is_cut |= own.is_cut;
            }
            Ok(all)
        };
        self.retry(|_| async { read().await.map_err(retryable_if_gone) }).await
    }

    /// Of every frame.
    pub async fn lists(&self) -> Result<Vec<ListSummary>> {
        let mut all = Vec::new();
        for world in self.all_worlds().await? {
            world.open_all_closed_roots().await?;
            all.extend(world.call::<Vec<_>>("surveyLists", json!([])).await?);
        }
        Ok(all)
    }

    /// Its drawn rows, from that index on.
    pub async fn list_rows(&self, key: &ListKey, from: usize) -> Result<ListState> {
        let read = async || {
            let mut absent = None;
            for world in self.all_worlds().await? {
                let state: ListState = world.call("readList", json!([key, from])).await?;
                if state.sheet.is_some() {
                    return Ok(state);
                }
                absent.get_or_insert(state);
            }
            Ok(absent.unwrap_or_default())
        };
        self.retry(|_| async { read().await.map_err(retryable_if_gone) }).await
    }

    /// The XPaths of its drawn rows that have these texts, each given with its column.
    pub async fn find_rows(
        &self,
        key: &ListKey,
        texts: &[(String, String)],
    ) -> Result<Vec<String>> {
        let mut all = Vec::new();
        for world in self.all_worlds().await? {
            all.extend(world.call::<Vec<_>>("findRows", json!([key, texts])).await?);
        }
        Ok(all)
    }

    /// Scrolls a virtual list back to its first row.
    pub async fn rewind_list(&self, key: &ListKey) -> Result<()> {
        self.follow("wayBack", json!([key])).await.map(drop)
    }

    /// Without the `labels` of next and more, it only scrolls through a virtual list.
    pub async fn go_on_in_list(
        &self,
        key: &ListKey,
        labels: Option<[String; 2]>,
        may_be_endless: bool,
    ) -> Result<Option<Onward>> {
        let labels = labels.map(|[next, more]| json!({"next": next, "more": more}));
        self.follow("wayOn", json!([key, labels, may_be_endless])).await
    }

    async fn follow(&self, finder: &str, arguments: Value) -> Result<Option<Onward>> {
        for world in self.all_worlds().await? {
            if let Some(way) = world.call(finder, arguments.clone()).await? {
                return self.take(world, way).await.map(Some);
            }
        }
        Ok(None)
    }

    async fn take(&self, world: Arc<World>, way: Way) -> Result<Onward> {
        match way {
            Way::Unknown => Ok(Onward::Unknown),
            Way::Click { key, is_sure } => {
                let id = self.context.ids.lock().id_for(&world.node(key), &Element::default());
                Ok(Onward::Click { id, is_sure })
            }
            Way::Scroll { area, amount } => {
                let watch = self.begin();
                world.call::<u32>("scrollArea", json!([area, 1, amount])).await?;
                self.settle(watch).await.map(|()| Onward::Scrolled)
            }
        }
    }

    /// Of every frame.
    pub async fn text(&self) -> Result<PageText> {
        let read = async || {
            let (mut all, worlds) = (PageText::default(), self.all_worlds().await?);
            let mut frames = 0;
            for world in &worlds {
                let (own, keys) =
                    (world.call("readText", json!([])), world.call("frameKeys", json!([])));
                let (own, keys): (PageText, Vec<u64>) = (own.await?, keys.await?);
                frames += keys.len();
                all.lines.extend(own.lines);
                all.heading = if all.heading.is_empty() { own.heading } else { all.heading };
                all.is_cut |= own.is_cut;
                all.is_loading |= own.is_loading;
            }
            all.is_cut |= frames >= worlds.len();
            Ok(all)
        };
        self.retry(|_| async { read().await.map_err(retryable_if_gone) }).await
    }
}
