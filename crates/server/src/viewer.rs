//! The viewer's page, and the routes that only it calls.

use std::sync::{Arc, LazyLock};

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use webtiller::internal::Input;
use webtiller::{AgentStep, ScreenshotOptions, Session, Step};

use crate::App;
use crate::access::Scope;
use crate::error::{Failure, Reply};

const SCRIPT: &str = include_str!("../viewer/viewer.js");
const STYLE: &str = include_str!("../viewer/viewer.css");

static PAGE: LazyLock<String> = LazyLock::new(|| {
    let page = include_str!("../viewer/index.html");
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

/// One step, as the viewer lists it.
#[derive(Default, Serialize)]
pub struct Entry {
    title: String,
    lines: Vec<String>,
    error: Option<String>,
    seconds: f64,
    cost: Option<f64>,
    tokens: u64,
}

impl From<&AgentStep> for Entry {
    fn from(step: &AgentStep) -> Self {
        let ran = step.actions.iter().filter(|action| action.result.is_some());
        let usual =
            if step.number == 0 { "Opening".to_owned() } else { format!("Step {}", step.number) };
        Self {
            title: step.thoughts.next_goal.clone().unwrap_or(usual),
            lines: ran.map(|action| action.summary()).collect(),
            error: step.error.as_ref().map(ToString::to_string),
            seconds: step.seconds,
            cost: step.usage.cost.filter(|_| step.usage.calls > 0),
            tokens: step.usage.input_tokens + step.usage.output_tokens,
        }
    }
}

impl From<&Step> for Entry {
    fn from(step: &Step) -> Self {
        let (title, message, error, seconds) = match step {
            Step::Agent(step) => return (&**step).into(),
            Step::Act(step) => (
                step.instruction.clone(),
                &step.message,
                &step.error,
                step.timings.total() / 1000.0,
            ),
            Step::Execute(step) => {
                let took = step.ended_at.duration_since(step.started_at).unwrap_or_default();
                (
                    step.action.name().replace('_', " "),
                    &step.message,
                    &step.error,
                    took.as_secs_f64(),
                )
            }
            _ => return Self { title: "Read the page".to_owned(), ..Self::default() },
        };
        let lines = error.is_none().then(|| message.clone()).into_iter().collect();
        Self {
            title,
            lines,
            error: error.as_ref().map(ToString::to_string),
            seconds,
            ..Self::default()
        }
    }
}

pub fn router() -> Router<Arc<App>> {
    Router::new()
        .route("/viewer", get(page))
        .route("/viewer/overview", get(overview))
        .route("/viewer/runs/{id}", get(run))
        .route("/viewer/sessions/{id}", get(session))
        .route("/viewer/sessions/{id}/picture", get(picture))
        .route("/viewer/sessions/{id}/input", post(input))
        .route("/viewer/sessions/{id}/steer", post(steer))
}

async fn page() -> impl IntoResponse {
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
    Ok(Json(json!({"sessions": sessions, "runs": app.store.runs(scope.0.as_deref())?})))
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
    scope.require(&app.store.run(&id)?.ok_or_else(|| Failure::unknown("agent"))?.session_id)?;
    Ok(Json(
        json!({"entries": app.store.steps(&id, known)?.iter_mut().map(|step| step["entry"].take()).collect::<Value>()}),
    ))
}

/// Watching a session does not keep it from being idle.
fn watched(app: &App, scope: &Scope, id: &str) -> Result<Session, Failure> {
    scope.require(id)?;
    app.sessions
        .lock()
        .get(id)
        .map(|live| live.session.clone())
        .ok_or_else(|| Failure::unknown("open session"))
}

async fn session(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Query(Known { known }): Query<Known>,
) -> Reply<Value> {
    let session = watched(&app, &scope, &id)?;
    let entries: Vec<_> = session.trajectory().iter().skip(known).map(Entry::from).collect();
    let agent =
        session.control().map(|control| if control.is_paused() { "paused" } else { "running" });
    Ok(Json(json!({"entries": entries, "agent": agent, "url": session.current_url()})))
}

async fn picture(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
) -> Result<impl IntoResponse, Failure> {
    let picture = watched(&app, &scope, &id)?.screenshot(ScreenshotOptions::default()).await?;
    Ok(([(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "no-store")], picture))
}

async fn input(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Json(inputs): Json<Vec<Input>>,
) -> Reply<()> {
    scope.require(&id)?;
    let session = app.session(&id)?;
    for input in &inputs {
        session.forward(input).await?;
    }
    Ok(Json(()))
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    Pause,
    Resume,
    Stop,
}

async fn steer(
    State(app): Shared,
    Extension(scope): Extension<Scope>,
    Path(id): Path<String>,
    Json(command): Json<Command>,
) -> Reply<()> {
    if let Some(control) = watched(&app, &scope, &id)?.control() {
        match command {
            Command::Pause => control.pause(),
            Command::Resume => control.resume(),
            Command::Stop => control.stop(),
        }
    }
    Ok(Json(()))
}
