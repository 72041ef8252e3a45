//! How close two texts are in meaning.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use webtiller_models::embedded::{self, Encoder};

use crate::Result;

pub(super) const ADAPTER: &[u8] = include_bytes!("weights/adapter.safetensors");
/// About 8 MB of vectors.
const MAX_CACHED: usize = 5000;

static LOADED: tokio::sync::Mutex<Vec<(PathBuf, Arc<Meaning>)>> =
    tokio::sync::Mutex::const_new(Vec::new());

pub(super) struct Meaning {
    encoder: Encoder,
    cache: Mutex<HashMap<String, Arc<[f32]>>>,
}

/// The vectors of the texts that one decision compares.
#[derive(Default)]
pub(super) struct Vectors(HashMap<String, Arc<[f32]>>);

impl Meaning {
    pub async fn shared(folder: &Path, downloads: bool) -> Result<Arc<Self>> {
        let mut loaded = LOADED.lock().await;
        if let Some((_, meaning)) = loaded.iter().find(|(known, _)| known == folder) {
            return Ok(meaning.clone());
        }
        if downloads {
            embedded::download(folder).await?;
        }
        let meaning =
            Arc::new(Self { encoder: Encoder::load(folder, ADAPTER)?, cache: Mutex::default() });
        loaded.push((folder.to_owned(), meaning.clone()));
        Ok(meaning)
    }

    pub fn vectors<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Result<Vectors> {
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
        Some(f64::from(embedded::dot(a, b)))
    }

    pub fn closeness(&self, a: &str, b: &str) -> f64 {
        self.between(a, b).unwrap_or_default()
    }
}
