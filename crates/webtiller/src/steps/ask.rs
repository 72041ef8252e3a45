//! `choose` and `check`.

use std::future::IntoFuture;
use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use indexmap::IndexMap;
use serde::Serialize;

use super::labels;
use super::questions::{ask_vetted, state_of};
use crate::{Answer, Decider, Error, ErrorKind, Observation, Question, Questions, Result, Session};

/// How much of the page a remote decider reads: at first, and before its no is believed.
const PAGE_TEXT_CHARS: [usize; 2] = [12_000, 60_000];
const MAX_QUESTION_CHARS: usize = 20_000;
const MAX_OPTION_CHARS: usize = 2000;
const MAX_OPTIONS: usize = 10_000;
const NAME: &str = "answer";

/// The answer of [`Session::choose`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Choice {
    pub choice: String,
    pub probabilities: IndexMap<String, f64>,
    pub confidence: f64,
    /// Who decided.
    pub decider: String,
}

/// A question about the page, ready to be awaited.
#[must_use = "nothing happens until it is awaited"]
pub struct Ask<'a, T> {
    session: &'a Session,
    question: Question,
    decider: Option<Arc<dyn Decider>>,
    answer: PhantomData<T>,
}

impl Ask<'_, Choice> {
    /// Says what an option means, and adds it if it is new.
    pub fn describe(mut self, option: impl Into<String>, description: impl Into<String>) -> Self {
        if let Question::Choice { criteria, .. } = &mut self.question {
            criteria.insert(option.into(), Some(description.into()));
        }
        self
    }
}

impl<'a, T> Ask<'a, T> {
    pub(crate) fn new(
        session: &'a Session,
        question: Question,
        decider: Option<Arc<dyn Decider>>,
    ) -> Self {
        Self { session, question, decider, answer: PhantomData }
    }

    pub fn decider(self, decider: Arc<dyn Decider>) -> Self {
        Self { decider: Some(decider), ..self }
    }

    /// With the name of who gave it.
    async fn answer(&self) -> Result<(Answer, String)> {
        let decider = self.session.decider_or(self.decider.clone())?;
        self.validate()?;
        #[cfg(feature = "embedded")]
        if let Some(embedded) = decider.embedded() {
            let page = self.session.survey_unmasked(crate::session::WHOLE_PAGE_CHARS).await?;
            // Even for the embedded decider, or questions could spell a secret out.
            let page = self.session.output_mask().redacted(page);
            let first = embedded.answer(self.question.clone(), page).await;
            if decider.second_opinion().is_none()
                || first.as_ref().is_ok_and(crate::deciders::is_sure)
            {
                return Ok((first?, decider.name().to_owned()));
            }
        }
        let remote = decider.second_opinion().unwrap_or(decider);
        Ok((self.answer_of(&*remote).await?, remote.name().to_owned()))
    }

    fn validate(&self) -> Result<()> {
        let text = self.question.instructions();
        if text.trim().is_empty() || text.chars().count() > MAX_QUESTION_CHARS {
            return Err(Error::invalid(format!(
                "the question is empty or too long; ask it in up to {MAX_QUESTION_CHARS} characters"
            )));
        }
        let is_too_long = |text: &String| text.chars().count() > MAX_OPTION_CHARS;
        if let Question::Choice { criteria, .. } = &self.question
            && (!(1..=MAX_OPTIONS).contains(&criteria.len())
                || criteria.keys().any(|label| label.trim().is_empty() || is_too_long(label))
                || criteria.values().flatten().any(is_too_long))
        {
            return Err(Error::invalid(format!(
                "give 1 to {MAX_OPTIONS} options, none of them blank, and no option or description over {MAX_OPTION_CHARS} characters"
            )));
        }
        Ok(())
    }

    async fn answer_of(&self, decider: &dyn Decider) -> Result<Answer> {
        for limit in PAGE_TEXT_CHARS {
            let page = self.session.observe_unmasked(Some(limit)).await?;
            let is_cut = page.is_cut;
            if is_cut && limit > PAGE_TEXT_CHARS[0] {
                break;
            }
            let answer = self.answer_on(page, decider).await?;
            if !is_cut || answer.noul.is_none_or(|yes| yes >= 0.5) {
                return Ok(answer);
            }
        }
        let message = format!(
            "the decider found no yes in the part that it read, and the page is over {} characters; scroll to the place, or have the embedded decider look for quoted text",
            PAGE_TEXT_CHARS[1]
        );
        Err(Error::new(ErrorKind::InvalidDecision, message))
    }

    /// Its labels are in the order of the question's.
    async fn answer_on(&self, page: Observation, decider: &dyn Decider) -> Result<Answer> {
        let (text, labels) = (self.question.instructions(), Vec::from_iter(self.question.labels()));
        let mask = self.session.model_mask();
        let shown = labels::shown(self.session, &page).await?;
        let question = match &self.question {
            Question::Choice { criteria, .. } => {
                let meanings = criteria.values().map(|meaning| mask.redacted(meaning.clone()));
                let criteria =
                    criteria.keys().map(|label| mask.redact(label)).zip(meanings).collect();
                Question::Choice { instructions: mask.redact(text), criteria }
            }
            _ => Question::Noul { instructions: mask.redact(text) },
        };
        let state = state_of(self.session, &shown, Default::default());
        let questions = Questions::from([(NAME.to_owned(), question)]);
        let answers = ask_vetted(decider, &state, &questions, |_| vec![NAME]).await;
        let answers = answers.map_err(|error| self.session.output_mask().redacted(error));
        let mut answer = answers?.swap_remove(NAME).unwrap_or_default();
        let chosen = labels.iter().find(|label| Some(mask.redact(label)) == answer.choice);
        answer.choice = chosen.map(|label| (*label).to_owned());
        let share = |label: &str| match &answer.probabilities {
            Some(shares) => shares.get(&mask.redact(label)).copied().unwrap_or_default(),
            None => f64::from(answer.choice.as_deref() == Some(label)),
        };
        answer.probabilities =
            Some(labels.iter().map(|label| ((*label).to_owned(), share(label))).collect());
        Ok(answer)
    }
}

impl<'a> IntoFuture for Ask<'a, Choice> {
    type Output = Result<Choice>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (answer, decider) = self.answer().await?;
            let (choice, probabilities) =
                (answer.choice.unwrap_or_default(), answer.probabilities.unwrap_or_default());
            let confidence =
                answer.confidence.or(probabilities.get(&choice).copied()).unwrap_or_default();
            Ok(Choice { choice, probabilities, confidence, decider })
        })
    }
}

impl<'a> IntoFuture for Ask<'a, f64> {
    type Output = Result<f64>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.answer().await?.0.noul.unwrap_or_default()) })
    }
}
