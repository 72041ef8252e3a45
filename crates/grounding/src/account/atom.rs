//! A text as atoms: words, with a quotation or a code kept in one piece.

use std::ops::{BitOr, Range};

use webtiller_core::placeholder::is_placeholder;
use webtiller_core::text::normalize;

use crate::glossary::Glossary;
use crate::lexicon::WORDS;
use crate::parse::Verb;
use crate::parse::tokens::{Token, implied, tokenize};
use crate::words::{SAME, Word, Words, compound_of, exact, is_one_of};

/// A set of a clause's atoms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Used(u128);

impl Used {
    pub fn of(range: Range<usize>) -> Self {
        Self(range.fold(0, |set, at| set | 1 << at))
    }

    pub fn has(self, at: usize) -> bool {
        at < u128::BITS as usize && self.0 >> at & 1 == 1
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn add(&mut self, at: usize) {
        self.0 |= 1 << at;
    }

    /// From its first atom to its last.
    pub fn span(self) -> Range<usize> {
        let end = (u128::BITS - self.0.leading_zeros()) as usize;
        end.min(self.0.trailing_zeros() as usize)..end
    }
}

impl BitOr for Used {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What an atom is for, unless a name or a value takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Verb(Verb),
    Filler,
    /// Says what kind of control it is, or what part of the page it is in.
    Noun,
    Ordinal(isize),
    Side,
    /// "Beside", "above" and their like.
    Relation,
    /// A negation, a condition or an exception, which is never passed over.
    Limit,
    Content,
}

#[derive(Clone, Debug)]
pub(super) struct Atom {
    /// The index of its token.
    pub token: usize,
    /// As it was written, normalised.
    pub plain: String,
    /// In English, where that is known. Empty for a quotation.
    pub word: String,
    /// What it may be compared by: its own stem, its compound's, and its English one's.
    pub forms: Vec<Word>,
    pub class: Class,
    pub in_compound: bool,
    pub is_quoted: bool,
    pub is_data: bool,
    /// Quoted, capitalised or a code, and so likely copied from the page.
    pub stands_out: bool,
    /// Punctuation follows it.
    pub pauses: bool,
    /// It is in a part that gives a reason or a purpose.
    pub in_remark: bool,
}

impl Atom {
    pub fn is(&self, words: &str) -> bool {
        is_one_of(&self.word, words)
    }

    /// How well one of its forms is among the words, from 0 to 1.
    pub fn match_in(&self, words: &Words) -> f64 {
        self.telling_forms().iter().map(|form| words.match_for(form)).fold(0.0, f64::max)
    }

    pub fn is_among(&self, words: &Words) -> bool {
        self.match_in(words) >= SAME
    }

    /// Whoever says "last name" does not mean any name.
    pub fn telling_forms(&self) -> &[Word] {
        if self.in_compound { &self.forms[..1] } else { &self.forms }
    }

    /// Whether it says what kind of record is meant, and not which.
    pub fn is_a_record_noun(&self) -> bool {
        let singular = self.word.strip_suffix('s').unwrap_or(&self.word);
        !self.stands_out && (WORDS.record_nouns.has(&self.word) || WORDS.record_nouns.has(singular))
    }

    pub fn is_a_stop_word(&self) -> bool {
        WORDS.stop_words.has(&self.word)
    }
}

/// The atoms of a text that the page shows.
pub(super) fn atoms_of_label(text: &str, glossary: Option<&Glossary>) -> Vec<Atom> {
    // A label's marks quote nothing.
    let text =
        text.replace(|each| "\"“”„«»「」『』【】［］`‘_{".contains(each), " ").replace(" '", " ");
    let text = text.trim_start_matches('\'');
    let tokens = glossary.map_or_else(|| tokenize(text), |glossary| glossary.tokenize(text));
    atoms_of(&tokens, glossary, &|text| text.to_owned())
}

/// `filled` puts the values of variables in a text.
pub(super) fn atoms_of(
    tokens: &[Token],
    glossary: Option<&Glossary>,
    filled: &dyn Fn(&str) -> String,
) -> Vec<Atom> {
    let mut atoms = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let text = filled(token.literal.as_deref().unwrap_or(&token.raw));
        let own = match is_one_of(&text, "... … ⋯ ⋮ ···") {
            true => atoms_of(&implied("dots"), None, filled),
            false => atoms_of_token(token, &text, is_a_name(tokens, at), glossary),
        };
        // A secret's name is not its value, and so is never the name of a control.
        let opaque = |atom| match is_placeholder(&text) {
            true => Atom { plain: text.clone(), forms: Vec::new(), ..atom },
            false => atom,
        };
        atoms.extend(own.into_iter().map(opaque).map(|atom| Atom { token: at, ..atom }));
    }
    join_compounds(&mut atoms);
    atoms
}

/// Whether the token has a capital that no rule of spelling asks for.
fn is_a_name(tokens: &[Token], at: usize) -> bool {
    let (token, next) = (&tokens[at], tokens.get(at + 1));
    let Some(before) = tokens[..at].last() else { return false };
    // German writes every noun so.
    let is_a_noun = before.is_glossed
        && before.is("the a")
        && next.is_some_and(|it| it.is_a_code() || it.literal.is_some() || it.is("of"));
    let opens_a_sentence = before.raw.ends_with(['.', '!', '?']);
    token.is_capitalised() && !token.is_glossed && !opens_a_sentence && !is_a_noun && !token.is("i")
}

fn atoms_of_token(
    token: &Token,
    text: &str,
    is_a_name: bool,
    glossary: Option<&Glossary>,
) -> Vec<Atom> {
    let (is_quoted, is_data) = (token.literal.is_some(), token.is_a_code());
    let bare = text.trim_end_matches([',', '.', ';', ':']);
    let owner = bare.strip_suffix("'s").or(bare.strip_suffix("’s")).filter(|_| !is_quoted);
    let plain = exact(owner.unwrap_or(text));
    let is_listed = WORDS.fillers.has(&token.word) || WORDS.control_kinds.has(&token.word);
    let is_whole = is_quoted || is_data || token.is_glossed || is_listed;
    let parts = if is_whole { vec![&*plain] } else { plain.split(' ').collect() };
    let atom = |(place, part): (usize, &&str)| {
        let word = if is_whole { token.word.clone() } else { (*part).to_owned() };
        let mut forms = Words::of(part).0;
        forms.truncate(usize::from(forms.len() == 1));
        forms.extend(glossary.filter(|_| !is_quoted).and_then(|it| it.stem_of(part)));
        forms.extend(Words::of(&word).0.into_iter().filter(|_| token.is_glossed));
        Atom {
            token: 0,
            plain: (*part).to_owned(),
            word,
            forms,
            class: Class::Content,
            in_compound: false,
            is_quoted,
            is_data,
            stands_out: is_quoted || is_data || is_a_name,
            pauses: token.pauses() && place + 1 == parts.len(),
            in_remark: false,
        }
    };
    parts.iter().enumerate().map(atom).collect()
}

fn join_compounds(atoms: &mut [Atom]) {
    for at in 1..atoms.len() {
        if let Some(compound) = compound_of(&atoms[at - 1].plain, &atoms[at].plain) {
            // "Name" may stand for "first name", but "sign" does not for "sign in".
            let is_a_noun = atoms[at].is("name code page mail");
            atoms[at - 1].forms.clear();
            atoms[at].forms.truncate(usize::from(is_a_noun));
            for atom in &mut atoms[at - 1..=at] {
                atom.forms.insert(0, compound.clone());
                atom.in_compound = true;
            }
        }
    }
}

/// Whether it is only a sign, such as a dash between two thoughts.
pub(super) fn is_a_sign(atom: &Atom) -> bool {
    !atom.is_quoted && !atom.plain.contains(char::is_alphanumeric)
}

pub(super) fn squeezed(text: &str) -> String {
    let plain = exact(text).replace(' ', "");
    if plain.is_empty() { normalize(text) } else { plain }
}
