use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::CommandFactory;
use serde_json::{Value, json};
use webtiller::internal::{
    self as library, ActRequest, Dispatcher, Observed, Options, Progress, as_text,
};
use webtiller::{
    Action, Chat, Choice, Error, ErrorKind, ExecutionResult, Result, ScrapeOptions, Session,
    Status, ToolResult,
};

use crate::BAD_USAGE;
use crate::arguments::{Act, Arguments, Command, Page, address};
use crate::fields::{action_by_id, fields_of};
use crate::output::Output;
use crate::shell::summary;
use crate::terminal::Terminal;

/// Returns the exit status.
pub async fn run(command: Command, output: Output) -> Result<u8> {
    if matches!(command, Command::Act(_) | Command::Check { .. } | Command::Choose { .. }) {
        // A missing key is reported before a browser starts.
        let decider = <dyn webtiller::Decider>::from_environment()?;
        if library::remote_part(&*decider).is_some() {
            output.progress(&library::introduction(&*decider));
        }
    }
    match &command {
        Command::Act(arguments) => {
            on_page(&arguments.page, async |session| act(session, arguments, output).await).await
        }
        Command::Observe { page } => {
            let print = |Observed { page, .. }| output.result(&page, &page.text);
            run_one(page, None, library::Command::Observe { screenshot: false }, print).await
        }
        Command::Check { page, question } => {
            let print = |yes: f64| {
                let answer = if yes >= 0.5 { "yes" } else { "no" };
                output.result(&json!({"probability": yes}), &format!("{answer} {yes:.2}"))
            };
            run_one(page, None, library::Command::Check { question: question.clone() }, print).await
        }
        Command::Choose { page, question, options } => {
            let (question, options) = (question.clone(), Options::Labels(options.clone()));
            let print = |choice: Choice| output.result(&choice, &choice.choice);
            run_one(page, None, library::Command::Choose { question, options }, print).await
        }
        Command::Scrape { page, selector, only_main_content, instructions, model } => {
            let mut options = ScrapeOptions::default();
            (options.selector, options.only_main_content) = (selector.clone(), *only_main_content);
            let model = instructions
                .as_ref()
                .map(|_| model.as_ref().map_or_else(Chat::configured, Chat::new));
            let print = |data: Value| match instructions {
                Some(_) => output.result(&json!({"data": data}), &format!("{data:#}")),
                None => output.result(&json!({"markdown": data}), &as_text(&data)),
            };
            let scrape = library::Command::Scrape {
                options,
                instructions: instructions.clone(),
                schema: None,
            };
            run_one(page, model.transpose()?, scrape, print).await
        }
        Command::Rows { page, description, all_pages, output: file } => {
            let print = |rows: Value| match rows.as_array() {
                Some(all) if output.json => all.iter().for_each(|row| output.result(row, "")),
                Some(_) => {
                    output.result(&rows, library::csv_of(&rows).unwrap_or_default().trim_end())
                }
                None => output.result(&json!({"rows": rows}), &format!("Rows written: {rows}")),
            };
            let (description, all_pages) = (description.clone(), *all_pages);
            let rows = library::Command::Rows { description, all_pages, output: file.clone() };
            run_one(page, None, rows, print).await
        }
        Command::Named { page, name, fields, variables } => {
            on_page(page, async |session| {
                let mut commands = session.commands();
                commands.variables.extend(variables.clone());
                call(&commands, name, fields_of(name, fields)?, output).await
            })
            .await
        }
        Command::Open(arguments) => arguments.run(output).await,
        Command::Inspection(inspection) => inspection.run(output).await,
        Command::Host { name } => crate::shell::host::serve(name).await.map(|()| 0),
        Command::Login(arguments) => arguments.run(output).await.map(|()| 0),
        Command::Skill => {
            let skill = include_str!("shell/SKILL.md");
            output.result(&json!({"skill": skill}), skill.trim_end());
            Ok(0)
        }
        Command::Run(arguments) => arguments.run(output).await,
        Command::Record(arguments) => arguments.run(output).await.map(|()| 0),
        Command::Test(arguments) => arguments.run(output).await,
        Command::Replay(arguments) => arguments.run(output).await,
        Command::Serve(arguments) => arguments.run(output).await.map(|()| 0),
        Command::Mcp(arguments) => arguments.run().await.map(|()| 0),
        Command::Batch(arguments) => arguments.run(output).await,
        Command::Worker(arguments) => arguments.run(output).await.map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "webtiller", &mut script);
            let script = String::from_utf8_lossy(&script);
            output.result(&json!({"script": script}), &script);
            Ok(0)
        }
        Command::Code(arguments) => arguments.run(output).await,
        // `main` or the session's host has served it.
        Command::Sandbox { .. } | Command::Close | Command::View => Ok(BAD_USAGE),
        Command::Vault(arguments) => arguments.run(output).map(|()| 0),
        Command::Persona(arguments) => arguments.run(output).await.map(|()| 0),
        Command::Doctor => {
            let findings = webtiller::doctor().await;
            for finding in &findings {
                output.result(
                    finding,
                    &format!(
                        "{:<4} {:<8} {}",
                        if finding.ok { "ok" } else { "FAIL" },
                        finding.subject,
                        finding.detail
                    ),
                );
            }
            Ok(if findings.iter().all(|finding| finding.ok) { 0 } else { BAD_USAGE })
        }
    }
}

/// Opens the page, does the work, and closes the browser whatever happens.
pub async fn on_page(page: &Page, work: impl AsyncFnOnce(&Session) -> Result<()>) -> Result<u8> {
    page.browser
        .until_interrupted(async |session| {
            if !page.is_current() {
                succeed(&session.commands(), Action::goto(address(&page.url)).into()).await?;
            }
            work(session).await.map(|()| 0)
        })
        .await
}

async fn run_one<T: library::Outputs>(
    page: &Page,
    model: Option<Chat>,
    command: library::Command,
    print: impl FnOnce(T),
) -> Result<u8> {
    on_page(page, async |session| {
        let mut commands = session.commands();
        commands.model = model.map(|model| Arc::new(model) as _);
        commands.run(command).await?.take().map(print)
    })
    .await
}

/// Runs a command by its name, and prints what came of it.
pub async fn call(commands: &Dispatcher, name: &str, fields: Value, output: Output) -> Result<()> {
    let result = commands.call(name, fields.as_object().cloned().unwrap_or_default()).await?;
    let (json, error) = (json!({"result": result}), result.error().cloned());
    match result {
        library::Output::Execution(done) if output.is_brief && !output.json => {
            output.result(&done, &summary::of_action(&done, name));
        }
        _ if error.is_some() => {}
        library::Output::Nothing => output.result(&json, "ok"),
        other => {
            let said = ToolResult::from(other);
            output.result(&json, &said.content.unwrap_or(said.message));
        }
    }
    error.map_or(Ok(()), Err)
}

async fn succeed(commands: &Dispatcher, command: library::Command) -> Result<()> {
    commands.run(command).await?.error().cloned().map_or(Ok(()), Err)
}

async fn act(session: &Session, arguments: &Act, output: Output) -> Result<()> {
    let mut commands = session.commands();
    commands.variables.extend(arguments.variables.clone());
    commands.supervisor = Arc::new(Terminal { output, confirms: false, shows_cells: false });
    // A mistake in the last step must not come to light after the first has changed something.
    arguments.save_flow.as_deref().map(library::require_room_for_a_flow).transpose()?;
    for step in &arguments.steps {
        session.act(step).variables(arguments.variables.clone()).validate()?;
        if action_by_id(step).transpose()?.is_some() && arguments.dry_run {
            let message = "a step with an id leaves nothing to decide; leave --dry-run out";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
    }
    // A flow from a lasting session's page has to begin with what led there.
    let since = if arguments.page.is_current() { 0 } else { session.offset().saturating_sub(1) };
    // A dialog is answered during the step that opens it.
    for steps in arguments
        .steps
        .chunk_by(|_, next| !arguments.dry_run && library::bare_answer(next).is_some())
    {
        if let [step] = steps
            && let Some(action) = action_by_id(step)
        {
            let done: ExecutionResult = commands.run(action?.into()).await?.take()?;
            let what = Vec::from_iter(step.split_whitespace().take(2)).join(" ");
            output.result(&done, &summary::of_action(&done, &what));
            done.error.map_or(Ok(()), Err)?;
            continue;
        }
        let has_acted = AtomicBool::new(false);
        commands.progress = Arc::new(move |progress| {
            // `done` is news only when there was nothing to do.
            if let Progress::Acted(result) = progress
                && (!has_acted.swap(true, Ordering::Relaxed) || result.status != Status::Done)
            {
                output.step(result);
            }
        });
        let request = ActRequest {
            instruction: steps.join(", then "),
            dry_run: arguments.dry_run,
            min_confidence: arguments.min_confidence,
            max_steps: Some(arguments.max_steps).filter(|_| !arguments.dry_run),
            ..ActRequest::default()
        };
        succeed(&commands, library::Command::Act(Box::new(request))).await?;
    }
    let Some(path) = arguments.save_flow.clone() else { return Ok(()) };
    let variables = Default::default();
    succeed(
        &commands,
        library::Command::SaveFlow { name: None, path: Some(path), since, variables },
    )
    .await
}
