//! Requests as an HTTP Archive, version 1.2.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Exchange;

pub(super) fn har_of(exchanges: &[Exchange]) -> Value {
    let creator = json!({"name": "webtiller", "version": env!("CARGO_PKG_VERSION")});
    let entries = Value::from_iter(exchanges.iter().map(entry_of));
    json!({"log": {"version": "1.2", "creator": creator, "entries": entries}})
}

fn entry_of(it: &Exchange) -> Value {
    let header =
        |headers: &BTreeMap<_, String>, name: &str| headers.get(name).cloned().unwrap_or_default();
    let query = it.url.split_once('?').unwrap_or_default().1;
    let parameters = url::form_urlencoded::parse(query.as_bytes());
    let mut request = json!({
        "method": it.method,
        "url": it.url,
        "httpVersion": it.protocol,
        "cookies": [],
        "headers": pairs(&it.request_headers),
        "queryString": pairs(parameters),
        "headersSize": -1,
        "bodySize": it.request_body.as_ref().map_or(0, String::len),
    });
    if let Some(text) = &it.request_body {
        request["postData"] =
            json!({"mimeType": header(&it.request_headers, "content-type"), "text": text});
    }
    let mut content =
        json!({"size": it.size, "mimeType": header(&it.response_headers, "content-type")});
    if let Some(text) = &it.response_body {
        (content["size"], content["text"]) = (json!(text.len()), json!(text));
    }
    let response = json!({
        "status": it.status.unwrap_or(0),
        "statusText": it.error.as_deref().unwrap_or_default(),
        "httpVersion": it.protocol,
        "cookies": [],
        "headers": pairs(&it.response_headers),
        "content": content,
        "redirectURL": header(&it.response_headers, "location"),
        "headersSize": -1,
        "bodySize": -1,
    });
    let wait = it.timing.answered.or(it.timing.ended).unwrap_or_default();
    let time = it.timing.ended.unwrap_or_default().max(wait);
    let second = mail_parser::DateTime::from_timestamp(it.started_at as i64).to_rfc3339();
    let started =
        format!("{}.{:03}Z", second.trim_end_matches('Z'), (it.started_at.fract() * 1e3) as u32);
    json!({
        "startedDateTime": started,
        "time": time,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": wait, "receive": time - wait},
        "_resourceType": it.kind,
    })
}

fn pairs<T: serde::Serialize>(all: impl IntoIterator<Item = (T, T)>) -> Value {
    all.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}
