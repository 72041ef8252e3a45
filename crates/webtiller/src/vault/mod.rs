//! Credentials and a card, encrypted at rest.

mod totp;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
pub(crate) use totp::current_code;

use crate::site::{parse_site_url, site_of};
use crate::store::{Record, Stored};
use crate::{Error, ErrorKind, Result, settings};
use webtiller_core::sys::random_pick;

const PASSWORD_LENGTHS: std::ops::RangeInclusive<usize> = 8..=1024;
const PASSWORD_CLASSES: [&str; 4] =
    ["abcdefghijkmnopqrstuvwxyz", "ABCDEFGHJKLMNPQRSTUVWXYZ", "23456789", "!#$%&*+-=?@_"];

/// What logs in to one site. It has an email address or a username, and not both.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Credentials {
    pub email: Option<String>,
    pub username: Option<String>,
    pub password: String,
    /// The TOTP secret, in Base32. In what [`Vault::credentials`] returns, the current code instead.
    pub mfa_secret: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Card {
    pub card_holder_name: String,
    pub card_number: String,
    pub card_cvv: String,
    pub card_full_expiration: String,
}

/// An entry, without its password.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    pub url: String,
    pub email: Option<String>,
    pub username: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub url: String,
    pub credentials: Credentials,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// By site.
    pub entries: BTreeMap<String, Entry>,
    pub card: Option<Card>,
}

impl Stored for Contents {
    const KIND: &str = "vault";
}

/// A stored vault. Every call reads or writes its file, so other processes' changes show at once.
#[derive(Clone)]
pub struct Vault(pub(crate) Record<Contents>);

impl Vault {
    pub fn open(id: &str) -> Result<Self> {
        Record::open(id).map(Self)
    }

    pub fn open_or_create(id: &str) -> Result<Self> {
        Record::open_or_create(id, || Ok(Contents::default())).map(Self)
    }

    /// A new vault, with a random id.
    pub fn create() -> Result<Self> {
        Self::open_or_create(&Record::<Contents>::new_id()?)
    }

    /// The ids of all stored vaults.
    pub fn ids() -> Vec<String> {
        Record::<Contents>::ids()
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Replaces the entry for the URL's site.
    pub fn add_credentials(&self, url: &str, credentials: Credentials) -> Result<()> {
        let given =
            |text: &Option<String>| text.as_ref().is_some_and(|text| !text.trim().is_empty());
        if given(&credentials.email) == given(&credentials.username)
            || credentials.password.is_empty()
        {
            return Err(Error::invalid(
                "the credentials are incomplete; give a password, and either an email or a username",
            ));
        }
        credentials.mfa_secret.as_deref().map(current_code).transpose()?;
        let site = site_for(url)?;
        let entry = Entry { url: url.trim().to_owned(), credentials };
        self.0.update(|contents| Ok(contents.entries.insert(site, entry))).map(drop)
    }

    /// For github.com, reads `GITHUB_COM_EMAIL` or `_USERNAME`, `_PASSWORD` and `_MFA_SECRET`.
    pub fn add_credentials_from_env(&self, url: &str) -> Result<()> {
        let prefix =
            site_for(url)?.to_uppercase().replace(|each: char| !each.is_ascii_alphanumeric(), "_");
        let [email, username, mfa_secret] = ["EMAIL", "USERNAME", "MFA_SECRET"]
            .map(|name| settings::plain_variable(&format!("{prefix}_{name}")));
        let password = std::env::var(format!("{prefix}_PASSWORD")).ok();
        let Some(password) = password.filter(|_| email.is_some() || username.is_some()) else {
            return Err(Error::invalid(format!(
                "the environment has no credentials for it; set {prefix}_PASSWORD, and {prefix}_EMAIL or {prefix}_USERNAME"
            )));
        };
        self.add_credentials(url, Credentials { password, email, username, mfa_secret })
    }

    /// Those for the URL's site, with the current TOTP code in place of its secret.
    pub fn credentials(&self, url: &str) -> Result<Option<Credentials>> {
        let Some(mut credentials) = self.stored_credentials(url)? else { return Ok(None) };
        credentials.mfa_secret = credentials.mfa_secret.as_deref().map(current_code).transpose()?;
        Ok(Some(credentials))
    }

    /// With the TOTP secret itself, from which Notte's clients derive the code.
    #[doc(hidden)]
    pub fn stored_credentials(&self, url: &str) -> Result<Option<Credentials>> {
        Ok(self.0.read()?.entries.remove(&site_for(url)?).map(|entry| entry.credentials))
    }

    pub fn list_credentials(&self) -> Result<Vec<Listed>> {
        let listed = |Entry { url, credentials }| Listed {
            url,
            email: credentials.email,
            username: credentials.username,
        };
        Ok(self.0.read()?.entries.into_values().map(listed).collect())
    }

    pub fn delete_credentials(&self, url: &str) -> Result<()> {
        let site = site_for(url)?;
        let message = format!("the vault has nothing for {site}; list its entries");
        let missing = || Error::new(ErrorKind::NoCredentials, message);
        self.0.update(|contents| contents.entries.remove(&site).map(drop).ok_or_else(missing))
    }

    /// A vault has one card, which serves on every site.
    pub fn set_card(&self, card: Card) -> Result<()> {
        let Card { card_holder_name, card_number, card_cvv, card_full_expiration } = &card;
        let parts = [card_holder_name, card_number, card_cvv, card_full_expiration];
        if parts.iter().any(|part| part.trim().is_empty()) {
            return Err(Error::invalid(
                "the card is incomplete; give its holder, number, CVV and expiration",
            ));
        }
        self.0.update(|contents| Ok(contents.card.replace(card))).map(drop)
    }

    pub fn card(&self) -> Result<Option<Card>> {
        Ok(self.0.read()?.card)
    }

    pub fn delete_card(&self) -> Result<()> {
        self.0.update(|contents| Ok(contents.card.take())).map(drop)
    }

    /// Deletes the vault and all in it.
    pub fn delete(&self) -> Result<()> {
        self.0.delete()
    }

    /// A random password with lower and upper case, a digit and, if wanted, a special character.
    pub fn generate_password(length: usize, special_characters: bool) -> Result<String> {
        if !PASSWORD_LENGTHS.contains(&length) {
            let (least, most) = PASSWORD_LENGTHS.into_inner();
            return Err(Error::invalid(format!(
                "the length is out of range; give {least} to {most}"
            )));
        }
        let classes = &PASSWORD_CLASSES[..if special_characters { 4 } else { 3 }];
        let alphabet: Vec<char> = classes.concat().chars().collect();
        loop {
            let password =
                (0..length).map(|_| random_pick(&alphabet)).collect::<Result<String>>()?;
            if classes.iter().all(|class| password.contains(|each| class.contains(each))) {
                return Ok(password);
            }
        }
    }
}

fn site_for(url: &str) -> Result<String> {
    let site = parse_site_url(url).as_ref().and_then(site_of);
    site.ok_or_else(|| Error::invalid("that is no site's address; write it as https://example.com"))
}

impl Credentials {
    pub fn with_email(email: impl Into<String>, password: impl Into<String>) -> Self {
        Self { email: Some(email.into()), password: password.into(), ..Self::default() }
    }

    pub fn with_username(username: impl Into<String>, password: impl Into<String>) -> Self {
        Self { username: Some(username.into()), password: password.into(), ..Self::default() }
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Vault").field(&self.id()).finish()
    }
}
