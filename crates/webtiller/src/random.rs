//! Random values, from the system.

use crate::{Error, ErrorKind, Result};

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::new(
            ErrorKind::File,
            format!("the system gives no random numbers ({error}); check /dev/urandom"),
        )
    })?;
    Ok(bytes)
}

/// One of the items, each as likely as any other.
pub(crate) fn random_pick<T: Copy>(items: &[T]) -> Result<T> {
    Ok(items[(u64::from_le_bytes(random_bytes()?) % items.len() as u64) as usize])
}

/// 128 bits, in hexadecimal.
pub fn token() -> Result<String> {
    Ok(format!("{:032x}", u128::from_le_bytes(random_bytes()?)))
}
