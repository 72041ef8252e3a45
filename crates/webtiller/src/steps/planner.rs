//! Who takes the next step of an instruction.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use webtiller_grounding::reading::names_another;
use webtiller_grounding::{Decision, Instruction, Progress};

use super::questions::ByQuestions;
use crate::{Decider, Element, Observation, Result, Session, Timings};

/// Takes the page, the instruction and the progress, and returns a decision.
#[async_trait]
pub(super) trait Planner: Send + Sync {
    async fn plan(&self, page: &Observation, turn: &mut Turn<'_>) -> Result<Decision>;
}

/// One step, as a planner sees it.
#[cfg_attr(not(feature = "embedded"), allow(dead_code))]
pub(super) struct Turn<'a> {
    pub session: &'a Session,
    pub instruction: &'a Arc<Instruction>,
    pub progress: Progress,
    /// Who took each of the steps so far.
    pub earlier_deciders: Vec<String>,
    /// No text is written for a decision that is less sure.
    pub min_confidence: Option<f64>,
    /// The page is an observation that the caller passed in.
    pub is_given: bool,
    /// The XPath of the one row that the instruction is about.
    pub within: Option<&'a str>,
    /// The values that pick a record, and so must be the whole of its name.
    pub keys: &'a [String],
    /// Who is deciding.
    pub decider: String,
    pub timings: Timings,
    /// Text already written, by the field's id, for a second decision to reuse.
    pub written: HashMap<String, String>,
}

pub(super) fn planner_for(decider: Arc<dyn Decider>) -> Box<dyn Planner> {
    #[cfg(feature = "embedded")]
    if let Some(embedded) = decider.embedded().cloned() {
        return match decider.second_opinion() {
            Some(remote) => Box::new(local::Cascade(embedded, planner_for(remote))),
            None => Box::new(embedded),
        };
    }
    Box::new(ByQuestions(decider))
}

impl Turn<'_> {
    /// A model's instructions could probe for secrets, so for a model they are masked here too.
    pub async fn observe(&mut self, whole_page: Option<usize>) -> Result<Observation> {
        let observing = self.session.observe_unmasked(whole_page);
        let page = timed(&mut self.timings.observe, observing).await?;
        Ok(self.as_it_may_see(page))
    }

    /// Of a row, it sees the controls and the menu or the dialog that one of them has opened.
    fn as_it_may_see(&self, mut page: Observation) -> Observation {
        let is_of_a_record =
            |it: &Element| it.value.is_none() && (it.traits.in_row || it.role == "link");
        page.elements.retain(|it| {
            !is_of_a_record(it)
                || !self.keys.iter().any(|key| key.len() > 2 && names_another(&it.name, key))
        });
        if let Some(row) = self.within {
            page.elements.retain(|it| {
                it.xpath.starts_with(row)
                    || it.traits.in_dialog
                    || it.role.starts_with("menuitem")
                    || it.role == "option"
            });
            let openers = Vec::from_iter(page.elements.iter().map(|it| it.id.clone()));
            page.folded.retain(|it| openers.contains(&it.opener));
        }
        if self.session.is_for_a_model() { self.session.output_mask().redacted(page) } else { page }
    }
}

/// Adds the time that the work takes, in milliseconds.
pub(super) async fn timed<T>(total: &mut f64, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let outcome = work.await;
    *total += started.elapsed().as_secs_f64() * 1000.0;
    outcome
}

#[cfg(feature = "embedded")]
mod local {
    use webtiller_grounding::Rivals;

    use super::*;
    use crate::deciders::SURE;
    use crate::session::WHOLE_PAGE_CHARS;
    use crate::{EmbeddedDecider, Error, ErrorKind, Operation};

    /// How much of the page beyond the view is read for a match that may be better than the view's.
    const LOOKAHEAD_CHARS: usize = 30_000;
    /// A decision that is at least this sure needs no look beyond the view.
    const FAIRLY_SURE: f64 = 0.7;

    /// It costs nothing, so it also looks beyond the view and into closed menus.
    #[async_trait]
    impl Planner for EmbeddedDecider {
        async fn plan(&self, page: &Observation, turn: &mut Turn<'_>) -> Result<Decision> {
            let (instruction, progress) = (turn.instruction.clone(), turn.progress.clone());
            turn.decider = self.name().to_owned();
            let planning =
                EmbeddedDecider::plan(self, page.clone(), instruction.clone(), progress.clone());
            let here = timed(&mut turn.timings.decide, planning).await?;
            let (is_fairly_sure, scrolls) =
                (here.sureness() >= FAIRLY_SURE, page.more_above || page.more_below);
            if is_fairly_sure && here.rivals == Rivals::Irrelevant || turn.is_given && !scrolls {
                return Ok(here);
            }
            let must_be_seen = here.rivals == Rivals::MustBeSeen;
            let needs_all = must_be_seen || here.operation == Operation::Blocked;
            let limit = if needs_all { WHOLE_PAGE_CHARS } else { LOOKAHEAD_CHARS };
            let surveying = turn.session.survey_unmasked(limit);
            let whole = timed(&mut turn.timings.observe, surveying).await?;
            if must_be_seen && whole.is_cut && here.element.is_some() {
                let message = "the page is too long to tell whether another control fits as well; search or filter its list first";
                return Err(Error::new(ErrorKind::NoActionFound, message));
            }
            if !scrolls && whole.folded.is_empty() && whole.tables.is_empty() {
                return Ok(here);
            }
            let whole = turn.as_it_may_see(whole);
            // Only the very words can outweigh what the caller sees, and most likely means.
            let planning = async {
                match scrolls && (must_be_seen || !is_fairly_sure) {
                    true => EmbeddedDecider::plan(self, whole, instruction, progress).await,
                    false => self.plan_by_words(whole, instruction, progress).await,
                }
            };
            let anywhere = timed(&mut turn.timings.decide, planning).await?;
            let has_no_candidate = here.element.is_none() && here.offers.is_empty();
            Ok(match prefers(&anywhere, &here, must_be_seen && (scrolls || has_no_candidate)) {
                true => scrolled_to(anywhere),
                false if here.operation == Operation::Blocked => {
                    Decision { probes: anywhere.probes, ..here }
                }
                false => here,
            })
        }
    }

    /// Whether the decision on the whole page is to be taken in place of the one on the view.
    fn prefers(anywhere: &Decision, here: &Decision, must_be_seen: bool) -> bool {
        let is_in_view = anywhere.element.as_ref().is_none_or(|each| each.traits.zone == 0);
        let is_sure = anywhere.sureness() >= SURE;
        must_be_seen
            || anywhere.is_accounted_for
            || anywhere.rivals == Rivals::MustBeSeen && anywhere.objection.is_some()
            || match here.operation {
                _ if here.is_accounted_for => false,
                Operation::Blocked if is_in_view => {
                    is_sure && !anywhere.already_satisfied.is_empty()
                }
                Operation::Blocked => true,
                _ => is_sure && !is_in_view,
            }
    }

    fn scrolled_to(decision: Decision) -> Decision {
        let operation = match decision.element.as_ref().map_or(0, |each| each.traits.zone) {
            0 => return decision,
            ..0 => Operation::ScrollUp,
            _ => Operation::ScrollDown,
        };
        Decision { operation, value: None, goal: None, ..decision }
    }

    /// The second takes over when the first is unsure or cannot load.
    pub(super) struct Cascade(pub EmbeddedDecider, pub Box<dyn Planner>);

    #[async_trait]
    impl Planner for Cascade {
        async fn plan(&self, page: &Observation, turn: &mut Turn<'_>) -> Result<Decision> {
            // The first cannot tell what is left of an instruction that the second has begun.
            if turn.earlier_deciders.iter().chain([&turn.decider]).all(|it| it == self.0.name()) {
                match Planner::plan(&self.0, page, turn).await {
                    Ok(decision) if decision.sureness() >= SURE => return Ok(decision),
                    Err(error) if error.kind() != ErrorKind::DeciderNotAvailable => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            self.1.plan(page, turn).await
        }
    }
}
