//! Reads the tab: one script call for each frame in view.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use webtiller_core::Folded;

use super::render::Rendering;
use super::target::{FRAME_PATIENCE, MAX_FRAME_DEPTH};
use super::{Page, retryable_if_gone};
use crate::protocol::Text;
use crate::world::{Node, World};
use crate::{Element, Observation, Result, Tab, Viewport};

/// Closed roots within closed roots take one more reading for each level.
const MAX_READINGS: usize = 8;
const SILENT_FRAME_PATIENCE: Duration = Duration::from_millis(150);
/// How far beyond the view each attempt at the whole page reads, in pixels.
const MARGINS: [u32; 4] = [3_000, 12_000, 50_000, 2_000_000];

#[derive(Deserialize)]
struct FrameSnapshot {
    url: String,
    title: String,
    viewport: Viewport,
    pieces: Vec<Piece>,
    elements: Vec<Keyed>,
    folded: Vec<Hidden>,
    tables: Vec<Vec<Vec<String>>>,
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
    #[serde(flatten)]
    described: Described,
}

#[derive(Deserialize)]
struct Hidden {
    /// An index into `elements`.
    opener: usize,
    hovers: bool,
    #[serde(flatten)]
    described: Described,
}

/// `context` and `row` are indices into `contexts`.
#[derive(Deserialize)]
struct Described {
    context: usize,
    row: usize,
    element: Element,
}

impl Described {
    fn into_element(self, contexts: &[String]) -> Element {
        let Self { context, row, mut element } = self;
        element.context = contexts.get(context).cloned().unwrap_or_default();
        let lines = contexts.get(row).into_iter().flat_map(|text| text.lines());
        element.traits.row = lines.map(str::to_owned).collect();
        element
    }
}

/// How much one reading takes in.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// In pixels above and below the view.
    margin: u32,
    /// With the tables, and the controls that menus, tabs and sections hide.
    in_detail: bool,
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
    reading: FrameSnapshot,
    frames: Vec<Option<Tree>>,
}

impl Tree {
    fn any(&self, holds: fn(&FrameSnapshot) -> bool) -> bool {
        holds(&self.reading) || self.frames.iter().flatten().any(|frame| frame.any(holds))
    }
}

impl Page<'_> {
    pub async fn observe(&self) -> Result<Observation> {
        Ok(self.observe_around(Extent::default(), usize::MAX).await?.0)
    }

    /// Reads above and below the view too, up to `limit` characters around the scroll position.
    pub async fn observe_whole_page(&self, limit: usize, in_detail: bool) -> Result<Observation> {
        let [nearer @ .., farthest] = MARGINS;
        for margin in nearer {
            if let (observation, true) =
                self.observe_around(Extent { margin, in_detail }, limit).await?
            {
                return Ok(observation);
            }
        }
        Ok(self.observe_around(Extent { margin: farthest, in_detail }, limit).await?.0)
    }

    /// Also says whether a wider margin would add nothing.
    async fn observe_around(&self, extent: Extent, limit: usize) -> Result<(Observation, bool)> {
        let margin = extent.margin;
        let read = |_| async {
            let top = self.main_world().await?;
            self.read(top, Value::Null, extent, 0).await.map_err(retryable_if_gone)
        };
        let mut tree = self.retry(read).await?;
        let (more_above, more_below) =
            (tree.any(|each| each.scrolls.up), tree.any(|each| each.scrolls.down));
        let unread = tree.any(|each| each.more);
        let mut rendering = Rendering::default();
        self.render(&mut tree, 0, &mut rendering);
        let FrameSnapshot { url, title, viewport, modal, .. } = tree.reading;
        // An error page calls itself chrome-error://chromewebdata/.
        let url = if url.starts_with("chrome-error:") { self.url() } else { url };
        if url != self.url() {
            // A new pop-up may have navigated before it could report that.
            self.update(|state| {
                let tab = state.current_tab_mut().filter(|tab| tab.shows(&tree.world));
                tab.map(|tab| tab.url.clone_from(&url))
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
        let mut page = Observation::default();
        page.tabs = self.list_tabs(&url, &title).await?;
        page.document = self.with_tab(|tab| format!("{} {}", tab.id, tab.documents_of(&tab.id)))?;
        (page.url, page.title, page.text, page.elements) = (url, title, text, rendering.elements);
        (page.folded, page.tables) = (rendering.folded, rendering.tables);
        (page.viewport, page.modal, page.fingerprint) = (viewport, modal, fingerprint);
        (page.more_above, page.more_below, page.is_cut) = (more_above, more_below, is_cut);
        Ok((page, complete))
    }

    fn read(
        &self,
        world: Arc<World>,
        clip: Value,
        extent: Extent,
        depth: usize,
    ) -> BoxFuture<'_, Result<Tree>> {
        async move {
            let arguments = json!([clip, extent.margin, extent.in_detail]);
            let mut reading: FrameSnapshot = world.call("observe", arguments.clone()).await?;
            for _ in 1..MAX_READINGS {
                if !reading.suspects || !world.open_closed_roots().await? {
                    break;
                }
                reading = world.call("observe", arguments.clone()).await?;
            }
            let frames = reading.pieces.iter().filter_map(|piece| match piece {
                Piece::Frame { frame, clip, .. } => {
                    Some(self.read_frame(world.node(*frame), clip.clone(), extent, depth + 1))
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
        extent: Extent,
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
            self.read(world, clip.clone(), extent, depth).await.ok()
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
        let (mut frames, mut ids) = (tree.frames.iter_mut(), Vec::new());
        let placed = |zone| if outer_zone == 0 { zone } else { outer_zone };
        for piece in &tree.reading.pieces {
            match piece {
                Piece::Text(text) => out.text(text),
                Piece::Zone { zone } => out.enter(placed(*zone)),
                Piece::Element { named } => {
                    let Some(Keyed { key, described }) = elements.next() else { continue };
                    let mut element = described.into_element(&tree.reading.contexts);
                    element.id = self.context.ids.lock().id_for(&tree.world.node(key), &element);
                    element.traits.zone = placed(element.traits.zone);
                    ids.push(element.id.clone());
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
        out.tables.append(&mut tree.reading.tables);
        for Hidden { opener, hovers, described } in std::mem::take(&mut tree.reading.folded) {
            let element = described.into_element(&tree.reading.contexts);
            out.folded.extend(ids.get(opener).cloned().map(|opener| Folded {
                element,
                opener,
                hovers,
            }));
        }
    }

    async fn list_tabs(&self, url: &str, title: &str) -> Result<Vec<Tab>> {
        let mut targets = Value::Null;
        if self.tab_count() > 1 {
            targets = self.tabs().root.call("Target.getTargets", json!({})).await?;
        }
        let title_of = |id: &str| {
            let info =
                targets["targetInfos"].as_array()?.iter().find(|info| info["targetId"] == id)?;
            Some(info.text("title"))
        };
        let state = self.state();
        let tabs =
            state.tabs.iter().enumerate().map(|(index, tab)| match tab.id == state.current {
                true => Tab::new(index, url, title, true),
                false => Tab::new(index, &tab.url, title_of(&tab.id).unwrap_or_default(), false),
            });
        Ok(tabs.collect())
    }
}
