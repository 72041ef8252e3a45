//! Tries one element for a clause: explains each word that the name and the value leave over.

use std::ops::Range;

use super::Reader;
use super::atom::{Atom, Class, Used, squeezed};
use super::clause::Clause;
use super::control::{Control, Nearby};
use super::name::Naming;
use super::neighbour::Relation;
use super::phrase::{is_a_place, is_counted, says_whose};
use crate::lexicon::WORDS;
use crate::parse::Verb;

/// For a cell of the element's row that is said whole. A heading or a column costs twice that.
pub(super) const WHOLE: f64 = 0.05;
/// For a word of the element's class, title or icon.
pub(super) const HINT: f64 = 0.25;
const MAX_STRAY: f64 = 1.0;
/// For a name that may be only the place of another.
const A_PLACE: f64 = 0.4;
/// For a name that says whose the thing is, and not what it is.
const AN_OWNER: f64 = 1.2;
/// For typing "again" in a field that has a text already.
const FILLED: f64 = 0.8;

/// What the explained words have shown so far.
#[derive(Default)]
pub(super) struct Tally {
    pub cost: f64,
    /// The part of the cost that is for remarks.
    pub stray: f64,
    /// Something singles the element out, though its name is not said.
    pub has_a_clue: bool,
    pub has_a_kind: bool,
    pub has_a_place: bool,
    /// A word such as "beside" has been met.
    is_related: bool,
    /// Its row, its number or its neighbour bears the reading out.
    pub is_verified: bool,
    /// It is the button of the form that is to be sent.
    pub submits: bool,
    /// A word has been let pass that says nothing of this element.
    pub is_lax: bool,
}

/// A clause, an element, and one way in which the clause may say its name.
pub(super) struct Attempt<'a> {
    pub reader: &'a Reader<'a>,
    pub clause: &'a Clause<'a>,
    pub control: &'a Control<'a>,
    pub naming: &'a Naming,
    pub has_value: bool,
    /// The atoms of the name, the value and a neighbour's name.
    pub used: Used,
    pub tally: Tally,
}

impl Attempt<'_> {
    /// `None` if a word is left that nothing explains.
    pub fn explain_the_rest(mut self) -> Option<Tally> {
        let Self { reader, clause, control, naming, used, .. } = self;
        let (verb_at, verb) = (clause.verb_at(used), clause.verb_beside(used));
        if !self.is_fair() {
            return None;
        }
        match reader.relation_of(clause, control, naming, used) {
            Relation::Fails => return None,
            Relation::Holds(anchor, cost) => {
                self.used = used | anchor;
                self.place_it(cost);
            }
            Relation::Open => {}
        }
        let taken = self.used | self.take_whole_texts() | self.named_columns()?;
        for (at, _) in clause.atoms_left(taken).filter(|(at, _)| Some(*at) != verb_at) {
            self.explain(at, taken, verb_at)?;
        }
        self.conclude(verb)
    }

    fn explain(&mut self, at: usize, taken: Used, verb_at: Option<usize>) -> Option<()> {
        let Self { reader, clause, control, naming, .. } = *self;
        let (atom, element) = (&clause.atoms[at], control.element);
        let is_a_repeat = verb_at.is_some_and(|verb| clause.atoms[verb].word == atom.word);
        let is_a_step_verb = WORDS.step_verbs.has(&atom.word) && !atom.is("search");
        match atom.class {
            Class::Limit => return self.lets_pass(at).then_some(()),
            _ if atom.is("long") && clause.before(at).is_some_and(|it| it.is("so as")) => {
                return None;
            }
            // "…and again to confirm it" is a second entry.
            Class::Filler
                if atom.is("again") && clause.before(at).is_some_and(|it| it.is("and")) =>
            {
                return None;
            }
            Class::Verb(_) if is_a_repeat || is_a_step_verb => {}
            Class::Filler => {
                let is_filled = element.value.as_ref().is_some_and(|it| !it.is_empty());
                self.tally.cost += FILLED * f64::from(atom.is("again") && is_filled);
                self.tally.has_a_clue |= atom.is("text") && element.traits.multiline;
            }
            Class::Relation => self.tally.is_related = !atom.in_remark,
            Class::Ordinal(_) | Class::Side if !atom.in_remark => {
                self.place_it(reader.cost_of_position(clause, at, control, naming)?);
            }
            Class::Content if self.is_what_is_counted(at, taken) => {}
            Class::Content if self.describes_the_value(at, taken) => self.tally.cost += HINT,
            Class::Noun if !atom.in_remark => self.explain_noun(at)?,
            _ => self.explain_word(at)?,
        }
        Some(())
    }

    fn place_it(&mut self, cost: f64) {
        (self.tally.has_a_place, self.tally.is_verified) = (true, true);
        self.tally.cost += cost;
    }

    /// A negation may give a box its state, and "when asked" is no condition on the page.
    fn lets_pass(&self, at: usize) -> bool {
        let atom = &self.clause.atoms[at];
        let mut next = self.clause.atoms[at..].iter().take(3);
        let is_on_request =
            atom.is("if when once") && next.any(|it| it.is("asks asked prompted you"));
        self.control.is_a_toggle() && atom.is("not no don t dont never")
            || atom.in_remark
                && (is_on_request || !atom.is("if unless except without but when once"))
    }

    /// The "email" of "star the second email" is any row.
    fn is_what_is_counted(&self, at: usize, taken: Used) -> bool {
        is_counted(self.clause, at, taken)
            && !self.clause.atoms[at].is("year week month day time night")
            && !WORDS.counts.has(&self.clause.atoms[at].word)
            && !self.clause.atoms[at].is("few ten several")
            && self.control.is_a_record()
            && !self.naming.used.is_empty()
    }

    /// The "remark" of `add the remark "Late" under Notes`, or the "code" of "enter the code 4938".
    fn describes_the_value(&self, at: usize, taken: Used) -> bool {
        let (atom, before) = (&self.clause.atoms[at], self.clause.before(at));
        let is_before_the_value =
            self.has_value && taken.has(at + 1) && !self.naming.used.has(at + 1);
        let is_plainly_one = |value: &Atom| {
            value.is_quoted && self.naming.is_whole || value.is_data && atom.is("code digits pin")
        };
        is_before_the_value
            && is_plainly_one(&self.clause.atoms[at + 1])
            && before.is_some_and(|it| it.is("the a"))
            && !atom.stands_out
            && atom.match_in(&self.reader.field_words) < 1.0
    }

    /// The atoms that say a cell, a heading or a column in full. The longest text goes first.
    fn take_whole_texts(&mut self) -> Used {
        let Self { reader, clause, control, .. } = *self;
        let own = control.nearby().iter().filter(|near| !reader.is_a_siblings(near, control));
        let mut texts = Vec::from_iter(own);
        texts.sort_by_key(|near| std::cmp::Reverse(near.plain.len()));
        let mut found = Used::default();
        for near in texts {
            let mut runs = clause.spellings(&squeezed(&near.text)).into_iter();
            let is_free = |run: &Range<usize>| !(self.used | found).meets(Used::of(run.clone()));
            let Some(run) = runs.find(|run| is_free(run) && self.says_it_whole(run, near)) else {
                continue;
            };
            self.tally.is_verified |= near.is_of_its_row;
            if !clause.atoms[run.start].in_remark {
                self.tally.has_a_place |= near.is_its_own || control.element.name.is_empty();
                self.tally.cost += if near.is_of_its_row { WHOLE } else { 2.0 * WHOLE };
            }
            found = found | Used::of(run);
        }
        found
    }

    /// The headers of "whose Town is Bath". `None` if the row has that cell in another column.
    fn named_columns(&self) -> Option<Used> {
        let (clause, own) = (self.clause, &self.control.element.traits.row);
        let is_its_row = |row: &&Vec<String>| {
            let mut cells = row.iter().filter(|cell| own.contains(cell));
            own.len() > 1 && own.iter().take(2).all(|line| cells.next() == Some(line))
        };
        let tables = self.reader.page.tables.iter();
        let mut tables = tables.filter(|_| clause.says("whose where with", self.used));
        let Some((headers, row)) =
            tables.find_map(|it| Some((&it[0], it[1..].iter().find(is_its_row)?)))
        else {
            return Some(Used::default());
        };
        let mut named = Used::default();
        for (header, under) in headers.iter().zip(row) {
            let Some(run) = clause.spellings(&squeezed(header)).pop() else { continue };
            let follows = |cell: &String| {
                let said = clause.spellings(&squeezed(cell));
                said.iter().any(|it| (run.end..run.end + 2).contains(&it.start))
            };
            if follows(under) {
                named = named | Used::of(run);
            } else if row.iter().any(follows) && !self.used.meets(Used::of(run)) {
                return None;
            }
        }
        Some(named)
    }

    /// Another button of the row is no name for it, and nor is a part of a longer name.
    fn says_it_whole(&self, run: &Range<usize>, near: &Nearby) -> bool {
        let (clause, atoms) = (self.clause, &self.clause.atoms[run.clone()]);
        let is_a_deed = near.is_of_its_row && matches!(atoms, [one] if WORDS.deeds.has(&one.word));
        let is_a_name = |atom: &Atom| atom.stands_out && !atom.is_data;
        let goes_on = |at: usize, next: usize| {
            clause.runs_on(at.min(next))
                && is_a_name(&clause.atoms[at])
                && is_a_name(&clause.atoms[next])
                && !self.used.has(next)
        };
        let quotation = clause.tokens[atoms[0].token].literal.as_ref();
        let lacks_its_sign =
            quotation.is_some_and(|it| it.starts_with(['@', '#']) && !near.text.contains(it));
        atoms.iter().any(|it| it.class == Class::Content || it.stands_out)
            && !is_a_deed
            && !lacks_its_sign
            && !self.is_lessened(near, &atoms[0])
            && !goes_on(run.end - 1, run.end)
            && (run.start == 0 || !goes_on(run.start, run.start - 1))
    }

    /// Every word may have a use, and the element still be unnamed, or named only as a place.
    fn conclude(self, verb: Verb) -> Option<Tally> {
        let Self { clause, control, naming, has_value, .. } = self;
        let is_toggled =
            control.is_a_toggle() && matches!(verb, Verb::Check | Verb::Uncheck | Verb::Select);
        let verb_gives_its_kind = has_value || is_toggled || verb == Verb::Upload;
        let is_known = !naming.used.is_empty() || self.is_singled_out(verb_gives_its_kind);
        let is_a_place = !has_value && !is_toggled && is_a_place(clause, naming);
        let is_an_owner = !has_value && says_whose(clause, naming, control);
        let after_its_name = clause.atoms.get(naming.used.span().end);
        let names_a_row =
            has_value && !naming.used.is_empty() && after_its_name.is_some_and(|it| it.is("row"));

        let mut tally = self.tally;
        let has_only_remarks =
            tally.stray > 0.0 && !naming.is_whole && !has_value && !tally.has_a_clue;
        tally.is_lax |= tally.is_related && !tally.has_a_place && !verb_gives_its_kind;
        tally.stray = tally.stray.min(MAX_STRAY);
        tally.cost += A_PLACE * f64::from(is_a_place) + AN_OWNER * f64::from(is_an_owner);
        let holds = is_known && !names_a_row && !has_only_remarks;
        (holds && (!is_a_place || clause.is_foreign)).then_some(tally)
    }

    /// Whether it is known without its name.
    fn is_singled_out(&self, verb_gives_its_kind: bool) -> bool {
        let (tally, verb) = (&self.tally, self.clause.verb_beside(self.used));
        let opens_its_row = tally.is_verified
            && self.clause.says("open view show go", self.used)
            && self.reader.leads_its_row(self.control);
        opens_its_row
            || tally.has_a_clue
            || tally.has_a_place && (tally.has_a_kind || verb_gives_its_kind)
            || self.has_value && (verb == Verb::Search || self.control.element.options.is_some())
            || verb == Verb::Upload
    }
}
