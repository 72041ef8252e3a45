use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::browser::OneBrowser;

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
        after_help = "Example:\n  webtiller run \"Find the cheapest kayak\" --url example.com --model openai/gpt-4o --report run.html"
    )]
    Run(crate::run::Arguments),
    /// Have a language model carry out a task by writing Python, in a sandbox
    #[command(
        after_help = "Example:\n  webtiller code \"Save every product to products.csv\" --url example.com --files . --notebook run.ipynb"
    )]
    Code(crate::code::Arguments),
    /// Repeat a saved flow, with no model while the site is unchanged
    #[command(
        after_help = "Example:\n  webtiller replay signup.json --var name=Ada --secret PASSWORD --save-repairs"
    )]
    Replay(crate::replay::Arguments),
    /// Run a flow or a task for every row of a table. The same command resumes it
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
        /// Such as openai/gpt-4o [default: by the keys that are set]
        #[arg(long, requires = "instructions")]
        model: Option<String>,
    },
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
    Sandbox,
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
    /// An address, or the path of a local file
    pub url: String,
    #[command(flatten)]
    pub browser: OneBrowser,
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
