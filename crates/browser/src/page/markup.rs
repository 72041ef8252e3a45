//! The page's HTML, where names and text are not enough.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Page;
use crate::{Element, Error, ErrorKind, Result};

type Attributes = Vec<(String, String)>;

impl Page<'_> {
    /// Each observed element as a line of HTML, or `None` if it has gone.
    pub async fn markup(&self, elements: &[Element]) -> Result<Vec<Option<String>>> {
        let markup = |element: &Element| {
            let call =
                self.find_by_id(&element.id).ok().map(|node| node.call::<String>("markupOf"));
            async { call?.await.ok() }
        };
        Ok(join_all(elements.iter().map(markup).collect::<Vec<_>>()).await)
    }

    /// The named attributes of each observed element. One that has gone has none.
    pub async fn attributes(
        &self,
        elements: &[&Element],
        names: &[String],
    ) -> Result<Vec<Attributes>> {
        let nodes: Vec<_> =
            elements.iter().map(|element| self.find_by_id(&element.id).ok()).collect();
        let mut all = Vec::new();
        // Neighbours in one frame share a call.
        let frames = nodes.chunk_by(
            |one, next| matches!((one, next), (Some(one), Some(next)) if one.is_in(&next.world)),
        );
        for nodes in frames.collect::<Vec<_>>() {
            let keys: Vec<_> = nodes.iter().flatten().map(|node| node.key).collect();
            let read = match &nodes[0] {
                Some(node) => node.world.call("attributesOf", json!([keys, names])).await.ok(),
                None => None,
            };
            all.extend(read.unwrap_or_else(|| vec![Attributes::new(); nodes.len()]));
        }
        Ok(all)
    }

    /// How many elements match in all frames, and the first of them with their tags and attributes.
    pub async fn list_matches(
        &self,
        selector: &str,
        attributes: &[String],
        limit: usize,
        with_text: bool,
        chars: usize,
    ) -> Result<(usize, Vec<Value>)> {
        let (mut count, mut listed) = (0, Vec::new());
        for world in self.all_worlds().await? {
            world.open_all_closed_roots().await?;
            let query = json!([selector, attributes, limit - listed.len(), with_text, chars]);
            let (more, found): (usize, Vec<Value>) = world.call("listMatches", query).await?;
            count += more;
            listed.extend(found);
        }
        Ok((count, listed))
    }

    /// The texts of the first table that matches, in any frame.
    pub async fn table(&self, selector: &str) -> Result<Vec<Vec<String>>> {
        for world in self.all_worlds().await? {
            if let Some(rows) = world.call("tableRows", json!([selector])).await? {
                return Ok(rows);
            }
        }
        Err(Error::new(ErrorKind::ElementNotFound, "no table matches; check the selector"))
    }

    pub async fn selector_for(&self, id: &str) -> Result<String> {
        self.find_by_id(id)?.call("selectorFor").await
    }

    /// Of the top document and every drawn frame.
    pub async fn origins(&self) -> Result<Vec<String>> {
        let mut origins = Vec::new();
        for world in self.all_worlds().await? {
            origins.push(world.call("origin", json!([])).await?);
        }
        Ok(origins)
    }
}
