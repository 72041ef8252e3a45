//! Finds what an element has become, and what is in its way.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use webtiller_browser::Identity;

use super::query::{ElementQuery, kind_of};
use crate::text::{folded, pattern};
use crate::{Decider, Element, Observation, Result, Session, Status};

/// How close in meaning a new name must be, and how close if the element has also kept its place.
#[cfg(feature = "embedded")]
const SAME_ANYWHERE: f64 = 0.8;
#[cfg(feature = "embedded")]
const SAME_IN_PLACE: f64 = 0.6;
const MAX_RIVALS: usize = 40;
/// In order of preference. The first two groups serve only for a question of consent.
const DECLINING: &str =
    "reject all,reject,decline,deny,necessary only,only necessary,essential only,only essential";
const ACCEPTING: &str = "accept all,accept,accept cookies,accept all cookies,allow all,allow,i agree,agree,ok,got it,i understand";
const CLOSING: &str = "close,dismiss,×,✕,x,no thanks,not now,maybe later,skip";

fn speaks_of_consent(text: &str) -> bool {
    static CONSENT: LazyLock<Regex> = LazyLock::new(|| {
        let source = r"(?i)\b(uses?|using|use of|accept|allow|manage|about) (\w+ )?cookies|^cookies?\b|cookie (policy|settings|preferences|notice|banner)|\bconsent\b";
        pattern(source)
    });
    CONSENT.is_match(text)
}

pub(super) fn is_about_consent(identity: &Identity) -> bool {
    let is_an_answer = [DECLINING, ACCEPTING, CLOSING]
        .iter()
        .any(|names| names.split(',').any(|name| name == folded(&identity.name)));
    is_an_answer
        && !identity.in_record
        && identity
            .lines
            .iter()
            .chain([&identity.heading, &identity.landmark])
            .any(|text| speaks_of_consent(text))
}

/// The button that puts away a banner or an advertisement. Nothing else is agreed to.
pub(super) fn way_past(page: &Observation) -> Option<&Element> {
    let is_of_a_record = |each: &Element| {
        !each.traits.in_dialog
            && ["/tr[", "/li[", "/article["].iter().any(|tag| each.xpath.contains(tag))
    };
    let usable = || {
        page.elements.iter().filter(|each| {
            !each.disabled && !each.covered && each.checked.is_none() && !is_of_a_record(each)
        })
    };
    let asks_consent = |each: &Element| {
        [&each.context, &each.traits.heading, &each.traits.landmark]
            .iter()
            .any(|text| speaks_of_consent(text))
    };
    let named = |names: &'static str, holds: &dyn Fn(&Element) -> bool| {
        names
            .split(',')
            .find_map(|name| usable().find(|each| folded(&each.name) == name && holds(each)))
    };
    let in_a_layer = |each: &Element| {
        page.modal
            || each.traits.in_dialog
            || asks_consent(each)
            || !each.traits.in_row && each.traits.zone == 0
    };
    named(DECLINING, &asks_consent)
        .or_else(|| named(CLOSING, &in_a_layer))
        .or_else(|| named(ACCEPTING, &asks_consent))
}

impl Session {
    /// The element that took the query's place under a new name, and who said so.
    pub(super) async fn successor(
        &self,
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
        let mut near: Vec<_> = of_its_kind()
            .filter(is_new)
            .filter(|_| !has_namesake || query.name.is_empty())
            .collect();
        near.sort_by_key(|each| each.traits.zone.abs());
        let candidates = self.in_place(query, near).await?;
        let is_field = matches!(kind_of(&query.role), "field" | "toggle");
        // A server knows a field by its `name`, whatever its label says.
        let same_field: Vec<_> = candidates
            .iter()
            .filter(|(_, each)| {
                is_field && !query.field_name.is_empty() && each.field_name == query.field_name
            })
            .collect();
        if let [(element, _)] = same_field.as_slice() {
            return Ok(Some((element.clone(), "its name attribute".to_owned())));
        }
        if candidates.is_empty() || query.name.is_empty() {
            return Ok(None);
        }

        let own = decider.or_else(|| self.0.given_decider.clone());
        let decider = own.map_or_else(crate::remote::thriftiest, Ok)?;
        #[cfg(feature = "embedded")]
        if decider.is_free()
            && let Some(element) = reworded(query, &candidates).await
        {
            return Ok(Some((element, decider.name().to_owned())));
        }
        if decider.is_free() && decider.second_opinion().is_none() {
            return Ok(None);
        }

        // The known controls are offered too, so that a look-alike among them draws the choice and is refused.
        let is_candidate =
            |element: &Element| candidates.iter().any(|(candidate, _)| candidate.id == element.id);
        let rivals = of_its_kind()
            .filter(|each| query.row.is_empty() && !is_candidate(each))
            .take(MAX_RIVALS);
        let mut offer = page.clone();
        offer.elements =
            candidates.iter().map(|(element, _)| element).chain(rivals).map(as_button).collect();
        (offer.more_above, offer.more_below) = (false, false);
        let name = query.name.replace(['{', '}'], "");
        let instruction = format!(
            "Click the control that does exactly what {name:?} did before it was renamed. If none does, nothing fits."
        );
        let decision = self
            .act(instruction)
            .decider(decider)
            .remotely()
            .observation(offer)
            .dry_run(true)
            .attempt()
            .await?;
        let chosen = decision
            .element
            .filter(|chosen| decision.status == Status::Proposed && is_candidate(chosen));
        Ok(chosen.map(|element| (element, decision.decider)))
    }
}

/// The only one of the candidates whose name means the same. Without its model, it finds none.
#[cfg(feature = "embedded")]
async fn reworded(query: &ElementQuery, candidates: &[(Element, Identity)]) -> Option<Element> {
    let names = candidates.iter().map(|(element, _)| element.name.clone()).collect();
    let sameness = crate::EmbeddedDecider::new().sameness(query.name.clone(), names).await.ok()?;
    let mut fitting = candidates.iter().zip(sameness).filter(|((_, now), sameness)| {
        let kept_its_place =
            now.xpath == query.xpath || !query.hints.is_empty() && now.hints == query.hints;
        *sameness >= if kept_its_place { SAME_IN_PLACE } else { SAME_ANYWHERE }
    });
    fitting.next().filter(|_| fitting.next().is_none()).map(|((element, _), _)| element.clone())
}

fn query_name_is(name: &str, element: &Element) -> bool {
    !name.is_empty() && folded(name) == folded(&element.name)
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
