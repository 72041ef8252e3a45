//! Where a person would look for a target that the page does not have yet.

use webtiller_core::Element;

use super::{Planner, rows};
use crate::Probe;
use crate::parse::Intent;
use crate::words::Words;

/// Each costs two actions.
const MAX_OPENED: usize = 4;

impl Planner<'_> {
    /// What a menu hides and the page already holds is known, so these are the ones that are made on demand.
    pub(super) fn probes_for(&self, intent: &Intent) -> Vec<Probe> {
        let (page, wanted) = (self.page, rows::wanted_by(intent, self.instruction));
        let row = rows::named_by(&wanted, page);
        // A tab that is left may forget what was typed in it.
        let is_being_filled = page
            .elements
            .iter()
            .any(|it| it.focused && (it.value.is_some() || it.checked.is_some()));
        let is_closed = |(at, each): &(usize, &Element)| {
            let is_of_the_row = row.is_some_and(|row| row.traits.row == each.traits.row);
            each.traits.unfolds
                && !each.disabled
                && !each.covered
                && each.value.is_none()
                && self.reader.is_safe_to_open(&each.id)
                && (is_of_the_row || !self.reader.is_a_record(*at))
                && !(each.role == "tab" && is_being_filled)
                && page.folded.iter().all(|folded| folded.opener != each.id)
        };
        let mut closed = Vec::from_iter(page.elements.iter().enumerate().filter(is_closed));
        let promise = |(at, each): &(usize, &Element)| {
            let own = Words::of(&format!("{} {}", each.name, each.traits.hints));
            wanted.share_in(&own) + f64::from(self.reader.is_a_record(*at))
                - f64::from(each.traits.zone != 0)
        };
        closed.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        let probe = |(_, each): (usize, &Element)| {
            let list_of = |tab: &Element| tab.xpath.replace(char::is_numeric, "");
            let mut shown = page
                .elements
                .iter()
                .filter(|it| it.selected == Some(true) && list_of(it) == list_of(each));
            match each.role.as_str() {
                "tab" => Probe::Tab(each.id.clone(), shown.next().map(|tab| tab.id.clone())),
                _ => Probe::Open(each.id.clone()),
            }
        };
        let hover = row.map(|element| Probe::Hover(element.id.clone()));
        hover.into_iter().chain(closed.into_iter().take(MAX_OPENED).map(probe)).collect()
    }
}
