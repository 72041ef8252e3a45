//! Who may ask: the key, the viewer's tokens, and the Host and Origin.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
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
fn is_same(given: &str, wanted: &str) -> bool {
    Sha256::digest(given).ct_eq(&Sha256::digest(wanted)).into()
}

pub fn host_of(headers: &HeaderMap) -> &str {
    headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default()
}

impl App {
    /// Opens the viewer and the log socket, for one session or for all, and no other route.
    pub(crate) fn token(&self, session_id: Option<&str>) -> String {
        let scope = session_id.unwrap_or("all");
        let digest = Sha256::new()
            .chain_update(scope)
            .chain_update([0])
            .chain_update(Sha256::digest(&self.config.key))
            .finalize();
        format!("{scope}.{digest:.32x}")
    }

    pub(crate) fn viewer_url(&self, host: &str, session_id: Option<&str>) -> String {
        format!("http://{host}/viewer?token={}", self.token(session_id))
    }

    /// A name that is not ours may be one that a web page has pointed here.
    fn answers_to(&self, authority: &str) -> bool {
        let name = authority
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(authority, |(name, _)| name);
        match Host::parse(name) {
            Ok(Host::Domain(name)) => {
                name == "localhost"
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
        // Neither a page nor a socket can be opened with a header.
        let path = request.uri().path();
        let is_log_socket =
            matches!(path.split('/').collect::<Vec<_>>()[..], ["", "agents", _, "debug", "logs"]);
        let Query(mut query) =
            Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok()?;
        let token = query
            .remove("token")
            .filter(|_| is_log_socket || path == "/viewer" || path.starts_with("/viewer/"))?;
        if is_log_socket && is_same(&token, &self.config.key) {
            return Some(Scope(None));
        }
        let session_id = token.split('.').next().filter(|scope| *scope != "all");
        is_same(&token, &self.token(session_id)).then(|| Scope(session_id.map(str::to_owned)))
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
        origin.split_once("://").is_none_or(|(_, authority)| authority != host)
    }) {
        return Err(Failure::new(
            StatusCode::FORBIDDEN,
            "pages of other origins may not call the server; call it from a program",
        ));
    }
    if request.uri().path() != "/health" {
        let refusal = || {
            Failure::new(
                StatusCode::UNAUTHORIZED,
                "the key is missing or wrong; send Authorization: Bearer KEY",
            )
        };
        let scope = app.scope_of(&request).ok_or_else(refusal)?;
        request.extensions_mut().insert(scope);
    }
    Ok(next.run(request).await)
}
