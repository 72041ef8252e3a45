//! The boundary that secrets and variables do not cross.
//!
//! Values enter text at one place, [`Boundary::fill`], just before it is typed. What leaves the
//! session passes [`Boundary::secrets`], and what leaves for a remote model passes
//! [`Boundary::for_models`], which hides variables too.

mod mask;

use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
pub(crate) use mask::Mask;
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::action::Variables;
use crate::{Error, Result, Text};

/// A batch gives each row new variables, and the oldest are long off the page.
const MAX_REMEMBERED: usize = 500;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*([\w.\- ]+?)\s*\}\}").expect("a valid pattern"));

pub(crate) struct Boundary {
    values: Variables,
    secrets: Arc<Mask>,
    used: Mutex<Used>,
}

/// The variables used so far, and the mask that was last built for them.
#[derive(Default)]
struct Used {
    variables: IndexSet<(String, String)>,
    mask: Option<Arc<Mask>>,
}

impl Boundary {
    pub fn new(secrets: Variables) -> Result<Self> {
        let mask = Mask::new(secrets.iter())?;
        Ok(Self { values: secrets, secrets: Arc::new(mask), used: Mutex::default() })
    }

    pub fn secrets(&self) -> Arc<Mask> {
        self.secrets.clone()
    }

    pub fn for_models(&self) -> Result<Arc<Mask>> {
        let Used { variables, mask } = &mut *self.used.lock();
        if let Some(mask) = mask {
            return Ok(mask.clone());
        }
        let newest_first = variables.iter().rev().map(|(name, value)| (name, value));
        Ok(mask.insert(Arc::new(Mask::new(self.values.iter().chain(newest_first))?)).clone())
    }

    pub fn remember(&self, variables: &Variables) {
        let Used { variables: known, mask } = &mut *self.used.lock();
        for (name, value) in variables {
            if known.insert((name.clone(), value.clone())) {
                *mask = None;
            }
        }
        known.drain(..known.len().saturating_sub(MAX_REMEMBERED));
    }

    /// A placeholder that names nothing is ordinary text.
    pub fn fill(&self, text: &Text) -> String {
        self.remember(&text.variables);
        substitute(text.as_str(), |name| text.variables.get(name).or(self.values.get(name)))
    }

    /// Puts variables back into data that a model wrote, for their owner.
    pub fn show_variables(&self, data: &mut Value) {
        let used = self.used.lock();
        let value_of = |name: &str| {
            used.variables.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value)
        };
        each_string(data, &|text| *text = substitute(text, value_of));
    }

    pub fn names<'a>(&'a self, variables: &'a Variables) -> Vec<String> {
        variables.keys().chain(self.values.keys()).cloned().collect()
    }

    /// Refuses a placeholder without a value, which would otherwise be typed as it stands.
    pub fn require_values(&self, text: &str, variables: &Variables) -> Result<()> {
        let mut names = PLACEHOLDER.captures_iter(text).map(|found| found[1].to_owned());
        match names.find(|name| !variables.contains_key(name) && !self.values.contains_key(name)) {
            Some(name) => Err(Error::invalid(format!(
                "{{{{{name}}}}} has no value; give it as a variable (--var) or a secret (--secret)"
            ))),
            None => Ok(()),
        }
    }
}

pub(crate) fn substitute<'a>(
    template: &str,
    value_of: impl Fn(&str) -> Option<&'a String>,
) -> String {
    PLACEHOLDER
        .replace_all(template, |found: &Captures| {
            value_of(&found[1]).map_or(&found[0], String::as_str).to_owned()
        })
        .into_owned()
}

fn each_string(json: &mut Value, change: &dyn Fn(&mut String)) {
    match json {
        Value::String(text) => change(text),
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
