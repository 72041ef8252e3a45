//! What the pages logged and requested, without what would let a reader log in.

use std::sync::LazyLock;

use futures_util::future::join_all;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use webtiller_browser::has_pattern;
use webtiller_core::text::pattern;

use super::{ELEMENT_TIMEOUT, Session, on_page};
use crate::secrets::is_a_credential;
use crate::{ConsoleMessage, Error, Exchange, Result, Route};

const LEFT_OUT: &str = "LEFT-OUT";
/// Their values look like tokens, and are none.
const PLAIN_HEADERS: [&str; 6] =
    ["content-", "etag", "location", "referer", "origin", "access-control-"];

/// The name and the value of a password or a token: in a query or a form, in JSON, and in a multipart form.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\w.%\[\]-]*(?:passw(?:or)?d|pwd|secret|token|api[_-]?key)[\w%\[\]-]*";
    pattern(&format!(
        r#"(?i)((?:^|[?&#]){name}=)[^&#\s]+|("{name}"\s*:\s*")(?:[^"\\]|\\.)+|("{name}"\s*:\s*)(?:\d+|\[[^\]]*\])|(\\"{name}\\"\s*:\s*\\")[^"\\]+|(name="{name}"\r\n\r\n)[^\r]+"#
    ))
});

/// Which requests to give, and how much of each.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct RequestQuery {
    /// A part of the address, in which `*` stands for any text.
    pub pattern: Option<String>,
    /// Only those that broke off, or were answered with 400 or more.
    pub failed: bool,
    /// Only the one with this number, with its bodies.
    pub number: Option<u64>,
    #[schemars(extend("to" = "local http"))]
    pub bodies: bool,
    /// Keeps cookies, authorisation headers, and the fields that are named for a password or a token.
    #[schemars(extend("to" = "local"))]
    pub credentials: bool,
}

impl Session {
    /// The last 1,000 messages and uncaught errors of its pages, frames and workers.
    pub fn console(&self) -> Vec<ConsoleMessage> {
        let mut messages = self.output_mask().redacted(self.inner.context.console());
        messages.iter_mut().for_each(|it| it.text = blanked(&it.text));
        messages
    }

    /// Among the last 1,000.
    pub async fn requests(&self, query: &RequestQuery) -> Result<Vec<Exchange>> {
        let mut exchanges = self.inner.context.exchanges();
        // The pattern meets only masked text, or it could probe for a secret.
        let mask = self.callers_mask();
        exchanges.retain(|it| {
            query.number.is_none_or(|number| number == it.number)
                && (!query.failed || it.has_failed())
                && query
                    .pattern
                    .as_ref()
                    .is_none_or(|own| has_pattern(&blanked(&mask.redact(&it.url)), own))
        });
        if query.number.is_some() && exchanges.is_empty() {
            return Err(Error::invalid("no request has that number; list the requests"));
        }
        if query.bodies || query.number.is_some() {
            // A page that hangs gives none.
            let fetching = join_all(exchanges.iter_mut().map(Exchange::fetch_bodies));
            let _ = tokio::time::timeout(self.time_limit(ELEMENT_TIMEOUT), fetching).await;
        } else {
            exchanges.iter_mut().for_each(|it| it.request_body = None);
        }
        if !query.credentials {
            exchanges.iter_mut().for_each(leave_out_credentials);
        }
        Ok(self.output_mask().redacted(exchanges))
    }

    pub(crate) async fn set_viewport(
        &self,
        size: (u32, u32),
        is_mobile: bool,
        has_touch: bool,
    ) -> Result<()> {
        on_page!(self, "setting the viewport", ELEMENT_TIMEOUT, |page| page
            .set_viewport(size, is_mobile, has_touch))
    }

    /// Blocks or answers the requests that match, once the domain policy has let them pass.
    pub async fn route(&self, route: Route) -> Result<()> {
        on_page!(self, "route", ELEMENT_TIMEOUT, |page| page.route(route))
    }

    /// Removes the routes with that pattern, or else all.
    pub async fn unroute(&self, pattern: Option<&str>) -> Result<()> {
        on_page!(self, "unroute", ELEMENT_TIMEOUT, |page| page.unroute(pattern))
    }
}

pub(super) fn blanked(text: &str) -> String {
    CREDENTIAL.replace_all(text, format!("${{1}}${{2}}${{3}}${{4}}${{5}}{LEFT_OUT}")).into_owned()
}

fn leave_out_credentials(exchange: &mut Exchange) {
    for headers in [&mut exchange.request_headers, &mut exchange.response_headers] {
        headers.retain(|name, value| {
            PLAIN_HEADERS.iter().any(|it| name.starts_with(it))
                || name.starts_with(':')
                || !is_a_credential(name, value)
        });
        headers.values_mut().for_each(|value| *value = blanked(value));
    }
    let bodies = exchange.request_body.iter_mut().chain(&mut exchange.response_body);
    bodies.chain([&mut exchange.url]).for_each(|text| *text = blanked(text));
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_field_that_is_named_for_a_credential_loses_its_value() {
        for (text, wanted) in [
            ("user=ada&user%5Bpassword%5D=a%26b&x=1", "user=ada&user%5Bpassword%5D=_&x=1"),
            ("https://a.example/#access_token=abc", "https://a.example/#access_token=_"),
            (
                r#"{"newPassword": "a\"b", "name": "token"}"#,
                r#"{"newPassword": "_", "name": "token"}"#,
            ),
            (
                r#"{"pwd":12,"tokens":["a"],"in":"{\"pwd\":\"b\"}"}"#,
                r#"{"pwd":_,"tokens":_,"in":"{\"pwd\":\"_\"}"}"#,
            ),
            ("name=\"pwd\"\r\n\r\nabc\r\n--", "name=\"pwd\"\r\n\r\n_\r\n--"),
        ] {
            assert_eq!(super::blanked(text).replace(super::LEFT_OUT, "_"), wanted);
        }
    }
}
