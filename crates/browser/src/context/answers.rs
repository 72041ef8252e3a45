//! Many sites answer 200, and say in the body that they have failed.

use serde_json::Value;

use crate::effect::Answer;

/// How far down a report is sought. GraphQL has it under `data` and the mutation's name.
const MAX_DEPTH: usize = 3;
const FLAGS: [&str; 7] = ["ok", "success", "succeeded", "issuccess", "status", "result", "saved"];
const ERROR_LISTS: [&str; 4] = ["errors", "usererrors", "validationerrors", "fielderrors"];

fn is_set(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => *flag,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Null | Value::Number(_) => false,
    }
}

fn reports_error(body: &Value, depth: usize) -> bool {
    body.as_object().into_iter().flatten().any(|(name, value)| {
        let name = name.to_lowercase().replace('_', "");
        // A record that is sent back may have a status or an error of its own.
        let is_of_the_call =
            depth == 0 && (body.get("id").is_none() || body.get("jsonrpc").is_some());
        let is_failure = *value == false
            || matches!(value.as_str(), Some("error" | "fail" | "failed" | "failure"));
        let is_an_error_code = value.as_i64().is_some_and(|code| !(0..400).contains(&code));
        match name.as_str() {
            "ok" | "success" => *value == false,
            "error" => depth == 0 && is_set(value),
            "code" | "errcode" | "statuscode" => {
                is_of_the_call
                    && is_an_error_code
                    && ["msg", "message", "errmsg"].iter().any(|text| body.get(text).is_some())
            }
            name if ERROR_LISTS.contains(&name) => is_set(value),
            name if FLAGS.contains(&name) && is_of_the_call && is_failure => true,
            _ => depth < MAX_DEPTH && reports_error(value, depth + 1),
        }
    })
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// `errors` are those that the page shows.
pub(crate) fn read(body: &str, errors: &[&str]) -> Answer {
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        // Markup and entities break a sentence up.
        let is_quoted = |error: &&str| {
            words(error).filter(|word| body.contains(word)).count() * 2 > words(error).count()
        };
        return if errors.iter().any(is_quoted) { Answer::Error } else { Answer::Plain };
    };
    let mut results =
        json["data"].as_object().into_iter().flatten().filter(|_| json.get("errors").is_some());
    match reports_error(&json, 0) {
        false => Answer::Plain,
        true if !json["id"].is_null() && json.get("jsonrpc").is_none() => Answer::Mixed,
        true if results.any(|(_, result)| !result.is_null() && !reports_error(result, 1)) => {
            Answer::Mixed
        }
        true => Answer::Error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_told_from_a_record_that_has_such_words() {
        for (body, wanted) in [
            (r#"{"Success": false}"#, Answer::Error),
            (r#"{"status": "error"}"#, Answer::Error),
            (r#"{"code": 40001, "msg": "x"}"#, Answer::Error),
            (r#"{"jsonrpc": "2.0", "id": 1, "error": {"code": -1}}"#, Answer::Error),
            (r#"{"data": {"add": {"id": null, "userErrors": [{}]}}}"#, Answer::Error),
            (r#"{"data": {"add": {"id": 7}}, "errors": [{}]}"#, Answer::Mixed),
            (r#"{"id": 7, "error": "no mail"}"#, Answer::Mixed),
            (r#"{"error": null, "errors": [], "code": 0, "msg": ""}"#, Answer::Plain),
            (r#"{"id": 7, "status": false, "job": {"status": "failed"}}"#, Answer::Plain),
            ("<p class=error>Nom d&eacute;j&agrave; pris ici</p>", Answer::Error),
            ("ok", Answer::Plain),
        ] {
            assert_eq!(read(body, &["Nom déjà pris ici"]), wanted, "{body}");
        }
    }
}
