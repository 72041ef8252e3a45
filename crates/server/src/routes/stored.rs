//! Vaults and personas, which are those of the command line.

use std::time::{Duration, UNIX_EPOCH};

use axum::Json;
use axum::extract::{Path, Query};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use webtiller::{MessageQuery, Persona, Vault};

use super::{Routes, notte, parse, parse_without, succeeded};
use crate::error::{Failure, Reply};
use crate::{now, timestamp};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_vault))
        .routes(routes!(list_credentials, delete_vault))
        .routes(routes!(add_credentials, get_credentials, delete_credentials))
        .routes(routes!(set_card, get_card, delete_card))
        .routes(routes!(create_persona))
        .routes(routes!(get_persona, delete_persona))
        .routes(routes!(get_emails))
        .routes(routes!(get_sms))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CreateVault {
    /// By default a random one. A vault that has this id already is kept.
    vault_id: Option<String>,
}

#[utoipa::path(post, path = "/vaults/create", request_body = CreateVault, responses((status = 200, body = Value)))]
async fn create_vault(Json(given): Json<Map<String, Value>>) -> Reply<Value> {
    let request: CreateVault = parse_without(&notte::VAULT, given)?;
    let vault = request.vault_id.as_deref().map_or_else(Vault::create, Vault::open_or_create)?;
    Ok(Json(json!({"vault_id": vault.id(), "name": vault.id(), "created_at": now()})))
}

/// Its sites and usernames.
#[utoipa::path(get, path = "/vaults/{vault_id}", responses((status = 200, body = Value)))]
async fn list_credentials(Path(id): Path<String>) -> Reply<Value> {
    Ok(Json(json!({"credentials": Vault::open(&id)?.list_credentials()?})))
}

#[utoipa::path(delete, path = "/vaults/{vault_id}", responses((status = 200, body = Value)))]
async fn delete_vault(Path(id): Path<String>) -> Reply<Value> {
    Ok(Vault::open(&id)?.delete().map(|()| succeeded())?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AddCredentials {
    url: String,
    /// `password`, `email` or `username`, and optionally `mfa_secret`.
    credentials: Value,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Site {
    url: String,
}

#[utoipa::path(post, path = "/vaults/{vault_id}/credentials", request_body = AddCredentials, responses((status = 200, body = Value)))]
async fn add_credentials(
    Path(id): Path<String>,
    Json(request): Json<AddCredentials>,
) -> Reply<Value> {
    Ok(Vault::open(&id)?
        .add_credentials(&request.url, parse(request.credentials)?)
        .map(|()| succeeded())?)
}

/// In clear, with the TOTP secret.
#[utoipa::path(get, path = "/vaults/{vault_id}/credentials", params(Site), responses((status = 200, body = Value)))]
async fn get_credentials(Path(id): Path<String>, Query(site): Query<Site>) -> Reply<Value> {
    let found = Vault::open(&id)?
        .stored_credentials(&site.url)?
        .ok_or_else(|| Failure::unknown("site in the vault"))?;
    Ok(Json(json!({"credentials": parse::<Value>(json!(found))?})))
}

#[utoipa::path(delete, path = "/vaults/{vault_id}/credentials", params(Site), responses((status = 200, body = Value)))]
async fn delete_credentials(Path(id): Path<String>, Query(site): Query<Site>) -> Reply<Value> {
    Ok(Vault::open(&id)?.delete_credentials(&site.url).map(|()| succeeded())?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SetCard {
    /// `card_holder_name`, `card_number`, `card_cvv` and `card_full_expiration`.
    credit_card: Value,
}

#[utoipa::path(post, path = "/vaults/{vault_id}/card", request_body = SetCard, responses((status = 200, body = Value)))]
async fn set_card(Path(id): Path<String>, Json(request): Json<SetCard>) -> Reply<Value> {
    Ok(Vault::open(&id)?.set_card(parse(request.credit_card)?).map(|()| succeeded())?)
}

#[utoipa::path(get, path = "/vaults/{vault_id}/card", responses((status = 200, body = Value)))]
async fn get_card(Path(id): Path<String>) -> Reply<Value> {
    Ok(Json(
        json!({"credit_card": Vault::open(&id)?.card()?.ok_or_else(|| Failure::unknown("card"))?}),
    ))
}

#[utoipa::path(delete, path = "/vaults/{vault_id}/card", responses((status = 200, body = Value)))]
async fn delete_card(Path(id): Path<String>) -> Reply<Value> {
    Ok(Vault::open(&id)?.delete_card().map(|()| succeeded())?)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CreatePersona {
    /// By default a random one. A persona that has this id already is kept.
    persona_id: Option<String>,
    create_vault: Option<bool>,
    create_phone_number: Option<bool>,
}

/// The addresses are empty while the server has no mailbox.
fn described(persona: &Persona) -> Reply<Value> {
    let info = persona.info()?;
    let mut body = json!(info);
    let email = json!(info.email.unwrap_or_default());
    (body["status"], body["created_at"], body["internal_email"], body["email"]) =
        ("active".into(), now().into(), email.clone(), email);
    Ok(Json(body))
}

#[utoipa::path(post, path = "/personas/create", request_body = CreatePersona, responses((status = 200, body = Value)))]
async fn create_persona(Json(request): Json<CreatePersona>) -> Reply<Value> {
    let persona =
        request.persona_id.as_deref().map_or_else(Persona::create, Persona::open_or_create)?;
    if request.create_phone_number == Some(true)
        && let Err(error) = persona.set_number(None)
    {
        // Nobody has the id of one that was made here.
        let _ = request.persona_id.is_none().then(|| persona.delete());
        return Err(error.into());
    }
    if request.create_vault == Some(true) {
        persona.create_vault()?;
    }
    described(&persona)
}

#[utoipa::path(get, path = "/personas/{persona_id}", responses((status = 200, body = Value)))]
async fn get_persona(Path(id): Path<String>) -> Reply<Value> {
    described(&Persona::open(&id)?)
}

#[utoipa::path(delete, path = "/personas/{persona_id}", responses((status = 200, body = Value)))]
async fn delete_persona(Path(id): Path<String>) -> Reply<Value> {
    Ok(Persona::open(&id)?.delete().map(|()| succeeded())?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Messages {
    limit: Option<usize>,
    /// The greatest age: seconds, or as Python writes it, such as `1 day, 0:05:00`.
    timedelta: Option<String>,
    /// `true` or `false`, in any letter case.
    only_unread: Option<String>,
    /// How many seconds to wait for the first. None by default.
    wait: Option<f64>,
}

fn seconds_in(duration: &str) -> Option<f64> {
    let (days, clock) = duration.split_once(", ").unwrap_or(("0", duration));
    let seconds =
        clock.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?;
    Some(days.split(' ').next()?.parse::<f64>().ok()? * 86_400.0 + seconds)
}

impl Messages {
    fn query(self) -> Result<MessageQuery, Failure> {
        let age = self.timedelta.map(|text| {
            seconds_in(&text)
                .ok_or_else(|| Failure::invalid("timedelta is not valid; give seconds"))
        });
        let only_unread = self.only_unread.map(|text| text.eq_ignore_ascii_case("true"));
        parse(
            json!({"limit": self.limit, "timedelta": age.transpose()?, "only_unread": only_unread, "wait": self.wait.unwrap_or_default()}),
        )
    }
}

fn dated(mut messages: Value) -> Json<Value> {
    for message in messages.as_array_mut().into_iter().flatten() {
        let seconds = message["created_at"].as_u64().unwrap_or_default().min(u32::MAX.into());
        message["created_at"] = timestamp(UNIX_EPOCH + Duration::from_secs(seconds)).into();
    }
    Json(messages)
}

#[utoipa::path(get, path = "/personas/{persona_id}/emails", params(Messages), responses((status = 200, body = Vec<Value>)))]
async fn get_emails(Path(id): Path<String>, Query(wanted): Query<Messages>) -> Reply<Value> {
    Ok(dated(json!(Persona::open(&id)?.emails(&wanted.query()?).await?)))
}

#[utoipa::path(get, path = "/personas/{persona_id}/sms", params(Messages), responses((status = 200, body = Vec<Value>)))]
async fn get_sms(Path(id): Path<String>, Query(wanted): Query<Messages>) -> Reply<Value> {
    Ok(dated(json!(Persona::open(&id)?.sms(&wanted.query()?).await?)))
}
