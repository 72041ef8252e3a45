//! Fills fields, and reads back what they took. Messages never hold the value: it may be secret.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Page, Target, dates, readback};
use crate::error::UnlessGone;
use crate::world::Node;
use crate::{Error, Result};

/// Longer text is inserted, and only its end is typed with keys.
const MAX_KEYED_CHARS: usize = 200;
const MAX_SLIDER_STEPS: usize = 1000;
/// The longest that slow typing waits for the page after each key.
const KEY_SETTLE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy)]
pub struct Typing {
    /// Replace what the field holds, rather than add to it.
    pub clear: bool,
    /// Let the page react to each key.
    pub slowly: bool,
}

#[derive(Deserialize)]
struct Field {
    key: u64,
    kind: String,
}

#[derive(Deserialize)]
struct Focused {
    empty: bool,
    split: bool,
    editor: bool,
    multiline: bool,
    hears_keys: bool,
}

#[derive(Deserialize)]
struct Typed {
    value: String,
    before: String,
    limit: i64,
}

/// A value that a script has set, or has left one press of `key` away.
#[derive(Deserialize)]
pub(super) struct Staged {
    pub value: String,
    pub key: Option<String>,
}

#[derive(Deserialize)]
struct Recognised {
    purpose: String,
    key: u64,
}

impl Page<'_> {
    pub async fn fill(&self, target: &Target, value: &str, typing: Typing) -> Result<()> {
        self.fill_node(&self.resolve(target).await?, value, typing).await
    }

    /// Fills the fields that it recognises by purpose. Returns each purpose's outcome.
    pub async fn fill_form(&self, values: &[(&str, &str)]) -> Result<Vec<(String, Result<()>)>> {
        let mut outcomes = Vec::new();
        for world in self.all_worlds().await? {
            for Recognised { purpose, key } in world.call::<Vec<_>>("formFields", json!([])).await?
            {
                let given = |wanted: &str| values.iter().find(|(name, _)| *name == wanted);
                // Login forms call one field by either name, and sign-up forms ask for a password twice.
                let stand_in = match purpose.as_str() {
                    "username" => given("email"),
                    "email" => given("username").filter(|(_, value)| value.contains('@')),
                    "current_password" => given("new_password"),
                    _ => None,
                };
                let Some((name, value)) = given(&purpose).or(stand_in) else { continue };
                let filled = self
                    .fill_node(&world.node(key), value, Typing { clear: true, slowly: false })
                    .await;
                outcomes.push(((*name).to_owned(), filled));
            }
        }
        Ok(outcomes)
    }

    pub(super) async fn fill_node(&self, node: &Node, value: &str, typing: Typing) -> Result<()> {
        let Field { key, kind } = node.world.call("inspectField", json!([node.key])).await?;
        let field = node.sibling(key);
        match kind.as_str() {
            "text" => self.type_into(&field, value, typing).await,
            "list" => self.select_in(&field, value).await,
            "slider" => self.slide(&field, value).await,
            "opener" => {
                self.click_node(node).await?;
                let opened = node.sibling(node.world.call("focusedField", json!([])).await?);
                self.type_into(&opened, value, typing).await
            }
            picked => {
                let value = dates::for_input(picked, value)?;
                self.stage(&field, "setPicked", &value).await.map(drop)
            }
        }
    }

    pub(super) async fn type_into(&self, field: &Node, value: &str, typing: Typing) -> Result<()> {
        let value = &value.replace("\r\n", "\n");
        let Some(mut typed) = self.type_once(field, value, typing).await? else { return Ok(()) };
        let wanted = format!("{}{value}", typed.before);
        // A mask that moves the caret a moment after each key scrambles quick typing.
        let hurried =
            !typing.slowly && !typed.value.is_empty() && wanted.chars().count() <= MAX_KEYED_CHARS;
        if hurried && !readback::holds(&wanted, &typed.value) {
            let Some(again) =
                self.type_once(field, &wanted, Typing { clear: true, slowly: true }).await?
            else {
                return Ok(());
            };
            typed = again;
        }
        if readback::holds(&wanted, &typed.value) {
            return Ok(());
        }
        let (given, held) = (wanted.encode_utf16().count() as i64, typed.value.chars().count());
        Err(Error::failed(match typed.limit {
            limit if (1..given).contains(&limit) => {
                format!("the field takes at most {limit} characters; give a shorter value")
            }
            _ if held == 0 => {
                "the field is empty after typing; check what kind of value it takes".to_owned()
            }
            _ => format!(
                "the page changed the text, and the field now holds {held} characters; observe to see them"
            ),
        }))
    }

    /// Returns what the field then holds, unless the page has taken it and moved on.
    async fn type_once(&self, field: &Node, value: &str, typing: Typing) -> Result<Option<Typed>> {
        let arguments = json!([field.key, typing.clear, value.chars().count()]);
        let focus = |_| async {
            let watch = self.begin();
            Ok((watch, field.world.call::<Focused>("beginTyping", arguments.clone()).await?))
        };
        let (watch, focused) = self.retry(focus).await?;
        let value = &if focused.multiline {
            value.to_owned()
        } else {
            value.trim_end_matches('\n').replace('\n', " ")
        };
        let keyed = !focused.editor && (focused.hears_keys || typing.slowly);
        if focused.editor {
            // An editor learns of the new selection only from an event that follows it.
            field.world.call::<Value>("nextFrame", json!([])).await?;
        }
        if typing.clear && !focused.empty && !focused.split && (keyed || value.is_empty()) {
            self.strike("Backspace").await?;
        }
        if focused.split || typing.slowly {
            self.type_slowly(field, value, focused.split).await?;
        } else if keyed {
            let short = value.chars().count() <= MAX_KEYED_CHARS;
            let (bulk, end) =
                value.split_at(if short { 0 } else { value.floor_char_boundary(value.len() - 1) });
            if !bulk.is_empty() {
                self.insert(bulk).await?;
            }
            self.type_keys(end).await?;
        } else if !value.is_empty() {
            self.insert(value).await?;
        }
        self.settle(watch).await?;
        if self.is_navigating() {
            return Ok(None);
        }
        Ok(field.world.call("typedValue", json!([])).await.unless_gone()?.flatten())
    }

    async fn type_slowly(&self, field: &Node, value: &str, split: bool) -> Result<()> {
        for (offset, character) in
            value.chars().filter(|each| !split || !matches!(each, ' ' | '-')).enumerate()
        {
            if split {
                field.world.call::<()>("focusBox", json!([offset])).await?;
            }
            self.type_keys(&character.to_string()).await?;
            field
                .world
                .call::<bool>("settle", json!([KEY_SETTLE.as_millis()]))
                .await
                .unless_gone()?;
        }
        Ok(())
    }

    /// Sets a value by the script `setter`, with a trusted key for the last step if the page lets it.
    pub(super) async fn stage(
        &self,
        field: &Node,
        setter: &str,
        value: &str,
    ) -> Result<Option<String>> {
        for by_key in [true, false] {
            let set = |_| async {
                let watch = self.begin();
                Ok((
                    watch,
                    field
                        .world
                        .call::<Option<Staged>>(setter, json!([field.key, value, by_key]))
                        .await?,
                ))
            };
            let (watch, Some(staged)) = self.retry(set).await? else { return Ok(None) };
            if let Some(key) = &staged.key {
                self.strike(key).await?;
            }
            self.settle(watch).await?;
            let shown = if self.is_navigating() {
                None
            } else {
                field
                    .world
                    .call::<Option<String>>("stagedValue", json!([]))
                    .await
                    .unless_gone()?
                    .flatten()
            };
            if shown.is_none_or(|shown| shown == staged.value) {
                return Ok(Some(staged.value));
            }
            // A page that heard the change and undid it is not asked twice.
            if staged.key.is_none() || field.world.call("heardChange", json!([])).await? {
                break;
            }
        }
        Err(Error::failed("the page set it to another value; observe to see which"))
    }

    async fn slide(&self, slider: &Node, value: &str) -> Result<()> {
        let wanted: f64 =
            value.trim().parse().map_err(|_| Error::failed("it is a slider; give a number"))?;
        let position = || slider.world.call::<Option<f64>>("focusSlider", json!([slider.key]));
        let watch = self.begin();
        let mut now = self.retry(|_| position()).await?;
        for _ in 0..MAX_SLIDER_STEPS {
            let Some(before) = now.filter(|now| *now != wanted) else { break };
            self.strike(if before < wanted { "ArrowUp" } else { "ArrowDown" }).await?;
            slider.world.call::<Value>("nextFrame", json!([])).await?;
            now = position().await?;
            if now.is_none_or(|now| (now - wanted).abs() >= (before - wanted).abs()) {
                break;
            }
        }
        self.settle(watch).await?;
        if now == Some(wanted) {
            Ok(())
        } else {
            Err(Error::failed("the slider does not stop at that value; check its range and step"))
        }
    }
}
