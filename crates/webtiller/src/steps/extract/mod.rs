//! Structured data from a page, by a chat model.
//!
//! A page that is too long for the model is read in parts. Their lists are joined in code, since a
//! model could not repeat a long one. Values on which the parts disagree go back to it, and so does
//! a list that had to be ranked across the whole page.

mod merge;

use std::future::IntoFuture;
use std::sync::Arc;

use derive_setters::Setters;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use webtiller_core::text::clipped;
use webtiller_models::chat::validate;

use crate::{
    Chat, ChatModel, ChatRequest, Error, ErrorKind, Message, Reading, Result, Role, ScrapeOptions,
    Session,
};

const PROMPT: &str = include_str!("prompt.txt");
const PART_PROMPT: &str = include_str!("part.txt");
const MAX_PAGE_CHARS: usize = 5_000_000;
/// A part this short is not split further: its length is not the trouble.
const MIN_PART_BYTES: usize = 1000;

type Model = dyn ChatModel;

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::ScrapeFailed, message)
}

/// An extraction, ready to be awaited. [`Session::extract`] makes one.
#[derive(Setters)]
#[setters(strip_option)]
#[must_use = "nothing happens until it is awaited"]
pub struct Extract<'a> {
    #[setters(skip)]
    session: &'a Session,
    #[setters(skip)]
    instructions: String,
    /// A JSON Schema that the data must fit.
    schema: Option<Value>,
    /// What part of the page the model reads.
    options: ScrapeOptions,
    model: Option<Arc<dyn ChatModel>>,
}

impl<'a> Extract<'a> {
    pub(crate) fn new(
        session: &'a Session,
        reading: Reading,
        model: Option<Arc<dyn ChatModel>>,
    ) -> Self {
        let Reading { instructions, schema, options } = reading;
        Self { session, instructions: instructions.unwrap_or_default(), schema, options, model }
    }

    /// The data as a type of the caller's.
    pub async fn parse<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_value(self.await?).map_err(|error| {
            let message = format!("the data does not fit the type ({error})");
            Error::new(ErrorKind::LlmParsing, message + "; give a schema that matches it")
        })
    }

    /// Without a record in the trajectory.
    pub(crate) async fn run(&self) -> Result<Value> {
        if self.instructions.trim().is_empty() && self.schema.is_none() {
            let message = "there is nothing to extract; give instructions or a schema";
            return Err(Error::invalid(message));
        }
        self.schema.iter().try_for_each(webtiller_models::chat::check_schema)?;
        let configured = || Chat::configured().map(|chat| Arc::new(chat) as Arc<dyn ChatModel>);
        let model = self.model.clone().map_or_else(configured, Ok)?;
        let guard = self.session.guard();
        let page = guard.model_mask().redact(&self.session.markdown(&self.options).await?);
        if page.chars().count() > MAX_PAGE_CHARS {
            return Err(Error::invalid(format!(
                "the page has over {MAX_PAGE_CHARS} characters; name a part of it with a selector"
            )));
        }
        let mut replies = self.read_in_parts(&*model, &page).await?;
        let is_ranked =
            |reply: &Value| reply["ranked_by"].as_str().is_some_and(|by| !by.is_empty());
        let candidates =
            (replies.len() > 1 && replies.iter().any(is_ranked)).then(|| json!(replies));
        let (mut data, conflicts) =
            merge::merged(replies.iter_mut().map(|reply| reply["data"].take()).collect());
        if let Some(candidates) = candidates {
            let text = format!(
                "The page was read in parts, which gave these candidates in order. Give the data for the whole page.\n{candidates}"
            );
            data =
                self.ask(&*model, text, merge::envelope(self.schema.clone())).await?["data"].take();
            if data.is_null() {
                return Err(failed(
                    "the model could not rank what the page's parts gave; extract the whole list, and rank it yourself",
                ));
            }
        } else if !conflicts.is_empty() {
            self.reconcile(&*model, &mut data, conflicts).await?;
        }
        guard.show_variables(&mut data);
        if let Some(schema) = &self.schema {
            validate(&data, schema).map_err(|error| {
                failed(format!(
                    "the page's data does not fit the schema ({error}); make that field optional"
                ))
            })?;
        }
        Ok(data)
    }

    /// The reply for each part that has data. A part that proves too long for the model is halved.
    async fn read_in_parts(&self, model: &Model, page: &str) -> Result<Vec<Value>> {
        let (mut found, mut missing) = (Vec::new(), Value::Null);
        let (mut done, mut limit) = (0, model.chunk_chars());
        loop {
            let part = merge::leading_part(&page[done..], limit);
            let (text, schema) = if part.len() == page.len() {
                (format!("The page:\n{part}"), merge::envelope(self.schema.clone()))
            } else {
                let text =
                    format!("{}\n{}{part}", PART_PROMPT.trim(), merge::table_header(page, done));
                (text, merge::envelope_for_part(self.schema.as_ref()))
            };
            match self.ask(model, text, schema).await {
                Err(error)
                    if matches!(error.kind(), ErrorKind::ContextWindow | ErrorKind::Truncated)
                        && part.len() > MIN_PART_BYTES =>
                {
                    limit = part.len() / 2;
                    continue;
                }
                Err(error) => return Err(error),
                Ok(mut reply) if reply["data"].is_null() => missing = reply["missing"].take(),
                Ok(reply) => found.push(reply),
            }
            done += part.len();
            if done == page.len() {
                break;
            }
        }
        if found.is_empty() {
            let reason = clipped(missing.as_str().unwrap_or("no reason given"), 300);
            return Err(failed(format!(
                "the model found no such data on the page ({reason}); check the page and the instructions"
            )));
        }
        Ok(found)
    }

    async fn reconcile(
        &self,
        model: &Model,
        data: &mut Value,
        conflicts: merge::Conflicts,
    ) -> Result<()> {
        let like = |values: &Vec<Value>| json!({"type": if values[0].is_number() { "number" } else if values[0].is_boolean() { "boolean" } else { "string" }});
        let properties: serde_json::Map<_, _> =
            conflicts.iter().map(|(path, values)| (format!("data{path}"), like(values))).collect();
        let schema = json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties});
        let lines =
            conflicts.iter().map(|(path, values)| format!("\ndata{path}: {}", json!(values)));
        let listing: String = lines.collect();
        let text = format!(
            "The page was read in parts, which gave these values in order. Give the value of each for the whole page; add up those that are counts.{listing}"
        );
        let reply = self.ask(model, text, merge::envelope(Some(schema))).await?;
        for path in conflicts.keys() {
            let value = reply["data"].get(format!("data{path}"));
            if let Some((place, value)) = data.pointer_mut(path).zip(value) {
                *place = value.clone();
            }
        }
        Ok(())
    }

    async fn ask(&self, model: &Model, text: String, envelope: Value) -> Result<Value> {
        let is_blank = self.instructions.trim().is_empty();
        let wanted = if is_blank { "what the schema describes" } else { &self.instructions };
        let input = format!("{text}\n\nExtract: {}", self.session.model_mask().redact(wanted));
        let messages = [Message::new(Role::System, PROMPT.trim()), Message::new(Role::User, input)];
        let request = ChatRequest::new(messages, Some(envelope));
        Ok(model.structured_metered(request, self.session.meter()).await?.0)
    }
}

impl<'a> IntoFuture for Extract<'a> {
    type Output = Result<Value>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let mask = self.session.output_mask();
        Box::pin(async move {
            let data = self.run().await.map_err(|error| mask.redacted(error))?;
            let Self { session, instructions, schema, options, .. } = self;
            session.record_reading(Reading { instructions: Some(instructions), schema, options });
            Ok(data)
        })
    }
}
