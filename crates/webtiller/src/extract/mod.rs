//! Structured data from a page, by a chat model.
//!
//! A page that is too long for the model is read in parts. Their lists are joined in code, since a
//! model could not repeat a long one. Values on which the parts disagree go back to it, and so does
//! a list that had to be ranked across the whole page.

mod merge;

use std::future::IntoFuture;
use std::pin::Pin;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use webtiller_models::chat::validate;

use crate::{
    Chat, ChatModel, ChatRequest, Error, ErrorKind, Message, Result, Role, ScrapeOptions, Session,
};

const PROMPT: &str = include_str!("prompt.txt");
const PART_PROMPT: &str = include_str!("part.txt");
const MAX_PAGE_CHARS: usize = 5_000_000;
/// A part this short is not split further: its length is not the trouble.
const MIN_PART_BYTES: usize = 1000;

/// An extraction, ready to be awaited. [`Session::extract`] makes one.
#[must_use = "nothing happens until it is awaited"]
pub struct Extract<'a> {
    session: &'a Session,
    instructions: String,
    schema: Option<Value>,
    options: ScrapeOptions,
    model: Option<Arc<dyn ChatModel>>,
}

impl Session {
    /// Has a language model take data from the whole page.
    pub fn extract(&self, instructions: impl Into<String>) -> Extract<'_> {
        Extract {
            session: self,
            instructions: instructions.into(),
            schema: None,
            options: ScrapeOptions::default(),
            model: None,
        }
    }
}

impl Extract<'_> {
    /// A JSON Schema that the data must fit.
    pub fn schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// What part of the page the model reads.
    pub fn options(self, options: ScrapeOptions) -> Self {
        Self { options, ..self }
    }

    pub fn model(self, model: Arc<dyn ChatModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// The data as a type of the caller's.
    pub async fn parse<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_value(self.await?).map_err(|error| {
            Error::new(
                ErrorKind::LlmParsing,
                format!("the data does not fit the type ({error}); give a schema that matches it"),
            )
        })
    }

    /// Without a record in the trajectory.
    pub(crate) async fn run(&self) -> Result<Value> {
        if self.instructions.trim().is_empty() && self.schema.is_none() {
            return Err(Error::invalid(
                "there is nothing to extract; give instructions or a schema",
            ));
        }
        self.schema.iter().try_for_each(crate::tools::check_schema)?;
        let model = self
            .model
            .clone()
            .map_or_else(|| Chat::configured().map(|chat| Arc::new(chat) as _), Ok)?;
        let boundary = &self.session.0.boundary;
        let page = boundary.for_models().text(&self.session.markdown(&self.options).await?);
        if page.chars().count() > MAX_PAGE_CHARS {
            return Err(Error::invalid(format!(
                "the page has over {MAX_PAGE_CHARS} characters; name a part of it with a selector"
            )));
        }
        let mut replies = self.read_in_parts(&*model, &page).await?;
        let is_ranked = replies.len() > 1
            && replies
                .iter()
                .any(|reply| reply["ranked_by"].as_str().is_some_and(|basis| !basis.is_empty()));
        let candidates = is_ranked.then(|| json!(replies));
        let (mut data, conflicts) =
            merge::merged(replies.iter_mut().map(|reply| reply["data"].take()).collect());
        if let Some(candidates) = candidates {
            let text = format!(
                "The page was read in parts, which gave these candidates in order. Give the data for the whole page.\n{candidates}"
            );
            data =
                self.ask(&*model, text, merge::envelope(self.schema.clone())).await?["data"].take();
            if data.is_null() {
                return Err(Error::new(
                    ErrorKind::ScrapeFailed,
                    "the model could not rank what the page's parts gave; extract the whole list, and rank it yourself",
                ));
            }
        } else if !conflicts.is_empty() {
            self.reconcile(&*model, &mut data, conflicts).await?;
        }
        boundary.show_variables(&mut data);
        if let Some(schema) = &self.schema {
            validate(&data, schema).map_err(|error| Error::new(ErrorKind::ScrapeFailed, format!("the page's data does not fit the schema ({error}); make that field optional")))?;
        }
        Ok(data)
    }

    /// The reply for each part that has data. A part that proves too long for the model is halved.
    async fn read_in_parts(
        &self,
        model: &(dyn ChatModel + 'static),
        page: &str,
    ) -> Result<Vec<Value>> {
        let (mut found, mut missing) = (Vec::new(), Value::Null);
        let (mut done, mut limit) = (0, model.chunk_chars());
        loop {
            let part = merge::leading_part(&page[done..], limit);
            let is_whole = part.len() == page.len();
            let text = if is_whole {
                format!("The page:\n{part}")
            } else {
                format!("{}\n{}{part}", PART_PROMPT.trim(), merge::table_header(page, done))
            };
            let schema = if is_whole {
                merge::envelope(self.schema.clone())
            } else {
                merge::envelope_for_part(self.schema.as_ref())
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
            let reason: String =
                missing.as_str().unwrap_or("no reason given").chars().take(300).collect();
            return Err(Error::new(
                ErrorKind::ScrapeFailed,
                format!(
                    "the model found no such data on the page ({reason}); check the page and the instructions"
                ),
            ));
        }
        Ok(found)
    }

    async fn reconcile(
        &self,
        model: &(dyn ChatModel + 'static),
        data: &mut Value,
        conflicts: merge::Conflicts,
    ) -> Result<()> {
        let like = |values: &Vec<Value>| json!({"type": if values[0].is_number() { "number" } else if values[0].is_boolean() { "boolean" } else { "string" }});
        let properties: serde_json::Map<_, _> =
            conflicts.iter().map(|(path, values)| (format!("data{path}"), like(values))).collect();
        let schema = json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties});
        let listing: String = conflicts
            .iter()
            .map(|(path, values)| format!("\ndata{path}: {}", json!(values)))
            .collect();
        let text = format!(
            "The page was read in parts, which gave these values in order. Give the value of each for the whole page; add up those that are counts.{listing}"
        );
        let reply = self.ask(model, text, merge::envelope(Some(schema))).await?;
        for path in conflicts.keys() {
            if let Some((place, value)) =
                data.pointer_mut(path).zip(reply["data"].get(format!("data{path}")))
            {
                *place = value.clone();
            }
        }
        Ok(())
    }

    async fn ask(
        &self,
        model: &(dyn ChatModel + 'static),
        text: String,
        envelope: Value,
    ) -> Result<Value> {
        let wanted = if self.instructions.trim().is_empty() {
            "what the schema describes"
        } else {
            &self.instructions
        };
        let input =
            format!("{text}\n\nExtract: {}", self.session.0.boundary.for_models().text(wanted));
        let request = ChatRequest::new(
            [Message::new(Role::System, PROMPT.trim()), Message::new(Role::User, input)],
            Some(envelope),
        );
        Ok(model.structured_metered(request, &self.session.0.meter).await?.0)
    }
}

impl<'a> IntoFuture for Extract<'a> {
    type Output = Result<Value>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        let mask = self.session.0.boundary.secrets();
        Box::pin(async move {
            let data = self.run().await.map_err(|error| mask.error(error))?;
            let Self { session, instructions, schema, options, .. } = self;
            session.note_reading(crate::Reading {
                instructions: Some(instructions),
                schema,
                options,
            });
            Ok(data)
        })
    }
}
