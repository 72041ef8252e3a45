//! Reads and runs a model's calls, on one session.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use webtiller_models::chat::validate;

use super::files::Files;
use super::schema::{any_of, check_schema, rebase};
use super::{Call, Resources, Tool, ToolCall, ToolResult, Tools};
use crate::action::Variables;
use crate::secrets::{Loan, Mask};
use crate::text::clipped;
use crate::{Action, ChatModel, Error, Result, Session};

pub(super) const MAX_CONTENT_CHARS: usize = 60_000;

pub(crate) struct Toolbox {
    pub session: Session,
    pub files: Files,
    pub variables: Variables,
    pub tools: Tools,
    pub extraction_model: Arc<dyn ChatModel>,
    pub(super) allow_scripts_near_secrets: bool,
    pub answer_schema: Option<Value>,
    _loan: Loan,
}

impl Toolbox {
    /// `folder` holds the model's files unless the resources name another.
    pub fn new(
        session: &Session,
        resources: Resources,
        extraction_model: Arc<dyn ChatModel>,
        folder: PathBuf,
    ) -> Result<Self> {
        let boundary = &session.0.boundary;
        let loan = boundary.lend(&resources.secrets, resources.vault, resources.persona)?;
        boundary.remember(&resources.variables)?;
        let mut tools = resources.tools;
        let persona = boundary.persona().map(|persona| persona.info()).transpose()?;
        if persona.as_ref().is_none_or(|persona| persona.email.is_none()) {
            tools.remove_built_in("email_read");
        }
        if persona.is_none_or(|persona| persona.phone_number.is_none()) {
            tools.remove_built_in("sms_read");
        }
        Ok(Self {
            session: session.clone(),
            files: Files::new(resources.files.unwrap_or(folder), resources.available_file_paths)?,
            variables: resources.variables,
            tools,
            extraction_model,
            allow_scripts_near_secrets: resources.allow_scripts_near_secrets,
            answer_schema: None,
            _loan: loan,
        })
    }

    /// Holds a successful answer to a schema. That of a failure may be text.
    pub fn expect_answer(&mut self, schema: Value) -> Result<()> {
        check_schema(&schema)?;
        if let Some(done) = self.tools.0.get_mut("done").filter(|done| done.handler.is_none()) {
            let mut placed = schema.clone();
            rebase(&mut placed, "/properties/answer/anyOf/0");
            let reason = json!({"type": "string", "description": "Only if success is false: why"});
            done.parameters["properties"]["answer"] = json!({"anyOf": [placed, reason]});
        }
        self.answer_schema = Some(schema);
        Ok(())
    }

    /// Hides what a remote model must not see.
    pub fn mask(&self) -> Mask {
        self.session.0.boundary.for_models()
    }

    pub fn offered_at(&self, url: &str) -> impl Iterator<Item = &Tool> {
        self.tools.0.values().filter(move |tool| tool.is_offered_at(url))
    }

    /// The schema of one action, for the place `pointer` in a reply's schema.
    pub fn schema(&self, url: &str, only_done: bool, pointer: &str) -> Value {
        any_of(self.offered_at(url).filter(|tool| !only_done || tool.name == "done"), pointer)
    }

    /// The result holds no secret.
    pub async fn run(&self, call: &Call) -> ToolResult {
        let url = self.session.url().await;
        let outcome = match self.tools.0.get(&call.name) {
            Some(tool) if !tool.is_offered_at(&url) => Err(Error::invalid(format!(
                "{} does not work on this site; go to its site first",
                call.name
            ))),
            Some(Tool { handler: Some(handler), .. }) => {
                handler(ToolCall {
                    arguments: call.arguments.clone(),
                    session: self.session.clone(),
                    page_url: self.session.0.boundary.secrets().text(&url),
                    files: self.files.folder().to_owned(),
                })
                .await
            }
            _ => Box::pin(self.run_built_in(call)).await,
        };
        let mut result = outcome.unwrap_or_else(ToolResult::failed);
        let mask = self.session.0.boundary.secrets();
        // An answer is never cut short.
        let limit = if result.done.is_some() { usize::MAX } else { MAX_CONTENT_CHARS };
        for text in result.content.iter_mut().chain([&mut result.message]) {
            *text = clipped(&mask.text(text), limit);
        }
        result.value.iter_mut().chain(&mut result.metadata).for_each(|value| mask.json(value));
        ToolResult { error: result.error.map(|error| mask.error(error)), ..result }
    }

    async fn run_built_in(&self, call: &Call) -> Result<ToolResult> {
        match call.name.as_str() {
            "done" => self.finish(call),
            "search" => self.perform(Action::goto(search_url(call)?), call).await,
            "close_tab" => {
                if let Some(tab_index) = call.get("tab_index")? {
                    self.session.carry_out(Action::SwitchTab { tab_index }).await.succeeded()?;
                }
                self.perform(Action::CloseTab, call).await
            }
            "dropdown_options" => self.dropdown_options(call).await,
            "extract" => self.extract(call).await,
            "find_elements" => self.find_elements(call).await,
            "find_text" => self.find_text(call).await,
            "search_page" => self.search_page(call).await,
            "screenshot" => self.screenshot(call).await,
            "save_as_pdf" => self.save_as_pdf(call).await,
            "read_file" => self.read_file(call),
            "write_file" => self.write_file(call),
            "replace_file" => self.replace_file(call),
            _ => self.perform(Action::from_json(call.to_json())?, call).await,
        }
    }

    pub(super) async fn perform(&self, action: Action, call: &Call) -> Result<ToolResult> {
        let mut action = action.with_variables(self.variables.clone());
        if !call.trusted {
            self.vet(&mut action).await?;
        }
        let execution = match &action {
            Action::EvaluateJs { code } if !call.trusted => self.run_script(code).await?,
            _ => self.session.carry_out(action).await,
        };
        self.files.admit(&execution.downloads);
        Ok(execution.into())
    }

    fn finish(&self, call: &Call) -> Result<ToolResult> {
        let success = call.arguments["success"] == true;
        let mut answer = call.arguments["answer"].clone();
        let schema = self.answer_schema.as_ref().filter(|_| success);
        if let Some(Ok(parsed)) = answer.as_str().map(serde_json::from_str)
            && schema.is_some_and(|schema| validate(&answer, schema).is_err())
        {
            answer = parsed;
        }
        self.session.0.boundary.show_variables(&mut answer);
        if let Some(Err(fault)) = schema.map(|schema| validate(&answer, schema)) {
            return Err(Error::invalid(format!(
                "the answer does not fit the required format: {fault}; correct it"
            )));
        }
        let names: Vec<String> = call.get("files_to_display")?.unwrap_or_default();
        let attachments =
            names.iter().map(|name| self.files.readable(name)).collect::<Result<_>>()?;
        let text = answer.as_str().filter(|_| schema.is_none());
        let message = text.map_or_else(|| answer.to_string(), str::to_owned);
        Ok(ToolResult { message, done: Some(success), attachments, ..ToolResult::default() })
    }
}

fn search_url(call: &Call) -> Result<String> {
    let address = match call.text("engine").to_lowercase().as_str() {
        "" | "duckduckgo" => "https://duckduckgo.com/",
        "google" => "https://www.google.com/search",
        "bing" => "https://www.bing.com/search",
        _ => return Err(Error::invalid("the engine is unknown; use duckduckgo, google or bing")),
    };
    let query: String =
        url::form_urlencoded::byte_serialize(call.text("query").as_bytes()).collect();
    Ok(format!("{address}?q={query}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_stays_text_in_the_address_of_a_search() {
        let arguments = json!({"query": "a&b=c #d", "engine": "Bing"});
        let call = Call::trusted("search", arguments);
        assert_eq!(
            search_url(&call).as_deref(),
            Ok("https://www.bing.com/search?q=a%26b%3Dc+%23d")
        );
    }
}
