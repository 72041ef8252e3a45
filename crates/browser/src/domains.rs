//! Which addresses a session may open.

use url::{Host, Url};
use wildmatch::WildMatch;

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug, Default)]
pub struct DomainPolicy {
    allowed: Option<Vec<Pattern>>,
    prohibited: Vec<Pattern>,
}

impl DomainPolicy {
    /// An empty `allowed` allows nothing, where `None` allows everything.
    pub fn new(allowed: Option<&[String]>, prohibited: &[String]) -> Result<Self> {
        let parse =
            |patterns: &[String]| patterns.iter().map(|text| Pattern::parse(text)).collect();
        Ok(Self { allowed: allowed.map(parse).transpose()?, prohibited: parse(prohibited)? })
    }

    pub(crate) fn restricts(&self) -> bool {
        self.allowed.is_some() || !self.prohibited.is_empty()
    }

    /// Whether `allowed` has the address's host by name, and not only as one of all hosts.
    /// Without TLS, the pattern must say so by its scheme.
    pub fn names(&self, address: &str, is_secure: bool) -> bool {
        let has = |pattern: &Pattern| {
            let hosts = Pattern { path: String::new(), ..pattern.clone() };
            pattern.host.is_some()
                && (is_secure || pattern.scheme.is_some())
                && Url::parse(address).is_ok_and(|url| hosts.matches(&url))
        };
        self.allowed.iter().flatten().any(has)
    }

    /// Keeps connections to the allowed hosts. It cannot leave a host out, so where some are
    /// prohibited, a socket reaches only the page's own.
    pub(crate) fn content_security_policy(&self) -> String {
        let hosts = self.allowed.iter().flatten().map(|pattern| match &pattern.host {
            Some(host) if pattern.subdomains => vec![host.clone(), format!("*.{host}")],
            Some(host) => vec![host.clone(), format!("www.{host}")],
            None => vec!["*".to_owned()],
        });
        let hosts =
            if self.allowed.is_some() { hosts.flatten().collect() } else { vec!["*".to_owned()] };
        let schemes = if self.prohibited.is_empty() { "http https ws wss" } else { "http https" };
        let sources = hosts
            .iter()
            .flat_map(|host| schemes.split(' ').map(move |scheme| format!(" {scheme}://{host}:*")));
        format!("connect-src 'self' blob: data:{}", sources.collect::<String>())
    }

    pub fn check(&self, address: &str) -> Result<()> {
        if !self.restricts() || address.starts_with("about:") {
            return Ok(());
        }
        let inner = ["blob:", "view-source:", "filesystem:"]
            .iter()
            .find_map(|outer| address.strip_prefix(outer));
        let url = Url::parse(inner.unwrap_or(address)).ok();
        let listed = |patterns: &[Pattern]| {
            url.as_ref().is_some_and(|url| patterns.iter().any(|pattern| pattern.matches(url)))
        };
        let cause = if listed(&self.prohibited) {
            "is in prohibited_domains; remove it there"
        } else if self.allowed.as_deref().is_some_and(|allowed| !listed(allowed)) {
            "is not in allowed_domains; add it there"
        } else {
            return Ok(());
        };
        let place =
            url.as_ref().map_or("the address", |url| url.host_str().unwrap_or(url.scheme()));
        Err(Error::new(ErrorKind::DomainNotAllowed, format!("{place} {cause} to go to it")))
    }
}

/// `[scheme://][*.]host[:port][/path]`
#[derive(Clone, Debug)]
struct Pattern {
    scheme: Option<WildMatch>,
    /// `None` is any host.
    host: Option<String>,
    subdomains: bool,
    port: Option<u16>,
    path: String,
}

impl Pattern {
    fn parse(text: &str) -> Result<Self> {
        let invalid = || {
            Error::invalid(format!(
                "\"{text:.300}\" is not a domain pattern; write it as example.com, *.example.com or https://example.com:8443/docs"
            ))
        };
        let (scheme, rest) =
            text.trim().split_once("://").map_or((None, text.trim()), |(a, b)| (Some(a), b));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'))
        {
            Some((host, "*")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().map_err(|_| invalid())?)),
            None => (authority, None),
        };
        let parent = host.strip_prefix("*.").or(host.strip_prefix('.'));
        let host = match parent.unwrap_or(host) {
            "*" => None,
            "" if scheme.is_some() => None,
            // `example.*` would also match example.attacker.com.
            name if name.contains(['*', ',']) => return Err(invalid()),
            name => {
                Some(Host::parse(name.trim_end_matches('.')).map_err(|_| invalid())?.to_string())
            }
        };
        Ok(Self {
            scheme: scheme.map(WildMatch::new_case_insensitive),
            host,
            subdomains: parent.is_some(),
            port,
            path: path.trim_end_matches(['*', '/']).to_owned(),
        })
    }

    fn matches(&self, url: &Url) -> bool {
        let scheme =
            self.scheme.as_ref().map_or(url.has_host(), |scheme| scheme.matches(url.scheme()));
        let host = self.host.as_deref().is_none_or(|host| {
            match url.host_str().unwrap_or_default().trim_end_matches('.').strip_suffix(host) {
                Some("" | "www.") => true,
                Some(prefix) => self.subdomains && prefix.ends_with('.'),
                None => false,
            }
        });
        let port = self.port.is_none_or(|port| url.port_or_known_default() == Some(port));
        let below = url
            .path()
            .strip_prefix(&self.path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        scheme && host && port && (self.path.is_empty() || below)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(pattern: &str, url: &str) -> bool {
        let policy = DomainPolicy::new(Some(&[pattern.to_owned()]), &[]).expect("a valid pattern");
        policy.check(url).is_ok()
    }

    #[test]
    fn a_pattern_matches_its_own_site() {
        for (pattern, url) in [
            ("example.com", "https://example.com/a"),
            ("Example.COM", "http://www.example.com.:8080/"),
            ("*.example.com", "https://example.com/"),
            ("*.example.com", "https://a.b.example.com/"),
            ("http*://example.com", "https://example.com/"),
            ("bücher.example", "https://xn--bcher-kva.example/"),
            ("[::1]:80", "http://[::1]/"),
            ("https://example.com/docs/*", "https://example.com/docs/a"),
            ("example.com", "blob:https://example.com/1234"),
            ("file://", "file:///tmp/a.html"),
        ] {
            assert!(allows(pattern, url), "{pattern} should match {url}");
        }
    }

    #[test]
    fn a_pattern_matches_no_lookalike() {
        for (pattern, url) in [
            ("example.com", "https://notexample.com/"),
            ("example.com", "https://shop.example.com/"),
            ("*.example.com", "https://example.com.test/"),
            ("example.com", "https://example.com@other.test/"),
            ("example.com", "https://other.test/example.com"),
            ("https://example.com", "http://example.com/"),
            ("example.com:8443", "https://example.com/"),
            ("example.com/docs", "https://example.com/docsets"),
            ("*", "file:///tmp/a.html"),
            ("example.com", "data:text/html,example.com"),
        ] {
            assert!(!allows(pattern, url), "{pattern} should not match {url}");
        }
    }

    #[test]
    fn a_malformed_pattern_is_refused() {
        for pattern in ["", "example.*", "a.com, b.com", "a b", "example.com:http"] {
            assert!(DomainPolicy::new(None, &[pattern.to_owned()]).is_err(), "{pattern}");
        }
    }
}
