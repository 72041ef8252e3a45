//! MCP over stdio: one browser session for a coding agent, under the limits on models.

mod schema;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schema::as_tool;
use serde_json::{Map, Value};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::sync::Mutex;
use webtiller::internal::catalog::{self, Changes};
use webtiller::internal::{FrontEnd, Toolbox, prepare_decider};
use webtiller::{Control, Error, ErrorKind, Resources, Result, Session, SessionBuilder, Tools};

const MAX_TEXT_CHARS: usize = 20_000;
const INPUT_BUFFER_BYTES: usize = 8192;
/// The calling agent has its own files and its own model. A script could read a secret back.
const LEFT_OUT: [&str; 7] =
    ["evaluate_js", "extract", "done", "ask_person", "write_file", "replace_file", "read_file"];

struct Browser {
    builder: SessionBuilder,
    resources: Resources,
    flows: PathBuf,
    /// Started by the first call, and again after the browser has died.
    session: Mutex<Option<(Session, Toolbox)>>,
    /// Stopped once the client has gone, which cancels every call.
    client: Control,
}

/// Serves until the client closes stdin, or until `stop`. Flows are kept in the folder, by name.
pub async fn serve(
    builder: SessionBuilder,
    mut resources: Resources,
    flows: PathBuf,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    builder.validate()?;
    resources.tools = LEFT_OUT.into_iter().try_fold(Tools::default(), Tools::without)?;
    let (session, client) = Default::default();
    let browser = Arc::new(Browser { builder, resources, flows, session, client });
    // A client would give up on a first `act` that had to wait for the whole download.
    tokio::spawn(prepare_decider());
    let failed = |error: &dyn std::fmt::Display| {
        Error::new(
            ErrorKind::Protocol,
            format!("MCP failed ({error}); start this command from an MCP client"),
        )
    };
    let serving = async {
        let streams = (input(browser.client.clone()), tokio::io::stdout());
        let service = browser.clone().serve(streams).await.map_err(|error| failed(&error))?;
        service.waiting().await.map(drop).map_err(|error| failed(&error))
    };
    let served = tokio::select! { served = serving => served, () = stop => Ok(()) };
    browser.client.stop();
    if let Some((session, _)) = browser.session.lock().await.take() {
        session.stop().await?;
    }
    served
}

/// Stdin, whose end stops `client`. A read that waits on Tokio's own would hold up the exit.
fn input(client: Control) -> DuplexStream {
    let (reader, mut writer) = tokio::io::duplex(INPUT_BUFFER_BYTES);
    let runtime = tokio::runtime::Handle::current();
    std::thread::spawn(move || {
        let mut bytes = [0; INPUT_BUFFER_BYTES];
        while let Ok(count @ 1..) = std::io::stdin().read(&mut bytes)
            && runtime.block_on(writer.write_all(&bytes[..count])).is_ok()
        {}
        client.stop();
    });
    reader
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
        let tools =
            serde_json::from_value(catalog::offered_to(FrontEnd::Mcp).map(as_tool).collect())
                .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = &*request.name;
        catalog::find(FrontEnd::Mcp, tool).ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool {tool:?}; list the tools"), None)
        })?;
        let cancelled = || {
            let message = "the call was cancelled; observe the page to see how far it got";
            Err(Error::new(ErrorKind::Stopped, message))
        };
        // rmcp only tells of a cancellation. Dropping the call is what ends its input to the page.
        let outcome = tokio::select! {
            biased;
            () = context.ct.cancelled() => cancelled(),
            () = self.client.stopped() => cancelled(),
            outcome = self.call(tool, request.arguments.unwrap_or_default()) => outcome,
        };
        let result = match outcome {
            Ok(content) => CallToolResult::success(vec![content]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}

impl Browser {
    async fn call(&self, tool: &str, mut fields: Map<String, Value>) -> Result<ContentBlock> {
        let invalid = |message: String| Error::new(ErrorKind::InvalidArgument, message);
        let start: Option<usize> = serde_json::from_value(fields.shift_remove("start").into())
            .map_err(|_| invalid("`start` is not valid; give a count of characters".to_owned()))?;
        let mut open = self.session.lock().await;
        let (_, toolbox) = match &mut *open {
            Some(running) => running,
            None => open.insert(self.start().await?),
        };
        let outcome = answer(toolbox, tool, fields, start.unwrap_or_default()).await;
        open.take_if(|_| {
            outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrowserGone)
        });
        outcome
    }

    async fn start(&self) -> Result<(Session, Toolbox)> {
        let session = self.builder.clone().start().await?;
        let mut commands = session.commands();
        commands.flows = Some(self.flows.clone());
        Ok((session, Toolbox::new(commands, FrontEnd::Mcp, self.resources.clone(), ".".into())?))
    }
}

async fn answer(
    toolbox: &Toolbox,
    tool: &str,
    fields: Map<String, Value>,
    start: usize,
) -> Result<ContentBlock> {
    let call = toolbox.read(tool, fields)?;
    let mut result = toolbox.answer(&call).await;
    result.error.map_or(Ok(()), Err)?;
    if let Some(picture) = result.images.pop() {
        return Ok(ContentBlock::image(picture, "image/jpeg"));
    }
    let mut parts = vec![if tool == "observe" { toolbox.given() } else { result.message }];
    parts.extend(result.content);
    // With the page, the agent needs no second call to see what came of it.
    if call.changes == Changes::Page {
        let page = toolbox.answer(&toolbox.read("observe", Map::new())?).await;
        parts
            .extend(page.content.or(page.error.map(|it| format!("The page cannot be read: {it}"))));
    }
    parts.retain(|part| !part.is_empty());
    let (text, end) = (parts.join("\n\n"), start.saturating_add(MAX_TEXT_CHARS));
    let more = text.chars().nth(end).map(|_| format!("\n(there is more: scrape with start={end})"));
    let part: String = text.chars().skip(start).take(MAX_TEXT_CHARS).collect();
    Ok(ContentBlock::text(part + &more.unwrap_or_default()))
}
