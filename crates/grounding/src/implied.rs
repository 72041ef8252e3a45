//! What a remote decider leaves unsaid, and the instruction's own words tell.

use webtiller_core::placeholder::{names_in, placeholder};
use webtiller_core::text::normalize;
use webtiller_core::{Element, Observation};

use crate::lexicon::WORDS;
use crate::words::mentions;
use crate::{Decision, Goal, Instruction, Operation, Progress, Satisfied};

impl Decision {
    /// Adds what its step is for, and the controls that needed none.
    pub fn add_implied(&mut self, page: &Observation, instruction: &Instruction, done: &Progress) {
        self.goal = self.implied_goal(&normalize(instruction.text()));
        let presses_a_button = self.operation == Operation::Click
            && self.element.as_ref().is_some_and(|each| each.role == "button");
        // They are known once a form is sent, or all is done.
        if presses_a_button || matches!(self.operation, Operation::PressEnter | Operation::Done) {
            let touched = done.elements.iter().chain(&self.element).collect();
            self.already_satisfied = untouched(page, instruction, touched);
        }
    }

    fn implied_goal(&self, said: &str) -> Option<Goal> {
        let element = self.element.as_ref()?;
        match (self.operation, element.expanded) {
            (Operation::Click, Some(is_open)) => {
                let verbs = if is_open { &WORDS.collapsing_verbs } else { &WORDS.expanding_verbs };
                verbs.has_any(said).then_some(Goal::Expand(!is_open))
            }
            (Operation::TypeText, _) if element.role == "combobox" => {
                (WORDS.select_verbs.has_any(said) && !WORDS.writing_verbs.has_any(said))
                    .then_some(Goal::Pick)
            }
            _ => None,
        }
    }
}

/// The controls that the instruction names and no step has touched. Open sections come first.
fn untouched(page: &Observation, asked: &Instruction, touched: Vec<&Element>) -> Vec<Satisfied> {
    let said = normalize(asked.text());
    let is_said = |text: &str| mentions(&said, &normalize(text));
    let is_named = |element: &&Element| {
        let is_namesake = |other: &&Element| other.name == element.name;
        !element.disabled
            && is_said(&element.name)
            && !touched.iter().any(is_namesake)
            && page.elements.iter().filter(is_namesake).count() == 1
    };
    let satisfied = |element: &Element| {
        let value = match (element.checked, &element.value) {
            (Some(is_checked), _) => (is_checked || element.role != "radio").then_some(None)?,
            (None, None) => (element.expanded == Some(true)).then_some(None)?,
            (None, Some(value)) => {
                let mut names = names_in(asked.text());
                let variable = names.find(|name| asked.variables().get(*name) == Some(value));
                Some(variable.map(placeholder).or_else(|| is_said(value).then(|| value.clone()))?)
            }
        };
        Some(Satisfied { element: element.clone(), value })
    };
    let mut all: Vec<_> = page.elements.iter().filter(is_named).filter_map(satisfied).collect();
    all.sort_by_key(|each| each.value.is_some() || each.element.checked.is_some());
    all
}
