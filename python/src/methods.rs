//! Routes each request of the Python package, and holds the session that it is for.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use webtiller::internal::SessionOptions;
use webtiller::{Control, Error, ErrorKind, Result, Session, SessionBuilder};
use webtiller_server::Viewer;

use crate::agent::AgentSpec;
use crate::alone::{self, call_alone};
use crate::arguments::{Arguments, invalid, wire};
use crate::callbacks::Caller;
use crate::on_session::call_session;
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
                *self.builder.lock() = arguments.all::<SessionOptions>()?.builder()?;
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
            ("run_batch", _) => wire(
                alone::batch(&arguments, &caller)?.control(self.control(&arguments)?).run().await?,
            ),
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
