//! Cuts an instruction into the clauses that each take one step.

use super::tokens::{Token, text_of, trimmed};
use super::{bare_answer, voice};
use crate::lexicon::WORDS;

/// `is_label` tells a name such as "Save and close" from two steps.
pub(super) fn split(tokens: &[Token], is_label: impl Fn(&str) -> bool) -> Vec<Vec<Token>> {
    if tokens.iter().any(|token| token.is_glossed) {
        return split_between_verbs(tokens);
    }
    let is_narrated = voice::is_narrated(tokens);
    let (mut clauses, mut start) = (Vec::new(), 0);
    for at in 1..tokens.len() {
        let end = (start..at).rfind(|at| !is_a_joint(&tokens[*at])).map_or(start, |at| at + 1);
        let cut = Cut { tokens, start, end, at, is_narrated };
        if end > start
            && cut.opens_a_step()
            && !cut.only_leads_in()
            && !is_label(&text_of(&tokens[end - 1..=at]))
        {
            clauses.push(trimmed(&tokens[start..end], &[',', ';']));
            start = at;
        }
    }
    clauses.push(tokens[start..].to_vec());
    let is_label = |part: &[Token]| is_label(&text_of(part));
    clauses.iter().map(|clause| voice::imperative(clause, is_label)).collect()
}

fn is_a_joint(token: &Token) -> bool {
    token.is("and then finally + &")
}

/// A place where a clause may end. That clause is `start..end`, and the next would begin at `at`.
struct Cut<'a> {
    tokens: &'a [Token],
    start: usize,
    end: usize,
    at: usize,
    /// The steps are told of somebody, so their verbs are bent.
    is_narrated: bool,
}

impl Cut<'_> {
    fn opens_a_step(&self) -> bool {
        let Self { tokens, end, at, .. } = *self;
        let (next, rest) = (&tokens[at], &tokens[at..]);
        let follows_then = tokens[end..at].iter().any(|it| it.is("then")) && !is_a_joint(next);
        let is_parted = end < at || tokens[at - 1].raw.ends_with([',', ';', '.']);
        let is_an_answer = || {
            let first_part = rest.split_inclusive(Token::pauses).next().unwrap_or_default();
            next.is("confirm say answer") && bare_answer(&text_of(first_part)).is_some()
        };
        let is_told = || self.is_narrated && !is_a_joint(next) && voice::is_narrated(rest);
        // "…, fill it in" only finishes the thought before it.
        let refers_back = rest.get(1).is_some_and(|it| it.is("it")) && !next.is("submit save");
        follows_then
            || is_parted
                && (self.is_a_verb(next) || is_an_answer() || is_told())
                && !refers_back
                && !self.is_only_a_place()
    }

    /// "In Notes, type hello" begins with its place.
    fn is_only_a_place(&self) -> bool {
        let words @ [first, second, ..] = self.words() else { return false };
        (WORDS.prepositions.has(&first.word) || first.is("next") && second.is("to"))
            && !first.pauses()
            && !words.windows(2).any(|pair| pair[0].pauses() && self.is_a_verb(&pair[1]))
    }

    /// Whether the clause so far is only the number, the purpose or the condition of what follows.
    fn only_leads_in(&self) -> bool {
        let Self { tokens, start, end, at, .. } = *self;
        let (first, last) = (&tokens[start], &tokens[at - 1]);
        // "Next, click Save".
        let is_a_keyword =
            last.pauses() && self.words().iter().all(|it| WORDS.keywords.has(&it.word));
        let is_a_condition = first.is("if unless when once")
            && !voice::is_narrated(&tokens[start..])
            && !tokens[start..at - 1].iter().any(|token| token.raw.ends_with(','));
        // "Find Bob and click Edit" says where that is.
        let only_finds =
            first.is("find locate") && tokens[at].is("click press choose select tick hit");
        // "The country is wrong, put Canada".
        let only_remarks = last.is("wrong incorrect missing outdated fine good ok")
            && last.pauses()
            && !tokens[start..end].iter().any(|it| self.is_a_verb(it) || it.is("to as"));
        is_a_keyword
            || is_a_condition
            || only_finds
            || only_remarks
            || tokens[end - 1].is("ahead")
            || start + voice::lead_in_of(&tokens[start..]) == at
    }

    /// The clause so far, without its number and such words as "and now".
    fn words(&self) -> &[Token] {
        let start = self.start + voice::number_of(&self.tokens[self.start..]);
        let words = &self.tokens[start.min(self.end)..self.end];
        &words[words.iter().take_while(|it| it.is("and then now back still")).count()..]
    }

    fn is_a_verb(&self, token: &Token) -> bool {
        WORDS.step_verbs.has(&token.word) || self.is_narrated && voice::is_a_step_verb(token)
    }
}

/// In another language the verb may stand anywhere, so a cut is wherever both sides have one.
fn split_between_verbs(tokens: &[Token]) -> Vec<Vec<Token>> {
    let has = |part: &[Token], words| part.iter().any(|it| it.is(words));
    let is_a_step = |part: &[Token]| {
        let verbs = "click press type select tick untick open set clear scroll hover wait";
        let answers = has(part, "confirm accept")
            && (part.len() <= 2 || has(part, "dialog"))
            && part.len() < tokens.len()
            && part.last() == tokens.last();
        let is_answered =
            part.first() == tokens.first() && has(part, "delete") && has(tokens, "dialog");
        (part.iter().any(|it| it.is_glossed && it.is(verbs)) || answers || is_answered)
            && !has(part, "purpose if unless")
    };
    let (mut clauses, mut waiting) = (Vec::new(), Vec::new());
    for part in tokens.split_inclusive(|token| token.pauses() || token.is("and then")) {
        waiting.extend_from_slice(part);
        if is_a_step(part) {
            clauses.push(std::mem::take(&mut waiting));
        }
    }
    let last = clauses.pop().unwrap_or_default();
    clauses.push([last, waiting].concat());
    clauses.into_iter().map(|clause| clause[voice::number_of(&clause)..].to_vec()).collect()
}
