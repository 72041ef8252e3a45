//! Puts placeholders where variables' values were.

use crate::Session;
use crate::secrets::{Mask, names_in};

/// A shorter value is as likely to stand in a text by chance.
const MIN_TEMPLATED_CHARS: usize = 3;

#[derive(Clone)]
pub(super) struct Template {
    all: Mask,
    long: Mask,
    /// The placeholders that the run typed into fields.
    pub typed: Vec<String>,
}

impl Template {
    pub fn of(session: &Session) -> Self {
        let boundary = &session.0.boundary;
        let all = boundary.for_models();
        Self {
            long: boundary.secrets().with(&all.at_least(MIN_TEMPLATED_CHARS)),
            all,
            typed: Vec::new(),
        }
    }

    /// For a step whose instruction names these. They outrank others of the same value, the last of
    /// them most, and are bound however short they are.
    pub fn naming(&self, names: &[String]) -> Self {
        let named = |mask: &Mask| {
            names.iter().fold(mask.clone(), |mask, name| self.all.of(name).with(&mask))
        };
        Self { all: named(&self.all), long: named(&self.long), typed: self.typed.clone() }
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.all.values()
    }

    pub fn value_of(&self, name: &str) -> Option<&String> {
        self.all.newest_value(name)
    }

    /// The whole path is a variable, or its end, or else its file's name has one.
    pub fn path(&self, path: &str) -> String {
        let whole = self.text(path);
        if whole.starts_with("{{") {
            return whole;
        }
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        // Only the folder that holds the file may be a record's own.
        let parent = folder.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1);
        let folder = match self.text(folder[parent..].trim_end_matches('/')) {
            own if own.starts_with("{{") && own.ends_with("}}") => {
                format!("{}{own}/", &folder[..parent])
            }
            _ => folder.to_owned(),
        };
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let name = Some(self.text(name))
            .filter(|name| name.contains("{{"))
            .unwrap_or_else(|| self.text(stem) + extension);
        // A relative path that was given has since been made absolute.
        let given = self
            .all
            .values()
            .find(|value| value.contains('/') && path.ends_with(&format!("/{value}")));
        given.map_or_else(
            || folder + &name,
            |value| path[..path.len() - value.len()].to_owned() + &self.text(value),
        )
    }

    pub fn text(&self, text: &str) -> String {
        let whole = self.all.text(text);
        if names_in(&whole).next().is_some_and(|name| whole == format!("{{{{{name}}}}}")) {
            return whole;
        }
        self.long_text(text)
    }

    /// Leaves the short values as they are.
    pub fn long_text(&self, text: &str) -> String {
        // A piece of a value cannot be filled in again.
        Some(self.long.text(text))
            .filter(|masked| !masked.contains("…}}"))
            .unwrap_or_else(|| text.to_owned())
    }

    /// Only the whole address, a whole segment or a query's value is a variable.
    pub fn url(&self, url: &str) -> String {
        let whole = |part: &str| {
            Some(self.text(part)).filter(|text| text.starts_with("{{") && text.ends_with("}}"))
        };
        let host = url.find("://").map_or(0, |scheme| scheme + 3);
        let (origin, rest) =
            url.split_at(url[host..].find('/').map_or(url.len(), |path| host + path));
        let mut in_query = false;
        let parts = rest.split_inclusive(['/', '?', '&', '=', '#']).map(|piece| {
            let part = piece.trim_end_matches(['/', '?', '&', '=', '#']);
            // A value that is typed, such as "admin", is in a path only by chance.
            let suits =
                |text: &String| !piece.ends_with('=') && (in_query || !self.typed.contains(text));
            let written = whole(part)
                .filter(suits)
                .map_or_else(|| piece.to_owned(), |text| text + &piece[part.len()..]);
            in_query |= piece.ends_with('?');
            written
        });
        whole(url).unwrap_or_else(|| origin.to_owned() + &parts.collect::<String>())
    }
}
