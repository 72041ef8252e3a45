//! What a choice that was made by other means leaves unexplained.
//!
//! The ranker may take any words for a paraphrase of a name. It may not pass over a name, or a word
//! that is another control's.

use super::atom::{Atom, Class, Used, squeezed};
use super::clause::Clause;
use super::control::{Control, words_of};
use super::{Reader, name, phrase};
use crate::lexicon::WORDS;
use crate::parse::tokens::Token;
use crate::words::{SAME, Words};

impl Reader<'_> {
    /// The first word that speaks against the element at that index, with that value.
    pub fn leftover(&self, tokens: &[Token], index: usize, value: Option<&str>) -> Option<String> {
        let (clause, control) = (Clause::new(tokens, self.instruction)?, &self.controls[index]);
        if self.would_send_a_side_form(&clause, control) {
            return Some("form".to_owned());
        }
        let typed = value.map(|value| squeezed(&self.instruction.filled(value)));
        let spelled = typed.and_then(|value| clause.spellings(&value).pop());
        let taken = spelled.map_or(Used::default(), Used::of);
        let naming = name::namings(&clause, &control.names, taken).swap_remove(0);
        let names_another = |atom: &Atom| {
            let mut others = self.controls.iter().filter(|other| other.has_in_its_name(atom));
            match value {
                Some(_) => others.any(|other| other.is_a_field()),
                None => naming.is_whole && others.any(|other| other.is_a_record()),
            }
        };
        // The ranker has its own evidence of neighbours.
        let speaks_against = |(at, atom): &(usize, &Atom)| {
            atom.class == Class::Content
                && !atom.in_remark
                && !clause.is_of_a_neighbour(*at)
                && (atom.stands_out || !atom.is_a_record_noun() && names_another(atom))
                && !self.is_said_of(atom, control, value)
        };
        let against = clause.atoms_left(taken | naming.used).find(speaks_against).map(|it| it.1);
        let is_an_owner =
            value.is_none() && naming.is_whole && phrase::says_whose(&clause, &naming, control);
        let owner = clause.atoms.get(naming.used.span().start).filter(|_| is_an_owner);
        let token = &clause.tokens[against.or(owner)?.token];
        let word = token.raw.trim_end_matches(['.', ',', '?', '!']);
        Some(token.literal.as_deref().unwrap_or(word).to_owned())
    }

    /// What a step would destroy, if nothing shows that the control at that index destroys it.
    pub fn unmet_object(&self, tokens: &[Token], index: usize) -> Option<String> {
        let (clause, control) = (Clause::new(tokens, self.instruction)?, &self.controls[index]);
        let destroys = |it: &Atom| WORDS.destroying_labels.has(&it.word);
        let [label, ..] = &control.names[0].atoms[..] else { return None };
        let verb = clause.atoms.iter().position(|it| destroys(it) && !it.stands_out)?;
        let is_owned = |at: &usize| {
            let owner = clause.before(*at).map(|it| &tokens[it.token].word);
            owner.is_some_and(|it| it.ends_with("'s") || it.ends_with("’s"))
        };
        let object = if control.is_a_record() {
            let is_a_part = |at: &usize| WORDS.attributes.has(&clause.atoms[*at].word);
            (verb + 1..clause.atoms.len()).find(|at| is_owned(at) && is_a_part(at))?
        } else {
            (verb + 1..clause.atoms.len()).find(|at| clause.atoms[*at].class != Class::Filler)?
        };
        let atom = &clause.atoms[object];
        let is_shown = match control.is_a_record() {
            true => {
                control.has_in_its_name(atom) || atom.is_among(&words_of(&self.page.title, None))
            }
            false => atom.is_among(self.text_words()) || self.is_said_of(atom, control, None),
        };
        let is_a_kind = atom.class == Class::Content
            && !atom.stands_out
            && !clause.is_foreign
            && !atom.is("record entry item selected ticked checked marked whole entire");
        (destroys(label) && control.is_grave() && is_a_kind && !is_shown).then(|| atom.word.clone())
    }

    /// Whether the control's names, hints or places, or the value, have the word in any form.
    fn is_said_of(&self, atom: &Atom, control: &Control, value: Option<&str>) -> bool {
        let whole = Words::of(&atom.plain);
        let has_it = |words: &Words| atom.match_in(words) > 0.0 || whole.share_in(words) >= SAME;
        let names = control.names.iter().flat_map(|name| &name.atoms).flat_map(|it| &it.forms);
        let own = names.chain(&control.hints().0).cloned();
        let own = Words(own.chain(Words::of(value.unwrap_or_default()).0).collect());
        let may_be_anothers = atom.match_in(&self.label_words) == 1.0 && !control.is_a_toggle();
        let places = control.nearby().iter().filter(|near| !self.is_a_siblings(near, control));
        has_it(&own)
            || places.filter(|near| near.is_its_own || !may_be_anothers).any(|it| has_it(&it.words))
            || has_it(&self.subject) && !control.is_a_record()
    }
}
