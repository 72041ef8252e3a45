use totp_rs::{Builder, Secret};

use crate::{Error, Result};

/// RFC 6238 with SHA-1, six digits and 30 seconds. Sites show a secret in groups and in lower case.
pub(crate) fn current_code(secret: &str) -> Result<String> {
    let plain = secret.replace([' ', '-', '='], "").trim().to_uppercase();
    let secret = Secret::try_from_base32(&plain).ok().filter(|_| plain.len() >= 8);
    let secret = secret.ok_or_else(|| {
        Error::invalid(
            "the TOTP secret is not Base32; give the key that the site shows beside its QR code",
        )
    })?;
    // Many sites' secrets are shorter than the standard asks for.
    Ok(Builder::new().with_secret(secret).build_noncompliant().generate_current().to_string())
}
