//! What a planner is told of the steps so far, and what it returns.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use webtiller_core::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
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
    Goto,
    Reload,
    Upload,
    Drag,
}

impl Operation {
    /// Its label in the `operation` question.
    pub fn label(self) -> &'static str {
        self.into()
    }

    /// The name of the question that picks its element, or its key.
    #[doc(hidden)]
    pub fn target_question(self) -> Option<&'static str> {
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
    #[doc(hidden)]
    pub fn is_passive(self) -> bool {
        matches!(self, Self::ScrollDown | Self::ScrollUp | Self::Wait)
    }
}

/// Where a clause is in its instruction, however a later page has that split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClausePosition {
    /// The offset at which it ends.
    pub end: usize,
    /// Which of the steps it is that "tick Ham and Egg" abbreviates.
    pub part: usize,
    /// How many those are.
    pub parts: usize,
}

/// What has been done towards an instruction.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The steps that took effect, each with its clause if its decider named one.
    pub steps: Vec<(Operation, Option<ClausePosition>)>,
    /// Those that the steps were for, or found as wanted. The page may no longer have them.
    pub elements: Vec<Element>,
    /// Whether the caller will ask until the answer is [`Operation::Done`].
    pub until_done: bool,
}

/// The next step.
#[derive(Clone, Debug)]
pub struct Decision {
    pub operation: Operation,
    /// An element's id, `I3:2` for the second option of a select, or a key.
    pub target: Option<String>,
    pub element: Option<Element>,
    /// The text to type, with its placeholders, or the option's label, or the key.
    pub value: Option<String>,
    /// Picks the option in place of its label, which another option has too.
    pub option_value: Option<String>,
    pub goal: Option<Goal>,
    pub confidence: Option<f64>,
    /// Of each candidate target, or of each operation if it has no target.
    pub probabilities: IndexMap<String, f64>,
    /// Of the clause whose turn it is.
    pub clause: Option<ClausePosition>,
    /// What the instruction asks for before this step, and the page already shows.
    pub already_satisfied: Vec<Satisfied>,
    /// The fields that were picked but had no value to type.
    pub skipped: Vec<Element>,
    /// If nothing fits: what keeps the likeliest target from being meant.
    pub objection: Option<String>,
    pub rivals: Rivals,
    /// If nothing fits: the names of the likeliest targets.
    pub nearest: Vec<String>,
    /// If nothing fits: the likeliest steps, for a person to choose from.
    pub offers: Vec<Decision>,
    /// If nothing fits: what may bring the target into the page, likeliest first.
    pub probes: Vec<Probe>,
    /// Where a drag ends.
    pub onto: Option<Element>,
    /// Whether every word of the clause has a use in it.
    pub is_accounted_for: bool,
}

/// A way to see more of the page that changes no data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Resting the pointer on the element of that id.
    Hover(String),
    /// Opening a menu or a section.
    Open(String),
    /// Showing another tab, with the one to go back to.
    Tab(String, Option<String>),
}

/// What the part of the page that is out of view may change about a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rivals {
    Irrelevant,
    /// It may have an element with the very name.
    MayFitBetter,
    /// Only a decision on the whole page will do, as for a deletion or "the last".
    MustBeSeen,
}

/// What a click or a typed text is for, where the action can be held to that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Expand(bool),
    /// The text names an option.
    Pick,
    /// The option is chosen besides those that an earlier part of the clause chose.
    Add,
    /// It only opens the menu, tab or section that has the target.
    Reveal,
}

/// An element that needs no step now. A flow still has one, since its next page may differ.
#[derive(Clone, Debug)]
pub struct Satisfied {
    pub element: Element,
    /// What it holds, as the instruction has it. `None` if it is checked or open as wanted.
    pub value: Option<String>,
}

impl Decision {
    pub fn new(operation: Operation, confidence: Option<f64>) -> Self {
        Self {
            operation,
            target: None,
            element: None,
            value: None,
            option_value: None,
            goal: None,
            confidence,
            probabilities: IndexMap::new(),
            clause: None,
            already_satisfied: Vec::new(),
            skipped: Vec::new(),
            objection: None,
            rivals: Rivals::Irrelevant,
            nearest: Vec::new(),
            offers: Vec::new(),
            probes: Vec::new(),
            onto: None,
            is_accounted_for: false,
        }
    }

    pub(crate) fn on(element: &Element, operation: Operation, confidence: f64) -> Self {
        let (target, element) = (Some(element.id.clone()), Some(element.clone()));
        Self { target, element, ..Self::new(operation, Some(confidence)) }
    }

    pub(crate) fn declined(objection: String, rivals: Rivals) -> Self {
        Self { objection: Some(objection), rivals, ..Self::new(Operation::Blocked, Some(1.0)) }
    }

    /// How sure it is of something to do.
    pub fn sureness(&self) -> f64 {
        self.confidence.filter(|_| self.operation != Operation::Blocked).unwrap_or_default()
    }
}
