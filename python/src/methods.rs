//! Routes each request of the Python package, and holds the session that it is for.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use webtiller::internal::{CellRunner, FrontEnd, Progress, SessionOptions, Toolbox};
use webtiller::{CodeSettings, Control, Error, ErrorKind, Result, Session, SessionBuilder};
use webtiller_server::Viewer;

use crate::agent::{AgentSpec, NotifierSpec, PythonSupervisor, ResourcesSpec};
use crate::arguments::{Arguments, invalid, unknown, wire};
use crate::callbacks::Caller;
use crate::logging::LISTENER;
use crate::sessionless::{self, call_sessionless};
use crate::stored;

static VIEWER: tokio::sync::OnceCell<Viewer> = tokio::sync::OnceCell::const_new();

/// A session's settings, and the session once it has been started.
#[derive(Default)]
pub struct SessionHandle {
    builder: Mutex<SessionBuilder>,
    /// Kept after `stop`, for its trajectory.
    session: Mutex<Option<Session>>,
    running: tokio::sync::Mutex<bool>,
    /// Of the runs on this session, by an id of Python's. A run can be steered before it begins.
    controls: Mutex<HashMap<String, Control>>,
    /// Likewise by id. Their interpreters end with the session.
    cell_runners: Mutex<HashMap<String, Arc<tokio::sync::Mutex<CellRunner>>>>,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    arguments: Arguments,
    verbose: bool,
}

impl SessionHandle {
    pub async fn call(&self, request: &str, caller: Caller) -> Result<Box<RawValue>> {
        let Request { method, arguments, verbose } =
            serde_json::from_str(request).map_err(|error| {
                invalid(format!(
                    "an argument nests too deeply, or holds half of a surrogate pair ({error})"
                ))
            })?;
        LISTENER.scope((caller.clone(), verbose), self.route(&method, arguments, caller)).await
    }

    async fn route(
        &self,
        method: &str,
        mut arguments: Arguments,
        caller: Caller,
    ) -> Result<Box<RawValue>> {
        let session = self.session.lock().clone();
        match (method, session) {
            ("command", Some(session)) => {
                let mut commands = session.commands();
                if arguments.get::<Option<bool>>("asks")? == Some(true) {
                    let hooks = vec!["when_unsure".to_owned()];
                    commands.supervisor =
                        Arc::new(PythonSupervisor { caller: caller.clone(), hooks });
                }
                (commands.model, commands.decider) =
                    (arguments.model(&caller)?, arguments.decider(caller)?);
                let (name, raises): (String, bool) =
                    (arguments.get("name")?, arguments.get("raises")?);
                let output = commands.call(&name, arguments.take_fields()).await?;
                output.error().filter(|_| raises).cloned().map_or_else(|| wire(&output), Err)
            }
            ("configure", _) => {
                *self.builder.lock() = arguments.all::<SessionOptions>()?.builder()?;
                wire(())
            }
            (method, _) if method.starts_with("vault.") => stored::call_vault(method, &arguments),
            (method, _) if method.starts_with("persona.") => {
                stored::call_persona(method, &arguments).await
            }
            (method, _) if method.contains('.') => {
                call_sessionless(method, &arguments, caller).await
            }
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
            ("run_batch", _) => wire(
                sessionless::batch(&arguments, &caller)?
                    .control(self.control(&arguments)?)
                    .run()
                    .await?,
            ),
            ("steer", _) => wire(self.steer(&arguments)?),
            ("run_agent", Some(session)) => {
                let agent = arguments.get::<AgentSpec>("agent")?.build(&caller)?;
                let offset = session.offset();
                let mut run = agent.control(self.control(&arguments)?).run(&session).await?;
                // Python has had each of them already.
                run.steps.clear();
                let mut outcome = json!(run);
                match session.flow(offset) {
                    Ok(flow) => outcome["flow"] = json!(flow.with_task(run.task)),
                    Err(error) => outcome["no_flow"] = error.to_string().into(),
                }
                wire(outcome)
            }
            ("rerun", Some(session)) => rerun(&session, arguments, &caller).await,
            ("run_cell", Some(session)) => {
                let resources = arguments.get::<ResourcesSpec>("resources")?.build(&caller)?;
                let settings = CodeSettings::from_json(&arguments.get("settings")?)?;
                let (runner, code) =
                    (self.cell_runner(&arguments)?, arguments.get::<String>("code")?);
                let mut runner = runner.lock().await;
                wire(runner.run(session.commands(), resources, &settings, &code).await?)
            }
            ("cell_variable", Some(session)) => {
                let (runner, name) =
                    (self.cell_runner(&arguments)?, arguments.get::<String>("name")?);
                let value = runner.lock().await.variable(&session, &name).await;
                wire(value?)
            }
            ("run_code_agent", Some(session)) => {
                let agent = arguments.get::<AgentSpec>("agent")?.build_code(&caller)?;
                let mut notebook = agent.control(self.control(&arguments)?).run(&session).await?;
                notebook.run.steps.clear();
                wire(notebook)
            }
            ("cell_function", Some(session)) => {
                let resources = arguments.get::<ResourcesSpec>("resources")?.build(&caller)?;
                let toolbox =
                    Toolbox::new(session.commands(), FrontEnd::Cell, resources, ".".into())?;
                match arguments.get::<Option<(String, _, _)>>("call")? {
                    Some((name, given, named)) => {
                        wire(toolbox.call_function(&name, given, named).await?)
                    }
                    None => wire(toolbox.prelude()),
                }
            }
            ("notify", Some(session)) => {
                let notifier = arguments.all::<NotifierSpec>()?.build(&caller)?;
                let (task, answer): (String, String) =
                    (arguments.get("task")?, arguments.get("answer")?);
                wire(
                    session
                        .notify(&*notifier, &task, arguments.get("success")?, &answer)
                        .await
                        .err(),
                )
            }
            (method, Some(_)) => Err(unknown(method)),
            (_, None) => Err(Error::new(
                ErrorKind::SessionClosed,
                "the session has not been started; use it in `with`, or call start()",
            )),
        }
    }

    fn control(&self, arguments: &Arguments) -> Result<Control> {
        Ok(self.controls.lock().entry(arguments.get("run")?).or_default().clone())
    }

    fn cell_runner(&self, arguments: &Arguments) -> Result<Arc<tokio::sync::Mutex<CellRunner>>> {
        Ok(self.cell_runners.lock().entry(arguments.get("runner")?).or_default().clone())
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
        self.cell_runners.lock().clear();
        match session {
            Some(session) => session.stop().await,
            None => Ok(()),
        }
    }
}

/// Runs a flow with an agent's secrets and variables, and also says in words what steps it took.
async fn rerun(
    session: &Session,
    mut arguments: Arguments,
    caller: &Caller,
) -> Result<Box<RawValue>> {
    let resources = arguments.get::<ResourcesSpec>("resources")?.build(caller)?;
    let (mut commands, steps) = (session.commands(), Arc::new(Mutex::new(Vec::new())));
    (commands.variables, commands.model) = (resources.variables.clone(), arguments.model(caller)?);
    // The session has the secrets for as long as this lasts.
    let _secrets = Toolbox::new(session.commands(), FrontEnd::Agent, resources, ".".into())?;
    let taken = steps.clone();
    commands.progress = Arc::new(move |progress| {
        if let Progress::Replaying(_, step) = progress {
            taken.lock().push(step.to_owned());
        }
    });
    let result = commands.call("run_flow", arguments.take_fields()).await?;
    let steps = steps.lock().clone();
    wire((result, steps))
}
