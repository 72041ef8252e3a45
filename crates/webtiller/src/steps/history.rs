//! Views of the trajectory: what a decider is told of earlier steps, and whether they lead anywhere.

use webtiller_grounding::Progress;

use crate::deciders::Recent;
use crate::{ActResult, Element, ErrorKind, Operation, Status, Step};

pub(super) const MAX_STEPS: usize = 1000;
const MAX_RECENT: usize = 10;
/// How many actions in a row may leave the page as it was.
const MAX_IDLE_ACTIONS: usize = 3;

impl Recent {
    fn skipped(field: &Element) -> Self {
        let target = Some(field.name.clone());
        Self {
            operation: Operation::TypeText,
            target,
            value: None,
            page_changed: Some(false),
            error: None,
            skipped: true,
            page_text: None,
        }
    }
}

/// Newest first, without those that only read.
fn acting(trajectory: &[Step]) -> impl Iterator<Item = &Step> {
    trajectory.iter().rev().filter(|step| !matches!(step, Step::Read(_)))
}

/// The last actions, oldest first. `fingerprint` and `skipped` are the present step's.
pub(super) fn recent(trajectory: &[Step], fingerprint: &str, skipped: &[Element]) -> Vec<Recent> {
    let mut recent: Vec<Recent> = skipped.iter().rev().map(Recent::skipped).collect();
    let mut afterwards = Some(fingerprint);
    for step in acting(trajectory) {
        if recent.len() >= MAX_RECENT {
            break;
        }
        let Step::Act(result) = step else {
            afterwards = None;
            continue;
        };
        if let (Some(operation), Some(execution)) = (result.operation, &result.execution) {
            recent.push(Recent {
                operation,
                target: result.element.as_ref().map(|element| element.name.clone()),
                value: result.value.clone(),
                page_changed: afterwards.map(|next| Some(next) != result.fingerprint.as_deref()),
                error: execution.error.as_ref().map(crate::Error::kind),
                skipped: false,
                page_text: result.left_page.clone(),
            });
        }
        recent.extend(result.skipped.iter().rev().map(Recent::skipped));
        afterwards = result.fingerprint.as_deref();
    }
    recent.truncate(MAX_RECENT);
    recent.reverse();
    recent
}

/// The unbroken run of steps that were taken for this instruction, at most `limit` of them.
pub(super) fn taken_for(
    trajectory: &[Step],
    instruction: &str,
    limit: Option<usize>,
) -> Vec<ActResult> {
    let own = acting(trajectory).map_while(|step| match step {
        Step::Act(result) if result.instruction == instruction && result.status != Status::Done => {
            Some(result)
        }
        _ => None,
    });
    let mut taken: Vec<_> =
        own.take(limit.unwrap_or(MAX_STEPS)).map(|result| (**result).clone()).collect();
    taken.reverse();
    taken
}

pub(super) fn progress_of(taken: &[ActResult], until_done: bool) -> Progress {
    let effective = taken.iter().filter(|step| step.execution.is_some() && step.error.is_none());
    let elements = taken.iter().flat_map(|step| step.element.iter().chain(&step.already_satisfied));
    Progress {
        steps: effective.filter_map(|step| Some((step.operation?, step.clause))).collect(),
        elements: elements.cloned().collect(),
        until_done,
    }
}

/// Whether the last actions all met one page, or went back and forth between two on one element.
pub(super) fn is_going_nowhere(earlier: &[ActResult], last: &ActResult) -> bool {
    let active = (earlier.iter().chain([last]).rev())
        .filter(|result| result.operation.is_some_and(|operation| !operation.is_passive()))
        // A key that a clause asks for may move only the focus.
        .filter(|result| result.clause.is_none() || result.operation != Some(Operation::PressKey));
    let window: Vec<_> = active.take(MAX_IDLE_ACTIONS + 1).collect();
    let repeats_every = |period: usize| {
        window.iter().zip(&window[period..]).all(|(a, b)| a.fingerprint == b.fingerprint)
    };
    // Steps that each have a clause of their own were asked for, even if they undo each other.
    let is_on_one_element =
        || last.clause.is_none() && window.iter().all(|each| each.target == last.target);
    window.len() > MAX_IDLE_ACTIONS && (repeats_every(1) || repeats_every(2) && is_on_one_element())
}

/// Whether another decision might get round a failed action.
pub(super) fn may_recover(earlier: &[ActResult], failed: &ActResult) -> bool {
    use ErrorKind::*;
    let of_the_page = [ActionFailed, ElementCovered, ElementDisabled, StaleElement, ScrollFailed];
    let is_the_pages = failed.error.as_ref().is_some_and(|it| of_the_page.contains(&it.kind()));
    let repeated =
        earlier.iter().any(|result| result.error.is_some() && result.target == failed.target);
    // Another way to send it could send it twice.
    let may_be_sent = failed.execution.as_ref().is_some_and(|done| done.may_have_taken_effect());
    !may_be_sent && failed.decider != "embedded" && is_the_pages && !repeated
}
