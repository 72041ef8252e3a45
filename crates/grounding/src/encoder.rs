//! How close two texts are in meaning.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use webtiller_core::Result;
use webtiller_encoder::{Encoder, dot};

/// What the encoder is to be loaded with.
pub const ADAPTER: &[u8] = include_bytes!("../weights/adapter.safetensors");
/// About 8 MB of vectors.
const MAX_CACHED: usize = 5000;

pub struct SentenceEncoder {
    encoder: Encoder,
    cache: Mutex<HashMap<String, Arc<[f32]>>>,
}

/// The vectors of the texts that one decision compares.
#[derive(Default)]
pub(crate) struct Vectors(HashMap<String, Arc<[f32]>>);

impl SentenceEncoder {
    pub fn new(encoder: Encoder) -> Self {
        Self { encoder, cache: Mutex::default() }
    }

    pub(crate) fn vectors<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Result<Vectors> {
        let wanted: IndexSet<&str> = texts.into_iter().filter(|text| !text.is_empty()).collect();
        let cached =
            |text: &&str| Some(((*text).to_owned(), self.cache.lock().get(*text)?.clone()));
        let mut vectors: HashMap<_, _> = wanted.iter().filter_map(cached).collect();
        let missing: Vec<_> =
            wanted.into_iter().filter(|text| !vectors.contains_key(*text)).collect();
        let computed = self.encoder.embed(&missing)?;
        let mut cache = self.cache.lock();
        if cache.len() + missing.len() > MAX_CACHED {
            cache.clear();
        }
        for (text, vector) in missing.into_iter().zip(computed.into_iter().map(Arc::<[f32]>::from))
        {
            cache.insert(text.to_owned(), vector.clone());
            vectors.insert(text.to_owned(), vector);
        }
        Ok(Vectors(vectors))
    }
}

impl Vectors {
    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The cosine, if both texts were asked for.
    pub fn between(&self, a: &str, b: &str) -> Option<f64> {
        let (a, b) = self.0.get(a).zip(self.0.get(b))?;
        Some(f64::from(dot(a, b)))
    }

    pub fn closeness(&self, a: &str, b: &str) -> f64 {
        self.between(a, b).unwrap_or_default()
    }
}
