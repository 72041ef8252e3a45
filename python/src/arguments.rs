//! The arguments of a request, and the form of its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use webtiller::{ChatModel, Decider, Error, ErrorKind, Result, Text};

use crate::callbacks::Caller;
use crate::models::{DeciderSpec, Model};

#[derive(Deserialize)]
pub struct Arguments(Value);

pub fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

pub fn parse<T: DeserializeOwned>(json: &Value) -> Result<T> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| invalid(format!("an argument is not valid: {error}")))
}

pub fn wire(value: impl Serialize) -> Result<Box<RawValue>> {
    serde_json::value::to_raw_value(&value)
        .map_err(|error| invalid(format!("the result is not JSON: {error}")))
}

impl Arguments {
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_path_to_error::deserialize(&self.0[name]).map_err(|error| {
            let inner = error
                .path()
                .iter()
                .next_back()
                .map(ToString::to_string)
                .filter(|_| name == "agent");
            invalid(format!(
                "`{}` is not valid: {}",
                inner.as_deref().unwrap_or(name),
                error.inner()
            ))
        })
    }

    pub fn all<T: DeserializeOwned>(&self) -> Result<T> {
        parse(&self.0)
    }

    pub fn variables(&self) -> Result<impl Iterator<Item = (String, String)>> {
        Ok(self
            .get::<BTreeMap<String, Text>>("variables")?
            .into_iter()
            .map(|(name, value)| (name, value.as_str().to_owned())))
    }

    pub fn decider(&self, caller: Caller) -> Result<Option<Arc<dyn Decider>>> {
        self.get::<Option<DeciderSpec>>("decider")?
            .map(|decider| decider.build(&caller))
            .transpose()
    }

    pub fn model(&self, caller: &Caller) -> Result<Option<Arc<dyn ChatModel>>> {
        self.get::<Option<Model>>("model")?.map(|model| model.build(caller)).transpose()
    }

    /// Of a command.
    pub fn take_fields(&mut self) -> serde_json::Map<String, Value> {
        self.0
            .get_mut("fields")
            .and_then(Value::as_object_mut)
            .map(std::mem::take)
            .unwrap_or_default()
    }
}

pub fn unknown(method: &str) -> Error {
    invalid(format!("{method} is not a method of this build; reinstall webtiller"))
}
