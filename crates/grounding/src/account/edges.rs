//! Whether the words around an unquoted value show where it begins and ends.

use std::ops::Range;

use super::atom::{Atom, Class, Used};
use super::clause::Clause;
use super::name::Naming;
use super::value::Value;
use crate::lexicon::is_unspaced;
use crate::parse::Verb;

/// These come before a value.
pub(super) const OPENERS: &str =
    "to with as is be = value text called named say saying reads read says for by";
/// These come after a value that is followed by its field.
pub(super) const CLOSERS: &str = "in into as for on under from at inside to goes";
/// For a value that only touches the name of its field, as in "amount 25".
const UNJOINED: f64 = 0.25;
/// For a value that opens its clause.
const LEADING: f64 = 0.1;

/// What the value costs in a clause that names its field so. `None` if its edges do not show.
pub(super) fn cost_of(value: &Value, clause: &Clause, name: &Naming) -> Option<f64> {
    if !value.is_bare {
        return Some(value.cost);
    }
    let (span, used) = (value.used.span(), name.used | value.used);
    let stands_out =
        clause.atoms[span.clone()].iter().any(|it| it.stands_out || is_unspaced(&it.word));
    let follows_the_name = !name.used.is_empty() && name.used.span().start < span.start;
    let edges = Edges { clause, name: name.used, used, span, stands_out, follows_the_name };
    let is_asked_for = match clause.verb_beside(used) {
        Verb::Type | Verb::Set | Verb::Search => true,
        Verb::Other if clause.gives(used) => stands_out || follows_the_name,
        Verb::Other => name.is_whole && (stands_out || follows_the_name && !clause.is_foreign),
        _ => name.is_whole && stands_out,
    };
    let opening = edges.cost_of_opening()?;
    (is_asked_for && edges.closes()).then_some(value.cost + opening)
}

/// In another language, any word of the grammar shows where a value ends.
pub(super) fn is_grammar(clause: &Clause, atom: &Atom) -> bool {
    // The "El" of "El Paso". German writes its "you" and its nouns so too.
    let begins_a_name =
        atom.token > 0 && clause.tokens[atom.token].is_capitalised() && !atom.is("you value text");
    clause.is_foreign
        && matches!(atom.class, Class::Filler | Class::Relation | Class::Verb(_))
        && !begins_a_name
}

struct Edges<'a> {
    clause: &'a Clause<'a>,
    name: Used,
    /// The atoms of the name and of the value.
    used: Used,
    /// Of the value.
    span: Range<usize>,
    stands_out: bool,
    follows_the_name: bool,
}

/// What stands between a value and the verb or the name before it, whichever is nearer.
struct Gap<'a> {
    atoms: &'a [Atom],
    /// The atom just before the value.
    before: &'a Atom,
    verb: Option<usize>,
    /// The index of the name's last atom.
    name: Option<usize>,
}

impl Edges<'_> {
    fn cost_of_opening(&self) -> Option<f64> {
        let (clause, start) = (self.clause, self.span.start);
        let Some(before) = clause.before(start) else { return Some(LEADING) };
        let verb = clause.verb_at(self.used).filter(|at| *at < start);
        let name = (0..start).rfind(|at| self.name.has(*at));
        let atoms = &clause.atoms[name.max(verb).map_or(0, |at| at + 1)..start];
        let gap = Gap { atoms, before, verb, name };
        if clause.is_foreign { self.cost_of_a_foreign_gap(&gap) } else { self.cost_of_a_gap(&gap) }
    }

    fn cost_of_a_gap(&self, gap: &Gap) -> Option<f64> {
        let (clause, Gap { atoms, before, verb, name }) = (self.clause, gap);
        let own = &clause.atoms[self.span.clone()];
        let follows_a_joint = before.pauses
            || self.is_a_joint(before)
            || atoms.iter().rfind(|it| !it.is("now")).is_some_and(|it| self.is_a_joint(it));
        let follows_the_verb = verb > name && atoms.iter().all(|it| it.is("in out for up down"))
            || name.is_none() && atoms.len() == 1 && clause.gives(self.used);
        // "Search for Ada" and "a price of 5" give values. "Shares for Ada" and "the price of Bolts
        // to 5" say whose the field is.
        let says_whose = (before.is("for") || before.is("of") && own.iter().any(|it| it.is("to")))
            && name > verb
            && clause.verb_beside(self.used) != Verb::Search
            && name.is_some_and(|at| !clause.atoms[at].is("search"));
        if self.has_begun(gap) || before.is("from") || says_whose {
            return None;
        } else if follows_a_joint || follows_the_verb {
            return Some(0.0);
        }
        let is_set_off = match name > verb && atoms.iter().all(|it| it.class == Class::Noun) {
            true => {
                let sets = clause.verb_beside(self.used) == Verb::Set;
                let has_a_joint = own.iter().any(|it| !it.stands_out && it.is("is to as"));
                !has_a_joint && (own[0].stands_out || !sets && (self.stands_out || verb.is_some()))
            }
            false => own[0].stands_out && !before.stands_out && !before.is("and or"),
        };
        is_set_off.then_some(UNJOINED)
    }

    /// Whether what stands in the gap would be the start of the value, as in "Note: back to work".
    fn has_begun(&self, Gap { atoms, before, verb, name }: &Gap) -> bool {
        let all = &self.clause.atoms;
        let is_of_the_value = |it: &Atom| {
            it.class == Class::Filler
                && !it.is_a_stop_word()
                && !self.is_a_joint(it)
                && !it.is("should must needs now just out up")
        };
        let is_opened = verb > name || name.is_some_and(|at| self.is_a_joint(&all[at]));
        let types =
            name.is_none() && verb.is_some_and(|at| all[at].class == Class::Verb(Verb::Type));
        before.is("to with") && atoms.iter().rev().skip(1).any(|it| it.is("to with"))
            || is_opened && atoms.first().is_some_and(is_of_the_value)
            || types && before.is("to with for")
    }

    fn cost_of_a_foreign_gap(&self, Gap { atoms, before, verb, name }: &Gap) -> Option<f64> {
        let clause = self.clause;
        // Without spaces, a second particle is more likely the value's first letter.
        let particles = atoms.iter().rev().take_while(|it| is_grammar(clause, it) && !it.pauses);
        let mut particles = Vec::from_iter(particles.map(|it| &it.word));
        particles.dedup();
        let follows_the_verb = atoms.len() == particles.len() && verb > name;
        let is_cut = is_unspaced(&clause.atoms[self.span.start].plain)
            && particles.len() + usize::from(follows_the_verb) > 1;
        let is_joined = atoms.is_empty()
            || before.pauses
            || before.class == Class::Noun
            || is_grammar(clause, before);
        (!is_cut && (is_joined || self.stands_out)).then_some(UNJOINED * f64::from(!is_joined))
    }

    fn is_a_joint(&self, atom: &Atom) -> bool {
        atom.is(OPENERS) || atom.plain == "=" || self.clause.tokens[atom.token].raw.ends_with(':')
    }

    fn closes(&self) -> bool {
        let (clause, Range { start, end }) = (self.clause, self.span.clone());
        let [next, rest @ ..] = &clause.atoms[end..] else { return true };
        let is_a_code = end == start + 1 && clause.atoms[start].is_data;
        if self.name.has(end) {
            clause.is_foreign || is_a_code
        } else if next.is("please thanks instead too again") || is_grammar(clause, next) {
            true
        } else if next.in_remark {
            is_a_code || !next.is("to")
        } else if clause.atoms[end - 1].pauses || next.plain == "->" {
            true
        } else if !next.is(CLOSERS) && next.class != Class::Relation {
            false
        } else if self.follows_the_name || clause.before(start).is_some_and(|it| it.is("to with")) {
            // What follows the value in "set Title to Notes for users" is more of the value.
            is_a_code || rest.iter().any(|it| it.stands_out || it.class == Class::Noun)
        } else {
            let tells = |(at, it): (usize, &Atom)| {
                self.name.has(end + 1 + at) || it.class != Class::Filler || it.is("text")
            };
            // "Set Ada to Name" does not set the name.
            let is_backwards = clause.verb_beside(self.used) == Verb::Set && next.is("to");
            !is_backwards && !next.in_compound && rest.iter().enumerate().any(tells)
        }
    }
}
