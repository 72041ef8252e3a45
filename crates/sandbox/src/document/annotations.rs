//! What lies on top of a PDF's page: the fields of a form, and notes.
//!
//! They are read from their values, since many have no drawn form, and a drawn one has no name.

use std::collections::HashSet;

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object};

/// A field takes what it lacks from its parents, which a damaged file may have in a circle.
const MAX_PARENTS: usize = 16;

/// Each begins with a line break.
pub fn lines(page: &Dict) -> String {
    let Some(all) = page.get::<Array>(b"Annots") else { return String::new() };
    // Each button of a group repeats the group's value.
    let mut seen = HashSet::new();
    all.filter_iter::<Dict>().filter_map(line).filter(|line| seen.insert(line.clone())).collect()
}

fn line(annotation: Dict) -> Option<String> {
    let field = |key: &str| {
        let family = std::iter::successors(Some(annotation.clone()), |it| it.get(b"Parent"));
        let value = family.take(MAX_PARENTS).find_map(|it| it.get::<Object>(key));
        value.map(text).filter(|text| !text.trim().is_empty())
    };
    match &*annotation.get::<Name>(b"Subtype")? {
        b"Widget" => {
            let name = field("TU").or_else(|| field("T")).unwrap_or_default();
            Some(format!("\n[Field {name}] {}", field("V")?))
        }
        b"FreeText" | b"Text" => Some(format!("\n[Note] {}", field("Contents")?)),
        _ => None,
    }
}

fn text(value: Object) -> String {
    let plain = |value: &Object| match value {
        Object::String(text) => decoded(text.as_bytes()),
        Object::Name(name) => String::from_utf8_lossy(name).into_owned(),
        _ => String::new(),
    };
    match &value {
        Object::Array(items) => {
            items.filter_iter().map(|item: Object| plain(&item)).collect::<Vec<_>>().join(", ")
        }
        _ => plain(&value),
    }
}

pub fn decoded(bytes: &[u8]) -> String {
    match bytes {
        [0xfe, 0xff, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().copied().map(char::from).collect(),
    }
}
