//! Translates each request of `session.py` into a call of the library.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use webtiller::{
    Act, Action, Batch, ChatRequest, CodeSettings, Control, Cookie, Decider, ElementQuery, Error,
    ErrorKind, Extract, Flow, Functions, Job, Notebook, Notifier, Observation, Replay, Result,
    ScreenshotOptions, Session, SessionBuilder, Text,
};
use webtiller_server::Viewer;

use crate::agent::{self, AgentSpec, NotifierSpec, ResourcesSpec};
use crate::callbacks::Caller;
use crate::models::{DeciderSpec, Model, Writer};
use crate::stored;

static VIEWER: tokio::sync::OnceCell<Viewer> = tokio::sync::OnceCell::const_new();

/// A session's settings, and the session once it has been started.
#[derive(Default)]
pub struct Slot {
    builder: Mutex<SessionBuilder>,
    /// Kept after `stop`, for its trajectory.
    session: Mutex<Option<Session>>,
    running: tokio::sync::Mutex<bool>,
    /// Of the runs on this session, by an id of Python's. A run can be steered before it begins.
    controls: Mutex<HashMap<String, Control>>,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    arguments: Arguments,
}

#[derive(Deserialize)]
pub struct Arguments(Value);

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

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

pub fn parse<T: DeserializeOwned>(json: &Value) -> Result<T> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| invalid(format!("an argument is not valid: {error}")))
}

pub fn wire(value: impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(&value)
        .map_err(|error| invalid(format!("the result is not JSON: {error}")))
}

impl Arguments {
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_path_to_error::deserialize(&self.0[name]).map_err(|error| {
            let inner = error
                .path()
                .iter()
                .next_back()
                .map(ToString::to_string)
                .filter(|_| name == "agent");
            invalid(format!(
                "`{}` is not valid: {}",
                inner.as_deref().unwrap_or(name),
                error.inner()
            ))
        })
    }

    pub fn all<T: DeserializeOwned>(&self) -> Result<T> {
        parse(&self.0)
    }

    fn variables(&self) -> Result<impl Iterator<Item = (String, String)>> {
        Ok(self
            .get::<BTreeMap<String, Text>>("variables")?
            .into_iter()
            .map(|(name, value)| (name, value.as_str().to_owned())))
    }

    fn decider(&self, caller: Caller) -> Result<Option<Arc<dyn Decider>>> {
        self.get::<Option<DeciderSpec>>("decider")?
            .map(|decider| decider.build(&caller))
            .transpose()
    }

    fn act<'a>(&self, session: &'a Session, caller: Caller) -> Result<Act<'a>> {
        let mut act = session.act(self.get::<String>("instruction")?).variables(self.variables()?);
        act = self.get::<Option<bool>>("dry_run")?.into_iter().fold(act, Act::dry_run);
        act = self.get::<Option<f64>>("min_confidence")?.into_iter().fold(act, Act::min_confidence);
        act =
            self.get::<Option<Observation>>("observation")?.into_iter().fold(act, Act::observation);
        Ok(self.decider(caller)?.into_iter().fold(act, Act::decider))
    }
}

impl Slot {
    pub async fn call(&self, request: &str, caller: Caller) -> Result<Box<RawValue>> {
        let Request { method, arguments } = serde_json::from_str(request).map_err(|error| {
            invalid(format!(
                "an argument nests too deeply, or holds half of a surrogate pair ({error})"
            ))
        })?;
        let session = self.session.lock().clone();
        match (method.as_str(), session) {
            ("configure", _) => {
                *self.builder.lock() =
                    arguments.all::<webtiller::internal::SessionOptions>()?.builder()?;
                wire(())
            }
            (method, _) if method.starts_with("vault.") => stored::call_vault(method, &arguments),
            (method, _) if method.starts_with("persona.") => {
                stored::call_persona(method, &arguments).await
            }
            (method, _) if method.contains('.') => call_alone(method, &arguments, caller).await,
            ("usage", session) => {
                let with_cost = arguments.get("with_cost")?;
                wire(session.map(|session| session.usage(with_cost)).unwrap_or_default())
            }
            ("start", _) => wire(self.start().await?),
            ("stop", session) => {
                let id: String = arguments.get("id")?;
                VIEWER.get().inspect(|viewer| viewer.forget(&id));
                wire(self.stop(session).await?)
            }
            ("trajectory", session) => {
                wire(session.map(|session| session.trajectory()).unwrap_or_default())
            }
            ("reset", session) => wire(session.inspect(Session::reset).map(drop)),
            ("offset", session) => wire(session.map_or(0, |session| session.offset())),
            ("show", Some(session)) => {
                let viewer = VIEWER.get_or_try_init(Viewer::start).await?;
                wire(viewer.show(&arguments.get::<String>("id")?, &session))
            }
            ("steer", _) => wire(self.steer(&arguments)?),
            ("run_agent", Some(session)) => {
                let agent = arguments.get::<AgentSpec>("agent")?.build(&caller)?;
                let mut run = agent.control(self.control(&arguments)?).run(&session).await?;
                // Python has had each of them already.
                run.steps.clear();
                wire(run)
            }
            ("run_code_agent", Some(session)) => {
                let agent = arguments.get::<AgentSpec>("agent")?.build_code(&caller)?;
                let mut notebook = agent.control(self.control(&arguments)?).run(&session).await?;
                notebook.run.steps.clear();
                wire(notebook)
            }
            (method, Some(session)) => call_session(&session, method, &arguments, caller).await,
            (_, None) => Err(Error::new(
                ErrorKind::SessionClosed,
                "the session has not been started; use it in `with`, or call start()",
            )),
        }
    }

    fn control(&self, arguments: &Arguments) -> Result<Control> {
        Ok(self.controls.lock().entry(arguments.get("run")?).or_default().clone())
    }

    fn steer(&self, arguments: &Arguments) -> Result<()> {
        match arguments.get::<String>("command")?.as_str() {
            "pause" => self.control(arguments)?.pause(),
            "resume" => self.control(arguments)?.resume(),
            "stop" => self.control(arguments)?.stop(),
            _ => drop(self.controls.lock().remove(&arguments.get::<String>("run")?)),
        }
        Ok(())
    }

    async fn start(&self) -> Result<()> {
        let mut running = self.running.lock().await;
        if !*running {
            let builder = self.builder.lock().clone();
            let session = builder.start().await?;
            (*self.session.lock(), *running) = (Some(session), true);
        }
        Ok(())
    }

    async fn stop(&self, session: Option<Session>) -> Result<()> {
        *self.running.lock().await = false;
        match session {
            Some(session) => session.stop().await,
            None => Ok(()),
        }
    }
}

async fn call_session(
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
            wire(
                arguments
                    .decider(caller)?
                    .into_iter()
                    .fold(ask, |ask, decider| ask.decider(decider))
                    .await?,
            )
        }
        "check" => {
            let ask = session.check(arguments.get::<String>("question")?);
            wire(
                arguments
                    .decider(caller)?
                    .into_iter()
                    .fold(ask, |ask, decider| ask.decider(decider))
                    .await?,
            )
        }
        "save_flow" => {
            let flow =
                session.flow_with(arguments.get("since")?, arguments.variables()?.collect())?;
            wire(flow.save(arguments.get::<PathBuf>("path")?)?)
        }
        "run_flow" => {
            let flow = Flow::load(arguments.get::<PathBuf>("path")?)?;
            let replay = session.run_flow(&flow).variables(arguments.variables()?);
            let model = arguments
                .get::<Option<Model>>("model")?
                .map(|model| model.build(&caller))
                .transpose()?;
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
            let model = arguments
                .get::<Option<Model>>("model")?
                .map(|model| model.build(&caller))
                .transpose()?;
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

/// The methods of models, writers, deciders and notifiers, which need no session.
async fn call_alone(method: &str, arguments: &Arguments, caller: Caller) -> Result<Box<RawValue>> {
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
        "batch.run" => {
            let job = Job::from_argument(&arguments.get::<String>("job")?)?;
            let mut batch = Batch::new(
                job,
                arguments.get::<PathBuf>("input")?,
                arguments.get::<PathBuf>("output")?,
            )
            .session(arguments.get::<webtiller::internal::SessionOptions>("session")?.builder()?)
            .concurrency(arguments.get("concurrency")?);
            batch = arguments
                .variables()?
                .fold(batch, |batch, (name, value)| batch.variable(name, value));
            batch = arguments
                .get::<Option<f64>>("rate")?
                .into_iter()
                .fold(batch, Batch::rows_per_minute);
            batch = arguments.get::<Option<String>>("url")?.into_iter().fold(batch, Batch::url);
            batch = arguments.get::<Vec<_>>("retry")?.into_iter().fold(batch, Batch::retry);
            let model = arguments
                .get::<Option<Model>>("model")?
                .map(|model| model.build(&caller))
                .transpose()?;
            wire(model.into_iter().fold(batch, Batch::model).run().await?)
        }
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

pub fn unknown(method: &str) -> Error {
    invalid(format!("{method} is not a method of this build; reinstall webtiller"))
}
