//! MCP over stdio: one browser session for a coding agent, under the limits on models.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;
use webtiller::internal::Functions;
use webtiller::{
    Error, ErrorKind, Flow, Resources, Result, ScrapeOptions, Session, SessionBuilder, Tools,
};

const MAX_TEXT_CHARS: usize = 20_000;
/// The calling agent has its own files and its own model. A script could read a secret back.
const LEFT_OUT: [&str; 8] = [
    "evaluate_js",
    "extract",
    "done",
    "ask_person",
    "write_file",
    "replace_file",
    "read_file",
    "screenshot",
];

struct Browser {
    builder: SessionBuilder,
    resources: Resources,
    flows: PathBuf,
    /// Started by the first call, and again after the browser has died.
    session: Mutex<Option<Session>>,
}

/// Serves until the client closes stdin. Flows are kept in the folder, by name.
pub async fn serve(
    builder: SessionBuilder,
    mut resources: Resources,
    flows: PathBuf,
) -> Result<()> {
    builder.validate()?;
    resources.tools = LEFT_OUT.into_iter().try_fold(Tools::default(), Tools::without)?;
    let browser = Arc::new(Browser { builder, resources, flows, session: Mutex::default() });
    let failed = |error: &dyn std::fmt::Display| {
        Error::new(
            ErrorKind::Protocol,
            format!("MCP failed ({error}); start this command from an MCP client"),
        )
    };
    let service =
        browser.clone().serve(rmcp::transport::stdio()).await.map_err(|error| failed(&error))?;
    service.waiting().await.map_err(|error| failed(&error))?;
    match browser.session.lock().await.take() {
        Some(session) => session.stop().await,
        None => Ok(()),
    }
}

impl ServerHandler for Browser {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("webtiller", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("mcp/instructions.txt"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools: Vec<Tool> = serde_json::from_str(include_str!("mcp/tools.json"))
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.call(&request.name, request.arguments.unwrap_or_default()).await {
            Ok(content) => CallToolResult::success(vec![content]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn argument<T: DeserializeOwned>(arguments: &Map<String, Value>, name: &str) -> Result<T> {
    T::deserialize(arguments.get(name).unwrap_or(&Value::Null))
        .map_err(|error| invalid(format!("`{name}` is not valid: {error}")))
}

impl Browser {
    async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<ContentBlock> {
        let mut open = self.session.lock().await;
        let session = match &*open {
            Some(session) => session.clone(),
            None => open.insert(self.builder.clone().start().await?).clone(),
        };
        let functions = Functions::new(&session, self.resources.clone())?;
        let mut forget_if_gone = |error: &Error| {
            open.take_if(|_| error.kind() == ErrorKind::BrowserGone);
        };
        if tool == "screenshot" {
            let picture = functions.picture().await.inspect_err(forget_if_gone)?;
            return Ok(ContentBlock::image(BASE64_STANDARD.encode(picture), "image/jpeg"));
        }
        let outcome = Box::pin(self.answer(tool, &arguments, &session, &functions)).await;
        let outcome = outcome.inspect_err(&mut forget_if_gone);
        let text = functions.hide(
            &outcome
                .map_err(|error| Error::new(error.kind(), functions.hide(&error.to_string())))?,
        );
        let start = argument::<Option<usize>>(&arguments, "start")?.unwrap_or_default();
        let (end, part) =
            (start.saturating_add(MAX_TEXT_CHARS), text.chars().skip(start).take(MAX_TEXT_CHARS));
        let more = text
            .chars()
            .nth(end)
            .map(|_| format!("\n(there is more: scrape with start={end})"))
            .unwrap_or_default();
        Ok(ContentBlock::text(part.collect::<String>() + &more))
    }

    async fn answer(
        &self,
        tool: &str,
        arguments: &Map<String, Value>,
        session: &Session,
        functions: &Functions,
    ) -> Result<String> {
        let variables = || {
            argument::<Option<BTreeMap<String, String>>>(arguments, "variables")
                .map(Option::unwrap_or_default)
        };
        let said = match tool {
            "navigate" => {
                functions
                    .execute(&json!({"type": "goto", "url": argument::<String>(arguments, "url")?}))
                    .await?
            }
            "observe" => functions.given(),
            "act" => functions
                .call("act", vec![argument::<String>(arguments, "instruction")?.into()], Map::new())
                .await?
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            "execute" => functions.execute(&argument(arguments, "action")?).await?,
            "check" => {
                let probability = session.check(argument::<String>(arguments, "question")?).await?;
                return Ok(format!(
                    "{} ({probability:.2})",
                    if probability >= 0.5 { "yes" } else { "no" }
                ));
            }
            "scrape" => {
                let mut options = ScrapeOptions::default();
                options.only_main_content =
                    argument::<Option<bool>>(arguments, "only_main_content")? == Some(true);
                return session.scrape(&options).await;
            }
            "save_flow" => {
                let flow = session.flow_with(0, variables()?)?;
                flow.save(self.flow_path(arguments)?)?;
                session.reset();
                return Ok(format!(
                    "Saved, with the placeholders {:?}. The next flow begins here.",
                    flow.placeholders()
                ));
            }
            "run_flow" => {
                let flow = Flow::load(self.flow_path(arguments)?)?;
                let result = functions.run_flow(&flow).variables(variables()?).await?;
                if let Some(error) = result.error {
                    let safety = match result.uncertain {
                        true => "Some of the flow may have taken effect.",
                        false => "Nothing took effect, so the flow is safe to run again.",
                    };
                    return Err(Error::new(error.kind(), format!("{error}. {safety}")));
                }
                let repairs = result
                    .healed
                    .iter()
                    .map(|repair| format!("\nHealed step {}: {}", repair.step, repair.change));
                ["Replayed".to_owned()]
                    .into_iter()
                    .chain(result.evidence.iter().map(|evidence| format!(": {evidence}")))
                    .chain(repairs)
                    .chain(result.data.iter().map(|data| format!("\n{data}")))
                    .collect()
            }
            other => return Err(invalid(format!("there is no tool {other:?}; list the tools"))),
        };
        // With the page, the agent needs no second call to see what came of it.
        let page = session
            .observe()
            .await
            .map(|page| format!("URL: {}\nTitle: {}\n{}", page.url, page.title, page.text));
        Ok(format!(
            "{}\n\n{}",
            said.trim_end(),
            page.unwrap_or_else(|error| format!("The page cannot be read: {error}"))
        ))
    }

    fn flow_path(&self, arguments: &Map<String, Value>) -> Result<PathBuf> {
        let name: String = argument(arguments, "name")?;
        if !(1..=100).contains(&name.len())
            || !name.chars().all(|each| each.is_alphanumeric() || "-_".contains(each))
        {
            return Err(invalid(
                "a flow's name has up to 100 bytes of letters, digits, - and _; give such a name"
                    .to_owned(),
            ));
        }
        Ok(self.flows.join(format!("{name}.json")))
    }
}
