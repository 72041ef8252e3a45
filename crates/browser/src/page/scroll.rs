use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::pointer::Point;
use super::target::MAX_FRAME_DEPTH;
use super::{Input, Page, Target};
use crate::error::UnlessGone;
use crate::world::World;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up = -1,
    Down = 1,
}

#[derive(Deserialize)]
struct Area {
    /// `None` is the frame's page.
    key: Option<u64>,
    size: f64,
    decisive: bool,
}

#[derive(Deserialize)]
struct Scrollers {
    area: Option<Area>,
    frames: Vec<u64>,
}

fn at_end(direction: Direction) -> Error {
    let (end, other) =
        if direction == Direction::Down { ("bottom", "up") } else { ("top", "down") };
    Error::new(
        ErrorKind::ScrollFailed,
        format!("everything in view is at its {end}; scroll {other}, or name an area"),
    )
}

impl Page<'_> {
    /// Returns how many pixels it moved. Only a named area may already be at its end.
    pub async fn scroll(
        &self,
        direction: Direction,
        amount: Option<u32>,
        target: Option<&Target>,
    ) -> Result<u32> {
        let sign = direction as i8;
        let (world, key) = match target {
            Some(target) => self.area_of(target, sign).await?,
            None => match self.wheel_area(self.main_world().await?, sign).await? {
                Some(area) => area,
                None => {
                    return self.turn_wheel(sign, amount).await?.ok_or_else(|| at_end(direction));
                }
            },
        };
        let watch = self.begin();
        let moved = world.call("scrollArea", json!([key, sign, amount])).await?;
        self.settle(watch).await?;
        Ok(moved)
    }

    /// For a page in which nothing scrolls, because a script moves its content. `None` if it did not.
    async fn turn_wheel(&self, sign: i8, amount: Option<u32>) -> Result<Option<u32>> {
        let top = self.main_world().await?;
        if self.wheel_area(top.clone(), -sign).await?.is_some() {
            return Ok(None);
        }
        let spot: Option<(Point, u32)> = top.call("wheelSpot", json!([])).await?;
        let Some((Point { x, y }, usual)) = spot else { return Ok(None) };
        let (pixels, before) = (amount.unwrap_or(usual), self.observe().await?.fingerprint);
        let watch = self.begin();
        let down = f64::from(sign) * f64::from(pixels);
        self.forward(&Input::Wheel { x, y, across: 0.0, down }).await?;
        // A passive listener hears of it only with the next frame.
        top.call::<Value>("nextFrame", json!([])).await?;
        self.settle(watch).await?;
        let is_heeded = top.call("heededWheel", json!([])).await.unless_gone()? != Some(false);
        Ok((is_heeded && self.observe().await?.fingerprint != before).then_some(pixels))
    }

    /// Scrolls an element to the middle of the view.
    pub async fn reveal(&self, target: &Target) -> Result<()> {
        let node = self.resolve(target).await?;
        let watch = self.begin();
        node.world.call::<()>("reveal", json!([node.key])).await?;
        self.settle(watch).await
    }

    async fn area_of(&self, target: &Target, sign: i8) -> Result<(Arc<World>, Option<u64>)> {
        let node = self.resolve(target).await?;
        if node.world.call("isFrame", json!([node.key])).await?
            && let Some(inner) = self.world_in(&node).await?
        {
            return Ok(self.wheel_area(inner.clone(), sign).await?.unwrap_or((inner, None)));
        }
        let key = node.world.call("scrollerFor", json!([node.key, sign])).await?;
        Ok((node.world, key))
    }

    /// The open dialog, else the page, else the largest area in any frame that can still scroll.
    async fn wheel_area(
        &self,
        top: Arc<World>,
        sign: i8,
    ) -> Result<Option<(Arc<World>, Option<u64>)>> {
        let mut best: Option<(Arc<World>, Area)> = None;
        let mut waiting = vec![(top, 0)];
        while let Some((world, depth)) = waiting.pop() {
            let Scrollers { area, frames } = world.call("findScroller", json!([sign])).await?;
            match area {
                Some(area) if area.decisive && depth == 0 => return Ok(Some((world, area.key))),
                Some(area) if best.as_ref().is_none_or(|(_, best)| area.size > best.size) => {
                    best = Some((world.clone(), area))
                }
                _ => {}
            }
            for key in frames.into_iter().filter(|_| depth < MAX_FRAME_DEPTH) {
                waiting.extend(
                    self.answering_world_in(&world.node(key)).await.map(|inner| (inner, depth + 1)),
                );
            }
        }
        Ok(best.map(|(world, area)| (world, area.key)))
    }
}
