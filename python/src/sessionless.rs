//! The methods that need no session.

use std::path::PathBuf;

use serde_json::value::RawValue;
use webtiller::internal::catalog::{CATALOG, offered_to, schema_of};
use webtiller::internal::{FrontEnd, SessionOptions, Setup, name_binary};
use webtiller::{Batch, ChatRequest, CodeSettings, Flow, Job, Notebook, Notifier, Result, Tools};

use crate::agent::{self, AgentSpec};
use crate::arguments::{Arguments, unknown, wire};
use crate::callbacks::Caller;
use crate::models::{DeciderSpec, Model, Writer};

pub async fn call_sessionless(
    method: &str,
    arguments: &Arguments,
    caller: Caller,
) -> Result<Box<RawValue>> {
    let model = || arguments.get::<Model>("model")?.build(&caller);
    let decider = || arguments.get::<DeciderSpec>("decider")?.build(&caller);
    let writer = || arguments.get::<Writer>("writer")?.build(&caller);
    match method {
        "agent.settings" => {
            wire(agent::settings(&arguments.get("settings")?, &arguments.get::<String>("model")?)?)
        }
        "agent.check" => wire(arguments.get::<AgentSpec>("agent")?.build(&caller)?.validate()?),
        "flow.save" => {
            wire(arguments.get::<Flow>("flow")?.save(arguments.get::<PathBuf>("path")?)?)
        }
        "flow.check" => wire(arguments.get::<Flow>("flow").map(drop)?),
        "flow.script" => wire(Flow::load(arguments.get::<PathBuf>("path")?)?.to_python()),
        "code.check" => wire(arguments.get::<AgentSpec>("agent")?.build_code(&caller)?.validate()?),
        "code.settings" => wire(CodeSettings::default()),
        "docs.schemas" => wire(serde_json::json!({
            "commands": *CATALOG,
            "SessionOptions": schema_of::<SessionOptions>(),
            "AgentSettings": schema_of::<webtiller::AgentSettings>(),
            "CodeSettings": schema_of::<CodeSettings>(),
        })),
        "code.export" => {
            let (cells, setup): (Vec<_>, _) = (arguments.get("cells")?, arguments.get("setup")?);
            wire(Notebook::write_ipynb(&cells, &setup, &arguments.get::<PathBuf>("path")?)?)
        }
        "code.script" => {
            wire(arguments.get::<Setup>("setup")?.script(&arguments.get::<Vec<_>>("cells")?))
        }
        "code.limits" => wire(CodeSettings::from_json(&arguments.get("settings")?).map(drop)?),
        "binary.name" => wire(arguments.get("path").map(name_binary)?),
        "tools.is_built_in" => {
            let name: String = arguments.get("name")?;
            let is_a_function =
                offered_to(FrontEnd::Cell).any(|it| it.name_at(FrontEnd::Cell) == name);
            wire(is_a_function || Tools::default().without(&name).is_ok())
        }
        "model.check" => wire(model()?.name()),
        "model.complete" => match arguments.all::<ChatRequest>()? {
            request if request.schema.is_some() => wire(model()?.structured(&request).await?),
            request => wire(model()?.complete(&request).await?),
        },
        "notifier.check" => wire(<dyn Notifier>::from_config(&arguments.get("config")?).map(drop)?),
        "notifier.send" => {
            let notifier = <dyn Notifier>::from_config(&arguments.get("config")?)?;
            wire(notifier.send_message(&arguments.get::<String>("text")?).await?)
        }
        "writer.write" => wire(writer()?.write(&arguments.get("context")?).await?),
        "decider.check" => wire(decider().map(drop)?),
        "decider.choose" => {
            wire(decider()?.choose(&arguments.get("state")?, &arguments.get("questions")?).await?)
        }
        "decider.write" => wire(decider()?.write(&arguments.get("context")?).await?),
        _ => Err(unknown(method)),
    }
}

pub fn batch(arguments: &Arguments, caller: &Caller) -> Result<Batch> {
    let job = Job::from_argument(&arguments.get::<String>("job")?)?;
    let mut batch =
        Batch::new(job, arguments.get::<PathBuf>("input")?, arguments.get::<PathBuf>("output")?)
            .session(arguments.get::<SessionOptions>("session")?.builder()?)
            .concurrency(arguments.get("concurrency")?)
            .dry_run(arguments.get("dry_run")?);
    for (name, value) in arguments.variables()? {
        batch = batch.variable(name, value);
    }
    for status in arguments.get::<Vec<_>>("retry")? {
        batch = batch.retry(status);
    }
    if let Some(rate) = arguments.get("rate")? {
        batch = batch.rows_per_minute(rate);
    }
    if let Some(url) = arguments.get::<Option<String>>("url")? {
        batch = batch.url(url);
    }
    if let Some(model) = arguments.model(caller)? {
        batch = batch.model(model);
    }
    Ok(batch)
}
