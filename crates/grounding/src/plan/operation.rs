//! Makes a decision of a chosen element, or of an intent that needs none.

use indexmap::{IndexMap, IndexSet};
use webtiller_core::text::{clipped, normalize};

use super::{Planner, states};
use crate::account::Mood;
use crate::lexicon::WORDS;
use crate::matching::{Dismissal, dismiss_button};
use crate::offer::{self, MAX_LISTED_OPTIONS, has_namesakes};
use crate::parse::{Intent, Verb};
use crate::rank::Ranked;
use crate::words::Words;
use crate::{Decision, Goal, Operation, Satisfied};

/// In pixels. An input that is no wider than its caret filters a list, and keeps no text of its own.
const MAX_FILTER_WIDTH: i32 = 12;

impl Planner<'_> {
    /// The step on the first of them.
    pub(super) fn step_for(
        &self,
        intent: &Intent,
        ranked: &[Ranked],
        confidence: f64,
        retypes: bool,
    ) -> Decision {
        let (page, best) = (self.page, &ranked[0]);
        let (element, value) = (&page.elements[best.index], &best.parse.value);
        let operation = self.operation_for(intent, best, retypes);
        let mut decision = Decision::new(operation, Some(confidence));
        if operation == Operation::Done {
            let satisfied = Satisfied { element: element.clone(), value: value.clone() };
            return Decision { already_satisfied: vec![satisfied], ..decision };
        }
        let option = |each: &Ranked| each.option.filter(|_| operation == Operation::Select);
        let label_of = |each: &Ranked| offer::label_of(&page.elements[each.index], option(each));
        let offered = offer::targets(operation, page).into_iter();
        let mut shares: IndexMap<_, _> =
            offered.map(|(element, option)| (offer::label_of(element, option), 0.0)).collect();
        // A disabled element, for one, is not on offer.
        if !shares.contains_key(&label_of(best)) {
            return self.blocked(ranked, confidence);
        }
        // A field is ranked once for each value, and its likeliest counts.
        for each in ranked.iter().rev() {
            shares.entry(label_of(each)).and_modify(|share| *share = each.probability);
        }
        let total: f64 = shares.values().sum();
        shares.values_mut().for_each(|share| *share /= total);
        decision.value = match (option(best), &element.options) {
            (Some(at), Some(options)) => Some(options[at].label.clone()),
            _ => value.clone(),
        };
        let [left, _, right, _] = element.traits.bounds;
        let only_filters = intent.verb == Verb::Set && right - left < MAX_FILTER_WIDTH;
        let is_searched =
            (intent.verb == Verb::Select || only_filters) && element.role == "combobox";
        decision.goal = match operation {
            Operation::TypeText => is_searched.then_some(Goal::Pick),
            _ => states::unfolding(intent).filter(|_| element.expanded.is_some()).map(Goal::Expand),
        };
        (decision.target, decision.element) = (Some(label_of(best)), Some(element.clone()));
        Decision { probabilities: shares, ..decision }
    }

    /// The step of an intent that is about the page as a whole, unless an element has that name.
    pub(super) fn on_the_page(&self, intent: &Intent) -> Option<Decision> {
        let (page, said) = (self.page, normalize(&intent.text));
        let sure = |operation| Decision::new(operation, Some(1.0));
        let closes_a_dialog = intent.command == Some(Operation::CloseDialog) && page.has_dialog();
        if let Some(key) = intent.key.clone().filter(|_| !closes_a_dialog) {
            let (target, value) = (Some(key.clone()), Some(key));
            return Some(Decision { target, value, ..sure(Operation::PressKey) });
        }
        let is_a_name = page.elements.iter().any(|element| normalize(&element.name) == said);
        Some(match intent.command.filter(|_| !is_a_name)? {
            Operation::ScrollDown if !page.more_below => sure(Operation::Done),
            Operation::ScrollUp if !page.more_above => sure(Operation::Done),
            Operation::CloseDialog if !closes_a_dialog => sure(Operation::Blocked),
            Operation::CloseDialog => {
                let element = dismiss_button(page, Dismissal::Asked).cloned();
                Decision { element, ..sure(Operation::CloseDialog) }
            }
            command => sure(command),
        })
    }

    fn operation_for(&self, intent: &Intent, best: &Ranked, retypes: bool) -> Operation {
        let element = &self.page.elements[best.index];
        let holds = states::holds(intent, element);
        let is_a_chosen_radio = element.role == "radio" && element.checked == Some(true);
        let has_value = |value: &String| {
            element.value.as_ref() == Some(value) && !has_namesakes(element, value)
        };
        match (best.option, best.parse.value.as_ref().map(|value| self.instruction.filled(value))) {
            // Proposing or typing a value again is harmless, but a click would undo a tick.
            (_, Some(value)) if self.progress.until_done && !retypes && has_value(&value) => {
                Operation::Done
            }
            (Some(option), _) if option < MAX_LISTED_OPTIONS => Operation::Select,
            (_, Some(_)) => Operation::TypeText,
            _ if holds == Some(true) || self.only_finds(intent, best.index) => Operation::Done,
            // A click gives no field a value, and a field that takes none is read-only.
            _ if intent.verb == Verb::Set && element.value.is_some() && holds.is_none() => {
                Operation::Blocked
            }
            // A click would check the one, and cannot uncheck the other.
            _ if element.traits.mixed && intent.verb == Verb::Uncheck => Operation::Blocked,
            _ if holds == Some(false) && is_a_chosen_radio => Operation::Blocked,
            _ if states::is_unreadable_switch(intent, element) => Operation::Blocked,
            _ => intent.gesture,
        }
    }

    /// To find a link is to follow it, but to find a button is not to press it.
    fn only_finds(&self, intent: &Intent, index: usize) -> bool {
        let Some(verb) = intent.spoken.first() else { return false };
        let name = normalize(&self.page.elements[index].name);
        let is_its_own_deed = Words::of(&verb.word).share_in(&Words::of(&name)) > 0.0;
        let names_a_control = intent.spoken.iter().any(|it| WORDS.control_kinds.has(&it.word));
        (verb.is("scroll") || names_a_control || self.reader.is_a_command(index))
            && !is_its_own_deed
            && self.reader.mood_of(&intent.spoken) == Mood::Finding
    }

    pub(super) fn blocked(&self, ranked: &[Ranked], confidence: f64) -> Decision {
        let likely = ranked.iter().filter(|each| each.probability > 0.0);
        let names: IndexSet<_> = (likely.map(|each| &self.page.elements[each.index]))
            .filter(|element| offer::is_usable(element) && !element.name.is_empty())
            .map(|element| clipped(&element.name, 60))
            .collect();
        let nearest = names.into_iter().take(3).collect();
        Decision { nearest, ..Decision::new(Operation::Blocked, Some(confidence)) }
    }
}
