//! Finds the clause whose turn it is, from the steps taken so far.

use super::grammar::{Clause, Verb};
use super::meaning::Meaning;
use super::plan::{Plan, plan_clause};
use super::words::{is_one_of, mentions, plain};
use super::{clauses, shorthand};
use crate::act::{Notes, Place, Situation};
use crate::secrets::substitute;
use crate::{ActResult, Operation, Result};

/// A goal such as "book a kayak" may need more steps than it has clauses.
const GOAL_CONFIDENCE: f64 = 0.7;
/// Low enough for a look beyond the view.
const UNSEEN_BUTTON_CONFIDENCE: f64 = 0.6;

pub(super) fn clauses_of(situation: &Situation) -> Vec<(Place, Clause)> {
    let Situation { instruction, page, taken, .. } = situation;
    let earlier = taken.iter().flat_map(|step| step.element.iter().chain(&step.held));
    let known: Vec<_> = page.elements.iter().chain(earlier).collect();
    let names: Vec<_> = known.iter().map(|element| plain(&element.name)).collect();
    let is_label = |words: &str| names.iter().any(|name| mentions(name, &plain(words)));
    let (mut clauses, mut end) = (Vec::new(), 0);
    for piece in clauses::split(instruction, is_label) {
        end += instruction[end..].find(piece).unwrap_or_default() + piece.len();
        for (part, text) in shorthand::spelled_out(piece, &known).into_iter().enumerate() {
            let text = from_vault(&text).filter(|_| situation.has_vault).unwrap_or(text);
            clauses.push((Place { end, part }, Clause::parse(&text)));
        }
    }
    clauses
}

pub(super) fn next_step(situation: &Situation, meaning: &Meaning) -> Result<Plan> {
    *situation.notes.lock() = Notes::default();
    let (places, clauses): (Vec<_>, Vec<_>) = clauses_of(situation).into_iter().unzip();
    // A caller who says "click Next" twice means it twice.
    let repeats = clauses.len() == 1 && !situation.until_done && clauses[0].verb != Verb::Search;
    let steps: Vec<_> = (situation.taken.iter())
        .filter(|step| !repeats && step.execution.is_some() && step.error.is_none())
        .enumerate()
        // The steps of another decider name no clause, and go by their order.
        .map(|(at, step)| (step.place.or(places.get(at).or(places.last()).copied()), step))
        .collect();
    let reached = steps.last().and_then(|(place, _)| *place);
    // With only a part of "tick Ham, Egg and Cheese" in view, it cannot tell what is left of that.
    if reached.is_some_and(|place| place.part > 0 && !places.contains(&place)) {
        return Ok(Plan::untargeted(Operation::Blocked));
    }
    let mut ceiling = 1.0;
    for (at, clause) in clauses.iter().enumerate().filter(|(at, _)| Some(places[*at]) >= reached) {
        situation.notes.lock().place = Some(places[at]);
        let own = steps.iter().filter(|(place, _)| *place == Some(places[at]));
        let deeds = deeds_for(clause, own.map(|(_, step)| *step));
        let ending = ending_of(clause, &clauses[at + 1..], situation);
        let plan = match (deeds.as_slice(), ending) {
            ([], ending) => plan_clause(clause, ending.is_some(), situation, meaning)?,
            ([Operation::TypeText], Some(ending)) if is_possible(&ending, situation) => {
                plan_clause(&ending, false, situation, meaning)?
            }
            ([Operation::TypeText], Some(_)) if situation.page.more_below => {
                ceiling = UNSEEN_BUTTON_CONFIDENCE;
                continue;
            }
            _ => continue,
        };
        if plan.operation != Operation::Done || clauses.len() == 1 {
            return Ok(plan.at_most(ceiling));
        }
    }
    let is_spelled_out =
        clauses.iter().all(|clause| clause.verb != Verb::Other || clause.command.is_some());
    let done = Plan::untargeted(Operation::Done).at_most(ceiling);
    Ok(if is_spelled_out { done } else { done.at_most(GOAL_CONFIDENCE) })
}

/// Of a clause's steps, those that carry it out, and do not just bring its element into view.
fn deeds_for<'a>(clause: &Clause, steps: impl Iterator<Item = &'a ActResult>) -> Vec<Operation> {
    // One step scrolls less than a screen.
    let goes_all_the_way = clause.command != Some(Operation::Wait)
        && clause.text.split_whitespace().any(|word| is_one_of(&plain(word), "bottom end top"));
    let counts = |operation: &Operation| {
        !operation.is_passive() || clause.command == Some(*operation) && !goes_all_the_way
    };
    steps.filter_map(|step| step.operation).filter(counts).collect()
}

/// What "search for tides" or "apply the code SAVE10" still needs once its text is typed, unless a
/// later clause sees to that.
fn ending_of(clause: &Clause, later: &[Clause], situation: &Situation) -> Option<Clause> {
    if clause.verb == Verb::Search {
        let sends = |other: &Clause| {
            let object = plain(&substitute(&other.object, |name| situation.variables.get(name)));
            let names = |words| object.split(' ').any(|word| is_one_of(word, words));
            other.command == Some(Operation::PressEnter)
                || other.verb == Verb::Click
                    && names("search go find submit suggestion")
                    && !names("result results")
        };
        let picks_a_suggestion = later.first().is_some_and(|next| next.verb == Verb::Select);
        let mut before_another = later.iter().take_while(|other| other.verb != Verb::Search);
        return (!picks_a_suggestion && !before_another.any(sends))
            .then(|| Clause::parse("press Enter"));
    }
    let said = plain(&clause.text);
    let verb = said.split(' ').next().filter(|verb| is_one_of(verb, "apply add send post"))?;
    let presses_it =
        |other: &Clause| other.verb == Verb::Click && mentions(&plain(&other.text), verb);
    (!later.iter().any(presses_it)).then(|| Clause::parse(&format!("click {verb}")))
}

fn is_possible(ending: &Clause, situation: &Situation) -> bool {
    let mut buttons = situation.page.elements.iter().filter(|each| each.role == "button");
    ending.command.is_some() || buttons.any(|each| plain(&each.name) == ending.object)
}

/// Spells out "enter my password", whose value is the vault's.
fn from_vault(clause: &str) -> Option<String> {
    const PARTS: [(&str, &str); 9] = [
        ("password", "password"),
        ("username", "username"),
        ("email", "email"),
        ("email address", "email"),
        ("totp code", "totp"),
        ("2fa code", "totp"),
        ("card number", "card_number"),
        ("cvv", "card_cvv"),
        ("card expiration", "card_expiration"),
    ];
    let parsed = Clause::parse(clause);
    let object = plain(&parsed.object);
    let object =
        ["my ", "the "].iter().find_map(|article| object.strip_prefix(article)).unwrap_or(&object);
    let (words, name) =
        PARTS.iter().find(|(words, _)| *words == object && parsed.verb == Verb::Type)?;
    Some(format!(
        "type {{{{vault.{name}}}}} in the {} field",
        if *name == "totp" { "code" } else { words }
    ))
}
