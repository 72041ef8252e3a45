//! The sites that the caller has named or opened, which alone get a secret that is bound to none.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use url::Url;
use webtiller_browser::DomainPolicy;

use crate::site::{is_secure, parse_site_url, site_of};

#[derive(Default)]
pub(crate) struct CallersSites {
    allowed: DomainPolicy,
    named: Sites,
    /// Where the caller's own steps have led, as a link to a single sign-on does.
    reached: Sites,
    /// A model has acted since the caller last opened an address.
    is_steered: AtomicBool,
}

/// Each with whether it has only been known over TLS, and so must not be reached without.
#[derive(Default)]
struct Sites(Mutex<HashMap<String, bool>>);

impl Sites {
    fn add(&self, url: &Url) {
        *self.0.lock().entry(key(url)).or_insert(true) &= is_secure(url);
    }

    fn has(&self, url: &Url) -> bool {
        self.0.lock().get(&key(url)).is_some_and(|needs_tls| is_secure(url) || !needs_tls)
    }
}

/// All local files are one site.
fn key(url: &Url) -> String {
    site_of(url).unwrap_or_else(|| url.scheme().to_owned())
}

impl CallersSites {
    pub fn new(allowed: DomainPolicy) -> Self {
        Self { allowed, ..Self::default() }
    }

    pub fn name(&self, address: &str) {
        parse_site_url(address).iter().for_each(|url| self.named.add(url));
    }

    /// Addresses such as `https://example.com/a` and `example.com`, but not those of mail.
    pub fn name_those_in(&self, text: &str) {
        let words =
            text.split(|each: char| each.is_whitespace() || "\"'“”‘’`<>()[],;".contains(each));
        for word in words.map(|word| word.trim_end_matches(['.', '!', '?', ':'])) {
            let Some(url) = parse_site_url(word).filter(|url| site_of(url).is_some()) else {
                continue;
            };
            let host = url.domain().unwrap_or_default();
            let is_a_domain = psl::domain(host.as_bytes()).is_some_and(|it| it.suffix().is_known());
            let has_port = url.port().is_some() && word.to_lowercase().starts_with(url.authority());
            if url.username().is_empty() && (is_a_domain || has_port || word.contains("://")) {
                self.named.add(&url);
            }
        }
    }

    pub fn open(&self, address: &str) {
        self.name(address);
        self.is_steered.store(false, Ordering::Relaxed);
    }

    pub fn reach(&self, address: &str) {
        Url::parse(address).iter().for_each(|url| self.reached.add(url));
    }

    /// Notes the page that an action begins on. A redirect may have come long after the last one.
    pub fn begin_action(&self, address: &str, is_a_models: bool) {
        if !self.is_steered.fetch_or(is_a_models, Ordering::Relaxed) {
            self.reach(address);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.named.0.lock().is_empty()
    }

    pub fn is_named(&self, address: &str) -> bool {
        let is_allowed = |url: &Url| self.allowed.names(address, is_secure(url));
        Url::parse(address).is_ok_and(|url| self.named.has(&url) || is_allowed(&url))
    }

    pub fn is_named_or_reached(&self, address: &str) -> bool {
        self.is_named(address) || Url::parse(address).is_ok_and(|url| self.reached.has(&url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_names_the_sites_whose_addresses_it_has() {
        let sites = CallersSites::default();
        sites.name_those_in(
            "Log in at (shop.example.com), pay 12.50 on http://pay.test/a. Tell ada@example.org at localhost:3000 by 10:30.",
        );
        for (origin, is_named) in [
            ("https://login.example.com", true),
            ("http://shop.example.com", false),
            ("http://pay.test", true),
            ("http://localhost:3000", true),
            ("https://example.org", false),
            ("https://12.0.0.50", false),
            ("https://0.0.0.10:30", false),
            ("https://log", false),
            ("null", false),
        ] {
            assert_eq!(sites.is_named(origin), is_named, "{origin}");
        }
    }

    #[test]
    fn allowing_all_sites_names_none() {
        let allowed = ["https://*".to_owned(), "pay.test/checkout".to_owned()];
        let sites = CallersSites::new(DomainPolicy::new(Some(&allowed), &[]).expect("patterns"));
        assert_eq!(
            ["https://pay.test", "https://other.test"].map(|it| sites.is_named(it)),
            [true, false]
        );
    }
}
