//! The console and the requests, as lines for a model and as values for code.

use std::path::PathBuf;

use serde_json::{Value, json};
use webtiller_core::sys::replace_file;
use webtiller_core::text::{clipped, counted};

use super::Dispatcher;
use super::har::har_of;
use crate::{Error, Exchange, Level, RequestQuery, Result, ToolResult};

/// The words have only so much. The value has all.
const MAX_LINES: usize = 50;
const MAX_BODY_CHARS: usize = 2000;

impl Dispatcher {
    pub(super) fn console(&self, errors: bool) -> ToolResult {
        let mut messages = self.session.console();
        messages.retain(|it| !errors || it.level >= Level::Error);
        let lines = messages.iter().map(|it| clipped(&it.to_string(), 500)).collect();
        report("message", lines).with_value(json!(messages))
    }

    pub(super) async fn requests(&self, query: RequestQuery) -> Result<ToolResult> {
        let exchanges = self.session.requests(&query).await?;
        let lines = exchanges.iter().map(described).collect();
        Ok(report("request", lines).with_value(json!(exchanges)))
    }

    /// The archive, or the number of its entries if it goes to a file.
    pub(super) async fn har(
        &self,
        mut query: RequestQuery,
        path: Option<PathBuf>,
    ) -> Result<Value> {
        query.bodies = true;
        let exchanges = self.session.requests(&query).await?;
        let Some(path) = path else { return Ok(har_of(&exchanges)) };
        replace_file(&path, format!("{:#}\n", har_of(&exchanges)).as_bytes())
            .map_err(|error| Error::file(&path, "written", error))?;
        Ok(exchanges.len().into())
    }
}

fn described(it: &Exchange) -> String {
    let time = it.timing.ended.or(it.timing.answered).map(|time| format!(" {time:.0} ms"));
    let bodies =
        [("sent", &it.request_body), ("received", &it.response_body)].map(|(label, body)| {
            body.as_ref()
                .map(|body| format!("\n{label}: {}", clipped(&gist_of(body), MAX_BODY_CHARS)))
        });
    format!("{it}{}{}", time.unwrap_or_default(), String::from_iter(bodies.into_iter().flatten()))
}

/// An error page has its news after a screenful of styles.
fn gist_of(body: &str) -> String {
    let is_a_page = body
        .trim_start()
        .get(..5)
        .is_some_and(|it| ["<!doc", "<html"].contains(&&*it.to_lowercase()));
    if !is_a_page {
        return body.to_owned();
    }
    let markup =
        webtiller_core::text::pattern(r"(?is)<style.*?</style>|<script.*?</script>|<[^>]*>");
    webtiller_core::text::one_line(&markup.replace_all(body, " "))
}

fn report(noun: &str, mut lines: Vec<String>) -> ToolResult {
    let count = counted(lines.len(), noun);
    if lines.len() > MAX_LINES {
        let note = format!("The last {MAX_LINES} of {count}:");
        lines.splice(..lines.len() - MAX_LINES, [note]);
    }
    let text = if lines.is_empty() { count.clone() } else { lines.join("\n") };
    ToolResult::read(format!("Found {count}"), text)
}
