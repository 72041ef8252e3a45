//! Failures, in the body that Notte's clients read.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;
use webtiller::{Error, ErrorKind};

pub type Reply<T> = Result<Json<T>, Failure>;

#[derive(Serialize, ToSchema)]
pub struct Failure {
    status: u16,
    /// The cause and the next move.
    message: String,
    /// The same, where other clients look for it.
    detail: String,
    #[schema(value_type = Option<String>)]
    kind: Option<ErrorKind>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { status: status.as_u16(), detail: message.clone(), message, kind: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn unknown(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}; check the id"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ErrorKind::*;
        let status = match error.kind() {
            NotStored | NoCredentials => StatusCode::NOT_FOUND,
            SessionClosed | BrowserGone => StatusCode::GONE,
            BrowserLaunch => StatusCode::SERVICE_UNAVAILABLE,
            InvalidArgument | InvalidUrl | DomainNotAllowed | SecretRefused | ModelNeeded => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            // The page or a provider failed. On a 5xx the clients would send the action again.
            _ => StatusCode::FAILED_DEPENDENCY,
        };
        Self { kind: Some(error.kind()), ..Self::new(status, error.to_string()) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.status).unwrap_or_default(), Json(self)).into_response()
    }
}

/// Gives the framework's own refusals the same body.
pub async fn as_json(response: Response) -> Response {
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let is_ours =
        kind.is_some_and(|kind| kind == "application/json" || kind.starts_with("text/html"));
    if is_ours || !response.status().is_client_error() {
        return response;
    }
    let (head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, 4096).await.unwrap_or_default();
    let said = Some(String::from_utf8_lossy(&text).into_owned()).filter(|text| !text.is_empty());
    let is_too_large = head.status == StatusCode::PAYLOAD_TOO_LARGE;
    let said = is_too_large.then(|| "the request is over 2 MiB; send less".to_owned()).or(said);
    let mut response =
        Failure::new(head.status, said.unwrap_or_else(|| head.status.to_string())).into_response();
    response
        .headers_mut()
        .extend(head.headers.get(header::ALLOW).map(|methods| (header::ALLOW, methods.clone())));
    response
}
