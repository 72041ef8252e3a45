use std::collections::HashMap;

use crate::parse::Noun;
use crate::words::{Words, is_one_of};
use webtiller_core::text::{normalize, spaced};
use webtiller_core::{Element, Observation};

/// Each word that is embedded costs about half a millisecond.
const MAX_LABEL_WORDS: usize = 10;
const MAX_NEIGHBOUR_WORDS: usize = 6;

/// What people call a control that shows only a sign.
const SIGNS: [(&str, &str); 6] = [
    ("+ ＋", "plus increase"),
    ("- − –", "minus decrease"),
    ("› > → ❯", "next"),
    ("‹ < ← ❮", "previous"),
    ("» >>", "last forward"),
    ("« <<", "first back"),
];

/// An element, with its texts as comparable words.
pub(crate) struct Candidate<'a> {
    pub element: &'a Element,
    pub plain_name: String,
    pub name: Words,
    pub hints: Words,
    pub context: Words,
    pub heading: Words,
    /// Its context, heading and landmark.
    pub place: Words,
    /// What the page shows just before it, and just after.
    pub before: Words,
    pub after: Words,
    /// What is embedded for it: its name, or else its hints.
    pub label: String,
    /// Its XPath without positions, which it shares with the other items of its list.
    pub shape: String,
}

pub(crate) fn first_words(text: &str, count: usize) -> String {
    spaced(text.split_whitespace().take(count))
}

impl<'a> Candidate<'a> {
    pub fn all(page: &'a Observation) -> Vec<Self> {
        let tokens: Vec<_> = page.text.split_whitespace().collect();
        let id_in = |token: &'a str| token.strip_prefix('[')?.strip_suffix(']');
        let places: HashMap<_, _> =
            tokens.iter().enumerate().filter_map(|(at, token)| Some((id_in(token)?, at))).collect();
        let words = |tokens: &[&'a str]| {
            Words::of(&spaced(tokens.iter().copied().filter(|token| id_in(token).is_none())))
        };
        let placed = |element: &'a Element| {
            let Some(&at) = places.get(element.id.as_str()) else { return Self::new(element) };
            let end = (at + 1 + element.name.split_whitespace().count()).min(tokens.len());
            Self {
                before: words(&tokens[at.saturating_sub(MAX_NEIGHBOUR_WORDS)..at]),
                after: words(&tokens[end..(end + MAX_NEIGHBOUR_WORDS).min(tokens.len())]),
                ..Self::new(element)
            }
        };
        page.elements.iter().map(placed).collect()
    }

    fn new(element: &'a Element) -> Self {
        let traits = &element.traits;
        let landmark = traits.landmark.replace("aside", "sidebar").replace("contentinfo", "footer");
        let landmark = landmark.replace("nav", "navigation menu sidebar ");
        let (context, heading) = (Words::of(&element.context), Words::of(&traits.heading));
        let is_telling = element.name.contains(char::is_alphanumeric);
        let sign = SIGNS.iter().find(|(signs, _)| is_one_of(&element.name, signs));
        let hints =
            sign.map_or(traits.hints.clone(), |(_, words)| format!("{words} {}", traits.hints));
        let label = if is_telling {
            element.name.replace('_', " ")
        } else {
            format!("{} {hints}", element.name)
        };
        Self {
            element,
            plain_name: normalize(&element.name),
            name: Words::of(&element.name),
            hints: Words::of(&hints),
            place: Words([&*context.0, &heading.0, &Words::of(&landmark).0].concat()),
            context,
            heading,
            before: Words::default(),
            after: Words::default(),
            label: first_words(&label, MAX_LABEL_WORDS),
            shape: element.xpath.replace(|each: char| each.is_ascii_digit(), ""),
        }
    }

    pub fn is_field(&self) -> bool {
        self.element.options.is_some() || crate::offer::takes_text(self.element)
    }

    pub fn is_choice(&self) -> bool {
        let Element { checked, role, options, .. } = self.element;
        checked.is_some() || role == "option" || options.is_some()
    }

    pub fn contradicts(&self, noun: Noun) -> bool {
        let is_text_field = self.element.traits.editable;
        match noun {
            Noun::Button | Noun::Link => is_text_field,
            Noun::Field => !self.is_field(),
            Noun::Toggle => self.element.checked.is_none(),
            Noun::List => is_text_field && self.element.role != "combobox",
            Noun::Other => false,
        }
    }
}
