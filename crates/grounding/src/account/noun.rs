//! Explains a word for a kind of control or a part of the page, such as "button" or "sidebar".

use webtiller_core::Element;

use super::atom::{Atom, Class};
use super::attempt::Attempt;
use crate::words::has_any;

/// For a noun that does not suit the element, and may be meant loosely.
const UNSUITED: f64 = 0.2;
/// In pixels.
const MAX_ICON_WIDTH: i32 = 60;

impl Attempt<'_> {
    pub(super) fn explain_noun(&mut self, at: usize) -> Option<()> {
        let Self { clause, control, naming, .. } = *self;
        let atom = &clause.atoms[at];
        let (is_of_kind, is_there) = (self.is_of_kind(atom), self.is_in_part(atom));
        let is_hinted = atom.is_among(control.hints());
        let is_of_a_neighbour = clause.atoms[..at].iter().any(|it| it.class == Class::Relation);
        let asks_for_a_text_box = atom.is("box field")
            && clause.before(at).is_some_and(|it| it.is("text"))
            && !naming.used.has(at - 1);
        let is_ruled_out = is_of_kind == Some(false) && self.is_meant_strictly(atom)
            || is_there == Some(false) && naming.used.is_empty();
        if asks_for_a_text_box && control.element.options.is_some()
            || is_ruled_out && !is_of_a_neighbour && !is_hinted
        {
            return None;
        }
        let tally = &mut self.tally;
        tally.is_lax |= is_there == Some(false);
        tally.has_a_kind |= is_of_kind == Some(true) && !is_of_a_neighbour;
        tally.has_a_clue |= is_hinted && atom.is("menu") && control.element.traits.unfolds;
        tally.cost += UNSUITED * f64::from(is_of_kind.or(is_there) == Some(false) && !is_hinted);
        Some(())
    }

    /// `None` if the word is no kind of control.
    fn is_of_kind(&self, noun: &Atom) -> Option<bool> {
        let (control, Element { role, name, expanded, traits, .. }) =
            (self.control, self.control.element);
        let is_pressed = !control.is_a_field() && !control.is_a_toggle();
        Some(match noun.word.as_str() {
            "button" | "btn" => is_pressed && role != "link",
            "link" => role == "link",
            "field" | "input" | "textbox" | "textarea" => control.is_a_field(),
            "box" | "boxes" => !is_pressed,
            "checkbox" | "checkboxes" | "tickbox" | "radio" | "switch" | "toggle" => {
                control.is_a_toggle()
            }
            "dropdown" | "drop-down" | "combo" | "combobox" | "picker" => {
                role == "combobox" || role == "listbox" || expanded.is_some() || traits.unfolds
            }
            "tab" => role == "tab" || control.hints().0.iter().any(|it| it.stem == "tab"),
            "suggestion" => role == "option" || role == "menuitem",
            "icon" => {
                let [left, _, right, _] = traits.bounds;
                is_pressed && (name.len() < 3 || right - left < MAX_ICON_WIDTH)
            }
            _ => return None,
        })
    }

    /// `None` if the word is no part of a page that an observation tells of.
    fn is_in_part(&self, noun: &Atom) -> Option<bool> {
        let traits = &self.control.element.traits;
        let is_in = |kinds: &str| has_any(&traits.landmark, kinds);
        Some(match noun.word.as_str() {
            "dialog" | "popup" | "modal" => traits.in_dialog,
            "sidebar" | "navigation" | "nav" | "navbar" | "menu" => {
                !traits.landmark.is_empty()
                    || self.control.is_folded()
                    || traits.unfolds
                    || noun.is("menu") && self.naming.is_exact
            }
            "header" | "toolbar" => is_in("header banner toolbar nav") || !traits.column.is_empty(),
            "footer" => is_in("footer contentinfo"),
            "row" | "table" => traits.in_row,
            "form" => traits.form != 0,
            _ => return None,
        })
    }

    /// A button may be drawn as a link, but a field is no checkbox.
    fn is_meant_strictly(&self, noun: &Atom) -> bool {
        let Element { role, expanded, .. } = self.control.element;
        let is_a_plain_field =
            self.control.takes_text() && expanded.is_none() && role != "combobox";
        noun.is("field input textbox textarea checkbox checkboxes tickbox radio")
            || noun.is("button link dropdown") && is_a_plain_field
    }
}
