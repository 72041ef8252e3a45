//! Runs a command: the one handler, between the session's policy and the mask.

use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value, json};
use webtiller_core::placeholder::Variables;
use webtiller_core::text::as_text;
use webtiller_models::chat::validate;

use super::command::ExtractRequest;
use super::{ActRequest, Command, FrontEnd, Observed, Options, Output, RunFlow, catalog};
use crate::control::Unattended;
use crate::flow::{self, Healer};
use crate::record::Repetition;
use crate::session::ModelLimits;
use crate::{
    Act, ActResult, Action, Ask, ChatModel, Choice, Decider, Error, ExecutionResult, Extract, Flow,
    FlowResult, Question, Reading, Replay, Result, ScrapeOptions, Session, Supervisor, ToolResult,
    table,
};

/// A model's instruction is carried out whole.
const MODEL_ACT_STEPS: usize = 20;

/// What a long command reports as it goes. It is masked.
pub enum Progress<'a> {
    Acted(&'a ActResult),
    /// A step's number and summary, before it is taken.
    Replaying(usize, &'a str),
}

/// Runs commands on one session, for one front end.
#[derive(Clone)]
pub struct Dispatcher {
    pub(crate) session: Session,
    pub(super) front_end: FrontEnd,
    /// In place of the session's.
    pub decider: Option<Arc<dyn Decider>>,
    /// Extracts data, and lets an agent heal a flow.
    pub model: Option<Arc<dyn ChatModel>>,
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
    /// Where flows are kept by name.
    pub flows: Option<PathBuf>,
    /// They fill every command's placeholders, under those that it brings.
    pub variables: Variables,
    pub supervisor: Arc<dyn Supervisor>,
    pub(super) limits: Option<Arc<ModelLimits>>,
    /// What a successful `done` must answer.
    pub(crate) answer_schema: Option<Value>,
    healer: Healer,
}

impl Dispatcher {
    pub(crate) fn new(session: &Session, healer: Healer) -> Self {
        Self {
            session: session.clone(),
            front_end: FrontEnd::Local,
            decider: None,
            model: None,
            progress: Arc::new(|_| {}),
            flows: None,
            variables: Variables::new(),
            supervisor: Arc::new(Unattended),
            limits: None,
            answer_schema: None,
            healer,
        }
    }

    /// For a caller on another machine, who is offered nothing that names a file of this one.
    pub fn over_http(self) -> Self {
        Self { front_end: FrontEnd::Http, ..self }
    }

    /// Runs a command or an action, by its name.
    pub async fn call(&self, name: &str, fields: Map<String, Value>) -> Result<Output> {
        let known = catalog::offered_to(self.front_end).map(|entry| entry.name.as_str());
        let entry = catalog::find(self.front_end, name).or_else(|| catalog::action(name));
        let command =
            entry.ok_or_else(|| catalog::unknown(name, known))?.read(self.front_end, fields);
        self.run(command.map_err(|error| self.session.output_mask().redacted(error))?).await
    }

    /// Its output and its error hold no secret.
    pub fn run(&self, command: Command) -> BoxFuture<'_, Result<Output>> {
        Box::pin(async {
            let name: &str = (&command).into();
            tracing::debug!("{name}, from {}", self.front_end.as_ref());
            let outcome = self.handle(command).await;
            let outcome = self.session.output_mask().redact_result(outcome);
            outcome.inspect_err(|error| tracing::debug!("{name} failed: {error}"))
        })
    }

    async fn handle(&self, command: Command) -> Result<Output> {
        use Command::*;
        let session = &self.session;
        session.guard().remember(&self.variables)?;
        let base64 = |bytes: Vec<u8>| BASE64_STANDARD.encode(bytes);
        Ok(match command {
            Execute { action, variables } => {
                session.guard().remember(&variables)?;
                self.execute(session, action.with_variables(self.with(variables))).await.into()
            }
            Observe { screenshot } => {
                let page = session.observe().await?;
                let picture = if screenshot {
                    Some(session.screenshot(Default::default()).await?)
                } else {
                    None
                };
                Observed { page, screenshot: picture.map(base64) }.into()
            }
            Act(request) => self.act(*request).await?.into(),
            Check { question } => {
                self.ask::<f64>(Question::Noul { instructions: question }).await?.into()
            }
            Expect { claim, variables } => {
                let flow = Flow::of_claim(&claim)?;
                let result = Replay::new(session, &flow, self.healer)
                    .variables(self.with(variables))
                    .await?;
                let cause = |error: Error| {
                    Error::new(error.kind(), error.to_string().replacen("expect:1 ", "", 1))
                };
                result.error.map(cause).map_or(Ok(Output::Nothing), Err)?
            }
            Choose { question: instructions, options } => {
                let criteria = match options {
                    Options::Labels(labels) => {
                        labels.into_iter().map(|label| (label, None)).collect()
                    }
                    Options::Described(described) => described,
                };
                self.ask::<Choice>(Question::Choice { instructions, criteria }).await?.into()
            }
            Locate { query, variables } => {
                flow::locate(session, &query.filled(&self.with(variables))).await?.into()
            }
            Scrape { options, instructions: None, schema: None } => {
                Value::from(session.scrape(&options).await?).into()
            }
            Scrape { options, instructions, schema } => {
                Output::Extracted(self.extraction(Reading { instructions, schema, options }).await?)
            }
            Extract(request) => self.extract(request).await?.into(),
            DropdownOptions { id } => self.dropdown_options(&id).await?.into(),
            FindText { text } => self.find_text(&text).await?.into(),
            SearchPage(search) => self.search_page(search).await?.into(),
            FindElements(query) => self.find_elements(query).await?.into(),
            ReadTable { selector } => {
                let rows = session.table(selector.as_deref().unwrap_or("table")).await?;
                Value::from(table::as_records(rows)).into()
            }
            Rows { description, all_pages, output } => {
                let rows = crate::Rows::new(session).of(description.unwrap_or_default());
                match output {
                    Some(path) => json!(rows.all_pages(all_pages).save(path).await?).into(),
                    None => json!(rows.all_pages(all_pages).await?).into(),
                }
            }
            Console { errors } => self.console(errors).into(),
            Requests(query) => self.requests(query).await?.into(),
            Har { query, path } => Output::Extracted(self.har(query, path).await?),
            Route(route) => session.route(route).await.map(|()| Output::Nothing)?,
            Unroute { pattern } => {
                session.unroute(pattern.as_deref()).await.map(|()| Output::Nothing)?
            }
            GetSelector { id } => Value::from(self.selector_for(id).await?).into(),
            EvaluateJs { code } => session.evaluate_js(&code).await?.into(),
            Search { query, engine } => {
                self.execute(session, Action::goto(search_url(&query, engine)?)).await.into()
            }
            CloseTab { tab_index } => {
                if let Some(tab_index) = tab_index {
                    self.execute(session, Action::SwitchTab { tab_index }).await.succeeded()?;
                }
                self.execute(session, Action::CloseTab).await.into()
            }
            Screenshot { file_name: None } => {
                let images = vec![base64(session.picture_for_model().await?)];
                ToolResult { images, .."Took a screenshot".into() }.into()
            }
            Screenshot { file_name: Some(name) } => self.save_picture(&name).await?.into(),
            Picture(options) => Output::Base64(base64(session.screenshot(options).await?)),
            Pdf(options) => Output::Base64(base64(session.pdf(&options).await?)),
            SaveAsPdf { file_name, options } => {
                let name = file_name.as_deref().unwrap_or("page");
                self.attach(name, "pdf", &session.pdf(&options).await?)?.into()
            }
            GetCookies {} => session.cookies().await?.into(),
            SetCookies { cookies, cookie_file } => match (cookies, cookie_file) {
                (Some(cookies), None) => session.set_cookies(&cookies).await,
                (None, Some(path)) => session.load_storage_state(path).await,
                _ => Err(Error::invalid("give either cookies or cookie_file")),
            }
            .map(|()| Output::Nothing)?,
            SaveStorageState { path } => {
                session.save_storage_state(path).await.map(|()| Output::Nothing)?
            }
            SaveFlow { name, path, since, variables } => {
                let (path, flow) =
                    (self.flow_path(name, path)?, flow::record(session, since, variables)?);
                path.iter().try_for_each(|path| flow.save(path))?;
                // Whoever keeps flows by name has no offsets to begin the next at.
                self.flows.iter().for_each(|_| session.reset());
                flow.into()
            }
            RunFlow(request) => self.run_flow(request).await?.into(),
            WriteFile(file) => self.write_file(file)?.into(),
            ReplaceFile { file_name, old_str, new_str } => {
                self.replace_file(&file_name, &old_str, &new_str)?.into()
            }
            ReadFile { file_name, start_from_char } => {
                self.read_file(&file_name, start_from_char.unwrap_or(0)).await?.into()
            }
            ReadCsv { file_name } => {
                Value::from(table::as_records(table::read(&self.file_text(&file_name)?)?)).into()
            }
            WriteCsv { file_name, rows } => self.write_csv(&file_name, rows)?.into(),
            AskPerson { question } => {
                let answer = self.supervisor.ask_person(&session.hide(&question)).await?;
                ToolResult::from(format!("The user answered: {answer}")).into()
            }
            Done { success, answer, files_to_display } => {
                self.finish(success, answer, &files_to_display)?.into()
            }
        })
    }

    fn with(&self, own: Variables) -> Variables {
        self.variables.clone().into_iter().chain(own).collect()
    }

    /// An agent's actions are recorded within its steps.
    pub(super) async fn execute(&self, session: &Session, action: Action) -> ExecutionResult {
        match self.front_end {
            FrontEnd::Agent | FrontEnd::Cell => session.execute_unrecorded(action, None).await,
            _ => session.try_execute(action).await,
        }
    }

    async fn act(&self, request: ActRequest) -> Result<Vec<ActResult>> {
        let mut act =
            Act::new(&self.session, request.instruction).variables(self.with(request.variables));
        (act.dry_run, act.min_confidence) = (request.dry_run, request.min_confidence);
        (act.observation, act.decider) = (request.observation, self.decider.clone());
        act.supervisor = Some(&*self.supervisor);
        let report = |step: &ActResult| (self.progress)(Progress::Acted(step));
        match request.max_steps.or(self.limits.as_ref().map(|_| MODEL_ACT_STEPS)) {
            Some(most) => act.until_done_with(most, report).await,
            None => Ok(vec![act.attempt().await.inspect(report)?]),
        }
    }

    fn ask<T>(&self, question: Question) -> Ask<'_, T> {
        Ask::new(&self.session, question, self.decider.clone())
    }

    fn extraction(&self, reading: Reading) -> Extract<'_> {
        Extract::new(&self.session, reading, self.model.clone())
    }

    async fn extract(&self, request: ExtractRequest) -> Result<ToolResult> {
        let mut options = ScrapeOptions::default();
        (options.links, options.images) = (request.extract_links, request.extract_images);
        let reading = |query| Reading {
            instructions: Some(query),
            schema: request.schema.clone(),
            options: options.clone(),
        };
        let known = request.already_collected.map(Value::from);
        let known = known.map(|known| format!("\nLeave out these, which are known: {known}"));
        let data = self
            .extraction(reading(request.query.clone() + &known.unwrap_or_default()))
            .run()
            .await?;
        // A replay has collected nothing yet.
        let repetition =
            Repetition::Read(Box::new(self.session.output_mask().redacted(reading(request.query))));
        Ok(ToolResult {
            repetition,
            ..ToolResult::read("Extracted", as_text(&data)).with_value(data)
        })
    }

    fn flow_path(&self, name: Option<String>, path: Option<PathBuf>) -> Result<Option<PathBuf>> {
        let (Some(folder), name) = (&self.flows, name.unwrap_or_default()) else { return Ok(path) };
        let is_plain = name.chars().all(|each| each.is_alphanumeric() || "-_".contains(each));
        if !(1..=100).contains(&name.len()) || !is_plain {
            let rule = "a flow's name has up to 100 bytes of letters, digits, - and _";
            return Err(Error::invalid(format!("{rule}; give such a name")));
        }
        Ok(Some(folder.join(format!("{name}.json"))))
    }

    async fn run_flow(&self, request: RunFlow) -> Result<FlowResult> {
        let flow = match (self.flow_path(request.name, request.path)?, request.flow) {
            // A name that is kept in a folder may be a job's.
            (Some(path), None)
                if self.flows.is_some()
                    && !path.exists()
                    && path.with_extension("steps").exists() =>
            {
                Flow::load(path.with_extension("steps"))?
            }
            (Some(path), None) => Flow::load(path)?,
            (None, Some(given)) => Flow::from_json(&given.to_string())?,
            _ => {
                return Err(Error::invalid(
                    "there is no one flow to run; give a flow, or its path",
                ));
            }
        };
        let mut replay = Replay::new(&self.session, &flow, self.healer)
            .variables(self.with(request.variables))
            .accept_dialogs(request.accept_dialogs)
            .progress(|number, step| {
                (self.progress)(Progress::Replaying(number, &self.session.hide(step)))
            });
        (replay.model, replay.decider) = (self.model.clone(), self.decider.clone());
        replay.await
    }

    fn finish(&self, success: bool, mut answer: Value, files: &[String]) -> Result<ToolResult> {
        let schema = self.answer_schema.as_ref().filter(|_| success);
        if let Some(Ok(parsed)) = answer.as_str().map(serde_json::from_str)
            && schema.is_some_and(|schema| validate(&answer, schema).is_err())
        {
            answer = parsed;
        }
        self.session.guard().show_variables(&mut answer);
        if let Some(Err(fault)) = schema.map(|schema| validate(&answer, schema)) {
            let message =
                format!("the answer does not fit the required format: {fault}; correct it");
            return Err(Error::invalid(message));
        }
        let attachments =
            files.iter().map(|name| self.files()?.readable(name)).collect::<Result<_>>()?;
        let message = if schema.is_some() { answer.to_string() } else { as_text(&answer) };
        Ok(ToolResult { message, done: Some(success), attachments, ..ToolResult::default() })
    }
}

fn search_url(query: &str, engine: Option<String>) -> Result<String> {
    let address = match engine.unwrap_or_default().to_lowercase().as_str() {
        "" | "duckduckgo" => "https://duckduckgo.com/",
        "google" => "https://www.google.com/search",
        "bing" => "https://www.bing.com/search",
        _ => return Err(Error::invalid("the engine is unknown; use duckduckgo, google or bing")),
    };
    let query: String = url::form_urlencoded::byte_serialize(query.as_bytes()).collect();
    Ok(format!("{address}?q={query}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_query_stays_text_in_the_address_of_a_search() {
        let url = super::search_url("a&b=c #d", Some("Bing".to_owned()));
        assert_eq!(url.as_deref(), Ok("https://www.bing.com/search?q=a%26b%3Dc+%23d"));
    }
}
