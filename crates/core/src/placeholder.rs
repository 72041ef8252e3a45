//! The one grammar of `{{placeholders}}`. With its braces doubled, one stands for its own text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::compat::browser_use::SECRET_TAG;
use crate::text::pattern;

pub type Variables = BTreeMap<String, String>;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"([\w.\- ]+?)";
    let escaped = r"\{\{(\{\{[\w.\- ]+?\}\})\}\}";
    pattern(&format!(r"{escaped}|\{{\{{\s*{name}\s*\}}\}}|<{SECRET_TAG}>{name}</{SECRET_TAG}>"))
});

/// `None` for an escaped one.
fn name_of<'a>(placeholder: &Captures<'a>) -> Option<&'a str> {
    placeholder.get(2).or(placeholder.get(3)).map(|name| name.as_str())
}

/// The placeholder for a name.
pub fn placeholder(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

/// A template that stands for just that text.
pub fn escaped(text: &str) -> String {
    let doubled = |found: &Captures| {
        if found.get(2).is_some() { placeholder(&found[0]) } else { found[0].to_owned() }
    };
    PLACEHOLDER.replace_all(text, doubled).into_owned()
}

/// Each placeholder's place and name.
pub fn placeholders_in(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    PLACEHOLDER
        .captures_iter(text)
        .filter_map(|found| Some((found.get_match().range(), name_of(&found)?)))
}

pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    placeholders_in(text).map(|(_, name)| name)
}

pub fn has_placeholder(text: &str) -> bool {
    placeholders_in(text).next().is_some()
}

/// Whether the text is one placeholder and nothing else.
pub fn is_placeholder(text: &str) -> bool {
    placeholders_in(text).next().is_some_and(|(place, _)| place.len() == text.len())
}

/// One pass, so that a value which looks like a placeholder stays as it is.
pub fn substitute<'a>(template: &str, value_of: impl Fn(&str) -> Option<&'a String>) -> String {
    let filled = |found: &Captures| match name_of(found) {
        Some(name) => value_of(name).map_or(&found[0], String::as_str).to_owned(),
        None => found[1].to_owned(),
    };
    PLACEHOLDER.replace_all(template, filled).into_owned()
}

/// A value stays one part of the address, unless the address begins with it.
pub fn filled_url(url: &str, variables: &Variables) -> String {
    let encode = |value: &String| {
        let escaped: String = form_urlencoded::byte_serialize(value.as_bytes()).collect();
        escaped.replace('+', "%20")
    };
    let encoded: Variables =
        variables.iter().map(|(name, value)| (name.clone(), encode(value))).collect();
    let (start, rest) =
        url.split_at(url.find("}}").filter(|_| url.starts_with("{{")).map_or(0, |end| end + 2));
    substitute(start, |name| variables.get(name)) + &substitute(rest, |name| encoded.get(name))
}
