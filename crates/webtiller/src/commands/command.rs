//! Every command. To add one, add a variant here and an arm in `dispatch.rs`.
//!
//! The first paragraph of each comment is what a model is told, and the whole is in
//! `docs/reference/commands.md`. `catalog.rs` explains the `extend` attributes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use webtiller_core::placeholder::Variables;

use crate::{
    Action, Cookie, ElementQuery, Observation, PdfOptions, RequestQuery, Route, ScrapeOptions,
    ScreenshotOptions, Text,
};

#[derive(Clone, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Command {
    /// Runs one action, such as {"type":"click","id":"B1"}.
    #[schemars(extend("to" = "local http mcp"))]
    Execute {
        #[serde(deserialize_with = "action")]
        #[schemars(with = "BTreeMap<String, Value>")]
        action: Action,
        #[serde(default, deserialize_with = "variables")]
        #[schemars(extend("to" = "local http"))]
        variables: Variables,
    },
    /// Reads the viewport: its url, title, text, and elements with id, role, name, context and value.
    #[schemars(extend("to" = "local http mcp cell", "changes" = "nothing"))]
    Observe {
        #[serde(default)]
        #[schemars(extend("to" = "local http"))]
        screenshot: bool,
    },
    /// Carries out plain steps, such as: type Ada in Name and press Save. It fails rather than guess.
    #[schemars(extend("to" = "local http mcp cell", "needs" = "click fill"))]
    Act(Box<ActRequest>),
    /// Answers a plain question of yes or no about the page, such as: Does the page say "Saved"?
    #[schemars(extend("to" = "local http mcp cell", "changes" = "nothing"))]
    Check { question: String },
    /// Waits until a tester's assertion holds, such as: the "Name" field should be "Ada". Otherwise it fails.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Expect {
        claim: String,
        #[serde(default, deserialize_with = "variables")]
        variables: Variables,
    },
    /// Picks the option that answers a question about the page.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Choose { question: String, options: Options },
    /// Finds the one element on the whole page that fits a flow's description of one.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Locate {
        #[schemars(with = "BTreeMap<String, Value>")]
        query: Box<ElementQuery>,
        #[serde(default, deserialize_with = "variables")]
        variables: Variables,
    },
    /// Gives the whole page as Markdown.
    ///
    /// With `instructions` or a `schema`, a language model takes that data from it instead.
    #[schemars(extend("to" = "local http mcp", "changes" = "nothing"))]
    Scrape {
        #[serde(flatten)]
        options: ScrapeOptions,
        #[schemars(extend("to" = "local http"))]
        instructions: Option<String>,
        #[schemars(extend("to" = "local http"))]
        schema: Option<Value>,
    },
    /// Has a model answer a query from the whole page. Slow: for pages too long to read.
    #[schemars(extend("to" = "agent cell", "shows" = "extract_links", "changes" = "nothing"))]
    Extract(ExtractRequest),
    /// Lists all options of a select.
    #[schemars(extend("to" = "local http agent cell", "changes" = "nothing"))]
    DropdownOptions { id: String },
    /// Scrolls to a text.
    #[schemars(extend("to" = "local http agent"))]
    FindText { text: String },
    /// Lists the passages anywhere in the page that have a text.
    #[schemars(extend("to" = "local http agent cell", "shows" = "regex", "changes" = "nothing"))]
    SearchPage(SearchPage),
    /// Lists what a CSS selector matches in the whole page: tag, text and the named attributes.
    #[schemars(extend("to" = "local http agent cell", "shows" = "attributes", "changes" = "nothing"))]
    FindElements(FindElements),
    /// Gives the first matching table's rows, as dicts by its headers.
    #[schemars(extend("to" = "local http cell", "needs" = "find_elements", "changes" = "nothing"))]
    ReadTable { selector: Option<String> },
    /// Gives a table or repeated cards as dicts by column, with links. all_pages follows the paging.
    ///
    /// A `description` picks among several lists. With an `output`, it writes CSV, xlsx or JSON
    /// Lines there instead, and gives the number of rows.
    #[schemars(extend("to" = "local http mcp agent cell", "shows" = "description all_pages", "changes" = "nothing"))]
    Rows {
        description: Option<String>,
        #[serde(default)]
        all_pages: bool,
        #[schemars(extend("to" = "local"))]
        output: Option<PathBuf>,
    },
    /// Lists the console's messages and uncaught errors.
    #[schemars(extend("to" = "local http mcp agent cell", "changes" = "nothing"))]
    Console {
        /// Only errors.
        #[serde(default)]
        errors: bool,
    },
    /// Lists requests with their status. A number gives that one's bodies.
    #[schemars(extend("to" = "local http mcp agent cell", "shows" = "failed number", "changes" = "nothing"))]
    Requests(RequestQuery),
    /// Gives the requests with their bodies as an HTTP Archive, or writes that to a `path`.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Har {
        #[serde(flatten)]
        query: RequestQuery,
        #[schemars(extend("to" = "local"))]
        path: Option<PathBuf>,
    },
    /// Answers the requests whose address has a pattern. With no status or body, it blocks them.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Route(Route),
    /// Removes the routes with that pattern, or else all.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Unroute { pattern: Option<String> },
    /// Gives a CSS selector for an id.
    #[schemars(extend("to" = "local http cell", "changes" = "nothing"))]
    GetSelector { id: String },
    /// Gives a JavaScript expression's value. Unlike the action, it neither settles nor is recorded.
    #[schemars(extend("to" = "local http"))]
    EvaluateJs { code: String },
    /// Searches the web. Engines: duckduckgo, google, bing.
    #[schemars(extend("to" = "agent", "shows" = "engine", "ends_step" = true))]
    Search { query: String, engine: Option<String> },
    /// Closes that tab, or the current one.
    #[schemars(extend("to" = "local http agent cell", "shows" = "tab_index", "ends_step" = true))]
    CloseTab { tab_index: Option<i64> },
    /// Shows you the page, or saves its picture.
    #[schemars(extend("to" = "mcp agent", "shows" = "file_name", "changes" = "nothing"))]
    Screenshot {
        #[schemars(extend("to" = "agent"))]
        file_name: Option<String>,
    },
    /// Gives a picture of the viewport or the page, in base64.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Picture(ScreenshotOptions),
    /// Gives the page as it would print, in base64.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    Pdf(PdfOptions),
    /// Prints the page to a file.
    #[schemars(extend("to" = "agent cell", "shows" = "file_name"))]
    SaveAsPdf {
        file_name: Option<String>,
        #[serde(flatten)]
        options: PdfOptions,
    },
    /// Gives every cookie of the session.
    #[schemars(extend("to" = "local http", "changes" = "nothing"))]
    GetCookies {},
    /// Adds cookies from a list, or from a JSON file of one.
    #[schemars(extend("to" = "local http"))]
    SetCookies {
        #[schemars(with = "Option<Vec<Value>>")]
        cookies: Option<Vec<Cookie>>,
        #[schemars(extend("to" = "local"))]
        cookie_file: Option<PathBuf>,
    },
    /// Saves cookies, local storage and IndexedDB.
    #[schemars(extend("to" = "local", "changes" = "files"))]
    SaveStorageState { path: PathBuf },
    /// Saves the steps so far as a flow. `variables` names typed values that a replay can replace.
    #[schemars(extend("to" = "local http mcp", "changes" = "files"))]
    SaveFlow {
        #[schemars(extend("to" = "mcp", "needed" = true))]
        name: Option<String>,
        #[schemars(extend("to" = "local"))]
        path: Option<PathBuf>,
        /// The offset in the trajectory to begin at.
        #[serde(default)]
        #[schemars(extend("to" = "local http"))]
        since: usize,
        #[serde(default, deserialize_with = "variables")]
        variables: Variables,
    },
    /// Repeats a flow, and heals it if the site has changed.
    #[schemars(extend("to" = "local http mcp"))]
    RunFlow(RunFlow),
    /// Writes a text file in your folder.
    #[schemars(extend("to" = "agent", "shows" = "append", "changes" = "files"))]
    WriteFile(WriteFile),
    /// Replaces text in a file.
    #[schemars(extend("to" = "agent", "changes" = "files"))]
    ReplaceFile { file_name: String, old_str: String, new_str: String },
    /// Reads the text of a text, PDF or Word file.
    #[schemars(extend("to" = "agent cell", "shows" = "start_from_char", "changes" = "nothing"))]
    ReadFile { file_name: String, start_from_char: Option<usize> },
    /// Gives rows as dicts, whatever the separator, without a title or empty rows.
    #[schemars(extend("to" = "cell", "needs" = "read_file", "changes" = "nothing"))]
    ReadCsv { file_name: String },
    /// Takes dicts, or lists whose first is the header. A cell that would be a formula gets a '
    /// before it, which read_csv drops.
    #[schemars(extend("to" = "cell", "needs" = "write_file", "changes" = "files"))]
    WriteCsv { file_name: String, rows: Value },
    /// Asks the user for what only they know or can do.
    #[schemars(extend("to" = "agent cell", "ends_step" = true))]
    AskPerson { question: String },
    /// Ends the run. It must be the step's only action.
    #[schemars(extend("to" = "agent cell", "changes" = "nothing"))]
    Done {
        success: bool,
        #[schemars(with = "String")]
        answer: Value,
        #[serde(default)]
        files_to_display: Vec<String>,
    },
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ActRequest {
    pub instruction: String,
    #[serde(default, deserialize_with = "variables")]
    #[schemars(extend("to" = "local http"))]
    pub variables: Variables,
    #[serde(default)]
    #[schemars(extend("to" = "local http"))]
    pub dry_run: bool,
    #[schemars(extend("to" = "local http"))]
    pub min_confidence: Option<f64>,
    /// With this it takes steps until the instruction is carried out, and without it one.
    #[schemars(extend("to" = "local http"))]
    pub max_steps: Option<usize>,
    #[schemars(with = "Option<Value>", extend("to" = "local"))]
    pub observation: Option<Observation>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a list of options, or a dict of options and their descriptions")]
pub enum Options {
    Labels(Vec<String>),
    Described(IndexMap<String, Option<String>>),
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ExtractRequest {
    pub query: String,
    pub schema: Option<Value>,
    #[serde(default)]
    pub extract_links: bool,
    #[serde(default)]
    pub extract_images: bool,
    pub already_collected: Option<Vec<String>>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct SearchPage {
    pub pattern: String,
    #[serde(default)]
    pub regex: bool,
    #[serde(default)]
    pub case_sensitive: bool,
    pub context_chars: Option<usize>,
    pub css_scope: Option<String>,
    pub max_results: Option<usize>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct FindElements {
    pub selector: String,
    pub attributes: Option<Vec<String>>,
    pub max_results: Option<usize>,
    pub include_text: Option<bool>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RunFlow {
    #[schemars(extend("to" = "mcp", "needed" = true))]
    pub name: Option<String>,
    #[schemars(extend("to" = "local"))]
    pub path: Option<PathBuf>,
    #[schemars(extend("to" = "local http", "needed" = true))]
    pub flow: Option<Value>,
    #[serde(default)]
    #[schemars(extend("to" = "local http"))]
    pub accept_dialogs: bool,
    #[serde(default, deserialize_with = "variables")]
    pub variables: Variables,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct WriteFile {
    pub file_name: String,
    pub content: String,
    #[serde(default)]
    pub append: bool,
    pub trailing_newline: Option<bool>,
    #[serde(default)]
    pub leading_newline: bool,
}

impl From<Action> for Command {
    fn from(action: Action) -> Self {
        Self::Execute { action, variables: Variables::new() }
    }
}

fn action<'de, D: Deserializer<'de>>(input: D) -> Result<Action, D::Error> {
    Action::from_json(Value::deserialize(input)?).map_err(serde::de::Error::custom)
}

/// A value may be a number.
fn variables<'de, D: Deserializer<'de>>(input: D) -> Result<Variables, D::Error> {
    let given = BTreeMap::<String, Text>::deserialize(input)?;
    Ok(given.into_iter().map(|(name, value)| (name, value.template)).collect())
}
