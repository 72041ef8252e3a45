//! What an action's element is, and what the action made the page say.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::target::FRAME_PATIENCE;
use super::{Page, Target};
use crate::world::World;
use crate::{Element, Result};

/// What tells an element from the others, wherever it is moved.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
    pub role: String,
    pub name: String,
    /// The cells of its row or card, or else the text around it.
    pub lines: Vec<String>,
    /// In a table: each cell of its row, after that cell's header.
    pub columns: Vec<(String, String)>,
    /// In a table's row, a list's item or an article.
    pub in_record: bool,
    /// Another record has the same first cell, or may have.
    pub shares_first_cell: bool,
    pub heading: String,
    /// The heading is its column's, which alone tells it from others in its row.
    pub in_column: bool,
    pub landmark: String,
    pub hints: String,
    /// Its `name` attribute.
    pub field_name: String,
    pub is_password: bool,
    pub has_namesake: bool,
    pub xpath: String,
    /// The names of the nearest other controls.
    pub beside: Vec<String>,
}

impl From<Identity> for Element {
    fn from(Identity { role, name, lines, xpath, .. }: Identity) -> Self {
        Self { role, name, context: lines.join(" "), xpath, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct News {
    pub changed: bool,
    pub texts: Vec<String>,
    /// Of a checkbox, radio or switch: before the action, and after it.
    pub checked: Option<(bool, bool)>,
    /// Why the browser kept back the form that the action was to send.
    pub form_fault: Option<String>,
}

/// A document whose changes are being noted.
pub struct Listening(Arc<World>);

impl Page<'_> {
    /// Waits for a selector to match. With `listens`, what the page shows next is noted.
    pub async fn identify(
        &self,
        target: &Target,
        listens: bool,
    ) -> Result<(Option<Identity>, Listening)> {
        let node = self.resolve(target).await?;
        // Of an element that has gone, the action has more to say.
        let identity = node.world.call("identify", json!([node.key, listens])).await.ok();
        Ok((identity, Listening(node.world)))
    }

    /// The element that a selector matches at this moment.
    pub async fn identify_now(&self, target: &Target) -> Result<Identity> {
        let node = self.find(target).await?;
        node.world.call("identify", json!([node.key, false])).await
    }

    /// Whether the latest input led to a request that may have changed something.
    pub fn has_posted(&self) -> bool {
        self.state().activity.has_posted
    }

    /// Of the page that the latest input loaded, if it loaded one.
    pub fn http_status(&self) -> Option<u64> {
        self.state().activity.http_status
    }

    pub async fn listen(&self) -> Result<Listening> {
        let world = self.main_world().await?;
        world.call::<()>("watchForNews", json!([])).await.map(|()| Listening(world))
    }

    /// Nothing is known of a page that is loading or busy.
    pub async fn news(&self, Listening(world): Listening) -> Option<News> {
        let read = async {
            if self.with_tab(|tab| tab.shows(&world)).ok()? {
                return world.call("takeNews", json!([])).await.ok();
            }
            // The new document may not have the engine yet.
            let source = include_str!("../../page/notices.js").replace("export ", "");
            let script = json!({"expression": format!("(() => {{\n{source}\nreturn noticesOfDocument()}})()"), "returnByValue": true, "silent": true});
            let mut reply = self.channel().ok()?.call("Runtime.evaluate", script).await.ok()?;
            Some(News {
                changed: true,
                texts: serde_json::from_value(reply["result"]["value"].take()).ok()?,
                ..News::default()
            })
        };
        if self.is_navigating() { None } else { timeout(FRAME_PATIENCE, read).await.ok()? }
    }
}
