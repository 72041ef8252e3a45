//! Gives each atom of a clause its [`Class`], by the word lists and the words on either side.

use super::atom::{Atom, Class, is_a_sign};
use crate::lexicon::WORDS;
use crate::parse::tokens::{Token, implied};
use crate::parse::{Verb, ordinal_of, verb_at_start};
use crate::words::is_one_of;

pub(super) fn classify(atoms: &mut [Atom], tokens: &[Token], is_foreign: bool) {
    let mut verb_end = None;
    for at in 0..atoms.len() {
        let word = Occurrence { atoms, tokens, at, verb_end };
        let (verb, length) = word.verb();
        let class = word.class(verb, is_foreign);
        if class == Class::Verb(verb) {
            verb_end = Some(atoms[at].token + length);
        }
        atoms[at].class = class;
    }
}

/// An atom in its clause.
struct Occurrence<'a> {
    atoms: &'a [Atom],
    tokens: &'a [Token],
    at: usize,
    /// The index of the token after the last verb so far, with its particles.
    verb_end: Option<usize>,
}

impl Occurrence<'_> {
    fn class(&self, verb: Verb, is_foreign: bool) -> Class {
        let (atom, before) = (&self.atoms[self.at], self.before());
        let (word, token) = (atom.word.as_str(), &self.tokens[atom.token]);
        // An English word in another language's sentence is the page's.
        let is_the_pages = is_foreign
            && !token.is_glossed
            && !token.span.is_empty()
            && !is_a_sign(atom)
            && self.index().is_none();
        let follows_an_article =
            before.is_some_and(|it| it.is("the a an my") && !self.tokens[it.token].is_glossed);
        let is_a_verb = verb != Verb::Other
            && !atom.stands_out
            && !follows_an_article
            && before.is_none_or(|before| before.token != atom.token);
        // The "switch" of "click the dark mode switch" is no verb.
        let is_in_the_object =
            self.verb_end.is_some() && self.at > 1 && before.is_some_and(|it| !it.pauses);
        match word {
            _ if self.is_a_spanish_no() => Class::Limit,
            _ if atom.is_quoted || is_the_pages => Class::Content,
            _ if atom.in_compound && !atom.is("look up in out") => Class::Content,
            _ if Some(atom.token) < self.verb_end => Class::Filler,
            _ if let Some(index) = self.ordinal() => Class::Ordinal(index),
            _ if is_in_the_object && WORDS.control_kinds.has(word) => Class::Noun,
            "open" if follows_an_article && WORDS.containers.has(self.next()) => Class::Filler,
            "switch" if self.at == 0 && verb == Verb::Other => Class::Verb(Verb::Select),
            "check" if is_one_of(self.next(), "box boxes") => Class::Filler,
            _ if is_a_verb => Class::Verb(verb),
            _ if self.is_a_noun() => Class::Noun,
            _ if atom.stands_out && !atom.is_a_stop_word() => Class::Content,
            _ => self.class_of_a_common_word(),
        }
    }

    fn class_of_a_common_word(&self) -> Class {
        let (atom, next) = (&self.atoms[self.at], self.next());
        let is_before = |words| self.atoms[self.at..].iter().take(3).any(|it| it.is(words));
        match atom.word.as_str() {
            "all" if is_before("text content") => Class::Filler,
            "next" if next == "to" => Class::Relation,
            "next" if !atom.pauses && (self.at > 0 || next == "page") => Class::Content,
            "left" | "right" if next == "of" => Class::Relation,
            "lower" if self.at == 0 => Class::Content,
            word if WORDS.limits.has(word) => Class::Limit,
            word if WORDS.relations.has(word) => Class::Relation,
            word if WORDS.sides.has(word) => Class::Side,
            word if WORDS.fillers.has(word) || atom.is_a_stop_word() => Class::Filler,
            _ if self.is_the_actor() => Class::Filler,
            _ if is_one_of(&atom.plain, "- – — : = -> → > , . ; ! ? ( ) 。 、 ，") => {
                Class::Filler
            }
            _ => Class::Content,
        }
    }

    /// The verb that begins here, also as "typing", and how many tokens it has.
    fn verb(&self) -> (Verb, usize) {
        let atom = &self.atoms[self.at];
        let stem = atom.word.strip_suffix("ing");
        let mut verbs = WORDS.commonest_verbs.iter().chain(["type", "tick"]);
        match verbs.find(|verb| Some(verb.trim_end_matches('e')) == stem) {
            Some(verb) => verb_at_start(&implied(verb)),
            None => verb_at_start(&self.tokens[atom.token..]),
        }
    }

    /// "The third" or "row 3", but not "first name".
    fn ordinal(&self) -> Option<isize> {
        let atom = &self.atoms[self.at];
        let is_a_label = self.next() == "name" || self.tokens[atom.token].is_capitalised();
        let numbers_a_row = self.before().is_some_and(|it| it.is("row line"));
        ordinal_of(&atom.word).filter(|_| !is_a_label).or(self.index().filter(|_| numbers_a_row))
    }

    /// A small number, as counted from 0.
    fn index(&self) -> Option<isize> {
        self.atoms[self.at].word.parse::<u8>().ok()?.checked_sub(1).map(isize::from)
    }

    /// The "List" of "List Contacts" is a name's, and the "Button" of "Save Button" is not.
    fn is_a_noun(&self) -> bool {
        let atom = &self.atoms[self.at];
        let is_a_kind = WORDS.control_kinds.has(&atom.word);
        match atom.stands_out {
            true => is_a_kind && self.before().is_some_and(|it| it.stands_out),
            false => is_a_kind || WORDS.containers.has(&atom.word),
        }
    }

    /// Portuguese has that word for "in the", but never before a verb.
    fn is_a_spanish_no(&self) -> bool {
        let (atom, next) = (&self.atoms[self.at], self.atoms.get(self.at + 1));
        let is_a_verb = |it: &Atom| {
            WORDS.deeds.has(&it.word) || verb_at_start(&self.tokens[it.token..]).0 != Verb::Other
        };
        atom.plain == "no"
            && !atom.is_quoted
            && !atom.pauses
            && next.is_some_and(|it| !it.stands_out && is_a_verb(it))
    }

    /// The "user" of "the user clicks".
    fn is_the_actor(&self) -> bool {
        let is_before_a_verb = self.next().ends_with('s') && !WORDS.stop_words.has(self.next());
        let is_early = self.at < 3 && self.verb_end.is_none();
        is_early && is_before_a_verb && WORDS.actors.has(&self.atoms[self.at].word)
    }

    fn before(&self) -> Option<&Atom> {
        self.atoms[..self.at].last()
    }

    fn next(&self) -> &str {
        self.atoms.get(self.at + 1).map_or("", |next| &next.word)
    }
}
