//! Where secrets come from: the session's own, and those that a run registers.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use webtiller_browser::Field;

use super::{from_vault, refused};
use crate::site::Binding;
use crate::store::Revision;
use crate::vault::current_code;
use crate::{Error, Persona, Result, Vault};
use webtiller_core::Mask;
use webtiller_core::compat::browser_use::TOTP_SUFFIX;
use webtiller_core::placeholder::{is_placeholder, placeholder};

/// Fills `{{name}}` in typed text. The value is masked in all that leaves the session.
#[derive(Clone)]
pub struct Secret {
    pub(crate) name: String,
    pub(super) value: String,
    pub(super) site: Option<String>,
}

impl Secret {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), site: None }
    }

    /// Has it typed only into frames that match a domain pattern.
    pub fn only_for(self, site: impl Into<String>) -> Self {
        Self { site: Some(site.into()), ..self }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&placeholder(&self.name))
    }
}

pub(super) struct Source {
    pub given: Vec<(Secret, Option<Binding>)>,
    pub vault: Option<Vault>,
    pub persona: Option<Persona>,
    vault_seen: Mutex<Option<Revision>>,
}

/// Oldest first.
pub(super) type Sources = Arc<Mutex<Vec<Arc<Source>>>>;

/// Takes a source away again when it is dropped.
pub(crate) struct SecretScope(pub(super) Sources, pub(super) Arc<Source>);

impl Drop for SecretScope {
    fn drop(&mut self) {
        self.0.lock().retain(|source| !Arc::ptr_eq(source, &self.1));
    }
}

impl Source {
    /// A persona's vault serves unless another is given.
    pub fn new(secrets: &[Secret], vault: Option<Vault>, persona: Option<Persona>) -> Result<Self> {
        let bound = |secret: &Secret| {
            if !is_placeholder(&placeholder(&secret.name)) {
                return Err(Error::invalid(
                    "a secret's name cannot stand in a placeholder; use letters, digits, _, - and .",
                ));
            }
            Ok((secret.clone(), secret.site.as_deref().map(Binding::from_pattern).transpose()?))
        };
        let mut given = secrets.iter().map(bound).collect::<Result<Vec<_>>>()?;
        // One that is bound to a site outranks a namesake that is not.
        given.sort_by_key(|(_, binding)| binding.is_none());
        let vault = match (vault, &persona) {
            (None, Some(persona)) => persona.vault()?,
            (vault, _) => vault,
        };
        Ok(Self { given, vault, persona, vault_seen: Mutex::default() })
    }

    /// Masks what has been added to the vault since it was last looked at.
    pub fn follow_vault(&self, mask: &Mutex<Arc<Mask>>) -> Result<()> {
        let Some(Vault(record)) = &self.vault else { return Ok(()) };
        let (mut seen, revision) = (self.vault_seen.lock(), record.revision());
        if std::mem::replace(&mut *seen, revision) != revision {
            let mut mask = mask.lock();
            // A persona's address is there to be given out.
            let public = self.persona.as_ref().and_then(|persona| persona.email().ok());
            from_vault::always_masked(&record.read()?)
                .filter(|(_, value)| Some(*value) != public.as_ref())
                .try_for_each(|(name, value)| Arc::make_mut(&mut mask).add(name, value))?;
        }
        Ok(())
    }

    /// A given secret's value, and whether it is bound to a site.
    pub fn value_for(&self, name: &str, field: &Field) -> Result<Option<(String, bool)>> {
        let namesakes = || self.given.iter().filter(|(secret, _)| secret.name == name);
        if let Some((secret, binding)) = namesakes().find(|(_, binding)| {
            binding.as_ref().is_none_or(|binding| binding.admits(&field.origin))
        }) {
            let value = if name.ends_with(TOTP_SUFFIX) {
                current_code(&secret.value)?
            } else {
                secret.value.clone()
            };
            return Ok(Some((value, binding.is_some())));
        }
        let sites: Vec<_> = namesakes().filter_map(|(secret, _)| secret.site.as_deref()).collect();
        if sites.is_empty() {
            return Ok(None);
        }
        let (sites, origin) = (sites.join(" and "), &field.origin);
        Err(refused(format!(
            "{{{{{name}}}}} is for {sites}, and this field belongs to {origin}; check that this is the right site"
        )))
    }
}
