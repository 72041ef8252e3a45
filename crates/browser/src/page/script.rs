//! The caller's own JavaScript, in the page's world.

use serde_json::{Value, json};

use super::Page;
use crate::protocol::{Channel, Text};
use crate::{Error, ErrorKind, Result};

const MAX_RESULT_BYTES: usize = 16 << 20;
const GROUP: &str = "webtiller-script";

impl Page<'_> {
    /// The JSON value of an expression, or of a function's or a body's result.
    pub async fn evaluate(&self, code: &str) -> Result<Value> {
        self.main_world().await?;
        let tab = self.channel()?;
        let typed = self.read_entries().await?;
        let value = evaluate(&tab, code).await;
        self.accept_edits(&typed).await?;
        tab.tell("Runtime.releaseObjectGroup", json!({"objectGroup": GROUP}));
        let message = match value {
            Ok(value) if value.to_string().len() > MAX_RESULT_BYTES => {
                "its result is over 16 MiB; return less"
            }
            Err(error) if error.kind == ErrorKind::Protocol => &format!(
                "its result is not JSON, or nests over 120 levels; return plain data ({error})"
            ),
            Err(error) if error.document_gone => {
                "the page navigated before it had a result; do not wait in a script that navigates"
            }
            other => return other,
        };
        Err(Error::new(ErrorKind::Script, message))
    }

    /// Whether V8 can tell that the code changes nothing, and so leaves nothing behind.
    pub async fn only_reads(&self, code: &str) -> Result<bool> {
        self.main_world().await?;
        let (tab, body) = (self.channel()?, format!("(() => {{\n{code}\n}})()"));
        // Braces keep a declaration from counting as a change of the global scope.
        for expression in [format!("{{\n{code}\n}}"), body] {
            let trial = json!({"expression": expression, "throwOnSideEffect": true, "timeout": 1000, "objectGroup": GROUP});
            let Ok(reply) = tab.call("Runtime.evaluate", trial).await else { break };
            if !is_a_body(&reply) {
                // A function would still be called, and a promise awaited.
                let result = &reply["result"];
                let runs_on = result["type"] == "function" || result["subtype"] == "promise";
                return Ok(thrown(&reply).is_none() && !runs_on);
            }
        }
        Ok(false)
    }

    /// Holds all that the open documents request to the domain policy, for as long as they last.
    ///
    /// A script can have the page make a request for it, so there is no telling whose one is.
    pub async fn confine_requests(&self) -> Result<()> {
        let options = &self.tabs().options;
        if !options.domains.restricts() {
            return Ok(());
        }
        self.pause_all(|state| state.is_scripted = true).await?;
        // A socket is never paused, and a page that is being left is no longer watched.
        let policy = options.domains.content_security_policy();
        for world in self.all_worlds().await? {
            world.call::<()>("restrict", json!([policy])).await?;
        }
        Ok(())
    }

    pub async fn evaluate_and_settle(&self, code: &str) -> Result<Value> {
        self.main_world().await?;
        let watch = self.begin();
        let value = self.evaluate(code).await?;
        self.settle(watch).await?;
        Ok(value)
    }
}

async fn evaluate(tab: &Channel, code: &str) -> Result<Value> {
    // The console's mode allows `await` at the top level, and declaring a name again.
    let run = |expression: &str| {
        tab.call("Runtime.evaluate", json!({"expression": expression, "replMode": true, "awaitPromise": true, "userGesture": true, "objectGroup": GROUP}))
    };
    let mut reply = run(code).await?;
    if is_a_body(&reply) {
        reply = run(&format!("(async () => {{\n{code}\n}})()")).await?;
    }
    if thrown(&reply).is_none() && reply["result"].get("objectId").is_some() {
        // Code that is a function is called, as in Playwright. Code that only ends in one is not.
        let bare = |text: &str| {
            text.trim_matches(|each: char| each.is_whitespace() || "();".contains(each)).to_owned()
        };
        let result = &reply["result"];
        let is_the_code = bare(result.text("description")) == bare(code);
        let function = match (result.text("type"), result.text("subtype")) {
            ("function", _) if is_the_code => "function () { return this() }",
            ("function", _) => "function () {}",
            (_, "date") => "function () { return this.toJSON() }",
            _ => "function () { return this }",
        };
        let call = json!({"objectId": reply["result"]["objectId"], "functionDeclaration": function, "awaitPromise": true, "returnByValue": true, "userGesture": true});
        reply = tab.call("Runtime.callFunctionOn", call).await?;
    }
    if let Some(error) = thrown(&reply) {
        return Err(Error::new(ErrorKind::Script, format!("it threw {error}; correct the script")));
    }
    // `-0` and big integers have a spelling in JSON; NaN and the infinities become null.
    let unusual = reply["result"].text("unserializableValue").trim_end_matches('n').parse().ok();
    Ok(unusual.unwrap_or_else(|| reply["result"]["value"].take()))
}

/// Whether the code failed for its `return`, and so is a function's body.
fn is_a_body(reply: &Value) -> bool {
    thrown(reply).is_some_and(|error| error.starts_with("SyntaxError: Illegal return"))
}

fn thrown(reply: &Value) -> Option<String> {
    let exception = &reply.get("exceptionDetails")?["exception"];
    let text = exception["description"].as_str().map(str::to_owned);
    let text = text.unwrap_or_else(|| exception["value"].to_string());
    Some(text.split("\n    at ").next().unwrap_or_default().chars().take(1000).collect())
}
