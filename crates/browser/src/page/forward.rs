//! A person's own mouse and keyboard, passed on as they are.

use serde::Deserialize;
use serde_json::json;

use super::Page;
use crate::Result;

/// Places are in the viewport's pixels.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Input {
    Move {
        x: f64,
        y: f64,
        pressed: bool,
    },
    Press {
        x: f64,
        y: f64,
        count: u8,
    },
    Release {
        x: f64,
        y: f64,
        count: u8,
    },
    Wheel {
        x: f64,
        y: f64,
        across: f64,
        down: f64,
    },
    /// As `press_key` takes it.
    Key {
        key: String,
    },
    Text {
        text: String,
    },
}

impl Page<'_> {
    pub async fn forward(&self, input: &Input) -> Result<()> {
        // What the fields hold is now the person's business.
        self.update(|state| state.entries.clear());
        let mouse = |kind: &str, x: &f64, y: &f64, held: bool, count: u8| {
            let button = if held || count > 0 { "left" } else { "none" };
            json!({"type": kind, "x": x, "y": y, "button": button, "buttons": u8::from(held), "clickCount": count})
        };
        let event = match input {
            Input::Move { x, y, pressed } => mouse("mouseMoved", x, y, *pressed, 0),
            Input::Press { x, y, count } => mouse("mousePressed", x, y, true, *count),
            Input::Release { x, y, count } => mouse("mouseReleased", x, y, false, *count),
            Input::Wheel { x, y, across, down } => {
                json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": across, "deltaY": down})
            }
            Input::Key { key } => return self.strike(key).await,
            Input::Text { text } if text.chars().count() == 1 => return self.type_keys(text).await,
            Input::Text { text } => return self.insert(text).await,
        };
        self.channel()?.call("Input.dispatchMouseEvent", event).await.map(drop)
    }
}
