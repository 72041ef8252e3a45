//! Explains any other word: by the element's own state, its hints, the texts near it, or the page.

use super::atom::{Atom, Class};
use super::attempt::{Attempt, HINT, WHOLE};
use super::control::{Control, Nearby};
use super::phrase::{describes_a_part, is_bounded, phrase_at, qualifies, touches};
use crate::lexicon::{WORDS, is_unspaced};
use crate::words::{SAME, Words, mentions};

/// For a word that is true of the whole page, and so tells no two elements apart.
const GENERAL: f64 = 0.5;
/// The same, for a word such as "record" that no row has.
const ANY_RECORD: f64 = 0.3;
/// For a word of a remark that nothing bears out. One outside a remark costs twice that.
const STRAY: f64 = 0.16;
/// For a verb such as "save" that means the form's own button, whatever that is called.
const SUBMITS: f64 = 0.2;

impl<'a> Attempt<'a> {
    /// The first use that fits is taken.
    pub(super) fn explain_word(&mut self, at: usize) -> Option<()> {
        let Self { reader, clause, control, naming, used, .. } = *self;
        let (atom, phrase) = (&clause.atoms[at], phrase_at(clause, at, used));
        let is_pressed = !control.is_a_toggle() && !control.is_a_field();
        if control.is_a_toggle() && WORDS.state_words.has(&atom.plain) {
            return Some(());
        } else if self.pads_the_name(at) {
            self.tally.cost += WHOLE;
            return Some(());
        } else if is_pressed && atom.is("selected ticked checked marked") {
            return self.explain_a_tick();
        } else if self.says_whose_record(at) {
            return Some(());
        }

        let nearest = self.nearest_text_with(at, phrase);
        // Without spaces, each letter of a phrase bears a share of its cost.
        let shares = if is_unspaced(&atom.plain) { phrase.len() as f64 } else { 1.0 };
        let weight = if atom.in_remark { 0.0 } else { 1.0 };
        if !atom.in_remark && reader.is_what_it_submits(atom, control, !naming.used.is_empty()) {
            (self.tally.has_a_clue, self.tally.submits) = (true, true);
            self.tally.cost += SUBMITS;
        } else if self.is_hinted(at, phrase) {
            // The id of a Cancel button may well have the word "confirm".
            let says_no = WORDS.answering_no.has(control.opening_word());
            self.tally.has_a_clue |= !atom.in_remark && !says_no;
            self.tally.cost += weight * HINT;
        } else if !is_pressed && WORDS.giving_verbs.has(&atom.word) && clause.gives(used)
            || self.says_what_is_confirmed(atom)
        {
            return Some(());
        } else if clause.is_foreign && nearest.is_none() && self.is_harmless_by_a_quotation(atom) {
            self.tally.stray += 2.0 * STRAY / shares;
        } else if self.is_another_deed(at, nearest) && !(control.is_a_field() && nearest.is_some())
        {
            return None;
        } else if let Some(near) = nearest {
            // A form's text does not say which of its labelled fields is meant.
            let is_telling = near.is_its_own || control.element.name.is_empty();
            self.tally.has_a_place |= !atom.in_remark && is_telling;
            self.tally.is_verified |= near.is_of_its_row && atom.stands_out;
            self.tally.cost += weight * near.cost / shares;
        } else if atom.in_remark
            && (!atom.stands_out || !control.is_a_record() && !control.is_grave())
        {
            self.tally.stray += STRAY / shares;
        } else {
            return self.explain_by_the_page(at, phrase);
        }
        Some(())
    }

    /// The last resort, for a word that says nothing of this element.
    fn explain_by_the_page(&mut self, at: usize, phrase: &[Atom]) -> Option<()> {
        let Self { reader, clause, control, naming, used, .. } = *self;
        let atom = &clause.atoms[at];
        if self.is_general(atom, phrase) && !qualifies(clause, at, naming, control) {
            let is_its_object = naming.is_whole && control.is_a_command();
            let is_any_record = atom.is_a_record_noun() && !atom.is_among(reader.row_words());
            self.tally.is_lax |= !atom.is_a_record_noun() && !is_its_object;
            self.tally.cost += if is_any_record { ANY_RECORD } else { GENERAL };
        } else if self.tally.is_verified && self.is_a_kind_of_record(at) {
            self.tally.cost += GENERAL;
        } else if !atom.stands_out && describes_a_part(clause, at, used) && !control.is_grave() {
            self.tally.stray += 2.0 * STRAY;
            self.tally.is_lax |= !naming.is_exact;
        } else if WORDS.colours.has(&atom.word) && self.is_a_named_button() {
            self.tally.stray += STRAY;
        } else {
            return None;
        }
        Some(())
    }

    fn is_a_named_button(&self) -> bool {
        let Self { clause, control, naming, used, .. } = *self;
        naming.is_exact && !control.is_a_record() && clause.says("button link icon", used)
    }

    /// "The email address", or a name that is said twice.
    fn pads_the_name(&self, at: usize) -> bool {
        let Self { clause, control, naming, .. } = *self;
        let atom = &clause.atoms[at];
        let is_a_repeat = !atom.is_quoted && control.has_in_its_name(atom);
        let is_padding = WORDS.label_fillers.has(&atom.word)
            && control.is_a_field()
            && touches(clause, at, naming);
        !naming.used.is_empty() && (is_a_repeat || is_padding)
    }

    /// "Delete the selected one" holds of a row's button only if that row is ticked.
    fn explain_a_tick(&mut self) -> Option<()> {
        let control = self.control;
        let is_its_tick = |it: &Control| {
            it.element.checked == Some(true) && it.element.traits.row == control.element.traits.row
        };
        self.tally.is_verified |= control.is_a_record();
        self.tally.cost += GENERAL;
        (!control.is_a_record() || self.reader.controls.iter().any(is_its_tick)).then_some(())
    }

    /// The verb of "sent by Ada", "the one Ada wrote" or "who works at Acme".
    fn says_whose_record(&self, at: usize) -> bool {
        let atoms = &self.clause.atoms;
        let is_before = |words| atoms.get(at + 1).is_some_and(|it| it.is(words));
        let [.., _, before] = &atoms[..at] else { return false };
        let is_relative = before.is("who that which") && is_before("at for in on with");
        let is_relating = WORDS.relating_verbs.has(&atoms[at].word)
            && (is_before("by to") || before.class == Class::Content);
        self.control.is_a_record() && (is_relative || is_relating)
    }

    fn nearest_text_with(&self, at: usize, phrase: &[Atom]) -> Option<&'a Nearby> {
        let texts = self.control.nearby().iter();
        let fitting = texts.filter(|near| self.has(near, at, phrase) && self.tells_it(near, at));
        fitting.min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    fn has(&self, near: &Nearby, at: usize, phrase: &[Atom]) -> bool {
        let (atom, control) = (&self.clause.atoms[at], self.control);
        if !atom.stands_out && !is_unspaced(&atom.word) {
            return atom.is_among(&near.words) && !self.is_lessened(near, atom);
        }
        let said = Vec::from_iter(phrase.iter().map(|it| &*it.plain));
        let is_there = mentions(&near.plain, &said.join(" "))
            || is_unspaced(&atom.plain) && near.plain.contains(&said.concat());
        // What deletes one record must not take "Editors" for "Editors in chief".
        let must_be_whole = control.is_a_record()
            && (control.is_grave() || control.is_a_toggle() && !self.tally.is_verified);
        is_there
            && !self.is_lessened(near, atom)
            && (!must_be_whole || is_bounded(&near.text, phrase, false))
    }

    /// "Not paid" is not "paid", and -50 is not 50.
    pub(super) fn is_lessened(&self, near: &Nearby, atom: &Atom) -> bool {
        let words = Vec::from_iter(near.plain.split(' '));
        let is_said = |word: &str| self.clause.atoms.iter().any(|it| it.plain == word);
        let lessens = |pair: &[&str]| {
            WORDS.lessening.has(pair[0]) && !is_said(pair[0]) && atom.is_among(&Words::of(pair[1]))
        };
        let number = self.clause.tokens[atom.token].raw.trim_matches(|it: char| !it.is_numeric());
        let is_negative = |word: &str| {
            word.starts_with(['-', '−']) && word.trim_matches(|it: char| !it.is_numeric()) == number
        };
        let lacks_a_minus = !number.is_empty()
            && near.text.split(' ').any(is_negative)
            && !self.clause.tokens[atom.token].raw.contains(['-', '−']);
        lacks_a_minus || words.windows(2).any(lessens)
    }

    /// Whether the word, found in that text, tells this element from others.
    fn tells_it(&self, near: &Nearby, at: usize) -> bool {
        let Self { reader, clause, control, naming, .. } = *self;
        let atom = &clause.atoms[at];
        // A context has the labels of the other controls in it too.
        let is_anothers = || match control.is_a_toggle() {
            true => reader.controls.iter().any(|it| it.is_a_toggle() && it.has_in_its_name(atom)),
            false => atom.match_in(&reader.label_words) == 1.0,
        };
        let context_may_tell = || {
            let may_be_a_name = atom.is_quoted && !control.is_a_field() && !control.is_a_toggle();
            // The page's one Delete is not "Delete Dan's comment", although Dan is named near it.
            let is_of_the_page = control.is_grave() && !control.is_a_record() && !reader.page.modal;
            let is_an_owner = clause.tokens[atom.token].word.ends_with("'s");
            let is_misread = may_be_a_name || is_of_the_page && is_an_owner;
            !is_misread && !touches(clause, at, naming) && !is_anothers()
        };
        let is_of_every_row = near.is_of_its_row
            && !atom.stands_out
            && (atom.is_a_record_noun() || atom.is_among(&reader.subject));
        let counts = clause.atoms.iter().any(|it| matches!(it.class, Class::Ordinal(_)));
        (near.is_its_own || context_may_tell())
            && !(is_of_every_row && (counts || control.is_grave()))
            && !reader.is_a_siblings(near, control)
    }

    fn is_hinted(&self, at: usize, phrase: &[Atom]) -> bool {
        let atom = &self.clause.atoms[at];
        let is_a_name = atom.stands_out
            && atom.plain != "x"
            && (phrase.len() > 1 || self.control.is_a_record());
        atom.is_among(self.control.hints()) && !is_a_name && !self.clause.is_of_a_neighbour(at)
    }

    /// "Confirm the removal of the list" repeats the page's question.
    fn says_what_is_confirmed(&self, atom: &Atom) -> bool {
        let Self { reader, clause, control, naming, .. } = *self;
        let confirms = |it: &Atom| {
            it.is("confirm") && reader.is_what_it_submits(it, control, !naming.used.is_empty())
        };
        !atom.stands_out
            && clause.atoms.iter().any(confirms)
            && (atom.is("yes sure delete deletion") || atom.is_among(reader.text_words()))
    }

    /// A quoted name leaves little doubt, so the words around it need only do no harm.
    fn is_harmless_by_a_quotation(&self, atom: &Atom) -> bool {
        let Self { reader, clause, control, naming, .. } = *self;
        naming.is_exact
            && clause.atoms[naming.used.span()].iter().all(|it| it.is_quoted)
            && !WORDS.destroying_labels.has(&atom.word)
            && !atom.is_quoted
            && !atom.is_data
            && !control.is_grave()
            && !reader.controls.iter().any(|it| control.is_a_twin_of(it))
    }

    /// "Delete Bob" is no click on Bob, although his row has that word.
    fn is_another_deed(&self, at: usize, nearest: Option<&Nearby>) -> bool {
        let Self { clause, control, naming, used, .. } = *self;
        let (atom, has_a_verb) = (&clause.atoms[at], clause.verb_at(used).is_some());
        let has_an_object = clause.atoms.get(at + 1).is_some_and(|it| it.is("the this that my"));
        let may_be_a_noun = atom.is_a_record_noun() && naming.is_whole
            || clause.is_foreign && nearest.is_some_and(|it| it.is_of_its_row);
        let is_the_verb =
            clause.opening() == Some(at) && !has_a_verb && (has_an_object || !may_be_a_noun);
        let names_its_row = has_a_verb && nearest.is_some() && control.is_a_record();
        !atom.stands_out
            && !atom.in_remark
            && (is_the_verb || WORDS.deeds.has(&atom.word) && !names_its_row || atom.is("rid"))
    }

    fn is_general(&self, atom: &Atom, phrase: &[Atom]) -> bool {
        let Self { reader, control, .. } = *self;
        let is_of_the_page = |it: &Atom| {
            it.is_among(&reader.subject)
                || it.forms.is_empty() && Words::of(&it.plain).share_in(&reader.subject) >= SAME
        };
        match atom.stands_out {
            true if control.is_grave() => {
                let mut titles = [&reader.page.title, &control.element.traits.heading].into_iter();
                !control.is_a_record() && titles.any(|title| is_bounded(title, phrase, false))
            }
            true => phrase.iter().all(is_of_the_page),
            false => atom.is_a_record_noun() || is_of_the_page(atom),
        }
    }

    /// The "bill" of "the Plumber bill": a word of the page that tells no two rows apart.
    fn is_a_kind_of_record(&self, at: usize) -> bool {
        let Self { reader, clause, used, .. } = *self;
        let is_plain = |at: usize| {
            let atom = &clause.atoms[at];
            atom.class == Class::Content && !atom.stands_out && !used.has(at)
        };
        let (atom, is_an_adjective) = (&clause.atoms[at], clause.runs_on(at) && is_plain(at + 1));
        !atom.stands_out
            && !is_an_adjective
            && !atom.is_among(reader.row_words())
            && atom.is_among(reader.text_words())
    }
}
