//! Finds the clause whose turn it is, and the operation that carries it out.

use indexmap::IndexMap;

use super::grammar::{Clause, Verb};
use super::meaning::Meaning;
use super::rank::{Ranked, Ranker};
use super::words::{is_one_of, mentions, plain};
use super::{clauses, shorthand, states};
use crate::act::{MAX_LISTED_OPTIONS, OPERATION, Situation, action_for};
use crate::secrets::substitute;
use crate::{
    ActResult, Action, Answer, Answers, Element, Observation, Operation, Question, Questions,
    Result,
};

/// Below this it blocks, and names the nearest candidates instead.
const MIN_CONFIDENCE: f64 = 0.5;

pub(super) struct Plan {
    operation: Operation,
    confidence: f64,
    /// Likeliest first. The first is the target, if the operation has one.
    ranked: Vec<Ranked>,
}

impl Plan {
    fn untargeted(operation: Operation) -> Self {
        Self { operation, confidence: 1.0, ranked: Vec::new() }
    }

    pub fn text_for(&self, page: &Observation, field: &str) -> Option<String> {
        self.ranked.iter().find(|each| page.elements[each.index].id == field)?.reading.value.clone()
    }

    pub fn answers(&self, page: &Observation, questions: &Questions) -> Answers {
        let label_of = |each: &Ranked, question: &str| {
            let id = &page.elements[each.index].id;
            match each.option.filter(|_| question == "select_target") {
                Some(option) => format!("{id}:{}", option + 1),
                None => id.clone(),
            }
        };
        let mut answers = Answers::new();
        for (name, question) in questions.iter().filter(|(name, _)| *name != OPERATION) {
            // A field is ranked once for each value, and its likeliest counts.
            let shares: IndexMap<_, _> = self
                .ranked
                .iter()
                .rev()
                .map(|each| (label_of(each, name), each.probability))
                .collect();
            answers.extend(
                weighed(question, |label| shares.get(label).copied().unwrap_or_default())
                    .map(|answer| (name.clone(), answer)),
            );
        }
        // A disabled element, or one that was skipped for want of a value, is not on offer.
        let on_offer = |name: &str| {
            answers.get(name).and_then(|answer| answer.choice.clone())
                == self.ranked.first().map(|best| label_of(best, name))
        };
        let offered = questions
            .get(OPERATION)
            .is_some_and(|question| question.labels().any(|label| label == self.operation.label()));
        let operation = if offered && self.operation.target_question().is_none_or(on_offer) {
            self.operation
        } else {
            Operation::Blocked
        };
        let mut answer = questions
            .get(OPERATION)
            .and_then(|question| weighed(question, |label| f64::from(label == operation.label())))
            .unwrap_or_default();
        answer.confidence = Some(self.confidence);
        if let Some(target) = operation.target_question().and_then(|name| answers.get_mut(name)) {
            target.confidence = Some(self.confidence);
        }
        answers.insert(OPERATION.to_owned(), answer);
        answers
    }
}

/// The label with the largest share. Its confidence is that share, before they are scaled to 1.
fn weighed(question: &Question, share: impl Fn(&str) -> f64) -> Option<Answer> {
    let total: f64 = question.labels().map(&share).sum();
    let best = question
        .labels()
        .reduce(|best, next| if share(next) > share(best) { next } else { best })
        .filter(|_| total > 0.0)?;
    Some(Answer::weighed(
        best,
        share(best),
        question.labels().map(|label| (label.to_owned(), share(label) / total)).collect(),
    ))
}

pub(super) fn clauses_of(situation: &Situation) -> Vec<Clause> {
    let Situation { instruction, page, taken, .. } = situation;
    let earlier = taken.iter().filter_map(|step| step.element.as_ref());
    let known: Vec<_> = page.elements.iter().chain(earlier).collect();
    let names: Vec<_> = known.iter().map(|element| plain(&element.name)).collect();
    let is_label = |words: &str| names.iter().any(|name| mentions(name, &plain(words)));
    clauses::split(instruction, is_label)
        .into_iter()
        .flat_map(|text| shorthand::spelled_out(text, &known))
        .map(|text| {
            Clause::parse(&from_vault(&text).filter(|_| situation.has_vault).unwrap_or(text))
        })
        .collect()
}

pub(super) fn next_step(situation: &Situation, meaning: &Meaning) -> Result<Plan> {
    let Situation { taken, until_done, .. } = situation;
    let clauses = clauses_of(situation);
    // A caller who says "click Next" twice means it twice.
    let repeats = clauses.len() == 1 && !until_done && clauses[0].verb != Verb::Search;
    let mut steps = taken
        .iter()
        .filter(|step| !repeats && step.execution.is_some() && step.error.is_none())
        .peekable();
    for (at, clause) in clauses.iter().enumerate() {
        situation.notes.lock().clause = Some(clause.digest());
        let is_its_own = |step: &&ActResult| served(step, clause, &clauses[at + 1..]);
        let scrolls = clause.command.is_some_and(Operation::is_passive);
        let reveals = |step: &&ActResult| {
            is_its_own(step) && step.operation.is_some_and(Operation::is_passive)
        };
        while !scrolls && steps.next_if(reveals).is_some() {}
        // One step scrolls less than a screen.
        let goes_all_the_way = scrolls
            && clause.text.split_whitespace().any(|word| is_one_of(&plain(word), "bottom end top"));
        while goes_all_the_way && steps.next_if(is_its_own).is_some() {}
        if let Some(step) = steps.next_if(|step| !goes_all_the_way && is_its_own(step)) {
            let awaits_enter = clause.verb == Verb::Search
                && step.operation == Some(Operation::TypeText)
                && at + 1 == clauses.len();
            if awaits_enter && steps.next().is_none() {
                return Ok(Plan::untargeted(Operation::PressEnter));
            }
            if let Some(click) = button_named_by(clause, step, &clauses[at + 1..], situation)
                && steps.next().is_none()
            {
                return plan_clause(&click, situation, meaning);
            }
            continue;
        }
        // A later step was taken, so this clause was found to hold already.
        if steps.peek().is_some() {
            continue;
        }
        let plan = plan_clause(clause, situation, meaning)?;
        if plan.operation != Operation::Done || clauses.len() == 1 {
            return Ok(plan);
        }
    }
    // A goal such as "book a kayak" may need more steps than it has clauses.
    let is_spelled_out =
        clauses.iter().all(|clause| clause.verb != Verb::Other || clause.command.is_some());
    Ok(Plan {
        confidence: if is_spelled_out { 1.0 } else { 0.7 },
        ..Plan::untargeted(Operation::Done)
    })
}

/// "Apply the code SAVE10" is not done by typing it, if there is a button named Apply.
fn button_named_by(
    clause: &Clause,
    step: &ActResult,
    later: &[Clause],
    situation: &Situation,
) -> Option<Clause> {
    let said = plain(&clause.text);
    let verb = said.split(' ').next()?;
    let earlier = situation.taken.iter().filter_map(|step| step.element.as_ref());
    let mut known = situation.page.elements.iter().chain(earlier);
    let is_left = step.operation == Some(Operation::TypeText)
        && is_one_of(verb, "apply add send post")
        && !later.iter().any(|other| mentions(&plain(&other.text), verb))
        && known.any(|each| each.role == "button" && plain(&each.name) == verb);
    is_left.then(|| Clause::parse(&format!("click {verb}")))
}

/// Spells out "enter my password", whose value is the vault's.
fn from_vault(clause: &str) -> Option<String> {
    const PARTS: [(&str, &str); 9] = [
        ("password", "password"),
        ("username", "username"),
        ("email", "email"),
        ("email address", "email"),
        ("totp code", "totp"),
        ("2fa code", "totp"),
        ("card number", "card_number"),
        ("cvv", "card_cvv"),
        ("card expiration", "card_expiration"),
    ];
    let parsed = Clause::parse(clause);
    let object = plain(&parsed.object);
    let object =
        ["my ", "the "].iter().find_map(|article| object.strip_prefix(article)).unwrap_or(&object);
    let (words, name) =
        PARTS.iter().find(|(words, _)| *words == object && parsed.verb == Verb::Type)?;
    Some(format!(
        "type {{{{vault.{name}}}}} in the {} field",
        if *name == "totp" { "code" } else { words }
    ))
}

/// Whether a step was taken for this clause. One that sets a state takes none if that already holds.
/// A later page may split the instruction otherwise, and then the steps go by their order.
fn served(step: &ActResult, clause: &Clause, later: &[Clause]) -> bool {
    let is_for = |clause: &Clause| step.clause == Some(clause.digest());
    is_for(clause) || !later.iter().any(is_for)
}

fn plan_clause(clause: &Clause, situation: &Situation, meaning: &Meaning) -> Result<Plan> {
    let Situation { page, variables, .. } = situation;
    let is_a_name = page.elements.iter().any(|element| plain(&element.name) == plain(&clause.text));
    if let Some(command) = clause.command.filter(|_| !is_a_name) {
        let at_end = (command == Operation::ScrollDown && !page.more_below)
            || (command == Operation::ScrollUp && !page.more_above);
        return Ok(Plan::untargeted(if at_end { Operation::Done } else { command }));
    }
    let ranked = Ranker::new(clause, page, variables).rank(meaning)?;
    let Some(best) = ranked.first() else { return Ok(Plan::untargeted(Operation::Blocked)) };
    let element = &page.elements[best.index];
    let confidence = ranked
        .iter()
        .filter(|each| {
            each.reading.value == best.reading.value
                && is_same_link(&page.elements[each.index], element)
        })
        .map(|each| each.probability)
        .sum::<f64>()
        .min(1.0);
    if confidence < MIN_CONFIDENCE {
        return Ok(Plan { operation: Operation::Blocked, confidence: 1.0 - confidence, ranked });
    }
    let value =
        best.reading.value.as_ref().map(|value| substitute(value, |name| variables.get(name)));
    let holds = states::holds(clause, element);
    let operation = match (best.option, value) {
        // Proposing or typing a value again is harmless, but a click would undo a tick.
        (_, Some(value)) if situation.until_done && element.value.as_ref() == Some(&value) => {
            Operation::Done
        }
        (Some(option), _) if option < MAX_LISTED_OPTIONS => Operation::Select,
        (_, Some(_)) => Operation::TypeText,
        _ if holds == Some(true) => Operation::Done,
        // A click would check it.
        _ if element.traits.mixed && clause.verb == Verb::Uncheck => Operation::Blocked,
        _ => clause.gesture,
    };
    if operation == Operation::Done {
        let action = keeping(element, best.reading.value.as_deref());
        situation.notes.lock().needless.extend(action.map(|action| (element.id.clone(), action)));
    }
    Ok(Plan { operation, confidence, ranked })
}

/// The action that would bring the element to its present state. A click has no such sense.
fn keeping(element: &Element, value: Option<&str>) -> Option<Action> {
    match value {
        Some(value) => action_for(Operation::TypeText, Some(element), Some(value.into())),
        None => {
            Some(Action::Check { element: element.id.as_str().into(), value: element.checked? })
        }
    }
}

/// A page often has one link twice, in its menu and its footer, and either will do.
fn is_same_link(other: &Element, element: &Element) -> bool {
    other.id == element.id
        || (element.role == "link"
            && (&other.role, &other.name, &other.traits.hints)
                == (&element.role, &element.name, &element.traits.hints))
}
