//! A remote decider takes no step for what is already as the instruction asks, and does not say so.
//! A flow needs those steps all the same, since its next page may differ.

use super::decide::Decision;
use crate::act::Act;
use crate::act::offer::action_for;
use crate::secrets::names_in;
use crate::text::folded;
use crate::{ActResult, Action, Element, Observation, Operation};

/// The controls that the instruction names and no step has touched, each with the action that would
/// bring it to its present state. They are known once a form is sent, or all is done.
pub(super) fn unspoken(
    act: &Act,
    decision: &Decision,
    page: &Observation,
    taken: &[ActResult],
) -> Vec<(Element, Option<Action>)> {
    let presses_a_button = decision.operation == Operation::Click
        && decision.element.as_ref().is_some_and(|each| each.role == "button");
    let is_final =
        presses_a_button || matches!(decision.operation, Operation::PressEnter | Operation::Done);
    let said = format!(" {} ", folded(&act.instruction));
    let is_said = |text: &str| {
        !folded(text).trim().is_empty() && said.contains(&format!(" {} ", folded(text).trim()))
    };
    let touched = taken
        .iter()
        .flat_map(|step| step.element.iter().chain(&step.held))
        .chain(&decision.element);
    let touched: Vec<_> = touched.map(|element| &element.name).collect();
    let is_named = |element: &&Element| {
        let is_unique =
            || page.elements.iter().filter(|other| other.name == element.name).count() == 1;
        !element.disabled
            && is_said(&element.name)
            && !touched.contains(&&element.name)
            && is_unique()
    };
    let keeping = |element: &Element| {
        let id = element.id.as_str().into();
        if let Some(value) = element.checked {
            return (value || element.role != "radio")
                .then_some(Action::Check { element: id, value });
        }
        let Some(value) = &element.value else {
            return (element.expanded == Some(true))
                .then_some(Action::Expand { element: id, value: true });
        };
        let variable =
            names_in(&act.instruction).find(|name| act.variables.get(*name) == Some(value));
        let text = variable
            .map(|name| format!("{{{{{name}}}}}"))
            .or_else(|| is_said(value).then(|| value.clone()))?;
        action_for(Operation::TypeText, Some(element), Some(text.into()))
    };
    let named = page.elements.iter().filter(|_| is_final).filter(is_named);
    let mut held: Vec<_> =
        named.filter_map(|element| Some((element.clone(), Some(keeping(element)?)))).collect();
    held.sort_by_key(|(_, action)| !matches!(action, Some(Action::Expand { .. })));
    held
}
