use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::target::MAX_FRAME_DEPTH;
use super::{Page, Target};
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
            None => self.wheel_area(self.main_world().await?, sign).await?.ok_or_else(|| {
                let (end, other) =
                    if direction == Direction::Down { ("bottom", "up") } else { ("top", "down") };
                Error::new(
                    ErrorKind::ScrollFailed,
                    format!("everything in view is at its {end}; scroll {other}, or name an area"),
                )
            })?,
        };
        let watch = self.begin();
        let moved = world.call("scrollArea", json!([key, sign, amount])).await?;
        self.settle(watch).await?;
        Ok(moved)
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
