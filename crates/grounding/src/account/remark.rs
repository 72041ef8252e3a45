//! Finds the words of a clause that give a reason or a purpose, and so need not name anything.
//!
//! "Tomasz has paid, so click Settle" and "click Save to keep it" each have a remark.

use std::cmp::Ordering;

use super::atom::{Atom, Class};
use crate::lexicon::{WORDS, is_unspaced};
use crate::parse::tokens::Token;

pub(super) fn mark_remarks(atoms: &mut [Atom], tokens: &[Token]) {
    let ends_a_part = |atom: &Atom| atom.pauses && !tokens[atom.token].raw.ends_with(':');
    let parts = atoms.split_inclusive(ends_a_part).map(|atoms| Part { atoms, tokens });
    let parts = Vec::from_iter(parts);
    let main = (parts.iter().position(Part::is_a_step))
        .or_else(|| parts.iter().position(Part::concludes))
        .or_else(|| parts.iter().position(|part| !part.gives_a_purpose()))
        .unwrap_or_default();
    let starts = parts.iter().enumerate().map(|(at, part)| part.start_of_remark(at.cmp(&main)));
    let starts = Vec::from_iter(starts);
    for (part, start) in atoms.split_inclusive_mut(ends_a_part).zip(starts) {
        part.iter_mut().skip(start).for_each(|atom| atom.in_remark = true);
    }
}

/// What stands between two commas. It is never empty.
struct Part<'a> {
    atoms: &'a [Atom],
    tokens: &'a [Token],
}

impl Part<'_> {
    /// Its length, if it has none. `order` is how it stands to the main part.
    fn start_of_remark(&self, order: Ordering) -> usize {
        let opening = self.atoms.iter().find(|it| !it.is("and then now back"));
        let is_a_remark = match order {
            Ordering::Equal => false,
            _ if self.gives_a_purpose() => true,
            Ordering::Less => {
                let says_where_we_are = self.atoms.iter().any(|it| it.is("page screen"));
                let is_a_deed = opening.is_some_and(|it| WORDS.deeds.has(&it.word));
                says_where_we_are || !is_a_deed && !self.is_a_place(opening)
            }
            Ordering::Greater => opening.is_some_and(|it| {
                WORDS.remarking.has(&it.word) && !(it.is("the") && self.has_a_verb())
            }),
        };
        let end = self.atoms.len();
        if is_a_remark { 0 } else { (1..end).find(|at| self.begins_a_remark(*at)).unwrap_or(end) }
    }

    fn begins_a_remark(&self, at: usize) -> bool {
        let (before, atom) = (&self.atoms[at - 1], &self.atoms[at]);
        let is_a_reason = atom.is("so because since") && before.class != Class::Filler;
        let is_bracketed = self.tokens[atom.token].raw.starts_with('(') && !before.is_a_stop_word();
        let is_on_request = atom.is("when if")
            && self.atoms[at..].iter().take(3).any(|it| it.is("asks asked prompted"));
        !atom.stands_out && (is_a_reason || is_bracketed)
            || is_on_request
            || self.is_an_infinitive(at)
            || atom.is("purpose") && !is_unspaced(&atom.plain)
    }

    /// The "to" of "click Save to keep it", and not that of "go to Settings".
    fn is_an_infinitive(&self, at: usize) -> bool {
        let ([_, .., before], [to, verb, rest @ ..]) = self.atoms.split_at(at) else {
            return false;
        };
        let has_an_object = verb.class == Class::Content
            && rest.first().is_some_and(|it| it.is("the it them your"));
        to.word == "to"
            && to.class == Class::Filler
            && !before.is("next back over on go up down")
            && !matches!(before.class, Class::Verb(_))
            && !verb.stands_out
            && (has_an_object || WORDS.purposes.has(&verb.word))
    }

    fn is_a_step(&self) -> bool {
        self.has_a_verb()
            && !self.gives_a_purpose()
            && !self.atoms[0].is("no not dont don because since")
    }

    /// "So settle it", or "archive him".
    fn concludes(&self) -> bool {
        let [first, second, rest @ ..] = self.atoms else { return false };
        first.is("so please") && !rest.is_empty() && !second.is("that")
            || !first.is("so to") && rest.len() <= 1 && second.is("him her them it")
    }

    /// A glossary gives "purpose" for such words as "um" and "pour".
    fn gives_a_purpose(&self) -> bool {
        let first = &self.atoms[0];
        self.atoms.iter().any(|it| it.is("purpose"))
            || first.word == "to" && !self.tokens[first.token].is_glossed
    }

    fn is_a_place(&self, opening: Option<&Atom>) -> bool {
        opening.is_some_and(|it| WORDS.prepositions.has(&it.word) || it.class == Class::Relation)
            || self.atoms.last().is_some_and(|it| it.is("in on") && is_unspaced(&it.plain))
    }

    fn has_a_verb(&self) -> bool {
        self.atoms.iter().any(|it| matches!(it.class, Class::Verb(_)))
    }
}
