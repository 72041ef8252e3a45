use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use webtiller::{Error, ErrorKind};

use crate::browser::OneBrowser;
use crate::shell;
use crate::shell::commands::{Inspection, Open};

/// In place of an address, the lasting session's page.
pub const CURRENT: &str = ".";

/// Carries out plain-language steps in a real browser, with no API key.
///
/// Exit status: 0 success, 1 the task failed, 2 bad usage or set-up.
#[derive(Parser)]
#[command(name = "webtiller", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Log each command, decision, action and model call to stderr, with secrets masked
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Work in the lasting session of this name, where . alone is the one named default
    #[arg(long, global = true, value_name = "NAME", value_parser = shell::name)]
    pub session: Option<String>,
}

impl Arguments {
    pub fn closing() -> Self {
        Self { command: Command::Close, json: false, verbose: false, session: None }
    }

    /// The name of the one that the command is for, if it is for one.
    pub fn lasting_session(&mut self) -> webtiller::Result<Option<String>> {
        let refusal = |message| Err(Error::new(ErrorKind::InvalidArgument, message));
        let (is_for_one, asks) = match &mut self.command {
            Command::Open(_) | Command::Close | Command::View => (true, false),
            Command::Run(crate::run::Arguments { task, .. })
            | Command::Code(crate::code::Arguments { task, .. }) => {
                (task.url.as_deref() == Some(CURRENT), task.confirm)
            }
            other => (other.page().is_some_and(|page| page.is_current()), false),
        };
        match self.session.clone().or(is_for_one.then(|| shell::DEFAULT_NAME.to_owned())) {
            Some(_) if !is_for_one && self.command.browser().is_none() => {
                refusal("this command works in no lasting session; leave --session out")
            }
            Some(_) if asks => {
                refusal("a lasting session has no terminal to ask on; leave --confirm out")
            }
            name => Ok(name),
        }
    }
}

impl Command {
    fn page(&mut self) -> Option<&mut Page> {
        use Command::*;
        match self {
            Act(self::Act { page, .. }) | Open(self::Open { page, .. }) | Observe { page } => {
                Some(page)
            }
            Check { page, .. } | Choose { page, .. } | Scrape { page, .. } => Some(page),
            Rows { page, .. } | Named { page, .. } => Some(page),
            Inspection(inspection) => Some(inspection.page()),
            _ => None,
        }
    }

    /// Of a command that works in one session.
    pub fn browser(&mut self) -> Option<&mut OneBrowser> {
        match self {
            Self::Run(arguments) => Some(&mut arguments.browser),
            Self::Code(arguments) => Some(&mut arguments.browser),
            Self::Replay(arguments) => Some(&mut arguments.browser),
            other => other.page().map(|page| &mut page.browser),
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Carry out instructions, one after another
    #[command(
        after_help = "Example:\n  webtiller act example.com/login \"type ada in the user field\" \\\n    \"type {{PASSWORD}} in the password field\" \"click Log in\" --secret PASSWORD"
    )]
    Act(Act),
    /// Have a language model carry out a task
    #[command(
        after_help = "Example:\n  webtiller run \"Find the cheapest kayak\" --url example.com --model openai/gpt-6-luna --report run.html"
    )]
    Run(crate::run::Arguments),
    /// Have a language model carry out a task by writing Python, in a sandbox
    #[command(
        after_help = "Example:\n  webtiller code \"Save every product to products.csv\" --url example.com --files . --notebook run.ipynb"
    )]
    Code(crate::code::Arguments),
    /// Run a job or a saved flow, with no model while the site is unchanged
    #[command(
        after_help = "Example:\n  webtiller replay signup.json --var name=Ada --secret PASSWORD --save-repairs"
    )]
    Replay(crate::replay::Arguments),
    /// Do a task by hand in a window, and save it as a job
    #[command(
        after_help = "Example:\n  webtiller record crm.example.com --login work --save-flow contact.steps"
    )]
    Record(crate::record::Arguments),
    /// Run Gherkin features and jobs as tests, with no step definitions
    #[command(
        after_help = "Example:\n  webtiller test features --url localhost:8000 --frozen --junit results.xml"
    )]
    Test(crate::test::Arguments),
    /// Run a job, a flow or a task for every row of a table. The same command resumes it
    #[command(
        after_help = "Example:\n  webtiller batch order.json --input orders.xlsx --output results.csv --concurrency 8 --rate 120"
    )]
    Batch(crate::batch::Arguments),
    /// Run the rows of batches that were given --temporal
    #[command(
        after_help = "Example:\n  webtiller worker --temporal temporal.example.com:7233 --concurrency 8 --secret PASSWORD"
    )]
    Worker(crate::temporal::Worker),
    /// Print what is in view, with each control's id
    #[command(after_help = "Example:\n  webtiller observe example.com --screenshot page.png")]
    Observe {
        #[command(flatten)]
        page: Page,
    },
    /// Print the probability that the answer to a question is yes
    #[command(after_help = "Example:\n  webtiller check example.com \"Is there a Log in button?\"")]
    Check {
        #[command(flatten)]
        page: Page,
        /// Such as 'Is there a Save button?'
        question: String,
    },
    /// Print the option that answers a question
    #[command(
        after_help = "Example:\n  webtiller choose example.com/plans \"Which plan is selected?\" Free Team"
    )]
    Choose {
        #[command(flatten)]
        page: Page,
        question: String,
        #[arg(required = true, value_name = "OPTION")]
        options: Vec<String>,
    },
    /// Print the page as Markdown, or data that a language model takes from it
    #[command(after_help = "Example:\n  webtiller scrape example.com/news --only-main-content")]
    Scrape {
        #[command(flatten)]
        page: Page,
        /// Only the elements that match
        #[arg(long)]
        selector: Option<String>,
        /// Leave out navigation, sidebars, the header and the footer
        #[arg(long)]
        only_main_content: bool,
        /// What to extract, as JSON
        #[arg(long, value_name = "TEXT")]
        instructions: Option<String>,
        /// Such as openai/gpt-6-luna [default: by the keys that are set]
        #[arg(long, requires = "instructions")]
        model: Option<String>,
    },
    /// Print a table or repeated cards as CSV, or write them to a file
    #[command(
        after_help = "Example:\n  webtiller rows example.com/invoices --all-pages --output invoices.xlsx"
    )]
    Rows {
        #[command(flatten)]
        page: Page,
        /// Which list, such as 'open invoices' [default: the main one]
        description: Option<String>,
        /// Follow next links, page numbers, "load more" and endless scrolling
        #[arg(long)]
        all_pages: bool,
        /// CSV, xlsx or JSON Lines, by its name
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Run any command or action by its name
    #[command(
        name = "command",
        after_help = "Example:\n  webtiller command example.com/prices read_table selector=#plans"
    )]
    Named {
        #[command(flatten)]
        page: Page,
        /// Such as read_table or find_elements
        name: String,
        /// Each as NAME=VALUE, or all as a JSON object
        fields: Vec<String>,
        /// Fill {{NAME}} with VALUE
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
        variables: Vec<(String, String)>,
    },
    /// Start a browser that stays open, or take it to a page. In other commands, . is its page
    #[command(
        after_help = "Example:\n  webtiller open localhost:8000 && webtiller act . \"click Sign up\""
    )]
    Open(Open),
    #[command(flatten)]
    Inspection(Inspection),
    /// Watch the lasting session in the viewer, or take it over
    #[command(after_help = "Example:\n  webtiller view --session shop")]
    View,
    /// End the lasting session
    #[command(after_help = "Example:\n  webtiller close")]
    Close,
    /// Print the file that teaches a coding agent these commands
    #[command(after_help = "Example:\n  webtiller skill > .claude/skills/webtiller/SKILL.md")]
    Skill,
    /// Sign in by hand in a window, and keep the login for --login
    #[command(after_help = "Example:\n  webtiller login crm.example.com --name work")]
    Login(crate::login::Arguments),
    /// Serve the HTTP API and the viewer. The key is WEBTILLER_API_KEY, or else is made and shown
    #[command(
        after_help = "Example:\n  WEBTILLER_API_KEY=$(openssl rand -hex 16) webtiller serve --port 8700"
    )]
    Serve(crate::serve::Arguments),
    /// Give a coding agent a browser, by MCP over stdio
    #[command(
        after_help = "Example:\n  webtiller mcp --allow-domain \"*.example.com\" --secret PASSWORD"
    )]
    Mcp(crate::serve::Mcp),
    /// Keep logins and a card, encrypted
    #[command(after_help = "Example:\n  webtiller vault add example.com --username ada")]
    Vault(crate::vault::Arguments),
    /// Keep an identity, and read its messages
    #[command(after_help = "Example:\n  webtiller persona show --id tester --create")]
    Persona(crate::persona::Arguments),
    /// Check the browser, the models, the keys and the stored data
    #[command(after_help = "Example:\n  webtiller doctor --json")]
    Doctor,
    /// Print a script that completes these commands in a shell
    #[command(
        after_help = "Example:\n  webtiller completions bash > ~/.local/share/bash-completion/completions/webtiller"
    )]
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Host { name: String },
    #[command(hide = true)]
    Sandbox {
        #[arg(default_value = "cells")]
        job: String,
    },
}

#[derive(Args)]
pub struct Act {
    #[command(flatten)]
    pub page: Page,
    /// Such as 'click Save'
    #[arg(required = true, value_name = "STEP", value_parser = instruction)]
    pub steps: Vec<String>,
    /// Fill {{NAME}} with VALUE, which no remote model sees
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    pub variables: Vec<(String, String)>,
    /// Show what each step would do on the first page, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Save the steps for `webtiller replay`, if all succeed
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    pub save_flow: Option<PathBuf>,
    /// Stop at a decision that is less sure than this, from 0 to 1
    #[arg(long, value_name = "P")]
    pub min_confidence: Option<f64>,
    /// The most actions that one instruction may take
    #[arg(long, default_value_t = 20, value_name = "N")]
    pub max_steps: usize,
}

/// The page to open, and the session to open it in.
#[derive(Args)]
pub struct Page {
    /// An address, the path of a local file, or . for the lasting session's page
    pub url: String,
    #[command(flatten)]
    pub browser: OneBrowser,
}

impl Page {
    pub fn is_current(&self) -> bool {
        self.url == CURRENT
    }
}

/// The path of an existing file stands for its `file:` address.
pub fn address(given: &str) -> String {
    let file = std::fs::canonicalize(given).ok().filter(|path| path.is_file());
    file.and_then(|path| url::Url::from_file_path(path).ok())
        .map_or_else(|| given.to_owned(), String::from)
}

fn instruction(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("the instruction is empty; say what to do, as in \"click Save\"")
    } else {
        Ok(text.to_owned())
    }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.trim().is_empty())
        .ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
