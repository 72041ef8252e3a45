//! Multiple-choice questions and their answers, in the shape of Jev's wire format.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Rounding to two decimals lets the choice sit this far below the top probability.
const ROUNDING: f64 = 0.01;
const EPSILON: f64 = 1e-9;

/// Each question under its name.
pub type Questions = IndexMap<String, Question>;
/// One answer under each question's name.
pub type Answers = IndexMap<String, Answer>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Question {
    /// Pick one of the labels in `criteria`, each of which may have a description.
    Choice { instructions: String, criteria: IndexMap<String, Option<String>> },
    /// Yes or no.
    Noul { instructions: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    pub choice: Option<String>,
    pub confidence: Option<f64>,
    pub probabilities: Option<IndexMap<String, f64>>,
    /// The probability of yes.
    pub noul: Option<f64>,
}

impl Answer {
    /// A choice made with certainty.
    pub fn certain(choice: impl Into<String>) -> Self {
        Self { choice: Some(choice.into()), confidence: Some(1.0), ..Self::default() }
    }

    /// A choice, with a probability for every label on offer.
    pub fn weighed(
        choice: impl Into<String>,
        confidence: f64,
        probabilities: IndexMap<String, f64>,
    ) -> Self {
        let (confidence, probabilities) = (Some(confidence), Some(probabilities));
        Self { confidence, probabilities, ..Self::certain(choice) }
    }

    pub fn yes(probability: f64) -> Self {
        Self { noul: Some(probability), ..Self::default() }
    }
}

impl Question {
    pub fn instructions(&self) -> &str {
        match self {
            Self::Choice { instructions, .. } | Self::Noul { instructions } => instructions,
        }
    }

    /// The labels on offer. A yes-or-no question has none.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let criteria = if let Self::Choice { criteria, .. } = self { Some(criteria) } else { None };
        criteria.into_iter().flat_map(IndexMap::keys).map(String::as_str)
    }

    /// The same question with only these options.
    pub(crate) fn among<'a>(&self, labels: impl Iterator<Item = &'a str>) -> Self {
        let Self::Choice { instructions, criteria } = self else { return self.clone() };
        let criteria = labels
            .filter_map(|label| Some((label.to_owned(), criteria.get(label)?.clone())))
            .collect();
        Self::Choice { instructions: instructions.clone(), criteria }
    }

    /// Says what is wrong with an answer, if anything is.
    #[doc(hidden)]
    pub fn vet(&self, answer: &Answer) -> Result<(), &'static str> {
        let is_probability = |value: &f64| (0.0..=1.0).contains(value);
        let Self::Choice { criteria, .. } = self else {
            let probability = answer.noul.filter(is_probability);
            return probability.map(drop).ok_or("it gave no probability from 0 to 1");
        };
        let choice = answer.choice.as_ref().ok_or("it made no choice")?;
        if !criteria.contains_key(choice) {
            return Err("its choice was not on offer");
        }
        if !answer.confidence.iter().all(is_probability) {
            return Err("its confidence is not from 0 to 1");
        }
        let Some(probabilities) = &answer.probabilities else { return Ok(()) };
        if probabilities.len() != criteria.len()
            || !probabilities.keys().all(|label| criteria.contains_key(label))
        {
            return Err("its probabilities are not for the options on offer");
        }
        let tolerance = (ROUNDING / 2.0 * criteria.len() as f64).clamp(0.02, 0.1) + EPSILON;
        if !probabilities.values().all(is_probability)
            || (probabilities.values().sum::<f64>() - 1.0).abs() > tolerance
        {
            return Err("its probabilities do not add up to 1");
        }
        if probabilities.values().any(|other| *other > probabilities[choice] + ROUNDING + EPSILON) {
            return Err("its probabilities favour another option than its choice");
        }
        Ok(())
    }
}
