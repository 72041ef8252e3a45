//! No verb is traded for a harsher one, and a record's name is said whole.

use super::atom::Class;
use super::attempt::Attempt;
use super::phrase::is_bounded;
use crate::lexicon::{List, WORDS};
use crate::words::Words;

impl Attempt<'_> {
    pub(super) fn is_fair(&self) -> bool {
        let Self { reader, clause, control, naming, used, .. } = *self;
        let in_dialog = control.element.traits.in_dialog || reader.page.modal;
        let is_asked_for = naming.is_exact
            || in_dialog && clause.says("confirm", used)
            || control.grave_deeds().all(|verbs| self.has_a_verb_of(verbs));
        let is_another_record = naming.is_bent && control.is_a_record() && !control.is_a_field();
        is_asked_for
            && !is_another_record
            && !reader.would_send_a_side_form(clause, control)
            && !self.cuts_a_title_short()
            && !self.takes_a_part()
    }

    fn has_a_verb_of(&self, verbs: &List) -> bool {
        let verbs = Words::of_list(verbs);
        let atoms = self.clause.atoms.iter().enumerate();
        let mut said = atoms.filter(|(at, _)| self.naming.used.has(*at) || !self.used.has(*at));
        said.any(|(_, atom)| !atom.in_remark && atom.forms.iter().any(|it| verbs.0.contains(it)))
    }

    /// "Policy" is not the link "Policy archive".
    fn cuts_a_title_short(&self) -> bool {
        let Self { clause, control, naming, .. } = *self;
        let said = &clause.atoms[naming.used.span()];
        !naming.is_whole
            && control.is_a_record()
            && !control.is_a_toggle()
            && !control.is_a_field()
            && !WORDS.deeds.has(control.opening_word())
            && said.iter().any(|atom| atom.stands_out)
            && !is_bounded(&control.element.name, said, true)
    }

    /// "Remove the tag from the first draft" does not remove the draft.
    fn takes_a_part(&self) -> bool {
        let atoms = self.clause.atoms.iter().enumerate();
        let mut source = atoms.skip_while(|(at, it)| !it.is("from") || self.used.has(*at));
        self.control.is_grave()
            && source.any(|(_, it)| matches!(it.class, Class::Ordinal(_)))
            && !self.clause.says("row line", self.used)
    }
}
