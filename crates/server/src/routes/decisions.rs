//! What Notte's server lacks: `act`, `choose`, `check` and flows.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;
use webtiller::{Act, ActResult, Chat, Flow, Verdict};

use super::{Routes, Shared};
use crate::error::Reply;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(act))
        .routes(routes!(choose))
        .routes(routes!(check))
        .routes(routes!(save_flow))
        .routes(routes!(run_flow))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ActRequest {
    instruction: String,
    variables: Option<BTreeMap<String, String>>,
    dry_run: Option<bool>,
    min_confidence: Option<f64>,
    /// With this it takes steps until the instruction is carried out, and without it one.
    max_steps: Option<usize>,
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

#[utoipa::path(post, path = "/sessions/{session_id}/page/act", request_body = ActRequest, responses((status = 200, body = Acted)))]
async fn act(
    State(app): Shared,
    Path(id): Path<String>,
    Json(request): Json<ActRequest>,
) -> Reply<Acted> {
    let session = app.session(&id)?;
    let act = session
        .act(request.instruction)
        .variables(request.variables.unwrap_or_default())
        .dry_run(request.dry_run == Some(true));
    let act = request.min_confidence.into_iter().fold(act, Act::min_confidence);
    let steps = match request.max_steps {
        Some(most) => act.until_done(most).await?,
        None => vec![act.attempt().await?],
    };
    let error = steps.last().and_then(|step| step.error.as_ref()).map(ToString::to_string);
    let message =
        error.clone().or(steps.last().map(|step| step.message.clone())).unwrap_or_default();
    Ok(Json(Acted {
        success: error.is_none(),
        message,
        steps: steps.into_iter().map(ActStep::from).collect(),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ChooseRequest {
    question: String,
    options: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Chosen {
    choice: String,
    probabilities: BTreeMap<String, f64>,
    confidence: f64,
    decider: String,
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/choose", request_body = ChooseRequest, responses((status = 200, body = Chosen)))]
async fn choose(
    State(app): Shared,
    Path(id): Path<String>,
    Json(request): Json<ChooseRequest>,
) -> Reply<Chosen> {
    let made = app.session(&id)?.choose(request.question, request.options).await?;
    Ok(Json(Chosen {
        choice: made.choice,
        probabilities: made.probabilities.into_iter().collect(),
        confidence: made.confidence,
        decider: made.decider,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CheckRequest {
    question: String,
}

#[derive(Serialize, ToSchema)]
struct Checked {
    /// Of yes.
    probability: f64,
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/check", request_body = CheckRequest, responses((status = 200, body = Checked)))]
async fn check(
    State(app): Shared,
    Path(id): Path<String>,
    Json(request): Json<CheckRequest>,
) -> Reply<Checked> {
    Ok(Json(Checked { probability: app.session(&id)?.check(request.question).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SaveFlow {
    /// The offset in the trajectory to begin at.
    since: Option<usize>,
    /// Values that were typed as they are, and are to be placeholders.
    variables: Option<BTreeMap<String, String>>,
}

/// The session's steps as the flow of `docs/flows.md`. The server does not keep it.
#[utoipa::path(post, path = "/sessions/{session_id}/flow", request_body = SaveFlow, responses((status = 200, body = Value)))]
async fn save_flow(
    State(app): Shared,
    Path(id): Path<String>,
    Json(request): Json<SaveFlow>,
) -> Reply<Flow> {
    Ok(Json(
        app.session(&id)?
            .flow_with(request.since.unwrap_or_default(), request.variables.unwrap_or_default())?,
    ))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RunFlow {
    flow: Value,
    variables: Option<BTreeMap<String, String>>,
    /// Allows an agent with this model to heal a step.
    reasoning_model: Option<String>,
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
    confirmation: Option<String>,
    model_calls: u64,
    /// With its repairs.
    flow: Value,
}

#[utoipa::path(post, path = "/sessions/{session_id}/flow/run", request_body = RunFlow, responses((status = 200, body = Replayed)))]
async fn run_flow(
    State(app): Shared,
    Path(id): Path<String>,
    Json(request): Json<RunFlow>,
) -> Reply<Replayed> {
    let (session, flow) = (app.session(&id)?, Flow::from_json(&request.flow.to_string())?);
    let replay = session.run_flow(&flow).variables(request.variables.unwrap_or_default());
    let model = request.reasoning_model.map(Chat::new).transpose()?;
    let result =
        model.into_iter().fold(replay, |replay, model| replay.model(Arc::new(model))).await?;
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
        confirmation: result.confirmation,
        model_calls: result.usage.calls as u64,
        flow: json!(result.flow),
    }))
}
