//! Whether a clause wants a box on or off, or a section open or shut. A click would only toggle it.

use webtiller_core::Element;
use webtiller_core::text::normalize;

use crate::lexicon::{List, WORDS};
use crate::parse::{Intent, Verb};
use crate::words::{first_word, has_any, is_one_of, mentions};

/// Whether the element is as the clause wants it. `None` if the clause asks only for a click.
pub(crate) fn holds(intent: &Intent, element: &Element) -> Option<bool> {
    let (said, name) = (normalize(&intent.text), normalize(&element.name));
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
            let wanted =
                side_of(words[0], [&WORDS.ticking_verbs, &WORDS.unticking_verbs]) != Some(false);
            (intent.verb != Verb::Click).then_some(checked == wanted)
        }
        Some(checked) => {
            let is_its_label = words[0] == "_" && !matches!(intent.verb, Verb::Click | Verb::Other);
            let wanted = wants_on(&words, &said, &name).or(is_its_label.then_some(true))?;
            Some(checked == wanted && !element.traits.mixed)
        }
        None => Some(element.expanded? == wants_open(words.first()?, &element.role)?),
    }
}

fn wants_open(verb: &str, role: &str) -> Option<bool> {
    // To open a link is to follow it.
    let opens = side_of(verb, [&WORDS.opening_verbs, &WORDS.shutting_verbs]);
    unfolding_verb(verb).or(opens.filter(|opens| !opens || role != "link"))
}

fn wants_on(words: &[&str], said: &str, name: &str) -> Option<bool> {
    let (first, last) = (words.first()?, words.last()?);
    let is_denied = words.iter().rev().take(2).any(|word| is_one_of(word, "not t"));
    let ending = |state: Option<bool>| state.map(|is_on| is_on != is_denied);
    let particle = words.get(1).filter(|_| is_one_of(first, "turn switch toggle"));
    let of_its_subject = || {
        let is_on =
            switched_by(first).or_else(|| state_of(particle?)).or(ending(state_of(last)))?;
        let opening = first_word(name);
        let is_inverted = WORDS.negative_labels.has(opening) && !mentions(said, opening);
        Some(is_on != is_inverted)
    };
    let declines = || {
        let has_a_negation =
            WORDS.negative_labels.has_any(name) || has_any(name, "not out unsubscribe");
        let is_double = words.iter().any(|word| WORDS.negative_labels.has(word) && word != first);
        let opts_out = WORDS.opting_out.iter().any(|it| said.starts_with(&format!("{it} ")));
        (opts_out && !has_a_negation && !is_double).then_some(false)
    };
    side_of(first, [&WORDS.ticking_verbs, &WORDS.unticking_verbs])
        .or_else(declines)
        .or_else(of_its_subject)
        .or_else(|| ending(side_of(last, [&WORDS.ticked_states, &WORDS.unticked_states])))
}

/// Whether the word is one for on, or one for off.
fn side_of(word: &str, sides: [&List; 2]) -> Option<bool> {
    sides.iter().position(|words| words.has(word)).map(|side| side == 0)
}

fn switched_by(verb: &str) -> Option<bool> {
    side_of(verb, [&WORDS.enabling_verbs, &WORDS.disabling_verbs])
}

fn state_of(word: &str) -> Option<bool> {
    side_of(word, [&WORDS.enabled_states, &WORDS.disabled_states])
}

fn unfolding_verb(verb: &str) -> Option<bool> {
    side_of(verb, [&WORDS.expanding_verbs, &WORDS.collapsing_verbs])
}

/// Whether the clause wants its element expanded or collapsed, where it says one of them.
pub(crate) fn unfolding(intent: &Intent) -> Option<bool> {
    unfolding_verb(normalize(&intent.text).split(' ').next()?)
}

/// "Turn off Alerts" cannot be done by a click on an "Alerts" that does not say whether it is on.
pub(crate) fn is_unreadable_switch(intent: &Intent, element: &Element) -> bool {
    let (said, name) = (normalize(&intent.text), normalize(&element.name));
    let verb = first_word(&said);
    let switches = is_one_of(verb, "turn switch toggle")
        && has_any(&said, "on off")
        && !said.starts_with("switch to ")
        || is_one_of(verb, "enable disable tick untick uncheck");
    let tells_its_deed =
        name.split(' ').any(|word| switched_by(word).or(state_of(word)).is_some() || word == verb);
    let is_its_subject = mentions(&said, &name) || name.is_empty();
    switches && is_its_subject && !tells_its_deed && element.checked.or(element.expanded).is_none()
}
