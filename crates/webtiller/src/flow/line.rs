//! A line of a job, with what it has been resolved to.

use serde::{Deserialize, Serialize};
use webtiller_core::placeholder::names_in;

use super::FlowStep;
use super::condition::Condition;

/// Each is a way through the job's branches. The oldest is forgotten.
const MAX_RESOLUTIONS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    pub file: String,
    /// From 1.
    pub number: usize,
    pub text: String,
    pub does: Deed,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resolved: Vec<Resolution>,
    /// The lines of its branch, its loop or the job that it runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub body: Vec<Line>,
    #[serde(default, rename = "else", skip_serializing_if = "Vec::is_empty")]
    pub otherwise: Vec<Line>,
    /// Its place among all the lines of its flow, by which a [`Patch`] names it.
    #[serde(skip)]
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Deed {
    GoTo(String),
    WaitMs(u64),
    Act(String),
    /// An instruction that is about the row of a loop, without the words that say so.
    ActInRow(String),
    OpenRow,
    TickRow,
    Expect(Condition),
    Remember {
        description: String,
        name: String,
    },
    If(Condition),
    ForEach {
        list: String,
        all_pages: bool,
    },
    RepeatUntil(Condition),
    Run,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolution {
    /// The conditions that had held. One Save may create a record after one, and change it after another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    pub steps: Vec<FlowStep>,
}

/// What a run has resolved or repaired. Rows that run side by side each bring their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Patch {
    pub(super) line: usize,
    pub(super) resolution: Resolution,
}

impl Resolution {
    /// Steps that send nothing are the same whichever way the job has come.
    pub fn serves_any_way(&self) -> bool {
        !self.steps.iter().filter_map(FlowStep::as_action).any(|step| step.expect.sends())
    }
}

impl Deed {
    pub fn has_a_body(&self) -> bool {
        matches!(self, Self::If(_) | Self::ForEach { .. } | Self::RepeatUntil(_) | Self::Run)
    }

    pub fn is_about_the_row(&self) -> bool {
        matches!(self, Self::ActInRow(_) | Self::OpenRow | Self::TickRow)
    }

    /// The placeholders that it needs values for.
    pub fn names(&self) -> Vec<&str> {
        let texts = match self {
            Self::GoTo(text) | Self::Act(text) | Self::ActInRow(text) => vec![text],
            Self::Remember { description, .. } => vec![description],
            Self::Expect(it) | Self::If(it) | Self::RepeatUntil(it) => it.texts(),
            Self::ForEach { list, .. } => vec![list],
            Self::WaitMs(_) | Self::OpenRow | Self::TickRow | Self::Run => Vec::new(),
        };
        texts.into_iter().flat_map(|text| names_in(text)).collect()
    }
}

impl Line {
    pub fn new(file: &str, number: usize, text: &str, does: Deed) -> Self {
        let (resolved, body, otherwise, index) = Default::default();
        Self {
            file: file.to_owned(),
            number,
            text: text.to_owned(),
            does,
            resolved,
            body,
            otherwise,
            index,
        }
    }

    /// Such as `contact.steps:9 (click Save)`.
    pub fn summary(&self) -> String {
        format!("{}:{} ({})", self.file, self.number, self.text)
    }

    /// Whether it, or a line within it, acts on a page.
    pub fn acts(&self) -> bool {
        let acts = |line: &&Line| matches!(line.does, Deed::Act(_)) || line.does.is_about_the_row();
        all_of(std::slice::from_ref(self)).iter().any(acts)
    }

    pub fn resolve(&mut self, resolution: Resolution) {
        let is_replaced = |known: &Resolution| {
            known.after == resolution.after || known.serves_any_way() && resolution.serves_any_way()
        };
        self.resolved.retain(|known| !is_replaced(known));
        self.resolved.insert(0, resolution);
        self.resolved.truncate(MAX_RESOLUTIONS);
    }
}

/// With those within them, in the order of the text.
pub(super) fn all_of(lines: &[Line]) -> Vec<&Line> {
    lines
        .iter()
        .flat_map(|it| [vec![it], all_of(&it.body), all_of(&it.otherwise)].concat())
        .collect()
}

pub(super) fn for_each_mut(lines: &mut [Line], visit: &mut impl FnMut(&mut Line)) {
    for line in lines {
        visit(line);
        for_each_mut(&mut line.body, visit);
        for_each_mut(&mut line.otherwise, visit);
    }
}
