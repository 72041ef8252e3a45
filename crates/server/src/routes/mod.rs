//! The documented routes, from which the OpenAPI file is made.

mod agents;
mod decisions;
mod files;
mod page;
mod sessions;
mod stored;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::PartialSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use webtiller::internal::compat::notte;
use webtiller::internal::{FrontEnd, catalog};

use crate::App;
use crate::error::Failure;

type Shared = State<Arc<App>>;
type Routes = OpenApiRouter<Arc<App>>;

fn documented() -> Routes {
    [
        sessions::routes,
        page::routes,
        decisions::routes,
        agents::routes,
        files::routes,
        stored::routes,
    ]
    .into_iter()
    .fold(Routes::new().routes(routes!(health)), |all, more| all.merge(more()))
}

pub(crate) fn router() -> Router<Arc<App>> {
    documented().split_for_parts().0.route("/openapi.json", get(async || Json(openapi())))
}

/// With what all routes share: the key, and the body of a failure.
pub fn openapi() -> Value {
    let mut api = json!(documented().into_openapi());
    api["info"] = json!({"title": "webtiller", "version": env!("CARGO_PKG_VERSION")});
    api["components"]["schemas"]["Failure"] = json!(Failure::schema());
    for (body, command) in decisions::BODIES {
        let fields = catalog::find(FrontEnd::Http, command).map(|it| it.parameters(FrontEnd::Http));
        api["components"]["schemas"][body] = json!(fields);
    }
    let healer =
        json!({"type": "string", "description": "Allows an agent with this model to heal a step."});
    api["components"]["schemas"]["RunFlow"]["properties"]["reasoning_model"] = healer;
    api["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    let failure = json!({"description": "Failure", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}});
    for (path, methods) in api["paths"].as_object_mut().into_iter().flatten() {
        for operation in
            methods.as_object_mut().into_iter().flat_map(|methods| methods.values_mut())
        {
            operation["responses"]["default"] = failure.clone();
            operation["security"] =
                if path == "/health" { json!([]) } else { json!([{"key": []}]) };
            let names =
                path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
            let in_path = names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
            let in_query = operation["parameters"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|each| each["in"] != "path")
                .cloned();
            operation["parameters"] = in_path.chain(in_query).collect();
        }
    }
    api
}

/// Needs no key.
#[utoipa::path(get, path = "/health", responses((status = 200, body = Value)))]
async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// Leaves out the nulls, with which Notte's clients say "as by default".
fn parse<T: DeserializeOwned>(mut json: Value) -> Result<T, Failure> {
    json.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    serde_path_to_error::deserialize(json)
        .map_err(|error| Failure::invalid(format!("the request is not valid: {error}")))
}

fn remove_surplus(
    surplus: &notte::Surplus,
    fields: &mut Map<String, Value>,
) -> Result<(), Failure> {
    let off = [Value::Null, json!(false), json!(0), json!(""), json!([])];
    fields.retain(|name, _| !surplus.passed_over.contains(&name.as_str()));
    for (name, advice) in surplus.refused {
        if fields.shift_remove(*name).is_some_and(|value| !off.contains(&value)) {
            return Err(Failure::invalid(format!("{name} is not supported; {advice}")));
        }
    }
    Ok(())
}

fn parse_without<T: DeserializeOwned>(
    surplus: &notte::Surplus,
    mut fields: Map<String, Value>,
) -> Result<T, Failure> {
    remove_surplus(surplus, &mut fields)?;
    parse(fields.into())
}

fn succeeded() -> Json<Value> {
    Json(json!({"status": "success", "success": true, "message": "Done"}))
}
