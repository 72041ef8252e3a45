use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;
use webtiller::internal::AddressFilter;
use webtiller::internal::compat::notte::{DEFAULT_MODEL, MAX_AGENT_STEPS};
use webtiller::{
    Agent, AgentSettings, Chat, ChatModel, CodeAgent, CodeSettings, Flow, Notifier, Persona,
    Resources, Vault,
};

use super::{Routes, Shared};
use crate::access::Scope;
use crate::egress::Reach;
use crate::error::{Failure, Reply};
use crate::runs::{AgentStatus, Job};
use crate::sessions::InUse;
use crate::{App, egress};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_agent))
        .routes(routes!(start_code_agent))
        .routes(routes!(list_agents))
        .routes(routes!(get_agent))
        .routes(routes!(stop_agent))
        .routes(routes!(get_code))
        .routes(routes!(follow_agent))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StartAgent {
    session_id: String,
    task: String,
    url: Option<String>,
    /// `provider/model`. The server has the provider's key.
    reasoning_model: Option<String>,
    use_vision: Option<bool>,
    /// 20 by default, and at most 150.
    max_steps: Option<usize>,
    /// A JSON Schema.
    response_format: Option<Value>,
    /// For an Agent alone.
    session_offset: Option<usize>,
    vault_id: Option<String>,
    persona_id: Option<String>,
    notifier_config: Option<Value>,
    variables: Option<BTreeMap<String, String>>,
    /// In US dollars.
    max_cost: Option<f64>,
    /// For a CodeAgent alone, and only `sandbox`.
    interpreter: Option<String>,
}

/// A caller on this machine may name any host.
fn notifier_filter(app: &App) -> Option<AddressFilter> {
    (app.reach == Some(Reach::Public)).then_some(egress::is_public)
}

impl StartAgent {
    /// Its session. A notifier that could never be reached is refused now, and not after the run.
    async fn admitted(&self, app: &App) -> Result<InUse, Failure> {
        let config = self.notifier_config.as_ref().filter(|_| notifier_filter(app).is_some());
        for (name, value) in config
            .and_then(|config| config.get("config").unwrap_or(config).as_object())
            .into_iter()
            .flatten()
        {
            let text = value.as_str().unwrap_or_default();
            let host = url::Url::parse(text).ok().and_then(|url| Some(url.host_str()?.to_owned()));
            let host = host.or_else(|| (name == "smtp_server").then(|| text.to_owned()));
            if let Some(host) = host
                && !egress::is_public_host(&host).await
            {
                return Err(Failure::invalid(format!(
                    "{name} is a private address, or none; give a public one"
                )));
            }
        }
        let naming = json!({"url": self.url, "task": self.task, "variables": self.variables});
        Ok(app.session(&self.session_id)?.asked(&naming))
    }

    fn model(&self, headers: &HeaderMap) -> Result<Arc<dyn ChatModel>, Failure> {
        let sends_it_unasked =
            headers.get("x-notte-request-origin").is_some_and(|origin| origin == "sdk-python");
        let named = self
            .reasoning_model
            .as_deref()
            .filter(|name| *name != DEFAULT_MODEL || !sends_it_unasked);
        Ok(Arc::new(named.map_or_else(|| Chat::preferring(DEFAULT_MODEL), Chat::new)?))
    }

    fn resources(&self) -> Result<Resources, Failure> {
        let mut resources = Resources::default();
        resources.vault = self.vault_id.as_deref().map(Vault::open).transpose()?;
        resources.persona = self.persona_id.as_deref().map(Persona::open).transpose()?;
        resources.variables = self.variables.clone().unwrap_or_default();
        Ok(resources)
    }

    fn max_steps(&self) -> Result<usize, Failure> {
        let steps = Some(self.max_steps.unwrap_or(20))
            .filter(|steps| (1..=MAX_AGENT_STEPS).contains(steps));
        steps.ok_or_else(|| {
            Failure::invalid(format!("max_steps is out of range; give 1 to {MAX_AGENT_STEPS}"))
        })
    }

    fn settings(&self) -> Value {
        json!({"use_vision": self.use_vision, "max_cost": self.max_cost, "calculate_cost": true})
    }
}

/// Both kinds of agent have these methods.
macro_rules! configured {
    ($kind:ident, $settings:expr, $app:ident, $request:ident, $headers:ident) => {{
        let mut agent = $kind::new(&$request.task, $request.model(&$headers)?)
            .settings($settings)
            .resources($request.resources()?)
            .max_steps($request.max_steps()?);
        if let Some(url) = &$request.url {
            agent = agent.url(url);
        }
        if let Some(schema) = &$request.response_format {
            agent = agent.response_format(schema.clone());
        }
        if let Some(config) = &$request.notifier_config {
            agent =
                agent.notifier(<dyn Notifier>::from_remote_config(config, notifier_filter(&$app))?);
        }
        agent.validate().map(|()| agent)?
    }};
}

/// Returns at once, and the run goes on.
#[utoipa::path(post, path = "/agents/start", request_body = StartAgent, responses((status = 200, body = AgentStatus)))]
async fn start_agent(
    State(app): Shared,
    headers: HeaderMap,
    Json(request): Json<StartAgent>,
) -> Reply<AgentStatus> {
    if request.interpreter.is_some() {
        return Err(Failure::invalid(
            "an Agent runs no cells; leave interpreter out, or call /code-agents/start",
        ));
    }
    let session = request.admitted(&app).await?;
    let mut agent =
        configured!(Agent, AgentSettings::from_json(&request.settings())?, app, request, headers)
            .opens_url_in_task(false);
    if let Some(offset) = request.session_offset {
        agent = agent.session_offset(offset);
    }
    let job = Job::Actions(agent.into());
    app.start_run(session, job, &request.task, request.url.as_deref()).map(Json)
}

/// A CodeAgent. The other routes of agents serve it too.
#[utoipa::path(post, path = "/code-agents/start", request_body = StartAgent, responses((status = 200, body = AgentStatus)))]
async fn start_code_agent(
    State(app): Shared,
    headers: HeaderMap,
    Json(request): Json<StartAgent>,
) -> Reply<AgentStatus> {
    let session = request.admitted(&app).await?;
    if request.interpreter.as_ref().is_some_and(|name| name != "sandbox")
        || request.session_offset.is_some()
    {
        return Err(Failure::invalid(
            "cells run only in the sandbox, and with no history; leave interpreter and session_offset out",
        ));
    }
    let mut settings = CodeSettings::from_json(&request.settings())?;
    settings.executable = std::env::current_exe().ok();
    let job = Job::Cells(Box::new(configured!(CodeAgent, settings, app, request, headers)));
    app.start_run(session, job, &request.task, request.url.as_deref()).map(Json)
}

/// The newest hundred, without their steps.
#[utoipa::path(get, path = "/agents", responses((status = 200, body = Vec<AgentStatus>)))]
async fn list_agents(State(app): Shared) -> Reply<Vec<AgentStatus>> {
    Ok(Json(app.store.runs(None)?))
}

#[utoipa::path(get, path = "/agents/{agent_id}", responses((status = 200, body = AgentStatus)))]
async fn get_agent(State(app): Shared, Path(id): Path<String>) -> Reply<AgentStatus> {
    app.run_status(&id).map(Json)
}

#[utoipa::path(delete, path = "/agents/{agent_id}/stop", responses((status = 200, body = AgentStatus)))]
async fn stop_agent(State(app): Shared, Path(id): Path<String>) -> Reply<AgentStatus> {
    if let Some(run) = app.live_run(&id) {
        run.stop().await;
    }
    app.run_status(&id).map(Json)
}

/// A successful run as a Python program for webtiller, and as its flow's steps.
#[utoipa::path(get, path = "/agents/{agent_id}/workflow/code", responses((status = 200, body = Value)))]
async fn get_code(State(app): Shared, Path(id): Path<String>) -> Reply<Value> {
    let flow = Some(app.run_status(&id)?.flow).filter(|flow| !flow.is_null());
    let flow = flow.ok_or_else(|| {
        Failure::invalid("only an Agent that has acted and succeeded has a flow; check its status")
    })?;
    Ok(Json(
        json!({"python_script": Flow::from_json(&flow.to_string())?.to_python(), "json_actions": flow["steps"]}),
    ))
}

/// A WebSocket with each step, and then the final status. It takes the key in its header, or as
/// `?token=` the token from `/sessions/{session_id}/debug`.
#[utoipa::path(get, path = "/agents/{agent_id}/debug/logs", responses((status = 101)))]
async fn follow_agent(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    scope.require(&app.run_status(&id)?.session_id)?;
    Ok(upgrade.max_message_size(4096).on_upgrade(async move |mut socket| {
        stream(&app, &id, &mut socket).await;
        let _ = socket.send(Message::Close(None)).await;
    }))
}

/// Ends early when the reader has gone.
async fn stream(app: &App, id: &str, socket: &mut WebSocket) -> Option<()> {
    let mut changes = app.live_run(id).map(|run| run.has_ended.subscribe());
    let mut sent = 0;
    loop {
        let has_ended = changes.as_mut().is_none_or(|changes| *changes.borrow_and_update());
        for step in app.store.steps(id, sent).ok()? {
            socket.send(step.to_string().into()).await.ok()?;
            sent += 1;
        }
        let Some(changes) = changes.as_mut().filter(|_| !has_ended) else { break };
        tokio::select! {
            _ = changes.changed() => {}
            message = socket.recv() => drop(message?.ok()?),
        }
    }
    // Notte's Python client waits for the first of these, and its npm client for the second.
    let status = json!(app.run_status(id).ok()?);
    socket.send(json!({"status": "agent_stop", "agent": status}).to_string().into()).await.ok()?;
    socket.send(status.to_string().into()).await.ok()
}
