//! Requests with their answers, from the protocol's events.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;
use webtiller_core::text::clipped;
use webtiller_core::{Mask, Redact};

use super::{Diagnostics, push};
use crate::protocol::{Channel, Text};

const MAX_URL_CHARS: usize = 4000;
const MAX_HEADER_CHARS: usize = 2000;
const MAX_EARLY: usize = 100;
const CANCELLED: &str = "net::ERR_ABORTED";

/// A request and its answer. Each hop of a redirect is one.
#[derive(Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Exchange {
    /// Counts the session's requests, from 1.
    pub number: u64,
    pub method: String,
    pub url: String,
    /// Such as `document`, `fetch` or `script`.
    pub kind: String,
    /// `None` until it is answered.
    pub status: Option<u16>,
    /// Why it broke off, such as `net::ERR_CONNECTION_REFUSED`.
    pub error: Option<String>,
    /// In seconds since 1970.
    pub started_at: f64,
    pub timing: Timing,
    /// The bytes that were received.
    pub size: u64,
    pub protocol: String,
    /// By their names in lower case.
    pub request_headers: BTreeMap<String, String>,
    pub response_headers: BTreeMap<String, String>,
    /// Only when bodies are asked for, and only if it is text that the browser still has.
    pub request_body: Option<String>,
    pub response_body: Option<String>,
    #[serde(skip)]
    source: Option<(Channel, String)>,
    /// When it began, by the browser's steady clock.
    #[serde(skip)]
    clock: f64,
    /// It was made in the tab that is acted on, and by no polling.
    #[serde(skip)]
    pub(super) is_own: bool,
    #[serde(skip)]
    pub(super) is_a_read_of_the_site: bool,
}

/// In milliseconds since the request began.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timing {
    pub answered: Option<f64>,
    pub ended: Option<f64>,
}

impl Redact for Exchange {
    fn redact(&mut self, mask: &Mask) {
        let headers = self.request_headers.values_mut().chain(self.response_headers.values_mut());
        let bodies = self.request_body.iter_mut().chain(&mut self.response_body);
        headers
            .chain(bodies)
            .chain([&mut self.url, &mut self.method])
            .for_each(|it| mask.apply(it));
    }
}

impl fmt::Display for Exchange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = self.status.map(|status| status.to_string()).or(self.error.clone());
        let (number, url) = (self.number, clipped(&self.url, 200));
        write!(out, "#{number} {} {url} {}", self.method, outcome.as_deref().unwrap_or("pending"))
    }
}

impl Exchange {
    /// A page that cancels a request has no more need of it.
    pub fn has_failed(&self) -> bool {
        self.status.is_some_and(|status| status >= 400)
            || self.error.as_ref().is_some_and(|error| error != CANCELLED)
    }

    #[doc(hidden)]
    pub async fn fetch_bodies(&mut self) {
        let Some((channel, id)) = &self.source else { return };
        let sent = channel.call("Network.getRequestPostData", json!({"requestId": id}));
        let answer = channel.call("Network.getResponseBody", json!({"requestId": id}));
        let text_of = |reply: Value, name: &str| match reply["base64Encoded"] == true {
            true => String::from_utf8(BASE64_STANDARD.decode(reply.text(name)).ok()?).ok(),
            false => Some(reply.text(name).to_owned()),
        };
        if let Ok(sent) = sent.await {
            self.request_body = self.request_body.take().or(text_of(sent, "postData"));
        }
        self.response_body = answer.await.ok().and_then(|answer| text_of(answer, "body"));
    }

    fn since_its_start(&self, event: &Value) -> Option<f64> {
        Some(((event["timestamp"].as_f64()? - self.clock).max(0.0) * 1e4).round() / 10.0)
    }

    fn answer(&mut self, response: &Value, event: &Value) {
        self.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
        self.protocol = response.text("protocol").to_owned();
        self.timing.answered = self.since_its_start(event);
        add_headers(&mut self.response_headers, &response["headers"]);
    }
}

fn add_headers(known: &mut BTreeMap<String, String>, given: &Value) {
    for (name, value) in given.as_object().into_iter().flatten() {
        let value = clipped(value.as_str().unwrap_or_default(), MAX_HEADER_CHARS);
        known.insert(name.to_lowercase(), value);
    }
}

/// The host's last two labels, which a site's API shares and its trackers do not.
fn domain_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.host_str()?.rsplit('.').take(2).collect())
}

impl Diagnostics {
    pub(super) fn note_traffic(
        &mut self,
        channel: &Channel,
        method: &str,
        params: &Value,
        page: Option<&str>,
    ) {
        let id = params.text("requestId");
        let is_it = |it: &&mut Exchange| it.source.as_ref().is_some_and(|(_, own)| own == id);
        if method == "Network.dataReceived" {
            return;
        }
        match (method, self.exchanges.iter_mut().rev().find(is_it)) {
            ("Network.requestWillBeSent", earlier) => {
                if let Some(hop) = earlier {
                    hop.answer(&params["redirectResponse"], params);
                    (hop.timing.ended, hop.source) = (hop.timing.answered, None);
                }
                self.begin_exchange(channel, params, page);
            }
            ("Network.requestWillBeSentExtraInfo", Some(it)) if it.status.is_none() => {
                add_headers(&mut it.request_headers, &params["headers"]);
            }
            ("Network.requestWillBeSentExtraInfo", None) => {
                self.early_headers.truncate(MAX_EARLY);
                self.early_headers.push_front((id.to_owned(), params["headers"].clone()));
            }
            // It alone has the cookies, and may be of the hop before.
            ("Network.responseReceivedExtraInfo", Some(it)) => {
                let cookies = params["headers"].as_object().into_iter().flatten();
                let cookies = cookies.filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
                add_headers(
                    &mut it.response_headers,
                    &cookies.map(|(a, b)| (a.clone(), b.clone())).collect(),
                );
            }
            ("Network.responseReceived", Some(it)) => {
                it.answer(&params["response"], params);
                // A frame or a worker may have moved to a process of its own.
                it.source = Some((channel.clone(), id.to_owned()));
            }
            ("Network.loadingFinished" | "Network.loadingFailed", Some(it)) => {
                it.timing.ended = it.since_its_start(params);
                it.size = params["encodedDataLength"].as_f64().unwrap_or_default() as u64;
                it.error = params["errorText"].as_str().map(str::to_owned);
            }
            _ => {}
        }
    }

    fn begin_exchange(&mut self, channel: &Channel, params: &Value, page: Option<&str>) {
        let (id, request) = (params.text("requestId"), &params["request"]);
        let (url, kind) = (request.text("url"), params.text("type").to_lowercase());
        // Nobody asked for the icon, which most sites under development lack.
        if !url.starts_with("http") || kind == "other" && url.ends_with("/favicon.ico") {
            return;
        }
        let caller = params["initiator"]["stack"]["callFrames"][0].text("functionName");
        let is_incidental = caller == "webtillerIncidental";
        let is_of_the_site = || page.is_some_and(|page| domain_of(page) == domain_of(url));
        let is_a_read = matches!(&*kind, "xhr" | "fetch") && request["method"] == "GET";
        self.counts.1 += 1;
        let mut exchange = Exchange {
            number: self.counts.1,
            method: request.text("method").to_owned(),
            url: clipped(url, MAX_URL_CHARS),
            started_at: params["wallTime"].as_f64().unwrap_or_default(),
            clock: params["timestamp"].as_f64().unwrap_or_default(),
            request_body: request["postData"].as_str().map(str::to_owned),
            source: Some((channel.clone(), id.to_owned())),
            is_own: page.is_some() && (!is_incidental || self.has_loaded_a_page()),
            is_a_read_of_the_site: is_a_read && !is_incidental && is_of_the_site(),
            kind,
            ..Exchange::default()
        };
        add_headers(&mut exchange.request_headers, &request["headers"]);
        let early = self.early_headers.iter().position(|(own, _)| own == id);
        if let Some((_, headers)) = early.and_then(|at| self.early_headers.remove(at)) {
            add_headers(&mut exchange.request_headers, &headers);
        }
        push(&mut self.exchanges, exchange);
    }

    /// What a page requests as it loads is the doing of the action that opened it.
    fn has_loaded_a_page(&self) -> bool {
        self.exchanges_of_the_action().any(|it| it.kind == "document")
    }
}
