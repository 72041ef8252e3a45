//! Which atoms of a clause may be the value: a text to type, or an option of a list.

use std::ops::Range;

use super::atom::{Atom, Class, Used, is_a_sign};
use super::clause::Clause;
use super::control::{Control, Name};
use super::edges::{CLOSERS, OPENERS, is_grammar};
use super::name::{Naming, namings};
use crate::lexicon::{WORDS, is_unspaced};
use crate::parse::tokens::{Token, text_of};
use crate::parse::unpunctuated;
use crate::words::Words;

/// For a value that has a comma or a word such as "in" in it.
const RUN_ON: f64 = 0.35;
/// An option may be named by a part of its label, but not by one word of many.
const MAX_PARTIAL: f64 = 0.85;

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub text: String,
    pub option: Option<usize>,
    pub used: Used,
    pub cost: f64,
    /// It is unquoted text, so only the words around it show where it begins and ends.
    pub is_bare: bool,
}

impl Value {
    pub fn is_exact(&self) -> bool {
        self.cost < RUN_ON
    }
}

/// Each quotation, and each run of words that could be a text of its own. `labels` are the fields'.
pub(super) fn texts_in(clause: &Clause, labels: &Words) -> Vec<Value> {
    let atoms = &clause.atoms;
    let is_an_edge =
        |at: usize| at == 0 || atoms.get(at).is_none_or(|it| it.token != atoms[at - 1].token);
    let starts = (0..atoms.len()).filter(|at| is_an_edge(*at));
    let runs = starts.flat_map(|start| (start + 1..=atoms.len()).map(move |end| start..end));
    runs.filter(|run| is_an_edge(run.end))
        .filter_map(|run| Run::new(clause, run, labels).value())
        .collect()
}

/// The options that the clause names. One that it names word for word rules out the rest.
pub(super) fn options_in(clause: &Clause, list: &Control) -> Vec<Value> {
    let mut said: Vec<(usize, Naming)> = Vec::new();
    let options = list.element.options.as_deref().unwrap_or_default();
    for (index, option) in options.iter().enumerate() {
        let is_a_prompt = index == 0 && option.value.is_empty();
        if option.disabled || index == 0 && option.label == list.element.name {
            continue;
        }
        let is_near = |it: &Naming| !is_a_prompt && !it.is_bent && it.cost <= MAX_PARTIAL;
        let own = namings(clause, &Name::all(&option.label, list.glossary), Used::default());
        let own = own.into_iter().filter(|it| !it.used.is_empty() && (it.is_exact || is_near(it)));
        said.extend(own.map(|naming| (index, naming)));
    }
    let exact = said.iter().filter(|(_, it)| it.is_exact);
    let exact = exact.fold(Used::default(), |all, (_, it)| all | it.used);
    said.retain(|(_, it)| it.is_exact || !it.used.meets(exact) || (it.used | exact) != exact);
    let value = |(index, Naming { used, cost, .. }): (usize, Naming)| Value {
        text: options[index].label.clone(),
        option: Some(index),
        used,
        cost,
        is_bare: false,
    };
    said.into_iter().map(value).collect()
}

/// Some atoms of a clause in a row, of which there is at least one.
struct Run<'a> {
    clause: &'a Clause<'a>,
    labels: &'a Words,
    used: Used,
    atoms: &'a [Atom],
    first: &'a Atom,
    last: &'a Atom,
    tokens: &'a [Token],
    ends_the_clause: bool,
}

impl<'a> Run<'a> {
    fn new(clause: &'a Clause, run: Range<usize>, labels: &'a Words) -> Self {
        let (first, last) = (&clause.atoms[run.start], &clause.atoms[run.end - 1]);
        Self {
            clause,
            labels,
            first,
            last,
            tokens: &clause.tokens[first.token..=last.token],
            ends_the_clause: run.end == clause.atoms.len(),
            atoms: &clause.atoms[run.clone()],
            used: Used::of(run),
        }
    }

    fn value(&self) -> Option<Value> {
        let used = self.used;
        if let [Token { literal: Some(text), .. }] = self.tokens {
            let text = text.clone();
            return Some(Value { text, option: None, used, cost: 0.0, is_bare: false });
        }
        if self.first.in_remark
            || self.has_a_quotation()
            || self.is_cut_badly()
            || self.only_describes()
            || self.is_led_in()
            || self.has_scaffolding()
            || self.ends_in_a_field()
            || self.is_two_entries()
        {
            return None;
        }
        let is_a_joint = |it: &&Atom| {
            let is_a_word = it.is("in into as for with is and under") && !is_unspaced(&it.plain);
            it.pauses || is_a_word && !it.stands_out
        };
        let joints = self.inner().iter().filter(is_a_joint).count().min(2);
        let cost = RUN_ON * (joints + usize::from(self.last.in_remark)) as f64;
        let text = text_of(self.tokens);
        let text = text.trim_end_matches(['。', '、', '，', '；']);
        let text = unpunctuated(text, self.ends_the_clause).to_owned();
        Some(Value { text, option: None, used, cost, is_bare: true })
    }

    fn inner(&self) -> &[Atom] {
        &self.atoms[..self.atoms.len() - 1]
    }

    fn is_in_a_label(&self, atom: &Atom) -> bool {
        atom.match_in(self.labels) == 1.0
    }

    /// After a colon, the rest of the clause is one text, whatever it quotes.
    fn has_a_quotation(&self) -> bool {
        let before = self.clause.tokens[..self.first.token].last();
        let is_the_rest = before.is_some_and(|it| it.raw.ends_with(':'))
            && self.ends_the_clause
            && self.tokens[0].literal.is_none();
        let mut quotations = self.tokens.iter().filter_map(|it| it.literal.as_ref());
        !is_the_rest && quotations.any(|text| !text.starts_with("{{"))
    }

    /// Whether it begins or ends in a word of the grammar, a sign, or the middle of a phrase.
    fn is_cut_badly(&self) -> bool {
        let Self { clause, first, last, tokens, ends_the_clause, .. } = *self;
        let is_glue = |atom: &Atom| {
            let token = &clause.tokens[atom.token];
            let is_listed = WORDS.stop_words.has(&token.word)
                || [OPENERS, CLOSERS, "field box input thanks pls"].iter().any(|it| token.is(it));
            match clause.is_foreign {
                true => is_grammar(clause, atom) && token.is_glossed,
                false => is_listed && !atom.stands_out,
            }
        };
        let parts_a_phrase = |at: usize| {
            let pair = at.checked_sub(1).and_then(|at| clause.tokens.get(at..at + 2));
            pair.is_some_and(|pair| pair[0].is_glossed && pair[0].word == pair[1].word)
        };
        // A sentence to type may end in any word.
        let is_a_sentence = ends_the_clause
            && tokens.len() > 3
            && first.stands_out
            && !last.pauses
            && !last.is("please thanks box input");
        parts_a_phrase(first.token)
            || parts_a_phrase(last.token + 1)
            || is_glue(first)
            || is_glue(last) && !is_a_sentence
            || tokens.len() > 1 && (is_a_sign(first) || is_a_sign(last)) && !ends_the_clause
            || is_a_sign(first) && first.class == Class::Filler
    }

    /// "Tomorrow" and "something short" are not to be typed.
    fn only_describes(&self) -> bool {
        !self.first.stands_out
            && WORDS.no_values.has(&self.first.word)
            && (self.tokens.len() == 1 || self.first.is("anything something"))
    }

    /// "User name admin" and "now 555-0142" have a word before the value.
    fn is_led_in(&self) -> bool {
        let Self { first, last, atoms, .. } = *self;
        let is_a_label = WORDS.field_kinds.has(&first.word)
            || first.is("name username user code number address type kind")
            || self.is_in_a_label(first);
        let labels_the_rest = first.in_compound
            || first.is("name")
            || self.tokens[0].is_glossed
            || atoms.len() > 1 && last.stands_out;
        let is_filler =
            first.class == Class::Filler && (atoms.len() == 1 || first.is("now just also so"));
        let is_a_verb =
            WORDS.giving_verbs.has(&first.word) && atoms.get(1).is_some_and(|it| it.stands_out);
        !first.stands_out && (is_a_label && labels_the_rest || is_filler || is_a_verb)
    }

    /// Whether it has words of the instruction itself.
    fn has_scaffolding(&self) -> bool {
        let Self { clause, atoms, first, .. } = *self;
        let is_the_verb = |it: &Atom| {
            matches!(it.class, Class::Verb(_))
                && (it.token == first.token || clause.is_foreign)
                && clause.verb_at(self.used).is_none()
        };
        let mut plain = atoms.iter().filter(|it| !it.stands_out);
        // With no grammar to go by, a code does not share the value with other words.
        let has_a_code = atoms.iter().any(|it| it.is_data || it.is_quoted);
        let is_mixed = has_a_code && plain.clone().next().is_some()
            || atoms.iter().any(|it| it.class == Class::Limit);
        clause.is_foreign && is_mixed
            || plain.any(|it| it.is("type typing enter entering field say") || is_the_verb(it))
    }

    /// "Ada as your name".
    fn ends_in_a_field(&self) -> bool {
        let atoms = self.atoms;
        (1..atoms.len()).any(|at| {
            let mut rest = atoms[at + 1..].iter().skip_while(|it| it.is("the your my his her"));
            atoms[at].is("as in into")
                && !atoms[at].stands_out
                && rest.next().is_some_and(|it| self.is_in_a_label(it))
                && rest.all(|it| it.class == Class::Noun || self.is_in_a_label(it))
        })
    }

    /// "Ada and Surname to Byron" is two, whether or not the page has the second's field.
    fn is_two_entries(&self) -> bool {
        let cut = self.inner().iter().position(|it| it.pauses || it.word == "and");
        let Some(rest @ [next, ..]) = cut.map(|at| &self.atoms[at + 1..]) else { return false };
        let has_a_joint = rest.iter().any(|it| it.is("in into as to"))
            || self.tokens.iter().rev().skip(1).any(|it| it.raw.ends_with(':'));
        has_a_joint && (next.stands_out || next.is("the") || self.is_in_a_label(next))
    }
}
