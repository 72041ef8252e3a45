//! Finds the one element on the whole page that fits a query.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::{Identity, Target};

use super::ElementQuery;
use crate::{Element, Error, ErrorKind, Observation, Result, Session};

const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const POLL: Duration = Duration::from_millis(100);
const MAX_PAGE_CHARS: usize = 2_000_000;
const MAX_NAMESAKES: usize = 2000;

impl Session {
    /// The one element that fits, anywhere on the page. It waits up to five seconds for that.
    pub async fn locate(&self, query: &ElementQuery) -> Result<Element> {
        let deadline = Instant::now() + self.patience();
        loop {
            match self.search(query).await? {
                (Some(element), _) => return Ok(element),
                _ if Instant::now() >= deadline => return Err(not_found(query)),
                _ => sleep(POLL).await,
            }
        }
    }

    /// How long an element gets to appear.
    pub(super) fn patience(&self) -> Duration {
        self.time_limit(PATIENCE)
    }

    /// Also gives the page that was searched.
    pub(super) async fn search(
        &self,
        query: &ElementQuery,
    ) -> Result<(Option<Element>, Observation)> {
        self.catch_up().await;
        let mut page = self.observe().await?;
        let is_all_in_view = !page.more_above && !page.more_below;
        // One in view may be a namesake of the right one, or have a namesake that is not in view.
        if is_all_in_view || !query.picks_a_record() {
            let found = self.search_in(query, &page).await?;
            if is_all_in_view || found.as_ref().is_some_and(|element| element.xpath == query.xpath)
            {
                return Ok((found, page));
            }
        }
        page = self.observe_unmasked(Some(MAX_PAGE_CHARS)).await?;
        self.0.boundary.secrets().observation(&mut page);
        let found = self.search_in(query, &page).await?;
        if page.is_cut && (found.is_none() || query.picks_a_record()) {
            return Err(too_many(query, "the page is too long to be searched whole"));
        }
        Ok((found, page))
    }

    async fn search_in(&self, query: &ElementQuery, page: &Observation) -> Result<Option<Element>> {
        let named: Vec<_> =
            page.elements.iter().filter(|each| query.has_name_of(&each.role, &each.name)).collect();
        match named.as_slice() {
            // A control with no name is known by its icon or its `name`.
            [only]
                if query.row.is_empty() && query.heading.is_empty() && !query.name.is_empty() =>
            {
                Ok(Some((*only).clone()))
            }
            _ => {
                let mut fitting = self.in_place(query, named).await?;
                fitting.retain(|(_, each)| {
                    !query.name.is_empty()
                        || !query.row.is_empty()
                        || (&each.hints, &each.field_name) == (&query.hints, &query.field_name)
                });
                Ok(query.tell_apart(fitting))
            }
        }
    }

    /// Those of the elements that are in the query's row and under its heading.
    pub(super) async fn in_place(
        &self,
        query: &ElementQuery,
        mut elements: Vec<&Element>,
    ) -> Result<Vec<(Element, Identity)>> {
        elements.retain(|element| query.may_be_in_place(element));
        if elements.len() > MAX_NAMESAKES {
            return Err(too_many(query, &format!("over {MAX_NAMESAKES} elements could be it")));
        }
        let mut fitting = Vec::new();
        for element in elements {
            let identity = self.identify(&Target::Id(element.id.clone())).await;
            fitting.extend(
                identity
                    .ok()
                    .filter(|identity| query.is_in_place(identity))
                    .map(|identity| (element.clone(), identity)),
            );
        }
        Ok(fitting)
    }
}

fn too_many(query: &ElementQuery, cause: &str) -> Error {
    let message = format!(
        "{query} cannot be told from others, since {cause}; search or filter the list first"
    );
    Error::new(ErrorKind::ActionFailed, message)
}

pub(super) fn not_found(query: &ElementQuery) -> Error {
    Error::new(
        ErrorKind::ElementNotFound,
        format!(
            "{query} is not on the page, or several fit; check the page, or record the step anew"
        ),
    )
}
