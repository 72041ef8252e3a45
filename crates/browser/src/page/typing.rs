//! Fills fields, and reads back what they took. Messages never hold the value: it may be secret.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Entry, Page, Target, dates, readback};
use crate::error::UnlessGone;
use crate::world::{Node, World};
use crate::{Error, Result};

/// Longer text is inserted, and only its end is typed with keys.
const MAX_KEYED_CHARS: usize = 200;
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
    /// The value is data, so an option that only begins with it is another option.
    pub whole_label: bool,
}

/// A field that is about to be filled. What it says of itself holds for its document's life.
pub struct Field {
    pub(super) node: Node,
    kind: String,
    placeholder: String,
    /// Of the frame that it is in, or `null` for a sandboxed one.
    pub origin: String,
    pub input_type: String,
    /// Such as `email` or `cc_number`, if that can be told.
    pub purpose: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Facts {
    key: u64,
    kind: String,
    placeholder: String,
    origin: String,
    input_type: String,
    purpose: Option<String>,
}

impl Facts {
    pub fn in_world(self, world: &Arc<World>) -> Field {
        let Self { key, kind, placeholder, origin, input_type, purpose } = self;
        Field { node: world.node(key), kind, placeholder, origin, input_type, purpose }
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
pub(super) struct Typed {
    value: String,
    before: String,
    /// For an emptied field: the text around it, before and after typing.
    around: Option<(String, String)>,
    limit: i64,
    /// The page has taken the field away, as on accepting a code.
    gone: bool,
    /// The page has added a selected completion, which `value` leaves out.
    completed: bool,
    split: bool,
    around_now: String,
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

    /// A fill that fails leaves the old value.
    pub async fn fill(&self, field: &Field, value: &str, typing: &Typing) -> Result<()> {
        let Field { node, kind, .. } = field;
        match kind.as_str() {
            "text" if field.input_type == "number" => {
                self.fill_text(node, &readback::plain_number(value)?, typing).await
            }
            "text" => {
                let spelled = dates::as_placeholder_shows(&field.placeholder, value);
                self.fill_text(node, spelled.as_deref().unwrap_or(value), typing).await
            }
            "list" => {
                self.take_entry(node);
                self.select_in(node, value, typing).await
            }
            "slider" => self.slide(node, value).await,
            "segments" => self.fill_segments(node, value).await,
            "cell" => self.fill_cell(node, value, typing).await,
            "opener" => self.fill_opened(node, value, typing).await,
            picked => {
                let value = dates::for_input(picked, value)?.into();
                self.stage(node, "setPicked", &value).await.map(drop)
            }
        }
    }

    async fn fill_text(&self, field: &Node, value: &str, typing: &Typing) -> Result<()> {
        let earlier = self.take_entry(field);
        // Before typing, so that a request which carries the value is known by it.
        self.keep_entry(Entry {
            node: field.clone(),
            value: value.to_owned(),
            typing: typing.clone(),
            around: String::new(),
            was_sent: false,
            was_refilled: false,
        });
        let typed = self.type_into(field, value, typing).await;
        let entry = self.take_entry(field);
        let kept = match &typed {
            Ok(Some(typed))
                if !typed.split
                    && readback::holds(&format!("{}{value}", typed.before), &typed.value) =>
            {
                let (value, around) = (typed.value.clone(), typed.around_now.clone());
                entry.map(|entry| Entry { value, around, ..entry })
            }
            Ok(_) => None,
            Err(_) => earlier,
        };
        kept.into_iter().for_each(|entry| self.keep_entry(entry));
        typed.map(drop)
    }

    /// Returns what the field then holds, unless the page has taken it and moved on.
    pub(super) async fn type_into(
        &self,
        field: &Node,
        value: &str,
        typing: &Typing,
    ) -> Result<Option<Typed>> {
        let value = &value.replace("\r\n", "\n");
        let Some(mut typed) = self.type_once(field, value, typing, false).await? else {
            return Ok(None);
        };
        let wanted = format!("{}{value}", typed.before);
        // A mask that moves the caret a moment after each key scrambles quick typing, and a script
        // that starts late empties the field.
        let is_emptied = typed.value.is_empty();
        let hurried = !typing.slowly && !is_emptied && wanted.chars().count() <= MAX_KEYED_CHARS;
        if (hurried || is_emptied && !self.has_sent(field)) && !typed.has_taken(&wanted) {
            let anew = Typing { append: false, slowly: hurried || typing.slowly, ..typing.clone() };
            let Some(again) = self.type_once(field, &wanted, &anew, true).await? else {
                return Ok(None);
            };
            typed = again;
        }
        if typed.has_taken(&wanted) {
            return Ok(Some(typed));
        }
        let watch = self.begin();
        let is_restored: bool = field.world.call("restoreField", json!([])).await?;
        self.settle(watch).await?;
        let (given, held) = (wanted.encode_utf16().count() as i64, typed.value.chars().count());
        let cause = match typed.limit {
            limit if (1..given).contains(&limit) => return Err(too_long(limit)),
            _ if held == 0 => "the field was empty after typing".to_owned(),
            _ => format!("the page changed the text to one of {held} characters"),
        };
        let now = if is_restored {
            "has its old value again"
        } else {
            "could not be given its old value"
        };
        Err(Error::failed(format!(
            "{cause}, and the field {now}; check what kind of value it takes"
        )))
    }

    /// `again` is for a second try, when the field no longer has its old value.
    async fn type_once(
        &self,
        field: &Node,
        value: &str,
        typing: &Typing,
        again: bool,
    ) -> Result<Option<Typed>> {
        let Typing { append, shown_as, confined, .. } = typing;
        let arguments = json!([field.key, {"replace": !append, "length": value.chars().filter(|each| !is_separator(each)).count(), "shown_as": shown_as, "confined": confined, "again": again}]);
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
            field.world.next_frame().await?;
        }
        if !append && focused.keeps_selection {
            self.strike("ControlOrMeta+a").await?;
            self.strike("Backspace").await?;
        } else if !append
            && !focused.empty
            && !focused.split
            && (keyed || typing.slowly && !focused.editor || value.is_empty())
        {
            self.strike("Backspace").await?;
            let left =
                field.world.call::<usize>("selectLeftover", json!([])).await.unless_gone()?;
            for _ in 0..left.unwrap_or_default().min(MAX_KEYED_CHARS) {
                self.strike("Backspace").await?;
            }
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
        } else if focused.editor && !value.is_empty() {
            self.insert_under_key(value).await?;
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
        let characters = value.chars().filter(|each| !split || !is_separator(each));
        for (offset, character) in characters.enumerate() {
            if field.world.call::<()>("focusBox", json!([offset])).await.unless_gone()?.is_none() {
                break;
            }
            if confined {
                field.world.call::<()>("insertHere", json!([character])).await?;
            } else {
                self.type_keys(&character.to_string()).await?;
            }
            let settled = field.world.call::<bool>("settle", json!([KEY_SETTLE.as_millis()]));
            settled.await.unless_gone()?;
        }
        Ok(())
    }

    /// Sets a value by the script `setter`, with a trusted key for the last step if the page lets it.
    pub(super) async fn stage(
        &self,
        field: &Node,
        setter: &str,
        value: &Value,
    ) -> Result<Option<String>> {
        for by_key in [true, false] {
            let set = |_| async {
                let watch = self.begin();
                let arguments = json!([field.key, value, by_key]);
                Ok((watch, field.world.call::<Option<Staged>>(setter, arguments).await?))
            };
            let (watch, Some(staged)) = self.retry(set).await? else { return Ok(None) };
            if let Some(key) = &staged.key {
                self.strike(key).await?;
            }
            self.settle(watch).await?;
            let shown: Option<String> = match self.is_navigating() {
                true => None,
                false => field.world.call("stagedValue", json!([])).await.unless_gone()?.flatten(),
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
}
