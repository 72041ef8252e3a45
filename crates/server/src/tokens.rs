//! What stands for the key in an address. Each token opens one thing, and expires.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use crate::App;
use crate::access::{Scope, is_same};

const ALL_SESSIONS: &str = "all";

fn seconds_in(time: Duration) -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    now.saturating_add(time).as_secs()
}

impl App {
    fn signed(&self, subject: &str, expiry: u64) -> String {
        let digest = Sha256::new()
            .chain_update(Sha256::digest(subject))
            .chain_update(expiry.to_be_bytes())
            .chain_update(Sha256::digest(&self.config.key))
            .finalize();
        format!("{expiry}.{digest:.32x}")
    }

    /// The subject is a session's id, or the path of a file.
    pub(crate) fn token_for(&self, subject: &str) -> String {
        self.signed(subject, seconds_in(self.config.token_lifetime))
    }

    pub(crate) fn is_token_for(&self, subject: &str, token: &str) -> bool {
        let expiry = token.split('.').next().and_then(|seconds| seconds.parse().ok());
        expiry.is_some_and(|expiry| {
            expiry >= seconds_in(Duration::ZERO) && is_same(token, &self.signed(subject, expiry))
        })
    }

    /// Opens the viewer and the log socket, for one session or for all, and no other route.
    pub(crate) fn viewer_token(&self, session_id: Option<&str>) -> String {
        let scope = session_id.unwrap_or(ALL_SESSIONS);
        format!("{scope}.{}", self.token_for(scope))
    }

    pub(crate) fn scope_of_viewer(&self, token: &str) -> Option<Scope> {
        let (scope, rest) = token.split_once('.')?;
        let session_id = (scope != ALL_SESSIONS).then(|| scope.to_owned());
        self.is_token_for(scope, rest).then_some(Scope(session_id))
    }

    pub(crate) fn viewer_url(&self, host: &str, session_id: Option<&str>) -> String {
        let origin = self.config.transport.origin(host);
        format!("{origin}/viewer?token={}", self.viewer_token(session_id))
    }
}
