use std::sync::Arc;

use clap::CommandFactory;
use serde_json::json;
use webtiller::{Action, Chat, Error, ErrorKind, Result, ScrapeOptions, Session, Status};

use crate::BAD_USAGE;
use crate::arguments::{Act, Arguments, Command, Page, address};
use crate::output::Output;

/// Returns the exit status.
pub async fn run(command: Command, output: Output) -> Result<u8> {
    if matches!(command, Command::Act(_) | Command::Check { .. } | Command::Choose { .. }) {
        // A missing key is reported before a browser starts.
        <dyn webtiller::Decider>::from_environment()?;
    }
    match &command {
        Command::Act(arguments) => {
            on_page(&arguments.page, async |session| act(session, arguments, output).await).await
        }
        Command::Observe { page } => {
            on_page(page, async |session| {
                session.observe().await.map(|seen| output.result(&seen, &seen.text))
            })
            .await
        }
        Command::Check { page, question } => {
            on_page(page, async |session| {
                let probability = session.check(question).await?;
                output.result(
                    &json!({"probability": probability}),
                    &format!("{} {probability:.2}", if probability >= 0.5 { "yes" } else { "no" }),
                );
                Ok(())
            })
            .await
        }
        Command::Choose { page, question, options } => {
            on_page(page, async |session| {
                session
                    .choose(question, options)
                    .await
                    .map(|choice| output.result(&choice, &choice.choice))
            })
            .await
        }
        Command::Scrape { page, selector, only_main_content, instructions, model } => {
            let mut options = ScrapeOptions::default();
            (options.selector, options.only_main_content) = (selector.clone(), *only_main_content);
            let Some(instructions) = instructions else {
                let print = |text: String| output.result(&json!({"markdown": text}), &text);
                return on_page(page, async |session| session.scrape(&options).await.map(print))
                    .await;
            };
            let model = Arc::new(model.as_ref().map_or_else(Chat::configured, Chat::new)?);
            on_page(page, async |session| {
                let data = session.extract(instructions).options(options).model(model).await?;
                output.result(&json!({"data": data}), &format!("{data:#}"));
                Ok(())
            })
            .await
        }
        Command::Run(arguments) => arguments.run(output).await,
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
        Command::Sandbox => webtiller_sandbox::serve()
            .map(|()| 0)
            .map_err(|error| Error::new(ErrorKind::Interpreter, error.to_string())),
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
async fn on_page(page: &Page, work: impl AsyncFnOnce(&Session) -> Result<()>) -> Result<u8> {
    page.browser
        .until_interrupted(async |session| {
            session.execute(Action::goto(address(&page.url))).await?;
            work(session).await.map(|()| 0)
        })
        .await
}

async fn act(session: &Session, arguments: &Act, output: Output) -> Result<()> {
    let prepare = |step: &String| {
        let act = session.act(step).variables(arguments.variables.clone());
        arguments.min_confidence.into_iter().fold(act, webtiller::Act::min_confidence)
    };
    // A mistake in the last step must not come to light after the first has changed something.
    arguments.steps.iter().try_for_each(|step| prepare(step).validate())?;
    for step in &arguments.steps {
        let last = if arguments.dry_run {
            Some(
                prepare(step)
                    .dry_run(true)
                    .attempt()
                    .await
                    .inspect(|result| output.step(result))?,
            )
        } else {
            let mut acted = false;
            // `done` is news only when there was nothing to do.
            let show = |result: &webtiller::ActResult| {
                if !std::mem::replace(&mut acted, true) || result.status != Status::Done {
                    output.step(result);
                }
            };
            prepare(step).until_done_with(arguments.max_steps, show).await?.pop()
        };
        if let Some(error) = last.and_then(|result| result.error) {
            return Err(error);
        }
    }
    arguments.save_flow.iter().try_for_each(|path| session.flow(0)?.save(path))
}
