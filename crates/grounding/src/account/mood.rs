//! Tells a step that asks for a deed from one that states, asks or only finds something.

use super::Reader;
use super::atom::{Atom, Class};
use super::clause::Clause;
use crate::lexicon::WORDS;
use crate::parse::tokens::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mood {
    Command,
    /// "Bob was deleted", unless it gives a field its value, as "the town is Bath" does.
    Statement,
    /// "Did you delete Bob?"
    Question,
    /// "Scroll to the Pay button".
    Finding,
}

impl Reader<'_> {
    pub fn mood_of(&self, tokens: &[Token]) -> Mood {
        let Some(clause) = Clause::new(tokens, self.instruction) else { return Mood::Command };
        let Some(first) = clause.atoms.first().filter(|it| !it.is_quoted) else {
            return if states(&clause) { Mood::Statement } else { Mood::Command };
        };
        let asks = tokens.iter().position(Token::pauses).is_none_or(|at| at + 1 == tokens.len());
        let is_a_proposal = clause.atoms.get(1).is_some_and(|it| it.is("about not it"));
        let finds = first.is("find locate spot identify scroll");
        if asks && WORDS.question_words.has(&first.word) && !is_a_proposal {
            Mood::Question
        } else if finds && !(1..clause.atoms.len()).any(|at| commands(&clause, at)) {
            Mood::Finding
        } else if states(&clause) {
            Mood::Statement
        } else {
            Mood::Command
        }
    }

    /// The first word that limits the step, and is in no label of the page.
    pub fn limit_in(&self, tokens: &[Token]) -> Option<String> {
        let clause = Clause::new(tokens, self.instruction)?;
        let limits = |it: &&Atom| {
            it.is("if unless except half not when until later cannot")
                && !it.in_remark
                && !it.is_among(&self.label_words)
        };
        let word = &tokens[clause.atoms.iter().find(limits)?.token].raw;
        Some(word.trim_matches(|each: char| !each.is_alphanumeric()).to_owned())
    }
}

fn states(clause: &Clause) -> bool {
    let is_its_verb = |at: usize| {
        let atom = &clause.atoms[at];
        let is_relative = clause.before(at).is_some_and(|it| it.is("who that which"));
        // "Save is clicked" is how a tester tells a step.
        let tells_a_step =
            clause.atoms.get(at + 1).is_some_and(|it| it.is("clicked pressed tapped"));
        is_a_copula(atom) && !atom.in_remark && !is_relative && !tells_a_step
    };
    let mut all = 0..clause.atoms.len();
    all.clone().any(is_its_verb) && !all.any(|at| commands(clause, at))
}

fn is_a_copula(atom: &Atom) -> bool {
    atom.is("is are was were been isn aren wasn") && !atom.stands_out
}

/// Whether the atom is a verb in its plain form, and no part of a name.
fn commands(clause: &Clause, at: usize) -> bool {
    let atom = &clause.atoms[at];
    let is_a_verb = matches!(atom.class, Class::Verb(_))
        || [&WORDS.deeds, &WORDS.giving_verbs].iter().any(|verbs| verbs.has(&atom.word))
        || atom.is("confirm rid mark let tell sort order filter jump keep");
    let is_governed = clause.before(at).is_some_and(|it| it.is("the a an") || is_a_copula(it));
    is_a_verb && !atom.stands_out && !is_governed && !atom.is("scroll")
}
