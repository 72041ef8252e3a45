//! Finds the element that a clause is about.
//!
//! `shortlist` scores every element by its words, with set weights, which settles an exact label.
//! Otherwise `evidence` describes the likeliest, and a fitted network judges them under one softmax
//! with the option that nothing fits. A few `doubts` can overrule it.

mod candidate;
mod doubts;
mod evidence;
mod order;
mod place;
mod shortlist;
mod value;
mod weight;

use std::collections::HashMap;
use std::sync::LazyLock;

use candidate::Candidate;
use serde_json::{Value, json};
use webtiller_models::embedded::Network;

use super::grammar::{Clause, Reading};
use super::meaning::Meaning;
use super::words::{Word, Words};
use crate::action::Variables;
use crate::secrets::substitute;
use crate::{Error, ErrorKind, Observation, Result};

const EXACT_CONFIDENCE: f64 = 0.99;

static JUDGE: LazyLock<Option<Network>> =
    LazyLock::new(|| Network::load(include_bytes!("../weights/judge.safetensors")).ok());

/// An element, as one reading of the clause would use it.
#[derive(Clone, Debug)]
pub(super) struct Ranked {
    /// Its index among the page's elements.
    pub index: usize,
    pub reading: Reading,
    /// The index of the select's option that the clause names.
    pub option: Option<usize>,
    pub probability: f64,
    score: f64,
    exact: bool,
}

pub(super) struct Ranker<'a> {
    clause: &'a Clause,
    variables: &'a Variables,
    candidates: Vec<Candidate<'a>>,
    /// With its variables filled in.
    said: String,
    clause_words: Words,
    page_text: &'a str,
    page_words: Words,
    /// How many candidates have each word in their name.
    counts: HashMap<Word, usize>,
}

impl<'a> Ranker<'a> {
    pub fn new(clause: &'a Clause, page: &'a Observation, variables: &'a Variables) -> Self {
        let candidates = Candidate::all(page);
        let mut counts = HashMap::new();
        for word in candidates.iter().flat_map(|candidate| &candidate.name.0) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        let said = substitute(&clause.text, |name| variables.get(name));
        Self {
            clause,
            variables,
            candidates,
            clause_words: Words::of(&said),
            said,
            page_text: &page.text,
            page_words: Words::of(&page.text),
            counts,
        }
    }

    /// Likeliest first. What their probabilities leave of 1 is that nothing fits.
    pub fn rank(&self, meaning: &Meaning) -> Result<Vec<Ranked>> {
        let mut ranked = self.shortlist();
        if is_settled(&ranked) {
            ranked.truncate(1);
            ranked[0].probability = EXACT_CONFIDENCE;
            return Ok(ranked);
        }
        let rows = self.describe(&ranked, meaning)?;
        let scores = JUDGE.as_ref().and_then(|judge| judge.scores(&rows)).ok_or_else(|| {
            Error::new(
                ErrorKind::DeciderNotAvailable,
                "the judge does not fit this build's features; run `make fit`",
            )
        })?;
        // That nothing fits scores 0.
        let top = scores.iter().copied().fold(0.0, f32::max);
        let total = (-top).exp() + scores.iter().map(|score| (score - top).exp()).sum::<f32>();
        for (each, score) in ranked.iter_mut().zip(scores) {
            each.probability = f64::from((score - top).exp() / total);
        }
        ranked.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        self.heed_doubts(&mut ranked);
        Ok(ranked)
    }

    pub fn evidence(&self, meaning: &Meaning) -> Result<Value> {
        let ranked = self.shortlist();
        let options = ranked.iter().map(|each| json!([each.index, each.reading.value]));
        Ok(
            json!({"settled": is_settled(&ranked), "options": options.collect::<Value>(), "rows": self.describe(&ranked, meaning)?}),
        )
    }
}

/// Whether one element has the very name, and no other comes near.
fn is_settled(ranked: &[Ranked]) -> bool {
    let Some(first) = ranked.first() else { return false };
    let rival = ranked.iter().find(|other| {
        other.index != first.index
            || other.exact
                && other.reading.prior >= first.reading.prior
                && other.reading.value != first.reading.value
    });
    let is_sure_of_value =
        first.reading.value.is_none() || first.option.is_some() || first.reading.prior >= 0.2;
    first.exact
        && first.reading.prior >= 0.0
        && is_sure_of_value
        && rival.is_none_or(|rival| !rival.exact && rival.score + weight::CLEAR_LEAD < first.score)
}
