//! Builds the agent that `_runs.py` describes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use webtiller::internal::SensitiveData;
use webtiller::{
    Agent, AgentSettings, AgentStep, Approval, Cell, CodeAgent, CodeSettings, Element, ErrorKind,
    Notifier, Observation, Persona, Resources, Result, Supervisor, Text, Tool, ToolCall, Tools,
    Vault, async_trait,
};

use crate::callbacks::{Caller, PythonNotifier};
use crate::models::Model;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentSpec {
    task: String,
    model: Model,
    fallback_model: Option<Model>,
    judge_model: Option<Model>,
    compaction_model: Option<Model>,
    settings: Value,
    resources: ResourcesSpec,
    url: Option<String>,
    opens_url_in_task: Option<bool>,
    initial_actions: Option<Vec<Value>>,
    max_steps: Option<usize>,
    response_format: Option<Value>,
    session_offset: Option<usize>,
    notifier: Option<NotifierSpec>,
    /// The names of the supervisor's methods that Python wants called.
    hooks: Vec<String>,
}

/// A built-in notifier's settings, or none for one written in Python.
#[derive(Deserialize)]
pub struct NotifierSpec {
    config: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResourcesSpec {
    tools: Vec<ToolSpec>,
    excluded: Vec<String>,
    sensitive_data: Option<SensitiveData>,
    vault: Option<String>,
    persona: Option<String>,
    variables: Option<BTreeMap<String, Text>>,
    files: Option<PathBuf>,
    available_file_paths: Option<Vec<PathBuf>>,
    extraction_model: Option<Model>,
    allow_scripts_near_secrets: bool,
}

#[derive(Deserialize)]
struct ToolSpec {
    name: String,
    description: String,
    parameters: Value,
    allowed_domains: Option<Vec<String>>,
    ends_step: bool,
}

/// The settings with their defaults filled in.
pub fn settings(given: &Value, model: &str) -> Result<AgentSettings> {
    let mut settings = AgentSettings::from_json(given)?;
    settings.llm_timeout = Some(settings.llm_timeout_for(model).as_secs_f64());
    Ok(settings)
}

/// Hands the spec to either kind of agent.
macro_rules! configure {
    ($agent:ident, $spec:ident, $caller:ident; $($plain:ident),*; $($built:ident),*) => {{
        let supervisor = PythonSupervisor { caller: $caller.clone(), hooks: $spec.hooks };
        let mut agent = $agent::new($spec.task, $spec.model.build($caller)?)
            .resources($spec.resources.build($caller)?)
            .supervisor(Arc::new(supervisor));
        $(if let Some(value) = $spec.$plain { agent = agent.$plain(value); })*
        $(if let Some(spec) = $spec.$built { agent = agent.$built(spec.build($caller)?); })*
        agent
    }};
}

impl AgentSpec {
    pub fn build(self, caller: &Caller) -> Result<Agent> {
        let agent = configure!(
            Agent, self, caller;
            url, opens_url_in_task, initial_actions, max_steps, response_format, session_offset;
            fallback_model, judge_model, compaction_model, notifier
        );
        Ok(agent.settings(AgentSettings::from_json(&self.settings)?))
    }

    pub fn build_code(self, caller: &Caller) -> Result<CodeAgent> {
        let agent = configure!(CodeAgent, self, caller; max_steps, response_format; fallback_model, judge_model, notifier);
        Ok(agent.settings(CodeSettings::from_json(&self.settings)?))
    }
}

impl NotifierSpec {
    pub fn build(self, caller: &Caller) -> Result<Arc<dyn Notifier>> {
        match self.config {
            Some(config) => <dyn Notifier>::from_config(&config),
            None => Ok(Arc::new(PythonNotifier(caller.clone()))),
        }
    }
}

impl ResourcesSpec {
    pub fn build(self, caller: &Caller) -> Result<Resources> {
        let own = |name: &&String| self.tools.iter().any(|tool| tool.name == **name);
        let mut excluded = self.excluded.iter().filter(|name| !own(name));
        let mut resources = Resources::default();
        resources.tools = excluded.try_fold(Tools::default(), |tools, name| tools.without(name))?;
        for tool in self.tools {
            resources.tools = resources.tools.with(tool.build(caller.clone())?);
        }
        resources.secrets = self.sensitive_data.unwrap_or_default().secrets();
        resources.vault = self.vault.as_deref().map(Vault::open).transpose()?;
        resources.persona = self.persona.as_deref().map(Persona::open).transpose()?;
        let variables = self.variables.into_iter().flatten();
        resources.variables =
            variables.map(|(name, value)| (name, value.as_str().to_owned())).collect();
        resources.files = self.files;
        resources.available_file_paths = self.available_file_paths.unwrap_or_default();
        resources.extraction_model =
            self.extraction_model.map(|model| model.build(caller)).transpose()?;
        resources.allow_scripts_near_secrets = self.allow_scripts_near_secrets;
        Ok(resources)
    }
}

impl ToolSpec {
    fn build(self, caller: Caller) -> Result<Tool> {
        let name = self.name.clone();
        let handler = move |call: ToolCall| {
            let (caller, request) =
                (caller.clone(), json!([name, call.arguments, call.page_url, call.files]));
            async move { caller.call("tool", request, ErrorKind::ActionFailed).await }
        };
        let tool = Tool::new(self.name, self.description, self.parameters, handler)?
            .ends_step(self.ends_step);
        self.allowed_domains.iter().try_fold(tool, |tool, patterns| tool.allowed_domains(patterns))
    }
}

pub struct PythonSupervisor {
    pub caller: Caller,
    pub hooks: Vec<String>,
}

impl PythonSupervisor {
    /// `None` if Python has no such hook, or it returned nothing.
    async fn tell(&self, hook: &str, arguments: impl Serialize) -> Result<Option<String>> {
        if !self.hooks.iter().any(|each| each == hook) {
            return Ok(None);
        }
        self.caller.call(hook, arguments, ErrorKind::Callback).await
    }
}

#[async_trait]
impl Supervisor for PythonSupervisor {
    async fn step_started(&self, number: usize) -> Result<()> {
        self.tell("step_started", [number]).await.map(drop)
    }

    async fn step_decided(&self, page: &Observation, step: &AgentStep) -> Result<()> {
        self.tell("step_decided", (page, step)).await.map(drop)
    }

    async fn step_ended(&self, step: &AgentStep) -> Result<()> {
        self.tell("step_ended", [step]).await.map(drop)
    }

    async fn cell_changed(&self, cell: &Cell) -> Result<()> {
        self.tell("cell_changed", [cell]).await.map(drop)
    }

    async fn fault_in(&self, answer: &str) -> Result<Option<String>> {
        self.tell("fault_in", [answer]).await
    }

    async fn approve(&self, action: &Value, element: Option<&Element>) -> Result<Approval> {
        let objection = self.tell("approve", (action, element)).await?;
        Ok(objection.map_or(Approval::Granted, Approval::Denied))
    }

    async fn pick(&self, instruction: &str, candidates: &[Element]) -> Result<Option<usize>> {
        match self.hooks.iter().any(|each| each == "when_unsure") {
            true => {
                self.caller
                    .call("when_unsure", (instruction, candidates), ErrorKind::Callback)
                    .await
            }
            false => Ok(None),
        }
    }

    fn has_person(&self) -> bool {
        self.hooks.iter().any(|each| each == "ask_person")
    }

    async fn ask_person(&self, question: &str) -> Result<String> {
        self.tell("ask_person", [question]).await.map(Option::unwrap_or_default)
    }
}
