//! Finds the operation that carries a clause out.

use indexmap::IndexMap;

use super::grammar::{Clause, Verb};
use super::meaning::Meaning;
use super::rank::{Ranked, Ranker};
use super::words::plain;
use super::{rows, states};
use crate::act::{Intent, MAX_LISTED_OPTIONS, OPERATION, Situation, action_for, has_namesakes};
use crate::secrets::substitute;
use crate::{
    Action, Answer, Answers, Element, Observation, Operation, Question, Questions, Result,
};

/// Below this it blocks, and names the nearest candidates instead.
const MIN_CONFIDENCE: f64 = 0.5;

pub(super) struct Plan {
    pub operation: Operation,
    confidence: f64,
    /// Likeliest first. The first is the target, if the operation has one.
    ranked: Vec<Ranked>,
    key: Option<String>,
}

impl Plan {
    pub fn untargeted(operation: Operation) -> Self {
        Self { operation, confidence: 1.0, ranked: Vec::new(), key: None }
    }

    pub fn at_most(self, confidence: f64) -> Self {
        Self { confidence: self.confidence.min(confidence), ..self }
    }

    pub fn text_for(&self, page: &Observation, field: &str) -> Option<String> {
        self.ranked.iter().find(|each| page.elements[each.index].id == field)?.reading.value.clone()
    }

    pub fn answers(&self, page: &Observation, questions: &Questions) -> Answers {
        let label_of = |each: &Ranked, question: &str| {
            let id = &page.elements[each.index].id;
            match each.option.filter(|_| question == "select_target") {
                Some(option) => format!("{id}:{}", option + 1),
                None => id.clone(),
            }
        };
        let mut answers = Answers::new();
        for (name, question) in questions.iter().filter(|(name, _)| *name != OPERATION) {
            // A field is ranked once for each value, and its likeliest counts.
            let shares: IndexMap<_, _> = self
                .ranked
                .iter()
                .rev()
                .map(|each| (label_of(each, name), each.probability))
                .chain(self.key.clone().map(|key| (key, 1.0)))
                .collect();
            answers.extend(
                weighed(question, |label| shares.get(label).copied().unwrap_or_default())
                    .map(|answer| (name.clone(), answer)),
            );
        }
        // A disabled element, or one that was skipped for want of a value, is not on offer.
        let on_offer = |name: &str| {
            answers.get(name).and_then(|answer| answer.choice.clone())
                == self.ranked.first().map(|best| label_of(best, name)).or(self.key.clone())
        };
        let offered = questions
            .get(OPERATION)
            .is_some_and(|question| question.labels().any(|label| label == self.operation.label()));
        let operation = if offered && self.operation.target_question().is_none_or(on_offer) {
            self.operation
        } else {
            Operation::Blocked
        };
        let mut answer = questions
            .get(OPERATION)
            .and_then(|question| weighed(question, |label| f64::from(label == operation.label())))
            .unwrap_or_default();
        answer.confidence = Some(self.confidence);
        if let Some(target) = operation.target_question().and_then(|name| answers.get_mut(name)) {
            target.confidence = Some(self.confidence);
        }
        answers.insert(OPERATION.to_owned(), answer);
        answers
    }
}

/// The label with the largest share. Its confidence is that share, before they are scaled to 1.
fn weighed(question: &Question, share: impl Fn(&str) -> f64) -> Option<Answer> {
    let total: f64 = question.labels().map(&share).sum();
    let best = question
        .labels()
        .reduce(|best, next| if share(next) > share(best) { next } else { best })
        .filter(|_| total > 0.0)?;
    Some(Answer::weighed(
        best,
        share(best),
        question.labels().map(|label| (label.to_owned(), share(label) / total)).collect(),
    ))
}

/// With `retypes`, a field that has the text is filled all the same, because a further step sends it.
pub(super) fn plan_clause(
    clause: &Clause,
    retypes: bool,
    situation: &Situation,
    meaning: &Meaning,
) -> Result<Plan> {
    let Situation { page, variables, .. } = situation;
    let is_a_name = page.elements.iter().any(|element| plain(&element.name) == plain(&clause.text));
    let closes_a_dialog = clause.command == Some(Operation::CloseDialog) && page.has_dialog();
    if clause.key.is_some() && !closes_a_dialog {
        return Ok(Plan { key: clause.key.clone(), ..Plan::untargeted(Operation::PressKey) });
    }
    if let Some(command) = clause.command.filter(|_| !is_a_name) {
        let at_end = (command == Operation::ScrollDown && !page.more_below)
            || (command == Operation::ScrollUp && !page.more_above);
        return Ok(Plan::untargeted(if at_end { Operation::Done } else { command }));
    }
    let mut ranked = Ranker::new(clause, page, variables).rank(meaning)?;
    if states::unfolding(clause).is_some() {
        ranked.iter_mut().for_each(|each| each.index = section_of(each.index, page));
    }
    for each in ranked.iter_mut().filter(|each| each.reading.value.is_none()) {
        each.index = rows::button_meant_by(clause, &page.elements[each.index], situation)
            .unwrap_or(each.index);
    }
    let Some(best) = ranked.first() else { return Ok(Plan::untargeted(Operation::Blocked)) };
    let element = &page.elements[best.index];
    let confidence = ranked
        .iter()
        .filter(|each| {
            each.reading.value == best.reading.value
                && is_same_link(&page.elements[each.index], element)
        })
        .map(|each| each.probability)
        .sum::<f64>()
        .min(1.0);
    let stands_in =
        best.reading.value.is_none() && rows::stands_in_for_a_button(clause, element, situation);
    if confidence < MIN_CONFIDENCE || stands_in {
        situation.notes.lock().row =
            rows::named_by(clause, situation).map(|element| element.id.clone());
        return Ok(Plan {
            operation: Operation::Blocked,
            confidence: 1.0 - confidence,
            ranked,
            key: None,
        });
    }
    let value =
        best.reading.value.as_ref().map(|value| substitute(value, |name| variables.get(name)));
    let holds = states::holds(clause, element);
    let has_value =
        |value: &String| element.value.as_ref() == Some(value) && !has_namesakes(element, value);
    let operation = match (best.option, value) {
        // Proposing or typing a value again is harmless, but a click would undo a tick.
        (_, Some(value)) if situation.until_done && !retypes && has_value(&value) => {
            Operation::Done
        }
        (Some(option), _) if option < MAX_LISTED_OPTIONS => Operation::Select,
        (_, Some(_)) => Operation::TypeText,
        _ if holds == Some(true) => Operation::Done,
        // A click would check the one, and cannot uncheck the other.
        _ if element.traits.mixed && clause.verb == Verb::Uncheck => Operation::Blocked,
        _ if holds == Some(false) && element.role == "radio" && element.checked == Some(true) => {
            Operation::Blocked
        }
        _ if states::is_unreadable_switch(clause, element) => Operation::Blocked,
        _ => clause.gesture,
    };
    let is_searched = clause.verb == Verb::Select && element.role == "combobox";
    situation.notes.lock().intent = match operation {
        Operation::TypeText => is_searched.then_some(Intent::Pick),
        _ => states::unfolding(clause).filter(|_| element.expanded.is_some()).map(Intent::Expand),
    };
    if operation == Operation::Done {
        let action = keeping(element, best.reading.value.as_deref());
        situation.notes.lock().held.push((element.clone(), action));
    }
    Ok(Plan { operation, confidence, ranked, key: None })
}

/// A tree's item may offer its label and its arrow too, but only the item knows whether it is open.
fn section_of(index: usize, page: &Observation) -> usize {
    let part = &page.elements[index];
    let is_its_section = |other: &Element| {
        other.expanded.is_some()
            && other.name.contains(&part.name)
            && part.xpath.starts_with(&other.xpath)
    };
    page.elements[..=index].iter().rposition(is_its_section).unwrap_or(index)
}

/// The action that would bring the element to its present state. A click has no such sense.
fn keeping(element: &Element, value: Option<&str>) -> Option<Action> {
    match value {
        _ if element.disabled => None,
        Some(value) => action_for(Operation::TypeText, Some(element), Some(value.into())),
        None => {
            let element_id = element.id.as_str().into();
            Some(match element.checked {
                Some(value) => Action::Check { element: element_id, value },
                None => Action::Expand { element: element_id, value: element.expanded? },
            })
        }
    }
}

/// A page often has one link twice, in its menu and its footer, and either will do.
fn is_same_link(other: &Element, element: &Element) -> bool {
    other.id == element.id
        || (element.role == "link"
            && (&other.role, &other.name, &other.traits.hints)
                == (&element.role, &element.name, &element.traits.hints))
}
