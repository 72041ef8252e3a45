//! Keeps secrets and a model's scripts apart, since a script can re-encode what a mask looks for.

use std::collections::HashSet;

use parking_lot::Mutex;

use super::refused;
use crate::Result;
use crate::site::{parse_site_url, site_of};

/// Both sets hold sites rather than origins, because cookies reach across a site's origins.
#[derive(Default)]
pub(crate) struct Exposure {
    given_secrets: Mutex<HashSet<String>>,
    /// Where a script may have left a listener behind.
    scripted: Mutex<HashSet<String>>,
}

fn site(origin: &str) -> String {
    parse_site_url(origin).as_ref().and_then(site_of).unwrap_or_else(|| origin.to_owned())
}

impl Exposure {
    /// Notes that a secret is about to be typed there, unless a script could be listening.
    pub fn admit_secret(&self, origin: &str) -> Result<()> {
        if self.scripted.lock().contains(&site(origin)) {
            return Err(refused(
                "a model's script has run on this site, and could read a secret as it is typed; close any other tab, and reload the page",
            ));
        }
        self.given_secrets.lock().insert(site(origin));
        Ok(())
    }

    /// Notes that these show a secret, as they may after a saved login.
    pub fn shown(&self, origins: &[String]) {
        self.given_secrets.lock().extend(origins.iter().map(|origin| site(origin)));
    }

    pub fn has_secret(&self, origins: &[String]) -> bool {
        origins.iter().any(|origin| self.given_secrets.lock().contains(&site(origin)))
    }

    pub fn scripted(&self, origins: Vec<String>) {
        self.scripted.lock().extend(origins.iter().map(|origin| site(origin)));
    }

    /// No document that a script ran in is left.
    pub fn forget_scripts(&self) {
        self.scripted.lock().clear();
    }
}
