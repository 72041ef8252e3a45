use crate::Element;
use crate::embedded::grammar::Noun;
use crate::embedded::words::{Words, plain};

/// An element, with its texts as comparable words.
pub(super) struct Candidate<'a> {
    pub element: &'a Element,
    pub plain_name: String,
    pub name: Words,
    pub hints: Words,
    pub context: Words,
    /// Its context, heading and landmark.
    pub place: Words,
    /// Its name and hints, as one text to embed.
    pub gloss: String,
}

impl<'a> Candidate<'a> {
    pub fn new(element: &'a Element) -> Self {
        let traits = &element.traits;
        let landmark = traits
            .landmark
            .replace("aside", "sidebar")
            .replace("contentinfo", "footer")
            .replace("nav", "navigation menu sidebar ");
        Self {
            element,
            plain_name: plain(&element.name),
            name: Words::of(&element.name),
            hints: Words::of(&traits.hints),
            context: Words::of(&element.context),
            place: Words::of(&format!("{} {} {landmark}", element.context, traits.heading)),
            gloss: if plain(&traits.hints) == plain(&element.name) {
                element.name.clone()
            } else {
                format!("{} {}", element.name, traits.hints).trim().to_owned()
            },
        }
    }

    pub fn is_field(&self) -> bool {
        self.element.options.is_some() || crate::act::takes_text(self.element)
    }

    pub fn is_choice(&self) -> bool {
        self.element.checked.is_some()
            || self.element.role == "option"
            || self.element.options.is_some()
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
