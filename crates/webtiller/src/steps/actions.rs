//! The action that a decision stands for.

use webtiller_grounding::{Decision, Goal, Satisfied};

use crate::action::{Drag, Fill, Scroll};
use crate::{Action, Operation, Text};

pub(super) fn action_for(decision: &Decision) -> Option<Action> {
    let element = decision.element.as_ref();
    let id = element.map(|element| element.id.as_str());
    let value = decision.option_value.as_ref().or(decision.value.as_ref()).map(Text::from);
    let scroll = Scroll { id: id.map(str::to_owned), into_view: id.is_some(), ..Scroll::default() };
    Some(match (decision.operation, decision.goal) {
        (Operation::Click, Some(Goal::Expand(value))) => {
            Action::Expand { element: id?.into(), value }
        }
        (Operation::Click, _) => Action::click(id?),
        (Operation::DoubleClick, _) => Action::DoubleClick(id?.into()),
        (Operation::RightClick, _) => Action::RightClick(id?.into()),
        (Operation::Hover, _) => Action::Hover(id?.into()),
        (Operation::Select, Some(Goal::Add)) => {
            Action::Fill(Fill { element: id?.into(), value: value?, clear_before_fill: false })
        }
        (Operation::TypeText, None) if element?.options.is_none() => Action::fill(id?, value?),
        (Operation::TypeText | Operation::Select, _) => Action::select(id?, value?),
        (Operation::CloseDialog, _) => {
            id.map_or_else(|| Action::press_key("Escape"), Action::click)
        }
        (Operation::ScrollDown, _) => Action::ScrollDown(scroll),
        (Operation::ScrollUp, _) => Action::ScrollUp(scroll),
        (Operation::PressEnter, _) => Action::press_key("Enter"),
        (Operation::PressKey, _) => Action::press_key(value?.as_str()),
        (Operation::GoBack, _) => Action::GoBack,
        (Operation::Reload, _) => Action::Reload,
        (Operation::Drag, _) => Action::Drag(Drag {
            element: id?.into(),
            target_id: decision.onto.as_ref().map(|end| end.id.clone()),
            target_selector: None,
            offset_x: None,
            offset_y: None,
        }),
        (Operation::Wait, _) => Action::Wait {
            time_ms: value.map_or(3000, |ms| ms.as_str().parse().unwrap_or(u64::MAX)),
        },
        _ => return None,
    })
}

/// The action that would bring the element to its present state. A click has no such sense.
pub(super) fn action_keeping(Satisfied { element, value }: &Satisfied) -> Option<Action> {
    let id = element.id.as_str();
    Some(match (value, element.checked) {
        _ if element.disabled => return None,
        (Some(value), _) if element.options.is_some() => Action::select(id, value),
        (Some(value), _) => Action::fill(id, value),
        (None, Some(value)) => Action::Check { element: id.into(), value },
        (None, None) => Action::Expand { element: id.into(), value: element.expanded? },
    })
}
