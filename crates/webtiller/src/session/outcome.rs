//! Waits until an action's effect allows a verdict, and reports that.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::Page;
use webtiller_core::ElementDescriptor;

use super::{ELEMENT_TIMEOUT, Session};
use crate::verdict::{Case, Outcome, Wait, judge};
use crate::{Action, Effect, Error, ErrorKind, ExecutionResult, Verdict};

/// How long a page that is no longer busy gets to show what a replay expects.
const PAGE_PATIENCE: Duration = Duration::from_secs(5);
/// Nobody watches a replay, and an unanswered row costs a look at the site, so it waits longer.
const REPLAY_PATIENCE_FACTOR: u32 = 4;
/// A toast has a timer too, so one that runs longer is not waited for.
const LATE_SENDING: Duration = Duration::from_millis(2500);
const POLL: Duration = Duration::from_millis(50);
const SETTLING: Duration = Duration::from_secs(1);

impl Session {
    /// An editor that a flow ends in may save only a moment later.
    pub(crate) async fn await_saving(&self, done: &mut ExecutionResult) {
        let mut page = self.page("fill", ELEMENT_TIMEOUT).await;
        if page.await_saving(None).await {
            let (effect, outcome) = self.outcome(&page, Case::default(), true).await;
            (done.error, done.verdict) = (outcome.error("saving"), outcome.verdict);
            (done.effect, done.outcome) = (Box::new(effect), Box::new(outcome));
        }
    }

    /// The effect holds no secret. Without `waits`, it is judged as it is now.
    pub(super) async fn outcome(
        &self,
        page: &Page<'_>,
        case: Case<'_>,
        waits: bool,
    ) -> (Effect, Outcome) {
        let factor = if case.expected.is_some() { REPLAY_PATIENCE_FACTOR } else { 1 };
        let deadline = Instant::now() + page.time_limit() * factor;
        let (mut quiet_since, mut was_unanswered) = (Instant::now(), false);
        let (started, mut had_timers) = (Instant::now(), false);
        let (mut dialogs, mut downloads) = (Vec::new(), Vec::new());
        loop {
            let mut effect = page.effect().await;
            self.output_mask().apply(&mut effect);
            effect.dialogs.splice(..0, dialogs);
            effect.downloads.splice(..0, downloads);
            let outcome = judge(&effect, case);
            if effect.busy {
                quiet_since = Instant::now();
            }
            let goes_on = match outcome.wait {
                Wait::Server => true,
                // What a late answer sets off is still to come.
                _ if effect.busy
                    && (was_unanswered || !outcome.writes.is_empty() && effect.signs.is_unread) =>
                {
                    true
                }
                Wait::Page => {
                    let is_patient = quiet_since.elapsed() < PAGE_PATIENCE.min(page.time_limit());
                    // Asking also has a late request counted as the action's own.
                    outcome.writes.is_empty() && page.has_slow_timers().await || is_patient
                }
                Wait::Timers if started.elapsed() < LATE_SENDING => {
                    // The round after the last timer sees what that has sent.
                    let has_timers = page.has_slow_timers().await;
                    std::mem::replace(&mut had_timers, has_timers) || has_timers
                }
                Wait::Timers | Wait::Nothing => false,
            };
            if !waits || !goes_on || Instant::now() >= deadline || page.has_ended() {
                return (effect, outcome);
            }
            was_unanswered = outcome.wait == Wait::Server;
            (dialogs, downloads) = (effect.dialogs, effect.downloads);
            sleep(POLL).await;
            // A page that fails to load shows in the request that led to it.
            let _ = page.settle_further(SETTLING).await;
        }
    }
}

/// What an action that landed has plainly failed to do on the page itself.
pub(super) fn no_effect_reason(
    action: &Action,
    element: Option<&ElementDescriptor>,
    effect: &Effect,
) -> Option<&'static str> {
    let (signs, element) = (&effect.signs, element?);
    // A canvas or a native control changes with no trace in the document.
    let is_opaque = ["canvas[", "input[", "textarea["]
        .iter()
        .any(|tag| element.xpath.rsplit('/').next().is_some_and(|last| last.starts_with(tag)));
    let is_still = !signs.stirred
        && effect.requests.is_empty()
        && effect.navigation.is_none()
        && effect.dialogs.is_empty();
    match (action, signs.checked) {
        (Action::Click(_), Some((false, false))) => Some("the page left it unchecked"),
        (Action::Click(_), Some((true, true))) if !element.role.ends_with("radio") => {
            Some("the page left it checked")
        }
        (Action::Drag(_), _) if is_still && !is_opaque => {
            Some("nothing on the page moved or changed")
        }
        _ => None,
    }
}

impl Outcome {
    /// `what` names the action.
    pub(crate) fn error(&self, what: &str) -> Option<Error> {
        let cause = self.fault.as_ref()?;
        let advice = match self.verdict {
            Verdict::NotSent | Verdict::Refused => "check the values",
            _ => "it may have taken effect, so check the site before you repeat it",
        };
        let evidence =
            if self.evidence.is_empty() { String::new() } else { format!(": {}", self.evidence) };
        Some(Error::new(
            ErrorKind::ActionFailed,
            format!("{what} failed: {cause}{evidence}; {advice}"),
        ))
    }

    /// What a result's message adds to its verb.
    pub(super) fn remarks(&self, effect: &Effect) -> String {
        let dialogs = effect.dialogs.iter().take(3).map(|dialog| {
            let answer = if dialog.accepted { "accepted" } else { "dismissed" };
            format!("{answer} the {} {:?}", dialog.kind, dialog.message)
        });
        let downloads = effect.downloads.iter().map(|path| format!("saved {}", path.display()));
        let verdict = match self.verdict {
            Verdict::NotSent => String::new(),
            other => format!("{other}: "),
        };
        let evidence = (!self.evidence.is_empty()).then(|| format!("{verdict}{}", self.evidence));
        let tab = effect.signs.opened_tab.then_some("a new tab opened and is now current");
        let busy = match effect.signs.is_unread {
            true => "the next page is still loading",
            false => "the page is still busy",
        };
        let notes = tab.into_iter().chain(effect.busy.then_some(busy)).map(str::to_owned);
        dialogs
            .chain(downloads)
            .chain(evidence)
            .chain(notes)
            .map(|remark| format!("; {remark}"))
            .collect()
    }
}
