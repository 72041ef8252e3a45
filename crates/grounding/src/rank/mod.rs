//! Finds the element that an intent is about.
//!
//! `shortlist` scores every element by its words, with set weights, which settles an exact label.
//! Otherwise `evidence` describes the likeliest, and a fitted network weighs them under one softmax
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
use webtiller_core::{Error, ErrorKind, Observation, Result};
use webtiller_encoder::Network;

use crate::parse::tokens::{Token, text_of};
use crate::parse::{Intent, Parse};
use crate::words::{Word, Words};
use crate::{Instruction, SentenceEncoder};

const EXACT_CONFIDENCE: f64 = 0.99;

static NETWORK: LazyLock<Option<Network>> =
    LazyLock::new(|| Network::load(include_bytes!("../../weights/ranker.safetensors")).ok());

/// An element, as one parse of the intent would use it.
#[derive(Clone, Debug)]
pub(crate) struct Ranked {
    /// Its index among the page's elements.
    pub index: usize,
    pub parse: Parse,
    /// The index of the select's option that the clause names.
    pub option: Option<usize>,
    pub probability: f64,
    score: f64,
    exact: bool,
}

impl Ranked {
    /// One that was chosen by other means.
    pub fn given(
        index: usize,
        value: Option<String>,
        option: Option<usize>,
        probability: f64,
    ) -> Self {
        let parse = Parse { value, ..Parse::default() };
        Self { index, parse, option, probability, score: 0.0, exact: true }
    }
}

pub(crate) struct Ranker<'a> {
    intent: &'a Intent,
    instruction: &'a Instruction,
    candidates: Vec<Candidate<'a>>,
    /// With its variables filled in.
    tokens: Vec<Token>,
    said: String,
    intent_words: Words,
    page_text: &'a str,
    page_words: Words,
    /// How many candidates have each word in their name.
    counts: HashMap<Word, usize>,
}

impl<'a> Ranker<'a> {
    pub fn new(intent: &'a Intent, page: &'a Observation, instruction: &'a Instruction) -> Self {
        let candidates = Candidate::all(page);
        let mut counts = HashMap::new();
        for word in candidates.iter().flat_map(|candidate| &candidate.name.0) {
            *counts.entry(word.clone()).or_default() += 1;
        }
        // A variable's value stays one token, so that it is never read as grammar.
        let mut tokens = intent.tokens.clone();
        tokens.iter_mut().for_each(|token| token.raw = instruction.filled(&token.raw));
        let said = text_of(&tokens);
        Self {
            intent,
            instruction,
            candidates,
            intent_words: Words::of(&said),
            tokens,
            said,
            page_text: &page.text,
            page_words: Words::of(&page.text),
            counts,
        }
    }

    /// Likeliest first. What their probabilities leave of 1 is that nothing fits.
    pub fn rank(&self, encoder: &SentenceEncoder) -> Result<Vec<Ranked>> {
        let mut ranked = self.shortlist();
        if is_settled(&ranked) {
            ranked.truncate(1);
            ranked[0].probability = EXACT_CONFIDENCE;
            return Ok(ranked);
        }
        let rows = self.describe(&ranked, encoder)?;
        let scores = NETWORK.as_ref().and_then(|network| network.scores(&rows));
        let message = "the ranker does not fit this build's features; run `make fit`";
        let scores = scores.ok_or_else(|| Error::new(ErrorKind::DeciderNotAvailable, message))?;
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

    pub fn evidence(&self, encoder: &SentenceEncoder) -> Result<Evidence> {
        let ranked = self.shortlist();
        let options = ranked.iter().map(|each| (each.index, each.parse.value.clone())).collect();
        let rows = self.describe(&ranked, encoder)?;
        Ok(Evidence { settled: is_settled(&ranked), options, rows })
    }
}

/// What the network is fitted on.
pub struct Evidence {
    /// The network is not asked.
    pub settled: bool,
    /// Each an element's index, and the value that it would get.
    pub options: Vec<(usize, Option<String>)>,
    /// The features of each option.
    pub rows: Vec<Vec<f32>>,
}

/// Whether one element has the very name, and no other comes near.
fn is_settled(ranked: &[Ranked]) -> bool {
    let Some(first) = ranked.first() else { return false };
    let rival = ranked.iter().find(|other| {
        other.index != first.index
            || other.exact
                && other.parse.prior >= first.parse.prior
                && other.parse.value != first.parse.value
    });
    let is_sure_of_value =
        first.parse.value.is_none() || first.option.is_some() || first.parse.prior >= 0.2;
    first.exact
        && first.parse.prior >= 0.0
        && is_sure_of_value
        && rival.is_none_or(|rival| !rival.exact && rival.score + weight::CLEAR_LEAD < first.score)
}
