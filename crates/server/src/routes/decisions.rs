//! What Notte's server lacks: `act`, `choose`, `check`, flows, and any command by its name.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;
use webtiller::internal::Output;
use webtiller::{ActResult, Chat, Choice, Flow, FlowResult, Verdict};

use super::{Routes, Shared};
use crate::App;
use crate::error::{Failure, Reply};

type Fields = Json<Map<String, Value>>;

/// The bodies that are a command's own fields.
pub(super) const BODIES: [(&str, &str); 5] = [
    ("ActRequest", "act"),
    ("ChooseRequest", "choose"),
    ("CheckRequest", "check"),
    ("SaveFlow", "save_flow"),
    ("RunFlow", "run_flow"),
];

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(command))
        .routes(routes!(act))
        .routes(routes!(choose))
        .routes(routes!(check))
        .routes(routes!(save_flow))
        .routes(routes!(run_flow))
}

async fn call(app: &App, id: &str, name: &str, Json(fields): Fields) -> Result<Output, Failure> {
    Ok(app.session(id)?.asked(&json!(fields)).commands().over_http().call(name, fields).await?)
}

#[derive(Serialize, ToSchema)]
struct Commanded {
    /// False if an action, an instruction or a replay ran and failed.
    success: bool,
    result: Value,
}

/// Any command or action of `docs/reference/commands.md`. The body has its fields.
#[utoipa::path(post, path = "/sessions/{session_id}/commands/{name}", request_body = BTreeMap<String, Value>, responses((status = 200, body = Commanded)))]
async fn command(
    State(app): Shared,
    Path((id, name)): Path<(String, String)>,
    fields: Fields,
) -> Reply<Commanded> {
    let output = call(&app, &id, &name, fields).await?;
    Ok(Json(Commanded { success: output.error().is_none(), result: json!(output) }))
}

#[derive(Serialize, ToSchema)]
struct Acted {
    success: bool,
    /// Of the last step.
    message: String,
    steps: Vec<ActStep>,
}

#[derive(Serialize, ToSchema)]
struct ActStep {
    /// `executed`, `proposed`, `done`, `blocked` or `stale`.
    #[schema(value_type = String)]
    status: webtiller::Status,
    #[schema(value_type = Option<String>)]
    operation: Option<webtiller::Operation>,
    /// The element's id.
    target: Option<String>,
    name: Option<String>,
    value: Option<String>,
    /// For `execute`, after a dry run.
    action: Value,
    confidence: Option<f64>,
    decider: String,
    message: String,
    /// Of the action, if one was taken: `not_sent`, `refused`, `confirmed` or `unknown`.
    #[schema(value_type = Option<String>)]
    verdict: Option<Verdict>,
    /// The evidence for that.
    effect: Value,
}

impl From<ActResult> for ActStep {
    fn from(step: ActResult) -> Self {
        let ActResult { status, operation, target, value, confidence, decider, message, .. } = step;
        Self {
            status,
            operation,
            target,
            name: step.element.map(|element| element.name),
            value,
            action: json!(step.action),
            confidence,
            decider,
            message,
            verdict: step.execution.as_ref().map(|done| done.verdict),
            effect: json!(step.execution.map(|done| done.effect)),
        }
    }
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/act", request_body(content = ref("#/components/schemas/ActRequest"), content_type = "application/json"), responses((status = 200, body = Acted)))]
async fn act(State(app): Shared, Path(id): Path<String>, fields: Fields) -> Reply<Acted> {
    let steps: Vec<ActResult> = call(&app, &id, "act", fields).await?.take()?;
    let error = steps.last().and_then(|step| step.error.as_ref()).map(ToString::to_string);
    let message =
        error.clone().or(steps.last().map(|step| step.message.clone())).unwrap_or_default();
    Ok(Json(Acted {
        success: error.is_none(),
        message,
        steps: steps.into_iter().map(ActStep::from).collect(),
    }))
}

#[derive(Serialize, ToSchema)]
struct Chosen {
    choice: String,
    probabilities: BTreeMap<String, f64>,
    confidence: f64,
    decider: String,
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/choose", request_body(content = ref("#/components/schemas/ChooseRequest"), content_type = "application/json"), responses((status = 200, body = Chosen)))]
async fn choose(State(app): Shared, Path(id): Path<String>, fields: Fields) -> Reply<Chosen> {
    let made: Choice = call(&app, &id, "choose", fields).await?.take()?;
    Ok(Json(Chosen {
        choice: made.choice,
        probabilities: made.probabilities.into_iter().collect(),
        confidence: made.confidence,
        decider: made.decider,
    }))
}

#[derive(Serialize, ToSchema)]
struct Checked {
    /// Of yes.
    probability: f64,
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/check", request_body(content = ref("#/components/schemas/CheckRequest"), content_type = "application/json"), responses((status = 200, body = Checked)))]
async fn check(State(app): Shared, Path(id): Path<String>, fields: Fields) -> Reply<Checked> {
    Ok(Json(Checked { probability: call(&app, &id, "check", fields).await?.take()? }))
}

/// The session's steps as the flow of `docs/flows.md`. The server does not keep it.
#[utoipa::path(post, path = "/sessions/{session_id}/flow", request_body(content = ref("#/components/schemas/SaveFlow"), content_type = "application/json"), responses((status = 200, body = Value)))]
async fn save_flow(State(app): Shared, Path(id): Path<String>, fields: Fields) -> Reply<Flow> {
    Ok(Json(call(&app, &id, "save_flow", fields).await?.take()?))
}

#[derive(Serialize, ToSchema)]
struct Replayed {
    success: bool,
    error: Option<String>,
    failed_step: Option<usize>,
    /// It failed, but some of it may have taken effect.
    uncertain: bool,
    /// Of the step that failed, or else of the last that sent something.
    #[schema(value_type = String)]
    verdict: Verdict,
    effect: Value,
    /// That effect, in words.
    evidence: Option<String>,
    url: String,
    healed: Vec<Value>,
    data: Vec<Value>,
    /// What a job has remembered, by name.
    values: Value,
    confirmation: Option<String>,
    model_calls: u64,
    /// With its repairs.
    flow: Value,
}

#[utoipa::path(post, path = "/sessions/{session_id}/flow/run", request_body(content = ref("#/components/schemas/RunFlow"), content_type = "application/json"), responses((status = 200, body = Replayed)))]
async fn run_flow(
    State(app): Shared,
    Path(id): Path<String>,
    Json(mut fields): Fields,
) -> Reply<Replayed> {
    let session = app.session(&id)?.asked(&json!(fields));
    let mut commands = session.commands().over_http();
    if let Some(model) =
        super::parse::<Option<String>>(fields.shift_remove("reasoning_model").into())?
    {
        commands.model = Some(Arc::new(Chat::new(model)?));
    }
    let _limit = commands.model.as_ref().and_then(|_| session.limit_for_agent());
    let result: FlowResult = commands.call("run_flow", fields).await?.take()?;
    Ok(Json(Replayed {
        success: result.success,
        error: result.error.map(|error| error.to_string()),
        failed_step: result.failed_step,
        uncertain: result.uncertain,
        verdict: result.verdict,
        effect: json!(result.effect),
        evidence: result.evidence,
        url: result.url,
        healed: result.healed.iter().map(|repair| json!(repair)).collect(),
        data: result.data,
        values: json!(result.values),
        confirmation: result.confirmation,
        model_calls: result.usage.calls as u64,
        flow: json!(result.flow),
    }))
}
