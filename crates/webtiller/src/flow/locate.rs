//! Finds the one element on the whole page that fits a query.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use webtiller_browser::Target;
use webtiller_core::ElementDescriptor;

use crate::session::WHOLE_PAGE_CHARS;
use crate::{Element, ElementQuery, Error, ErrorKind, Observation, Result, Session};

const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const POLL: Duration = Duration::from_millis(100);
const MAX_NAMESAKES: usize = 2000;

pub(crate) async fn locate(session: &Session, query: &ElementQuery) -> Result<Element> {
    let deadline = Instant::now() + patience(session);
    loop {
        match search(session, query, "").await? {
            (Some(element), _) => return Ok(element),
            _ if Instant::now() >= deadline => return Err(not_found(query)),
            _ => sleep(POLL).await,
        }
    }
}

/// How long an element gets to appear.
pub(super) fn patience(session: &Session) -> Duration {
    session.time_limit(PATIENCE)
}

/// Among the elements whose XPath begins with `within`. Also gives the page that was searched.
pub(super) async fn search(
    session: &Session,
    query: &ElementQuery,
    within: &str,
) -> Result<(Option<Element>, Observation)> {
    let observe = async |whole| -> Result<Observation> {
        let mut page = session.observe_unmasked(whole).await?;
        page.elements.retain(|element| element.xpath.starts_with(within));
        Ok(session.output_mask().redacted(page))
    };
    let page = observe(None).await?;
    let is_all_in_view = !page.more_above && !page.more_below;
    // One in view may be a namesake of the right one, or have a namesake that is not in view.
    if is_all_in_view || !query.picks_a_record() {
        let found = search_in(session, query, &page).await?;
        if is_all_in_view || found.as_ref().is_some_and(|element| element.xpath == query.xpath) {
            return Ok((found, page));
        }
    }
    let page = observe(Some(WHOLE_PAGE_CHARS)).await?;
    let found = search_in(session, query, &page).await?;
    if page.is_cut && (found.is_none() || query.picks_a_record()) {
        return Err(too_many(query, "the page is too long to be searched whole"));
    }
    Ok((found, page))
}

async fn search_in(
    session: &Session,
    query: &ElementQuery,
    page: &Observation,
) -> Result<Option<Element>> {
    let named: Vec<_> =
        page.elements.iter().filter(|each| query.has_name_of(&each.role, &each.name)).collect();
    // A control with no name is known by its icon or its `name`.
    let is_placed = !query.row.is_empty() || !query.heading.is_empty();
    if named.len() == 1 && !is_placed && !query.name.is_empty() {
        return Ok(Some(named[0].clone()));
    }
    let mut fitting = in_place(session, query, named).await?;
    if query.name.is_empty() && query.row.is_empty() {
        fitting.retain(|(_, it)| it.hints == query.hints && it.field_name == query.field_name);
    }
    Ok(query.tell_apart(fitting))
}

/// Those of the elements that are in the query's row and under its heading.
pub(super) async fn in_place(
    session: &Session,
    query: &ElementQuery,
    mut elements: Vec<&Element>,
) -> Result<Vec<(Element, ElementDescriptor)>> {
    elements.retain(|element| query.may_be_in_place(element));
    if elements.len() > MAX_NAMESAKES {
        return Err(too_many(query, &format!("over {MAX_NAMESAKES} elements could be it")));
    }
    let mut fitting = Vec::new();
    for element in elements {
        let descriptor = session.describe(&Target::Id(element.id.clone())).await.ok();
        let descriptor = descriptor.filter(|descriptor| query.is_in_place(descriptor));
        fitting.extend(descriptor.map(|descriptor| (element.clone(), descriptor)));
    }
    Ok(fitting)
}

fn too_many(query: &ElementQuery, cause: &str) -> Error {
    let message = format!(
        "{query} cannot be told from others, since {cause}; search or filter the list first"
    );
    Error::new(ErrorKind::ActionFailed, message)
}

pub(super) fn not_found(query: &ElementQuery) -> Error {
    let advice = "check the page, or record the step anew";
    let message = format!("{query} is not on the page, or several fit; {advice}");
    Error::new(ErrorKind::ElementNotFound, message)
}
