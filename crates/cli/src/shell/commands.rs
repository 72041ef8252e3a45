//! The short commands for looking into a page, which are at home on a lasting session.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use webtiller::internal::{as_text, replace_file};
use webtiller::{Action, Error, ErrorKind, PdfOptions, Result, Session};

use super::summary;
use crate::arguments::{Page, address, assignment};
use crate::browser::save_screenshot;
use crate::commands::{call, on_page};
use crate::output::{Output, unwritten};

#[derive(Args)]
pub struct Open {
    #[command(flatten)]
    pub page: Page,
    /// End the session after so long without a command [default: 30]
    #[arg(long, value_name = "MINUTES", value_parser = minutes)]
    pub idle_minutes: Option<Duration>,
}

#[derive(Subcommand)]
pub enum Inspection {
    /// Print the console's messages and uncaught errors
    #[command(after_help = "Example:\n  webtiller console . --errors")]
    Console {
        #[command(flatten)]
        page: Page,
        /// Only errors
        #[arg(long)]
        errors: bool,
    },
    /// List requests, print one with its bodies, or export them all
    #[command(after_help = "Example:\n  webtiller requests . --failed")]
    Requests {
        #[command(flatten)]
        page: Page,
        /// Only the request with this number, with its bodies
        number: Option<u64>,
        /// Only those that broke off, or were answered with 400 or more
        #[arg(long)]
        failed: bool,
        /// Only those whose address has this, in which * is any text
        #[arg(long, value_name = "PATTERN")]
        matching: Option<String>,
        /// Write them with their bodies as an HTTP Archive
        #[arg(long, value_name = "FILE")]
        har: Option<PathBuf>,
        /// Keep cookies, authorisation headers, and fields that are named for a password
        #[arg(long)]
        credentials: bool,
    },
    /// Save a picture of the page, as PNG or JPEG by the file's name
    #[command(after_help = "Example:\n  webtiller screenshot . page.png --full-page")]
    Screenshot {
        #[command(flatten)]
        page: Page,
        file: PathBuf,
        /// All of the page, and not only what is in view
        #[arg(long)]
        full_page: bool,
    },
    /// Save the page as it would print
    #[command(after_help = "Example:\n  webtiller pdf . invoice.pdf")]
    Pdf {
        #[command(flatten)]
        page: Page,
        file: PathBuf,
    },
    /// Print the value of a JavaScript expression
    #[command(after_help = "Example:\n  webtiller eval . document.title")]
    Eval {
        #[command(flatten)]
        page: Page,
        code: String,
    },
    /// Print the passages of the whole page that have a text
    #[command(after_help = "Example:\n  webtiller find . \"Export ready\" --wait 60")]
    Find {
        #[command(flatten)]
        page: Page,
        text: String,
        /// Wait so long for it to appear
        #[arg(long, default_value_t = 0, value_name = "SECONDS")]
        wait: u16,
    },
    /// List the tabs, or switch to one
    #[command(after_help = "Example:\n  webtiller tabs . 1")]
    Tabs {
        #[command(flatten)]
        page: Page,
        /// The tab to switch to, from 0
        number: Option<u16>,
    },
    /// Save what the session has done as a job (.steps) or a flow (.json)
    #[command(after_help = "Example:\n  webtiller save . signup.steps --var name=Ada")]
    Save {
        #[command(flatten)]
        page: Page,
        file: PathBuf,
        /// Write {{NAME}} where VALUE was typed
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
        variables: Vec<(String, String)>,
    },
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|it: &f64| *it > 0.0 && *it <= 10_080.0);
    minutes.map(|it| Duration::from_secs_f64(it * 60.0)).ok_or("give up to 10080, which is a week")
}

impl Open {
    pub async fn run(&self, output: Output) -> Result<u8> {
        let open = async |session: &Session| {
            let done = match self.page.is_current() {
                true => None,
                false => Some(session.execute(Action::goto(address(&self.page.url))).await?),
            };
            let page = session.observe().await?;
            let what = format!("{:?} {}", page.title, page.url);
            let text = done.as_ref().map_or(what.clone(), |done| summary::of_action(done, &what));
            output.result(&json!({"url": page.url, "title": page.title, "result": done}), &text);
            Ok(0)
        };
        self.page.browser.until_interrupted(open).await
    }
}

impl Inspection {
    pub fn page(&mut self) -> &mut Page {
        use Inspection::*;
        match self {
            Console { page, .. }
            | Requests { page, .. }
            | Screenshot { page, .. }
            | Pdf { page, .. } => page,
            Eval { page, .. } | Find { page, .. } | Tabs { page, .. } | Save { page, .. } => page,
        }
    }

    pub async fn run(&self, output: Output) -> Result<u8> {
        let named = async |page, name, fields| {
            on_page(page, async |session| call(&session.commands(), name, fields, output).await)
                .await
        };
        let saved = |file: &PathBuf| {
            output.result(&json!({"file": file}), &format!("saved {}", file.display()))
        };
        match self {
            Self::Console { page, errors } => {
                named(page, "console", json!({"errors": errors})).await
            }
            Self::Requests { page, number, failed, matching, har, credentials } => {
                let mut query = json!({"number": number, "failed": failed, "pattern": matching, "credentials": credentials});
                let Some(file) = har else { return named(page, "requests", query).await };
                query["path"] = json!(file.to_string_lossy());
                on_page(page, async |session| {
                    value_of(session, "har", query).await.map(|_| saved(file))
                })
                .await
            }
            Self::Screenshot { page, file, full_page } => {
                on_page(page, async |session| {
                    save_screenshot(session, file, *full_page).await.map(|()| saved(file))
                })
                .await
            }
            Self::Pdf { page, file } => {
                on_page(page, async |session| {
                    let printed = session.pdf(&PdfOptions::default()).await?;
                    replace_file(file, &printed)
                        .map(|()| saved(file))
                        .map_err(|error| unwritten(file, error))
                })
                .await
            }
            Self::Eval { page, code } => named(page, "evaluate_js", json!({"code": code})).await,
            Self::Find { page, text, wait } => {
                on_page(page, async |session| find(session, text, *wait, output).await).await
            }
            Self::Tabs { page, number } => {
                on_page(page, async |session| tabs(session, *number, output).await).await
            }
            Self::Save { page, file, variables } => {
                let variables = variables.iter().cloned().collect();
                on_page(page, async |session| {
                    session.flow_with(0, variables)?.save(file).map(|()| saved(file))
                })
                .await
            }
        }
    }
}

async fn value_of(session: &Session, name: &str, fields: Value) -> Result<Value> {
    Ok(json!(session.commands().call(name, fields.as_object().cloned().unwrap_or_default()).await?))
}

async fn find(session: &Session, text: &str, seconds: u16, output: Output) -> Result<()> {
    let (search, start) =
        (json!({"pattern": text, "context_chars": 80, "max_results": 10}), Instant::now());
    loop {
        let found = value_of(session, "search_page", search.clone()).await?;
        if let Some(passages) = found.as_array().filter(|all| !all.is_empty()) {
            output.result(
                &json!({"result": found}),
                &Vec::from_iter(passages.iter().map(as_text)).join("\n"),
            );
            return Ok(());
        } else if start.elapsed().as_secs() >= seconds.into() {
            return Err(Error::new(
                ErrorKind::ElementNotFound,
                "that text is not on the page; try fewer words, or --wait",
            ));
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

async fn tabs(session: &Session, wanted: Option<u16>, output: Output) -> Result<()> {
    if let Some(number) = wanted {
        session.execute(Action::SwitchTab { tab_index: number.into() }).await?;
    }
    let (tabs, current) = (session.observe().await?.tabs, session.standing().current);
    for (number, tab) in tabs.iter().enumerate() {
        let mark = if number == current { '*' } else { ' ' };
        output.result(tab, &format!("{mark}{number} {:?} {}", tab.title, tab.url));
    }
    Ok(())
}
