use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::state::Place;
use crate::secrets::Mask;
use crate::{Action, Element, Error, ExecutionResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The action ran. See `execution` for whether it took effect.
    Executed,
    /// A dry run chose the action.
    Proposed,
    /// The instruction is already satisfied.
    Done,
    /// Nothing on the page can carry it forward.
    Blocked,
    /// The page kept changing between decision and execution, and nothing ran.
    Stale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Operation {
    Click,
    DoubleClick,
    RightClick,
    Hover,
    TypeText,
    Select,
    CloseDialog,
    ScrollDown,
    ScrollUp,
    PressEnter,
    PressKey,
    GoBack,
    Wait,
    Done,
    Blocked,
}

impl Operation {
    /// Its label in the `operation` question.
    pub fn label(self) -> &'static str {
        match self {
            Self::Click => "CLICK",
            Self::DoubleClick => "DOUBLE_CLICK",
            Self::RightClick => "RIGHT_CLICK",
            Self::Hover => "HOVER",
            Self::TypeText => "TYPE_TEXT",
            Self::Select => "SELECT",
            Self::CloseDialog => "CLOSE_DIALOG",
            Self::ScrollDown => "SCROLL_DOWN",
            Self::ScrollUp => "SCROLL_UP",
            Self::PressEnter => "PRESS_ENTER",
            Self::PressKey => "PRESS_KEY",
            Self::GoBack => "GO_BACK",
            Self::Wait => "WAIT",
            Self::Done => "DONE",
            Self::Blocked => "BLOCKED",
        }
    }

    /// The name of the question that picks its element, or its key.
    pub(crate) fn target_question(self) -> Option<&'static str> {
        match self {
            Self::Click | Self::DoubleClick | Self::RightClick | Self::Hover => {
                Some("click_target")
            }
            Self::TypeText => Some("type_text_target"),
            Self::Select => Some("select_target"),
            Self::PressKey => Some("key_target"),
            _ => None,
        }
    }

    /// Whether it only looks or waits, and so need not change the page.
    pub(crate) fn is_passive(self) -> bool {
        matches!(self, Self::ScrollDown | Self::ScrollUp | Self::Wait)
    }
}

/// Milliseconds spent in each part of a step.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timings {
    pub observe: f64,
    pub decide: f64,
    pub write: f64,
    pub fresh: f64,
    pub execute: f64,
}

impl Timings {
    pub fn total(&self) -> f64 {
        self.observe + self.decide + self.write + self.fresh + self.execute
    }
}

/// What came of one step of an instruction.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ActResult {
    pub instruction: String,
    pub status: Status,
    pub message: String,
    /// Set unless the action took effect, was proposed or was not needed.
    pub error: Option<Error>,
    pub operation: Option<Operation>,
    /// An element's id, or `I3:2` for the second option of a select.
    pub target: Option<String>,
    pub element: Option<Element>,
    /// The text typed or the option chosen, with `{{variables}}` not filled in.
    pub value: Option<String>,
    pub action: Option<Action>,
    pub execution: Option<ExecutionResult>,
    pub confidence: Option<f64>,
    /// Of each candidate target, or of each operation if it has no target.
    pub probabilities: IndexMap<String, f64>,
    pub timings: Timings,
    /// Of the page that the decision was taken on.
    pub fingerprint: Option<String>,
    /// Who decided.
    pub decider: String,
    /// The fields that were picked but had no value to type.
    #[serde(skip)]
    pub(crate) skipped: Vec<Element>,
    /// Of the clause that it was taken for.
    #[serde(skip)]
    pub(crate) place: Option<Place>,
    /// The elements of the clauses before it that needed no step.
    #[serde(skip)]
    pub(crate) held: Vec<Element>,
    /// What those clauses asked for, which a flow still repeats.
    #[serde(skip)]
    pub(crate) needless: Vec<ExecutionResult>,
    /// The text of the page that the action left.
    #[serde(skip)]
    pub(crate) left_page: Option<String>,
}

impl ActResult {
    pub(super) fn new(instruction: &str, decider: &str) -> Self {
        Self {
            instruction: instruction.to_owned(),
            status: Status::Blocked,
            message: String::new(),
            error: None,
            operation: None,
            target: None,
            element: None,
            value: None,
            action: None,
            execution: None,
            confidence: None,
            probabilities: IndexMap::new(),
            timings: Timings::default(),
            fingerprint: None,
            decider: decider.to_owned(),
            skipped: Vec::new(),
            place: None,
            held: Vec::new(),
            needless: Vec::new(),
            left_page: None,
        }
    }

    pub(super) fn masked(mut self, mask: &Mask) -> Self {
        let texts = [&mut self.instruction, &mut self.message]
            .into_iter()
            .chain(&mut self.value)
            .chain(&mut self.left_page);
        texts.for_each(|text| mask.apply(text));
        let elements = self.element.iter_mut().chain(&mut self.skipped).chain(&mut self.held);
        elements.for_each(|element| mask.element(element));
        self.action.iter_mut().for_each(|action| mask.action(action));
        self.error = self.error.map(|error| mask.error(error));
        self
    }
}
