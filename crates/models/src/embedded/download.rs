//! Fetches the model from Hugging Face, at one revision and checked against its hashes.

use std::error::Error as StdError;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

use crate::{Error, ErrorKind, Result, http};

pub const MODEL_NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";
const REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
const FILES: [(&str, &str); 3] = [
    ("config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
    ("tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];
const MAX_FILE_BYTES: u64 = 100 << 20;
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub fn is_complete(folder: &Path) -> bool {
    FILES.iter().all(|(name, _)| folder.join(name).is_file())
}

/// Fetches the files that `folder` lacks. A file gets its name only once it is whole.
pub async fn download(folder: &Path) -> Result<()> {
    let hub = crate::variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
    for (name, hash) in FILES.iter().filter(|(name, _)| !folder.join(name).is_file()) {
        let url = format!("{}/{MODEL_NAME}/resolve/{REVISION}/{name}", hub.trim_end_matches('/'));
        fetch(&url, folder, name, hash).await.map_err(|error| {
            let advice = "check the network, or put its files in a folder and name that in WEBTILLER_EMBEDDED_MODEL";
            let cause = http::root_cause(&*error);
            Error::new(ErrorKind::Unavailable, format!("{MODEL_NAME} cannot be downloaded from {hub} to {} ({cause}); {advice}", folder.display()))
        })?;
    }
    Ok(())
}

async fn fetch(
    url: &str,
    folder: &Path,
    name: &str,
    hash: &str,
) -> Result<(), Box<dyn StdError + Send + Sync>> {
    std::fs::create_dir_all(folder)?;
    let client = http::builder().read_timeout(STALL_TIMEOUT).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
    let progress =
        ProgressBar::new(response.content_length().unwrap_or_default()).with_style(style);
    progress.set_message(format!("Downloading {name}"));
    if progress.is_hidden() && name.ends_with("safetensors") {
        eprintln!("Downloading {MODEL_NAME} (90 MB, once) to {}", folder.display());
    }
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    let mut digest = Sha256::new();
    while let Some(chunk) = response.chunk().await?.filter(|_| progress.position() < MAX_FILE_BYTES)
    {
        file.write_all(&chunk)?;
        digest.update(&chunk);
        progress.inc(chunk.len() as u64);
    }
    progress.finish_and_clear();
    if format!("{:x}", digest.finalize()) != hash {
        return Err(format!("{name} does not have the expected hash").into());
    }
    file.persist(folder.join(name))?;
    Ok(())
}
