//! A model's tools on one session, held to the limits on models.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Map, Value, json};
use webtiller_core::Mask;
use webtiller_core::text::clipped;
use webtiller_models::chat::check_schema;

use super::catalog::Changes;
use super::files::MAX_CONTENT_CHARS;
use super::schema::{any_of, rebase};
use super::{Call, Dispatcher, FrontEnd, Resources, ToolCall, Tools};
use crate::record::Repetition;
use crate::secrets::SecretScope;
use crate::session::ModelLimits;
use crate::workspace::Workspace;
use crate::{Error, Result, Session, ToolResult};

pub struct Toolbox {
    pub dispatcher: Dispatcher,
    pub(crate) tools: Tools,
    limits: Arc<ModelLimits>,
    _scope: SecretScope,
}

impl Toolbox {
    /// `folder` holds the model's files unless the resources name another.
    pub fn new(
        dispatcher: Dispatcher,
        front_end: FrontEnd,
        given: Resources,
        folder: PathBuf,
    ) -> Result<Self> {
        let (guard, mut tools) = (dispatcher.session.guard(), given.tools);
        let scope = guard.register(&given.secrets, given.vault, given.persona)?;
        guard.remember(&given.variables)?;
        let persona = guard.persona().map(|persona| persona.info()).transpose()?;
        if persona.as_ref().is_none_or(|persona| persona.email.is_none()) {
            tools.remove_built_in("email_read");
        }
        if persona.is_none_or(|persona| persona.phone_number.is_none()) {
            tools.remove_built_in("sms_read");
        }
        let limits = Arc::new(ModelLimits {
            files: Workspace::new(given.files.unwrap_or(folder), given.available_file_paths)?,
            may_run_scripts: tools.has_built_in("evaluate_js"),
            allow_scripts_near_secrets: given.allow_scripts_near_secrets,
            names_its_first_site: front_end == FrontEnd::Mcp,
            unanswered: Default::default(),
        });
        let mut dispatcher = dispatcher;
        dispatcher.session = dispatcher.session.limited_by(limits.clone());
        (dispatcher.front_end, dispatcher.limits) = (front_end, Some(limits.clone()));
        (dispatcher.variables, dispatcher.model) = (given.variables, given.extraction_model);
        Ok(Self { dispatcher, tools, limits, _scope: scope })
    }

    pub(crate) fn session(&self) -> &Session {
        &self.dispatcher.session
    }

    pub(crate) fn files(&self) -> &Workspace {
        &self.limits.files
    }

    /// Hides what a remote model must not see.
    pub(crate) fn mask(&self) -> Mask {
        self.session().model_mask()
    }

    /// Holds a successful answer to a schema. That of a failure may be text.
    pub(crate) fn expect_answer(&mut self, schema: Value) -> Result<()> {
        check_schema(&schema)?;
        if let Some(done) = self.tools.0.get_mut("done").filter(|done| done.handler.is_none()) {
            let mut placed = schema.clone();
            rebase(&mut placed, "/properties/answer/anyOf/0");
            let reason = json!({"type": "string", "description": "Only if success is false: why"});
            done.parameters["properties"]["answer"] = json!({"anyOf": [placed, reason]});
        }
        self.dispatcher.answer_schema = Some(schema);
        Ok(())
    }

    /// The schema of one action, for the place `pointer` in a reply's schema.
    pub(crate) fn schema(&self, url: &str, only_done: bool, pointer: &str) -> Value {
        let offered = self.tools.0.values().filter(|tool| tool.is_offered_at(url));
        any_of(offered.filter(|tool| !only_done || tool.name == "done"), pointer)
    }

    /// What the model may use without finding it: the date, placeholders, and the persona.
    pub fn given(&self) -> String {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let today = mail_parser::DateTime::from_timestamp(now as i64);
        let mut out =
            format!("Today is {}-{:02}-{:02} (UTC).\n", today.year, today.month, today.day);
        let guard = self.session().guard();
        let placeholders = guard.describe(&self.dispatcher.variables);
        if !placeholders.is_empty() {
            out += "You are not shown the values of these placeholders. Fill a field with one as it is written, and its value is typed. A page that shows the value has the placeholder in its place.\n";
            placeholders.iter().for_each(|line| out += &format!("- {line}\n"));
        }
        if let Some(Ok(persona)) = guard.persona().map(|persona| persona.info()) {
            let name = Some(format!("{} {}", persona.first_name, persona.last_name));
            let facts: Vec<_> =
                [name, persona.email, persona.phone_number].into_iter().flatten().collect();
            let _ = writeln!(out, "Where a site asks who you are: {}", facts.join(", "));
        }
        self.mask().redact(&out)
    }

    /// A command by its name at this front end. `execute` takes any of the tools as its action.
    pub fn read(&self, name: &str, fields: Map<String, Value>) -> Result<Call> {
        let call = match fields.get("action").filter(|_| name == "execute") {
            Some(action) => self.tools.read(action),
            None => self.tools.call(self.dispatcher.front_end, name, fields),
        };
        call.map_err(|error| self.mask().redacted(error))
    }

    /// The result is masked for a model.
    pub async fn answer(&self, call: &Call) -> ToolResult {
        let result = self.run(call).await;
        if self.dispatcher.front_end == FrontEnd::Mcp {
            // The result has them, and goes straight to the model.
            self.session().show_questions();
        }
        self.mask().redacted(result)
    }

    /// For the run's record, which is its owner's: the result holds no secret, but shows variables.
    pub(crate) async fn run(&self, call: &Call) -> ToolResult {
        let mut dispatcher = self.dispatcher.clone();
        if call.trusted {
            dispatcher.session = dispatcher.session.unlimited();
        }
        let outcome = match call.command.clone() {
            Some(command) => dispatcher.run(command).await.map(ToolResult::from),
            None => {
                let outcome = self.run_own(call).await;
                self.session().output_mask().redact_result(outcome)
            }
        };
        let mut result = outcome.unwrap_or_else(ToolResult::failed);
        result.execution.iter().for_each(|done| self.files().admit(&done.downloads));
        if call.changes != Changes::Page && matches!(result.repetition, Repetition::Impossible) {
            result.repetition = Repetition::Needless;
        }
        // An answer is never cut short, and MCP gives a long text in parts.
        if result.done.is_none() && dispatcher.front_end != FrontEnd::Mcp {
            let texts = result.content.iter_mut().chain([&mut result.message]);
            texts.for_each(|text| *text = clipped(text, MAX_CONTENT_CHARS));
        }
        result
    }

    async fn run_own(&self, call: &Call) -> Result<ToolResult> {
        let (session, url) = (self.session().unlimited(), self.session().url().await);
        let tool = self.tools.0.get(&call.name).filter(|tool| tool.is_offered_at(&url));
        let Some(handler) = tool.and_then(|tool| tool.handler.as_ref()) else {
            let name = &call.name;
            return Err(Error::invalid(format!(
                "{name} does not work on this site; go to its site first"
            )));
        };
        let (page_url, files) = (session.hide(&url), self.files().folder().to_owned());
        handler(ToolCall { arguments: call.arguments.clone(), session, page_url, files }).await
    }
}
