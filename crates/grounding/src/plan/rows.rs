//! Keeps a row from being clicked in place of a button of that row.

use webtiller_core::{Element, Observation};

use crate::Instruction;
use crate::lexicon::WORDS;
use crate::parse::{Intent, Verb};
use crate::words::{Words, is_one_of};

const ROW_ROLES: &str = "generic row gridcell cell listitem";

/// The words of an intent that may name a row, or a deed in it.
pub(super) fn wanted_by(intent: &Intent, instruction: &Instruction) -> Words {
    let text = if intent.verb == Verb::Click { &intent.object } else { &intent.text };
    Words::of(&instruction.filled(text)).without(&Words::of_list(&WORDS.about_the_row))
}

/// Whether the clause names this row, and also a deed that a click on the row does not promise.
pub(crate) fn stands_in_for_a_button(
    wanted: &Words,
    element: &Element,
    page: &Observation,
) -> bool {
    if !is_one_of(&element.role, ROW_ROLES) || element.checked.or(element.expanded).is_some() {
        return false;
    }
    let name = Words::of(&element.name);
    let own =
        Words::of(&format!("{} {} {}", element.name, element.traits.hints, element.traits.heading));
    let row = Words::of(&element.context);
    let buttons = page.elements.iter().filter(|other| is_one_of(&other.role, "button link"));
    let buttons: Vec<_> = buttons.map(|button| Words::of(&button.name)).collect();
    // The deed comes first: "Approve Cobalt", "click Approve for Cobalt".
    let Some(deed) = wanted.0.first().filter(|deed| own.match_for(deed) == 0.0) else {
        return false;
    };
    let is_a_button = buttons.iter().any(|button| button.0.first() == Some(deed));
    let is_a_record =
        element.traits.in_row || element.role != "generic" || name.0.len() > wanted.0.len();
    is_a_record && wanted.share_in(&name) > 0.0 && (row.match_for(deed) == 0.0 || is_a_button)
}

/// The index of the button that the row stands in for, if just one in that row has the deed's name.
pub(crate) fn button_meant_by(wanted: &Words, row: &Element, page: &Observation) -> Option<usize> {
    if !stands_in_for_a_button(wanted, row, page) {
        return None;
    }
    let fits = |button: &Element| {
        let (name, context) = (Words::of(&button.name), Words::of(&button.context));
        is_one_of(&button.role, "button link")
            && button.traits.in_row
            && name.0.first() == wanted.0.first()
            && name.clone().without(wanted).is_empty()
            && Words::of(&row.name).without(&context).is_empty()
            && wanted.clone().without(&name).without(&context).is_empty()
    };
    let mut fitting = page.elements.iter().enumerate().filter(|(_, each)| fits(each));
    fitting.next().filter(|_| fitting.next().is_none()).map(|(index, _)| index)
}

/// An element of the one row in view that has most of the clause's words, for the pointer to rest on.
pub(crate) fn named_by<'a>(wanted: &Words, page: &'a Observation) -> Option<&'a Element> {
    let is_of_a_row = |each: &&Element| each.traits.in_row || is_one_of(&each.role, ROW_ROLES);
    let rows = page.elements.iter().filter(is_of_a_row);
    let rows = rows.filter(|each| each.traits.zone == 0 && !each.covered);
    // The context of a row itself is its whole table.
    let fit = |each: &Element| {
        let context =
            if is_one_of(&each.tag, "tr li") || each.role == "row" { "" } else { &each.context };
        wanted.share_in(&Words::of(&format!("{} {context}", each.name)))
    };
    let fits = rows.map(|each| (each, fit(each))).filter(|(_, fit)| *fit >= 0.5);
    fits.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(element, _)| element)
}
