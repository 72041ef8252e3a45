//! Writes JSON in a text encoding. A character that the encoding lacks becomes a `\u` escape.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    table: &'static encoding_rs::Encoding,
    /// The web's tables take ASCII and Latin-1 for Windows-1252, which has more characters.
    last: char,
    has_mark: bool,
}

impl Encoding {
    /// Takes Python's names and the web's.
    pub fn named(name: &str) -> Result<Self> {
        let label = name.trim().to_lowercase();
        let (table, last, has_mark) = match label.replace(['-', '_'], "").as_str() {
            "utf8sig" => (Some(UTF_8), char::MAX, true),
            "utf16" => (Some(UTF_16LE), char::MAX, true),
            "utf16le" => (Some(UTF_16LE), char::MAX, false),
            "utf16be" => (Some(UTF_16BE), char::MAX, false),
            "ascii" | "usascii" => (Some(UTF_8), '\x7f', false),
            "latin1" | "iso88591" => (Some(encoding_rs::WINDOWS_1252), '\u{ff}', false),
            _ => {
                let find =
                    |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
                (find(&label).or(find(&label.replace('_', "-"))), char::MAX, false)
            }
        };
        let table = table.ok_or_else(|| {
            Error::invalid(format!(
                "{name:?} is not a known encoding; use one such as utf-8, utf-16 or latin-1"
            ))
        })?;
        Ok(Self { table, last, has_mark })
    }

    /// What a file starts with.
    pub(super) fn mark(self) -> &'static str {
        if self.has_mark { "\u{feff}" } else { "" }
    }

    pub(super) fn encode(self, json: &str) -> Vec<u8> {
        if self.table == UTF_16LE || self.table == UTF_16BE {
            let bytes = if self.table == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return json.encode_utf16().flat_map(bytes).collect();
        }
        let fits = |each: char| {
            each.is_ascii() || (each <= self.last && !self.table.encode(&each.to_string()).2)
        };
        let mut spelled = String::new();
        for each in json.chars() {
            if fits(each) {
                spelled.push(each);
            } else {
                spelled.extend(
                    each.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
                );
            }
        }
        self.table.encode(&spelled).0.into_owned()
    }
}
