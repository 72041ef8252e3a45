//! Runs the cells of an export, with no model, under the rules that held when they were written.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use webtiller_core::text::as_text;

use super::CodeSettings;
use super::cell::{OUT_OF_MEMORY, print, reply};
use super::kernel::{End, Event, Kernel, Reply};
use crate::commands::{Dispatcher, FrontEnd, Toolbox};
use crate::control::Clock;
use crate::{Control, Error, ErrorKind, Resources, Result, Session, workspace};

/// Keeps the variables and the files from one cell to the next.
#[derive(Default)]
pub struct CellRunner {
    kernel: Option<Kernel>,
    folder: Option<PathBuf>,
    /// With what its cells have downloaded.
    available: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
pub struct Ran {
    output: String,
    /// Its traceback.
    error: Option<String>,
}

impl CellRunner {
    /// Fails if the cell cannot begin, or the browser is gone.
    pub async fn run(
        &mut self,
        commands: Dispatcher,
        mut resources: Resources,
        settings: &CodeSettings,
        code: &str,
    ) -> Result<Ran> {
        let folder = self.folder.take().map_or_else(workspace::new_folder, Ok)?;
        self.folder = Some(folder.clone());
        resources.available_file_paths.extend(self.available.iter().cloned());
        let toolbox = Toolbox::new(commands, FrontEnd::Cell, resources, folder)?;
        let mut kernel = match self.kernel.take() {
            Some(kernel) => kernel,
            None => Kernel::start(settings, &toolbox).await?.0,
        };
        let (mut ran, clock) =
            (Ran::default(), Clock::for_cell(&Control::default(), settings.cell_timeout));
        let served = Box::pin(serve(&mut kernel, &toolbox, code, &mut ran.output));
        let end = clock.timed("its code", served).await;
        self.available = toolbox.files().available();
        ran.error = match end {
            Ok(end) => {
                self.kernel = Some(kernel);
                end.error
            }
            Err(error) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Interpreter) => {
                Some(format!("{error}\nThe interpreter was restarted, and its variables are lost."))
            }
            Err(error) => return Err(error),
        };
        let mask = toolbox.session().output_mask();
        ran.error.iter_mut().chain([&mut ran.output]).for_each(|text| mask.apply(text));
        Ok(ran)
    }

    /// A copy of its value, or null if the cells have set no such variable.
    pub async fn variable(&mut self, session: &Session, name: &str) -> Result<Value> {
        let Some(mut kernel) = self.kernel.take() else { return Ok(Value::Null) };
        let mut value = kernel.variable(name).await?;
        self.kernel = Some(kernel);
        session.guard().output_mask().apply(&mut value);
        Ok(value)
    }
}

async fn serve(
    kernel: &mut Kernel,
    toolbox: &Toolbox,
    code: &str,
    output: &mut String,
) -> Result<End> {
    let lost = |cause: &str| Error::new(ErrorKind::Interpreter, cause);
    let (mut is_done, mut is_past_done) = (false, false);
    kernel.send(&json!({"run": code})).await;
    loop {
        match kernel.next().await.map_err(|cause| lost(&cause))? {
            Event::Print(text) => print(output, &text),
            // What follows `if …: await done(…)` is written for the other case.
            Event::Call(name, ..) if is_done && !name.starts_with('_') => {
                is_past_done = true;
                kernel.send(&Reply::Abort("the cell has called `done`".to_owned())).await;
            }
            Event::Call(name, arguments, keywords) => {
                let outcome = toolbox.call_function(&name, arguments, keywords).await;
                if let Some(answer) = outcome.as_ref().ok().filter(|_| name == "done") {
                    is_done = true;
                    print(output, &format!("{}\n", as_text(answer)));
                }
                kernel.send(&reply(toolbox, &name, outcome)?).await;
            }
            Event::End(end) if end.out_of_memory => return Err(lost(OUT_OF_MEMORY)),
            Event::End(end) => {
                return Ok(End { error: end.error.filter(|_| !is_past_done), ..end });
            }
            _ => return Err(lost("the interpreter spoke out of turn")),
        }
    }
}
