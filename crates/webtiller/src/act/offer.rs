//! From a page to the questions about its next step, and from a choice back to an action.

use indexmap::IndexMap;

use super::keys;
use crate::action::Scroll;
use crate::{Action, Element, Observation, Operation, Question, Questions, Text};

pub(crate) const OPERATION: &str = "operation";
/// A longer list is set by typing the label of any of its options.
pub(crate) const MAX_LISTED_OPTIONS: usize = 50;
const MAX_CONTEXT_CHARS: usize = 120;

const OPERATION_PROMPT: &str = include_str!("prompts/operation.txt");
const TARGET_PROMPT: &str = include_str!("prompts/target.txt");
const CLOSING_NAMES: [&str; 8] = ["close", "dismiss", "×", "✕", "✖", "x", "cancel", "no thanks"];

type Criteria = IndexMap<String, Option<String>>;

pub(super) fn is_file_input(element: &Element) -> bool {
    element.traits.input_type == "file"
}

pub(crate) fn takes_text(element: &Element) -> bool {
    match &element.options {
        Some(options) => options.len() > MAX_LISTED_OPTIONS,
        None => element.traits.editable || element.role == "combobox",
    }
}

/// The operations that the page allows, each with what it does.
pub(super) fn operations(
    page: &Observation,
    instruction: &str,
    targets: &Questions,
) -> Vec<(Operation, &'static str)> {
    use Operation::*;
    // Rare gestures are offered only when they are asked for, so that they do not dilute the rest.
    let words = instruction.to_lowercase().replace('-', " ");
    let asks = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let all = [
        (Click, true, "Click a link, button, checkbox, option or other control"),
        (DoubleClick, asks(&["double click"]), "Double-click an element"),
        (RightClick, asks(&["right click"]), "Open an element's context menu"),
        (Hover, asks(&["hover", "mouse"]), "Rest the pointer on an element"),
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
        .map(|(operation, _, meaning)| (operation, meaning))
        .collect()
}

/// One question for the operation, and one for the target of each kind of operation.
pub(super) fn questions(
    page: &Observation,
    instruction: &str,
    skipped: &[Element],
) -> (Questions, Vec<Operation>) {
    let usable: Vec<_> = page
        .elements
        .iter()
        .filter(|element| !element.disabled && !is_file_input(element))
        .collect();
    let described = |element: &&Element| (element.id.clone(), Some(describe(element, page)));
    let clickable = usable.iter().filter(|element| element.options.is_none()).map(described);
    let fields = usable
        .iter()
        .filter(|element| {
            takes_text(element) && !skipped.iter().any(|field| field.id == element.id)
        })
        .map(described);
    let options = usable.iter().flat_map(|list| {
        let listed = list
            .options
            .iter()
            .flatten()
            .take(MAX_LISTED_OPTIONS)
            .zip(1..)
            .filter(|(option, _)| !option.disabled);
        listed.map(|(option, number)| {
            (format!("{}:{number}", list.id), Some(format!("{}: {}", list.name, option.label)))
        })
    });
    let kinds: [(Operation, Criteria); 4] = [
        (Operation::Click, clickable.collect()),
        (Operation::TypeText, fields.collect()),
        (Operation::Select, options.collect()),
        (Operation::PressKey, keys::all_in(instruction).map(|key| (key, None)).collect()),
    ];
    let mut questions = Questions::new();
    for (operation, criteria) in kinds.into_iter().filter(|(_, criteria)| !criteria.is_empty()) {
        let instructions = format!(
            "{}\nInstruction: {instruction}",
            TARGET_PROMPT.trim().replace("{operation}", operation.label())
        );
        questions.extend(
            operation
                .target_question()
                .map(|name| (name.to_owned(), Question::Choice { instructions, criteria })),
        );
    }
    let offered = operations(page, instruction, &questions);
    let criteria = offered
        .iter()
        .map(|(operation, meaning)| (operation.label().to_owned(), Some((*meaning).to_owned())))
        .collect();
    let instructions = format!("{}\nInstruction: {instruction}", OPERATION_PROMPT.trim());
    questions.shift_insert(0, OPERATION.to_owned(), Question::Choice { instructions, criteria });
    (questions, offered.into_iter().map(|(operation, _)| operation).collect())
}

fn describe(element: &Element, page: &Observation) -> String {
    let mut text = format!("{} \"{}\"", element.role, element.name);
    if let Some(value) = element.value.as_ref().filter(|value| !value.is_empty()) {
        text +=
            &format!(", holding \"{}\"", value.chars().take(MAX_CONTEXT_CHARS).collect::<String>());
    }
    if let Some(checked) = element.checked {
        text += if checked { ", checked" } else { ", unchecked" };
    }
    let has_namesake =
        page.elements.iter().any(|other| other.name == element.name && other.id != element.id);
    if has_namesake && !element.context.is_empty() {
        text += &format!(
            ", in \"{}\"",
            element.context.chars().take(MAX_CONTEXT_CHARS).collect::<String>()
        );
    }
    text
}

/// The label of the option that a target such as `I3:2` names, and the text that picks just that one.
/// A decider that goes `by_label` cannot have meant one of two namesakes, so its action is refused.
pub(super) fn option_of(list: &Element, target: &str, by_label: bool) -> Option<(String, Text)> {
    let number: usize = target.split_once(':')?.1.parse().ok()?;
    let option = list.options.as_ref()?.get(number.checked_sub(1)?)?;
    let by_value = !by_label && has_namesakes(list, &option.label);
    Some((option.label.clone(), Text::from(if by_value { &option.value } else { &option.label })))
}

/// Whether the label stands for several of the list's values.
pub(crate) fn has_namesakes(list: &Element, label: &str) -> bool {
    let mut so_called = list.options.iter().flatten().filter(|option| option.label == label);
    so_called.next().is_some_and(|first| so_called.any(|other| other.value != first.value))
}

/// The button that dismisses the open dialog, if it has a plain one.
pub(super) fn closing_button(page: &Observation) -> Option<&Element> {
    let inside = || {
        page.elements
            .iter()
            .filter(|element| (element.traits.in_dialog || page.modal) && !element.disabled)
    };
    CLOSING_NAMES.iter().find_map(|wanted| {
        let fits = |name: String| {
            name == *wanted
                || ["dialog", "window", "modal", "popup", "banner"]
                    .iter()
                    .any(|what| name == format!("{wanted} {what}"))
        };
        inside().find(|element| fits(element.name.to_lowercase().replace(',', "")))
    })
}

pub(crate) fn action_for(
    operation: Operation,
    element: Option<&Element>,
    value: Option<Text>,
) -> Option<Action> {
    let id = element.map(|element| element.id.as_str());
    let scroll = Scroll { id: id.map(str::to_owned), into_view: id.is_some(), ..Scroll::default() };
    Some(match operation {
        Operation::Click => Action::click(id?),
        Operation::DoubleClick => Action::DoubleClick(id?.into()),
        Operation::RightClick => Action::RightClick(id?.into()),
        Operation::Hover => Action::Hover(id?.into()),
        Operation::TypeText if element?.options.is_none() => Action::fill(id?, value?),
        Operation::TypeText | Operation::Select => Action::select(id?, value?),
        Operation::CloseDialog => id.map_or_else(|| Action::press_key("Escape"), Action::click),
        Operation::ScrollDown => Action::ScrollDown(scroll),
        Operation::ScrollUp => Action::ScrollUp(scroll),
        Operation::PressEnter => Action::press_key("Enter"),
        Operation::PressKey => Action::press_key(value?.as_str()),
        Operation::GoBack => Action::GoBack,
        Operation::Wait => Action::Wait { time_ms: 3000 },
        Operation::Done | Operation::Blocked => return None,
    })
}
