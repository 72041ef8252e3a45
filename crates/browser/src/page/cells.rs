//! Text that turns into a field when it is clicked, and the cells of a grid.

use serde_json::json;

use super::typing::Facts;
use super::{Button, Field, Page, Typing, readback};
use crate::world::Node;
use crate::{Error, ErrorKind, Result};

impl Page<'_> {
    async fn focused_field(&self, node: &Node) -> Result<Option<Field>> {
        let facts: Option<Facts> = node.world.call("focusedField", json!([])).await?;
        Ok(facts.map(|facts| facts.in_world(&node.world)))
    }

    pub(super) async fn fill_opened(
        &self,
        node: &Node,
        value: &str,
        typing: &Typing,
    ) -> Result<()> {
        self.click_node(node).await?;
        let field = self.focused_field(node).await?.ok_or_else(|| {
            Error::failed(
                "it is not a field, and clicking it opened none; fill an element whose id starts with I",
            )
        })?;
        Box::pin(self.fill(&field, value, typing)).await
    }

    /// A grid keeps a value only once its editor is closed, so this also presses Enter.
    pub(super) async fn fill_cell(&self, cell: &Node, value: &str, typing: &Typing) -> Result<()> {
        let editor = self.open_editor(cell).await?;
        let filled = Box::pin(self.fill(&editor, value, typing)).await;
        self.take_entry(&editor.node);
        if filled.is_err() {
            return self.strike_and_settle("Escape").await.and(filled);
        }
        // A list may have closed its editor with the choice.
        if cell.call::<Option<String>>("cellText").await?.is_none() {
            self.strike_and_settle("Enter").await?;
        }
        match cell.call::<Option<String>>("cellText").await {
            Ok(Some(text)) if readback::survives(value, &text) => Ok(()),
            Ok(Some(_)) => Err(Error::failed("the cell shows another value; look at the page")),
            Ok(None) => {
                self.strike_and_settle("Escape").await?;
                Err(Error::failed("the cell did not take the value; check what kind it takes"))
            }
            // A sorted or filtered grid moves the row away.
            Err(error) if error.kind == ErrorKind::StaleElement => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn open_editor(&self, cell: &Node) -> Result<Field> {
        for button in [Button::Left, Button::Double] {
            self.settle(self.retry(|number| self.try_click(cell, button, number)).await?).await?;
            if let Some(editor) = self.focused_field(cell).await? {
                return Ok(editor);
            }
        }
        self.strike_and_settle("F2").await?;
        self.focused_field(cell)
            .await?
            .ok_or_else(|| Error::failed("the cell opens no editor; it may be read-only"))
    }
}
