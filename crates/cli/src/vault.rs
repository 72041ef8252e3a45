//! `webtiller vault`. Secrets are prompted for or read from stdin, never taken as arguments.

use std::io::{IsTerminal, stdin};

use clap::{Args, Subcommand};
use serde_json::json;
use webtiller::{Card, Credentials, Error, ErrorKind, Result, Vault};

use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Which vault
    #[arg(long, global = true, default_value = DEFAULT)]
    id: String,
    /// Make it if it does not exist, as is done for the default one
    #[arg(long, global = true)]
    create: bool,
}

const DEFAULT: &str = "default";

#[derive(Subcommand)]
enum Command {
    /// Store a site's login. Asks for the password, or reads it from stdin
    Add {
        url: String,
        #[arg(long, required_unless_present = "username", conflicts_with = "username")]
        email: Option<String>,
        #[arg(long)]
        username: Option<String>,
        /// Also ask for the TOTP secret
        #[arg(long)]
        totp: bool,
    },
    /// Print the sites and logins, without passwords
    List,
    /// Print a site's current TOTP code
    Code { url: String },
    /// Remove a site's login
    Remove { url: String },
    /// Store the card. Asks for its holder, number, CVV and expiration, a line each
    SetCard,
    /// Remove the card
    RemoveCard,
    /// Print the id of every vault
    Ids,
    /// Delete the vault and all in it
    Delete,
}

fn secret(prompt: &str) -> Result<String> {
    let mut line = String::new();
    let read = if stdin().is_terminal() {
        rpassword::prompt_password(format!("{prompt}: "))
    } else {
        stdin().read_line(&mut line).map(|_| line)
    };
    let text = read
        .map(|line| line.trim_end_matches(['\r', '\n']).to_owned())
        .ok()
        .filter(|text| !text.is_empty());
    text.ok_or_else(|| {
        Error::new(
            ErrorKind::InvalidArgument,
            format!("{prompt} is missing; type it, or give it as a line on stdin"),
        )
    })
}

impl Arguments {
    pub fn run(&self, output: Output) -> Result<()> {
        let vault = || {
            if self.create || self.id == DEFAULT {
                Vault::open_or_create(&self.id)
            } else {
                Vault::open(&self.id)
            }
        };
        match &self.command {
            Command::Add { url, email, username, totp } => {
                let vault = vault()?;
                let mut credentials = Credentials::default();
                (credentials.email, credentials.username, credentials.password) =
                    (email.clone(), username.clone(), secret("The password")?);
                credentials.mfa_secret = totp.then(|| secret("The TOTP secret")).transpose()?;
                vault.add_credentials(url, credentials)?;
            }
            Command::List => {
                for entry in vault()?.list_credentials()? {
                    output.result(
                        &entry,
                        &format!(
                            "{} {}",
                            entry.url,
                            entry
                                .email
                                .as_ref()
                                .or(entry.username.as_ref())
                                .map_or("", String::as_str)
                        ),
                    );
                }
            }
            Command::Code { url } => {
                let missing = || {
                    Error::new(
                        ErrorKind::NoCredentials,
                        "the vault has no TOTP secret for that site; add it with --totp",
                    )
                };
                let code = vault()?
                    .credentials(url)?
                    .and_then(|credentials| credentials.mfa_secret)
                    .ok_or_else(missing)?;
                output.result(&json!({"code": code}), &code);
            }
            Command::Remove { url } => vault()?.delete_credentials(url)?,
            Command::SetCard => {
                let (vault, mut card) = (vault()?, Card::default());
                (card.card_holder_name, card.card_number) =
                    (secret("The holder's name")?, secret("The number")?);
                (card.card_cvv, card.card_full_expiration) =
                    (secret("The CVV")?, secret("The expiration")?);
                vault.set_card(card)?;
            }
            Command::RemoveCard => vault()?.delete_card()?,
            Command::Ids => {
                Vault::ids().iter().for_each(|id| output.result(&json!({"vault_id": id}), id))
            }
            Command::Delete => Vault::open(&self.id)?.delete()?,
        }
        Ok(())
    }
}
