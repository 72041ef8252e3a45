//! What a model takes. A request that it rejects is made plainer and sent again, and what then
//! worked is remembered, so that no later request fails the same way.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use serde_json::Value;

use super::providers::Structure;
use super::sampling::{Sampling, Setting};
use crate::failure::{Cause, Failed};

/// A decider's schema differs with every page.
const MAX_REMEMBERED_SCHEMAS: usize = 256;
/// A provider that has rejected this many schemas, and taken none, is sent no more.
const SCHEMAS_TO_TRY: usize = 3;

/// The form that one request takes.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub structure: Structure,
    /// How many of its images are sent, counted from the last.
    pub images: usize,
    pub sampling: Sampling,
}

impl Form {
    /// The next form to try after this one was turned down.
    pub fn plainer(mut self, failed: &Failed) -> Option<Self> {
        let is_blamed = |setting: &Setting| self.sampling.has(*setting) && failed.blames(*setting);
        if let Some(setting) = Setting::ALL.into_iter().find(is_blamed) {
            self.sampling.remove(setting);
            return Some(self);
        }
        match (failed.cause?, self.structure) {
            (Cause::ImagesRejected, _) if self.images > 0 => {
                self.images = usize::from(self.images > 1);
            }
            // Gemini gives no reason when a schema is too large for it.
            (Cause::SchemaRejected | Cause::BadRequest, Structure::Schema) => {
                self.structure = Structure::JsonObject;
            }
            (Cause::SchemaRejected, Structure::JsonObject) => self.structure = Structure::Prompt,
            _ => return None,
        }
        Some(self)
    }
}

pub(super) struct Abilities {
    /// The most that a request may ask for.
    best: Form,
    /// What worked for each schema, by its hash.
    schemas: IndexMap<u64, Structure>,
    has_taken_schema: bool,
    has_taken_image: bool,
}

fn hash(schema: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    schema.to_string().hash(&mut hasher);
    hasher.finish()
}

impl Abilities {
    pub fn new(best: Form) -> Self {
        Self { best, schemas: IndexMap::new(), has_taken_schema: false, has_taken_image: false }
    }

    pub fn form_for(&self, schema: Option<&Value>, images: usize) -> Form {
        let known = |schema| self.schemas.get(&hash(schema)).copied();
        let structure =
            schema.map_or(Structure::Prompt, |schema| known(schema).unwrap_or(self.best.structure));
        Form { structure, images: images.min(self.best.images), ..self.best }
    }

    /// Takes in a request that was first sent as `tried`, and warns of what the model will lack.
    pub fn learn(&mut self, model: &str, schema: Option<&Value>, tried: Form, worked: Form) {
        for setting in Setting::ALL {
            if self.best.sampling.has(setting) && !worked.sampling.has(setting) {
                tracing::warn!("{model} rejected the {}, so it is not sent", setting.name());
                self.best.sampling.remove(setting);
            }
        }
        self.has_taken_image |= worked.images > 0;
        if worked.images < tried.images {
            let outcome = match worked.images {
                0 if self.has_taken_image => "this request went without",
                0 => "it is sent none",
                _ => "it is sent only the last of each request",
            };
            tracing::warn!("{model} rejected the images, so {outcome}");
            if worked.images > 0 || !self.has_taken_image {
                self.best.images = worked.images;
            }
        }
        let is_news = worked.structure == Structure::Schema || worked.structure != tried.structure;
        if let Some(schema) = schema.filter(|_| is_news) {
            // The rejection of a schema that has been taken was that one request's fault.
            let known = self.schemas.entry(hash(schema)).or_insert(worked.structure);
            if *known != Structure::Schema {
                *known = worked.structure;
            }
            self.schemas.drain(..self.schemas.len().saturating_sub(MAX_REMEMBERED_SCHEMAS));
            self.has_taken_schema |= worked.structure == Structure::Schema;
            if !self.has_taken_schema && self.schemas.len() >= SCHEMAS_TO_TRY {
                self.best.structure = worked.structure;
            }
        }
    }
}
