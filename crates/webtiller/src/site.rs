//! Which frames a secret may be typed into.

use url::{Host, Url};
use webtiller_browser::DomainPolicy;

use crate::{Error, Result};

/// Reads an address as a person types it.
pub(crate) fn parse_site_url(text: &str) -> Option<Url> {
    Url::parse(&webtiller_browser::parse_url(text).ok()?).ok()
}

/// The registrable domain, by the public suffix list with its private part, so that two
/// `github.io` pages are two sites. A host that has none, such as an IP address, is its own site.
pub(crate) fn site_of(url: &Url) -> Option<String> {
    match url.host().filter(|_| matches!(url.scheme(), "http" | "https"))? {
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            Some(psl::domain_str(name).unwrap_or(name).to_owned())
        }
        address => Some(address.to_string()),
    }
}

/// Whether nobody on the network can pose as this origin.
pub(crate) fn is_secure(origin: &Url) -> bool {
    origin.scheme() == "https" || webtiller_browser::is_loopback(origin)
}

#[derive(Clone)]
pub(crate) struct Binding {
    hosts: DomainPolicy,
    /// For a pattern with a wildcard, which must not reach into a site below it.
    site: Option<String>,
    needs_tls: bool,
}

impl Binding {
    /// A domain pattern. One without a scheme means HTTPS, or loopback.
    pub fn from_pattern(pattern: &str) -> Result<Self> {
        let hosts = DomainPolicy::new(Some(&[pattern.to_owned()]), &[])?;
        let authority = pattern.rsplit("://").next().unwrap_or(pattern).trim();
        if authority.trim_end_matches(['/', '*']).contains('/') {
            return Err(Error::invalid(format!(
                "{pattern:?} has a path, which does not keep a secret from the rest of its site; leave it out"
            )));
        }
        let parent = authority.strip_prefix("*.").or(authority.strip_prefix('.'));
        let parent = parent.and_then(|rest| parse_site_url(rest.trim_end_matches(":*")));
        let name = parent.as_ref().and_then(Url::host_str).unwrap_or_default();
        if psl::suffix(name.as_bytes())
            .is_some_and(|suffix| suffix.is_known() && suffix.as_bytes() == name.as_bytes())
        {
            return Err(Error::invalid(format!(
                "{pattern:?} covers sites of many owners; name the one site"
            )));
        }
        let site = parent.as_ref().and_then(site_of);
        Ok(Self { hosts, site, needs_tls: !pattern.contains("://") })
    }

    /// The whole site of a vault's entry, over HTTPS unless the entry itself is not.
    pub fn from_entry(site: &str, url: &str) -> Self {
        let needs_tls = parse_site_url(url).is_none_or(|url| is_secure(&url));
        Self { hosts: DomainPolicy::default(), site: Some(site.to_owned()), needs_tls }
    }

    /// `origin` is `null` for a sandboxed frame, which belongs to no site.
    pub fn admits(&self, origin: &str) -> bool {
        Url::parse(origin).is_ok_and(|url| {
            let in_site = self.site.is_none() || self.site == site_of(&url);
            url.has_host()
                && in_site
                && self.hosts.check(origin).is_ok()
                && (is_secure(&url) || !self.needs_tls)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_its_registrable_domain() {
        for (url, site) in [
            ("https://login.shop.example.co.uk:8443/a", "example.co.uk"),
            ("ada.github.io", "ada.github.io"),
            ("https://Example.com./", "example.com"),
            ("http://127.0.0.1:3000", "127.0.0.1"),
            ("localhost:3000", "localhost"),
        ] {
            assert_eq!(parse_site_url(url).as_ref().and_then(site_of).as_deref(), Some(site));
        }
    }

    #[test]
    fn an_entry_admits_its_own_site_over_tls() {
        let binding = Binding::from_entry("ada.github.io", "ada.github.io");
        assert!(binding.admits("https://docs.ada.github.io"));
        for origin in [
            "https://bob.github.io",
            "http://ada.github.io",
            "https://ada.github.io.test",
            "null",
            "file://",
        ] {
            assert!(!binding.admits(origin), "{origin}");
        }
    }

    #[test]
    fn a_pattern_admits_what_it_says() {
        for (pattern, origin, admitted) in [
            ("example.com", "https://www.example.com", true),
            ("example.com", "http://example.com", false),
            ("http*://example.com", "http://example.com", true),
            ("*.example.com", "https://a.example.com", true),
            ("*.amazonaws.com", "https://bucket.s3.amazonaws.com", false),
            ("localhost", "http://localhost:3000", true),
        ] {
            assert_eq!(
                Binding::from_pattern(pattern).expect(pattern).admits(origin),
                admitted,
                "{pattern} {origin}"
            );
        }
    }

    #[test]
    fn a_pattern_for_many_owners_is_refused() {
        for pattern in ["*.github.io", "https://*.com", "*.co.uk", "example.com/login"] {
            assert!(Binding::from_pattern(pattern).is_err(), "{pattern}");
        }
    }
}
