//! The viewer's page, and the routes that only it calls.

mod entry;
mod take_over;

use std::sync::{Arc, LazyLock};

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
pub use entry::Entry;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
pub use take_over::Holder;
use webtiller::ScreenshotOptions;

use crate::App;
use crate::access::Scope;
use crate::error::{Failure, Reply};
use crate::runs::AgentStatus;
use crate::sessions::Live;

const SCRIPT: &str = include_str!("../../bundle/viewer.js");
const STYLE: &str = include_str!("../../viewer/viewer.css");

static PAGE: LazyLock<String> = LazyLock::new(|| {
    let page = include_str!("../../viewer/index.html");
    page.replace("<style></style>", &format!("<style>{STYLE}</style>"))
        .replace("></script>", &format!(">{SCRIPT}</script>"))
});
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [script, style] = [SCRIPT, STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src 'self'; img-src blob:; frame-ancestors 'none'"
    )
});

type Shared = State<Arc<App>>;

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/viewer", get(page))
        .route("/viewer/overview", get(overview))
        .route("/viewer/runs/{id}", get(run))
        .route("/viewer/sessions/{id}", get(session))
        .route("/viewer/sessions/{id}/picture", get(picture))
        .route("/viewer/sessions/{id}/input", post(take_over::input))
        .route("/viewer/sessions/{id}/steer", post(take_over::steer))
}

/// It holds no data, so it is shown even for a wrong token, and then says what to do.
pub async fn page() -> impl IntoResponse {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY.as_str()),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, Html(PAGE.as_str()))
}

async fn overview(State(app): Shared, Extension(scope): Extension<Scope>) -> Reply<Value> {
    let mut sessions: Vec<_> = app.sessions.lock().values().map(|live| live.status()).collect();
    sessions.retain(|session| scope.require(&session.session_id).is_ok());
    sessions.sort_by(|one, other| other.created_at.cmp(&one.created_at));
    let runs = app.store.runs(scope.0.as_deref())?;
    Ok(Json(
        json!({"sessions": sessions, "runs": Value::from_iter(runs.iter().map(|run| listed(&app, run)))}),
    ))
}

fn listed(app: &App, run: &AgentStatus) -> Value {
    let state = match app.live_run(&run.agent_id) {
        Some(live) if live.control.is_paused() => "Paused",
        Some(live) if live.is_queued() => "Queued",
        _ if run.interrupted => "Interrupted",
        _ if run.stopped => "Stopped",
        _ => run.success.map_or("Running", |success| if success { "Succeeded" } else { "Failed" }),
    };
    let AgentStatus { agent_id, session_id, task, created_at, answer, .. } = run;
    json!({"agent_id": agent_id, "session_id": session_id, "task": task, "created_at": created_at, "answer": answer, "state": state})
}

/// How many of the steps the page already has.
#[derive(Deserialize)]
struct Known {
    known: usize,
}

async fn run(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Query(Known { known }): Query<Known>,
) -> Reply<Value> {
    let run = app.store.run(&id)?.ok_or_else(|| Failure::unknown("agent"))?;
    scope.require(&run.session_id)?;
    let entries =
        Value::from_iter(app.store.steps(&id, known)?.iter_mut().map(|step| step["entry"].take()));
    Ok(Json(json!({"entries": entries, "run": listed(&app, &run)})))
}

/// Watching a session does not keep it from being idle.
fn watched(app: &App, scope: &Scope, id: &str) -> Result<Arc<Live>, Failure> {
    scope.require(id)?;
    app.sessions.lock().get(id).cloned().ok_or_else(|| Failure::unknown("open session"))
}

async fn session(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Query(Known { known }): Query<Known>,
) -> Reply<Value> {
    let live = watched(&app, &scope, &id)?;
    let (steps, control) = (live.session.trajectory(), app.control_of(&live));
    Ok(Json(json!({
        "entries": Vec::from_iter(steps.iter().skip(known).map(Entry::from)),
        "total": steps.len(),
        "agent": control.map(|control| if control.is_paused() { "Paused" } else { "Running" }),
        "holder": app.holder_of(&live),
        "standing": live.session.standing(),
    })))
}

async fn picture(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let picture =
        watched(&app, &scope, &id)?.session.screenshot(ScreenshotOptions::default()).await?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")], picture))
}
