//! Keeps secrets and variables from where they must not go.
//!
//! Values enter text at one place, [`SecretGuard::fill`], which knows the field that is about to
//! take it. What leaves the session passes [`SecretGuard::output_mask`], and what leaves for a
//! remote model passes [`SecretGuard::model_mask`], which hides variables too.

mod exposure;
mod from_vault;
mod headers;
mod sites;
mod source;
mod variables;

use std::sync::Arc;

use exposure::Exposure;
pub(crate) use headers::is_a_credential;
use parking_lot::Mutex;
use serde_json::Value;
use sites::CallersSites;
pub use source::Secret;
pub(crate) use source::SecretScope;
use source::{Source, Sources};
use variables::KnownVariables;
use webtiller_browser::{DomainPolicy, Field, Typing};
use webtiller_core::compat::notte::STAND_INS;
use webtiller_core::placeholder::{Variables, has_placeholder, names_in, placeholder, substitute};
use webtiller_core::{Mask, each_string, in_range};

use crate::{Error, ErrorKind, Persona, Result, Text, Vault};

const MAX_SECRETS: usize = 1000;

fn refused(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::SecretRefused, message)
}

#[derive(Default)]
pub(crate) struct SecretGuard {
    pub exposure: Exposure,
    pub sites: CallersSites,
    sources: Sources,
    secrets: Mutex<Arc<Mask>>,
    variables: Mutex<KnownVariables>,
}

impl webtiller_browser::Guard for SecretGuard {
    fn may_receive_credentials(&self, url: &str) -> bool {
        self.sites.is_named(url)
    }

    fn hide(&self, text: &str) -> String {
        self.output_mask().redact(text)
    }
}

impl SecretGuard {
    pub fn new(domains: DomainPolicy) -> Self {
        Self { sites: CallersSites::new(domains), ..Self::default() }
    }

    /// Masks a credential header's value, which a page may echo.
    pub fn hide_header(&self, name: &str, value: &str) -> Result<()> {
        let mut mask = self.secrets.lock();
        headers::tokens_in(value).try_for_each(|token| Arc::make_mut(&mut mask).add(name, token))
    }

    pub fn validate(secrets: &[Secret]) -> Result<()> {
        Self::default().register(secrets, None, None).map(drop)
    }

    /// Lets these be typed while the scope lasts. They are masked for good.
    pub fn register(
        &self,
        secrets: &[Secret],
        vault: Option<Vault>,
        persona: Option<Persona>,
    ) -> Result<SecretScope> {
        in_range("the number of secrets", secrets.len(), 0, MAX_SECRETS)?;
        let source = Arc::new(Source::new(secrets, vault, persona)?);
        for secret in secrets {
            Arc::make_mut(&mut self.secrets.lock()).add(&secret.name, &secret.value)?;
        }
        source.follow_vault(&self.secrets)?;
        self.sources.lock().push(source.clone());
        Ok(SecretScope(self.sources.clone(), source))
    }

    /// Newest first, which is how they rank.
    fn sources(&self) -> impl Iterator<Item = Arc<Source>> {
        self.sources.lock().clone().into_iter().rev()
    }

    fn vault(&self) -> Option<Vault> {
        self.sources().find_map(|source| source.vault.clone())
    }

    pub fn persona(&self) -> Option<Persona> {
        self.sources().find_map(|source| source.persona.clone())
    }

    pub fn output_mask(&self) -> Arc<Mask> {
        // A vault that no longer opens has nothing new to mask, and says so when it is typed from.
        self.sources().for_each(|source| drop(source.follow_vault(&self.secrets)));
        self.secrets.lock().clone()
    }

    pub fn has_secrets(&self) -> bool {
        self.has_vault() || !self.secrets.lock().is_empty()
    }

    pub fn model_mask(&self) -> Mask {
        self.output_mask().with(&self.variables.lock().all())
    }

    /// The secrets, and the values that the steps of now may be using.
    pub fn values_in_use(&self) -> Mask {
        self.output_mask().with(&self.variables.lock().recent)
    }

    pub fn has_vault(&self) -> bool {
        self.vault().is_some()
    }

    pub fn remember(&self, variables: &Variables) -> Result<()> {
        self.variables.lock().remember(variables)
    }

    /// The text for this field, and how it is to be typed. A placeholder that names nothing is
    /// ordinary text. `chosen_on` is the page's address, if the field is the caller's own choice.
    pub fn fill(
        &self,
        text: &Text,
        field: &Field,
        chosen_on: Option<&str>,
        mut typing: Typing,
    ) -> Result<(String, Typing)> {
        self.remember(&text.variables)?;
        let wants_vault = text.as_str().contains(from_vault::PREFIX)
            || STAND_INS.iter().any(|(_, stand_in)| *stand_in == text.as_str().trim());
        let contents =
            self.vault().filter(|_| wants_vault).map(|vault| vault.0.read()).transpose()?;
        let stand_in = contents
            .as_ref()
            .and_then(|contents| from_vault::name_for_stand_in(text.as_str(), field, contents));
        let template = stand_in.map_or(text.as_str().to_owned(), placeholder);

        typing.whole_label = has_placeholder(&template);
        let mut values = text.variables.clone();
        for name in names_in(&template).filter(|name| !text.variables.contains_key(*name)) {
            let (value, bound) = match &contents {
                Some(contents) if name.starts_with(from_vault::PREFIX) => {
                    (from_vault::value(name, field, contents)?, !name.contains("card"))
                }
                None if name.starts_with(from_vault::PREFIX) => {
                    let message = format!("{{{{{name}}}}} needs a vault; give the session one");
                    return Err(Error::new(ErrorKind::NoCredentials, message));
                }
                _ => match self.given_secret(name, field)? {
                    Some(found) => found,
                    None => continue,
                },
            };
            if !bound && !self.sites.is_named_or_reached(chosen_on.unwrap_or(&field.origin)) {
                let origin = &field.origin;
                return Err(refused(format!(
                    "{{{{{name}}}}} goes only to sites that the user has named or opened, and {origin} is not one; the user can name it in the task or in allowed_domains, or bind the secret to it"
                )));
            }
            self.exposure.admit_secret(&field.origin)?;
            Arc::make_mut(&mut self.secrets.lock()).add(name, &value)?;
            // Another frame could take the focus, and with it the keys.
            typing.confined |= bound || chosen_on.is_none();
            typing.shown_as = Some(substitute(&template, |name| text.variables.get(name)));
            values.insert(name.to_owned(), value);
        }
        Ok((substitute(&template, |name| values.get(name)), typing))
    }

    /// Its value, and whether it is bound to a site.
    fn given_secret(&self, name: &str, field: &Field) -> Result<Option<(String, bool)>> {
        self.sources().find_map(|source| source.value_for(name, field).transpose()).transpose()
    }

    /// Puts variables back into data that a model wrote, for their owner.
    pub fn show_variables(&self, data: &mut Value) {
        let known = self.variables.lock().all();
        each_string(data, &|text| *text = substitute(text, |name| known.newest_value(name)));
    }

    /// The names that a placeholder may use.
    pub fn names(&self, variables: &Variables) -> Vec<String> {
        let of_vault = STAND_INS.iter().filter(|_| self.has_vault()).map(|(name, _)| *name);
        let given = self.given().into_iter().map(|secret| secret.name);
        let names = variables.keys().cloned().chain(given).chain(of_vault.map(str::to_owned));
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    fn given(&self) -> Vec<Secret> {
        let own = |source: Arc<Source>| {
            source.given.iter().map(|(secret, _)| secret.clone()).collect::<Vec<_>>()
        };
        self.sources().flat_map(own).collect()
    }

    /// A line for each placeholder that has a value, with the sites that it is for.
    pub fn describe(&self, variables: &Variables) -> Vec<String> {
        let given = self.given().into_iter().map(|secret| match secret.site {
            Some(site) => format!("{} for {site}", placeholder(&secret.name)),
            None => placeholder(&secret.name),
        });
        let stored = self.vault().and_then(|vault| vault.0.read().ok());
        let stored = stored.iter().flat_map(from_vault::describe);
        variables.keys().map(|name| placeholder(name)).chain(given).chain(stored).collect()
    }

    /// Refuses a placeholder without a value, which would otherwise be typed as it stands.
    pub fn require_values(&self, text: &str, variables: &Variables) -> Result<()> {
        self.require_named_values(names_in(text), variables)
    }

    pub fn require_named_values<'a>(
        &self,
        mut names: impl Iterator<Item = &'a str>,
        variables: &Variables,
    ) -> Result<()> {
        let known = self.names(variables);
        match names.find(|name| !known.iter().any(|each| each == name)) {
            Some(name) => Err(Error::invalid(format!(
                "{{{{{name}}}}} has no value; give it as a variable (--var), a secret (--secret) or in a vault (--vault), or write {{{{{{{{{name}}}}}}}}} to type it as it is"
            ))),
            None => Ok(()),
        }
    }
}
