//! `webtiller persona`.

use clap::{Args, Subcommand};
use serde_json::json;
use webtiller::{MessageQuery, Persona, Result};

use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Which persona
    #[arg(long, global = true, default_value = DEFAULT)]
    id: String,
    /// Make it if it does not exist, as is done for the default one
    #[arg(long, global = true)]
    create: bool,
}

const DEFAULT: &str = "default";

#[derive(Subcommand)]
enum Command {
    /// Print its name, address, number and vault
    Show,
    /// Change its name or number
    Set {
        #[arg(long)]
        first_name: Option<String>,
        #[arg(long)]
        last_name: Option<String>,
        /// One of your Twilio numbers, such as +15550100
        #[arg(long)]
        phone: Option<String>,
    },
    /// Store its address and a new password for a site, in its vault
    AddCredentials { url: String },
    /// Print its newest emails
    Emails(Query),
    /// Print its newest text messages
    Sms(Query),
    /// Print the id of every persona
    Ids,
    /// Delete the persona and its vault
    Delete,
}

#[derive(Args)]
struct Query {
    #[arg(long, default_value_t = 10)]
    limit: usize,
    #[arg(long)]
    unread: bool,
    /// How long to wait if there is none yet
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    wait: f64,
}

impl Query {
    fn build(&self) -> MessageQuery {
        let mut query = MessageQuery::default();
        (query.limit, query.only_unread, query.wait) = (self.limit, Some(self.unread), self.wait);
        query.timedelta = Some(f64::MAX);
        query
    }
}

impl Arguments {
    pub async fn run(&self, output: Output) -> Result<()> {
        let persona = || {
            if self.create || self.id == DEFAULT {
                Persona::open_or_create(&self.id)
            } else {
                Persona::open(&self.id)
            }
        };
        match &self.command {
            Command::Show => {
                let info = persona()?.info()?;
                let known = [
                    ("email", &info.email),
                    ("phone", &info.phone_number),
                    ("vault", &info.vault_id),
                ];
                let lines: String = known
                    .iter()
                    .map(|(name, value)| {
                        format!("\n{name}: {}", value.as_deref().unwrap_or("none"))
                    })
                    .collect();
                output.result(&info, &format!("{} {}{lines}", info.first_name, info.last_name));
            }
            Command::Set { first_name, last_name, phone } => {
                let persona = persona()?;
                phone.as_deref().map(|number| persona.set_number(Some(number))).transpose()?;
                persona.rename(first_name.clone(), last_name.clone())?;
            }
            Command::AddCredentials { url } => persona()?.add_credentials(url)?,
            Command::Emails(query) => {
                for email in persona()?.emails(&query.build()).await? {
                    let (sender, text) = (
                        email.sender_email.as_deref().unwrap_or_default(),
                        email.text_content.as_deref().unwrap_or_default(),
                    );
                    output.result(
                        &email,
                        &format!(
                            "From: {sender}\nSubject: {}\n\n{}\n",
                            email.subject,
                            text.replace('\r', "").trim()
                        ),
                    );
                }
            }
            Command::Sms(query) => {
                for sms in persona()?.sms(&query.build()).await? {
                    output.result(
                        &sms,
                        &format!("{}: {}", sms.sender.as_deref().unwrap_or_default(), sms.body),
                    );
                }
            }
            Command::Ids => {
                Persona::ids().iter().for_each(|id| output.result(&json!({"persona_id": id}), id))
            }
            Command::Delete => Persona::open(&self.id)?.delete()?,
        }
        Ok(())
    }
}
