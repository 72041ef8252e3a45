//! Brings a step into the imperative, however it was told.
//!
//! "When the user clicks Save" and "To keep your changes, click Save" both become "click Save".

use super::grammar::{Verb, verb_of};
use super::tokens::{Token, implied, span_of, trimmed};
use crate::lexicon::WORDS;
use crate::words::is_one_of;

const SIGNING_OFF: &str =
    "you you're we we're that that's are is it all set done finished thanks thank";

/// The result still ends where the clause does, since that is how a clause is known.
pub(super) fn imperative(clause: &[Token], is_label: impl Fn(&[Token]) -> bool) -> Vec<Token> {
    let (lead_in, told) = clause.split_at(lead_in_of(clause));
    let mut tokens = match verb_at(told) {
        _ if let Some(active) = in_the_active(told) => active,
        Some((at, verb)) => [&[told[at].respelled(&verb)], &told[at + 1..]].concat(),
        None => told.to_vec(),
    };
    // "…, if you could" and "when you are done" ask for nothing.
    let is_an_aside = |at: &usize| {
        let rest = &tokens[at + 1..];
        tokens[*at].is("if when once")
            && rest.first().is_some_and(|it| it.is("you you're you've"))
            && rest.iter().take(4).any(|it| it.is("could can would mind done finished ready"))
    };
    if let Some(at) = (2..tokens.len())
        .find(is_an_aside)
        .filter(|at| tokens[at - 1].pauses() || tokens.len() - at <= 6)
    {
        tokens = trimmed(&tokens[..at], &[',']);
    }
    // So does "…and you're done".
    let signs_off = |at: &usize| {
        let rest = &tokens[at + 1..];
        tokens[*at].is("and")
            && rest.first().is_some_and(|it| it.is("you you're we we're that that's"))
            && rest.iter().all(|it| it.is(SIGNING_OFF))
    };
    if let Some(at) = (2..tokens.len()).find(signs_off) {
        tokens = trimmed(&tokens[..at], &[',']);
    }
    // The mark of "Could you set Name to Ada?" is no part of the value.
    if tokens.iter().take(3).any(|it| it.is("can could would will")) {
        tokens = trimmed(&tokens, &['?']);
    }
    // "To update Bob's details, click Edit" names a record.
    let names =
        lead_in.iter().skip(2).filter(|token| token.is_capitalised() || token.literal.is_some());
    let names = Vec::from_iter(names.cloned());
    if lead_in.first().is_some_and(|first| first.is("to"))
        && !names.is_empty()
        && matches!(verb_of(&tokens).0, Verb::Click | Verb::Select)
    {
        tokens = [trimmed(&tokens, &['.']), implied("for"), trimmed(&names, &[','])].concat();
    } else if let Some(at) = purpose_at(&tokens).filter(|at| !is_label(&tokens[at - 1..at + 2])) {
        tokens.truncate(at);
    }
    tokens.last_mut().into_iter().for_each(|last| last.span.end = span_of(clause).end);
    tokens
}

/// "When the Save button is pressed" as "press the Save button", and "place a check mark next to" as "tick".
fn in_the_active(told: &[Token]) -> Option<Vec<Token>> {
    match told {
        [when, subject @ .., is, verb]
            if when.is("when and") && is.is("is") && !subject.is_empty() =>
        {
            let plain = stems_of(&verb.word).find(|stem| is_one_of(stem, "click press tap"))?;
            Some([&[verb.respelled(&plain).in_english()], subject].concat())
        }
        [verb, a, rest @ ..] if verb.is("place put") && a.is("a") => {
            let length = rest.iter().take_while(|it| it.is("check mark checkmark tick")).count();
            (length > 0).then(|| [&[verb.respelled("tick")], &rest[length..]].concat())
        }
        _ => None,
    }
}

/// Whether the tokens begin with who takes a step, or with a verb as it follows that.
pub(super) fn is_narrated(tokens: &[Token]) -> bool {
    verb_at(tokens)
        .is_some_and(|(at, verb)| at > 0 && tokens[at - 1].word != "and" || verb != tokens[at].word)
}

/// Whether it is a form of a verb that begins a step, as "clicks" is.
pub(super) fn is_a_step_verb(token: &Token) -> bool {
    stems_of(&token.word).any(|stem| WORDS.step_verbs.has(&stem))
}

/// How many tokens only lead in to the step: its number, its purpose, or when the reader takes it.
/// What the reader wants is no condition on the page, as "If it is paid" would be.
pub(super) fn lead_in_of(clause: &[Token]) -> usize {
    if let number @ 1.. = number_of(clause) {
        return number + lead_in_of_a_step(&clause[number..]);
    }
    lead_in_of_a_step(clause)
}

fn lead_in_of_a_step(clause: &[Token]) -> usize {
    let ends = |token: &Token| token.raw.ends_with([',', ':', '?']);
    let Some(end) = clause.iter().position(ends) else { return 0 };
    let (lead_in @ [first, ..], rest) = clause.split_at(end + 1) else { return 0 };
    let last = &clause[end];
    let is_the_readers = lead_in.iter().any(|token| token.is("you you're you've your"))
        || lead_in.len() == 2 && last.is("that this")
        || last.is("ready complete done finished asked prompted opens appears loads loaded open");
    let rest = &rest[rest.iter().take_while(|it| it.is("please just")).count()..];
    let has_a_verb = last.is("done finished ready") && !rest.is_empty()
        || verb_of(rest).0 != Verb::Other
        || rest.first().is_some_and(|it| it.is("use head confirm") || WORDS.deeds.has(&it.word));
    let is_a_step = verb_at(lead_in).is_some_and(|(_, verb)| is_a_verb(&verb));
    let only_leads_in = first.is("to")
        || last.raw.ends_with('?') && last.literal.is_none() && verb_of(lead_in).0 == Verb::Other
        || first.is("if when once after") && is_the_readers && (first.is("if") || !is_a_step);
    if only_leads_in && has_a_verb { end + 1 } else { 0 }
}

/// How many tokens number the step, as "3." and "Step 4:" do.
pub(super) fn number_of(clause: &[Token]) -> usize {
    let at = usize::from(clause.first().is_some_and(|first| first.is("step")));
    let is_a_number = |token: &Token| {
        token.raw.ends_with(['.', ')', ':']) && token.word.replace('.', "").parse::<u16>().is_ok()
    };
    if clause.len() > at + 1 && is_a_number(&clause[at]) { at + 1 } else { 0 }
}

/// Where the verb is, and its plain form, if anything stands before it or it is not plain.
fn verb_at(tokens: &[Token]) -> Option<(usize, String)> {
    let word = |at: usize| tokens.get(at).map_or("", |token| token.word.as_str());
    let opening = tokens.iter().take_while(|token| WORDS.keywords.has(&token.word)).count();
    let article = usize::from(matches!(word(opening), "the" | "a" | "an"));
    let is_an_actor = WORDS.actors.has(word(opening + article));
    let subject =
        if is_an_actor { article + 1 } else { usize::from(WORDS.pronouns.has(word(opening))) };
    let modals =
        (opening + subject..).take_while(|at| subject > 0 && WORDS.modals.has(word(*at))).count();
    let at = opening + subject + modals;
    let (said, goes_on) = (tokens.get(at)?, at + 1 < tokens.len());
    let known = stems_of(&said.word).find(|stem| is_a_verb(stem) || stem == "do");
    let verb = match subject {
        0 if goes_on => {
            let is_told = |verb: &String| {
                said.word.strip_suffix('s') == Some(verb)
                    && tokens[0].is("and when then")
                    && !said.is_capitalised()
            };
            known
                .filter(|verb| at > 0 && (*verb == said.word || is_told(verb)))
                .or_else(|| common_verb(&said.word))?
        }
        0 => return None,
        // "User settings" is a label, but "The user confirms" is a step.
        _ if is_an_actor && at == 1 => known.filter(|_| goes_on && !said.is_capitalised())?,
        _ if is_an_actor || !matches!(word(opening), "i" | "we" | "you" | "they") => {
            known.or_else(|| said.word.strip_suffix('s').map(str::to_owned))?
        }
        _ => known.or_else(|| (opening > 0 && modals == 0).then(|| said.word.clone()))?,
    };
    // "See the invoices" opens them, but whoever is said to see them only looks.
    let verb = if subject > 0 && verb == "see" && !tokens[..at].iter().any(|it| it.is("to can")) {
        "verify".to_owned()
    } else {
        verb
    };
    (!verb.is_empty()).then_some((at, verb))
}

fn is_a_verb(word: &str) -> bool {
    let has_object = |object: &str| verb_of(&implied(&format!("{word} {object}"))).0 != Verb::Other;
    !word.is_empty()
        && (has_object("to it")
            || WORDS.step_verbs.has(word)
            || WORDS.deeds.has(word)
            || matches!(word, "see" | "verify"))
}

/// The word, and what it may be a form of.
fn stems_of(word: &str) -> impl Iterator<Item = String> {
    let endings =
        [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("d", ""), ("ed", ""), ("ped", "")];
    endings
        .into_iter()
        .filter_map(move |(ending, plain)| Some(format!("{}{plain}", word.strip_suffix(ending)?)))
}

/// "Clicks", or a slip such as "clcik" or "slect". A changed letter would make "clock" one.
fn common_verb(word: &str) -> Option<String> {
    let sorted = |word: &str| {
        let mut letters: Vec<_> = word.chars().collect();
        letters.sort_unstable();
        letters
    };
    let is_a_form = |verb: &&str| {
        let is_slipped =
            word.len() + 1 == verb.len() && word.len() > 3 || sorted(word) == sorted(verb);
        word.strip_prefix(*verb).is_some_and(|ending| matches!(ending, "s" | "es"))
            || is_slipped && word.get(..1) == verb.get(..1) && strsim::osa_distance(word, verb) == 1
    };
    WORDS.commonest_verbs.iter().find(is_a_form).map(str::to_owned)
}

/// The "to" of "click Cancel to close the dialog".
fn purpose_at(tokens: &[Token]) -> Option<usize> {
    let (verb, length) = verb_of(tokens);
    let ends_a_name = |token: &Token| {
        token.literal.is_some() || token.is_capitalised() || token.is("button link tab")
    };
    let is_a_purpose = |at: &usize| {
        let next = &tokens[at + 1];
        let is_a_deed = is_a_verb(&next.word)
            || next.is("continue proceed view return finish start get confirm");
        tokens[*at].word == "to"
            && ends_a_name(&tokens[at - 1])
            && is_a_deed
            && !next.is_capitalised()
    };
    (length + 1..tokens.len().saturating_sub(1)).find(is_a_purpose).filter(|at| {
        verb == Verb::Click && !tokens[*at..].iter().any(|it| it.is_capitalised() || it.is_data())
    })
}

#[cfg(test)]
mod tests {
    use super::super::tokens::{text_of, tokenize};
    use super::*;

    #[test]
    fn a_step_is_brought_into_the_imperative() {
        for (told, plain) in [
            ("When the user clicks on Save", "click on Save"),
            ("The tester sets the colour to #ff0000", "set the colour to #ff0000"),
            ("And I have entered Ada in Name", "enter Ada in Name"),
            ("3. The user confirms the deletion", "confirm the deletion"),
            ("Step 4: Click Save", "Click Save"),
            ("When you have finished, click Save.", "click Save."),
            ("When it is paid, click Save", "When it is paid, click Save"),
            ("To update Bob's details, click Edit.", "click Edit for Bob's"),
            ("She presses Save", "press Save"),
            ("To keep your changes, choose Save.", "choose Save."),
            ("click Cancel to close the dialog", "click Cancel"),
            ("After that, click Save", "click Save"),
            ("Press Create and you're done, thank you!", "Press Create"),
            ("clcik Save", "click Save"),
            ("Clock in", "Clock in"),
            ("User settings", "User settings"),
            ("Next page", "Next page"),
            ("I agree", "I agree"),
            ("click Back to top", "click Back to top"),
        ] {
            assert_eq!(text_of(&imperative(&tokenize(told), |_| false)), plain);
        }
    }
}
