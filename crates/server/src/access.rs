//! Who may ask: the key or a token, the way it came, and the Host and Origin.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::Host;

use crate::App;
use crate::error::Failure;

/// The sessions that a request may see. `None` is all of them.
#[derive(Clone)]
pub struct Scope(pub Option<String>);

impl Scope {
    pub fn require(&self, session_id: &str) -> Result<(), Failure> {
        if self.0.as_ref().is_none_or(|own| own == session_id) {
            Ok(())
        } else {
            Err(Failure::unknown("session"))
        }
    }
}

/// Digests hide the length too.
pub fn is_same(given: &str, wanted: &str) -> bool {
    Sha256::digest(given).ct_eq(&Sha256::digest(wanted)).into()
}

pub fn host_of(headers: &HeaderMap) -> &str {
    headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

impl App {
    /// A name that is not ours may be one that a web page has pointed here.
    fn answers_to(&self, authority: &str) -> bool {
        let name = authority
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(authority, |(name, _)| name);
        match Host::parse(name) {
            Ok(Host::Domain(name)) => {
                let proxy = self.config.transport.https_proxy().and_then(|url| url.host_str());
                name == "localhost"
                    || proxy == Some(&name)
                    || self
                        .config
                        .allowed_hosts
                        .iter()
                        .any(|allowed| allowed.eq_ignore_ascii_case(&name))
            }
            address => address.is_ok(),
        }
    }

    fn scope_of(&self, request: &Request) -> Option<Scope> {
        let bearer = request
            .headers()
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '));
        if bearer.is_some_and(|(scheme, key)| {
            scheme.eq_ignore_ascii_case("bearer") && is_same(key, &self.config.key)
        }) {
            return Some(Scope(None));
        }
        // Neither a page, a link nor a socket can be opened with a header.
        let Query(mut query) =
            Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok()?;
        let (token, path) = (query.remove("token")?, request.uri().path());
        match path.split('/').collect::<Vec<_>>()[..] {
            // Notte's npm client sends the key itself, and knows no other way.
            ["", "agents", _, "debug", "logs"] if is_same(&token, &self.config.key) => {
                Some(Scope(None))
            }
            ["", "agents", _, "debug", "logs"] | ["", "viewer", ..] => self.scope_of_viewer(&token),
            ["", "sessions", id, "files", _] if request.method() == Method::GET => {
                self.is_token_for(path, &token).then(|| Scope(Some(id.to_owned())))
            }
            _ => None,
        }
    }
}

pub async fn admit(
    State(app): State<Arc<App>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let host = host_of(request.headers());
    if !app.answers_to(host) {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "the server does not answer to that Host; start it with --allow-host",
        ));
    }
    let origin =
        request.headers().get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
    if origin.is_some_and(|origin| {
        origin != app.config.transport.origin(host)
            && origin.split_once("://").is_none_or(|(_, authority)| authority != host)
    }) {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "pages of other origins may not call the server; call it from a program",
        ));
    }
    if request.uri().path() != "/health" {
        if let Some(fault) = app.config.transport.fault_of(request.headers()) {
            return Err(Failure::new(StatusCode::FORBIDDEN, fault));
        }
        let refusal = || {
            Failure::new(
                StatusCode::UNAUTHORIZED,
                "the key is missing or wrong, or the token has expired; send Authorization: Bearer KEY, or get a new address",
            )
        };
        let scope = match app.scope_of(&request) {
            None if request.uri().path() == "/viewer" => {
                return Ok((StatusCode::UNAUTHORIZED, crate::viewer::page().await).into_response());
            }
            scope => scope.ok_or_else(refusal)?,
        };
        request.extensions_mut().insert(scope);
    }
    Ok(next.run(request).await)
}
