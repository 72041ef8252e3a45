//! Puts placeholders where variables' values were.

use webtiller_core::Mask;
use webtiller_core::placeholder::{Variables, is_placeholder, placeholders_in};

use crate::{Result, Session};

/// A shorter value is as likely to stand in a text by chance.
const MIN_TEMPLATED_CHARS: usize = 3;

pub(super) struct VariableBinder {
    all: Mask,
    long: Mask,
    /// The placeholders that the run typed into fields.
    pub typed: Vec<String>,
}

impl VariableBinder {
    pub fn of(session: &Session) -> Self {
        Self::of_values(session, session.guard().values_in_use())
    }

    /// Knows no value that a variable had earlier, such as that of a loop's last row.
    pub fn of_only(session: &Session, variables: &Variables) -> Result<Self> {
        let mut own = Mask::default();
        variables.iter().try_for_each(|(name, value)| own.add(name, value))?;
        Ok(Self::of_values(session, session.output_mask().with(&own)))
    }

    fn of_values(session: &Session, all: Mask) -> Self {
        let long = session.output_mask().with(&all.at_least(MIN_TEMPLATED_CHARS));
        Self { all, long, typed: Vec::new() }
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
        let name = self.text(name);
        let name = if name.contains("{{") { name } else { self.text(stem) + extension };
        // A relative path that was given has since been made absolute.
        let ends_it = |value: &&String| value.contains('/') && path.ends_with(&format!("/{value}"));
        match self.values().find(ends_it) {
            Some(given) => path[..path.len() - given.len()].to_owned() + &self.text(given),
            None => folder + &name,
        }
    }

    pub fn text(&self, text: &str) -> String {
        let whole = self.all.redact(text);
        if is_placeholder(&whole) { whole } else { self.long_text(text) }
    }

    /// Leaves a value that is only a part of a word, as "Ann" is of "Announced".
    pub fn words(&self, text: &str) -> String {
        let mut bound = self.text(text);
        let places =
            Vec::from_iter(placeholders_in(&bound).map(|(place, name)| (place, name.to_owned())));
        for (place, name) in places.into_iter().rev() {
            let is_a_letter = |each: char| each.is_ascii_alphabetic();
            let is_in_a_word = bound[..place.start].ends_with(is_a_letter)
                || bound[place.end..].starts_with(is_a_letter);
            // A secret came masked, and stays so.
            let own = self
                .value_of(&name)
                .filter(|_| is_in_a_word && !text.contains(&bound[place.clone()]));
            let start =
                own.and_then(|value| text.to_ascii_lowercase().find(&value.to_ascii_lowercase()));
            if let Some(spelled) =
                start.zip(own).and_then(|(at, value)| text.get(at..at + value.len()))
            {
                bound.replace_range(place, spelled);
            }
        }
        bound
    }

    /// Leaves the short values as they are.
    pub fn long_text(&self, text: &str) -> String {
        // A piece of a value cannot be filled in again.
        let masked = self.long.redact(text);
        if masked.contains("…}}") { text.to_owned() } else { masked }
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
            let bound = whole(part).filter(suits);
            in_query |= piece.ends_with('?');
            bound.map_or_else(|| piece.to_owned(), |text| text + &piece[part.len()..])
        });
        whole(url).unwrap_or_else(|| origin.to_owned() + &parts.collect::<String>())
    }
}
