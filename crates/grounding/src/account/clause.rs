//! The atoms of one step of an instruction, and what may be asked of them.

use std::ops::Range;

use super::atom::{Atom, Class, Used, atoms_of};
use super::class::classify;
use super::remark::mark_remarks;
use crate::Instruction;
use crate::lexicon::{WORDS, is_unspaced};
use crate::parse::Verb;
use crate::parse::tokens::Token;

pub(super) struct Clause<'a> {
    pub tokens: &'a [Token],
    pub atoms: Vec<Atom>,
    pub is_foreign: bool,
    /// The atoms with nothing between them, to look for a name in.
    squeezed: String,
    /// Where each atom begins in that, and where the last ends.
    offsets: Vec<usize>,
}

impl<'a> Clause<'a> {
    /// `None` if it is too long, as one with a long unquoted value is.
    pub fn new(tokens: &'a [Token], instruction: &Instruction) -> Option<Self> {
        let most = u128::BITS as usize;
        let glossary = instruction.glossary();
        let filled = |text: &str| instruction.filled(text);
        let mut atoms = atoms_of(tokens.get(..tokens.len().min(most))?, glossary, &filled);
        if atoms.len() >= most {
            return None;
        }
        classify(&mut atoms, tokens, glossary.is_some());
        mark_remarks(&mut atoms, tokens);
        let (mut squeezed, mut offsets) = (String::new(), vec![0]);
        for atom in &atoms {
            squeezed.extend(atom.plain.split(' '));
            offsets.push(squeezed.len());
        }
        Some(Self { tokens, atoms, is_foreign: glossary.is_some(), squeezed, offsets })
    }

    pub fn atoms_left(&self, used: Used) -> impl Iterator<Item = (usize, &Atom)> {
        self.atoms.iter().enumerate().filter(move |(at, _)| !used.has(*at))
    }

    pub fn before(&self, at: usize) -> Option<&Atom> {
        self.atoms[..at].last()
    }

    /// Whether the atom follows a word such as "beside", and so is about another element.
    pub fn is_of_a_neighbour(&self, at: usize) -> bool {
        let mut before = self.atoms[..at].iter().rev().take_while(|it| !it.pauses);
        before.any(|it| it.class == Class::Relation)
    }

    /// Each run of atoms that spells the text, which is squeezed too.
    pub fn spellings(&self, text: &str) -> Vec<Range<usize>> {
        let found = self.squeezed.match_indices(text).filter(|_| !text.is_empty());
        let run = |(start, _): (usize, _)| {
            let first = self.offsets.iter().rposition(|offset| *offset == start)?;
            Some(first..self.offsets.iter().position(|end| *end == start + text.len())?)
        };
        found.filter_map(run).collect()
    }

    /// From the token of the first of them to that of the last.
    pub fn tokens_of(&self, used: Used) -> Range<usize> {
        match self.atoms.get(used.span()) {
            Some(atoms @ [first, ..]) => first.token..atoms[atoms.len() - 1].token + 1,
            _ => 0..0,
        }
    }

    /// The index of the first verb that is no part of a name or a value.
    pub fn verb_at(&self, used: Used) -> Option<usize> {
        let is_free = |at: &usize| !used.has(*at) && !self.atoms[*at].in_remark;
        let verbs = (0..self.atoms.len()).filter(is_free);
        let mut verbs = verbs.filter(|at| matches!(self.atoms[*at].class, Class::Verb(_)));
        let first = verbs.next()?;
        // "Click in Name and type Ada" is for typing.
        let types = |at: &usize| self.atoms[*at].class == Class::Verb(Verb::Type);
        Some(verbs.find(|at| self.is_foreign && types(at)).unwrap_or(first))
    }

    pub fn verb_beside(&self, used: Used) -> Verb {
        match self.verb_at(used).map(|at| self.atoms[at].class) {
            Some(Class::Verb(verb)) => verb,
            _ => Verb::Other,
        }
    }

    /// The index of its first word that is no filler, which is its verb if it has one.
    pub fn opening(&self) -> Option<usize> {
        let is_in_a_place = WORDS.prepositions.has(&self.atoms.first()?.word);
        let start = self
            .atoms
            .iter()
            .position(|it| it.pauses)
            .filter(|at| is_in_a_place && at + 1 < self.atoms.len());
        (start.map_or(0, |at| at + 1)..self.atoms.len()).find(|at| {
            let atom = &self.atoms[*at];
            !atom.in_remark && (atom.class != Class::Filler || atom.is("use"))
        })
    }

    /// Japanese and Chinese put a place before the word that makes it one.
    pub fn is_unspaced(&self) -> bool {
        self.is_foreign && self.tokens.iter().any(|it| it.is_glossed && is_unspaced(&it.raw))
    }

    /// Whether only a remark can name its element: "…, so click it", "click the button to log in".
    pub fn refers_back(&self) -> bool {
        let own = || self.atoms.iter().filter(|it| !it.in_remark);
        let has_only_a_kind =
            own().any(|it| it.is("button link")) && own().all(|it| it.class != Class::Content);
        let is_one_sentence = self.tokens.iter().rev().skip(1).all(|it| !it.raw.ends_with('.'));
        has_only_a_kind || is_one_sentence && own().next_back().is_some_and(|it| it.is("it that"))
    }

    /// Whether it opens with a verb such as "use", which may give a field its value.
    pub fn gives(&self, used: Used) -> bool {
        self.opening()
            .is_some_and(|at| !used.has(at) && WORDS.giving_verbs.has(&self.atoms[at].word))
    }

    /// Whether a word that no name or value takes is one of these.
    pub fn says(&self, words: &str, used: Used) -> bool {
        self.atoms_left(used).any(|(_, atom)| atom.is(words) && !atom.in_remark)
    }

    /// Whether the two neighbours belong to one phrase.
    pub fn runs_on(&self, at: usize) -> bool {
        let (own, next) = (&self.atoms[at], self.atoms.get(at + 1));
        next.is_some_and(|next| !own.pauses && !own.is_quoted && !next.is_quoted)
    }
}
