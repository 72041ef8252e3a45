//! The boundary that secrets and variables do not cross.
//!
//! Values enter text at one place, [`Boundary::fill`], which knows the field that is about to take
//! it. What leaves the session passes [`Boundary::secrets`], and what leaves for a remote model
//! passes [`Boundary::for_models`], which hides variables too.

mod from_vault;
mod mask;
pub(crate) mod site;

use std::sync::{Arc, LazyLock};

pub(crate) use mask::Mask;
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde_json::Value;
use site::Binding;
use webtiller_browser::{Field, Typing};

use crate::action::Variables;
use crate::store::Revision;
use crate::vault::current_code;
use crate::{Error, ErrorKind, Result, Text, Vault};

/// A batch gives each row new variables, and the oldest are long off the page.
const MAX_REMEMBERED_VARIABLES: usize = 500;
/// browser-use's way to say that a secret is a TOTP key, and its code is to be typed.
const TOTP_SUFFIX: &str = "bu_2fa_code";

/// `{{name}}`, or browser-use's `<secret>name</secret>`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{\s*([\w.\- ]+?)\s*\}\}|<secret>([\w.\- ]+)</secret>").expect("a valid pattern")
});

#[derive(Clone)]
pub(crate) struct Secret {
    pub name: String,
    pub value: String,
    /// The domain pattern of the frames that may have it, if not all.
    pub site: Option<String>,
}

pub(crate) struct Boundary {
    given: Vec<(Secret, Option<Binding>)>,
    vault: Option<Vault>,
    vault_seen: Mutex<Option<Revision>>,
    secrets: Mutex<Arc<Mask>>,
    variables: Mutex<Mask>,
}

impl Boundary {
    pub fn new(secrets: &[Secret], vault: Option<Vault>) -> Result<Self> {
        let mut mask = Mask::default();
        let mut given = Vec::new();
        for secret in secrets {
            if PLACEHOLDER
                .find(&format!("{{{{{}}}}}", secret.name))
                .is_none_or(|found| found.start() > 0)
            {
                return Err(Error::invalid(
                    "a secret's name cannot stand in a placeholder; use letters, digits, _, - and .",
                ));
            }
            mask.add(&secret.name, &secret.value)?;
            given.push((
                secret.clone(),
                secret.site.as_deref().map(Binding::from_pattern).transpose()?,
            ));
        }
        // One that is bound to a site outranks a namesake that is not.
        given.sort_by_key(|(_, binding)| binding.is_none());
        let boundary = Self {
            given,
            vault,
            vault_seen: Mutex::default(),
            secrets: Mutex::new(Arc::new(mask)),
            variables: Mutex::default(),
        };
        boundary.follow_vault()?;
        Ok(boundary)
    }

    pub fn secrets(&self) -> Arc<Mask> {
        // A vault that no longer opens has nothing new to mask, and says so when it is typed from.
        let _ = self.follow_vault();
        self.secrets.lock().clone()
    }

    /// Masks what has been added to the vault since it was last looked at.
    fn follow_vault(&self) -> Result<()> {
        let Some(Vault(record)) = &self.vault else { return Ok(()) };
        let (mut seen, revision) = (self.vault_seen.lock(), record.revision());
        if std::mem::replace(&mut *seen, revision) != revision {
            let mut mask = self.secrets.lock();
            from_vault::always_masked(&record.read()?)
                .try_for_each(|(name, value)| Arc::make_mut(&mut mask).add(name, value))?;
        }
        Ok(())
    }

    pub fn for_models(&self) -> Mask {
        self.secrets().with(&self.variables.lock())
    }

    pub fn has_vault(&self) -> bool {
        self.vault.is_some()
    }

    pub fn remember(&self, variables: &Variables) -> Result<()> {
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
            self.vault.as_ref().filter(|_| wants_vault).map(|vault| vault.0.read()).transpose()?;
        let stand_in = contents
            .as_ref()
            .and_then(|contents| from_vault::name_for_stand_in(text.as_str(), field, contents));
        let template = stand_in.map_or(text.as_str().to_owned(), |name| format!("{{{{{name}}}}}"));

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
            Arc::make_mut(&mut self.secrets.lock()).add(name, &value)?;
            typing.confined |= bound;
            typing.shown_as = Some(substitute(&template, |name| text.variables.get(name)));
            values.insert(name.to_owned(), value);
        }
        Ok((substitute(&template, |name| values.get(name)), typing))
    }

    /// Its value, and whether it is bound to a site.
    fn given_secret(&self, name: &str, field: &Field) -> Result<Option<(String, bool)>> {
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
        let sites: Vec<_> = namesakes()
            .filter_map(|(_, binding)| Some(binding.as_ref()?.pattern.as_str()))
            .collect();
        let message = || {
            format!(
                "{{{{{name}}}}} is for {}, and this field belongs to {}; check that this is the right site",
                sites.join(" and "),
                field.origin
            )
        };
        if sites.is_empty() {
            Ok(None)
        } else {
            Err(Error::new(ErrorKind::SecretRefused, message()))
        }
    }

    /// Puts variables back into data that a model wrote, for their owner.
    pub fn show_variables(&self, data: &mut Value) {
        let known = self.variables.lock();
        each_string(data, &|text| *text = substitute(text, |name| known.newest_value(name)));
    }

    /// The names that a placeholder may use.
    pub fn names(&self, variables: &Variables) -> Vec<String> {
        let of_vault = from_vault::NAMES.iter().filter(|_| self.has_vault()).map(|(name, _)| *name);
        let names = variables
            .keys()
            .chain(self.given.iter().map(|(secret, _)| &secret.name))
            .map(String::as_str);
        names
            .chain(of_vault)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// Refuses a placeholder without a value, which would otherwise be typed as it stands.
    pub fn require_values(&self, text: &str, variables: &Variables) -> Result<()> {
        let known = self.names(variables);
        match names_in(text).find(|name| !known.iter().any(|each| each == name)) {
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

fn names_in(text: &str) -> impl Iterator<Item = &str> {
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
