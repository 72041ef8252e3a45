//! Checkboxes, sections and lists.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Button, Page, Target, Typing};
use crate::error::UnlessGone;
use crate::world::Node;
use crate::{Error, ErrorKind, Result};

const MAX_LIST_PAGES: usize = 500;

#[derive(Deserialize)]
struct Toggle {
    key: u64,
    /// `None` if it is partly so.
    checked: Option<bool>,
    radio: bool,
}

#[derive(Deserialize)]
struct Expandable {
    key: u64,
    expanded: bool,
    /// It is a tree's item with no arrow to click, and has been given the focus.
    by_key: bool,
}

#[derive(Deserialize)]
struct Found {
    key: u64,
    label: String,
    chosen: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Search {
    found: Option<Found>,
    scrolled: bool,
    searchable: bool,
    seen: String,
}

impl Page<'_> {
    pub async fn set_checked(&self, target: &Target, wanted: bool) -> Result<()> {
        let node = self.resolve(target).await?;
        let mut toggle: Toggle = node.world.call("inspectToggle", json!([node.key, false])).await?;
        if toggle.checked.is_none() {
            // Which way the first click takes it is the page's choice.
            self.click_node(&node.sibling(toggle.key)).await?;
            toggle = node.world.call("inspectToggle", json!([node.key, true])).await?;
        }
        if toggle.checked == Some(wanted) {
            return Ok(());
        }
        if toggle.radio && !wanted {
            return Err(Error::failed(
                "a radio button cannot be unchecked; check another of its group",
            ));
        }
        self.click_node(&node.sibling(toggle.key)).await?;
        if self.is_navigating() {
            return Ok(());
        }
        match node.world.call::<Toggle>("inspectToggle", json!([node.key, true])).await {
            Ok(now) if now.checked != Some(wanted) => {
                Err(Error::failed("it was clicked, but the page kept its state"))
            }
            // A ticked item may leave its list.
            Err(error) if error.kind != ErrorKind::StaleElement => Err(error),
            _ => Ok(()),
        }
    }

    pub async fn set_expanded(&self, target: &Target, wanted: bool) -> Result<()> {
        let node = self.resolve(target).await?;
        let inspect = |acted: bool| {
            node.world.call::<Expandable>("inspectExpandable", json!([node.key, acted]))
        };
        let mut now = inspect(false).await?;
        if now.expanded != wanted && now.by_key {
            self.strike_and_settle(if wanted { "ArrowRight" } else { "ArrowLeft" }).await?;
            now = inspect(true).await?;
        }
        if now.expanded == wanted {
            return Ok(());
        }
        self.click_node(&node.sibling(now.key)).await?;
        if self.is_navigating()
            || inspect(true).await.unless_gone()?.is_none_or(|now| now.expanded == wanted)
        {
            return Ok(());
        }
        let state = if wanted { "collapsed" } else { "expanded" };
        Err(Error::failed(format!("it was clicked, but it is still {state}")))
    }

    pub(super) async fn select_in(&self, list: &Node, value: &str, typing: &Typing) -> Result<()> {
        let setter = if typing.append { "addOption" } else { "selectOption" };
        let wanted = &json!({"value": value, "whole": typing.whole_label});
        if self.stage(list, setter, wanted).await?.is_some() {
            return Ok(());
        }
        let was_open: bool = list.world.call("beforeOpening", json!([list.key])).await?;
        if !was_open {
            self.click_node(list).await?;
        }
        let mut search = self.search_list(list, wanted).await?;
        if search.found.is_none() && search.searchable {
            let field = list.sibling(list.world.call("searchFieldOf", json!([list.key])).await?);
            self.type_into(&field, value, &Typing { append: false, ..typing.clone() }).await?;
            search.found = self.search_list(list, wanted).await?.found;
            if search.found.is_none() {
                self.type_into(&field, "", &Typing::default()).await?;
            }
        }
        let Some(Found { key, label, chosen }) = search.found else {
            let opened = if was_open { "" } else { "was clicked open, but " };
            let seen = search.seen;
            return Err(Error::failed(format!("it {opened}has no option \"{value}\"; {seen}")));
        };
        if chosen {
            // A list that was opened only to look is closed again, if a click on it still lands.
            let closing =
                if was_open { None } else { self.try_click(list, Button::Left, 0).await.ok() };
            return match closing {
                Some(watch) => self.settle(watch).await,
                None => Ok(()),
            };
        }
        self.click_node(&list.sibling(key)).await?;
        if self.is_navigating() {
            return Ok(());
        }
        match list.world.call::<bool>("showsChoice", json!([list.key, key, label])).await {
            Ok(false) => Err(Error::failed("the option was clicked, but the list did not take it")),
            Err(error) if error.kind == ErrorKind::StaleElement => Ok(()),
            other => other.unless_gone().map(drop),
        }
    }

    async fn search_list(&self, list: &Node, wanted: &Value) -> Result<Search> {
        let find = |from_top: bool| {
            list.world.call::<Search>("findOption", json!([list.key, wanted, from_top]))
        };
        let mut search = find(true).await?;
        for _ in 0..MAX_LIST_PAGES {
            if !search.scrolled {
                break;
            }
            list.world.next_frame().await?;
            list.world.call::<bool>("settle", json!([500])).await?;
            search = find(false).await?;
        }
        Ok(search)
    }
}
