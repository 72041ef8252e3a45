//! Requests that are paused on their way out: for the domain policy, credentials and a proxy's login.

use serde_json::{Value, json};

use super::routes::Route;
use super::{Activity, TabState, Tabs};
use crate::Options;
use crate::protocol::{Channel, Reply, Text};

/// Pausing costs a round trip, so it is asked only for the requests that need it.
pub(crate) fn enable(channel: &Channel, options: &Options, pauses_all: bool) -> Option<Reply> {
    let has_credentials = !options.credential_headers.is_empty();
    if options.domains.restricts() || has_credentials || pauses_all {
        // A service worker's requests would not be paused.
        channel.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
    }
    let logs_in = options.proxy.as_ref().is_some_and(|proxy| proxy.username.is_some());
    let wanted = match logs_in || has_credentials || pauses_all {
        true => json!({"handleAuthRequests": logs_in}),
        false if options.domains.restricts() => json!({"patterns": [{"resourceType": "Document"}]}),
        false => return None,
    };
    Some(channel.call("Fetch.enable", wanted))
}

pub(super) fn may_write(paused: &Value) -> bool {
    let request = &paused["request"];
    !matches!(request.text("method"), "GET" | "HEAD" | "OPTIONS")
        && !super::requests::is_graphql_query(request.text("postData"))
}

/// An aborted navigation leaves the present page as it is, where a blocked one would not.
pub(super) fn abort(channel: &Channel, paused: &Value) {
    channel.tell(
        "Fetch.failRequest",
        json!({"requestId": paused["requestId"], "errorReason": "Aborted"}),
    );
}

impl Tabs {
    pub(super) fn vet_request(
        &self,
        tab: &TabState,
        activity: &mut Activity,
        is_scripted: bool,
        routes: &[Route],
        channel: &Channel,
        params: &Value,
    ) {
        let (id, request) = (&params["requestId"], &params["request"]);
        if tab.blank {
            let headers = json!([{"name": "Content-Type", "value": "text/html"}]);
            return channel.tell("Fetch.fulfillRequest", json!({"requestId": id, "responseCode": 200, "responseHeaders": headers, "body": ""}));
        }
        let is_document = params["resourceType"] == "Document";
        let checked =
            (is_document || is_scripted).then(|| self.options.domains.check(request.text("url")));
        let Some(Err(refusal)) = checked else {
            if let Some(route) = routes.iter().rfind(|route| route.takes(request)) {
                return route.serve(channel, params);
            }
            let mut resumed = json!({"requestId": id});
            if let Some(headers) = self.with_credentials(request) {
                resumed["headers"] = headers;
            }
            return channel.tell("Fetch.continueRequest", resumed);
        };
        abort(channel, params);
        if is_document && params.text("frameId") == tab.id {
            activity.failure = Some(refusal);
            if tab.opener.is_some() && !tab.has_navigated {
                self.root.tell("Target.closeTarget", json!({"targetId": tab.id}));
            }
        }
    }

    /// All of the request's headers, if it gets ours. Each hop of a redirect is paused anew.
    fn with_credentials(&self, request: &Value) -> Option<Value> {
        let (ours, guard) = (&self.options.credential_headers, self.options.guard.as_ref()?);
        if ours.is_empty() || !guard.may_receive_credentials(request.text("url")) {
            return None;
        }
        let is_replaced = |name: &str| ours.keys().any(|own| own.eq_ignore_ascii_case(name));
        let kept = request["headers"].as_object()?.iter().filter(|(name, _)| !is_replaced(name));
        let kept = kept.map(|(name, value)| json!({"name": name, "value": value}));
        let added = ours.iter().map(|(name, value)| json!({"name": name, "value": value}));
        Some(kept.chain(added).collect())
    }

    pub(super) fn authenticate(&self, channel: &Channel, params: &Value) {
        // The proxy's password is not for a site that asks for one.
        let is_the_proxy = params["authChallenge"]["source"] == "Proxy";
        let answer = match self.options.proxy.as_ref().filter(|_| is_the_proxy) {
            Some(proxy) => json!({
                "response": "ProvideCredentials",
                "username": proxy.username,
                "password": proxy.password.as_deref().unwrap_or_default(),
            }),
            None => json!({"response": "CancelAuth"}),
        };
        channel.tell(
            "Fetch.continueWithAuth",
            json!({"requestId": params["requestId"], "authChallengeResponse": answer}),
        );
    }
}
