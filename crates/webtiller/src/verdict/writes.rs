//! Tells an action's own requests from the analytics, polling and searches around them.

use url::Url;
use webtiller_browser::Sender;

use super::Expectation;
use crate::site::site_of;
use crate::{Effect, Request};

/// These name a path's first or last part. Servers are written in English, whatever they serve.
const TELEMETRY: &str = "analytics beacon collect heartbeat ingest metrics ping rum telemetry";
/// An application's own records may be called so too.
const MAYBE_TELEMETRY: &str = "e event events log logs stats t track tracking";
const LOOKUPS: &str =
    "autocomplete find lookup preview query search suggest suggestions typeahead validate";
/// Beside another request, these only lead up to it or follow it.
const ASIDES: &str = "autosave csrf draft filter list refresh token";

fn segments(request: &Request) -> Vec<String> {
    let path = Url::parse(&request.url).map(|url| url.path().to_lowercase()).unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty()).map(str::to_owned).collect()
}

fn names_a_record(request: &Request) -> bool {
    segments(request).iter().any(|segment| segment.starts_with(|each: char| each.is_ascii_digit()))
}

fn ends_in(request: &Request, names: &str) -> bool {
    let segments = segments(request);
    let last = segments.last().and_then(|last| last.split('.').next());
    request.method == "POST" && names.split(' ').any(|name| Some(name) == last)
}

fn is_named_as_telemetry(request: &Request) -> bool {
    let is_under_it = segments(request)
        .first()
        .is_some_and(|first| TELEMETRY.split(' ').any(|name| name == first));
    let is_named_so = ends_in(request, TELEMETRY)
        || ends_in(request, MAYBE_TELEMETRY)
        || is_under_it && request.method == "POST";
    is_named_so && !names_a_record(request)
}

/// One that carries the typed values to the site itself may be what stores them, whatever its name.
fn is_telemetry(request: &Request, effect: &Effect) -> bool {
    let traits = &request.traits;
    match traits.sender {
        Sender::Form => false,
        Sender::Beacon if !traits.carries_input => true,
        _ => {
            is_named_as_telemetry(request)
                && !(traits.carries_input && is_same_site(request, effect))
        }
    }
}

/// It only reads, though it is a POST.
pub(crate) fn is_lookup(request: &Request) -> bool {
    request.traits.is_query || ends_in(request, LOOKUPS) && request.status != Some(201)
}

pub(crate) fn is_redirect(request: &Request) -> bool {
    request.status.is_some_and(|status| (300..400).contains(&status))
}

fn is_same_site(request: &Request, effect: &Effect) -> bool {
    let site = |url: &str| Url::parse(url).ok().as_ref().and_then(site_of);
    site(&request.url) == site(&effect.signs.url_before)
}

/// The lower, the likelier it is to be what the action was for. `None` is not the action's at all.
fn rank(request: &Request, effect: &Effect) -> Option<u8> {
    let traits = &request.traits;
    Some(match traits.sender {
        Sender::Form => 0,
        _ if is_telemetry(request, effect) => return None,
        Sender::Background | Sender::Beacon if !traits.carries_input => return None,
        Sender::Background | Sender::Beacon => 6,
        _ if is_lookup(request) || ends_in(request, ASIDES) || is_named_as_telemetry(request) => 5,
        Sender::Script => {
            1 + 2 * u8::from(!traits.carries_input) + u8::from(!is_same_site(request, effect))
        }
    })
}

/// The requests on which the verdict rests.
pub(super) fn own<'a>(effect: &'a Effect, expected: Option<&Expectation>) -> Vec<&'a Request> {
    let recorded = expected.and_then(|expected| expected.requests.as_deref());
    let is_recorded =
        |request: &Request| recorded.into_iter().flatten().any(|each| each.is_like(request));
    let ranked = effect.requests.iter().filter_map(|request| {
        let rank = rank(request, effect)?;
        match recorded {
            None => Some((request, rank)),
            Some(_) if is_recorded(request) && rank < 6 => {
                Some((request, u8::from(request.traits.is_query)))
            }
            Some(_) if is_recorded(request) => Some((request, rank)),
            // One that the recording did not make counts only if it plainly sends the form.
            Some(_) => (rank <= 1).then_some((request, 0)),
        }
    });
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.iter().map(|(_, rank)| *rank).min();
    let likeliest = ranked.into_iter().filter(|(_, rank)| Some(*rank) == best);
    let all: Vec<_> = likeliest.map(|(request, _)| request).collect();
    // A request that was refused and made again, as after renewing a token, counts by its last answer.
    let counts = |index: &usize| {
        let (earlier, request, later) = (&all[..*index], all[*index], &all[index + 1..]);
        let is_repeated = later
            .iter()
            .any(|later| (&later.method, &later.url) == (&request.method, &request.url));
        let is_harmless = matches!(request.status, Some(401 | 419 | 429)) || is_lookup(request);
        // One address may serve both the save and the reading that follows it.
        let follows_the_save = !request.traits.carries_input
            && earlier.iter().any(|save| save.traits.carries_input && save.url == request.url);
        !(is_repeated && is_harmless || follows_the_save && request.url.ends_with("graphql"))
    };
    (0..all.len()).filter(counts).map(|index| all[index]).collect()
}

/// Whether the action surely made it, and it was surely meant to change something.
pub(super) fn is_deliberate(request: &Request, effect: &Effect) -> bool {
    // A tracker's request is often blocked, or cut off as the page is left.
    let is_lost =
        request.status.is_none() && (effect.signs.new_document || !is_same_site(request, effect));
    match rank(request, effect) {
        Some(0..=2) => true,
        Some(3 | 4) => !is_lost,
        Some(5) => !is_lookup(request),
        _ => false,
    }
}

/// Whether a request that was not expected could have stored the values all the same.
pub(super) fn may_be_a_save(request: &Request) -> bool {
    let is_an_aside = is_named_as_telemetry(request)
        || request.traits.sender == Sender::Beacon && !request.traits.carries_input
        || is_lookup(request)
        || ends_in(request, ASIDES);
    !is_an_aside && (request.traits.sender == Sender::Script || request.traits.carries_input)
}

/// Whether the action changed something else, beside the requests that were refused.
pub(super) fn is_another_accepted(effect: &Effect, refused: &[&Request]) -> bool {
    effect.requests.iter().any(|request| {
        let is_a_change =
            request.method != "POST" || request.status == Some(201) || names_a_record(request);
        matches!(rank(request, effect), Some(0..=4))
            && refused.iter().all(|own| own.traits.id != request.traits.id)
            && !matches!(request.status, Some(400..500))
            && (request.traits.carries_input || is_a_change && is_same_site(request, effect))
    })
}
