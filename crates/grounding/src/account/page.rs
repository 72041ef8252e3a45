//! What the page as a whole tells of one of its controls.

use std::collections::HashSet;

use webtiller_core::Element;
use webtiller_core::text::spaced;

use super::Reader;
use super::atom::{Atom, Class};
use super::clause::Clause;
use super::control::{Control, Nearby, is_a_grid_cell, words_of};
use super::position::row_of;
use crate::lexicon::WORDS;
use crate::words::{Words, has_any, is_one_of};

/// A name that more controls have is that of a column of buttons.
const MAX_NAMESAKES: usize = 3;

impl Reader<'_> {
    pub(super) fn row_words(&self) -> &Words {
        self.row_words.get_or_init(|| {
            let records = self.controls.iter().filter(|it| it.is_a_record());
            let cells = records.flat_map(|it| &it.element.traits.row).map(String::as_str);
            words_of(&spaced(HashSet::<_>::from_iter(cells)), self.glossary)
        })
    }

    pub(super) fn text_words(&self) -> &Words {
        self.text_words.get_or_init(|| words_of(&self.page.text, self.glossary))
    }

    /// A row has the names of its other fields and buttons in it too, and those identify nothing.
    pub(super) fn is_a_siblings(&self, near: &Nearby, control: &Control) -> bool {
        let Some(named) = self.by_name.get(&*near.text).filter(|_| near.is_of_its_row) else {
            return false;
        };
        let is_alike = |it: &Control| {
            it.is_a_field() && control.is_a_field() && !is_a_grid_cell(it.element)
                || it.is_a_toggle() && control.is_a_toggle()
        };
        let is_a_sibling = |it: &Control| {
            near.text != control.element.name && is_alike(it)
                || !control.is_a_command() && is_under(it.element, control.element)
                || it.is_a_command() && !it.is_a_field() && !it.is_a_toggle()
        };
        named.len() > MAX_NAMESAKES || named.iter().any(|at| is_a_sibling(&self.controls[*at]))
    }

    /// Whether it is the link that opens its row's record.
    pub(super) fn leads_its_row(&self, control: &Control) -> bool {
        let row = &control.element.traits.row;
        let mut own = self
            .controls
            .iter()
            .filter(|it| it.element.traits.row == *row && it.element.role == "link");
        let opens =
            |it: &&Control| !WORDS.deeds.has(it.opening_word()) || it.opening_word() == "edit";
        control.is_a_record()
            && own.find(opens).is_some_and(|it| it.element.id == control.element.id)
    }

    /// "Submit the form" means the one in use, and never the search box in a page's header.
    pub(super) fn would_send_a_side_form(&self, clause: &Clause, control: &Control) -> bool {
        let traits = &control.element.traits;
        let is_aside = match self.form_in_use {
            0 => has_any(&traits.landmark, "nav navigation header banner search"),
            in_use => traits.form != in_use,
        };
        let said = || clause.atoms.iter().filter(|it| it.class != Class::Filler);
        let is_general = |it: &Atom| it.is("submit submits send sends save saves confirm form");
        traits.submits
            && is_aside
            && !(traits.in_dialog || self.page.modal)
            && said().all(is_general)
            && !said().any(|it| control.has_in_its_name(it))
    }

    /// "Save the issue" means the form's own button, though that says "Create".
    pub(super) fn is_what_it_submits(
        &self,
        atom: &Atom,
        control: &Control,
        is_named: bool,
    ) -> bool {
        let (traits, own) = (&control.element.traits, control.opening_word());
        let is_in_use = traits.form != 0 && traits.form == self.form_in_use;
        let in_dialog = traits.in_dialog || self.page.modal;
        let is_its_button = traits.submits
            || control.element.role == "button" && (in_dialog || is_one_of(own, "save confirm"));
        let says_yes = WORDS.submitting_labels.has(own);
        let is_its_only = || {
            let mut buttons = self.controls.iter().map(|other| &other.element.traits);
            is_in_use
                && buttons.all(|it| {
                    !it.submits || it.form != traits.form || it.destination == traits.destination
                })
        };
        let english = Words::of(&atom.word);
        let stem = english.0.first().map_or("", |form| form.stem.as_str());
        is_its_button
            && !atom.stands_out
            && match stem {
                "submit" => says_yes || is_its_only() && !WORDS.answering_no.has(own),
                "confirm" if control.is_grave() => in_dialog || is_named,
                "confirm" => {
                    says_yes && (is_in_use || in_dialog || is_one_of(own, "yes ok confirm"))
                }
                "save" | "store" | "finish" | "appli" => {
                    says_yes && !is_one_of(own, "yes ok go send")
                }
                "creat" | "add" | "updat" | "post" => says_yes && is_in_use,
                _ => false,
            }
    }
}

/// Whether the item is in the parent's submenu, whose text is then in the parent's row.
pub(crate) fn is_under(item: &Element, parent: &Element) -> bool {
    let rows = row_of(item).zip(row_of(parent));
    item.role == parent.role
        && rows.is_some_and(|(inner, outer)| inner != outer && inner.starts_with(outer))
}
