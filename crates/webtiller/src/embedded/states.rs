//! Whether a clause wants a box on or off, or a section open or shut. A click would only toggle it.

use super::grammar::{Clause, Verb};
use super::words::{is_one_of, mentions, plain};
use crate::Element;

/// The words for a state that may open a clause, and those that may end it.
const ON: (&str, &str) = (
    "check tick select choose pick enable activate accept agree allow",
    "on checked ticked selected enabled active yes true",
);
const OFF: (&str, &str) = (
    "uncheck untick deselect unselect disable deactivate clear un",
    "off unchecked unticked unselected deselected disabled inactive no false",
);

/// Whether the element is as the clause wants it. `None` if the clause asks only for a click.
pub(super) fn holds(clause: &Clause, element: &Element) -> Option<bool> {
    let (said, name) = (plain(&clause.text), plain(&element.name));
    // "Disable sounds" may be the label, whose words say nothing of the state.
    let rest = if mentions(&said, &name) { said.replacen(&name, "_", 1) } else { said };
    let words: Vec<_> = rest.split(' ').collect();
    let (first, last) = (*words.first()?, *words.last()?);
    let opens_with = |list: &str| is_one_of(first, list) && !mentions(&name, first);
    let Some(checked) = element.checked else {
        let wants_open = match element.role.as_str() {
            _ if opens_with("collapse close fold hide") => false,
            // To open a link is to follow it.
            "link" if !opens_with("expand") => return None,
            _ if opens_with("expand unfold open") => true,
            _ => return None,
        };
        return element.expanded.map(|expanded| expanded == wants_open);
    };
    let particle = words.get(1).copied().filter(|_| is_one_of(first, "turn switch toggle"));
    let ending = Some(last).filter(|word| !mentions(&name, word));
    let is_denied = words.iter().rev().take(2).any(|word| is_one_of(word, "not t"));
    let has = |(verbs, states): (&str, &str), word: Option<&str>| {
        word.map_or(is_one_of(first, verbs), |word| is_one_of(word, states))
    };
    let told = |word: Option<&str>| {
        [(ON, true), (OFF, false)].into_iter().find(|(state, _)| has(*state, word))
    };
    let wanted = match (
        told(None).or_else(|| told(Some(particle?))),
        ending.and_then(|word| told(Some(word))),
    ) {
        (Some((_, wanted)), _) if !name.starts_with(first) => wanted,
        (None, Some((_, wanted))) => wanted != is_denied,
        // The clause is the label, or its gist.
        (Some(_), _) => true,
        (None, None)
            if first == "_" && clause.verb != Verb::Click && clause.verb != Verb::Other =>
        {
            true
        }
        (None, None) => return None,
    };
    Some(checked == wanted && !element.traits.mixed)
}
