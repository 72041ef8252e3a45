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

use crate::store::{Record, Stored};
use crate::{Credentials, Error, ErrorKind, Result, Vault, settings};
use webtiller_core::sys::random_pick;

const POLL_PAUSE: Duration = Duration::from_secs(1);
/// What a server gets beyond the wait, to answer the last look.
const SERVER_TIMEOUT: Duration = Duration::from_secs(20);
const USUAL_AGE_SECONDS: f64 = 300.0;
const MAX_WAIT_SECONDS: f64 = 3600.0;
const MAX_MESSAGES: usize = 100;
/// Of each kind, how many messages are remembered as read.
const MAX_READ: usize = 10_000;
const SYLLABLES: [&str; 16] = [
    "ka", "lo", "mi", "ren", "ta", "vi", "sol", "ne", "da", "ri", "ben", "su", "mar", "el", "no",
    "ti",
];

#[derive(Clone, Default, Serialize, Deserialize)]
struct PersonaRecord {
    first_name: String,
    last_name: String,
    phone_number: Option<String>,
    vault_id: Option<String>,
    /// Twilio does not keep track of what has been read.
    read_sms: Vec<String>,
    /// The mailbox's own marks are its owner's. Version 1 lacks this.
    #[serde(default)]
    read_emails: Vec<String>,
}

impl Stored for PersonaRecord {
    const KIND: &str = "persona";
    const VERSION: u64 = 2;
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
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
    fn takes_read(&self) -> bool {
        self.only_unread == Some(false)
    }

    /// The earliest time that counts, in seconds since 1970.
    fn since(&self) -> i64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let usual = if self.takes_read() { now } else { USUAL_AGE_SECONDS };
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
pub struct Persona(Record<PersonaRecord>);

impl Persona {
    pub fn open(id: &str) -> Result<Self> {
        Record::open(id).map(Self)
    }

    /// A new one gets a made-up name.
    pub fn open_or_create(id: &str) -> Result<Self> {
        let name = |length| -> Result<String> {
            let name: String =
                (0..length).map(|_| random_pick(&SYLLABLES)).collect::<Result<_>>()?;
            Ok(name[..1].to_uppercase() + &name[1..])
        };
        let initial = || {
            Ok(PersonaRecord { first_name: name(2)?, last_name: name(3)?, ..Default::default() })
        };
        Record::open_or_create(id, initial).map(Self)
    }

    /// A new persona, with a random id.
    pub fn create() -> Result<Self> {
        Self::open_or_create(&Record::<PersonaRecord>::new_id()?)
    }

    /// The ids of all stored personas.
    pub fn ids() -> Vec<String> {
        Record::<PersonaRecord>::ids()
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn info(&self) -> Result<PersonaInfo> {
        let PersonaRecord { first_name, last_name, phone_number, vault_id, .. } = self.0.read()?;
        let (persona_id, email) = (self.id().to_owned(), self.email().ok());
        Ok(PersonaInfo { persona_id, first_name, last_name, email, phone_number, vault_id })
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
        let password = Vault::generate_password(20, true)?;
        vault.add_credentials(url, Credentials::with_email(email, password))
    }

    /// Gives it a number of the Twilio account, by default `TWILIO_PHONE_NUMBER`. None is bought.
    pub fn set_number(&self, number: Option<&str>) -> Result<String> {
        let given =
            number.map(str::to_owned).or_else(|| settings::plain_variable("TWILIO_PHONE_NUMBER"));
        let number = given.unwrap_or_default().replace([' ', '-', '(', ')', '.'], "");
        let digits = number.strip_prefix('+').unwrap_or_default();
        if digits.len() <= 4 || !digits.chars().all(|each| each.is_ascii_digit()) {
            return Err(no_inbox(
                "needs one of your Twilio numbers; give it, or set TWILIO_PHONE_NUMBER, as +15550100",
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

    /// Newest first. The persona remembers them as read, and the mailbox is not changed. Empty if
    /// none arrives within the wait.
    pub async fn emails(&self, query: &MessageQuery) -> Result<Vec<Email>> {
        let (deadline, since) = (query.deadline()?, query.since());
        let mailbox = Mailbox::from_environment()?;
        let address = mailbox.address_for(self.id());
        let waiting = async {
            let mut inbox = mailbox.open().await?;
            loop {
                let read = self.0.read()?.read_emails;
                let mut found = inbox.peek(&address, query, since, &read).await?;
                let marks: Vec<_> = found.iter().map(|email| inbox.mark(&email.email_id)).collect();
                let unread = self.mark_as_read(|record| &mut record.read_emails, marks)?;
                found.retain(|it| query.takes_read() || unread.contains(&inbox.mark(&it.email_id)));
                if !found.is_empty() || !pause_before(deadline).await {
                    return Ok(found);
                }
            }
        };
        within(deadline, "the mail server", waiting).await
    }

    /// Newest first, and remembered as read. Empty if none arrives within the wait. It fails, once,
    /// if Twilio has blanked the code in the newest.
    pub async fn sms(&self, query: &MessageQuery) -> Result<Vec<Sms>> {
        let (deadline, since) = (query.deadline()?, query.since());
        let advice = "give it one of your Twilio numbers with create_number or --phone";
        let numberless = || no_inbox(&format!("has no phone number; {advice}"));
        let number = self.0.read()?.phone_number.ok_or_else(numberless)?;
        let twilio = Twilio::from_environment()?;
        let waiting = async {
            loop {
                let found = self.take_sms(twilio.received(&number, since).await?, query)?;
                if !found.is_empty() || !pause_before(deadline).await {
                    return Ok(found);
                }
            }
        };
        within(deadline, "Twilio", waiting).await
    }

    fn take_sms(&self, mut received: Vec<Sms>, query: &MessageQuery) -> Result<Vec<Sms>> {
        let mark = |all: &[Sms]| {
            let ids = all.iter().map(|sms| sms.sms_id.clone()).collect();
            self.mark_as_read(|record| &mut record.read_sms, ids)
        };
        if received.first().is_some_and(|sms| sms.is_redacted) && !mark(&received[..1])?.is_empty()
        {
            return Err(sms::redacted());
        }
        let read = if query.takes_read() { Vec::new() } else { self.0.read()?.read_sms };
        received.retain(|sms| !sms.is_redacted && !read.contains(&sms.sms_id));
        received.truncate(query.limit);
        let unread = mark(&received)?;
        received.retain(|sms| query.takes_read() || unread.contains(&sms.sms_id));
        Ok(received)
    }

    /// Returns those that had not been read, so that of two readers only one gets each.
    fn mark_as_read(
        &self,
        list: fn(&mut PersonaRecord) -> &mut Vec<String>,
        mut ids: Vec<String>,
    ) -> Result<Vec<String>> {
        if ids.is_empty() {
            return Ok(ids);
        }
        self.0.update(|record| {
            let read = list(record);
            ids.retain(|id| !read.contains(id));
            read.extend(ids.iter().cloned());
            read.drain(..read.len().saturating_sub(MAX_READ));
            Ok(ids)
        })
    }
}

/// `lack` completes "the persona".
fn no_inbox(lack: &str) -> Error {
    Error::new(ErrorKind::NoInbox, format!("the persona {lack}"))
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
    let message = format!("{server} did not answer in time; check its address and the network");
    let outcome = timeout_at(deadline + SERVER_TIMEOUT, work).await;
    outcome.map_err(|_| Error::new(ErrorKind::Timeout, message))?
}
