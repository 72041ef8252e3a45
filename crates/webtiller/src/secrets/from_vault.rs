//! The placeholders that stand for a vault's values, and where each may be typed.

use url::Url;
use webtiller_browser::Field;

use super::site::{Binding, site_of};
use crate::vault::{Contents, current_code};
use crate::{Card, Error, ErrorKind, Result};

pub(super) const PREFIX: &str = "vault.";

/// Each name, and the text that Notte's programs type for it.
pub(super) const NAMES: [(&str, &str); 8] = [
    ("vault.email", "user@example.org"),
    ("vault.username", "cooljohnny1567"),
    ("vault.password", "mycoolpassword"),
    ("vault.totp", "999779"),
    ("vault.card_number", "4242 4242 4242 4242"),
    ("vault.card_holder_name", "John Doe"),
    ("vault.card_expiration", "[CardExpirationPlaceholder]"),
    ("vault.card_cvv", "[CardCVVPlaceholder]"),
];

/// The placeholder that a whole value stands for. A name and a test card may also be meant as they are.
pub(super) fn name_for_stand_in(
    text: &str,
    field: &Field,
    contents: &Contents,
) -> Option<&'static str> {
    let (name, _) = NAMES.iter().find(|(_, stand_in)| *stand_in == text.trim())?;
    let may_be_literal = matches!(*name, "vault.card_number" | "vault.card_holder_name");
    (!may_be_literal || value(name, field, contents).is_ok()).then_some(name)
}

pub(super) fn value(name: &str, field: &Field, contents: &Contents) -> Result<String> {
    let missing = |what: &str| {
        Error::new(
            ErrorKind::NoCredentials,
            format!("the vault has no {what}; add it with `webtiller vault`"),
        )
    };
    let refused = |only: &str| {
        Error::new(
            ErrorKind::SecretRefused,
            format!("{{{{{name}}}}} goes only into {only}; check the field"),
        )
    };
    let of_card = |purpose: &str, part: fn(&Card) -> &String| {
        let card = contents.card.as_ref().ok_or_else(|| missing("card"))?;
        if field.purpose.as_deref() == Some(purpose) {
            Ok(part(card).clone())
        } else {
            Err(refused("a field for that part of a card"))
        }
    };
    let credentials = || {
        let site = Url::parse(&field.origin).ok().as_ref().and_then(site_of).unwrap_or_default();
        let entry = contents
            .entries
            .get(&site)
            .filter(|entry| Binding::from_entry(&site, &entry.url).admits(&field.origin));
        entry.map(|entry| &entry.credentials).ok_or_else(|| {
            missing(&format!("credentials for {}, which this field belongs to", field.origin))
        })
    };
    match name {
        "vault.email" => {
            credentials().map(|own| own.email.clone().or(own.username.clone()).unwrap_or_default())
        }
        "vault.username" => {
            credentials().map(|own| own.username.clone().or(own.email.clone()).unwrap_or_default())
        }
        "vault.password" => {
            let password = credentials()?.password.clone();
            if field.input_type == "password" {
                Ok(password)
            } else {
                Err(refused("a password field"))
            }
        }
        "vault.totp" => current_code(
            credentials()?
                .mfa_secret
                .as_deref()
                .ok_or_else(|| missing("TOTP secret for this site"))?,
        ),
        "vault.card_number" => of_card("cc_number", |card| &card.card_number),
        "vault.card_holder_name" => of_card("cc_name", |card| &card.card_holder_name),
        "vault.card_expiration" => of_card("cc_exp", |card| &card.card_full_expiration),
        "vault.card_cvv" => of_card("cc_cvv", |card| &card.card_cvv),
        _ => Err(Error::invalid(format!(
            "a vault has no {name}; use {}",
            NAMES.map(|(name, _)| name).join(", ")
        ))),
    }
}

/// What is masked even before it has been typed.
pub(super) fn always_masked(contents: &Contents) -> impl Iterator<Item = (&'static str, &String)> {
    let passwords =
        contents.entries.values().map(|entry| ("vault.password", &entry.credentials.password));
    let keys = contents
        .entries
        .values()
        .filter_map(|entry| Some(("vault.totp_key", entry.credentials.mfa_secret.as_ref()?)));
    passwords
        .chain(keys)
        .chain(contents.card.iter().map(|card| ("vault.card_number", &card.card_number)))
}

/// What the vault can fill, without saying which other sites its owner has accounts on.
pub(super) fn describe(contents: &Contents) -> Vec<String> {
    let listed = |names: &[(&str, &str)]| {
        names.iter().map(|(name, _)| format!("{{{{{name}}}}}")).collect::<Vec<_>>().join(", ")
    };
    let (login, card) = NAMES.split_at(4);
    let login = (!contents.entries.is_empty()).then(|| {
        format!("{}: the user's login for the site that you are on, if there is one", listed(login))
    });
    let card = contents.card.as_ref().map(|_| format!("{}: the user's card", listed(card)));
    login.into_iter().chain(card).collect()
}
