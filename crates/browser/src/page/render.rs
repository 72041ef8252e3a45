//! Writes the text that a model reads.

use std::fmt::Write;

use sha2::{Digest, Sha256};
use webtiller_core::Folded;

use crate::Element;

const LISTED_OPTIONS: usize = 12;
const SHOWN_VALUE_CHARS: usize = 200;

#[derive(Default)]
pub(super) struct Rendering {
    pub elements: Vec<Element>,
    pub folded: Vec<Folded>,
    pub tables: Vec<Vec<Vec<String>>>,
    /// The text above, in and below the view.
    zones: [String; 3],
    zone: i8,
    gap: Gap,
    hash: Sha256,
}

/// The widest white space met since the last word.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Cell,
    Line,
}

impl Rendering {
    pub fn enter(&mut self, zone: i8) {
        if zone != self.zone {
            (self.zone, self.gap) = (zone, Gap::Line);
        }
    }

    pub fn text(&mut self, text: &str) {
        for piece in text.split_inclusive([' ', '\t', '\n']) {
            let word = piece.trim_end_matches([' ', '\t', '\n']);
            if !word.is_empty() {
                self.hash.update(word);
                self.write(&without_ids(word));
            }
            self.gap = self.gap.max(match &piece[word.len()..] {
                "\n" => Gap::Line,
                "\t" => Gap::Cell,
                " " => Gap::Space,
                _ => Gap::None,
            });
        }
    }

    pub fn element(&mut self, element: Element, named: bool) {
        let state = state_of(&element);
        self.gap = self.gap.max(Gap::Space);
        self.write(&format!("[{}]", element.id));
        self.text(&format!(" {} {state} ", if named { &element.name } else { "" }));
        self.hash.update(&element.role);
        self.hash.update(element.value.as_deref().unwrap_or_default());
        self.elements.push(element);
    }

    fn write(&mut self, word: &str) {
        let out = &mut self.zones[(self.zone.signum() + 1) as usize];
        out.push_str(match std::mem::take(&mut self.gap) {
            _ if out.is_empty() => "",
            Gap::None => "",
            Gap::Space => " ",
            Gap::Cell => " | ",
            Gap::Line => "\n",
        });
        out.push_str(word);
    }

    pub fn length(&self) -> usize {
        self.zones.iter().map(|text| text.chars().count()).sum()
    }

    pub fn fingerprint(&self, url: &str) -> String {
        let hash = self.hash.clone().chain_update(url).finalize();
        format!("{hash:.24x}")
    }

    pub fn viewport_text(&self, more_above: bool, more_below: bool) -> String {
        let above = if more_above { "(more above)\n" } else { "" };
        let below = if more_below { "\n(more below)" } else { "" };
        format!("{above}{}{below}", self.zones[1])
    }

    /// At most `limit` characters of the page, cut around the view.
    pub fn page_text(&self, limit: usize, unread: bool) -> String {
        let [above, view, below] = &self.zones;
        let view = head(view, limit);
        let room = limit - view.chars().count();
        let kept_above = tail(above, (room / 2).max(room.saturating_sub(below.chars().count())));
        let kept_below = head(below, room - kept_above.chars().count());
        if above.is_empty() && below.is_empty() {
            return view.to_owned();
        }
        let cut =
            |kept: &str, whole: &str| if kept.len() < whole.len() || unread { "…" } else { "" };
        let mut text = String::new();
        if !above.is_empty() {
            let _ = writeln!(text, "(above the viewport)\n{}{kept_above}", cut(kept_above, above));
        }
        let _ = write!(text, "(in the viewport)\n{view}");
        if !below.is_empty() {
            let _ = write!(text, "\n(below the viewport)\n{kept_below}{}", cut(kept_below, below));
        }
        text
    }
}

fn head(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

/// With an ellipsis after the cut, if there is one.
fn abridged(text: &str, characters: usize) -> String {
    let shown = head(text, characters);
    format!("{shown}{}", if shown.len() < text.len() { "…" } else { "" })
}

fn tail(text: &str, characters: usize) -> &str {
    &text
        [text.char_indices().rev().take(characters).last().map_or(text.len(), |(start, _)| start)..]
}

/// Page text that looks like an id gets round brackets, so that a page cannot forge an element.
fn without_ids(word: &str) -> String {
    let mut parts = word.split('[');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_id = |id: &str| {
            id.strip_prefix(['L', 'B', 'I', 'O', 'F', 'M'])
                .is_some_and(|number| number.parse::<u64>().is_ok())
        };
        let _ = match part.split_once(']').filter(|(id, _)| is_id(id)) {
            Some((id, rest)) => write!(plain, "({id}){rest}"),
            None => write!(plain, "[{part}"),
        };
    }
    plain
}

fn state_of(element: &Element) -> String {
    let mut notes = Vec::new();
    let kind = element.traits.input_type.as_str();
    if matches!(
        kind,
        "date" | "time" | "datetime-local" | "month" | "week" | "color" | "range" | "file"
    ) {
        notes.push(kind.to_owned());
    }
    let flags = [
        element.checked.map(|checked| match checked {
            _ if element.traits.mixed => "partly checked",
            true => "checked",
            false => "unchecked",
        }),
        element.expanded.map(|expanded| if expanded { "expanded" } else { "collapsed" }),
        (element.selected == Some(true)).then_some("selected"),
        element.disabled.then_some("disabled"),
        element.covered.then_some("covered"),
    ];
    notes.extend(flags.into_iter().flatten().map(str::to_owned));
    if let Some(options) = &element.options {
        let listed = options.iter().take(LISTED_OPTIONS);
        let labels: Vec<_> = listed.map(|option| abridged(&option.label, 60)).collect();
        let unlisted = options.len() - labels.len();
        let rest = if unlisted > 0 { format!(" and {unlisted} more") } else { String::new() };
        notes.push(format!("options: {}{rest}", labels.join("; ")));
    }
    let value = element.value.as_deref().filter(|value| !value.is_empty()).map(|value| {
        format!("= \"{}\"", abridged(value, SHOWN_VALUE_CHARS).replace(['\n', '\t'], " "))
    });
    let notes = if notes.is_empty() { String::new() } else { format!("({})", notes.join(", ")) };
    format!("{} {notes}", value.unwrap_or_default())
}
