//! The methods of a session that has been started.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use webtiller::internal::Functions;
use webtiller::{
    Action, Ask, Cookie, ElementQuery, Extract, Flow, Observation, Replay, Result,
    ScreenshotOptions, Session,
};

use crate::agent::{NotifierSpec, ResourcesSpec};
use crate::arguments::{Arguments, invalid, unknown, wire};
use crate::callbacks::Caller;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a list of options, or a dict of options and their descriptions")]
enum Choices {
    Labels(Vec<String>),
    Described(IndexMap<String, Option<String>>),
}

#[derive(Serialize)]
struct Observed {
    #[serde(flatten)]
    page: Observation,
    screenshot: Option<String>,
}

pub async fn call_session(
    session: &Session,
    method: &str,
    arguments: &Arguments,
    caller: Caller,
) -> Result<Box<RawValue>> {
    match method {
        "observe" => {
            let page = session.observe().await?;
            let picture = if arguments.get("screenshot")? {
                Some(session.screenshot(ScreenshotOptions::default()).await?)
            } else {
                None
            };
            wire(Observed { page, screenshot: picture.map(|bytes| BASE64_STANDARD.encode(bytes)) })
        }
        "execute" => {
            let action =
                Action::from_json(arguments.get("action")?)?.with_variables(arguments.variables()?);
            wire(session.try_execute(action).await)
        }
        "act" => wire(arguments.act(session, caller)?.attempt().await?),
        "act_until_done" => {
            wire(arguments.act(session, caller)?.until_done(arguments.get("max_steps")?).await?)
        }
        "choose" => {
            let options = match arguments.get("options")? {
                Choices::Labels(labels) => labels.into_iter().map(|label| (label, None)).collect(),
                Choices::Described(described) => described,
            };
            let mut ask = session.choose(arguments.get::<String>("question")?, options.keys());
            for (option, description) in options {
                ask = description
                    .into_iter()
                    .fold(ask, |ask, description| ask.describe(&option, description));
            }
            wire(arguments.decider(caller)?.into_iter().fold(ask, Ask::decider).await?)
        }
        "check" => {
            let ask = session.check(arguments.get::<String>("question")?);
            wire(arguments.decider(caller)?.into_iter().fold(ask, Ask::decider).await?)
        }
        "save_flow" => {
            let flow =
                session.flow_with(arguments.get("since")?, arguments.variables()?.collect())?;
            wire(flow.save(arguments.get::<PathBuf>("path")?)?)
        }
        "run_flow" => {
            let flow = match arguments.get::<Value>("path")? {
                Value::String(path) => Flow::load(path)?,
                given => Flow::from_json(&given.to_string())?,
            };
            let replay = session.run_flow(&flow).variables(arguments.variables()?);
            let model = arguments.model(&caller)?;
            let replay = arguments.decider(caller)?.into_iter().fold(replay, Replay::decider);
            wire(model.into_iter().fold(replay, Replay::model).await?)
        }
        "locate" => {
            let query =
                arguments.get::<ElementQuery>("query")?.filled(&arguments.variables()?.collect());
            wire(session.locate(&query).await?)
        }
        "cell_function" => {
            let functions = Functions::new(
                session,
                arguments.get::<ResourcesSpec>("resources")?.build(&caller)?,
            )?;
            match arguments.get::<Option<(String, _, _)>>("call")? {
                Some((name, positional, keywords)) => {
                    wire(functions.call(&name, positional, keywords).await?)
                }
                None => wire(functions.prelude()),
            }
        }
        "evaluate_js" => wire(session.evaluate_js(&arguments.get::<String>("code")?).await?),
        "scrape" => wire(session.scrape(&arguments.all()?).await?),
        "extract" => {
            let mut extract =
                session.extract(arguments.get::<String>("instructions")?).options(arguments.all()?);
            extract = arguments
                .get::<Option<Value>>("schema")?
                .into_iter()
                .fold(extract, Extract::schema);
            let model = arguments.model(&caller)?;
            wire(model.into_iter().fold(extract, Extract::model).await?)
        }
        "notify" => {
            let notifier = arguments.all::<NotifierSpec>()?.build(&caller)?;
            let (task, answer): (String, String) =
                (arguments.get("task")?, arguments.get("answer")?);
            wire(session.notify(&*notifier, &task, arguments.get("success")?, &answer).await.err())
        }
        "screenshot" => wire(BASE64_STANDARD.encode(session.screenshot(arguments.all()?).await?)),
        "pdf" => wire(BASE64_STANDARD.encode(session.pdf(&arguments.all()?).await?)),
        "get_cookies" => wire(session.cookies().await?),
        "set_cookies" => match (
            arguments.get::<Option<Vec<Cookie>>>("cookies")?,
            arguments.get::<Option<PathBuf>>("cookie_file")?,
        ) {
            (Some(cookies), None) => wire(session.set_cookies(&cookies).await?),
            (None, Some(path)) => wire(session.load_storage_state(path).await?),
            _ => Err(invalid("give either cookies or cookie_file".to_owned())),
        },
        "save_storage_state" => {
            wire(session.save_storage_state(arguments.get::<PathBuf>("path")?).await?)
        }
        _ => Err(unknown(method)),
    }
}
