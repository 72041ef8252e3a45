//! Set phrases that stand for several steps: a login, "both fields", and a path through menus.

use webtiller_core::Element;

use crate::account::Reader;
use crate::lexicon::WORDS;
use crate::parse::tokens::{Token, implied};
use crate::parse::{Verb, verb_at_start};
use crate::words::Words;

/// All that a step to log in says, beside its two values and filler.
const OF_A_LOGIN: &str =
    "log sign login signin logon user username name email e-mail address password pw account /";

/// The tokens of each step, if the clause is such a phrase.
pub(super) fn steps_of(
    clause: &[Token],
    reader: &Reader,
    known: &[&Element],
) -> Option<Vec<Vec<Token>>> {
    (logging_in(clause, known))
        .or_else(|| both_fields(clause, known))
        .or_else(|| menu_path(clause, reader))
}

fn typing(value: &Token, field: &Element, known: &[&Element]) -> Vec<Token> {
    let namesakes =
        Vec::from_iter(known.iter().filter(|it| it.name == field.name && it.value.is_some()));
    let place = namesakes
        .iter()
        .position(|it| it.id == field.id)
        .filter(|_| namesakes.iter().any(|it| it.id != field.id));
    let ordinal = place.and_then(|at| WORDS.ordinals.iter().nth(at)).unwrap_or_default();
    let name = format!("in the {ordinal} field \"{}\"", field.name.replace(['"', '{'], " "));
    let text = value.literal.clone().unwrap_or(value.raw.trim_end_matches(['.', ',']).to_owned());
    let mut value = value.clone();
    (value.literal, value.word) = (Some(text), String::new());
    [implied("type"), vec![value], implied(&name)].concat()
}

/// "Sign in as ada with the password {{pw}}" fills both fields, and sends their form.
fn logging_in(clause: &[Token], known: &[&Element]) -> Option<Vec<Vec<Token>>> {
    let said = Vec::from_iter(clause.iter().map(|token| &*token.word)).join(" ");
    let is_filler = |token: &&Token| {
        token.literal.is_none()
            && (WORDS.stop_words.has(&token.word)
                || WORDS.fillers.has(&token.word)
                || token.is(OF_A_LOGIN))
    };
    let given = Vec::from_iter(clause.iter().filter(|token| !is_filler(token)));
    let [user, password] = given[..] else { return None };
    let opens_it = clause
        .iter()
        .find(|it| !WORDS.courtesy.has(&it.word))
        .is_some_and(|it| it.is("log sign login signin logon"));
    if !opens_it
        || !WORDS.logs_in.regex().is_match(&said)
        || !clause.iter().any(|it| it.is("as with using"))
    {
        return None;
    }
    let is_backwards = clause.iter().any(|it| it.is("password") && it.span.start < user.span.start);
    let (user, password) = if is_backwards { (password, user) } else { (user, password) };
    // A form to register may stand beside it.
    let logs_in = |form: u32| {
        known.iter().any(|it| {
            it.traits.form == form && it.traits.submits && WORDS.logs_in.regex().is_match(&it.name)
        })
    };
    let passwords = (0..known.len()).filter(|at| known[*at].traits.input_type == "password");
    let at = passwords.min_by_key(|at| !logs_in(known[*at].traits.form))?;
    let signs_up = |it: &&Element| {
        let name = Words::of(&it.name);
        it.traits.form == known[at].traits.form
            && it.traits.submits
            && Words::of("create register signup").0.iter().any(|word| name.match_for(word) > 0.0)
    };
    if !logs_in(known[at].traits.form) && known.iter().any(signs_up) {
        return None;
    }
    let mut before = known[..at].iter().rev().filter(|it| it.traits.form == known[at].traits.form);
    let field = before.find(|each| each.traits.editable)?;
    let sending = if field.traits.form == 0 { "press Enter" } else { "submit the form" };
    Some(vec![typing(user, field, known), typing(password, known[at], known), implied(sending)])
}

/// "Enter {{pw}} in both password fields".
fn both_fields(clause: &[Token], known: &[&Element]) -> Option<Vec<Vec<Token>>> {
    let [verb, value, joint, both, kind, noun] = clause else { return None };
    let is_of_kind = |each: &&&Element| {
        let own = Words::of(&format!("{} {}", each.name, each.traits.hints));
        each.traits.editable && Words::of(&kind.word).share_in(&own) == 1.0
    };
    let mut fields = Vec::from_iter(known.iter().filter(is_of_kind));
    fields.sort_by_key(|field| &field.id);
    fields.dedup_by_key(|field| &field.id);
    let is_said = verb.is("type enter put")
        && joint.is("in into")
        && both.is("both")
        && noun.is("fields boxes");
    (is_said && fields.len() == 2)
        .then(|| fields.iter().map(|field| typing(value, field, known)).collect())
}

/// "Go to Settings > Users".
fn menu_path(clause: &[Token], reader: &Reader) -> Option<Vec<Vec<Token>>> {
    let is_an_arrow = |token: &Token| matches!(&*token.raw, ">" | "->" | "→" | "»" | "›" | ">>");
    // "In the top menu, go to Catalog > Products".
    let lead_in =
        clause.iter().position(Token::pauses).filter(|_| WORDS.prepositions.has(&clause[0].word));
    let clause = &clause[lead_in.map_or(0, |at| at + 1)..];
    let (verb, length) = verb_at_start(clause);
    let names = Vec::from_iter(clause[length..].split(is_an_arrow));
    // "Team -> Seniors" gives a field its value.
    let opens = || {
        reader.best(names[0]).is_some_and(|it| it.is_exact && reader.element(&it).value.is_none())
            && reader.best(clause).is_none_or(|it| it.value.is_none())
    };
    let is_a_path = names.len() > 1
        && (matches!(verb, Verb::Click | Verb::Select) || verb == Verb::Other && opens())
        && names.iter().all(|name| !name.is_empty());
    is_a_path.then(|| names.iter().map(|name| [&implied("open"), *name].concat()).collect())
}
