//! The embedded planner: finds the intent whose turn it is, and the step that carries it out.
//!
//! `parts` and `idioms` spell out a clause that is about several elements. `intent` has an element
//! chosen, and `operation` makes a step of it, unless `states` finds it as it should be. A choice that
//! does not account for every word is the ranker's, which `rows` and `audit` may decline. `looking` and
//! `errands` have the steps that are not about one element, and `probes` says where else to look.

mod audit;
mod errands;
mod idioms;
mod intent;
mod looking;
mod operation;
mod parts;
mod probes;
mod record;
mod rows;
mod states;

use webtiller_core::text::normalize;
use webtiller_core::{Observation, Result};

use crate::account::Reader;
use crate::parse::{Intent, Verb};
use crate::rank::{Evidence, Ranker};
use crate::words::{has_any, is_one_of, mentions};
use crate::{Decision, Goal, Instruction, Operation, Progress, SentenceEncoder};

/// A goal such as "book a kayak" may need more steps than it has clauses.
const GOAL_CONFIDENCE: f64 = 0.7;
/// Low enough for a look beyond the view.
const UNSEEN_BUTTON_CONFIDENCE: f64 = 0.6;

/// All that the next step is decided from.
pub struct Scene<'a> {
    pub page: &'a Observation,
    pub instruction: &'a Instruction,
    pub progress: &'a Progress,
    pub encoder: &'a SentenceEncoder,
}

impl Scene<'_> {
    pub fn plan(&self) -> Result<Decision> {
        self.plan_with(Some(self.encoder))
    }

    /// It declines what only the ranker could decide, and so costs no inference.
    pub fn plan_by_words(&self) -> Result<Decision> {
        self.plan_with(None)
    }

    fn plan_with(&self, encoder: Option<&SentenceEncoder>) -> Result<Decision> {
        let Self { page, instruction, progress, .. } = *self;
        // The ranker's model knows only English.
        let encoder = encoder.filter(|_| instruction.glossary().is_none());
        let reader = Reader::new(page, &progress.elements, instruction);
        Planner { page, instruction, progress, encoder, reader }.next_step()
    }

    /// What the ranker would be shown for the first step, for `training/`.
    pub fn evidence(&self) -> Result<Evidence> {
        let intents =
            self.instruction.intents(&Vec::from_iter(&self.page.elements), |it| vec![it.to_vec()]);
        Ranker::new(&intents[0].1, self.page, self.instruction).evidence(self.encoder)
    }
}

struct Planner<'a> {
    page: &'a Observation,
    instruction: &'a Instruction,
    progress: &'a Progress,
    encoder: Option<&'a SentenceEncoder>,
    reader: Reader<'a>,
}

impl Planner<'_> {
    fn next_step(&self) -> Result<Decision> {
        let Self { page, progress, .. } = self;
        let known: Vec<_> = page.elements.iter().chain(&progress.elements).collect();
        let (positions, intents): (Vec<_>, Vec<_>) = self
            .instruction
            .intents(&known, |it| parts::parts_of(it, &self.reader, &known))
            .into_iter()
            .unzip();
        let intents: Vec<&Intent> = intents.iter().map(|intent| &**intent).collect();
        // A caller who says "click Next" twice means it twice.
        let repeats = intents.len() == 1 && !progress.until_done && intents[0].verb != Verb::Search;
        // The steps of another decider name no clause, and go by their order.
        let steps: Vec<_> = (progress.steps.iter().filter(|_| !repeats).enumerate())
            .map(|(at, (done, own))| {
                (*done, own.or(positions.get(at).or(positions.last()).copied()))
            })
            .collect();
        let reached = steps.last().and_then(|(_, position)| *position);
        // With only a part of "tick Ham, Egg and Cheese" in view, it cannot tell what is left of that.
        let regrouped = reached.filter(|position| !positions.contains(position));
        if regrouped.is_some_and(|position| position.part + 1 < position.parts) {
            return Ok(Decision::new(Operation::Blocked, Some(1.0)));
        }
        let is_left = |at: &usize| match regrouped {
            Some(last) => positions[*at].end > last.end,
            None => Some(positions[*at]) >= reached,
        };
        let (mut ceiling, mut satisfied, mut next) = (1.0_f64, Vec::new(), None);
        let mut clause = None;
        for at in (0..intents.len()).filter(is_left) {
            clause = Some(positions[at]);
            let is_its_last_part = positions[at].part + 1 == positions[at].parts;
            let own = steps.iter().filter(|(_, position)| *position == clause);
            let deeds = deeds_for(intents[at], own.map(|(operation, _)| *operation));
            let mut decision = match (
                &deeds[..],
                self.ending_of(intents[at], &intents[at + 1..]).filter(|_| is_its_last_part),
            ) {
                ([], ending) => self.carry_out(intents[at], ending.is_some())?,
                ([Operation::TypeText], Some(ending)) if self.is_possible(&ending) => {
                    self.carry_out(&ending, false)?
                }
                ([Operation::TypeText], Some(_)) if page.more_below => {
                    ceiling = UNSEEN_BUTTON_CONFIDENCE;
                    continue;
                }
                _ => continue,
            };
            satisfied.append(&mut decision.already_satisfied);
            if decision.operation != Operation::Done || intents.len() == 1 {
                next = Some(decision);
                break;
            }
        }
        let is_a_goal =
            intents.iter().any(|each| each.verb == Verb::Other && each.command.is_none());
        let done =
            Decision::new(Operation::Done, Some(if is_a_goal { GOAL_CONFIDENCE } else { 1.0 }));
        let next = next.unwrap_or(done);
        let confidence = next.confidence.map(|own| own.min(ceiling));
        let mut next = Decision { confidence, clause, already_satisfied: satisfied, ..next };
        for offer in &mut next.offers {
            (offer.clause, offer.already_satisfied) = (clause, next.already_satisfied.clone());
        }
        // A list that takes several options keeps those of "choose Ham and Egg".
        let follows_a_part =
            clause.is_some_and(|it| it.part > 0) && next.operation == Operation::Select;
        let last = progress.elements.last().filter(|list| follows_a_part && list.role == "listbox");
        if last.is_some_and(|list| next.element.as_ref().is_some_and(|it| it.id == list.id)) {
            next.goal = Some(Goal::Add);
        }
        Ok(next)
    }

    /// What "search for tides" or "apply the code SAVE10" still needs once its text is typed, unless
    /// a later clause sees to that.
    fn ending_of(&self, intent: &Intent, later: &[&Intent]) -> Option<Intent> {
        if intent.verb == Verb::Search {
            let sends = |other: &&Intent| {
                let object = normalize(&self.instruction.filled(&other.object));
                let names = |words| has_any(&object, words);
                let submits = names("search go find submit suggestion") && !names("result results");
                other.command == Some(Operation::PressEnter) || other.verb == Verb::Click && submits
            };
            let picks_a_suggestion = later.first().is_some_and(|next| next.verb == Verb::Select);
            let mut before_another = later.iter().take_while(|other| other.verb != Verb::Search);
            return (!picks_a_suggestion && !before_another.any(sends))
                .then(|| Intent::implied("press", "Enter"));
        }
        let said = normalize(&intent.text);
        let verb = said.split(' ').next().filter(|verb| is_one_of(verb, "apply add send post"))?;
        let presses_it =
            |other: &&Intent| other.verb == Verb::Click && mentions(&normalize(&other.text), verb);
        (!later.iter().any(presses_it)).then(|| Intent::implied("click", verb))
    }

    fn is_possible(&self, ending: &Intent) -> bool {
        let mut buttons = self.page.elements.iter().filter(|each| each.role == "button");
        ending.command.is_some() || buttons.any(|each| normalize(&each.name) == ending.object)
    }
}

/// Of an intent's steps, those that carry it out, and do not just bring its element into view.
fn deeds_for(intent: &Intent, steps: impl Iterator<Item = Operation>) -> Vec<Operation> {
    // One step scrolls less than a screen.
    let goes_all_the_way = match intent.command {
        Some(Operation::Wait) => errands::awaited_by(intent).is_some(),
        _ => intent.tokens.iter().any(|token| token.is("bottom end top")),
    };
    let counts = |operation: &Operation| {
        !operation.is_passive() || intent.command == Some(*operation) && !goes_all_the_way
    };
    steps.filter(counts).collect()
}
