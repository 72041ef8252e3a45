//! `webtiller login`: the person signs in, in a window, and the state is kept under a name.

use clap::Args;
use serde_json::json;
use webtiller::internal::login_path;
use webtiller::{Action, Result};

use crate::browser::Browser;
use crate::output::Output;
use crate::signals;
use crate::terminal::enter_pressed;

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// The page to sign in on
    url: String,
    /// What --login will call it [default: the site's host]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    browser: Browser,
}

impl Arguments {
    pub async fn run(&self, output: Output) -> Result<()> {
        self.name.as_deref().map(login_path).transpose()?;
        let mut signals = signals::watch()?;
        let session = self.browser.with_a_window()?.start().await?;
        let outcome = async {
            session.execute(Action::goto(&self.url)).await?;
            let name = self.name.clone().or_else(|| host_of(&self.url)).unwrap_or_default();
            login_path(&name)?;
            session.hand_to_a_person();
            output.progress("Sign in. Then close the window, or press Enter here.");
            tokio::select! { () = session.deserted() => {}, () = enter_pressed() => {}, () = signals.next() => {} }
            session.save_login(&name).await?;
            output.result(
                &json!({"login": name}),
                &format!("Kept. Give any command: --login {name}"),
            );
            Ok(())
        };
        outcome.await.and(session.stop().await)
    }
}

fn host_of(address: &str) -> Option<String> {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    Some(url::Url::parse(&format!("http://{rest}")).ok()?.host_str()?.to_owned())
}
