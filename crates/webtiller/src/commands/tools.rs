//! The tools that a model is offered: built-in ones from the catalog, and the caller's own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use indexmap::IndexMap;
use serde_json::Value;
use webtiller_browser::DomainPolicy;
use webtiller_core::compat::browser_use::names_for;
use webtiller_models::chat::check_schema;

use super::{FrontEnd, catalog};
use crate::{ChatModel, Error, Persona, Result, Secret, Session, ToolResult, Vault};

pub(super) type Handler = dyn Fn(ToolCall) -> BoxFuture<'static, Result<ToolResult>> + Send + Sync;

/// What a run has to work with, beside its session and its model.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Resources {
    pub tools: Tools,
    /// These three are registered with the session for the run. The values stay masked after it.
    pub secrets: Vec<Secret>,
    pub vault: Option<Vault>,
    pub persona: Option<Persona>,
    /// Values of `{{placeholders}}`, which the model does not see.
    pub variables: BTreeMap<String, String>,
    /// Where the model's files go. By default, a new folder in `WEBTILLER_HOME/runs`.
    pub files: Option<PathBuf>,
    /// Files elsewhere that the model may read and upload.
    pub available_file_paths: Vec<PathBuf>,
    /// Serves `extract` and compaction, in place of the run's own model.
    pub extraction_model: Option<Arc<dyn ChatModel>>,
    /// Lets the model's scripts and secrets meet on one site, where a script can read them.
    pub allow_scripts_near_secrets: bool,
}

/// The tools of a run. The default has every built-in one.
#[derive(Clone)]
#[must_use]
pub struct Tools(pub(super) IndexMap<String, Tool>);

/// Something that a model can call.
#[derive(Clone)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    /// As the model is told of them.
    pub(crate) parameters: Value,
    sites: DomainPolicy,
    pub(super) ends_step: bool,
    /// `None` for a built-in tool.
    pub(super) handler: Option<Arc<Handler>>,
}

/// What a [`Tool`]'s handler is given.
#[non_exhaustive]
pub struct ToolCall {
    /// They fit the tool's schema. Placeholders in them are not filled in.
    pub arguments: Value,
    pub session: Session,
    pub page_url: String,
    /// The folder of the model's files.
    pub files: PathBuf,
}

impl Tool {
    /// `parameters` is the JSON Schema of an object. An error of the handler's goes to the model.
    pub fn new<F>(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: Value,
        handler: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Result<Self>
    where
        F: Future<Output = Result<ToolResult>> + Send + 'static,
    {
        let name = name.into();
        let is_word = name.chars().all(|each| each.is_alphanumeric() || each == '_');
        if !is_word || name.chars().next().is_none_or(char::is_numeric) {
            return Err(Error::invalid(format!(
                "{name:?} cannot name a tool; use letters, digits and _"
            )));
        }
        check_schema(&parameters)?;
        if parameters["type"] != "object" {
            return Err(Error::invalid(format!(
                "the parameters of {name} are not an object; give a schema of that type"
            )));
        }
        Ok(Self {
            name,
            description: description.into(),
            parameters,
            sites: DomainPolicy::default(),
            ends_step: false,
            handler: Some(Arc::new(move |call| handler(call).boxed())),
        })
    }

    /// Offers it only on pages that match one of the domain patterns.
    pub fn allowed_domains(self, patterns: &[String]) -> Result<Self> {
        Ok(Self { sites: DomainPolicy::new(Some(patterns), &[])?, ..self })
    }

    /// Whether the step's later actions are dropped after it.
    pub fn ends_step(self, ends_step: bool) -> Self {
        Self { ends_step, ..self }
    }

    pub(super) fn is_offered_at(&self, url: &str) -> bool {
        // A policy lets the blank page through, which is none of the tool's sites.
        self.sites.check(if url.starts_with("about:") { "" } else { url }).is_ok()
    }
}

impl Default for Tools {
    fn default() -> Self {
        let tools = catalog::offered_to(FrontEnd::Agent).map(|entry| Tool {
            name: entry.name.clone(),
            description: entry.summary(),
            parameters: entry.parameters(FrontEnd::Agent),
            sites: DomainPolicy::default(),
            ends_step: entry.ends_step,
            handler: None,
        });
        Self(tools.map(|tool| (tool.name.clone(), tool)).collect())
    }
}

impl Tools {
    /// Adds a tool, in place of any with its name.
    pub fn with(mut self, tool: Tool) -> Self {
        for replaced in names_for(&tool.name) {
            self.0.shift_remove(*replaced);
        }
        self.0.insert(tool.name.clone(), tool);
        self
    }

    /// Takes a tool away, by our name for it or browser-use's.
    pub fn without(mut self, name: &str) -> Result<Self> {
        let aliased = names_for(name);
        if aliased.is_empty()
            && !self.0.contains_key(name)
            && catalog::find(FrontEnd::Agent, name).is_none()
        {
            return Err(self.unknown(name));
        }
        self.0.retain(|own, _| own != name && !aliased.contains(&own.as_str()));
        Ok(self)
    }

    pub(super) fn has_built_in(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|tool| tool.handler.is_none())
    }

    /// Whether a model with these tools may use it. Taking a tool away takes its variants too.
    pub(super) fn allow(&self, entry: &catalog::Entry) -> bool {
        let is_a_tool =
            catalog::find(FrontEnd::Agent, &entry.name).is_some_and(|it| std::ptr::eq(it, entry));
        let own = is_a_tool.then_some(entry.name.as_str());
        entry.needs.split_whitespace().chain(own).all(|tool| self.has_built_in(tool))
    }

    /// The caller's own.
    pub(crate) fn own(&self) -> impl Iterator<Item = &Tool> {
        self.0.values().filter(|tool| tool.handler.is_some())
    }

    pub(crate) fn remove_built_in(&mut self, name: &str) {
        self.0.retain(|own, tool| own != name || tool.handler.is_some());
    }

    pub(super) fn unknown(&self, name: &str) -> Error {
        catalog::unknown(name, self.0.keys().map(String::as_str))
    }
}
