//! The ids that observations give out. None is ever given to a second element.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use crate::world::{Node, World};
use crate::{Element, Error, ErrorKind, Result};

/// A page's script forgets its oldest keys too, well before this.
const MAX_IDS: usize = 50_000;

type Id = (char, u64);

#[derive(Default)]
pub(crate) struct Ids {
    last: HashMap<char, u64>,
    /// Each with its place in the order of issue.
    nodes: HashMap<Id, (Weak<World>, u64, u64)>,
    /// By the world's address, which cannot be reused while `nodes` points to it.
    ids: HashMap<(usize, u64), Id>,
    issued: u64,
    sweep_at: usize,
}

impl Ids {
    pub fn id_for(&mut self, node: &Node, element: &Element) -> String {
        let place = (Arc::as_ptr(&node.world).addr(), node.key);
        let (prefix, number) = self.ids.get(&place).copied().unwrap_or_else(|| {
            self.sweep();
            let prefix = prefix_of(element);
            let id = (prefix, *self.last.entry(prefix).and_modify(|last| *last += 1).or_insert(1));
            self.issued += 1;
            self.nodes.insert(id, (Arc::downgrade(&node.world), node.key, self.issued));
            self.ids.insert(place, id);
            id
        });
        format!("{prefix}{number}")
    }

    pub fn node(&self, text: &str) -> Result<Node> {
        let mut letters = text.trim().trim_matches(['[', ']']).chars();
        let prefix = letters.next().map(|prefix| prefix.to_ascii_uppercase());
        let id = prefix.zip(letters.as_str().parse().ok());
        let issued = |(prefix, number): &Id| {
            self.last.get(prefix).is_some_and(|last| (1..=*last).contains(number))
        };
        let Some(id) = id.filter(issued) else {
            return Err(Error::new(
                ErrorKind::UnknownElement,
                "no element has that id; observe, and use an id from the observation",
            ));
        };
        let node =
            self.nodes.get(&id).and_then(|(world, key, _)| Some(world.upgrade()?.node(*key)));
        node.ok_or_else(left_behind)
    }

    /// Drops the ids of documents that are gone, each time the table has doubled.
    fn sweep(&mut self) {
        if self.nodes.len() < self.sweep_at {
            return;
        }
        let oldest = self.issued.saturating_sub(MAX_IDS as u64);
        self.nodes.retain(|_, (world, _, order)| world.strong_count() > 0 && *order > oldest);
        self.ids.retain(|_, id| self.nodes.contains_key(id));
        self.sweep_at = (self.nodes.len() * 2).max(256);
    }
}

pub(super) fn left_behind() -> Error {
    Error::new(ErrorKind::StaleElement, "it was on a page that has since been left")
}

fn prefix_of(element: &Element) -> char {
    match element.role.as_str() {
        "link" => 'L',
        "textbox" | "searchbox" | "combobox" | "listbox" | "slider" | "spinbutton" => 'I',
        "option" => 'O',
        "image" => 'F',
        "generic" => 'M',
        _ => 'B',
    }
}
