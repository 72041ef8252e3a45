//! Fetches the model from Hugging Face, at one revision and checked against its hashes. It follows
//! the variables of the hub's own client.

use std::error::Error as StdError;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{StatusCode, header};
use sha2::{Digest, Sha256};
use tokio::time::sleep;

use crate::{Error, ErrorKind, Result, http, variable};

pub const MODEL_NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";
const REVISION: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
const FILES: [(&str, &str); 3] = [
    ("config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
    ("tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];
const MAX_FILE_BYTES: u64 = 100 << 20;
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// In a row, and without progress.
const MAX_RETRIES: u32 = 3;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);
const LOCK_POLL: Duration = Duration::from_millis(100);

type Fault = Box<dyn StdError + Send + Sync>;

/// Why one request did not bring the rest of a file.
enum Setback {
    /// With the pause that the hub asked for.
    Passing(Fault, Option<Duration>),
    Final(Fault),
}

impl From<io::Error> for Setback {
    fn from(error: io::Error) -> Self {
        Self::Final(error.into())
    }
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() {
            Self::Final(error.into())
        } else {
            Self::Passing(error.into(), None)
        }
    }
}

pub fn is_complete(folder: &Path) -> bool {
    FILES.iter().all(|(name, _)| folder.join(name).is_file())
}

/// Fetches the files that `folder` lacks. A file gets its name only once it is whole.
pub async fn download(folder: &Path) -> Result<()> {
    if is_complete(folder) {
        return Ok(());
    }
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
    fill(folder, hub.trim_end_matches('/')).await.map_err(|error| {
        let advice = "check the network, or put its files in a folder and name that in WEBTILLER_EMBEDDED_MODEL";
        let cause = http::root_cause(&*error);
        Error::new(ErrorKind::DeciderNotAvailable, format!("{MODEL_NAME} cannot be downloaded from {hub} to {} ({cause}); {advice}", folder.display()))
    })
}

async fn fill(folder: &Path, hub: &str) -> Result<(), Fault> {
    fs::create_dir_all(folder)?;
    // Processes take turns, since they share the partial files. Some file systems have no locks.
    let lock = File::open(folder)?;
    while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
        sleep(LOCK_POLL).await;
    }
    for (name, hash) in FILES.into_iter().filter(|(name, _)| !folder.join(name).is_file()) {
        let partial = folder.join(format!("{name}.partial"));
        if !copy_from_cache(name, hash, &partial).await? {
            if is_offline() {
                return Err("HF_HUB_OFFLINE is set".into());
            }
            if name.ends_with("safetensors") {
                tracing::warn!("downloading {MODEL_NAME} (90 MB, once) to {}", folder.display());
            }
            fetch(&format!("{hub}/{MODEL_NAME}/resolve/{REVISION}/{name}"), hash, &partial).await?;
        }
        fs::rename(partial, folder.join(name))?;
    }
    Ok(())
}

fn is_offline() -> bool {
    let value = variable("HF_HUB_OFFLINE").or_else(|| variable("TRANSFORMERS_OFFLINE"));
    value.is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

fn hub_cache() -> Option<PathBuf> {
    let path = |name| variable(name).map(PathBuf::from);
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path("HF_HUB_CACHE").or(path("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")))
}

/// Any revision serves, if its file is the same.
async fn copy_from_cache(name: &str, hash: &str, to: &Path) -> io::Result<bool> {
    let snapshots = format!("models--{}/snapshots", MODEL_NAME.replace('/', "--"));
    let revisions = hub_cache().and_then(|cache| fs::read_dir(cache.join(snapshots)).ok());
    for revision in revisions.into_iter().flatten().flatten() {
        let cached = revision.path().join(name);
        if has_hash(&cached, hash).await {
            return tokio::fs::copy(cached, to).await.map(|_| true);
        }
    }
    Ok(false)
}

async fn has_hash(path: &Path, hash: &str) -> bool {
    let path = path.to_owned();
    let found = tokio::task::spawn_blocking(move || {
        let mut digest = Sha256::new();
        io::copy(&mut File::open(path).ok()?, &mut digest).ok()?;
        Some(format!("{:x}", digest.finalize()))
    });
    found.await.ok().flatten().is_some_and(|found| found == hash)
}

fn length_of(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}

async fn fetch(url: &str, hash: &str, partial: &Path) -> Result<(), Fault> {
    // What an earlier process left may be damaged, and is then worth one start from nothing.
    for _ in 0..=usize::from(length_of(partial) > 0) {
        fetch_with_retries(url, partial).await?;
        if has_hash(partial, hash).await {
            return Ok(());
        }
        fs::remove_file(partial)?;
    }
    let name = url.rsplit('/').next().unwrap_or(url);
    Err(format!("{name} does not have the expected hash").into())
}

async fn fetch_with_retries(url: &str, partial: &Path) -> Result<(), Fault> {
    let client = http::builder().read_timeout(STALL_TIMEOUT).build()?;
    let (mut retries, mut most) = (0, length_of(partial));
    loop {
        let (fault, asked) = match fetch_rest(&client, url, partial).await {
            Ok(()) => return Ok(()),
            Err(Setback::Final(fault)) => return Err(fault),
            Err(Setback::Passing(fault, asked)) => (fault, asked),
        };
        if length_of(partial) > most {
            (retries, most) = (0, length_of(partial));
        }
        let pause = asked.unwrap_or(http::backoff(retries));
        if retries == MAX_RETRIES || pause > LONGEST_RETRY_AFTER {
            return Err(fault);
        }
        sleep(pause).await;
        retries += 1;
    }
}

async fn fetch_rest(client: &reqwest::Client, url: &str, partial: &Path) -> Result<(), Setback> {
    let mut size = length_of(partial);
    let request = || match size {
        0 => client.get(url),
        _ => client.get(url).header(header::RANGE, format!("bytes={size}-")),
    };
    // The token does not follow a redirect to another origin. An expired one is refused even for a
    // public model, which needs none.
    let with_token = match variable("HF_TOKEN") {
        Some(token) => Some(request().bearer_auth(token).send().await?),
        None => None,
    };
    let mut response = match with_token.filter(|reply| reply.status() != StatusCode::UNAUTHORIZED) {
        Some(response) => response,
        None => request().send().await?,
    };
    let status = response.status();
    let fault = || Fault::from(format!("HTTP {status}"));
    match status.as_u16() {
        200 => size = 0,
        206 => {}
        416 if size > 0 => return Ok(()),
        408 | 429 | 500.. => {
            return Err(Setback::Passing(fault(), http::retry_after(response.headers())));
        }
        _ => return Err(Setback::Final(fault())),
    }
    let mut file = File::options().create(true).append(true).open(partial)?;
    file.set_len(size)?;
    while let Some(chunk) = response.chunk().await?.filter(|_| size < MAX_FILE_BYTES) {
        file.write_all(&chunk)?;
        size += chunk.len() as u64;
    }
    Ok(())
}
