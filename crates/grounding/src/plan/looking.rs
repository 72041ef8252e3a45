//! A step that only looks never acts.

use webtiller_core::text::{normalize, spaced};

use super::Planner;
use crate::account::Mood;
use crate::lexicon::WORDS;
use crate::parse::tokens::{Token, trimmed};
use crate::parse::{Intent, Verb};
use crate::words::{first_word, is_one_of, mentions};
use crate::{Decision, Operation, Rivals, facts};

impl Planner<'_> {
    /// The decision for a step whose verb only looks.
    pub(super) fn look(&self, intent: &Intent) -> Option<Decision> {
        let said = wording_of(intent);
        let confirms = said.strip_prefix("confirm that").is_some_and(|rest| {
            let mut words = rest.split_whitespace();
            rest.starts_with(" you") || words.all(|it| is_one_of(it, "as well too please thanks"))
        });
        let looks = WORDS.looking.regex().is_match(&said)
            || intent.verb == Verb::Other && WORDS.statements.regex().is_match(&said);
        let acts = confirms || WORDS.ensuring.regex().is_match(&said) || self.is_a_name(&said);
        (looks && !acts).then(|| self.verify(intent))
    }

    /// A statement may give a field its value, and "how…?" may follow a link. Neither presses a button.
    pub(super) fn in_its_mood(&self, intent: &Intent, decision: Decision) -> Decision {
        let (said, element) = (wording_of(intent), decision.element.as_ref());
        let is_its_name = element.is_some_and(|it| mentions(&normalize(&it.name), &said));
        let index =
            self.page.elements.iter().position(|it| Some(&it.id) == element.map(|it| &it.id));
        let follows_a_link = element.is_some_and(|it| it.role == "link")
            && index.is_some_and(|at| !self.reader.is_a_command(at));
        let gives_a_value = decision.value.is_some()
            || decision.already_satisfied.iter().any(|it| it.value.is_some());
        match self.reader.mood_of(&intent.spoken) {
            _ if is_its_name || WORDS.ensuring.regex().is_match(&said) => decision,
            Mood::Statement if !gives_a_value => self.verify(intent),
            Mood::Question if !follows_a_link || said.starts_with("is ") => {
                let objection = "it is a question; ask it with check or choose".to_owned();
                Decision::declined(objection, Rivals::Irrelevant)
            }
            _ => decision,
        }
    }

    /// "Check I have a bike" and "Verify email" may name controls.
    fn is_a_name(&self, said: &str) -> bool {
        let (opening, rest) = said.split_once(' ').unwrap_or_default();
        self.page.elements.iter().map(|each| normalize(&each.name)).any(|name| {
            let is_a_box = opening == "check"
                && name.contains(' ')
                && mentions(&name, rest.trim_start_matches("that "));
            name == said
                || is_a_box
                || first_word(&name) == opening && !rest.contains(' ') && rest != "_"
        })
    }

    /// It is done if the page shows that it holds.
    fn verify(&self, intent: &Intent) -> Decision {
        let said = wording_of(intent);
        let mut quoted = intent.tokens.iter().filter_map(|token| token.literal.as_deref());
        let text = quoted.next().filter(|_| WORDS.about_showing.removed_from(&said) == "_");
        let holds = match text {
            Some(text) => Some(facts::shows(self.page, &self.instruction.filled(text))),
            None if self.instruction.glossary().is_some() => None,
            None => facts::holds(self.page, &self.instruction.filled(&question_of(&intent.tokens))),
        };
        let objection = match (holds, text) {
            (Some(true), _) => {
                // What the view lacks may be further down.
                let rivals = if text.is_some() { Rivals::Irrelevant } else { Rivals::MustBeSeen };
                return Decision { rivals, ..Decision::new(Operation::Done, Some(1.0)) };
            }
            (_, Some(text)) => format!("the page does not show {text:?}"),
            (Some(false), _) => "the page shows that it does not hold".to_owned(),
            (None, _) => {
                "it only looks, and the page's words do not settle it; quote the text to look for"
                    .to_owned()
            }
        };
        Decision::declined(objection, Rivals::MustBeSeen)
    }
}

/// Normalised, with `_` for each quotation.
fn wording_of(intent: &Intent) -> String {
    let word = |it: &Token| it.literal.as_ref().map_or(normalize(&it.raw), |_| "_".to_owned());
    spaced(Vec::from_iter(intent.tokens.iter().map(word)).iter().map(String::as_str))
}

/// "Verify that Gift is ticked" as "is Gift ticked", and "I should see Bob" as "is there Bob".
fn question_of(tokens: &[Token]) -> String {
    let opening = "verify assert check confirm ensure validate make sure note notice observe expect that if whether then and i you we";
    let claim = &tokens[tokens.iter().take_while(|token| token.is(opening)).count()..];
    let claim = trimmed(claim, &['.']);
    let is_the_verb = |token: &&Token| token.is("is are be should must now still there");
    let has_a_subject = claim.iter().skip(1).any(|it| is_the_verb(&it))
        && !claim[0].is("there")
        && !claim.iter().take(3).any(|it| it.is("see"));
    let rest = claim.iter().filter(|it| !is_the_verb(it) && !it.is("see can"));
    let rest = spaced(rest.map(|it| match &*it.word {
        "shows" | "says" | "contains" | "displays" | "reads" | "lists" | "includes" | "appears" => {
            it.word.trim_end_matches('s')
        }
        "has" => "have",
        _ => &*it.raw,
    }));
    let acts = claim.iter().any(|it| it.is("shows says contains displays reads lists includes appears has show say contain display read include appear have"));
    format!(
        "{} {rest}",
        if acts {
            "does"
        } else if has_a_subject {
            "is"
        } else {
            "is there"
        }
    )
}
