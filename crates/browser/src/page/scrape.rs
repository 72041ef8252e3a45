use std::sync::Arc;

use htmd::options::{BulletListMarker, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::target::MAX_FRAME_DEPTH;
use super::{Page, retryable_if_gone};
use crate::world::World;
use crate::{Error, ErrorKind, Result};

const UNREAD_FRAME: &str = "<p>(a frame that could not be read)</p>";

/// What part of the page `scrape` turns into Markdown.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ScrapeOptions {
    /// Only the elements that match.
    pub selector: Option<String>,
    pub links: bool,
    pub images: bool,
    /// Leave out navigation, sidebars, the header and the footer.
    pub only_main_content: bool,
    pub ignored_tags: Vec<String>,
}

webtiller_core::redact_fields!(ScrapeOptions { selector } except {
    links, images, only_main_content, ignored_tags
});

impl Default for ScrapeOptions {
    fn default() -> Self {
        Self {
            selector: None,
            links: true,
            images: false,
            only_main_content: false,
            ignored_tags: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Piece {
    Html(String),
    Frame(u64),
}

impl Page<'_> {
    pub async fn scrape(&self, options: &ScrapeOptions) -> Result<String> {
        let read = |_| async {
            let top = self.main_world().await?;
            Box::pin(self.html_of(&top, options, 0)).await.map_err(retryable_if_gone)
        };
        let html = self.retry(read).await?;
        let convert = move || {
            let style = Options {
                bullet_list_marker: BulletListMarker::Dash,
                ul_bullet_spacing: 1,
                ol_number_spacing: 1,
                ..Options::default()
            };
            htmd::HtmlToMarkdown::builder().options(style).build().convert(&html)
        };
        let markdown =
            tokio::task::spawn_blocking(convert).await.map_err(std::io::Error::other).flatten();
        markdown.map_err(|error| {
            Error::protocol(format!("the page cannot be converted ({error}); scrape a part of it"))
        })
    }

    async fn html_of(
        &self,
        world: &Arc<World>,
        options: &ScrapeOptions,
        depth: usize,
    ) -> Result<String> {
        world.open_all_closed_roots().await?;
        let mut html = String::new();
        for piece in world.call::<Vec<Piece>>("scrape", json!([options])).await? {
            match piece {
                Piece::Html(text) => html += &text,
                Piece::Frame(_) if depth >= MAX_FRAME_DEPTH => {
                    return Err(Error::failed(format!(
                        "it has frames nested over {MAX_FRAME_DEPTH} deep; scrape a part of it"
                    )));
                }
                Piece::Frame(key) => {
                    let Some(inner) = self.answering_world_in(&world.node(key)).await else {
                        html += UNREAD_FRAME;
                        continue;
                    };
                    let whole = ScrapeOptions { selector: None, ..options.clone() };
                    match Box::pin(self.html_of(&inner, &whole, depth + 1)).await {
                        Err(error) if error.kind != ErrorKind::ActionFailed => html += UNREAD_FRAME,
                        inner => html += &inner?,
                    }
                }
            }
        }
        Ok(html)
    }
}
