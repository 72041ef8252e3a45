//! Spells out what a clause abbreviates: "click Next twice", "the third page".

use webtiller_core::Element;
use webtiller_core::text::normalize;

use super::grammar::{Verb, ordinal_of, verb_of};
use super::tokens::{Token, implied, text_of, trimmed};
use crate::lexicon::WORDS;
use crate::words::mentions;

/// The tokens of each step that the clause stands for.
pub(super) fn steps_of(clause: &[Token], elements: &[&Element]) -> Vec<Vec<Token>> {
    let tokens = match clause {
        [.., before, last] if last.raw == "please" && before.raw.ends_with(',') => {
            trimmed(&clause[..clause.len() - 1], &[','])
        }
        _ => clause.to_vec(),
    };
    let (verb, length) = verb_of(&tokens);
    let is_a_label = |tokens: &[Token]| {
        let words = normalize(&text_of(tokens));
        elements.iter().any(|each| mentions(&normalize(&each.name), &words))
    };
    if let Some((once, count)) = repeated(&tokens)
        && verb == Verb::Click
        && !is_a_label(&tokens[once.len()..])
    {
        return vec![once.to_vec(); count];
    }
    if let Some(name) = numbered(&tokens[length..], elements).filter(|_| verb == Verb::Click) {
        return vec![[&tokens[..length], &implied(name)].concat()];
    }
    vec![tokens]
}

fn repeated(tokens: &[Token]) -> Option<(&[Token], usize)> {
    match tokens {
        [once @ .., last] if last.word == "twice" && once.len() > 1 => Some((once, 2)),
        [once @ .., count, last] if last.word == "times" && once.len() > 1 => {
            let spelled = WORDS.counts.iter().position(|word| word == count.word).map(|at| at + 2);
            Some((once, spelled.or(count.word.parse::<u8>().ok().map(usize::from))?.max(1)))
        }
        _ => None,
    }
}

/// "The fourth star" is the one named "4 stars", and "the second page" the one named "2".
fn numbered<'a>(object: &[Token], elements: &[&'a Element]) -> Option<&'a str> {
    let [_, ordinal, noun] = object else { return None };
    let number = (ordinal_of(&ordinal.word).filter(|index| *index >= 0)? + 1).to_string();
    let is_it = |name: &&str| match noun.word.as_str() {
        "star" => normalize(name).trim_end_matches('s') == format!("{number} star"),
        noun => noun == "page" && *name == number,
    };
    elements.iter().map(|each| each.name.as_str()).find(is_it)
}
