//! A dry run: the session works up to its first write, and sends nothing.
//!
//! It stops before a press that looks like a write. The browser also holds back every request that
//! could be one, since a page may save as it is typed into. A login and a search are let through.

use webtiller_browser::Page;
use webtiller_core::ElementDescriptor;
use webtiller_core::text::normalize;
use webtiller_grounding::lexicon::WORDS;

use super::Session;
use crate::verdict::Outcome;
use crate::{Action, Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Rehearsal {
    /// The fields that have been set since the last press or page.
    entered: Vec<ElementDescriptor>,
    has_ended: bool,
}

/// What a press would do.
#[derive(PartialEq)]
enum Press {
    Writes,
    /// It logs in or searches, perhaps by a POST.
    OnlyAsks,
    Unknown,
}

impl Rehearsal {
    fn judge(&self, element: Option<&ElementDescriptor>, url: &str) -> Press {
        let name = normalize(element.map_or("", |it| &it.name));
        let verb = name.split(' ').next().unwrap_or_default();
        let passwords = Vec::from_iter(self.entered.iter().filter(|it| it.is_password));
        let says_login = [&*name, url].iter().any(|it| WORDS.logs_in.regex().is_match(it));
        let logs_in = self.entered.len() <= 3
            && matches!(passwords[..], [one] if one.is_current_password || says_login);
        let searches = !self.entered.is_empty() && self.entered.iter().all(|it| it.is_search);
        let grave = [&WORDS.destroying_labels, &WORDS.paying_labels, &WORDS.sending_labels];
        let is_a_link = element.is_some_and(|it| it.role == "link");
        let is_a_button = element.is_none_or(|it| it.role == "button");
        // An older site changes data by a link, and the browser cannot tell that from a read.
        let is_a_rows_command = element.is_some_and(|it| it.in_row && it.has_namesake);
        let only_seeks = (searches || matches!(verb, "search" | "filter" | "find"))
            && !WORDS.deeds.has_any(&name);
        match () {
            _ if grave.iter().any(|labels| labels.has(verb)) => Press::Writes,
            _ if is_a_link && is_a_rows_command && !WORDS.opening_labels.has(verb) => Press::Writes,
            _ if is_a_link && WORDS.acting_links.has(verb) => Press::Writes,
            _ if !is_a_link && (logs_in || only_seeks) => Press::OnlyAsks,
            _ if is_a_button && (!self.entered.is_empty() || WORDS.committing_labels.has(verb)) => {
                Press::Writes
            }
            _ => Press::Unknown,
        }
    }

    fn end(&mut self) -> Error {
        self.has_ended = true;
        Error::new(ErrorKind::Stopped, "the dry run ends here, at its first write")
    }
}

impl Session {
    /// From here on, and for good.
    pub(crate) fn rehearse(&self) {
        *self.inner.rehearsal.lock() = Some(Rehearsal::default());
    }

    /// Whether a dry run has come to its first write.
    pub(crate) fn has_rehearsed(&self) -> bool {
        self.inner.rehearsal.lock().as_ref().is_some_and(|rehearsal| rehearsal.has_ended)
    }

    /// Refuses a write. Returns whether the browser holds this action's requests back.
    pub(super) async fn rehearse_action(
        &self,
        page: &Page<'_>,
        action: &Action,
        element: Option<&ElementDescriptor>,
    ) -> Result<bool> {
        let holds = {
            let mut rehearsal = self.inner.rehearsal.lock();
            let Some(rehearsal) = rehearsal.as_mut() else { return Ok(false) };
            let press = action.may_submit().then(|| rehearsal.judge(element, &page.url()));
            if rehearsal.has_ended || press == Some(Press::Writes) {
                return Err(rehearsal.end());
            }
            if action.navigates() || press == Some(Press::OnlyAsks) {
                rehearsal.entered.clear();
            } else if action.only_types() || action.sets_a_control() {
                rehearsal.entered.extend(element.cloned());
            }
            press != Some(Press::OnlyAsks)
        };
        page.run(page.hold_writes(holds)).await?;
        Ok(holds)
    }

    /// The end of the dry run, if the action tried to write after all.
    pub(super) fn write_held_back(&self, outcome: &Outcome) -> Option<Error> {
        let has_tried = outcome.writes.iter().any(|request| !request.traits.is_query);
        self.inner.rehearsal.lock().as_mut().filter(|_| has_tried).map(Rehearsal::end)
    }
}
