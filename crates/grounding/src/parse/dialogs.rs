//! What an instruction says to answer if the page asks with a JavaScript dialog.
//!
//! Such a dialog is answered during the action that opens it, so this has to be known beforehand.

use webtiller_core::text::normalize;

use super::Instruction;
use crate::ClausePosition;
use crate::lexicon::WORDS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DialogAnswer {
    pub accepts: bool,
    /// The clause that says nothing else, and so is carried out once the dialog is answered.
    pub clause: Option<ClausePosition>,
}

/// Whether the text says yes or no, if it is only an answer, as "dismiss the confirmation" is.
pub fn bare_answer(text: &str) -> Option<bool> {
    let word = WORDS.answer_fillers.removed_from(&normalize(text));
    let accepts = WORDS.answering_yes.has(&word);
    (accepts || WORDS.answering_no.has(&word)).then_some(accepts)
}

impl Instruction {
    /// For the step that carries out `clause`. A remote decider names none, and then any counts.
    pub fn dialog_answer(&self, clause: Option<ClausePosition>) -> Option<DialogAnswer> {
        let spans: Vec<_> = self.clauses.iter().map(|(_, intent)| intent.span.clone()).collect();
        let after = |index: usize| {
            let own = self.text.get(spans.get(index)?.clone())?;
            let past_its_verb = own.split_once(' ').unwrap_or_default().1;
            if WORDS.withholds_consent.regex().is_match(past_its_verb) {
                return Some(DialogAnswer { accepts: false, clause: None });
            }
            let next = spans.get(index + 1)?;
            let in_english =
                || bare_answer(&self.clauses[index + 1].1.text).filter(|_| self.glossary.is_some());
            let accepts = bare_answer(self.text.get(next.clone())?).or_else(in_english)?;
            let clause = clause.map(|_| ClausePosition { end: next.end, part: 0, parts: 1 });
            Some(DialogAnswer { accepts, clause })
        };
        match clause {
            Some(clause) => after(spans.partition_point(|span| span.end < clause.end)),
            None => (0..spans.len()).filter_map(after).min_by_key(|answer| answer.accepts),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_belongs_to_the_step_before_it() {
        for (text, step, accepts) in [
            ("click Delete and then dismiss the confirmation", "Delete", Some(false)),
            ("click Delete and press Cancel in the dialog", "Delete", Some(false)),
            ("click Delete but don't confirm", "confirm", Some(false)),
            ("click Delete and answer no", "Delete", Some(false)),
            ("click Delete but say no", "no", Some(false)),
            ("click Delete, but cancel when it asks", "Delete", Some(false)),
            ("click Delete and choose Cancel in the box that appears", "Delete", Some(false)),
            ("click Delete, then click OK", "Delete", Some(true)),
            ("click Archive, click Delete and dismiss the dialog", "Archive", None),
            ("click Cancel order", "order", None),
            ("click Save and then close the dialog", "Save", None),
            ("click Open and cancel the order", "Open", None),
        ] {
            let end = text.find(step).expect("the step") + step.len();
            let instruction = Instruction::parse(text, Default::default(), false);
            let answer = instruction.dialog_answer(Some(ClausePosition { end, part: 0, parts: 1 }));
            assert_eq!(answer.map(|answer| answer.accepts), accepts, "{text}");
        }
    }
}
