//! A person's own mouse and keyboard, passed on as they are.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use crate::{Mode, Result};

/// Places are in the viewport's pixels, and a key is named as `press_key` takes it. `button` and
/// `buttons` are numbered as in a `MouseEvent`.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Input {
    Move {
        x: f64,
        y: f64,
        buttons: u8,
    },
    Press {
        x: f64,
        y: f64,
        button: usize,
        buttons: u8,
        count: u8,
    },
    Release {
        x: f64,
        y: f64,
        button: usize,
        buttons: u8,
        count: u8,
    },
    Wheel {
        x: f64,
        y: f64,
        across: f64,
        down: f64,
    },
    Key {
        key: String,
    },
    Text {
        text: String,
    },
    /// Of the options that an earlier input's [`Feedback`] gave.
    Choose {
        index: usize,
    },
    Copy,
}

/// What a picture of the page cannot give the person.
#[derive(Default, Serialize)]
pub struct Feedback {
    /// Of the list that they have opened, each with whether it is disabled.
    pub options: Option<Vec<(String, bool)>>,
    pub copied: Option<String>,
}

impl Page<'_> {
    pub async fn forward(&self, input: &Input) -> Result<Feedback> {
        let tab = self.channel()?;
        self.update(|state| {
            if matches!(input, Input::Press { .. }) {
                state.activity.file_chooser = None;
                tab.tell("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
            }
        });
        // A page that asks a question answers nothing else until it has its answer.
        tokio::select! {
            biased;
            _ = self.tabs().until(|state| state.question.is_some()) => Ok(Feedback::default()),
            outcome = self.deliver(input) => match outcome {
                Err(error) if error.document_gone => Ok(Feedback::default()),
                outcome => outcome,
            },
        }
    }

    async fn deliver(&self, input: &Input) -> Result<Feedback> {
        let mouse = async |kind: &str,
                           x: &f64,
                           y: &f64,
                           button: Option<usize>,
                           buttons: &u8,
                           count: &u8| {
            let button =
                button.and_then(|at| ["left", "middle", "right"].get(at)).unwrap_or(&"none");
            let event = json!({"type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count});
            self.channel()?.call("Input.dispatchMouseEvent", event).await.map(drop)
        };
        let mut feedback = Feedback::default();
        match input {
            Input::Move { x, y, buttons } => {
                mouse("mouseMoved", x, y, (buttons & 1 == 1).then_some(0), buttons, &0).await?;
            }
            Input::Press { x, y, button, buttons, count } => {
                mouse("mousePressed", x, y, Some(*button), buttons, count).await?;
            }
            Input::Release { x, y, button, buttons, count } => {
                mouse("mouseReleased", x, y, Some(*button), buttons, count).await?;
                // The browser draws a list in a window of its own, which takes none of our input.
                feedback.options = self.ask_each_frame("openOptions", json!([])).await?;
                if feedback.options.is_some() {
                    self.strike("Escape").await?;
                }
            }
            Input::Wheel { x, y, across, down } => {
                let event =
                    json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": across, "deltaY": down});
                self.channel()?.call("Input.dispatchMouseEvent", event).await?;
            }
            Input::Key { key } => self.strike(key).await?,
            Input::Text { text } if text.chars().count() == 1 => self.type_keys(text).await?,
            Input::Text { text } => self.insert(text).await?,
            Input::Choose { index } => {
                self.ask_each_frame::<bool>("chooseOpened", json!([index])).await?;
            }
            Input::Copy => feedback.copied = self.ask_each_frame("selectedText", json!([])).await?,
        }
        Ok(feedback)
    }

    /// The first answer that is not null.
    async fn ask_each_frame<T: serde::de::DeserializeOwned>(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<Option<T>> {
        if self.is_navigating() {
            return Ok(None);
        }
        for world in self.all_worlds().await? {
            if let Some(answer) = world.call(name, arguments.clone()).await? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// The program is at work again, so nothing waits for the person any longer. A recorder's bar
    /// stays, since the recorder reads the page itself.
    pub fn end_take_over(&self) {
        if self.state().has_person && !self.state().hearing.has_bar {
            self.context.answer_question(false, "");
            self.update(|state| {
                state.has_person = false;
                // What the fields hold is the person's business.
                state.entries.clear();
                state.hearing.switch_to(Mode::Off, "");
                for tab in &state.tabs {
                    tab.channel
                        .tell("Page.setInterceptFileChooserDialog", json!({"enabled": false}));
                }
            });
        }
    }
}
