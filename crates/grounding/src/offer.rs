//! What a page allows, and the multiple-choice questions that put that to a remote decider.

use indexmap::IndexMap;
use webtiller_core::text::{clipped, normalize};
use webtiller_core::{Element, Observation};
use webtiller_models::{Answer, Answers, Question, Questions};

use crate::lexicon::{List, WORDS};
use crate::matching::{Dismissal, dismiss_button};
use crate::parse::keys;
use crate::{Decision, Operation};

/// The name of the question that picks the operation.
pub const OPERATION: &str = "operation";
/// A longer list is set by typing the label of any of its options.
pub const MAX_LISTED_OPTIONS: usize = 50;
const MAX_CONTEXT_CHARS: usize = 120;

const OPERATION_PROMPT: &str = include_str!("prompts/operation.txt");
const TARGET_PROMPT: &str = include_str!("prompts/target.txt");

/// The labels of a choice, each with what it means.
pub(crate) type Criteria = IndexMap<String, Option<String>>;

pub fn is_file_input(element: &Element) -> bool {
    element.traits.input_type == "file"
}

pub(crate) fn is_usable(element: &Element) -> bool {
    !element.disabled && !is_file_input(element)
}

pub(crate) fn takes_text(element: &Element) -> bool {
    match &element.options {
        Some(options) => options.len() > MAX_LISTED_OPTIONS,
        None => element.traits.editable || element.role == "combobox",
    }
}

/// What the operation may be for: each an element, with the index of its option for a select.
pub(crate) fn targets(operation: Operation, page: &Observation) -> Vec<(&Element, Option<usize>)> {
    let usable = page.elements.iter().filter(|element| is_usable(element));
    let whole = |fits: fn(&Element) -> bool| {
        usable.clone().filter(|each| fits(each)).map(|each| (each, None)).collect()
    };
    match operation {
        Operation::TypeText => whole(takes_text),
        Operation::Select => (usable.clone())
            .flat_map(|list| {
                let listed = list.options.iter().flatten().take(MAX_LISTED_OPTIONS).enumerate();
                listed.filter(|(_, option)| !option.disabled).map(move |(at, _)| (list, Some(at)))
            })
            .collect(),
        _ if operation.target_question().is_some() => whole(|each| each.options.is_none()),
        _ => Vec::new(),
    }
}

/// Such as `B1`, or `I3:2` for the second option of a select.
pub(crate) fn label_of(element: &Element, option: Option<usize>) -> String {
    option.map_or(element.id.clone(), |at| format!("{}:{}", element.id, at + 1))
}

/// The operations that the page allows, each with what it does.
fn operations(page: &Observation, instruction: &str, targets: &Questions) -> Criteria {
    use Operation::*;
    // Rare gestures are offered only when they are asked for, so that they do not dilute the rest.
    let asks = |phrases: &List| phrases.regex().is_match(&normalize(instruction));
    let all = [
        (Click, true, "Click a link, button, checkbox, option or other control"),
        (DoubleClick, asks(&WORDS.double_click_phrases), "Double-click an element"),
        (RightClick, asks(&WORDS.right_click_phrases), "Open an element's context menu"),
        (Hover, asks(&WORDS.hover_phrases), "Rest the pointer on an element"),
        (TypeText, true, "Replace the text of a field"),
        (Select, true, "Pick an option of a drop-down list"),
        (CloseDialog, page.has_dialog(), "Dismiss the dialog that covers the page"),
        (ScrollDown, page.more_below, "Look further down"),
        (ScrollUp, page.more_above, "Look further up"),
        (PressEnter, true, "Press Enter, to submit what was just typed"),
        (PressKey, true, "Press another key that the instruction names"),
        (GoBack, true, "Return to the previous page"),
        (Wait, true, "Wait, because the page is still loading or working"),
        (Done, true, "The whole instruction has been carried out"),
        (Blocked, true, "No operation can carry the instruction forward"),
    ];
    let has_target = |operation: Operation| {
        operation.target_question().is_none_or(|name| targets.contains_key(name))
    };
    all.into_iter()
        .filter(|(operation, allowed, _)| *allowed && has_target(*operation))
        .map(|(operation, _, meaning)| (operation.label().to_owned(), Some(meaning.to_owned())))
        .collect()
}

/// One question for the operation, and one for the target of each kind of operation.
pub fn questions(page: &Observation, instruction: &str, skipped: &[Element]) -> Questions {
    let criteria = |operation| -> Criteria {
        let is_skipped = |element: &Element| {
            operation == Operation::TypeText && skipped.iter().any(|field| field.id == element.id)
        };
        (targets(operation, page).into_iter().filter(|(element, _)| !is_skipped(element)))
            .map(|(each, option)| (label_of(each, option), Some(describe(each, option, page))))
            .collect()
    };
    let keys = (Operation::PressKey, keys::all_in(instruction).map(|key| (key, None)).collect());
    let kinds = [Operation::Click, Operation::TypeText, Operation::Select];
    let kinds = kinds.map(|operation| (operation, criteria(operation))).into_iter().chain([keys]);
    let asking = |prompt: &str| format!("{}\nInstruction: {instruction}", prompt.trim());
    let mut questions = Questions::new();
    for (operation, criteria) in kinds.filter(|(_, criteria)| !criteria.is_empty()) {
        let instructions = asking(&TARGET_PROMPT.replace("{operation}", operation.label()));
        let question = Question::Choice { instructions, criteria };
        questions.extend(operation.target_question().map(|name| (name.to_owned(), question)));
    }
    let (instructions, criteria) =
        (asking(OPERATION_PROMPT), operations(page, instruction, &questions));
    questions.shift_insert(0, OPERATION.to_owned(), Question::Choice { instructions, criteria });
    questions
}

fn describe(element: &Element, option: Option<usize>, page: &Observation) -> String {
    if let Some(option) = option.and_then(|at| element.options.as_ref()?.get(at)) {
        return format!("{}: {}", element.name, option.label);
    }
    let mut text = format!("{} \"{}\"", element.role, element.name);
    if let Some(value) = element.value.as_ref().filter(|value| !value.is_empty()) {
        text += &format!(", holding \"{}\"", clipped(value, MAX_CONTEXT_CHARS));
    }
    if let Some(checked) = element.checked {
        text += if checked { ", checked" } else { ", unchecked" };
    }
    let has_namesake =
        page.elements.iter().any(|other| other.name == element.name && other.id != element.id);
    if has_namesake && !element.context.is_empty() {
        text += &format!(", in \"{}\"", clipped(&element.context, MAX_CONTEXT_CHARS));
    }
    text
}

pub fn chosen_operation(answers: &Answers) -> Option<Operation> {
    serde_json::from_value(answers.get(OPERATION)?.choice.clone()?.into()).ok()
}

/// The decision in answers that have been checked against their questions. It has no text to type.
pub fn decision_in(answers: &Answers, page: &Observation) -> Decision {
    let operation = chosen_operation(answers).unwrap_or(Operation::Blocked);
    let on_target = operation.target_question().and_then(|name| answers.get(name));
    let given = || on_target.into_iter().chain(answers.get(OPERATION));
    // A step is no surer than the less sure of its two choices.
    let sureness = |answer: &Answer| {
        let share = || answer.probabilities.as_ref()?.get(answer.choice.as_ref()?).copied();
        answer.confidence.or_else(share)
    };
    let mut decision = Decision::new(operation, given().filter_map(sureness).reduce(f64::min));
    decision.probabilities =
        given().next().and_then(|answer| answer.probabilities.clone()).unwrap_or_default();
    decision.target = on_target.and_then(|answer| answer.choice.clone());
    let is_chosen =
        |(element, option): &(&Element, _)| decision.target == Some(label_of(element, *option));
    match (operation, targets(operation, page).into_iter().find(is_chosen)) {
        (Operation::PressKey, _) => decision.value = decision.target.clone(),
        (Operation::CloseDialog, _) => {
            decision.element = dismiss_button(page, Dismissal::Asked).cloned()
        }
        (_, Some((element, option))) => {
            if let Some(option) = option.and_then(|at| element.options.as_ref()?.get(at)) {
                decision.value = Some(option.label.clone());
                decision.option_value =
                    has_namesakes(element, &option.label).then(|| option.value.clone());
            }
            decision.element = Some(element.clone());
        }
        _ => {}
    }
    decision
}

/// Whether the label stands for several of the list's values.
pub(crate) fn has_namesakes(list: &Element, label: &str) -> bool {
    let mut so_called = list.options.iter().flatten().filter(|option| option.label == label);
    so_called.next().is_some_and(|first| so_called.any(|other| other.value != first.value))
}
