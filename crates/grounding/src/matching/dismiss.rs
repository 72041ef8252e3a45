//! The button that puts away a dialog, a banner or an advertisement.

use webtiller_core::text::normalize;
use webtiller_core::{Element, ElementDescriptor, Observation};

use crate::lexicon::{List, WORDS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dismissal {
    /// An instruction says to close the dialog.
    Asked,
    /// Something is in a replay's way. Nothing is cancelled, and only consent is agreed to.
    InTheWay,
}

fn speaks_of_consent<'a>(texts: impl IntoIterator<Item = &'a String>) -> bool {
    texts.into_iter().any(|text| WORDS.consent.regex().is_match(text))
}

fn is_labelled(name: &str, label: &str) -> bool {
    let rest = normalize(name).strip_prefix(label).map(str::to_owned);
    let is_its_object =
        |rest: &str| WORDS.overlay_nouns.iter().any(|noun| rest == format!(" {noun}"));
    rest.is_some_and(|rest| rest.is_empty() || is_its_object(&rest))
}

pub fn dismiss_button(page: &Observation, dismissal: Dismissal) -> Option<&Element> {
    let labelled = |lists: &[&List], fits: &dyn Fn(&Element) -> bool| {
        let usable =
            || page.elements.iter().filter(|each| !each.disabled && each.checked.is_none());
        let mut labels = lists.iter().flat_map(|list| list.iter());
        labels.find_map(|label| usable().find(|each| is_labelled(&each.name, label) && fits(each)))
    };
    let in_a_dialog = |each: &Element| page.modal || each.traits.in_dialog;
    if dismissal == Dismissal::Asked {
        let lists = [&WORDS.closing_labels, &WORDS.cancelling_labels, &WORDS.postponing_labels];
        return labelled(&lists, &in_a_dialog);
    }
    let is_free = |each: &Element| {
        let in_a_record = ["/tr[", "/li[", "/article["].iter().any(|tag| each.xpath.contains(tag));
        !each.covered && (each.traits.in_dialog || !in_a_record)
    };
    let asks_consent = |each: &Element| {
        let Element { context, traits, .. } = each;
        is_free(each) && speaks_of_consent([context, &traits.heading, &traits.landmark])
    };
    let in_a_layer = |each: &Element| {
        let floats = in_a_dialog(each) || !each.traits.in_row && each.traits.zone == 0;
        is_free(each) && floats || asks_consent(each)
    };
    let closing = [&WORDS.closing_labels, &WORDS.postponing_labels, &WORDS.skipping_labels];
    labelled(&[&WORDS.declining_labels], &asks_consent)
        .or_else(|| labelled(&closing, &in_a_layer))
        .or_else(|| labelled(&[&WORDS.accepting_labels], &asks_consent))
}

/// Whether it answers a question of consent, which a later visit may not ask.
pub fn is_about_consent(element: &ElementDescriptor) -> bool {
    let ElementDescriptor { name, lines, heading, landmark, .. } = element;
    let answers = [&WORDS.declining_labels, &WORDS.accepting_labels];
    let closing = [&WORDS.closing_labels, &WORDS.postponing_labels, &WORDS.skipping_labels];
    let mut labels = answers.into_iter().chain(closing).flat_map(List::iter);
    labels.any(|label| is_labelled(name, label))
        && !element.in_record
        && speaks_of_consent(lines.iter().chain([heading, landmark]))
}
