//! Dragging, for pages that follow the mouse and for HTML drag-and-drop.

use serde_json::{Value, json};

use super::pointer::{Point, hold, mouse};
use super::{Page, Target};
use crate::protocol::{Channel, Reply};
use crate::world::{Node, World};
use crate::{Error, Result};

const OVERSHOOT: f64 = 2.0;
const DRAG_STEPS: u32 = 10;

/// Where a drag ends: at the centre of `target`, else where it began, plus the offset.
pub struct Drop<'a> {
    pub target: Option<&'a Target>,
    pub offset: (f64, f64),
}

pub(super) fn drag_event(tab: &Channel, kind: &str, Point { x, y }: Point, data: &Value) -> Reply {
    tab.call("Input.dispatchDragEvent", json!({"type": kind, "x": x, "y": y, "data": data}))
}

impl Page<'_> {
    pub async fn drag(&self, source: &Target, Drop { target, offset }: Drop<'_>) -> Result<()> {
        let node = &self.resolve(source).await?;
        let target = self.resolve_if_given(target).await?;
        if let Some(target) = &target
            && target.call("isInView").await?
        {
            self.retry(|_| target.call::<Point>("centreOf")).await?;
        }
        let tab = &self.channel()?;
        let grab = |number| async move {
            let watch = self.begin();
            let start = self.aim(node, number, true).await?;
            hold(tab, start).await?;
            if let Err(missed) = self.confirm_press(node).await {
                mouse(tab, "mouseReleased", start, "left", 0).await?;
                return Err(missed);
            }
            Ok((watch, start))
        };
        let (watch, start) = self.retry(grab).await?;
        self.carry_and_drop(&node.world, start, target.as_ref(), offset).await?;
        self.settle(watch).await
    }

    pub async fn drag_at(&self, from: (f64, f64), to: (f64, f64)) -> Result<()> {
        let start = self.point_in_view(from.0, from.1).await?;
        let end = self.point_in_view(to.0, to.1).await?;
        let world = self.main_world().await?;
        let watch = self.begin();
        hold(&self.channel()?, start).await?;
        self.carry_and_drop(&world, start, None, (end.x - start.x, end.y - start.y)).await?;
        self.settle(watch).await
    }

    /// A drag whose call was cancelled is still in the air, and would take every later click.
    pub(super) fn end_abandoned_drag(&self) {
        let dragged = self.state().activity.dragged.clone();
        if let Some((data, tab)) = dragged.zip(self.channel().ok()) {
            tab.tell(
                "Input.dispatchDragEvent",
                json!({"type": "dragCancel", "x": 0, "y": 0, "data": data}),
            );
            tab.tell("Input.setInterceptDrags", json!({"enabled": false}));
        }
    }

    /// Lets go of the held pointer whether or not it arrives.
    async fn carry_and_drop(
        &self,
        world: &World,
        start: Point,
        target: Option<&Node>,
        offset: (f64, f64),
    ) -> Result<()> {
        let tab = &self.channel()?;
        tab.tell("Input.setInterceptDrags", json!({"enabled": true}));
        target.iter().for_each(|target| target.world.tell("watchDrag", json!([])));
        let mut carried = self.carry(world, start, target, offset).await;
        let is_html_drag = self.state().activity.dragged.is_some();
        if let Some(target) = target.filter(|_| is_html_drag && carried.is_ok())
            && !target.world.call::<bool>("acceptsDrop", json!([])).await?
        {
            carried = Err(Error::failed("the target takes no drop; pick the area that does"));
        }
        tab.tell("Input.setInterceptDrags", json!({"enabled": false}));
        let end = *carried.as_ref().unwrap_or(&start);
        let ending = if carried.is_ok() { "drop" } else { "dragCancel" };
        match self.update(|state| state.activity.dragged.take()) {
            Some(data) => drag_event(tab, ending, end, &data).await?,
            None => mouse(tab, "mouseReleased", end, "left", 1).await?,
        };
        carried.map(drop)
    }

    /// Moves the held pointer to the end of a drag, and returns that point.
    async fn carry(
        &self,
        world: &World,
        start: Point,
        target: Option<&Node>,
        offset: (f64, f64),
    ) -> Result<Point> {
        let tab = self.channel()?;
        let mut end = start;
        if let Some(target) = target {
            // The drag has to begin before the page scrolls to a distant target.
            if !target.call::<bool>("isInView").await? {
                let aside = Point { x: start.x + 8.0, y: start.y + 8.0 };
                mouse(&tab, "mouseMoved", aside, "left", 0).await?;
            }
            end = self.to_top(target, target.call("centreOf").await?, false).await?;
        }
        // A sortable list makes room only once the pointer is past the middle of an item.
        let past =
            |way: f64| if way.abs() > 2.0 * OVERSHOOT { OVERSHOOT.copysign(way) } else { 0.0 };
        let overshoot = (past(end.x - start.x), past(end.y - start.y));
        let offset = if offset == (0.0, 0.0) { overshoot } else { offset };
        let end = Point { x: end.x + offset.0, y: end.y + offset.1 };
        let mut next_event = "dragEnter";
        // The last point is visited twice: many drop zones need one move to enter and one to hover.
        for step in (1..=DRAG_STEPS).chain([DRAG_STEPS]) {
            let share = f64::from(step) / f64::from(DRAG_STEPS);
            let point = Point {
                x: start.x + (end.x - start.x) * share,
                y: start.y + (end.y - start.y) * share,
            };
            let dragged = self.state().activity.dragged.clone();
            match dragged {
                Some(data) => {
                    drag_event(&tab, std::mem::replace(&mut next_event, "dragOver"), point, &data)
                        .await?
                }
                None => mouse(&tab, "mouseMoved", point, "left", 0).await?,
            };
            world.next_frame().await?;
        }
        Ok(end)
    }
}
