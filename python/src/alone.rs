//! The methods that need no session.

use std::path::PathBuf;

use serde_json::value::RawValue;
use webtiller::internal::SessionOptions;
use webtiller::{Batch, ChatRequest, CodeSettings, Flow, Job, Notebook, Notifier, Result};

use crate::agent::{self, AgentSpec};
use crate::arguments::{Arguments, unknown, wire};
use crate::callbacks::Caller;
use crate::models::{DeciderSpec, Model, Writer};

pub async fn call_alone(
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
        "flow.script" => wire(Flow::load(arguments.get::<PathBuf>("path")?)?.to_python()),
        "code.check" => wire(arguments.get::<AgentSpec>("agent")?.build_code(&caller)?.validate()?),
        "code.settings" => wire(CodeSettings::default()),
        "code.export" => {
            let (cells, setup): (Vec<_>, _) = (arguments.get("cells")?, arguments.get("setup")?);
            wire(Notebook::write_ipynb(&cells, &setup, &arguments.get::<PathBuf>("path")?)?)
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
        "decider.evidence" => {
            let (instruction, page) = (arguments.get("instruction")?, arguments.get("page")?);
            wire(webtiller::EmbeddedDecider::new().evidence(instruction, page).await?)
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
            .concurrency(arguments.get("concurrency")?);
    batch = arguments.variables()?.fold(batch, |batch, (name, value)| batch.variable(name, value));
    batch = arguments.get::<Option<f64>>("rate")?.into_iter().fold(batch, Batch::rows_per_minute);
    batch = arguments.get::<Option<String>>("url")?.into_iter().fold(batch, Batch::url);
    batch = arguments.get::<Vec<_>>("retry")?.into_iter().fold(batch, Batch::retry);
    let model = arguments.model(caller)?;
    Ok(model.into_iter().fold(batch, Batch::model))
}
