//! A stored identity, with its own vault, mail address and phone number.

mod mailbox;
mod sms;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use mailbox::Email;
use mailbox::Mailbox;
use serde::{Deserialize, Serialize};
pub use sms::Sms;
use sms::Twilio;
use tokio::time::{Instant, sleep, timeout_at};

use crate::random::random_pick;
use crate::store::{Record, Stored};
use crate::{Credentials, Error, ErrorKind, Result, Vault, settings};

const POLL_PAUSE: Duration = Duration::from_secs(1);
/// What a server gets beyond the wait, to answer the last look.
const SERVER_TIMEOUT: Duration = Duration::from_secs(20);
const USUAL_AGE_SECONDS: f64 = 300.0;
const MAX_WAIT_SECONDS: f64 = 3600.0;
const MAX_MESSAGES: usize = 100;
const MAX_READ_SMS: usize = 1000;
const SYLLABLES: [&str; 16] = [
    "ka", "lo", "mi", "ren", "ta", "vi", "sol", "ne", "da", "ri", "ben", "su", "mar", "el", "no",
    "ti",
];

#[derive(Serialize, Deserialize)]
struct Identity {
    first_name: String,
    last_name: String,
    phone_number: Option<String>,
    vault_id: Option<String>,
    /// Twilio does not keep track of what has been read.
    read_sms: Vec<String>,
}

impl Stored for Identity {
    const KIND: &str = "persona";
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PersonaInfo {
    pub persona_id: String,
    pub first_name: String,
    pub last_name: String,
    /// `None` while no mailbox is configured.
    pub email: Option<String>,
    pub phone_number: Option<String>,
    pub vault_id: Option<String>,
}

/// Which messages to read, and how long to wait for the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MessageQuery {
    pub limit: usize,
    /// The greatest age, in seconds. By default five minutes, or any if read ones are asked for too.
    pub timedelta: Option<f64>,
    /// On by default, so that an old code is not taken for a new one.
    pub only_unread: Option<bool>,
    /// In seconds.
    pub wait: f64,
}

impl Default for MessageQuery {
    fn default() -> Self {
        Self { limit: 10, timedelta: None, only_unread: None, wait: 30.0 }
    }
}

impl MessageQuery {
    /// The earliest time that counts, in seconds since 1970.
    fn since(&self) -> i64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let usual = if self.only_unread == Some(false) { now } else { USUAL_AGE_SECONDS };
        (now - self.timedelta.unwrap_or(usual)).max(0.0) as i64
    }

    fn deadline(&self) -> Result<Instant> {
        let valid = (0.0..=MAX_WAIT_SECONDS).contains(&self.wait)
            && (1..=MAX_MESSAGES).contains(&self.limit)
            && self.timedelta.is_none_or(|age| age >= 0.0);
        let refusal = || {
            Error::invalid(format!(
                "give a limit of 1 to {MAX_MESSAGES}, a wait of up to {MAX_WAIT_SECONDS} s, and no negative age"
            ))
        };
        valid.then(|| Instant::now() + Duration::from_secs_f64(self.wait)).ok_or_else(refusal)
    }
}

/// A stored persona. `docs/personas.md` says how to give it a mailbox and a phone.
#[derive(Clone)]
pub struct Persona(Record<Identity>);

impl Persona {
    pub fn open(id: &str) -> Result<Self> {
        Record::open(id).map(Self)
    }

    /// A new one gets a made-up name.
    pub fn open_or_create(id: &str) -> Result<Self> {
        let name = |length| {
            (0..length)
                .map(|_| random_pick(&SYLLABLES))
                .collect::<Result<String>>()
                .map(|name| name[..1].to_uppercase() + &name[1..])
        };
        let initial = || {
            Ok(Identity {
                first_name: name(2)?,
                last_name: name(3)?,
                phone_number: None,
                vault_id: None,
                read_sms: Vec::new(),
            })
        };
        Record::open_or_create(id, initial).map(Self)
    }

    /// A new persona, with a random id.
    pub fn create() -> Result<Self> {
        Self::open_or_create(&Record::<Identity>::new_id()?)
    }

    /// The ids of all stored personas.
    pub fn ids() -> Vec<String> {
        Record::<Identity>::ids()
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn info(&self) -> Result<PersonaInfo> {
        let Identity { first_name, last_name, phone_number, vault_id, .. } = self.0.read()?;
        Ok(PersonaInfo {
            persona_id: self.id().to_owned(),
            first_name,
            last_name,
            email: self.email().ok(),
            phone_number,
            vault_id,
        })
    }

    /// Changes the names that are given.
    pub fn rename(&self, first_name: Option<String>, last_name: Option<String>) -> Result<()> {
        self.0.update(|identity| {
            identity.first_name = first_name.unwrap_or(identity.first_name.clone());
            identity.last_name = last_name.unwrap_or(identity.last_name.clone());
            Ok(())
        })
    }

    /// The mailbox's address, with the persona's id after a plus.
    pub fn email(&self) -> Result<String> {
        Ok(Mailbox::from_environment()?.address_for(self.id()))
    }

    pub fn vault(&self) -> Result<Option<Vault>> {
        self.0.read()?.vault_id.as_deref().map(Vault::open).transpose()
    }

    /// Its vault, which is made if it has none.
    pub fn create_vault(&self) -> Result<Vault> {
        self.0.update(|identity| match &identity.vault_id {
            Some(id) => Vault::open(id),
            None => {
                Vault::create().inspect(|vault| identity.vault_id = Some(vault.id().to_owned()))
            }
        })
    }

    /// Stores its address and a new password for a site. A password that it has there is kept.
    pub fn add_credentials(&self, url: &str) -> Result<()> {
        let (email, vault) = (self.email()?, self.create_vault()?);
        if vault.credentials(url)?.is_some() {
            return Ok(());
        }
        vault.add_credentials(
            url,
            Credentials::with_email(email, Vault::generate_password(20, true)?),
        )
    }

    /// Gives it a number of the Twilio account, by default `TWILIO_PHONE_NUMBER`. None is bought.
    pub fn set_number(&self, number: Option<&str>) -> Result<String> {
        let given = number
            .map(str::to_owned)
            .or_else(|| settings::plain_variable("TWILIO_PHONE_NUMBER"))
            .unwrap_or_default();
        let number = given.replace([' ', '-', '(', ')', '.'], "");
        if !number.strip_prefix('+').is_some_and(|digits| {
            digits.len() > 4 && digits.chars().all(|each| each.is_ascii_digit())
        }) {
            return Err(Error::new(
                ErrorKind::NoInbox,
                "the persona needs one of your Twilio numbers; give it, or set TWILIO_PHONE_NUMBER, as +15550100",
            ));
        }
        self.0.update(|identity| Ok(identity.phone_number.insert(number).clone()))
    }

    pub fn delete_number(&self) -> Result<()> {
        self.0.update(|identity| Ok(identity.phone_number.take())).map(drop)
    }

    /// Deletes the persona and its vault.
    pub fn delete(&self) -> Result<()> {
        match self.vault() {
            Err(error) if error.kind() == ErrorKind::NotStored => {}
            vault => vault?.iter().try_for_each(Vault::delete)?,
        }
        self.0.delete()
    }

    /// Newest first, and marked as read. Empty if none arrives within the wait.
    pub async fn emails(&self, query: &MessageQuery) -> Result<Vec<Email>> {
        let (deadline, since) = (query.deadline()?, query.since());
        let mailbox = Mailbox::from_environment()?;
        let address = mailbox.address_for(self.id());
        let waiting = async {
            let mut inbox = mailbox.open().await?;
            loop {
                let found = inbox.take(&address, query, since).await?;
                if !found.is_empty() || !pause_before(deadline).await {
                    return Ok(found);
                }
            }
        };
        within(deadline, "the mail server", waiting).await
    }

    /// Newest first, and marked as read. Empty if none arrives within the wait.
    pub async fn sms(&self, query: &MessageQuery) -> Result<Vec<Sms>> {
        let (deadline, since) = (query.deadline()?, query.since());
        let identity = self.0.read()?;
        let numberless = || {
            Error::new(
                ErrorKind::NoInbox,
                "the persona has no phone number; give it one of your Twilio numbers with create_number or --phone",
            )
        };
        let (number, twilio) =
            (identity.phone_number.ok_or_else(numberless)?, Twilio::from_environment()?);
        let is_wanted = |sms: &Sms| {
            query.only_unread == Some(false) || !identity.read_sms.contains(&sms.sms_id)
        };
        let waiting = async {
            loop {
                let found: Vec<_> = twilio
                    .received(&number, since)
                    .await?
                    .into_iter()
                    .filter(is_wanted)
                    .take(query.limit)
                    .collect();
                if !found.is_empty() || !pause_before(deadline).await {
                    return Ok(found);
                }
            }
        };
        let found = within(deadline, "Twilio", waiting).await?;
        self.0.update(|Identity { read_sms, .. }| {
            read_sms.retain(|id| !found.iter().any(|sms| sms.sms_id == *id));
            read_sms.extend(found.iter().map(|sms| sms.sms_id.clone()));
            read_sms.drain(..read_sms.len().saturating_sub(MAX_READ_SMS));
            Ok(())
        })?;
        Ok(found)
    }
}

/// Waits before the next look, and says whether there is to be one.
async fn pause_before(deadline: Instant) -> bool {
    let left = deadline.saturating_duration_since(Instant::now());
    sleep(POLL_PAUSE.min(left)).await;
    !left.is_zero()
}

/// For `doctor`: logs in to the mailbox, if any of its variables is set.
pub(crate) async fn check_mail() -> Result<String> {
    if !Mailbox::is_configured() {
        return Ok("not set up; only a persona's email needs it".to_owned());
    }
    within(Instant::now(), "the mail server", Mailbox::from_environment()?.open()).await?;
    Ok("the mailbox opens".to_owned())
}

async fn within<T>(
    deadline: Instant,
    server: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let silent = |_| {
        Error::new(
            ErrorKind::Timeout,
            format!("{server} did not answer in time; check its address and the network"),
        )
    };
    timeout_at(deadline + SERVER_TIMEOUT, work).await.map_err(silent)?
}
