//! The plan, and advice for a model that has no plan, is stuck, or is going in circles.

use std::collections::VecDeque;

use super::{AgentAction, AgentStep};
use crate::AgentSettings;
use webtiller_core::text::{clipped, one_line};

const MAX_PLAN_ITEMS: usize = 50;
const MAX_PLAN_ITEM_CHARS: usize = 300;
const MAX_IDLE_STEPS: usize = 5;
/// From this many repeats on, the advice.
const REPEATS: [(usize, &str); 3] = [
    (12, "This is a loop. Do something else, or end and report what blocks you."),
    (8, "It is unlikely to work now. Try another way."),
    (5, "If that is not getting you further, try another way."),
];

#[derive(Default)]
pub(super) struct Progress {
    /// Steps in a row that failed.
    pub failures: usize,
    /// Steps in a row that left the page as it was.
    pub idle_steps: usize,
    plan: Vec<String>,
    current_item: usize,
    recent_actions: VecDeque<String>,
}

impl Progress {
    pub fn note(&mut self, step: &AgentStep, settings: &AgentSettings) {
        self.failures = if step.error.is_some() { self.failures + 1 } else { 0 };
        if let Some(plan) = step.thoughts.plan_update.as_ref().filter(|plan| !plan.is_empty()) {
            let items = plan.iter().take(MAX_PLAN_ITEMS);
            self.plan = items.map(|item| clipped(&one_line(item), MAX_PLAN_ITEM_CHARS)).collect();
            self.current_item = 0;
        }
        if let Some(item) = step.thoughts.current_plan_item {
            self.current_item = (item.max(0) as usize).min(self.plan.len().saturating_sub(1));
        }
        let ran = step.actions.iter().filter(|action| action.result.is_some());
        self.recent_actions.extend(ran.filter_map(fingerprint));
        let excess = self.recent_actions.len().saturating_sub(settings.loop_detection_window);
        self.recent_actions.drain(..excess);
    }

    pub fn plan(&self) -> String {
        let line = |(index, item): (usize, &String)| {
            let status =
                ["done", "current", "pending"][(index.cmp(&self.current_item) as i8 + 1) as usize];
            format!("{index}. ({status}) {item}\n")
        };
        self.plan.iter().enumerate().map(line).collect()
    }

    /// For the step with this number.
    pub fn nudges(&self, number: usize, settings: &AgentSettings) -> Vec<String> {
        let reached = |count: usize, limit: usize| settings.plans() && limit > 0 && count >= limit;
        let mut nudges = Vec::new();
        if !self.plan.is_empty() && reached(self.failures, settings.planning_replan_on_stall) {
            let failures = self.failures;
            nudges.push(format!(
                "{failures} steps in a row have failed. Revise the plan with plan_update."
            ));
        }
        if self.plan.is_empty() && reached(number, settings.planning_exploration_limit) {
            nudges.push(
                "You have no plan yet. Unless you are nearly done, give one in plan_update.".into(),
            );
        }
        if settings.loop_detection_enabled {
            let newest = self.recent_actions.back();
            let repeats = self.recent_actions.iter().filter(|each| Some(*each) == newest).count();
            if let Some((_, advice)) = REPEATS.iter().find(|(least, _)| repeats >= *least) {
                nudges.push(format!("You have repeated the same action {repeats} times. {advice}"));
            }
            if self.idle_steps >= MAX_IDLE_STEPS {
                let idle = self.idle_steps;
                nudges.push(format!("The page has not changed in {idle} steps. Try another way."));
            }
        }
        nudges
    }
}

/// What makes two actions the same. An element counts by what it is, since a new page has new ids.
fn fingerprint(action: &AgentAction) -> Option<String> {
    let mut json = action.action.clone();
    if matches!(json["type"].as_str(), Some("wait" | "done" | "go_back")) {
        return None;
    }
    if let Some(element) = &action.element {
        json["id"] = format!("{} {} {}", element.role, element.name, element.xpath).into();
    }
    Some(clipped(&one_line(&json.to_string().to_lowercase()), 1000))
}
