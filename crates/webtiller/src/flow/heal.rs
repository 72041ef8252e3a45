//! Finds what an element has become.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use webtiller_core::placeholder::Variables;
use webtiller_core::text::normalize;
use webtiller_grounding::matching::kind_of;

use super::locate::in_place;
use crate::{
    Act, AgentRun, ChatModel, Decider, Element, ElementQuery, Observation, Result, Session, Status,
    deciders,
};

const MAX_RIVALS: usize = 40;

/// Has an agent carry out a task in place of a step. Agents are above flows, so it is handed in.
pub(crate) type Healer =
    fn(&Session, String, Variables, Arc<dyn ChatModel>) -> BoxFuture<'_, Result<AgentRun>>;

/// The element that took the query's place under a new name, and who said so.
pub(super) async fn successor(
    session: &Session,
    query: &ElementQuery,
    page: &Observation,
    decider: Option<Arc<dyn Decider>>,
) -> Result<Option<(Element, String)>> {
    let of_its_kind =
        || page.elements.iter().filter(|each| kind_of(&each.role) == kind_of(&query.role));
    let is_new = |each: &&Element| {
        !each.disabled
            && !query.has_name_of(&each.role, &each.name)
            && !query.beside.split(" | ").any(|name| query_name_is(name, each))
    };
    // An element that keeps its name in other rows has not been renamed: its record is gone.
    let has_namesake = of_its_kind().any(|each| query.has_name_of(&each.role, &each.name));
    let mut near: Vec<_> =
        of_its_kind().filter(is_new).filter(|_| !has_namesake || query.name.is_empty()).collect();
    near.sort_by_key(|each| each.traits.zone.abs());
    let candidates = in_place(session, query, near).await?;
    let is_field = matches!(kind_of(&query.role), "field" | "toggle");
    // A server knows a field by its `name`, whatever its label says.
    let is_named = is_field && !query.field_name.is_empty();
    let same_field =
        candidates.iter().filter(|(_, it)| is_named && it.field_name == query.field_name);
    if let [(element, _)] = Vec::from_iter(same_field).as_slice() {
        return Ok(Some((element.clone(), "its name attribute".to_owned())));
    }
    if candidates.is_empty() || query.name.is_empty() {
        return Ok(None);
    }

    let own = decider.or_else(|| session.given_decider());
    let Some(decider) = own.map_or_else(deciders::healing_decider, |own| Ok(Some(own)))? else {
        return Ok(None);
    };
    #[cfg(feature = "embedded")]
    if let Some(embedded) = decider.embedded() {
        let (query, seen) =
            (query.clone(), Vec::from_iter(candidates.iter().map(|it| it.1.clone())));
        // Without its model, it finds none.
        let found = embedded.run_blocking(move |encoder| query.reworded(&seen, encoder)).await;
        let found =
            found.ok().flatten().map(|at| (candidates[at].0.clone(), embedded.name().to_owned()));
        if found.is_some() || decider.second_opinion().is_none() {
            return Ok(found);
        }
    }
    let decider = decider.second_opinion().unwrap_or(decider);

    // The known controls are offered too, so that a look-alike among them draws the choice and is refused.
    let is_candidate =
        |element: &Element| candidates.iter().any(|(candidate, _)| candidate.id == element.id);
    let rivals =
        of_its_kind().filter(|each| query.row.is_empty() && !is_candidate(each)).take(MAX_RIVALS);
    let mut offer = page.clone();
    offer.elements =
        candidates.iter().map(|(element, _)| element).chain(rivals).map(as_button).collect();
    (offer.more_above, offer.more_below) = (false, false);
    let name = query.name.replace(['{', '}'], "");
    let instruction = format!(
        "Click the control that does exactly what {name:?} did before it was renamed. If none does, nothing fits."
    );
    let act = Act::new(session, instruction).decider(decider).observation(offer).dry_run(true);
    let decision = act.attempt().await?;
    let chosen = decision
        .element
        .filter(|chosen| decision.status == Status::Proposed && is_candidate(chosen));
    Ok(chosen.map(|element| (element, decision.decider)))
}

fn query_name_is(name: &str, element: &Element) -> bool {
    !name.is_empty() && normalize(name) == normalize(&element.name)
}

/// So that one question serves for every kind of control.
fn as_button(element: &Element) -> Element {
    let mut button = element.clone();
    (button.role, button.options, button.checked, button.disabled) =
        ("button".to_owned(), None, None, false);
    (button.traits.editable, button.traits.zone) = (false, 0);
    button.traits.input_type.clear();
    button
}
