//! Fills fields, and reads back what they took. Messages never hold the value: it may be secret.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Page, Target, dates, readback};
use crate::error::UnlessGone;
use crate::world::{Node, World};
use crate::{Error, Result};

/// Longer text is inserted, and only its end is typed with keys.
const MAX_KEYED_CHARS: usize = 200;
const MAX_SLIDER_STEPS: usize = 1000;
/// The longest that slow typing waits for the page after each key.
const KEY_SETTLE: Duration = Duration::from_millis(150);

#[derive(Clone, Default)]
pub struct Typing {
    /// Add to what the field holds, rather than replace it.
    pub append: bool,
    /// Let the page react to each key.
    pub slowly: bool,
    /// What observations show as the field's value, because the text is secret.
    pub shown_as: Option<String>,
    /// The text must reach no frame but the field's own.
    pub confined: bool,
}

/// A field that is about to be filled. What it says of itself holds for its document's life.
pub struct Field {
    node: Node,
    kind: String,
    /// Of the frame that it is in, or `null` for a sandboxed one.
    pub origin: String,
    pub input_type: String,
    /// Such as `email` or `cc_number`, if that can be told.
    pub purpose: Option<String>,
}

#[derive(Deserialize)]
struct Facts {
    key: u64,
    kind: String,
    origin: String,
    input_type: String,
    purpose: Option<String>,
}

impl Facts {
    fn in_world(self, world: &Arc<World>) -> Field {
        let Self { key, kind, origin, input_type, purpose } = self;
        Field { node: world.node(key), kind, origin, input_type, purpose }
    }
}

#[derive(Deserialize)]
struct Focused {
    empty: bool,
    limit: i64,
    split: bool,
    editor: bool,
    /// It goes by a selection of its own, and may not mirror its text in the field.
    keeps_selection: bool,
    multiline: bool,
    hears_keys: bool,
}

#[derive(Deserialize)]
struct Typed {
    value: String,
    before: String,
    /// For an emptied field: the text around it, before and after typing.
    around: Option<(String, String)>,
    limit: i64,
    /// The page has taken the field away, as on accepting a code.
    gone: bool,
    /// The page has added a selected completion, which `value` leaves out.
    completed: bool,
}

impl Typed {
    /// A terminal or a tag list moves the text out of the field, to beside it.
    fn has_taken(&self, wanted: &str) -> bool {
        let moved_out =
            |(before, after): &(String, String)| readback::appeared(wanted, before, after);
        readback::holds(wanted, &self.value) || self.around.as_ref().is_some_and(moved_out)
    }
}

/// A value that a script has set, or has left one press of `key` away.
#[derive(Deserialize)]
pub(super) struct Staged {
    pub value: String,
    pub key: Option<String>,
}

/// What people put between the groups of a code.
fn is_separator(character: &char) -> bool {
    matches!(character, ' ' | '-')
}

fn too_long(limit: i64) -> Error {
    Error::failed(format!("the field takes at most {limit} characters; give a shorter value"))
}

impl Page<'_> {
    /// The field that the target is or wraps.
    pub async fn field(&self, target: &Target) -> Result<Field> {
        self.inspect(target, false).await
    }

    /// The target as a list, so that filling it picks an option.
    pub async fn list(&self, target: &Target) -> Result<Field> {
        self.inspect(target, true).await
    }

    async fn inspect(&self, target: &Target, as_list: bool) -> Result<Field> {
        let Node { world, key } = self.resolve(target).await?;
        Ok(world.call::<Facts>("inspectField", json!([key, as_list])).await?.in_world(&world))
    }

    /// The fields, in every frame, whose purpose can be told.
    pub async fn form_fields(&self) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for world in self.all_worlds().await? {
            let found: Vec<Facts> = world.call("formFields", json!([])).await?;
            fields.extend(found.into_iter().map(|facts| facts.in_world(&world)));
        }
        Ok(fields)
    }

    pub async fn fill(
        &self,
        Field { node, kind, .. }: &Field,
        value: &str,
        typing: &Typing,
    ) -> Result<()> {
        match kind.as_str() {
            "text" => self.type_into(node, value, typing).await,
            "list" => self.select_in(node, value, typing).await,
            "slider" => self.slide(node, value).await,
            "opener" => {
                self.click_node(node).await?;
                let opened = node.sibling(node.world.call("focusedField", json!([])).await?);
                self.type_into(&opened, value, typing).await
            }
            picked => {
                self.stage(node, "setPicked", &dates::for_input(picked, value)?).await.map(drop)
            }
        }
    }

    pub(super) async fn type_into(&self, field: &Node, value: &str, typing: &Typing) -> Result<()> {
        let value = &value.replace("\r\n", "\n");
        let Some(mut typed) = self.type_once(field, value, typing).await? else { return Ok(()) };
        let wanted = format!("{}{value}", typed.before);
        // A mask that moves the caret a moment after each key scrambles quick typing.
        let hurried =
            !typing.slowly && !typed.value.is_empty() && wanted.chars().count() <= MAX_KEYED_CHARS;
        if hurried && !typed.has_taken(&wanted) {
            let Some(again) = self
                .type_once(
                    field,
                    &wanted,
                    &Typing { append: false, slowly: true, ..typing.clone() },
                )
                .await?
            else {
                return Ok(());
            };
            typed = again;
        }
        if typed.has_taken(&wanted) {
            return Ok(());
        }
        let (given, held) = (wanted.encode_utf16().count() as i64, typed.value.chars().count());
        Err(Error::failed(match typed.limit {
            limit if (1..given).contains(&limit) => return Err(too_long(limit)),
            _ if held == 0 => {
                "the field is empty after typing; check what kind of value it takes".to_owned()
            }
            _ => format!(
                "the page changed the text, and the field now holds {held} characters; look at the page"
            ),
        }))
    }

    /// Returns what the field then holds, unless the page has taken it and moved on.
    async fn type_once(&self, field: &Node, value: &str, typing: &Typing) -> Result<Option<Typed>> {
        let Typing { append, shown_as, confined, .. } = typing;
        let arguments = json!([field.key, {"replace": !append, "length": value.chars().filter(|each| !is_separator(each)).count(), "shown_as": shown_as, "confined": confined}]);
        let focus = |_| async {
            let watch = self.begin();
            Ok((watch, field.world.call::<Focused>("beginTyping", arguments.clone()).await?))
        };
        let (watch, focused) = self.retry(focus).await?;
        // What does not fit would go to the next field, if the page moves on to that.
        let letters = value.chars().filter(|each| each.is_alphanumeric()).count() as i64;
        if !focused.split && (1..letters).contains(&focused.limit) {
            return Err(too_long(focused.limit));
        }
        let value = &if focused.multiline {
            value.to_owned()
        } else {
            value.trim_end_matches('\n').replace('\n', " ")
        };
        let keyed = !focused.editor && !confined && (focused.hears_keys || typing.slowly);
        if focused.editor {
            // An editor learns of the new selection only from an event that follows it.
            field.world.call::<Value>("nextFrame", json!([])).await?;
        }
        if !append && focused.keeps_selection {
            self.strike("ControlOrMeta+a").await?;
            self.strike("Backspace").await?;
        } else if !append && !focused.empty && !focused.split && (keyed || value.is_empty()) {
            self.strike("Backspace").await?;
            field.world.call::<()>("selectLeftover", json!([])).await.unless_gone()?;
        }
        if focused.split || typing.slowly {
            self.type_slowly(field, value, focused.split, *confined).await?;
        } else if *confined {
            field.world.call::<()>("insertHere", json!([value])).await?;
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
        self.read_back(field, value).await
    }

    async fn read_back(&self, field: &Node, value: &str) -> Result<Option<Typed>> {
        let typed = field.world.call::<Option<Typed>>("typedValue", json!([])).await;
        let Some(typed) = typed.unless_gone()?.flatten() else { return Ok(None) };
        if typed.gone {
            let is_cut_short = !typed.value.is_empty()
                && value.starts_with(&typed.value)
                && !readback::holds(value, &typed.value);
            return match is_cut_short {
                true => Err(Error::failed(
                    "the field went away before it had all of the text; look at the page",
                )),
                false => Ok(None),
            };
        }
        if typed.completed {
            let watch = self.begin();
            self.strike("Backspace").await?;
            self.settle(watch).await?;
        }
        Ok(Some(typed))
    }

    async fn type_slowly(
        &self,
        field: &Node,
        value: &str,
        split: bool,
        confined: bool,
    ) -> Result<()> {
        for (offset, character) in
            value.chars().filter(|each| !split || !is_separator(each)).enumerate()
        {
            if field.world.call::<()>("focusBox", json!([offset])).await.unless_gone()?.is_none() {
                break;
            }
            if confined {
                field.world.call::<()>("insertHere", json!([character])).await?;
            } else {
                self.type_keys(&character.to_string()).await?;
            }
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
        Err(Error::failed("the page set it to another value; look at the page"))
    }

    async fn slide(&self, slider: &Node, value: &str) -> Result<()> {
        let wanted: f64 =
            value.trim().parse().map_err(|_| Error::failed("it is a slider; give a number"))?;
        let position = || slider.world.call::<Option<f64>>("focusSlider", json!([slider.key]));
        let watch = self.begin();
        let mut now = self.retry(|_| position()).await?;
        let mut pairs =
            [("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft")].into_iter().peekable();
        for _ in 0..MAX_SLIDER_STEPS {
            let Some(before) = now.filter(|now| *now != wanted) else { break };
            let Some((more, less)) = pairs.peek() else { break };
            self.strike(if before < wanted { more } else { less }).await?;
            slider.world.call::<Value>("nextFrame", json!([])).await?;
            now = position().await?;
            if now == Some(before) {
                pairs.next();
            } else if now.is_none_or(|now| (now - wanted).abs() >= (before - wanted).abs()) {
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
