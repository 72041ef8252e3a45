//! Sentence embeddings, computed in this process on the CPU.
//!
//! This crate is internal. It stands apart so that a debug build can optimise the arithmetic alone.

mod bert;
mod fitted;

use std::fmt::Display;
use std::path::Path;

use bert::Bert;
pub use fitted::Network;
use tokenizers::{Tokenizer, TruncationParams};
use webtiller_core::{Error, ErrorKind, Result};

const MAX_TOKENS: usize = 48;

fn unavailable(message: String) -> Error {
    Error::new(ErrorKind::DeciderNotAvailable, message)
}

pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Encoder {
    /// `folder` holds a BERT model's `config.json`, `tokenizer.json` and `model.safetensors`.
    /// `adapter` has a low-rank addition to each of its linear layers.
    pub fn load(folder: &Path, adapter: &[u8]) -> Result<Self> {
        let unreadable = |cause: &dyn Display| {
            unavailable(format!(
                "the model in {} cannot be read ({cause}); it must hold config.json, tokenizer.json and model.safetensors of all-MiniLM-L6-v2",
                folder.display()
            ))
        };
        let mut tokenizer = Tokenizer::from_file(folder.join("tokenizer.json"))
            .map_err(|error| unreadable(&error))?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..TruncationParams::default() };
        tokenizer.with_padding(None);
        tokenizer.with_truncation(Some(truncation)).map_err(|error| unreadable(&error))?;
        let bert = Bert::load(folder, adapter, tokenizer.get_vocab_size(true), MAX_TOKENS)
            .map_err(|error| unreadable(&error))?;
        Ok(Self { tokenizer, bert })
    }

    /// A unit vector for each text.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let tokenize =
            |text: &&str| Ok(self.tokenizer.encode_fast(*text, true)?.get_ids().to_vec());
        let sentences = texts.iter().map(tokenize).collect::<tokenizers::Result<Vec<_>>>();
        let sentences = sentences.map_err(|error| {
            unavailable(format!("the tokenizer failed ({error}); download the model again"))
        })?;
        let mut left = sentences.iter().map(Vec::len).sum::<usize>() / 2;
        let in_first =
            |tokens: &&Vec<u32>| left.checked_sub(tokens.len()).map(|rest| left = rest).is_some();
        let (first, second) = sentences.split_at(sentences.iter().take_while(in_first).count());
        // Two threads nearly halve the wait, and leave larger machines to their browsers.
        let mut later = Vec::new();
        let mut vectors = std::thread::scope(|scope| {
            scope.spawn(|| later = self.bert.embed(second));
            self.bert.embed(first)
        });
        vectors.append(&mut later);
        Ok(vectors)
    }
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}
