//! The keys that an instruction asks to have pressed. Enter has an operation of its own.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use webtiller_core::text::pattern;

/// "Delete", "Home" and "the right arrow" are more often buttons, and need the word "key".
static PRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b(?:press|hit) \s+ (?:the\s+)? (?:
            ( (?:(?:ctrl|control|cmd|command|meta|alt|option|shift) \s*[+-]\s*)+ (?:\w+|[/,.])
              | (?: tab | backspace | escape | esc | space\s?bar | space | f(?:1[0-2]|[1-9])
                | page\s?(?:up|down) | (?:up|down)[\s-]arrow | arrow\s?(?:up|down|left|right) )\b
            ) (?:\s+key\b)?
            | ( delete | home | end | up | down | (?:left|right)(?:[\s-]arrow)? | [a-z0-9] ) \s+key\b
        )",
    )
});

/// As `press_key` takes it.
fn name_of(press: &Captures) -> String {
    let said = press.get(1).or(press.get(2)).map_or("", |key| key.as_str()).to_lowercase();
    let said = said.strip_suffix("arrow").map_or(&*said, |way| way.trim_end_matches('-'));
    let name = said.replace("arrow", "").replace('-', "+").replace("bar", "");
    name.split_whitespace().collect()
}

pub(crate) fn all_in(instruction: &str) -> impl Iterator<Item = String> {
    PRESS.captures_iter(instruction).map(|press| name_of(&press))
}

/// The key, if the clause asks for nothing else. It may go on to give its purpose.
pub(crate) fn pressed_by(clause: &str) -> Option<String> {
    let press = PRESS.captures(clause)?;
    let whole = press.get(0)?;
    let rest = clause[whole.end()..].trim_matches([' ', '.', '!']);
    (whole.start() == 0 && (rest.is_empty() || rest.starts_with("to "))).then(|| name_of(&press))
}
