//! Tells the headers that prove who is asking from those that any site may see.

use webtiller_core::text::normalize;

#[rustfmt::skip]
const TELLING_NAMES: [&str; 14] = [
    "access", "auth", "bypass", "cookie", "credential", "csrf", "jwt", "key", "pass", "secret",
    "session", "signature", "token", "xsrf",
];
const PUBLIC_NAMES: [&str; 4] = ["accept", "referer", "sec ", "user agent"];
/// A shorter word with a digit in it is a version or a count.
const MIN_TOKEN_CHARS: usize = 16;

pub(crate) fn is_a_credential(name: &str, value: &str) -> bool {
    let name = normalize(name);
    let is_a_token = |word: &str| word.len() >= MIN_TOKEN_CHARS && word.contains(char::is_numeric);
    let has_scheme = ["basic ", "bearer "].iter().any(|it| value.to_lowercase().starts_with(it));
    !PUBLIC_NAMES.iter().any(|public| name.starts_with(public))
        && (TELLING_NAMES.iter().any(|word| name.contains(word))
            || has_scheme
            || value.split(' ').any(is_a_token))
}

/// The parts of its value that a page could echo.
pub(super) fn tokens_in(value: &str) -> impl Iterator<Item = &str> {
    let parts = value.split([' ', ';']).map(|part| match part.split_once('=') {
        Some((_, value)) if !value.trim_matches('=').is_empty() => value,
        _ => part,
    });
    // A cookie such as `theme=standard` is a word of the page too.
    parts.filter(|part| part.len() >= 8 && !part.chars().all(|each| each.is_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_credential_is_known_by_its_name_or_its_value() {
        for (name, value, wanted) in [
            ("Authorization", "x", true),
            ("X-API-Key", "x", true),
            ("CF-Access-Client-Id", "x", true),
            ("X-Acme", "Bearer x", true),
            ("X-Acme", "4f9c2e7a1b3d5f60", true),
            ("X-Tenant", "acme", false),
            ("Accept-Language", "de-DE,de;q=0.9,en;q=0.8", false),
        ] {
            assert_eq!(super::is_a_credential(name, value), wanted, "{name}: {value}");
        }
    }
}
