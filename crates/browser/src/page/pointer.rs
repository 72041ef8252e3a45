//! Clicking and hovering.
//!
//! A click is earned in three moves. `aim` finds a point where the element is enabled, still and on
//! top, and raises a guard in each document on the way to it. The press is sent as trusted input.
//! The guard swallows it if it lands on anything else, and the attempt is then repeated.

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::entries::{Purpose, Reading, require_unaltered};
use super::settle::Watch;
use super::{Page, Target};
use crate::error::UnlessGone;
use crate::protocol::{Channel, Reply};
use crate::world::{Node, World};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left,
    /// The left button, twice.
    Double,
    Right,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
struct Aim {
    #[serde(flatten)]
    point: Point,
    /// The point is not on the element, but on what shows it when hovered.
    #[serde(default)]
    reveals: bool,
    purpose: Option<Purpose>,
}

pub(super) async fn hold(tab: &Channel, point: Point) -> Result<()> {
    let events =
        [mouse(tab, "mouseMoved", point, "none", 0), mouse(tab, "mousePressed", point, "left", 1)];
    try_join_all(events).await.map(drop)
}

pub(super) fn mouse(
    tab: &Channel,
    kind: &str,
    Point { x, y }: Point,
    button: &str,
    count: u32,
) -> Reply {
    let held = match (kind, button) {
        ("mouseReleased", _) | (_, "none") => 0,
        (_, "left") => 1,
        _ => 2,
    };
    let event = json!({"type": kind, "x": x, "y": y, "button": button, "buttons": held, "clickCount": count});
    tab.call("Input.dispatchMouseEvent", event)
}

impl Page<'_> {
    pub async fn click(&self, target: &Target, button: Button) -> Result<()> {
        let typed = &self.refill_emptied().await?;
        let attempt = |number| async move {
            let click = async {
                let (node, watch) = (self.find(target).await?, self.begin());
                let (point, purpose) = self.aim_with_purpose(&node, number, true).await?;
                let pressed = self.press_vetted(&node.world, point, button, purpose, typed).await;
                let before = pressed.inspect_err(|_| lower_guards(&node))?;
                self.confirm_press(&node).await.map(|()| (watch, before))
            };
            click.await.map_err(|error| {
                // A selector can find the element that replaces a stale one.
                let replaceable =
                    matches!((target, error.kind), (Target::Selector(_), ErrorKind::StaleElement));
                Error { retryable: error.retryable || replaceable, ..error }
            })
        };
        let (watch, before) = self.retry(attempt).await?;
        self.settle(watch).await?;
        self.accept_edits(&before).await
    }

    /// The press leaves the last field, so the typed values are read between it and the release.
    /// Returns those of them that the click may go on to edit.
    async fn press_vetted(
        &self,
        world: &World,
        point: Point,
        button: Button,
        purpose: Purpose,
        typed: &Reading,
    ) -> Result<Reading> {
        const OUTCOME: &str = "so the click was held back";
        let may_send = matches!(purpose, Purpose::Send | Purpose::Other);
        require_unaltered(typed, purpose, OUTCOME)?;
        if typed.is_empty() || !may_send || button != Button::Left {
            self.press(point, button).await?;
            return Ok(if purpose == Purpose::Pass { Reading::new() } else { typed.clone() });
        }
        let tab = self.channel()?;
        hold(&tab, point).await.unless_gone()?;
        let left = self.read_entries().await;
        let vetted = left.and_then(|left| require_unaltered(&left, purpose, OUTCOME));
        if vetted.is_err() {
            world.call::<()>("cancelPress", json!([])).await.unless_gone()?;
        }
        mouse(&tab, "mouseReleased", point, "left", 1).await.unless_gone()?;
        vetted.map(|()| typed.clone())
    }

    pub(super) async fn click_node(&self, node: &Node) -> Result<()> {
        self.settle(self.retry(|number| self.try_click(node, Button::Left, number)).await?).await
    }

    pub(super) async fn try_click(
        &self,
        node: &Node,
        button: Button,
        attempt: usize,
    ) -> Result<Watch> {
        let watch = self.begin();
        let point = self.aim(node, attempt, true).await?;
        self.press(point, button).await?;
        self.confirm_press(node).await?;
        Ok(watch)
    }

    pub async fn click_at(&self, x: f64, y: f64) -> Result<()> {
        let point = self.point_in_view(x, y).await?;
        let (world, typed) = (self.main_world().await?, self.refill_emptied().await?);
        let watch = self.begin();
        let pressed = self.press_vetted(&world, point, Button::Left, Purpose::Other, &typed).await;
        self.settle(watch).await?;
        self.accept_edits(&pressed?).await
    }

    pub(super) async fn point_in_view(&self, x: f64, y: f64) -> Result<Point> {
        self.main_world().await?;
        let metrics = self.channel()?.call("Page.getLayoutMetrics", json!({})).await?;
        let [width, height] = ["clientWidth", "clientHeight"]
            .map(|side| metrics["cssLayoutViewport"][side].as_f64().unwrap_or_default());
        if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
            return Err(Error::failed(format!(
                "the point is outside the viewport of {width} × {height}; scroll to it first"
            )));
        }
        Ok(Point { x, y })
    }

    pub async fn hover(&self, target: &Target) -> Result<()> {
        let attempt = |number| async move {
            let node = self.find(target).await?;
            let watch = self.begin();
            let point = self.aim(&node, number, false).await?;
            // Menus that tell a passing pointer from a resting one need to see it move.
            let tab = self.channel()?;
            mouse(&tab, "mouseMoved", Point { x: point.x + 0.5, ..point }, "none", 0).await?;
            mouse(&tab, "mouseMoved", point, "none", 0).await?;
            Ok(watch)
        };
        self.settle(self.retry(attempt).await?).await
    }

    /// A point of the top viewport at which the pointer reaches the element.
    pub(super) async fn aim(&self, node: &Node, attempt: usize, press: bool) -> Result<Point> {
        self.aim_with_purpose(node, attempt, press).await.map(|(point, _)| point)
    }

    async fn aim_with_purpose(
        &self,
        node: &Node,
        attempt: usize,
        press: bool,
    ) -> Result<(Point, Purpose)> {
        // An element can be in its frame's view and still be out of the page's.
        let scroll = attempt > 0 && !node.world.owners().is_empty();
        let options = json!({"attempt": attempt, "press": press, "scroll": scroll});
        let aim: Aim = node.world.call("aim", json!([node.key, options])).await?;
        if aim.reveals {
            let point = self.to_top(node, aim.point, false).await?;
            mouse(&self.channel()?, "mouseMoved", point, "none", 0).await?;
            node.world.next_frame().await?;
            return Err(Error::retryable(ErrorKind::ActionFailed, "it shows only on hover"));
        }
        let point =
            self.to_top(node, aim.point, press).await.inspect_err(|_| lower_guards(node))?;
        Ok((point, aim.purpose.unwrap_or(Purpose::Other)))
    }

    pub(super) async fn to_top(&self, node: &Node, mut point: Point, press: bool) -> Result<Point> {
        for owner in node.world.owners() {
            point = owner.world.call("aimThrough", json!([owner.key, point, press])).await?;
        }
        Ok(point)
    }

    async fn press(&self, point: Point, button: Button) -> Result<()> {
        let tab = self.channel()?;
        let name = if button == Button::Right { "right" } else { "left" };
        // A lone move waits for the next frame, but a press right behind it flushes it.
        let mut events = vec![mouse(&tab, "mouseMoved", point, "none", 0)];
        for count in 1..=if button == Button::Double { 2 } else { 1 } {
            events.extend(
                ["mousePressed", "mouseReleased"].map(|kind| mouse(&tab, kind, point, name, count)),
            );
        }
        try_join_all(events).await.unless_gone().map(drop)
    }

    pub(super) async fn confirm_press(&self, node: &Node) -> Result<()> {
        let worlds = node.worlds().into_iter();
        let checks = worlds.map(|world| world.call::<bool>("checkPress", json!([])));
        let checks = try_join_all(checks.collect::<Vec<_>>());
        // A swallowed press starts no navigation, and one that has started would hold up the answer.
        let left = self.tabs().until(|state| {
            state.current_tab().is_none_or(|tab| tab.navigating || !tab.shows(&node.world))
        });
        let heard = tokio::select! {
            biased;
            heard = checks => heard.unless_gone()?,
            left = left => left.map(|()| None)?,
        };
        match heard {
            Some(heard) if !heard[0] => {
                Err(Error::retryable(ErrorKind::ActionFailed, "the click did not reach it"))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn lower_guards(node: &Node) {
    node.worlds().iter().for_each(|world| world.tell("lowerGuard", json!([])));
}
