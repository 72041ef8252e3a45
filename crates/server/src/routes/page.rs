//! `execute`, `observe` and `scrape`, in Notte's shapes.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;
use webtiller::internal::{Command, Observed};
use webtiller::{Action, Chat, Element, Error, ErrorKind, ExecutionResult, ScrapeOptions, Verdict};

use super::{Routes, Shared, notte, parse, parse_without, remove_surplus};
use crate::error::{Failure, Reply};
use crate::{now, timestamp};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(execute)).routes(routes!(observe)).routes(routes!(scrape))
}

/// An action of `docs/actions.md`, with its other fields beside these.
#[derive(Deserialize, ToSchema)]
struct ActionRequest {
    r#type: String,
    variables: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    #[schema(value_type = BTreeMap<String, Value>)]
    fields: Map<String, Value>,
}

#[derive(Serialize, ToSchema)]
struct Executed {
    action: Value,
    success: bool,
    message: String,
    started_at: String,
    ended_at: String,
    /// `not_sent`, `refused`, `confirmed` or `unknown`.
    #[schema(value_type = String)]
    verdict: Verdict,
    /// The evidence for that.
    effect: Value,
    data: Option<Value>,
    downloads: Vec<String>,
    exception: Option<String>,
    exception_detail: Option<Value>,
}

fn to_action(
    ActionRequest { r#type, variables, mut fields }: ActionRequest,
) -> Result<Action, Failure> {
    remove_surplus(&notte::ACTION, &mut fields)?;
    fields.retain(|name, value| !value.is_null() && (name != "id" || *value != ""));
    if let Some(selector) = fields.get_mut("selector").filter(|selector| selector.is_object()) {
        let kinds = [
            ("playwright_selector", ""),
            ("notte_selector", ""),
            ("css_selector", "css="),
            ("xpath_selector", "xpath="),
        ];
        let given = |(kind, prefix): &(&str, &str)| {
            let text = selector[kind].as_str().filter(|text| !text.is_empty())?;
            Some(format!("{prefix}{}", text.trim_start_matches(prefix)))
        };
        *selector = kinds.iter().find_map(given).into();
    }
    fields.insert("type".to_owned(), r#type.into());
    Ok(Action::from_json(fields.into())?.with_variables(variables.unwrap_or_default()))
}

fn detail_of(error: &Error) -> Value {
    let kind = match error.kind() {
        ErrorKind::UnknownElement | ErrorKind::InvalidArgument => "InvalidActionError",
        ErrorKind::PageLoading => "PageLoadingError",
        ErrorKind::ScrollFailed => "ScrollActionFailedError",
        _ => "ActionExecutionError",
    };
    let message = error.to_string();
    json!({"error_type": kind, "kind": error.kind(), "dev_message": message, "user_message": message, "agent_message": message})
}

/// An action that has no effect is answered with 200, and `success` false.
#[utoipa::path(post, path = "/sessions/{session_id}/page/execute", request_body = ActionRequest, responses((status = 200, body = Executed)))]
async fn execute(
    State(app): Shared,
    Path(id): Path<String>,
    Json(mut given): Json<Value>,
) -> Reply<Executed> {
    let session = app.session(&id)?.asked(&given);
    let action = to_action(parse(given.clone())?)?;
    let result: ExecutionResult = session.commands().run(action.into()).await?.take()?;
    given.as_object_mut().map(|fields| fields.shift_remove("variables"));
    if let Some(value) = given.get_mut("value").filter(|value| value.is_string()) {
        *value = json!(result.action)["value"].take();
    }
    Ok(Json(Executed {
        action: given,
        success: result.error.is_none(),
        message: result.message,
        verdict: result.verdict,
        effect: json!(result.effect),
        started_at: timestamp(result.started_at),
        ended_at: timestamp(result.ended_at),
        data: result.data.map(|data| json!({"markdown": data.markdown, "value": data.structured})),
        downloads: result.downloads.iter().map(|path| path.display().to_string()).collect(),
        exception: result.error.as_ref().map(ToString::to_string),
        exception_detail: result.error.as_ref().map(detail_of),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ObserveRequest {
    /// On by default, since Notte's clients expect one.
    screenshot: Option<bool>,
}

fn as_interaction(element: &Element) -> Value {
    let (kind, value) = match element {
        Element { options: Some(_), .. } => ("select_dropdown_option", json!("")),
        Element { checked: Some(checked), .. } => ("check", json!(!checked)),
        _ if element.traits.editable => ("fill", json!("")),
        _ => return json!({"type": "click", "id": element.id, "text_label": element.name}),
    };
    json!({"type": kind, "id": element.id, "text_label": element.name, "value": value})
}

/// `space.description` is the text that a model reads.
#[utoipa::path(post, path = "/sessions/{session_id}/page/observe", request_body = ObserveRequest, responses((status = 200, body = Value)))]
async fn observe(
    State(app): Shared,
    Path(id): Path<String>,
    Json(given): Json<Map<String, Value>>,
) -> Reply<Value> {
    let request: ObserveRequest = parse_without(&notte::OBSERVATION, given)?;
    let (session, started_at) = (app.session(&id)?, now());
    let observe = Command::Observe { screenshot: request.screenshot != Some(false) };
    let Observed { page, screenshot } = session.commands().run(observe).await?.take()?;
    let (view, whole) = (page.viewport, |pixels: f64| pixels.round() as i64);
    let tabs: Value = page
        .tabs
        .iter()
        .map(|tab| json!({"tab_id": tab.index, "title": tab.title, "url": tab.url}))
        .collect();
    let viewport = json!({
        "scroll_x": whole(view.scroll_x), "scroll_y": whole(view.scroll_y),
        "viewport_width": whole(view.width), "viewport_height": whole(view.height),
        "total_width": whole(view.total_width), "total_height": whole(view.total_height),
    });
    Ok(Json(json!({
        "started_at": started_at,
        "ended_at": now(),
        "metadata": {"title": page.title, "url": page.url, "tabs": tabs, "viewport": viewport},
        "screenshot": {"raw": screenshot.unwrap_or_default()},
        "space": {"description": page.text, "interaction_actions": page.elements.iter().map(as_interaction).collect::<Value>()},
        "fingerprint": page.fingerprint,
    })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ScrapeRequest {
    selector: Option<String>,
    scrape_links: Option<bool>,
    scrape_images: Option<bool>,
    only_main_content: Option<bool>,
    ignored_tags: Option<Vec<String>>,
    /// With this or `response_format`, the server's configured model fills `structured`.
    instructions: Option<String>,
    /// A JSON Schema.
    response_format: Option<Value>,
    /// `provider/model`, in place of the configured one.
    model: Option<String>,
}

#[utoipa::path(post, path = "/sessions/{session_id}/page/scrape", request_body = ScrapeRequest, responses((status = 200, body = Value)))]
async fn scrape(
    State(app): Shared,
    Path(id): Path<String>,
    Json(given): Json<Map<String, Value>>,
) -> Reply<Value> {
    let request: ScrapeRequest = parse_without(&notte::SCRAPE, given)?;
    let extracts = request.instructions.is_some() || request.response_format.is_some();
    if request.model.is_some() && !extracts {
        return Err(Failure::invalid("the model has nothing to extract; give instructions"));
    }
    let session = app.session(&id)?;
    let mut commands = session.commands();
    if let Some(model) = request.model {
        commands.model = Some(Arc::new(Chat::new(model)?));
    }
    let options: ScrapeOptions = parse(json!({
        "selector": request.selector, "links": request.scrape_links, "images": request.scrape_images,
        "only_main_content": request.only_main_content, "ignored_tags": request.ignored_tags,
    }))?;
    let scrape = |instructions, schema| {
        commands.run(Command::Scrape { options: options.clone(), instructions, schema })
    };
    let mut reply = json!({"markdown": scrape(None, None).await?});
    if extracts {
        reply["structured"] = match scrape(request.instructions, request.response_format).await {
            Ok(data) => json!({"success": true, "data": data}),
            Err(error) if error.is_usage() => return Err(error.into()),
            Err(error) => json!({"success": false, "data": null, "error": error.to_string()}),
        };
    }
    Ok(Json(reply))
}
