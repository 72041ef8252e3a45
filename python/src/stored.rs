//! Translates the requests of `vault.py` and `persona.py`.

use serde_json::value::RawValue;
use webtiller::{Persona, Result, Vault};

use crate::arguments::{Arguments, unknown, wire};

pub fn call_vault(method: &str, arguments: &Arguments) -> Result<Box<RawValue>> {
    let vault = || Vault::open(&arguments.get::<String>("id")?);
    let url = || arguments.get::<String>("url");
    match method {
        "vault.open" => {
            let opened = match arguments.get::<Option<String>>("id")? {
                None => Vault::create(),
                Some(id) if arguments.get("create")? => Vault::open_or_create(&id),
                Some(_) => vault(),
            };
            wire(opened?.id())
        }
        "vault.add_credentials" => {
            wire(vault()?.add_credentials(&url()?, arguments.get("credentials")?)?)
        }
        "vault.add_credentials_from_env" => wire(vault()?.add_credentials_from_env(&url()?)?),
        "vault.credentials" => wire(vault()?.credentials(&url()?)?),
        "vault.list_credentials" => wire(vault()?.list_credentials()?),
        "vault.delete_credentials" => wire(vault()?.delete_credentials(&url()?)?),
        "vault.set_card" => wire(vault()?.set_card(arguments.get("card")?)?),
        "vault.card" => wire(vault()?.card()?),
        "vault.delete_card" => wire(vault()?.delete_card()?),
        "vault.delete" => wire(vault()?.delete()?),
        "vault.generate_password" => {
            wire(Vault::generate_password(arguments.get("length")?, arguments.get("special")?)?)
        }
        _ => Err(unknown(method)),
    }
}

pub async fn call_persona(method: &str, arguments: &Arguments) -> Result<Box<RawValue>> {
    let persona = || Persona::open(&arguments.get::<String>("id")?);
    match method {
        "persona.open" => {
            let opened = match arguments.get::<Option<String>>("id")? {
                None => Persona::create(),
                Some(id) if arguments.get("create")? => Persona::open_or_create(&id),
                Some(_) => persona(),
            };
            wire(opened?.id())
        }
        "persona.info" => wire(persona()?.info()?),
        "persona.rename" => {
            wire(persona()?.rename(arguments.get("first_name")?, arguments.get("last_name")?)?)
        }
        "persona.email" => wire(persona()?.email()?),
        "persona.create_vault" => wire(persona()?.create_vault()?.id()),
        "persona.add_credentials" => {
            wire(persona()?.add_credentials(&arguments.get::<String>("url")?)?)
        }
        "persona.set_number" => {
            wire(persona()?.set_number(arguments.get::<Option<String>>("number")?.as_deref())?)
        }
        "persona.delete_number" => wire(persona()?.delete_number()?),
        "persona.delete" => wire(persona()?.delete()?),
        "persona.emails" => wire(persona()?.emails(&arguments.all()?).await?),
        "persona.sms" => wire(persona()?.sms(&arguments.all()?).await?),
        _ => Err(unknown(method)),
    }
}
