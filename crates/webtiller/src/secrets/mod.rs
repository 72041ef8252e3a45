//! The boundary that secrets and variables do not cross.
//!
//! Values enter text at one place, [`Boundary::fill`], which knows the field that is about to take
//! it. What leaves the session passes [`Boundary::secrets`], and what leaves for a remote model
//! passes [`Boundary::for_models`], which hides variables too.

mod exposure;
mod from_vault;
mod mask;
pub(crate) mod site;
mod source;

use std::sync::{Arc, LazyLock};

use exposure::Exposure;
pub(crate) use mask::Mask;
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde_json::Value;
pub(crate) use source::Loan;
pub use source::Secret;
use source::{Source, Sources};
use webtiller_browser::{Field, Typing};

use crate::action::Variables;
use crate::error::in_range;
use crate::text::pattern;
use crate::{Error, ErrorKind, Persona, Result, Text, Vault};

const MAX_SECRETS: usize = 1000;
/// In a long session, the oldest values are long off the page.
const MAX_REMEMBERED_VARIABLES: usize = 500;

/// `{{name}}`, or browser-use's `<secret>name</secret>`.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{\s*([\w.\- ]+?)\s*\}\}|<secret>([\w.\- ]+)</secret>"));

#[derive(Default)]
pub(crate) struct Boundary {
    pub exposure: Exposure,
    sources: Sources,
    secrets: Mutex<Arc<Mask>>,
    variables: Mutex<Mask>,
}

impl Boundary {
    pub fn validate(secrets: &[Secret]) -> Result<()> {
        Self::default().lend(secrets, None, None).map(drop)
    }

    /// Lets these be typed while the loan lasts. They are masked for good.
    pub fn lend(
        &self,
        secrets: &[Secret],
        vault: Option<Vault>,
        persona: Option<Persona>,
    ) -> Result<Loan> {
        in_range("the number of secrets", secrets.len(), 0, MAX_SECRETS)?;
        let source = Arc::new(Source::new(secrets, vault, persona)?);
        for secret in secrets {
            Arc::make_mut(&mut self.secrets.lock()).add(&secret.name, &secret.value)?;
        }
        source.follow_vault(&self.secrets)?;
        self.sources.lock().push(source.clone());
        Ok(Loan(self.sources.clone(), source))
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

    pub fn secrets(&self) -> Arc<Mask> {
        // A vault that no longer opens has nothing new to mask, and says so when it is typed from.
        self.sources().for_each(|source| drop(source.follow_vault(&self.secrets)));
        self.secrets.lock().clone()
    }

    pub fn has_secrets(&self) -> bool {
        self.has_vault() || !self.secrets.lock().is_empty()
    }

    pub fn for_models(&self) -> Mask {
        self.secrets().with(&self.variables.lock())
    }

    pub fn has_vault(&self) -> bool {
        self.vault().is_some()
    }

    pub fn remember(&self, variables: &Variables) -> Result<()> {
        in_range("the number of variables", variables.len(), 0, MAX_REMEMBERED_VARIABLES)?;
        let mut known = self.variables.lock();
        variables.iter().try_for_each(|(name, value)| known.add(name, value))?;
        known.keep_newest(MAX_REMEMBERED_VARIABLES);
        Ok(())
    }

    /// The text for this field, and how it is to be typed. A placeholder that names nothing is
    /// ordinary text.
    pub fn fill(&self, text: &Text, field: &Field, mut typing: Typing) -> Result<(String, Typing)> {
        self.remember(&text.variables)?;
        let wants_vault = text.as_str().contains(from_vault::PREFIX)
            || from_vault::NAMES.iter().any(|(_, stand_in)| *stand_in == text.as_str().trim());
        let contents =
            self.vault().filter(|_| wants_vault).map(|vault| vault.0.read()).transpose()?;
        let stand_in = contents
            .as_ref()
            .and_then(|contents| from_vault::name_for_stand_in(text.as_str(), field, contents));
        let template = stand_in.map_or(text.as_str().to_owned(), |name| format!("{{{{{name}}}}}"));

        typing.whole_label = names_in(&template).next().is_some();
        let mut values = text.variables.clone();
        for name in names_in(&template).filter(|name| !text.variables.contains_key(*name)) {
            let (value, bound) = match &contents {
                Some(contents) if name.starts_with(from_vault::PREFIX) => {
                    (from_vault::value(name, field, contents)?, !name.contains("card"))
                }
                None if name.starts_with(from_vault::PREFIX) => {
                    return Err(Error::new(
                        ErrorKind::NoCredentials,
                        format!("{{{{{name}}}}} needs a vault; give the session one"),
                    ));
                }
                _ => match self.given_secret(name, field)? {
                    Some(found) => found,
                    None => continue,
                },
            };
            self.exposure.admit_secret(&field.origin)?;
            Arc::make_mut(&mut self.secrets.lock()).add(name, &value)?;
            typing.confined |= bound;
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
        let known = self.variables.lock();
        each_string(data, &|text| *text = substitute(text, |name| known.newest_value(name)));
    }

    /// The names that a placeholder may use.
    pub fn names(&self, variables: &Variables) -> Vec<String> {
        let of_vault = from_vault::NAMES.iter().filter(|_| self.has_vault()).map(|(name, _)| *name);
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
            Some(site) => format!("{{{{{}}}}} for {site}", secret.name),
            None => format!("{{{{{}}}}}", secret.name),
        });
        let stored = self.vault().and_then(|vault| vault.0.read().ok());
        let stored = stored.iter().flat_map(from_vault::describe);
        variables.keys().map(|name| format!("{{{{{name}}}}}")).chain(given).chain(stored).collect()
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
                "{{{{{name}}}}} has no value; give it as a variable (--var), a secret (--secret) or in a vault (--vault)"
            ))),
            None => Ok(()),
        }
    }
}

fn name_of<'a>(placeholder: &Captures<'a>) -> &'a str {
    placeholder.get(1).or(placeholder.get(2)).map_or("", |name| name.as_str())
}

pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.captures_iter(text).map(|found| name_of(&found))
}

/// One pass, so that a value which looks like a placeholder stays as it is.
pub(crate) fn substitute<'a>(
    template: &str,
    value_of: impl Fn(&str) -> Option<&'a String>,
) -> String {
    PLACEHOLDER
        .replace_all(template, |found: &Captures| {
            value_of(name_of(found)).map_or(&found[0], String::as_str).to_owned()
        })
        .into_owned()
}

fn each_string(json: &mut Value, change: &dyn Fn(&mut String)) {
    match json {
        Value::String(text) => change(text),
        Value::Number(number) => {
            let mut digits = number.to_string();
            change(&mut digits);
            // A short value is as likely to be any other count.
            if digits.starts_with("{{") && number.to_string().len() >= 4 {
                *json = digits.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(fields) => {
            let entries = std::mem::take(fields).into_iter().map(|(mut name, mut field)| {
                change(&mut name);
                each_string(&mut field, change);
                (name, field)
            });
            *fields = entries.collect();
        }
        _ => {}
    }
}
