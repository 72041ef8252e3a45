use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;
use webtiller::Cookie;
use webtiller::internal::{Command, Proxies, SessionOptions};

use super::{Routes, Shared, notte, parse, parse_without, succeeded};
use crate::access::host_of;
use crate::egress::Reach;
use crate::error::{Failure, Reply};
use crate::sessions::SessionStatus;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_session))
        .routes(routes!(list_sessions))
        .routes(routes!(get_session))
        .routes(routes!(stop_session))
        .routes(routes!(get_cookies, set_cookies))
        .routes(routes!(get_offset))
        .routes(routes!(get_debug))
        .routes(routes!(get_viewer))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct StartSession {
    /// The server's browser has no window, so only `true`.
    #[serde(skip_serializing)]
    headless: Option<bool>,
    /// Any but `firefox` is Chromium.
    #[serde(skip_serializing)]
    browser_type: Option<String>,
    /// `accept` or `dismiss`.
    dialogs: Option<String>,
    viewport_width: Option<u32>,
    viewport_height: Option<u32>,
    user_agent: Option<String>,
    /// `phone` or `tablet`.
    device: Option<String>,
    locale: Option<String>,
    timezone_id: Option<String>,
    /// With `latitude` and `longitude`.
    geolocation: Option<Value>,
    extra_http_headers: Option<Value>,
    /// `true` is the server's `WEBTILLER_PROXY`, which must be set unless `solve_captchas` comes with it.
    proxies: Option<Value>,
    allowed_domains: Option<Vec<String>>,
    prohibited_domains: Option<Vec<String>>,
    sensitive_data: Option<Value>,
    timeout_ms: Option<u64>,
    vault_id: Option<String>,
    persona_id: Option<String>,
    /// 3 by default, and at most 30.
    idle_timeout_minutes: Option<f64>,
    /// 15 by default, and at most 1,440.
    max_duration_minutes: Option<f64>,
}

fn minutes(name: &str, given: Option<f64>, usual: f64, most: f64) -> Result<Duration, Failure> {
    let minutes = Some(given.unwrap_or(usual)).filter(|minutes| *minutes > 0.0 && *minutes <= most);
    minutes.map(|minutes| Duration::from_secs_f64(minutes * 60.0)).ok_or_else(|| {
        Failure::invalid(format!("{name} is out of range; give more than 0, and up to {most}"))
    })
}

#[utoipa::path(post, path = "/sessions/start", request_body = StartSession, responses((status = 200, body = SessionStatus)))]
async fn start_session(
    State(app): Shared,
    headers: HeaderMap,
    Json(given): Json<Map<String, Value>>,
) -> Reply<SessionStatus> {
    // Notte's client asks for both unless it is told not to.
    let is_unasked = given.contains_key("solve_captchas");
    let mut request: StartSession = parse_without(&notte::SESSION, given)?;
    if request.browser_type.as_deref() == Some("firefox") {
        return Err(Failure::invalid("there is only Chromium; leave browser_type out"));
    }
    if request.headless == Some(false) {
        return Err(Failure::invalid(
            "the server's browser has no window; leave headless out, and open the viewer_url",
        ));
    }
    let is_only_public = app.reach == Some(Reach::Public);
    let has_no_proxy = is_only_public || Proxies::configured().is_none();
    request
        .proxies
        .take_if(|proxies| *proxies == false || *proxies == true && is_unasked && has_no_proxy);
    if is_only_public && request.proxies.is_some() {
        return Err(Failure::invalid(
            "a proxy would get round the guard on private addresses; leave proxies out",
        ));
    }
    let idle_limit = minutes("idle_timeout_minutes", request.idle_timeout_minutes, 3.0, 30.0)?;
    let lifetime = minutes("max_duration_minutes", request.max_duration_minutes, 15.0, 1440.0)?;
    let mut options = json!(request);
    (options["vault"], options["persona"]) =
        (options["vault_id"].take(), options["persona_id"].take());
    (options["idle_timeout_minutes"], options["max_duration_minutes"]) = (Value::Null, Value::Null);
    let options: SessionOptions = parse(options)?;
    let proxy = options.proxies.clone().map(Proxies::chosen).transpose()?.flatten();
    let builder = options.builder()?;
    // A caller who hangs up must not leave it half open.
    let opening = tokio::spawn({
        let app = app.clone();
        async move { app.open_session(builder, proxy, idle_limit, lifetime).await }
    });
    let status = opening.await.map_err(|error| Failure::invalid(error.to_string()))??;
    app.session(&status.session_id)?.asked(&json!({"allowed_domains": request.allowed_domains}));
    Ok(Json(SessionStatus {
        viewer_url: Some(app.viewer_url(host_of(&headers), Some(&status.session_id))),
        ..status
    }))
}

/// Those that are open.
#[utoipa::path(get, path = "/sessions", responses((status = 200, body = Vec<SessionStatus>)))]
async fn list_sessions(State(app): Shared) -> Json<Vec<SessionStatus>> {
    Json(app.sessions.lock().values().map(|live| live.status()).collect())
}

#[utoipa::path(get, path = "/sessions/{session_id}", responses((status = 200, body = SessionStatus)))]
async fn get_session(
    State(app): Shared,
    headers: HeaderMap,
    Path(id): Path<String>,
) -> Reply<SessionStatus> {
    Ok(Json(SessionStatus {
        viewer_url: Some(app.viewer_url(host_of(&headers), Some(&id))),
        ..app.session_status(&id)?
    }))
}

#[utoipa::path(delete, path = "/sessions/{session_id}/stop", responses((status = 200, body = SessionStatus)))]
async fn stop_session(State(app): Shared, Path(id): Path<String>) -> Reply<SessionStatus> {
    let closing = tokio::spawn(async move { app.close_session(&id, "closed").await });
    let status = closing.await.map_err(|error| Failure::invalid(error.to_string()))??;
    // Notte's client raises on any other status, even for a session that has timed out.
    Ok(Json(SessionStatus { status: "closed".to_owned(), ..status }))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Cookies {
    #[schema(value_type = Vec<Object>)]
    cookies: Vec<Cookie>,
}

#[utoipa::path(get, path = "/sessions/{session_id}/cookies", responses((status = 200, body = Cookies)))]
async fn get_cookies(State(app): Shared, Path(id): Path<String>) -> Reply<Cookies> {
    Ok(Json(Cookies {
        cookies: app.session(&id)?.commands().run(Command::GetCookies {}).await?.take()?,
    }))
}

#[utoipa::path(post, path = "/sessions/{session_id}/cookies", request_body = Cookies, responses((status = 200, body = Value)))]
async fn set_cookies(
    State(app): Shared,
    Path(id): Path<String>,
    Json(given): Json<Cookies>,
) -> Reply<Value> {
    let command = Command::SetCookies { cookies: Some(given.cookies), cookie_file: None };
    app.session(&id)?.commands().run(command).await?;
    Ok(succeeded())
}

/// The length of the trajectory.
#[utoipa::path(get, path = "/sessions/{session_id}/offset", responses((status = 200, body = Value)))]
async fn get_offset(State(app): Shared, Path(id): Path<String>) -> Reply<Value> {
    Ok(Json(json!({"offset": app.session(&id)?.offset()})))
}

/// The viewer, and the token of the log socket. The browser's own protocol is not offered.
#[utoipa::path(get, path = "/sessions/{session_id}/debug", responses((status = 200, body = Value)))]
async fn get_debug(State(app): Shared, headers: HeaderMap, Path(id): Path<String>) -> Reply<Value> {
    let (host, id) = (host_of(&headers), app.session_status(&id)?.session_id);
    let origin = app.config.transport.origin(host).replacen("http", "ws", 1);
    let logs = format!("{origin}/agents/AGENT_ID/debug/logs?token={}", app.viewer_token(Some(&id)));
    Ok(Json(
        json!({"debug_url": app.viewer_url(host, Some(&id)), "tabs": [], "ws": {"cdp": "", "recording": "", "logs": logs}}),
    ))
}

/// A new `viewer_url` for all sessions and runs.
#[utoipa::path(get, path = "/debug", responses((status = 200, body = Value)))]
async fn get_viewer(State(app): Shared, headers: HeaderMap) -> Json<Value> {
    Json(json!({"viewer_url": app.viewer_url(host_of(&headers), None)}))
}
