//! Key events, on a US layout and with Playwright's names.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Page, Target};
use crate::error::UnlessGone;
use crate::protocol::{Channel, Reply};
use crate::{Error, Result};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// Name and key code.
#[rustfmt::skip]
const NAMED: &[(&str, u32)] = &[
    ("Backspace", 8), ("Tab", 9), ("Enter", 13), ("Shift", 16), ("Control", 17), ("Alt", 18),
    ("Pause", 19), ("CapsLock", 20), ("Escape", 27), ("PageUp", 33), ("PageDown", 34), ("End", 35),
    ("Home", 36), ("ArrowLeft", 37), ("ArrowUp", 38), ("ArrowRight", 39), ("ArrowDown", 40),
    ("Insert", 45), ("Delete", 46), ("Meta", 91), ("ContextMenu", 93), ("F1", 112), ("F2", 113),
    ("F3", 114), ("F4", 115), ("F5", 116), ("F6", 117), ("F7", 118), ("F8", 119), ("F9", 120),
    ("F10", 121), ("F11", 122), ("F12", 123),
];

#[rustfmt::skip]
const ALIASES: &[(&str, &str)] = &[
    ("Ctrl", "Control"), ("Cmd", "Meta"), ("Command", "Meta"), ("Option", "Alt"), ("Esc", "Escape"),
    ("Return", "Enter"), ("NumpadEnter", "Enter"), ("Del", "Delete"), ("Up", "ArrowUp"),
    ("Down", "ArrowDown"), ("Left", "ArrowLeft"), ("Right", "ArrowRight"),
    ("ControlOrMeta", if cfg!(target_os = "macos") { "Meta" } else { "Control" }),
];

/// Physical key, key code, and its character without and with Shift.
#[rustfmt::skip]
const PUNCTUATION: &[(&str, u32, char, char)] = &[
    ("Space", 32, ' ', ' '), ("Semicolon", 186, ';', ':'), ("Equal", 187, '=', '+'),
    ("Comma", 188, ',', '<'), ("Minus", 189, '-', '_'), ("Period", 190, '.', '>'),
    ("Slash", 191, '/', '?'), ("Backquote", 192, '`', '~'), ("BracketLeft", 219, '[', '{'),
    ("Backslash", 220, '\\', '|'), ("BracketRight", 221, ']', '}'), ("Quote", 222, '\'', '"'),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

#[derive(Debug, PartialEq)]
struct Key {
    name: String,
    code: String,
    number: u32,
    text: Option<char>,
    shifted: bool,
}

impl Key {
    fn of(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let digit =
            SHIFTED_DIGITS.find(character).map(|digit| digit as u32).or(character.to_digit(10));
        let mark = PUNCTUATION
            .iter()
            .find(|(.., plain, shifted)| character == *plain || character == *shifted);
        let (code, number, shifted) = match (digit, mark) {
            _ if upper.is_ascii_uppercase() => {
                (format!("Key{upper}"), upper.into(), upper == character)
            }
            (Some(digit), _) => (format!("Digit{digit}"), 48 + digit, !character.is_ascii_digit()),
            (_, Some((code, number, plain, _))) => {
                ((*code).to_owned(), *number, character != *plain)
            }
            _ => (String::new(), 0, false),
        };
        Self { name: character.into(), code, number, text: Some(character), shifted }
    }

    fn named(name: &str) -> Option<Self> {
        let single = |text: &str| text.parse::<char>().ok();
        let physical = name.strip_prefix("Key").or(name.strip_prefix("Digit")).and_then(single);
        let physical = physical.map(|each| each.to_ascii_lowercase());
        let mark = PUNCTUATION.iter().find(|(code, ..)| code.eq_ignore_ascii_case(name));
        if let Some(character) = single(name).or(physical).or(mark.map(|(_, _, plain, _)| *plain)) {
            return Some(Self::of(character));
        }
        let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |(_, name)| name);
        let (name, number) = NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        let mut key = Self {
            name: (*name).to_owned(),
            code: (*name).to_owned(),
            number: *number,
            text: (*name == "Enter").then_some('\r'),
            shifted: false,
        };
        if key.modifier() != 0 {
            key.code += "Left";
        }
        Some(key)
    }

    fn modifier(&self) -> u8 {
        [("Alt", ALT), ("Control", CONTROL), ("Meta", META), ("Shift", SHIFT)]
            .iter()
            .find(|(name, _)| *name == self.name)
            .map_or(0, |(_, bit)| *bit)
    }

    fn event(&self, down: bool, held: u8) -> Value {
        let is_shortcut = held & !SHIFT != 0;
        let name = match self.text {
            Some(letter) if letter.is_ascii_alphabetic() && held & SHIFT != 0 => {
                self.name.to_ascii_uppercase()
            }
            Some(letter) if letter.is_ascii_alphabetic() && is_shortcut => {
                self.name.to_ascii_lowercase()
            }
            _ => self.name.clone(),
        };
        let typed = self.text.filter(|_| down && !is_shortcut);
        let text = typed.map(|text| if text == '\r' { "\r" } else { &name });
        let kind = match (down, text) {
            (false, _) => "keyUp",
            (true, Some(_)) => "keyDown",
            (true, None) => "rawKeyDown",
        };
        let modifiers = held | if self.shifted && !is_shortcut { SHIFT } else { 0 };
        json!({"type": kind, "key": name, "code": self.code, "windowsVirtualKeyCode": self.number, "modifiers": modifiers, "text": text.unwrap_or_default(), "commands": self.command(held).filter(|_| down).as_slice()})
    }

    /// macOS carries these shortcuts out from the menu bar, which a synthetic key never reaches.
    fn command(&self, held: u8) -> Option<&'static str> {
        Some(match (held & !SHIFT == META, self.code.as_str(), held & SHIFT != 0) {
            (true, "KeyA", false) => "selectAll",
            (true, "KeyC", false) => "copy",
            (true, "KeyX", false) => "cut",
            (true, "KeyV", false) => "paste",
            (true, "KeyZ", false) => "undo",
            (true, "KeyZ", true) => "redo",
            _ => return None,
        })
    }
}

const MAX_CHORD_KEYS: usize = 8;

/// `Control+Shift+A` gives its keys in the order that they go down.
fn parse_chord(chord: &str) -> Result<Vec<Key>> {
    let (held, last) = match chord.strip_suffix('+') {
        Some(held) if held.is_empty() || held.ends_with('+') => (held.trim_end_matches('+'), "+"),
        _ => chord.rsplit_once('+').unwrap_or(("", chord)),
    };
    let names = held
        .split_terminator('+')
        .chain([last])
        .map(|name| if name == " " { name } else { name.trim() });
    if names.clone().nth(MAX_CHORD_KEYS).is_some() {
        return Err(Error::invalid(format!(
            "a chord has up to {MAX_CHORD_KEYS} keys; use fill to type text"
        )));
    }
    let keys: Option<Vec<_>> = names.map(Key::named).collect();
    keys.ok_or_else(|| Error::invalid("that is not a key; use a name such as Enter, ArrowDown or Control+A, and fill to type text"))
}

fn strike(tab: &Channel, keys: &[Key]) -> Vec<Reply> {
    let mut held = 0;
    let strokes =
        keys.iter().map(|key| (key, true)).chain(keys.iter().rev().map(|key| (key, false)));
    strokes
        .map(|(key, down)| {
            held = if down { held | key.modifier() } else { held & !key.modifier() };
            tab.call("Input.dispatchKeyEvent", key.event(down, held))
        })
        .collect()
}

/// The field or the selection that has the focus.
#[derive(Deserialize)]
pub struct Focus {
    pub text: String,
    pub editable: bool,
    pub selected: bool,
    /// A secret was typed there, whatever the page has made of it.
    pub has_secret: bool,
}

/// What a chord does to text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keystroke {
    /// It sends or leaves the field, or moves in a list of suggestions.
    Leaves,
    Pastes,
    Edits,
}

impl Keystroke {
    pub fn of(chord: &str) -> Result<Self> {
        let keys = parse_chord(chord)?;
        let held = keys.iter().fold(0, |held, key| held | key.modifier());
        let pastes = |key: &Key| match key.code.as_str() {
            "KeyV" => held & (CONTROL | META) != 0,
            code => code == "Insert" && held & SHIFT != 0,
        };
        let leaves = |key: &Key| match key.name.as_str() {
            "Enter" | "Tab" | "Escape" => true,
            "ArrowUp" | "ArrowDown" | "PageUp" | "PageDown" => held == 0,
            _ => key.modifier() != 0,
        };
        Ok(match (keys.iter().any(pastes), keys.iter().all(leaves)) {
            (true, _) => Self::Pastes,
            (_, true) => Self::Leaves,
            _ => Self::Edits,
        })
    }
}

impl Page<'_> {
    /// Of each document that has the focus, or holds the one that has.
    pub async fn focus(&self) -> Result<Vec<Focus>> {
        let mut found = Vec::new();
        for world in self.all_worlds().await? {
            world.open_all_closed_roots().await?;
            found.extend(world.call::<Option<Focus>>("inspectFocus", json!([])).await?);
        }
        Ok(found)
    }

    pub async fn press_key(&self, chord: &str) -> Result<()> {
        let keys = parse_chord(chord)?;
        self.main_world().await?;
        let before = match keys.last().map(|key| key.name.as_str()) {
            Some("Enter") => return self.press_enter(chord).await,
            // What the page does to the field that is left is no edit of ours.
            Some("Tab") => Vec::new(),
            _ => self.read_entries().await?,
        };
        self.strike_and_settle(chord).await?;
        self.accept_edits(&before).await
    }

    pub(super) async fn strike_and_settle(&self, chord: &str) -> Result<()> {
        let watch = self.begin();
        self.strike(chord).await?;
        self.settle(watch).await
    }

    /// Presses Enter after an action on the element, unless that action has left the page.
    pub async fn press_enter_on(&self, target: &Target) -> Result<()> {
        let Ok(node) = self.find(target).await else { return Ok(()) };
        let _ = node.call::<()>("focus").await;
        self.press_key("Enter").await
    }

    pub(super) async fn strike(&self, chord: &str) -> Result<()> {
        try_join_all(strike(&self.channel()?, &parse_chord(chord)?)).await.unless_gone().map(drop)
    }

    /// Text as an input method commits it: one trusted `input` event and no key events.
    pub(super) async fn insert(&self, text: &str) -> Result<()> {
        let inserted = self.channel()?.call("Input.insertText", json!({"text": text}));
        inserted.await.unless_gone().map(drop)
    }

    /// Inserts between the two events of a key, which an editor's autosave listens for. The keys
    /// themselves would set off its shortcuts and completions.
    pub(super) async fn insert_under_key(&self, text: &str) -> Result<()> {
        let last = text.chars().rfind(char::is_ascii_alphanumeric).unwrap_or('a');
        let (tab, key) = (self.channel()?, Key { text: None, ..Key::of(last) });
        tab.call("Input.dispatchKeyEvent", key.event(true, 0)).await.unless_gone()?;
        self.insert(text).await?;
        tab.call("Input.dispatchKeyEvent", key.event(false, 0)).await.unless_gone().map(drop)
    }

    /// Types with real keys. What has no key of its own, as a line break has not, is inserted.
    pub(super) async fn type_keys(&self, text: &str) -> Result<()> {
        let has_key = |each: &char| !each.is_control() && each.len_utf16() == 1;
        let characters: Vec<char> = text.chars().collect();
        for run in characters.chunk_by(|a, b| has_key(a) == has_key(b)) {
            if has_key(&run[0]) {
                let tab = self.channel()?;
                let events: Vec<_> =
                    run.iter().flat_map(|each| strike(&tab, &[Key::of(*each)])).collect();
                try_join_all(events).await.unless_gone()?;
            } else {
                self.insert(&String::from_iter(run)).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(chord: &str) -> Vec<String> {
        parse_chord(chord).expect("a chord").into_iter().map(|key| key.name).collect()
    }

    #[test]
    fn chords_are_read_as_people_write_them() {
        assert_eq!(names("ctrl + shift + KeyA"), ["Control", "Shift", "a"]);
        assert_eq!(names("Control++"), ["Control", "+"]);
        assert_eq!(names("+"), ["+"]);
        assert_eq!(names("space"), [" "]);
        assert_eq!(names("esc"), ["Escape"]);
    }

    #[test]
    fn text_is_no_chord() {
        for chord in ["", "hello", "Control+", "Control+Nope"] {
            assert!(parse_chord(chord).is_err(), "{chord:?}");
        }
    }
}
