//! Whether a clause wants a box on or off, or a section open or shut. A click would only toggle it.

use super::grammar::{Clause, Verb};
use super::words::{is_one_of, mentions, plain};
use crate::Element;

/// Each has the words for on, and those for off. These are about the box itself.
const BOX_VERBS: [&str; 2] =
    ["check tick select choose pick accept agree", "uncheck untick deselect unselect clear un"];
const BOX_STATES: [&str; 2] =
    ["checked ticked selected yes true", "unchecked unticked unselected deselected no false"];
/// These are about what the box governs.
const VERBS: [&str; 2] = ["enable activate allow", "disable deactivate"];
const STATES: [&str; 2] = ["on enabled active", "off disabled inactive"];
const DECLINING: [&str; 5] = ["do not ", "don t ", "opt out ", "unsubscribe ", "stop "];
/// A label that opens so turns its subject off.
const NEGATIVE: &str = "disable mute hide block stop no don never";

/// Whether the element is as the clause wants it. `None` if the clause asks only for a click.
pub(super) fn holds(clause: &Clause, element: &Element) -> Option<bool> {
    let (said, name) = (plain(&clause.text), plain(&element.name));
    // The label's own words, as in "Stay logged on", say nothing of the state.
    let rest = format!(" {said} ").replacen(&format!(" {name} "), " _ ", 1);
    let mut words: Vec<_> = rest.split_whitespace().collect();
    let (opening, last) = (name.split(' ').next(), words.len().checked_sub(1)?);
    if opening == Some(words[0]) {
        words[0] = "_";
    }
    if mentions(&name, words[last]) && !mentions(&said, &name) {
        words[last] = "_";
    }
    match element.checked {
        // "Disable sounds" may mean the radio button "Disabled", which is then to be chosen.
        Some(checked) if element.role == "radio" => {
            Some(checked == (side_of(words[0], BOX_VERBS) != Some(false)))
                .filter(|_| clause.verb != Verb::Click)
        }
        Some(checked) => {
            let is_its_label = words[0] == "_" && !matches!(clause.verb, Verb::Click | Verb::Other);
            let wanted = wants_on(&words, &said, &name).or(is_its_label.then_some(true))?;
            Some(checked == wanted && !element.traits.mixed)
        }
        None => Some(element.expanded? == wants_open(words.first()?, &element.role)?),
    }
}

fn wants_open(verb: &str, role: &str) -> Option<bool> {
    // To open a link is to follow it.
    let opening = if role == "link" { "expand" } else { "expand unfold open show" };
    side_of(verb, [opening, "collapse close fold hide"])
}

fn wants_on(words: &[&str], said: &str, name: &str) -> Option<bool> {
    let (first, last) = (words.first()?, words.last()?);
    let is_denied = words.iter().rev().take(2).any(|word| is_one_of(word, "not t"));
    let ending = |states| side_of(last, states).map(|is_on| is_on != is_denied);
    let particle = words.get(1).filter(|_| is_one_of(first, "turn switch toggle"));
    let of_its_subject = || {
        let is_on = side_of(first, VERBS)
            .or_else(|| side_of(particle?, STATES))
            .or_else(|| ending(STATES))?;
        let opening = name.split(' ').next().unwrap_or_default();
        let is_inverted = is_one_of(opening, NEGATIVE) && !mentions(said, opening);
        Some(is_on != is_inverted)
    };
    let declines = || {
        let has_a_negation = name
            .split(' ')
            .any(|word| is_one_of(word, NEGATIVE) || is_one_of(word, "not out unsubscribe"));
        let is_double = words.iter().any(|word| is_one_of(word, NEGATIVE) && word != first);
        (DECLINING.iter().any(|opening| said.starts_with(opening)) && !has_a_negation && !is_double)
            .then_some(false)
    };
    side_of(first, BOX_VERBS)
        .or_else(declines)
        .or_else(of_its_subject)
        .or_else(|| ending(BOX_STATES))
}

fn side_of(word: &str, sides: [&str; 2]) -> Option<bool> {
    sides.iter().position(|words| is_one_of(word, words)).map(|side| side == 0)
}

/// Whether the clause wants its element expanded or collapsed, where it says one of them.
pub(super) fn unfolding(clause: &Clause) -> Option<bool> {
    let said = plain(&clause.text);
    side_of(said.split(' ').next()?, ["expand unfold", "collapse fold"])
}

/// "Turn off Alerts" cannot be done by a click on an "Alerts" that does not say whether it is on.
pub(super) fn is_unreadable_switch(clause: &Clause, element: &Element) -> bool {
    let (said, name) = (plain(&clause.text), plain(&element.name));
    let words: Vec<_> = said.split(' ').collect();
    let switches = is_one_of(words[0], "turn switch toggle")
        && words.iter().any(|word| is_one_of(word, "on off"))
        || is_one_of(words[0], "enable disable tick untick uncheck");
    let tells_its_deed = name
        .split(' ')
        .any(|word| side_of(word, VERBS).or(side_of(word, STATES)).is_some() || word == words[0]);
    let is_its_subject = mentions(&said, &name) || name.is_empty();
    switches && is_its_subject && !tells_its_deed && element.checked.or(element.expanded).is_none()
}
