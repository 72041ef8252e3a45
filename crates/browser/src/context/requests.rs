//! Keeps the requests that may change something, with their answers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::effect::{Request, RequestTraits, Sender};
use crate::page::Entry;
use crate::protocol::Text;

/// A page that polls must not fill our memory, nor crowd out the action's own requests.
const MAX_REQUESTS: usize = 200;
const MAX_BACKGROUND: usize = 50;

/// `is_watched` is for a request of a tab that the action is in.
pub(super) fn track(
    requests: &mut Vec<Request>,
    entries: &mut [Entry],
    method: &str,
    params: &Value,
    is_watched: bool,
) {
    let id = params.text("requestId");
    let status = |status: &Value| status.as_u64().and_then(|status| u16::try_from(status).ok());
    let Some(request) = requests.iter_mut().find(|request| request.traits.id == id) else {
        if method == "Network.requestWillBeSent"
            && is_watched
            && let Some(request) = begun(params, entries)
        {
            let is_own = matches!(request.traits.sender, Sender::Form | Sender::Script);
            if requests.len() < if is_own { MAX_REQUESTS } else { MAX_BACKGROUND } {
                requests.push(request);
            }
        }
        return;
    };
    match method {
        "Network.requestWillBeSent" => {
            // After 307 and 308 the same request is made again, and has not been answered yet.
            let redirect = status(&params["redirectResponse"]["status"]);
            request.status = request.status.or(redirect.filter(|status| *status < 307));
        }
        // It alone has the status of an answer that the browser keeps from the page.
        "Network.responseReceivedExtraInfo" => {
            let status = status(&params["statusCode"]).filter(|code| !(300..400).contains(code));
            request.traits.final_status = request.traits.final_status.or(status);
            if !request.pending {
                request.status = request.status.or(status);
            }
        }
        "Network.responseReceived" => {
            request.traits.final_status = status(&params["response"]["status"]);
            request.status = request.status.or(request.traits.final_status);
            request.pending = false;
        }
        "Network.loadingFinished" | "Network.loadingFailed" => {
            request.status = request.status.or(request.traits.final_status);
            request.pending = false;
        }
        _ => {}
    }
}

fn begun(params: &Value, entries: &mut [Entry]) -> Option<Request> {
    let (request, method) = (&params["request"], params["request"].text("method"));
    if matches!(method, "GET" | "HEAD" | "OPTIONS") {
        return None;
    }
    // `hook.js` makes a request from a function whose name says why.
    let caller = params["initiator"]["stack"]["callFrames"][0].text("functionName");
    let sender = match (params.text("type"), caller) {
        ("Document", _) => Sender::Form,
        ("Ping", _) | (_, "webtillerBeacon") => Sender::Beacon,
        ("XHR" | "Fetch", "webtillerIncidental") => Sender::Background,
        ("XHR" | "Fetch", _) => Sender::Script,
        _ => return None,
    };
    let body = body_of(request);
    // A body with a file in it, or a long one, is not shown to us.
    let mut carries_input = body.is_empty() && request["hasPostData"] == true && {
        let mut headers = request["headers"].as_object().into_iter().flatten();
        headers.any(|(name, value)| {
            let kind = value.as_str().unwrap_or_default();
            name.eq_ignore_ascii_case("content-type")
                && (kind.contains("form") || kind.contains("json"))
        })
    };
    let spaced = body.replace('+', " ");
    let decoded = percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy();
    let spellings = [body.to_lowercase(), decoded.to_lowercase()];
    for entry in entries {
        if spellings.iter().any(|body| lower_case_holds(body, &entry.value)) {
            (entry.was_sent, carries_input) = (true, true);
        }
    }
    let url = request.text("url").split(['?', '#']).next().unwrap_or_default();
    Some(Request {
        method: method.to_owned(),
        url: url.chars().take(2000).collect(),
        status: None,
        pending: true,
        traits: RequestTraits {
            id: params.text("requestId").to_owned(),
            sender,
            carries_input,
            is_query: is_graphql_query(&body),
            ..RequestTraits::default()
        },
    })
}

fn body_of(request: &Value) -> String {
    let parts = request["postDataEntries"].as_array().into_iter().flatten();
    let bytes: Vec<u8> = parts
        .flat_map(|part| BASE64_STANDARD.decode(part.text("bytes")).unwrap_or_default())
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether the value's first line stands in the text as a whole, in JSON's spelling or its own.
pub(crate) fn holds(text: &str, value: &str) -> bool {
    lower_case_holds(&text.to_lowercase(), value)
}

fn lower_case_holds(text: &str, value: &str) -> bool {
    // A page may send it in another letter case.
    let value = value.to_lowercase();
    let line = value.trim().lines().next().unwrap_or_default();
    let escaped = Value::from(line).to_string();
    let is_whole = |spelling: &str| {
        text.match_indices(spelling).any(|(at, _)| {
            let (before, after) =
                (text[..at].chars().next_back(), text[at + spelling.len()..].chars().next());
            // A short value could be a part of anything, so it must be all of a field.
            let is_edge = |next: char| match line.len() {
                ..3 => "=&\"\r\n".contains(next),
                _ => !next.is_ascii_alphanumeric(),
            };
            [before, after].into_iter().flatten().all(is_edge)
        })
    };
    let escaped = &escaped[1..escaped.len() - 1];
    !line.is_empty() && (is_whole(line) || escaped != line && is_whole(escaped))
}

pub(super) fn is_graphql_query(body: &str) -> bool {
    let is_query = |operation: &Value| {
        let query = operation.text("query").trim_start();
        (query.starts_with("query") || query.starts_with('{')) && query.ends_with(['}', '\n'])
    };
    match serde_json::from_str(body) {
        Ok(Value::Array(batch)) => !batch.is_empty() && batch.iter().all(is_query),
        Ok(operation) => is_query(&operation),
        Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_value_is_found_only_as_a_whole() {
        assert!(holds("name=Ada King&x=1", "Ada King"));
        assert!(holds(r#"{"note":"say \"hi\"\nbye"}"#, "say \"hi\"\nbye"));
        assert!(holds("count=5", "5"));
        assert!(!holds(r#"{"width":5,"v":"1.5"}"#, "5"));
        assert!(!holds("event=Adam", "Ada"));
        assert!(!holds("anything", " "));
    }

    #[test]
    fn only_a_query_is_a_read() {
        assert!(is_graphql_query(r#"{"query":"query Q { a }"}"#));
        assert!(!is_graphql_query(r#"[{"query":"{ a }"},{"query":"mutation { b }"}]"#));
        assert!(!is_graphql_query(r#"{"query":"query results"}"#));
    }
}
