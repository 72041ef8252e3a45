//! Opens what may hide a step's target, and shuts again what did not have it.

use webtiller_grounding::Probe;

use crate::{Action, ExecutionResult, Session};

/// A submenu of a menu in a tab takes three.
const MAX_OPENED: usize = 4;
/// What does not open at once is not waited for.
const TIMEOUT_MS: u64 = 1500;

#[derive(Default)]
pub(super) struct Search {
    /// The actions that have led to the present page, which a flow repeats.
    pub taken: Vec<ExecutionResult>,
    /// `None` until the first decline has named them.
    waiting: Option<std::vec::IntoIter<Probe>>,
    current: Option<Probe>,
    opened: Vec<String>,
}

impl Search {
    /// While it is, only a step that accounts for every word is taken.
    pub fn is_guessing(&self) -> bool {
        self.current.as_ref().is_some_and(|probe| !matches!(probe, Probe::Hover(_)))
    }

    /// Takes an action that is known to reveal the target. False if that leads nowhere.
    pub async fn reveal(&mut self, session: &Session, id: &str, action: Action) -> bool {
        if self.opened.len() == MAX_OPENED || self.opened.iter().any(|each| each == id) {
            return false;
        }
        self.opened.push(id.to_owned());
        self.take(session, action).await
    }

    /// Undoes the last probe and tries the next. False if none is left.
    pub async fn probe(&mut self, session: &Session, probes: Vec<Probe>) -> bool {
        if let Some(last) = self.current.take() {
            self.taken.clear();
            undo(session, last).await;
        }
        while let Some(next) = self.waiting.get_or_insert(probes.clone().into_iter()).next() {
            let action = match &next {
                Probe::Hover(id) => Action::Hover(at_once(id)),
                Probe::Open(id) | Probe::Tab(id, _) => Action::Click(at_once(id)),
            };
            if self.take(session, action).await {
                self.current = Some(next);
                return true;
            }
        }
        false
    }

    async fn take(&mut self, session: &Session, action: Action) -> bool {
        let result = session.execute_unrecorded(action, None).await;
        let took_effect = result.error.is_none();
        self.taken.extend(Some(result).filter(|_| took_effect));
        took_effect
    }
}

fn at_once(id: &str) -> crate::Locator {
    crate::Locator { timeout: Some(TIMEOUT_MS), ..id.into() }
}

/// A menu that lays a backdrop over its own button closes only by a key.
async fn undo(session: &Session, probe: Probe) {
    let action = match probe {
        Probe::Hover(_) | Probe::Tab(_, None) => return,
        Probe::Tab(_, Some(shown)) => Action::Click(at_once(&shown)),
        Probe::Open(id) => {
            let page = session.observe_unmasked(None).await.unwrap_or_default();
            match page.element(&id) {
                Some(opener) if opener.expanded == Some(false) => return,
                Some(opener) if !opener.covered => Action::Click(at_once(&id)),
                _ => Action::press_key("Escape"),
            }
        }
    };
    session.execute_unrecorded(action, None).await;
}
