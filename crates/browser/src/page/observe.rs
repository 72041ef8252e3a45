//! Reads the tab: one script call for each frame in view.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::render::Rendering;
use super::target::{FRAME_PATIENCE, MAX_FRAME_DEPTH};
use super::{Page, passing_if_gone};
use crate::protocol::Text;
use crate::world::{Node, World};
use crate::{Element, Observation, Result, Tab, Viewport};

/// Closed roots within closed roots take one more reading for each level.
const MAX_READINGS: usize = 8;
const SILENT_FRAME_PATIENCE: Duration = Duration::from_millis(150);
/// How far beyond the view each attempt at the whole page reads, in pixels.
const MARGINS: [u32; 4] = [3_000, 12_000, 50_000, 2_000_000];

#[derive(Deserialize)]
struct Reading {
    url: String,
    title: String,
    viewport: Viewport,
    pieces: Vec<Piece>,
    elements: Vec<Keyed>,
    contexts: Vec<String>,
    modal: bool,
    more: bool,
    scrolls: Scrolls,
    suspects: bool,
}

#[derive(Deserialize)]
struct Scrolls {
    up: bool,
    down: bool,
}

#[derive(Deserialize)]
struct Keyed {
    key: u64,
    /// An index into `contexts`.
    context: usize,
    element: Element,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Piece {
    Text(String),
    Element { named: bool },
    Frame { frame: u64, clip: Value, zone: i8 },
    Zone { zone: i8 },
}

/// A frame's reading, with one entry for each frame in it. `None` did not answer.
struct Tree {
    world: Arc<World>,
    reading: Reading,
    frames: Vec<Option<Tree>>,
}

impl Tree {
    fn any(&self, holds: fn(&Reading) -> bool) -> bool {
        holds(&self.reading) || self.frames.iter().flatten().any(|frame| frame.any(holds))
    }
}

impl Page<'_> {
    pub async fn observe(&self) -> Result<Observation> {
        Ok(self.observe_around(0, usize::MAX).await?.0)
    }

    /// Reads above and below the view too, up to `limit` characters around the scroll position.
    pub async fn observe_whole_page(&self, limit: usize) -> Result<Observation> {
        let [nearer @ .., farthest] = MARGINS;
        for margin in nearer {
            if let (observation, true) = self.observe_around(margin, limit).await? {
                return Ok(observation);
            }
        }
        Ok(self.observe_around(farthest, limit).await?.0)
    }

    /// Also says whether a wider margin would add nothing.
    async fn observe_around(&self, margin: u32, limit: usize) -> Result<(Observation, bool)> {
        let read = |_| async {
            self.read(self.main_world().await?, Value::Null, margin, 0)
                .await
                .map_err(passing_if_gone)
        };
        let mut tree = self.retry(read).await?;
        let (more_above, more_below) =
            (tree.any(|each| each.scrolls.up), tree.any(|each| each.scrolls.down));
        let unread = tree.any(|each| each.more);
        let mut rendering = Rendering::default();
        self.render(&mut tree, 0, &mut rendering);
        let Reading { url, title, viewport, modal, .. } = tree.reading;
        // An error page calls itself chrome-error://chromewebdata/.
        let url = if url.starts_with("chrome-error:") { self.url() } else { url };
        if url != self.url() {
            // A new pop-up may have navigated before it could report that.
            self.update(|state| {
                state
                    .current_tab_mut()
                    .filter(|tab| tab.shows(&tree.world))
                    .map(|tab| tab.url.clone_from(&url))
            });
        }
        let complete = !unread || rendering.length() >= limit;
        // What an area clips away for good stays unread at any margin.
        let is_out_of_reach = unread && viewport.total_height > f64::from(margin);
        let is_cut = margin > 0 && (is_out_of_reach || rendering.length() >= limit);
        let fingerprint = rendering.fingerprint(&url);
        let text = if margin == 0 {
            rendering.viewport_text(more_above, more_below)
        } else {
            rendering.page_text(limit, unread)
        };
        let tabs = self.list_tabs(&url, &title).await?;
        let elements = rendering.elements;
        let document = self.with_tab(|tab| format!("{} {}", tab.id, tab.documents_of(&tab.id)))?;
        Ok((
            Observation {
                url,
                title,
                text,
                elements,
                tabs,
                viewport,
                modal,
                more_above,
                more_below,
                fingerprint,
                is_cut,
                document,
            },
            complete,
        ))
    }

    fn read(
        &self,
        world: Arc<World>,
        clip: Value,
        margin: u32,
        depth: usize,
    ) -> BoxFuture<'_, Result<Tree>> {
        async move {
            let mut reading: Reading = world.call("observe", json!([clip, margin])).await?;
            for _ in 1..MAX_READINGS {
                if !reading.suspects || !world.open_closed_roots().await? {
                    break;
                }
                reading = world.call("observe", json!([clip, margin])).await?;
            }
            let frames = reading.pieces.iter().filter_map(|piece| match piece {
                Piece::Frame { frame, clip, .. } => {
                    Some(self.read_frame(world.node(*frame), clip.clone(), margin, depth + 1))
                }
                _ => None,
            });
            let frames = join_all(frames.collect::<Vec<_>>()).await;
            Ok(Tree { world, reading, frames })
        }
        .boxed()
    }

    async fn read_frame(
        &self,
        owner: Node,
        clip: Value,
        margin: u32,
        depth: usize,
    ) -> Option<Tree> {
        let frame =
            owner.world.frame_in(owner.key).await.ok()?.filter(|_| depth <= MAX_FRAME_DEPTH)?;
        let was_silent = self.with_tab(|tab| tab.silent_frames.contains(&frame)).ok()?;
        // Deeper frames get less time, so that a silent one does not cost its parent's text.
        let patience = if was_silent {
            SILENT_FRAME_PATIENCE
        } else {
            FRAME_PATIENCE * 2 / (depth as u32 + 1)
        };
        let attempt = || async {
            let world = self.world_in(&owner).await.ok()??;
            self.read(world, clip.clone(), margin, depth).await.ok()
        };
        // The second attempt serves a frame that navigated during the first.
        let tree = timeout(patience, async {
            if let Some(tree) = attempt().await { Some(tree) } else { attempt().await }
        })
        .await;
        if tree.is_err() != was_silent {
            self.update(|state| {
                let silent = &mut state.current_tab_mut()?.silent_frames;
                Some(if was_silent { silent.remove(&frame) } else { silent.insert(frame) })
            });
        }
        tree.ok()?
    }

    /// `outer_zone` is the frame's own, which its content shares unless the frame is in view.
    fn render(&self, tree: &mut Tree, outer_zone: i8, out: &mut Rendering) {
        let mut elements = std::mem::take(&mut tree.reading.elements).into_iter();
        let mut frames = tree.frames.iter_mut();
        let placed = |zone| if outer_zone == 0 { zone } else { outer_zone };
        for piece in &tree.reading.pieces {
            match piece {
                Piece::Text(text) => out.text(text),
                Piece::Zone { zone } => out.enter(placed(*zone)),
                Piece::Element { named } => {
                    let Some(Keyed { key, context, mut element }) = elements.next() else {
                        continue;
                    };
                    element.context =
                        tree.reading.contexts.get(context).cloned().unwrap_or_default();
                    element.id = self.context.ids.lock().id_for(&tree.world.node(key), &element);
                    element.traits.zone = placed(element.traits.zone);
                    out.element(element, *named);
                }
                Piece::Frame { zone, .. } => {
                    out.text("\n");
                    match frames.next() {
                        Some(Some(frame)) => self.render(frame, placed(*zone), out),
                        _ => out.text("(embedded content that cannot be read)"),
                    }
                    out.text("\n");
                    out.enter(placed(*zone));
                }
            }
        }
    }

    async fn list_tabs(&self, url: &str, title: &str) -> Result<Vec<Tab>> {
        let several = self.state().tabs.len() > 1;
        let targets = if several {
            self.tabs().root.call("Target.getTargets", json!({})).await?
        } else {
            Value::Null
        };
        let title_of = |id: &str| {
            let info =
                targets["targetInfos"].as_array()?.iter().find(|info| info["targetId"] == id)?;
            Some(info.text("title"))
        };
        let state = self.state();
        let tabs = state.tabs.iter().enumerate().map(|(index, tab)| {
            let current = tab.id == state.current;
            let (url, title) = if current {
                (url, title)
            } else {
                (tab.url.as_str(), title_of(&tab.id).unwrap_or_default())
            };
            Tab { index, url: url.to_owned(), title: title.to_owned(), current }
        });
        Ok(tabs.collect())
    }
}
