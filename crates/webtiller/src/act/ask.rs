//! `choose` and `check`, and the guard on every answer.

use std::future::IntoFuture;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::state::{ElementView, Situation};
use crate::{
    Answer, Answers, Decider, Error, ErrorKind, Observation, Question, Questions, Result, Session,
    State,
};

/// How much of the page a remote decider reads: at first, and before its no is believed.
const PAGE_TEXT_CHARS: [usize; 2] = [12_000, 60_000];
const WHOLE_PAGE_CHARS: usize = 2_000_000;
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

impl Session {
    /// Picks the option that answers a question about the page.
    pub fn choose(
        &self,
        question: impl Into<String>,
        options: impl IntoIterator<Item = impl Into<String>>,
    ) -> Ask<'_, Choice> {
        let criteria = options.into_iter().map(|option| (option.into(), None)).collect();
        Ask {
            session: self,
            question: Question::Choice { instructions: question.into(), criteria },
            decider: None,
            answer: PhantomData,
        }
    }

    /// The probability that the answer to a question about the page is yes.
    pub fn check(&self, question: impl Into<String>) -> Ask<'_, f64> {
        Ask {
            session: self,
            question: Question::Noul { instructions: question.into() },
            decider: None,
            answer: PhantomData,
        }
    }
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

impl<T> Ask<'_, T> {
    pub fn decider(mut self, decider: Arc<dyn Decider>) -> Self {
        self.decider = Some(decider);
        self
    }

    /// With the name of who gave it.
    async fn answer(&self) -> Result<(Answer, String)> {
        let decider = self.session.decider_or_default(self.decider.clone())?;
        let first = self.answer_of(&*decider).await;
        let is_unsure = match &first {
            Ok(answer) => {
                answer.noul.map(|yes| yes.max(1.0 - yes)).or(answer.confidence) < Some(super::SURE)
            }
            Err(error) => {
                matches!(error.kind(), ErrorKind::ModelNeeded | ErrorKind::DeciderNotAvailable)
            }
        };
        match decider.second_opinion().filter(|_| is_unsure) {
            Some(second) => Ok((self.answer_of(second).await?, second.name().to_owned())),
            None => Ok((first?, decider.name().to_owned())),
        }
    }

    /// Its labels are in the order of the question's.
    async fn answer_of(&self, decider: &dyn Decider) -> Result<Answer> {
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
        if decider.is_free() {
            return self
                .answer_on(self.session.observe_unmasked(Some(WHOLE_PAGE_CHARS)).await?, decider)
                .await;
        }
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

    async fn answer_on(&self, mut page: Observation, decider: &dyn Decider) -> Result<Answer> {
        let (text, labels): (_, Vec<_>) =
            (self.question.instructions(), self.question.labels().collect());
        let boundary = &self.session.0.boundary;
        // Even from the embedded decider, or questions could spell a secret out.
        boundary.secrets().observation(&mut page);
        let mask = if decider.is_free() { Default::default() } else { boundary.for_models() };
        let shown = super::labels::shown(self.session, &page, &mask).await?;
        let question = match &self.question {
            Question::Choice { criteria, .. } => {
                let criteria = criteria
                    .iter()
                    .map(|(label, meaning)| {
                        (mask.text(label), meaning.as_deref().map(|text| mask.text(text)))
                    })
                    .collect();
                Question::Choice { instructions: mask.text(text), criteria }
            }
            _ => Question::Noul { instructions: mask.text(text) },
        };
        let situation = Situation {
            meter: self.session.0.meter.clone(),
            instruction: text.to_owned(),
            page,
            ..Situation::default()
        };
        let elements = shown
            .elements
            .iter()
            .filter(|element| element.traits.zone == 0)
            .map(ElementView::from)
            .collect();
        let state = State {
            instruction: None,
            page: (&shown).into(),
            elements,
            recent_actions: Vec::new(),
            situation: Arc::new(situation),
        };
        let answers =
            ask_vetted(decider, &state, &Questions::from([(NAME.to_owned(), question)]), |_| {
                vec![NAME]
            })
            .await;
        let mut answer = answers
            .map_err(|error| boundary.secrets().error(error))?
            .swap_remove(NAME)
            .unwrap_or_default();

        answer.choice = labels
            .iter()
            .find(|label| Some(mask.text(label)) == answer.choice)
            .map(|label| (*label).to_owned());
        let share = |label: &str| match &answer.probabilities {
            Some(shares) => shares.get(&mask.text(label)).copied().unwrap_or_default(),
            None => f64::from(answer.choice.as_deref() == Some(label)),
        };
        answer.probabilities =
            Some(labels.iter().map(|label| ((*label).to_owned(), share(label))).collect());
        Ok(answer)
    }
}

type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

impl<'a> IntoFuture for Ask<'a, Choice> {
    type Output = Result<Choice>;
    type IntoFuture = Pending<'a, Choice>;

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
    type IntoFuture = Pending<'a, f64>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.answer().await?.0.noul.unwrap_or_default()) })
    }
}

/// Asks, and asks once more if an answer that `needed` names is missing or invalid.
pub(super) async fn ask_vetted(
    decider: &dyn Decider,
    state: &State,
    questions: &Questions,
    needed: impl Fn(&Answers) -> Vec<&'static str>,
) -> Result<Answers> {
    let mut fault = String::new();
    for _ in 0..2 {
        let (meter, calls) = (&state.situation.meter, state.situation.meter.count());
        let answers = decider.choose(state, questions).await;
        // What a decider of the caller's has spent is unknown, and so is the total.
        if answers.is_ok() && !decider.is_free() && meter.count() == calls {
            meter.record(None, decider.name(), None, None);
        }
        let answers = match answers {
            Err(error) if error.kind() == ErrorKind::InvalidDecision => {
                fault = error.to_string();
                continue;
            }
            other => other?,
        };
        let vet = |name: &str| {
            let verdict = questions
                .get(name)
                .zip(answers.get(name))
                .map_or(Err("it gave no answer"), |(question, answer)| question.vet(answer));
            verdict.map_err(|cause| format!("{cause} for `{name}`"))
        };
        match needed(&answers).into_iter().try_for_each(vet) {
            Ok(()) => return Ok(answers),
            Err(cause) => fault = cause,
        }
    }
    let message = format!(
        "the decider twice gave an invalid answer ({fault}), so nothing ran; try again, or use another decider"
    );
    Err(Error::new(ErrorKind::InvalidDecision, message))
}
