//! Sliders that are made of plain elements: by the arrow keys, or else by the pointer.

use serde::Deserialize;

use super::Page;
use super::pointer::{Point, hold, mouse};
use crate::world::Node;
use crate::{Error, Result};

const MAX_KEY_PRESSES: usize = 1000;
const MAX_DRAGS: usize = 8;

#[derive(Deserialize)]
struct Slider {
    value: Option<f64>,
    focused: bool,
    handle: Point,
    upright: bool,
    pixels_per_unit: Option<f64>,
}

async fn inspect(slider: &Node) -> Result<Slider> {
    slider.call("inspectSlider").await
}

async fn after_a_frame(slider: &Node) -> Result<Slider> {
    slider.world.next_frame().await?;
    inspect(slider).await
}

impl Page<'_> {
    pub(super) async fn slide(&self, slider: &Node, value: &str) -> Result<()> {
        let wanted: f64 =
            value.trim().parse().map_err(|_| Error::failed("it is a slider; give a number"))?;
        let watch = self.begin();
        let start = self.retry(|_| inspect(slider)).await?.value;
        let has_arrived = self.slide_to(slider, wanted).await?;
        if let Some(start) = start.filter(|_| !has_arrived) {
            self.slide_to(slider, start).await?;
        }
        self.settle(watch).await?;
        if has_arrived {
            return Ok(());
        }
        Err(Error::failed("the slider does not stop at that value; check its range and step"))
    }

    async fn slide_to(&self, slider: &Node, wanted: f64) -> Result<bool> {
        let mut now = inspect(slider).await?;
        let mut hears_keys = false;
        let mut pairs =
            [("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft")].into_iter().peekable();
        for _ in 0..MAX_KEY_PRESSES {
            let Some(before) = now.value.filter(|value| *value != wanted && now.focused) else {
                break;
            };
            let Some((more, less)) = pairs.peek() else { break };
            self.strike(if before < wanted { more } else { less }).await?;
            now = after_a_frame(slider).await?;
            if now.value == Some(before) {
                pairs.next();
                continue;
            }
            hears_keys = true;
            if now.value.is_none_or(|value| (value - wanted).abs() >= (before - wanted).abs()) {
                break;
            }
        }
        if hears_keys {
            Ok(now.value == Some(wanted))
        } else {
            self.drag_to(slider, now, wanted).await
        }
    }

    /// The track's length is only an estimate, so each drag corrects the one before.
    async fn drag_to(&self, slider: &Node, mut now: Slider, wanted: f64) -> Result<bool> {
        let tab = self.channel()?;
        let mut gain = 1.0;
        for _ in 0..MAX_DRAGS {
            let Some(before) = now.value.filter(|value| *value != wanted) else { break };
            let pixels = (wanted - before) * now.pixels_per_unit.unwrap_or_default() * gain;
            let start = self.to_top(slider, now.handle, false).await?;
            let at = |share: f64| match now.upright {
                true => Point { y: start.y + pixels * share, ..start },
                false => Point { x: start.x + pixels * share, ..start },
            };
            hold(&tab, start).await?;
            for share in [0.5, 1.0] {
                mouse(&tab, "mouseMoved", at(share), "left", 0).await?;
            }
            mouse(&tab, "mouseReleased", at(1.0), "left", 1).await?;
            now = after_a_frame(slider).await?;
            gain = match now.value {
                Some(value) if value == before => gain * 1.5,
                Some(value) if (value > wanted) != (before > wanted) => gain * 0.7,
                _ => gain,
            };
        }
        Ok(now.value == Some(wanted))
    }
}
