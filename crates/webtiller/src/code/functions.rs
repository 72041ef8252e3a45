//! The functions that a cell can call. `functions.txt` has their signatures.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::session::{ELEMENT_TIMEOUT, on_page};
use crate::text::nearest;
use crate::text::pattern;
use crate::tools::{Call, Toolbox};
use crate::{Error, Resources, Result, Session, Status, Supervisor, ToolResult};

const MAX_ACT_STEPS: usize = 20;
const MAX_FOUND_ELEMENTS: usize = 50_000;
const MAX_FOUND_CHARS: usize = 1_000_000;

/// A function that is no tool, and the tools without which it is not offered.
const OWN: [(&str, &[&str]); 9] = [
    ("find_elements", &["find_elements"]),
    ("observe", &[]),
    ("read_table", &["find_elements"]),
    ("get_selector_from_index", &[]),
    ("act", &["click", "fill"]),
    ("check", &[]),
    ("extract", &["extract"]),
    ("read_csv", &["read_file"]),
    ("write_csv", &["write_file"]),
];

static ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[LBIOFM]\d+$"));
static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\(?\s*(async\s*)?(function\b|\([\w\s,{}]*\)\s*=>|\w+\s*=>)"));

/// What a cell's call comes to.
pub(super) enum Invocation {
    Tool(Call),
    /// One of [`OWN`], or of the file functions that start with `_`.
    Own(Call),
}

/// The functions of a cell, for code that runs without a model.
pub struct Functions(Toolbox);

impl Functions {
    pub fn new(session: &Session, mut resources: Resources) -> Result<Self> {
        let model =
            resources.extraction_model.take().unwrap_or(Arc::new(crate::chat::ConfiguredOnUse));
        Toolbox::new(session, resources, model, ".".into()).map(Self)
    }

    /// Python that defines them, given `_host`.
    pub fn prelude(&self) -> String {
        self.0.prelude()
    }

    /// One tool's call in JSON, under the limits on models. A page action joins the trajectory.
    pub async fn execute(&self, action: &Value) -> Result<String> {
        let result = self.0.run(&self.0.tools.read(action)?).await;
        let step = result.execution.clone().map(crate::Step::Execute);
        self.0.session.0.trajectory.lock().extend(step);
        let said = [result.message.as_str()].into_iter().chain(result.content.as_deref());
        result
            .error
            .clone()
            .map_or_else(|| Ok(self.0.mask().text(&said.collect::<Vec<_>>().join("\n"))), Err)
    }

    /// A replay that is held to the limits on models.
    pub fn run_flow<'a>(&'a self, flow: &'a crate::Flow) -> crate::Replay<'a> {
        self.0.session.run_flow(flow).variables(self.0.variables.clone()).for_a_model(&self.0)
    }

    /// The viewport as a model may see it, with the ids drawn on it.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        self.0.picture().await
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.mask().text(text)
    }

    /// The date, and the placeholders that have values.
    pub fn given(&self) -> String {
        crate::agent::prompt::given(&self.0)
    }

    pub async fn call(
        &self,
        name: &str,
        arguments: Vec<Value>,
        keywords: Map<String, Value>,
    ) -> Result<Value> {
        let result = match self.0.invocation(name, arguments, keywords)? {
            Invocation::Tool(call) => self.0.run(&call).await,
            Invocation::Own(call) => {
                self.0.run_own(&call, &crate::agent::control::Unattended).await?
            }
        };
        result.error.clone().map_or(Ok(value_of(&result)), Err)
    }
}

pub(super) fn value_of(result: &ToolResult) -> Value {
    result.value.clone().unwrap_or_else(|| result.answer().into())
}

fn name_in(signature: &str) -> &str {
    signature.split('(').next().unwrap_or_default()
}

fn parameters_in(signature: &str) -> Vec<&str> {
    let list = signature.split(['(', ')']).nth(1).unwrap_or_default();
    list.split(", ")
        .filter_map(|each| each.split('=').next().filter(|name| !name.is_empty()))
        .collect()
}

/// `check` asks a question here, so its tool goes by another name.
fn tool_for(function: &str) -> &str {
    if function == "set_checked" { "check" } else { function }
}

impl Toolbox {
    /// A line for each function on offer.
    pub(super) fn signatures(&self) -> Vec<String> {
        let is_offered = |line: &&str| match OWN.iter().find(|(name, _)| *name == name_in(line)) {
            _ if self.tools.own().any(|tool| tool.name == name_in(line)) => false,
            Some((_, needed)) => needed.iter().all(|tool| self.tools.has_built_in(tool)),
            None => self.tools.has_built_in(tool_for(name_in(line))),
        };
        let own = self.tools.own().map(|tool| {
            let names = tool.parameters["properties"].as_object().into_iter().flatten();
            let names: Vec<_> = names.map(|(name, _)| name.as_str()).collect();
            format!(
                "{}({}): {} Its parameters: {}",
                tool.name,
                names.join(", "),
                tool.description,
                tool.parameters
            )
        });
        include_str!("functions.txt")
            .lines()
            .filter(is_offered)
            .map(str::to_owned)
            .chain(own)
            .collect()
    }

    pub(super) fn prelude(&self) -> String {
        let define = |line: &String| format!("{0} = _function(\"{0}\")\n", name_in(line));
        include_str!("prelude.py").to_owned()
            + &self.signatures().iter().map(define).collect::<String>()
    }

    pub(super) fn invocation(
        &self,
        name: &str,
        arguments: Vec<Value>,
        mut fields: Map<String, Value>,
    ) -> Result<Invocation> {
        let own =
            |arguments| Invocation::Own(Call { trusted: false, ..Call::trusted(name, arguments) });
        if name.starts_with('_') {
            return Ok(own(arguments.into()));
        }
        let signatures = self.signatures();
        let signature = signatures.iter().find(|line| name_in(line) == name);
        let signature =
            signature.ok_or_else(|| Error::invalid(format!("there is no function {name} here")))?;
        let parameters = parameters_in(signature);
        let misused = |cause: String| {
            Error::invalid(format!("{cause}; call {name}({})", parameters.join(", ")))
        };
        if arguments.len() > parameters.len() {
            return Err(misused("there are too many arguments".to_owned()));
        }
        for (parameter, value) in parameters.iter().zip(arguments) {
            if fields.insert((*parameter).to_owned(), value).is_some() {
                return Err(misused(format!("{parameter} is given twice")));
            }
        }
        if self.tools.own().any(|tool| tool.name == name) {
            return self.tools.call(name, fields).map(Invocation::Tool);
        }
        fields.retain(|_, value| !value.is_null());
        let is_own = OWN.iter().any(|(own, _)| *own == name);
        // A tool checks its own keywords, and has more of them than the signature shows.
        if let Some(unknown) =
            fields.keys().find(|field| is_own && !parameters.contains(&field.as_str()))
        {
            let meant = nearest(unknown, parameters.iter().copied()).unwrap_or("nothing");
            return Err(misused(format!("{unknown} is not a parameter, but {meant} is")));
        }
        if is_own {
            return Ok(own(fields.into()));
        }
        adapt(name, &mut fields);
        self.tools.call(tool_for(name), fields).map(Invocation::Tool)
    }

    pub(super) async fn run_own(
        &self,
        call: &Call,
        supervisor: &dyn Supervisor,
    ) -> Result<ToolResult> {
        let session = &self.session;
        let value = match call.name.as_str() {
            "observe" => {
                let page = session.observe().await?;
                let elements = page.elements.iter().map(|each| {
                    json!({"id": each.id, "role": each.role, "name": each.name, "context": each.context, "value": each.value, "checked": each.checked})
                });
                json!({"url": page.url, "title": page.title, "text": page.text, "elements": elements.collect::<Value>()})
            }
            "read_table" => {
                let selector = call.arguments["selector"].as_str().unwrap_or("table");
                self.vet_selector(selector).await?;
                let rows =
                    on_page!(session, "read_table", ELEMENT_TIMEOUT, |page| page.table(selector))?;
                crate::table::as_records(rows).into()
            }
            "get_selector_from_index" if !ID.is_match(call.text("index")) => {
                call.text("index").into()
            }
            "get_selector_from_index" => {
                on_page!(session, "observe", ELEMENT_TIMEOUT, |page| page
                    .selector_for(call.text("index")))?
                .into()
            }
            "act" => return self.act(call.text("instruction"), supervisor).await,
            "check" => (session.check(call.text("question")).await? >= 0.5).into(),
            "extract" => return self.extract(call).await,
            "find_elements" => return self.all_elements(call).await,
            "_sleep" => {
                let seconds = call.arguments[0].as_f64().unwrap_or_default();
                tokio::time::sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default()).await;
                Value::Null
            }
            _ => return self.run_file_function(call),
        };
        Ok(ToolResult::default().with_value(value))
    }

    /// Code cannot see that data was cut short, so it gets all of it or an error.
    async fn all_elements(&self, call: &Call) -> Result<ToolResult> {
        let (selector, wanted) = (call.text("selector"), call.get::<usize>("max_results")?);
        self.vet_selector(selector).await?;
        let names: Vec<String> = call.get("attributes")?.unwrap_or_default();
        let (limit, with_text) =
            (wanted.unwrap_or(usize::MAX), call.get("include_text")?.unwrap_or(true));
        let (count, found) = on_page!(self.session, "find_elements", ELEMENT_TIMEOUT, |page| page
            .list_matches(
                selector,
                &names,
                limit.min(MAX_FOUND_ELEMENTS),
                with_text,
                MAX_FOUND_CHARS
            ))?;
        if found.len() < count.min(limit) {
            return Err(Error::invalid(format!(
                "{count} elements match, and at most {MAX_FOUND_ELEMENTS} are listed; narrow the selector"
            )));
        }
        Ok(ToolResult::from(format!("Found {count}")).with_value(found.into()))
    }

    async fn act(&self, instruction: &str, supervisor: &dyn Supervisor) -> Result<ToolResult> {
        let act = self.session.act(instruction).variables(self.variables.clone());
        let steps = act.for_a_model(supervisor).until_done(MAX_ACT_STEPS).await?;
        steps.last().and_then(|step| step.error.clone()).map_or(Ok(()), Err)?;
        let executed = steps.iter().filter(|step| step.status != Status::Done || steps.len() == 1);
        steps
            .iter()
            .flat_map(|step| &step.execution)
            .for_each(|done| self.files.admit(&done.downloads));
        Ok(executed.map(|step| step.message.as_str()).collect::<Vec<_>>().join("; ").into())
    }
}

/// Turns a function's arguments into its tool's.
fn adapt(function: &str, fields: &mut Map<String, Value>) {
    // Code is written before the pages that it will meet have ids.
    for (given, selector) in [("index", "selector"), ("target_id", "target_selector")]
        .into_iter()
        .filter(|_| function != "dropdown_options")
    {
        if fields.get(given).and_then(Value::as_str).is_some_and(|text| !ID.is_match(text)) {
            fields.shift_remove(given).map(|text| fields.insert(selector.to_owned(), text));
        }
    }
    match function {
        "wait" => drop(fields.entry("seconds").or_insert(3.into())),
        "evaluate" => {
            let code = fields.get("code").and_then(Value::as_str).map(str::to_owned);
            if let Some((code, variables)) = code.zip(fields.shift_remove("variables")) {
                fields.insert("code".to_owned(), with_params(&code, &variables).into());
            }
        }
        _ => {}
    }
}

fn with_params(code: &str, variables: &Value) -> String {
    let params = format!("const params = JSON.parse({});", Value::from(variables.to_string()));
    let code = code.trim().trim_end_matches(';');
    if FUNCTION.is_match(code) {
        format!(
            "{{ {params} (value => typeof value === 'function' ? value(params) : value)(\n{code}\n) }}"
        )
    } else {
        format!("{{ {params}\n{code}\n}}")
    }
}
