//! TypeSafe's Jev, a model that answers multiple-choice questions, and servers that share its format.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::{Cause, Failure};
use crate::http::{Deadline, Endpoint};
use crate::{
    Answer, Answers, Error, Meter, Price, Question, Questions, Result, Tokens, missing_key,
    variable,
};

const MAX_OPTIONS: usize = 255;
/// A request may have about 32,000 tokens.
const MAX_REQUEST_CHARS: usize = 100_000;
const TIMEOUT: Duration = Duration::from_secs(30);
const RETRIES: u32 = 2;
const PRICE: Price = Price::new(0.042, 0.0);

/// Where Jev is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JevRoute {
    TypeSafe,
    OpenRouter,
}

/// What is left out comes from the environment.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct JevSettings {
    /// By default, TypeSafe if it has a key, else OpenRouter.
    pub route: Option<JevRoute>,
    pub model: Option<String>,
    pub api_key: Option<String>,
    /// The whole URL of another server with this format. It needs no key.
    pub url: Option<String>,
    /// The most options that the server takes in one question.
    pub max_options: Option<usize>,
}

#[doc(hidden)]
pub struct Jev {
    endpoint: Endpoint,
    model: String,
    max_options: usize,
    price: Option<Price>,
}

impl Jev {
    pub fn new(settings: JevSettings) -> Result<Self> {
        let direct = settings.url.is_some()
            || settings.api_key.is_some()
            || variable("TYPESAFE_API_KEY").is_some();
        let base = |name, usual: &str| {
            let base = variable(name).unwrap_or(usual.to_owned());
            base.trim_end_matches('/').trim_end_matches("/v1").to_owned()
        };
        let usual_route = if direct { JevRoute::TypeSafe } else { JevRoute::OpenRouter };
        let (label, key_variable, url, model) = match settings.route.unwrap_or(usual_route) {
            JevRoute::TypeSafe => {
                let model = variable("TYPESAFE_MODEL").or(variable("TYPESAFE_DEFAULT_MODEL"));
                let url = base("TYPESAFE_BASE_URL", "https://api.typesafe.ai") + "/v1/systemone";
                ("TypeSafe", "TYPESAFE_API_KEY", url, model.unwrap_or("jev-latest".to_owned()))
            }
            JevRoute::OpenRouter => {
                let url =
                    base("OPENROUTER_BASE_URL", "https://openrouter.ai/api") + "/alpha/decisions";
                ("OpenRouter", "OPENROUTER_API_KEY", url, "~typesafe/jev-latest".to_owned())
            }
        };
        let mut endpoint =
            Endpoint::new(label, settings.url.as_ref().unwrap_or(&url), TIMEOUT, RETRIES)?;
        // A provider's key is not for whatever server `url` names.
        match (settings.api_key, variable(key_variable)) {
            (Some(key), _) => endpoint.authorize("authorization", &key, "api_key")?,
            _ if settings.url.is_some() => endpoint.label = "the decision server".to_owned(),
            (_, Some(key)) => endpoint.authorize("authorization", &key, key_variable)?,
            _ => return Err(missing_key(format!("Jev on {label} has no key; set {key_variable}"))),
        }
        let max_options = settings.max_options.unwrap_or(MAX_OPTIONS);
        if max_options < 2 {
            return Err(Error::invalid("max_options is too small; give 2 or more"));
        }
        let model = settings.model.unwrap_or(model);
        let price = (settings.url.is_none() && model.contains("jev")).then_some(PRICE);
        Ok(Self { endpoint, model, max_options, price })
    }

    /// One request, unless a question has more options than the server takes. That one is asked in
    /// heats, and if `matters` says so of it, given the other answers, the winners meet in a final.
    pub async fn ask(
        &self,
        state: &Value,
        questions: &Questions,
        matters: impl Fn(&str, &Answers) -> bool,
        meter: &Meter,
    ) -> Result<Answers> {
        let mut open = questions.clone();
        let mut answers = Answers::new();
        while !open.is_empty() {
            let heats: Vec<_> = open
                .iter()
                .map(|(name, question)| (name, question, self.heats(name, question)))
                .collect();
            let (mut replies, mut refused) = (Answers::new(), Vec::new());
            for batch in batches(state, heats.iter().flat_map(|(.., heats)| heats.clone())) {
                replies.extend(self.request(state, batch, &mut refused, meter).await?);
            }
            let mut finals = Questions::new();
            for (name, question, heats) in heats {
                if heats.len() == 1 {
                    answers.extend(replies.swap_remove(name).map(|answer| (name.clone(), answer)));
                    continue;
                }
                let winner = |(name, heat): (&String, &Question)| {
                    replies.get(name).filter(|answer| heat.vet(answer).is_ok())?.choice.clone()
                };
                let winners: Option<Vec<String>> = heats.iter().map(winner).collect();
                finals.extend(winners.map(|winners| {
                    (name.clone(), question.among(winners.iter().map(String::as_str)))
                }));
            }
            if refused.iter().any(|name| matters(name.split('.').next().unwrap_or(name), &answers))
            {
                return Err(Failure::new(Cause::ContentFilter, "it declined to answer")
                    .into_error(&self.endpoint.label, None)
                    .into());
            }
            finals.retain(|name, _| matters(name, &answers));
            open = finals;
        }
        for (name, question) in questions {
            if question.labels().count() > self.max_options
                && let Some(Answer { probabilities: Some(shares), .. }) = answers.get_mut(name)
            {
                question.labels().for_each(|loser| _ = shares.entry(loser.to_owned()).or_default());
            }
        }
        Ok(answers)
    }

    fn heats(&self, name: &str, question: &Question) -> Questions {
        let labels: Vec<_> = question.labels().collect();
        if labels.len() <= self.max_options {
            return [(name.to_owned(), question.clone())].into();
        }
        let size = labels.len().div_ceil(labels.len().div_ceil(self.max_options));
        let heats = labels.chunks(size).map(|heat| question.among(heat.iter().copied()));
        heats.zip(1..).map(|(heat, number)| (format!("{name}.{number}"), heat)).collect()
    }

    async fn request(
        &self,
        state: &Value,
        questions: Questions,
        refused: &mut Vec<String>,
        meter: &Meter,
    ) -> Result<Answers> {
        // Servers turn down a question with one option.
        let (settled, asked): (Questions, Questions) =
            questions.into_iter().partition(|(_, question)| question.labels().count() == 1);
        let only_option = |(name, question): (String, Question)| {
            Some((name, Answer::certain(question.labels().next()?)))
        };
        let mut answers: Answers = settled.into_iter().filter_map(only_option).collect();
        if asked.is_empty() {
            return Ok(answers);
        }
        let read = |reply: Value| {
            Failure::inside(&reply).map_or(Ok(()), Err)?;
            let usage = &reply["usage"];
            let tokens = usage["input_tokens"].as_u64().map(|input| Tokens {
                cost: usage["cost"].as_f64(),
                ..Tokens::new(input, usage["output_tokens"].as_u64().unwrap_or_default())
            });
            meter.record(None, &self.model, self.price, tokens);
            Ok(reply)
        };
        let body = json!({"model": self.model, "state": state, "questions": asked});
        let reply = self.endpoint.post(&body, Deadline::after(self.endpoint.timeout), read).await?;
        for name in asked.into_keys() {
            match &reply["answers"][&name] {
                answer if answer["type"] == "refusal" => refused.push(name),
                // One that cannot be read is left for the caller's guard to miss.
                answer => answers.extend(Answer::deserialize(answer).map(|answer| (name, answer))),
            }
        }
        Ok(answers)
    }
}

/// As few requests as the limit on their size allows. Nearly always, that is one.
fn batches(state: &Value, questions: impl Iterator<Item = (String, Question)>) -> Vec<Questions> {
    let room = MAX_REQUEST_CHARS.saturating_sub(state.to_string().len());
    let (mut batches, mut used) = (Vec::<Questions>::new(), 0);
    for (name, question) in questions {
        let size = json!(question).to_string().len();
        used += size;
        match batches.last_mut().filter(|_| used <= room) {
            Some(batch) => _ = batch.insert(name, question),
            None => {
                batches.push([(name, question)].into());
                used = size;
            }
        }
    }
    batches
}
