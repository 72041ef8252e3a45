//! The placeholders that stand for a vault's values, and where each may be typed.

use url::Url;
use webtiller_browser::Field;
use webtiller_core::compat::notte::STAND_INS;
use webtiller_core::placeholder::placeholder;

use super::refused;
use crate::site::{Binding, site_of};
use crate::vault::{Contents, current_code};
use crate::{Card, Error, ErrorKind, Result};

pub(super) const PREFIX: &str = "vault.";

/// The placeholder that a whole value stands for. A name and a test card may also be meant as they are.
pub(super) fn name_for_stand_in(
    text: &str,
    field: &Field,
    contents: &Contents,
) -> Option<&'static str> {
    let (name, _) = STAND_INS.iter().find(|(_, stand_in)| *stand_in == text.trim())?;
    let may_be_literal = matches!(*name, "vault.card_number" | "vault.card_holder_name");
    (!may_be_literal || value(name, field, contents).is_ok()).then_some(name)
}

pub(super) fn value(name: &str, field: &Field, contents: &Contents) -> Result<String> {
    let missing = |what: &str| {
        let message = format!("the vault has no {what}; add it with `webtiller vault`");
        Error::new(ErrorKind::NoCredentials, message)
    };
    let only_if = |fits: bool, place: &str, value: &String| {
        let misplaced =
            || refused(format!("{{{{{name}}}}} goes only into {place}; check the field"));
        fits.then(|| value.clone()).ok_or_else(misplaced)
    };
    let of_card = |purpose: &str, part: fn(&Card) -> &String| {
        let card = contents.card.as_ref().ok_or_else(|| missing("card"))?;
        let fits = field.purpose.as_deref() == Some(purpose);
        only_if(fits, "a field for that part of a card", part(card))
    };
    let credentials = || {
        let site = Url::parse(&field.origin).ok().as_ref().and_then(site_of).unwrap_or_default();
        let entry = contents.entries.get(&site);
        let entry = entry.filter(|own| Binding::from_entry(&site, &own.url).admits(&field.origin));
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
            only_if(field.input_type == "password", "a password field", &credentials()?.password)
        }
        "vault.totp" => {
            let secret = credentials()?.mfa_secret.as_deref();
            current_code(secret.ok_or_else(|| missing("TOTP secret for this site"))?)
        }
        "vault.card_number" => of_card("cc_number", |card| &card.card_number),
        "vault.card_holder_name" => of_card("cc_name", |card| &card.card_holder_name),
        "vault.card_expiration" => of_card("cc_exp", |card| &card.card_full_expiration),
        "vault.card_cvv" => of_card("cc_cvv", |card| &card.card_cvv),
        _ => Err(Error::invalid(format!(
            "a vault has no {name}; use {}",
            STAND_INS.map(|(name, _)| name).join(", ")
        ))),
    }
}

/// What is masked even before it has been typed.
pub(super) fn always_masked(contents: &Contents) -> impl Iterator<Item = (&'static str, &String)> {
    let logins = || contents.entries.values().map(|entry| &entry.credentials);
    let passwords = logins().map(|login| ("vault.password", &login.password));
    let keys = logins().filter_map(|login| Some(("vault.totp_key", login.mfa_secret.as_ref()?)));
    let card = contents.card.iter().map(|card| ("vault.card_number", &card.card_number));
    let emails = logins().filter_map(|login| Some(("vault.email", login.email.as_ref()?)));
    let names = logins().filter_map(|login| Some(("vault.username", login.username.as_ref()?)));
    // "support" is a word of many pages, which masking it would garble.
    let is_telling = |name: &str| name.len() > 5 && !name.chars().all(char::is_alphabetic);
    emails
        .chain(names.filter(move |(_, name)| is_telling(name)))
        .chain(passwords)
        .chain(keys)
        .chain(card)
}

/// What the vault can fill, without saying which other sites its owner has accounts on.
pub(super) fn describe(contents: &Contents) -> Vec<String> {
    let listed = |names: &[(&str, &str)]| {
        names.iter().map(|(name, _)| placeholder(name)).collect::<Vec<_>>().join(", ")
    };
    let (login, card) = STAND_INS.split_at(4);
    let login = (!contents.entries.is_empty()).then(|| {
        format!("{}: the user's login for the site that you are on, if there is one", listed(login))
    });
    let card = contents.card.as_ref().map(|_| format!("{}: the user's card", listed(card)));
    login.into_iter().chain(card).collect()
}
