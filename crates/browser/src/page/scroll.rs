use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::pointer::Point;
use super::target::MAX_FRAME_DEPTH;
use super::{Page, Target};
use crate::error::UnlessGone;
use crate::world::World;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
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
    let (end, other) = match direction {
        Direction::Up => ("top", "down"),
        Direction::Down => ("bottom", "up"),
        Direction::Left => ("left edge", "right"),
        Direction::Right => ("right edge", "left"),
    };
    let message = format!("everything in view is at its {end}; scroll {other}, or name an area");
    Error::new(ErrorKind::ScrollFailed, message)
}

impl Page<'_> {
    /// Returns how many pixels it moved, and whether it went on to a wide area's next columns.
    /// Only a named area may already be at its end.
    pub async fn scroll(
        &self,
        direction: Direction,
        amount: Option<u32>,
        target: Option<&Target>,
    ) -> Result<(u32, bool)> {
        let sign = if matches!(direction, Direction::Up | Direction::Left) { -1 } else { 1 };
        if matches!(direction, Direction::Left | Direction::Right) {
            return match self.scroll_sideways(target, sign, amount, false).await? {
                0 if target.is_none() => Err(at_end(direction)),
                pixels => Ok((pixels, false)),
            };
        }
        let area = match target {
            Some(target) => Some(self.area_of(target, sign).await?),
            None => self.wheel_area(self.main_world().await?, sign).await?,
        };
        let Some((world, key)) = area else {
            let sideways = self.scroll_sideways(None, sign, None, true).await?;
            if sideways > 0 {
                return Ok((sideways, true));
            }
            let turned = self.turn_wheel(sign, amount).await?;
            return Ok((turned.ok_or_else(|| at_end(direction))?, false));
        };
        let watch = self.begin();
        let moved = world.call("scrollArea", json!([key, sign, amount])).await?;
        self.settle(watch).await?;
        Ok((moved, false))
    }

    async fn scroll_sideways(
        &self,
        target: Option<&Target>,
        sign: i8,
        amount: Option<u32>,
        wraps: bool,
    ) -> Result<u32> {
        let areas = match self.resolve_if_given(target).await? {
            Some(node) => vec![(node.world, Some(node.key))],
            None => self.all_worlds().await?.into_iter().map(|world| (world, None)).collect(),
        };
        let watch = self.begin();
        for (world, key) in areas {
            let moved = world.call("scrollSideways", json!([key, sign, amount, wraps])).await?;
            if moved > 0 {
                return self.settle(watch).await.map(|()| moved);
            }
        }
        Ok(0)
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
        let wheel = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": down});
        self.channel()?.call("Input.dispatchMouseEvent", wheel).await?;
        // A passive listener hears of it only with the next frame.
        top.next_frame().await?;
        self.settle(watch).await?;
        let is_heeded = top.call("heededWheel", json!([])).await.unless_gone()? != Some(false);
        Ok((is_heeded && self.observe().await?.fingerprint != before).then_some(pixels))
    }

    /// Scrolls an element to the middle of the view.
    pub async fn reveal(&self, target: &Target) -> Result<()> {
        let node = self.resolve(target).await?;
        let watch = self.begin();
        node.call::<()>("reveal").await?;
        self.settle(watch).await
    }

    async fn area_of(&self, target: &Target, sign: i8) -> Result<(Arc<World>, Option<u64>)> {
        let node = self.resolve(target).await?;
        if node.call("isFrame").await?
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
