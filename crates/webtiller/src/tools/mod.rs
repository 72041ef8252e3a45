//! The one registry of what a model may do.
//!
//! [`Tools`] says what there is: page actions and other built-ins from `catalog.json`, and the
//! caller's own. It reads a model's JSON into a [`Call`]. A [`Toolbox`] binds the tools to one
//! session for one run, checks each call against `policy`, and runs it.

mod aliases;
mod call;
mod catalog;
pub(crate) mod files;
mod policy;
mod reading;
mod result;
mod schema;
mod toolbox;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use call::Call;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use indexmap::IndexMap;
pub(crate) use policy::require_web;
pub use result::ToolResult;
pub(crate) use schema::{check_schema, object};
use serde_json::Value;
pub(crate) use toolbox::Toolbox;
use webtiller_browser::DomainPolicy;

use crate::text::nearest;
use crate::{ChatModel, Error, Persona, Result, Secret, Session, Vault};

type Handler = dyn Fn(ToolCall) -> BoxFuture<'static, Result<ToolResult>> + Send + Sync;

/// What a run has to work with, beside its session and its model.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Resources {
    pub tools: Tools,
    /// These three are lent to the session for the run. The values stay masked after it.
    pub secrets: Vec<Secret>,
    pub vault: Option<Vault>,
    pub persona: Option<Persona>,
    /// Values of `{{placeholders}}`, which the model does not see.
    pub variables: BTreeMap<String, String>,
    /// Where the model's files go. By default, a new temporary folder.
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
pub struct Tools(IndexMap<String, Tool>);

/// Something that a model can call.
#[derive(Clone)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    /// As the model is told of them.
    pub(crate) parameters: Value,
    /// With the rarely needed ones, which would lengthen every request.
    pub(crate) all_parameters: Value,
    sites: DomainPolicy,
    ends_step: bool,
    /// `None` for a built-in tool.
    handler: Option<Arc<Handler>>,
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
            all_parameters: parameters.clone(),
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

    fn is_offered_at(&self, url: &str) -> bool {
        // A policy lets the blank page through, which is none of the tool's sites.
        self.sites.check(if url.starts_with("about:") { "" } else { url }).is_ok()
    }
}

impl Default for Tools {
    fn default() -> Self {
        Self(catalog::built_in().map(|tool| (tool.name.clone(), tool)).collect())
    }
}

impl Tools {
    /// Adds a tool, in place of any with its name.
    pub fn with(mut self, tool: Tool) -> Self {
        for replaced in aliases::names_for(&tool.name) {
            self.0.shift_remove(*replaced);
        }
        self.0.insert(tool.name.clone(), tool);
        self
    }

    /// Takes a tool away, by our name for it or browser-use's.
    pub fn without(mut self, name: &str) -> Result<Self> {
        let aliased = aliases::names_for(name);
        if aliased.is_empty() && !self.0.contains_key(name) && !catalog::has(name) {
            return Err(self.unknown(name));
        }
        self.0.retain(|own, _| own != name && !aliased.contains(&own.as_str()));
        Ok(self)
    }

    /// By our name for it or browser-use's.
    pub(crate) fn has_built_in(&self, name: &str) -> bool {
        let ours = aliases::names_for(name).first().unwrap_or(&name);
        self.0.get(*ours).is_some_and(|tool| tool.handler.is_none())
    }

    /// The caller's own.
    pub(crate) fn own(&self) -> impl Iterator<Item = &Tool> {
        self.0.values().filter(|tool| tool.handler.is_some())
    }

    pub(crate) fn remove_built_in(&mut self, name: &str) {
        self.0.retain(|own, tool| own != name || tool.handler.is_some());
    }

    fn unknown(&self, name: &str) -> Error {
        let nearest = nearest(name, self.0.keys().map(String::as_str)).unwrap_or("done");
        Error::invalid(format!("there is no action {name:?} here; the nearest is {nearest}"))
    }
}
