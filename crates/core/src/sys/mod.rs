//! What is asked of the operating system. All that differs between systems is in `unix` and `windows`,
//! which have the same functions.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

use std::io::{self, Write};
use std::path::Path;

pub use own::*;

use crate::{Error, ErrorKind, Result};

/// Replaces a file in one move, with one that only its owner can read.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    sync_folder(folder)
}

pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        let message = format!("the system gives no random numbers ({error}); check /dev/urandom");
        Error::new(ErrorKind::File, message)
    })?;
    Ok(bytes)
}

/// One of the items, each as likely as any other.
pub fn random_pick<T: Copy>(items: &[T]) -> Result<T> {
    Ok(items[(u64::from_le_bytes(random_bytes()?) % items.len() as u64) as usize])
}

/// 128 bits, in hexadecimal.
pub fn random_token() -> Result<String> {
    Ok(format!("{:032x}", u128::from_le_bytes(random_bytes()?)))
}
