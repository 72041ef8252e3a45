//! Takes a [`Mask`] through every text of a value.
//!
//! A result leaves a session only if it is [`Redact`]. [`redact_fields`](crate::redact_fields)
//! names every field of a struct, so a new one does not compile until it is masked or excepted.

use serde_json::Value;

use crate::{Error, Mask};

pub trait Redact {
    fn redact(&mut self, mask: &Mask);
}

/// Implements [`Redact`]. The fields after `except` hold no text of a page, a user or a model.
#[doc(hidden)]
#[macro_export]
macro_rules! redact_fields {
    ($type:ty { $($masked:ident),* } except { $($plain:ident),* }) => {
        impl $crate::Redact for $type {
            fn redact(&mut self, mask: &$crate::Mask) {
                let Self { $($masked,)* $($plain: _,)* } = self;
                $(mask.apply($masked);)*
            }
        }
    };
}

impl Redact for String {
    fn redact(&mut self, mask: &Mask) {
        *self = mask.redact(self);
    }
}

impl Redact for Value {
    fn redact(&mut self, mask: &Mask) {
        each_string(self, &|text| text.redact(mask));
    }
}

impl Redact for Error {
    fn redact(&mut self, mask: &Mask) {
        *self = Self::new(self.kind(), mask.redact(&self.to_string()));
    }
}

impl<T: Redact> Redact for Box<T> {
    fn redact(&mut self, mask: &Mask) {
        T::redact(self, mask);
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, mask: &Mask) {
        self.iter_mut().for_each(|value| value.redact(mask));
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, mask: &Mask) {
        self.iter_mut().for_each(|item| item.redact(mask));
    }
}

impl<A: Redact, B: Redact> Redact for (A, B) {
    fn redact(&mut self, mask: &Mask) {
        self.0.redact(mask);
        self.1.redact(mask);
    }
}

/// Changes every text of the JSON: its strings, its keys, and the digits of its numbers.
pub fn each_string(json: &mut Value, change: &dyn Fn(&mut String)) {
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
