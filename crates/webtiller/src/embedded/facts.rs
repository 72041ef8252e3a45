//! Answers plain questions about the page: what it shows, and what state a control is in.
//!
//! Any other question needs a model that can reason, and is refused rather than guessed at.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::meaning::Meaning;
use super::words::{Words, is_one_of, mentions, plain};
use crate::{Answer, Element, Error, ErrorKind, Observation, Question, Result};

const SURE: f64 = 0.97;
const LIKELY: f64 = 0.85;
/// How sharply closeness in meaning is turned into probability.
const TEMPERATURE: f64 = 0.05;
const CONTROL_NOUNS: &str =
    "button link field box checkbox input dropdown menu tab option form radio switch";
const FILLERS: &str = "a an the any text word words phrase message labelled labeled called named saying that says currently on this page";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static STATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^(?:is|are) (.+?) (checked|ticked|selected|on|unchecked|unticked|off|disabled|enabled|empty|blank|filled in|filled|expanded|open|collapsed)$",
    )
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(?:is|does) (.+?) (?:set to|contain|hold|equal|say|have the value) (.+)$")
});
static PRESENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "^(?:(?:is|are) there|can (?:i|you) see|does (?:the|this) (?:page|site|screen) (?:say|show|contain|mention|have|display|include|list)) (.+)$",
        "|^(?:is|are|does) (.+?) (?:visible|shown|displayed|present|listed|mentioned|appear|on (?:the|this) page)(?: on (?:the|this) page)?$",
    ))
});
static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern("(?:kind|type|sort) of (?:page|site|website|form)|(?:page|site) (?:is this|about|for)")
});
static ID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\[[A-Z]\d+\]|\((?:options: [^)]*|(?:above|in|below) the viewport)\)")
});

pub(super) fn answer(question: &Question, page: &Observation, meaning: &Meaning) -> Result<Answer> {
    let asked = plain(&question.instructions().replace("n't", " not"));
    let text = ID.replace_all(&page.text, "");
    let answer = match question {
        Question::Choice { criteria, .. } => choose(&asked, criteria, page, &text, meaning)?,
        _ => check(&asked, question.instructions().contains(['"', '“', '\'']), page, &plain(&text))
            .map(Answer::yes),
    };
    answer.ok_or_else(|| {
        let kinds = "what the page shows (Does the page say \"Saved\"?) and a control's state (Is Remember me checked?)";
        Error::new(ErrorKind::ModelNeeded, format!("this question needs a language model; configure one (docs/deciders.md), or ask about {kinds}"))
    })
}

fn without(text: &str, list: &str) -> String {
    text.split(' ').filter(|word| !is_one_of(word, list)).collect::<Vec<_>>().join(" ")
}

/// The one control whose name best fits the phrase.
fn control<'a>(
    phrase: &str,
    page: &'a Observation,
    wanted: impl Fn(&Element) -> bool,
) -> Option<&'a Element> {
    let words = Words::of(&without(phrase, CONTROL_NOUNS));
    let fit = |element: &Element| {
        let name = Words::of(&element.name);
        let said =
            words.share_in(&Words::of(&format!("{} {}", element.name, element.traits.hints)));
        if said < 0.85 { 0.0 } else { said + name.share_in(&words) }
    };
    let fits = page
        .elements
        .iter()
        .filter(|element| wanted(element))
        .map(|element| (element, fit(element)));
    fits.filter(|(_, fit)| *fit > 0.0)
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(element, _)| element)
}

fn check(asked: &str, quoted: bool, page: &Observation, text: &str) -> Option<f64> {
    let negations =
        asked.split(' ').filter(|word| is_one_of(word, "not no missing absent")).count();
    // "Does the page say 'No results'?" asks about those very words.
    let negations = if quoted || asked.starts_with("is not ") {
        usize::from(asked.contains(" not say ") || asked.ends_with(" missing"))
    } else {
        negations
    };
    let asked = if negations > 0 {
        without(&asked.replace(" missing", " present").replace(" absent", " present"), "not no")
    } else {
        asked.to_owned()
    };
    let (holds, sureness) = state(&asked, page)
        .map(|holds| (holds, SURE))
        .or_else(|| presence(&asked, quoted, page, text))?;
    Some(if holds == (negations % 2 == 0) { sureness } else { 1.0 - sureness })
}

fn state(asked: &str, page: &Observation) -> Option<bool> {
    if let Some(found) = VALUE.captures(asked)
        && let Some(field) = control(&found[1], page, |element| {
            element.value.is_some() && element.traits.input_type != "password"
        })
    {
        return Some(mentions(&plain(field.value.as_deref()?), &found[2]));
    }
    let found = STATE.captures(asked)?;
    let read = |element: &Element| match &found[2] {
        "checked" | "ticked" | "selected" | "on" => element.checked.or(element.selected),
        "unchecked" | "unticked" | "off" => element.checked.map(|checked| !checked),
        "disabled" => Some(element.disabled),
        "enabled" => element.checked.or(Some(!element.disabled)),
        "empty" | "blank" => element.value.as_ref().map(String::is_empty),
        "filled" | "filled in" => element.value.as_ref().map(|value| !value.is_empty()),
        "collapsed" => element.expanded.map(|expanded| !expanded),
        _ => element.expanded,
    };
    let as_option = || {
        let label = without(&found[1], "the option");
        let mut options = page.elements.iter().flat_map(|element| element.options.iter().flatten());
        options
            .find(|option| plain(&option.label) == label && &found[2] == "selected")
            .map(|option| option.selected)
    };
    control(&found[1], page, |element| read(element).is_some()).and_then(read).or_else(as_option)
}

fn presence(asked: &str, quoted: bool, page: &Observation, text: &str) -> Option<(bool, f64)> {
    let found = PRESENCE.captures(asked)?;
    let thing = found.get(1).or(found.get(2))?.as_str();
    let is_filler = |word: &&str| is_one_of(word, FILLERS);
    let mut words: Vec<_> = thing.split(' ').skip_while(is_filler).collect();
    words.truncate(words.iter().rposition(|word| !is_filler(word))? + 1);
    let thing = words.join(" ");
    if let Some(noun) =
        words.iter().find(|word| is_one_of(word, CONTROL_NOUNS)).filter(|_| words.len() > 1)
    {
        let suits = |element: &Element| match *noun {
            "field" | "input" => element.value.is_some(),
            "checkbox" | "radio" | "switch" => element.checked.is_some(),
            "button" | "link" => element.value.is_none(),
            _ => true,
        };
        return Some((control(&without(&thing, FILLERS), page, suits).is_some(), LIKELY));
    }
    if mentions(text, &thing) || mentions(&plain(&page.title), &thing) {
        return Some((true, SURE));
    }
    // That a page lacks the word "error" does not show that it has no error.
    let asks_for_words = quoted
        || [" say ", " mention", " text ", " word ", " contain "]
            .iter()
            .any(|verb| asked.contains(verb));
    asks_for_words.then_some((false, SURE))
}

fn choose(
    asked: &str,
    criteria: &IndexMap<String, Option<String>>,
    page: &Observation,
    text: &str,
    meaning: &Meaning,
) -> Result<Option<Answer>> {
    let labels: Vec<_> = criteria.keys().map(|label| plain(label)).collect();
    let scores = if criteria.len() == 1 {
        Some(vec![1.0])
    } else if TOPIC.is_match(asked) {
        Some(topic_scores(criteria, page, text, meaning)?)
    } else if asked.split(' ').any(|word| is_one_of(word, "not no most least cheapest best more less highest lowest largest smallest first last why should")) {
        None
    } else {
        chosen_scores(asked, &labels, page).or_else(|| shown_scores(asked, &labels, text))
    };
    Ok(scores.and_then(|scores| {
        let total: f64 = scores.iter().map(|score| (score / TEMPERATURE).exp()).sum();
        let shares: IndexMap<_, _> = criteria
            .keys()
            .cloned()
            .zip(scores.iter().map(|score| (score / TEMPERATURE).exp() / total))
            .collect();
        let (best, share) =
            shares.iter().max_by(|a, b| a.1.total_cmp(b.1)).filter(|(_, share)| **share > 0.5)?;
        Some(Answer::weighed(best.clone(), *share, shares.clone()))
    }))
}

/// A point for each option that passes, if exactly one does.
fn sole(passes: impl Iterator<Item = bool>) -> Option<Vec<f64>> {
    let scores: Vec<f64> = passes.map(|passes| if passes { 0.2 } else { 0.0 }).collect();
    (scores.iter().filter(|score| **score > 0.0).count() == 1).then_some(scores)
}

fn topic_scores(
    criteria: &IndexMap<String, Option<String>>,
    page: &Observation,
    text: &str,
    meaning: &Meaning,
) -> Result<Vec<f64>> {
    let names: Vec<_> =
        page.elements.iter().map(|element| element.name.as_str()).take(30).collect();
    let views = [page.title.clone(), text.chars().take(400).collect(), names.join(", ")];
    let options: Vec<_> = criteria
        .iter()
        .map(|(label, meaning)| format!("{label} {}", meaning.as_deref().unwrap_or_default()))
        .collect();
    let vectors = meaning.vectors(views.iter().chain(&options).map(String::as_str))?;
    Ok(options
        .iter()
        .map(|option| {
            views.iter().map(|view| vectors.closeness(option, view)).sum::<f64>()
                / views.len() as f64
        })
        .collect())
}

/// The option that a control holds or has checked.
fn chosen_scores(asked: &str, labels: &[String], page: &Observation) -> Option<Vec<f64>> {
    let about = Words::of(asked);
    let asks_for_choice = asked
        .split(' ')
        .any(|word| is_one_of(word, "selected chosen checked ticked active set current"));
    let holds = |label: &String, element: &Element| {
        let is_named = Words::of(&element.name).share_in(&about) > 0.0;
        let by_value = element.value.as_deref().is_some_and(|value| plain(value) == *label)
            && (asks_for_choice || is_named);
        by_value
            || (asks_for_choice
                && element.checked.or(element.selected) == Some(true)
                && mentions(&plain(&element.name), label))
    };
    sole(labels.iter().map(|label| page.elements.iter().any(|element| holds(label, element))))
}

/// The option that stands on a line with the question's words, else the only one on the page.
fn shown_scores(asked: &str, labels: &[String], text: &str) -> Option<Vec<f64>> {
    let about =
        Words::of(&without(asked, "what which who where how many much does page show shown say"));
    let lines: Vec<_> = text.lines().map(plain).collect();
    let fit = |label: &String| {
        lines
            .iter()
            .filter(|line| mentions(line, label))
            .map(|line| about.share_in(&Words::of(line)))
            .reduce(f64::max)
    };
    let fits: Vec<_> = labels.iter().map(fit).collect();
    let best = fits.iter().flatten().copied().fold(0.0, f64::max);
    sole(fits.iter().map(|fit| best >= 0.5 && *fit == Some(best)))
        .or_else(|| sole(fits.iter().map(Option::is_some)))
}
