//! The commands as Python functions, for a cell. Those that browser-use has go by its signatures.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::{Map, Value, json};
use webtiller_core::compat::browser_use::{CELL_FUNCTIONS, ID_PARAMETER, names_for};
use webtiller_core::text::{pattern, python_literal};

use super::catalog::{self, Entry};
use super::reading::is_an_id;
use super::{Call, FrontEnd, Toolbox};
use crate::{Error, ErrorKind, Result, table};

static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\(?\s*(async\s*)?(function\b|\([\w\s,{}]*\)\s*=>|\w+\s*=>)"));

struct Function {
    name: String,
    /// Each as `name` or `name=default`.
    parameters: Vec<String>,
    description: String,
}

impl Function {
    fn of(entry: &Entry) -> Self {
        let is_theirs = |name: &str| *names_for(name).first().unwrap_or(&name) == entry.name;
        if let Some((name, parameters, note)) = CELL_FUNCTIONS.iter().find(|it| is_theirs(it.0)) {
            let parameters = parameters.split(", ").map(str::to_owned).collect();
            let description = if note.is_empty() { entry.summary() } else { (*note).to_owned() };
            return Self { name: (*name).to_owned(), parameters, description };
        }
        let schema = entry.parameters(FrontEnd::Cell);
        let required = schema["required"].as_array().map_or(0, Vec::len);
        let fields = schema["properties"].as_object().into_iter().flatten().enumerate();
        let parameters = fields.map(|(at, (name, field))| {
            let name = if name == "id" { ID_PARAMETER } else { name };
            if at < required {
                name.to_owned()
            } else {
                format!("{name}={}", python_literal(&field["default"]))
            }
        });
        let name = entry.name_at(FrontEnd::Cell).to_owned();
        Self { name, parameters: parameters.collect(), description: entry.summary() }
    }
}

impl Toolbox {
    fn functions(&self) -> impl Iterator<Item = Function> {
        let built_in = catalog::offered_to(FrontEnd::Cell).filter(|entry| self.tools.allow(entry));
        let is_replaced = |function: &Function| self.tools.own().any(|it| it.name == function.name);
        let own = self.tools.own().map(|tool| {
            let fields = tool.parameters["properties"].as_object().into_iter().flatten();
            Function {
                name: tool.name.clone(),
                parameters: fields.map(|(name, _)| name.clone()).collect(),
                description: format!("{} Its parameters: {}", tool.description, tool.parameters),
            }
        });
        built_in.map(Function::of).filter(move |function| !is_replaced(function)).chain(own)
    }

    /// A line for each function on offer.
    pub(crate) fn signatures(&self) -> String {
        let line = |it: Function| {
            format!("- {}({}): {}\n", it.name, it.parameters.join(", "), it.description)
        };
        self.functions().map(line).collect()
    }

    /// Python that defines them, given `_host`.
    pub fn prelude(&self) -> String {
        let define = |function: Function| format!("{0} = _function(\"{0}\")\n", function.name);
        include_str!("prelude.py").to_owned() + &self.functions().map(define).collect::<String>()
    }

    pub(crate) fn function_call(
        &self,
        name: &str,
        arguments: Vec<Value>,
        mut fields: Map<String, Value>,
    ) -> Result<Call> {
        let function = self.functions().find(|function| function.name == name);
        let function =
            function.ok_or_else(|| Error::invalid(format!("there is no function {name} here")))?;
        let parameters: Vec<_> =
            function.parameters.iter().filter_map(|it| it.split('=').next()).collect();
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
        if self.tools.own().all(|tool| tool.name != name) {
            adapt(name, &mut fields);
        }
        self.tools.call(FrontEnd::Cell, name, fields)
    }

    /// For an exported notebook, which runs its cells with no model.
    pub async fn call_function(
        &self,
        name: &str,
        arguments: Vec<Value>,
        keywords: Map<String, Value>,
    ) -> Result<Value> {
        if name.starts_with('_') {
            return self.serve_interpreter(name, &arguments).await;
        }
        let result = self.run(&self.function_call(name, arguments, keywords)?).await;
        result.error.clone().map_or(Ok(result.into_value()), Err)
    }

    /// What stands in for the operating system under a cell's `open`, `csv` and `sleep`.
    pub(crate) async fn serve_interpreter(&self, name: &str, arguments: &[Value]) -> Result<Value> {
        let text = |index: usize| arguments.get(index).and_then(Value::as_str).unwrap_or_default();
        let tool = if name == "_write_file" { "write_file" } else { "read_file" };
        if name.ends_with("_file") && !self.tools.has_built_in(tool) {
            let message = format!("the user has turned {tool} off; do without files");
            return Err(Error::new(ErrorKind::File, message));
        }
        Ok(match name {
            "_sleep" => {
                let seconds = arguments.first().and_then(Value::as_f64).unwrap_or_default();
                tokio::time::sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default()).await;
                Value::Null
            }
            "_parse_csv" => {
                let separator = text(1).bytes().next().unwrap_or(b',');
                json!(table::unescaped(table::split(text(0), separator)))
            }
            "_is_formula" => table::is_formula(text(0)).into(),
            "_list_files" => self.files().listing().into(),
            "_has_file" => self.files().readable(text(0)).is_ok().into(),
            "_find_file" => self.files().readable(text(0)).map(|_| Value::Null)?,
            "_read_file" => self.dispatcher.any_file_text(text(0)).await?.into(),
            "_write_file" => {
                self.dispatcher.write_text(
                    text(0),
                    text(1),
                    arguments.get(2) == Some(&true.into()),
                )?;
                text(1).chars().count().into()
            }
            other => return Err(Error::invalid(format!("there is no function {other} here"))),
        })
    }
}

/// Turns a function's arguments into its command's.
fn adapt(function: &str, fields: &mut Map<String, Value>) {
    let is_an_action =
        catalog::find(FrontEnd::Cell, names_for(function).first().unwrap_or(&function))
            .is_some_and(|entry| entry.is_action);
    for (given, selector) in [(ID_PARAMETER, "selector"), ("target_id", "target_selector")] {
        if is_an_action && fields.get(given).and_then(Value::as_str).is_some_and(|it| !is_an_id(it))
        {
            fields.shift_remove(given).map(|text| fields.insert(selector.to_owned(), text));
        }
    }
    if function == "evaluate"
        && let Some(variables) = fields.shift_remove("variables").filter(|given| !given.is_null())
        && let Some(Value::String(code)) = fields.get_mut("code")
    {
        *code = with_params(code, &variables);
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
