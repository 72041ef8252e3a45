//! Questions with options.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::{Facts, REASONING, has_any, pattern, without};
use crate::embedded::words::{Words, is_one_of, mentions, plain};
use crate::{Answer, Element, Result};

/// How sharply scores are turned into probability.
const TEMPERATURE: f64 = 0.05;
/// The lead of an option that a control holds, and of one that only stands near the question's words.
const HELD: f64 = 0.25;
const NEAR: f64 = 0.1;
/// How much a word counts for less, with each line that it is away.
const FADING: f64 = 0.6;
const MAX_LINES_AWAY: usize = 8;

static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?:kind|type|sort) of (?:page|site|website|form)|(?:page|site|form) is this|(?:page|site|chapter|article|form) (?:about|for)",
    )
});

type Criteria = IndexMap<String, Option<String>>;

/// The lead for the option that passes, if exactly one does.
fn sole(passes: impl Iterator<Item = bool>, lead: f64) -> Option<Vec<f64>> {
    let scores: Vec<f64> = passes.map(|passes| if passes { lead } else { 0.0 }).collect();
    (scores.iter().filter(|score| **score > 0.0).count() == 1).then_some(scores)
}

impl Facts<'_> {
    pub(super) fn choose(&self, question: &str, criteria: &Criteria) -> Result<Option<Answer>> {
        let asked = plain(&question.replace("n't", " not"));
        let labels: Vec<_> = criteria.keys().map(|label| plain(label)).collect();
        let scores = if criteria.len() == 1 {
            Some(vec![1.0])
        } else if TOPIC.is_match(&asked) {
            Some(self.by_topic(criteria)?)
        } else if has_any(&asked, "not missing absent") {
            let is_plain = has_any(
                &asked,
                "shown listed page offered mentioned appear present missing absent",
            );
            sole(labels.iter().map(|label| is_plain && self.lines_with(label).is_empty()), NEAR)
        } else if has_any(&asked, REASONING) || has_any(&asked, "unticked unchecked") {
            None
        } else {
            self.by_controls(&asked, &labels).or_else(|| self.by_nearness(&asked, &labels))
        };
        Ok(scores.and_then(|scores| {
            let total: f64 = scores.iter().map(|score| (score / TEMPERATURE).exp()).sum();
            let shares: IndexMap<_, _> = criteria
                .keys()
                .cloned()
                .zip(scores.iter().map(|score| (score / TEMPERATURE).exp() / total))
                .collect();
            let (best, share) = shares
                .iter()
                .max_by(|a, b| a.1.total_cmp(b.1))
                .filter(|(_, share)| **share > 0.5)?;
            Some(Answer::weighed(best.clone(), *share, shares.clone()))
        }))
    }

    fn by_topic(&self, criteria: &Criteria) -> Result<Vec<f64>> {
        let names: Vec<_> =
            self.page.elements.iter().map(|element| element.name.as_str()).take(30).collect();
        let opening: Vec<_> =
            self.lines.iter().skip(1).take(20).map(|(line, _)| line.as_str()).collect();
        let views = [
            self.page.title.clone(),
            opening.join(" ").chars().take(400).collect(),
            names.join(", "),
        ];
        let options: Vec<_> = criteria
            .iter()
            .map(|(label, meaning)| format!("{label} {}", meaning.as_deref().unwrap_or_default()))
            .collect();
        let vectors = self.meaning.vectors(views.iter().chain(&options).map(String::as_str))?;
        let mean = |option: &String| {
            views.iter().map(|view| vectors.closeness(option, view)).sum::<f64>()
                / views.len() as f64
        };
        Ok(options.iter().map(mean).collect())
    }

    /// The option that a control holds or has checked.
    fn by_controls(&self, asked: &str, labels: &[String]) -> Option<Vec<f64>> {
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
        sole(
            labels
                .iter()
                .map(|label| self.page.elements.iter().any(|element| holds(label, element))),
            HELD,
        )
    }

    fn lines_with(&self, label: &str) -> Vec<usize> {
        let words = Words::of(label);
        let has_it = |(line, own): &(String, Words)| {
            mentions(line, label)
                || !label.contains(char::is_numeric) && words.share_in(own) >= 0.85
        };
        self.lines
            .iter()
            .enumerate()
            .filter(|(_, line)| has_it(line))
            .map(|(index, _)| index)
            .collect()
    }

    /// The only option on the page, else the one that stands nearest to the question's words.
    fn by_nearness(&self, asked: &str, labels: &[String]) -> Option<Vec<f64>> {
        let places: Vec<_> = labels.iter().map(|label| self.lines_with(label)).collect();
        if let Some(scores) = sole(places.iter().map(|lines| !lines.is_empty()), NEAR) {
            // A number may be on the page for any reason, while the answer has to be counted.
            let is_counted =
                asked.starts_with("how many") && self.nearness(asked, &places.concat()) < 0.5;
            return (!is_counted).then_some(scores);
        }
        let fits: Vec<_> = places.iter().map(|lines| self.nearness(asked, lines)).collect();
        let best = fits.iter().copied().fold(0.0, f64::max);
        sole(fits.iter().map(|fit| best >= 0.15 && *fit > best * 0.9), NEAR)
            .filter(|_| !has_any(asked, "first second third last"))
    }

    fn nearness(&self, asked: &str, lines: &[usize]) -> f64 {
        let about = Words::of(&without(
            asked,
            "what which who where when how many much does has have was page show shown say listed",
        ));
        let around = |at: &usize| {
            let reach =
                at.saturating_sub(MAX_LINES_AWAY)..(at + MAX_LINES_AWAY).min(self.lines.len());
            let nearest = |word| {
                reach
                    .clone()
                    .map(|index| {
                        self.lines[index].1.match_for(word)
                            * FADING.powi(index.abs_diff(*at) as i32)
                    })
                    .fold(0.0, f64::max)
            };
            about.0.iter().map(nearest).sum::<f64>() / about.0.len().max(1) as f64
        };
        lines.iter().map(around).fold(0.0, f64::max)
    }
}
