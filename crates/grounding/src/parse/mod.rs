//! From an instruction to its intents, one for each step that it asks for.
//!
//! The text is read once. `grammar` then makes an [`Intent`] of each clause's tokens. Only a page
//! can tell whether "Save and close" is one name or two steps, and what "tick Ham and Egg"
//! abbreviates, so it may have those same tokens grouped in another way.

mod dialogs;
mod grammar;
pub(crate) mod keys;
mod shorthand;
mod split;
pub(crate) mod tokens;
mod voice;

use std::borrow::Cow;

pub use dialogs::{DialogAnswer, bare_answer};
pub(crate) use grammar::{
    Intent, Noun, Parse, UPLOAD, Verb, ordinal_of, unpunctuated, verb_at_start,
};
use split::split;
use tokens::{Token, span_of, tokenize};
use webtiller_core::Element;
use webtiller_core::placeholder::{Variables, substitute};
use webtiller_core::text::normalize;

use crate::ClausePosition;
use crate::glossary::Glossary;
use crate::words::mentions;

/// What a user has asked for, with the values of its `{{variables}}`.
pub struct Instruction {
    text: String,
    variables: Variables,
    has_vault: bool,
    /// `None` if it is in English.
    glossary: Option<&'static Glossary>,
    tokens: Vec<Token>,
    /// Each clause's tokens and intent, on a page that has no say in them.
    clauses: Vec<(Vec<Token>, Intent)>,
}

impl Instruction {
    /// With a vault, "enter my password" types the vault's.
    pub fn parse(text: &str, variables: Variables, has_vault: bool) -> Self {
        let glossary = Glossary::of_instruction(text);
        let tokens = glossary.map_or_else(|| tokenize(text), |glossary| glossary.tokenize(text));
        let clauses = split(&tokens, |_| false).into_iter().map(|clause| {
            let intent = Intent::parse(&clause, has_vault);
            (clause, intent)
        });
        Self {
            clauses: clauses.collect(),
            text: text.to_owned(),
            variables,
            has_vault,
            glossary,
            tokens,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub(crate) fn glossary(&self) -> Option<&'static Glossary> {
        self.glossary
    }

    /// A part of it, with the values of its variables.
    pub(crate) fn filled(&self, text: &str) -> String {
        substitute(text, |name| self.variables.get(name))
    }

    /// Its intents in order, given the elements that it may be speaking of. `parts_of` spells out a
    /// clause that is about several of them.
    pub(crate) fn intents(
        &self,
        known: &[&Element],
        parts_of: impl Fn(&[Token]) -> Vec<Vec<Token>>,
    ) -> Vec<(ClausePosition, Cow<'_, Intent>)> {
        let names: Vec<_> = known.iter().map(|element| normalize(&element.name)).collect();
        let is_label = |words: &str| names.iter().any(|name| mentions(name, &normalize(words)));
        let mut intents = Vec::new();
        for clause in split(&self.tokens, is_label) {
            let end = span_of(&clause).end;
            let at = self.clauses.binary_search_by_key(&end, |(_, intent)| intent.span.end);
            let steps = shorthand::steps_of(&clause, known);
            let steps = Vec::from_iter(steps.iter().flat_map(|step| parts_of(step)));
            let parts = steps.len();
            for (part, step) in steps.into_iter().enumerate() {
                let intent = match at.map(|at| &self.clauses[at]) {
                    Ok((tokens, intent)) if *tokens == step => Cow::Borrowed(intent),
                    _ => Cow::Owned(Intent::parse(&step, self.has_vault)),
                };
                intents.push((ClausePosition { end, part, parts }, intent));
            }
        }
        intents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text that each intent spans, on a page with a button of that name.
    fn spans<'a>(text: &'a str, button: &str) -> Vec<&'a str> {
        let mut element = Element::default();
        element.name = button.to_owned();
        let instruction = Instruction::parse(text, Variables::new(), false);
        let intents = instruction.intents(&[&element], |clause| vec![clause.to_vec()]);
        intents.iter().map(|(_, intent)| &text[intent.span.clone()]).collect()
    }

    #[test]
    fn steps_are_split_at_their_verbs() {
        let clauses = spans("type Ada in Name, choose Norway and then press Save", "Save");
        assert_eq!(clauses, ["type Ada in Name", "choose Norway", "press Save"]);
    }

    #[test]
    fn quotations_and_labels_stay_whole() {
        assert_eq!(spans(r#"type "wait, then click it" in Notes"#, "Save").len(), 1);
        assert_eq!(spans("type salt and pepper in Search", "Save").len(), 1);
        assert_eq!(spans("click Save and close", "Save").len(), 2);
        assert_eq!(spans("click Save and close", "Save and close").len(), 1);
    }

    #[test]
    fn an_intent_spans_its_own_words_in_whatever_order_they_are_read() {
        assert_eq!(spans("Under Billing, click Edit", "Edit"), ["Under Billing, click Edit"]);
        assert_eq!(spans("wait, then call it Ada", "Edit"), ["wait", "call it Ada"]);
    }
}
