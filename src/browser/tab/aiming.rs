//! From a ref to a point on the screen at which its element really is.

use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::frames::Frame;
use super::refs::{Element, Place};
use super::{Point, Tab};
use crate::browser::cdp::words;

const GROUP: &str = "canopy-aim";
/// For an element that is fading in, or a cover that is fading out.
const PATIENCE: Duration = Duration::from_millis(700);
pub const REDRAW: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy)]
pub enum Aim {
    Ref(u64),
    At(Point),
    Focus,
    Middle,
}

pub struct Target {
    pub name: String,
    /// Those that acting on it may reach.
    pub origins: Vec<String>,
    pub is_password: bool,
    pub(super) point: Option<Point>,
    /// The `iframe` elements around it, and last the element itself.
    pub(super) path: Vec<Node>,
}

/// An element in Canopy's own world.
pub(super) struct Node(Frame, String);

impl Node {
    pub fn handle(&self) -> (&Frame, &str) {
        (&self.0, &self.1)
    }
}

/// What the probe says of an element.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Facts {
    name: String,
    is_connected: bool,
    is_password: bool,
    is_frame: bool,
    point: Option<Point>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sighting {
    point: Point,
    obstacle: Option<String>,
    is_moving: bool,
}

impl Tab {
    pub async fn target(&self, aim: Aim) -> Result<Target> {
        let top = self.loaded_frame().await?;
        let place = match aim {
            Aim::Ref(number) => return self.referred_to(number).await,
            Aim::At(point) => json!([point]),
            Aim::Middle => json!(["middle"]),
            Aim::Focus => json!(["focus"]),
        };
        let facts: Facts = serde_json::from_value(self.probe(&top, "factsAt", place).await?)?;
        // Which frame is in an `iframe` element cannot be seen from outside it.
        let frames = if facts.is_frame { self.frames() } else { vec![top] };
        let is_password = facts.is_password
            || facts.is_frame
                && self
                    .probe_all("factsAt", json!(["focus"]))
                    .await
                    .iter()
                    .any(|it| it["isPassword"] == true);
        let origins = frames.into_iter().map(|frame| frame.origin).collect();
        Ok(Target { name: facts.name, origins, is_password, point: facts.point, path: Vec::new() })
    }

    async fn referred_to(&self, number: u64) -> Result<Target> {
        let Some(element) = self.state.borrow().refs.get(number) else {
            bail!(Error::not_found(format!("this page has no ref {number}; take a new snapshot")));
        };
        for channel in self.channels() {
            self.link.cdp.tell(
                &channel,
                "Runtime.releaseObjectGroup",
                json!({"objectGroup": GROUP}),
            );
        }
        let mut found = self.reach(number, &element).await;
        if found.is_none() {
            let redrawn = self.survey().await?.into_iter().find(|(_, it)| it.replaces(&element));
            if let Some((_, redrawn)) = redrawn {
                found = self.reach(number, &redrawn).await;
            }
        }
        let gone = format!("[{number}] {} has left the page; take a new snapshot", element.name);
        Ok(found.ok_or_else(|| Error::not_found(gone))?)
    }

    async fn reach(&self, number: u64, element: &Element) -> Option<Target> {
        let mut path = Vec::new();
        for place in element.within.iter().chain([&element.place]) {
            path.push(self.node(place).await?);
        }
        let node = path.last()?;
        let facts = self.probe_node(node.handle(), "factsOf", json!([])).await.ok()?;
        let facts = serde_json::from_value(facts).ok().filter(|it: &Facts| it.is_connected)?;
        let (name, origins) = (format!("[{number}] {}", element.name), vec![node.0.origin.clone()]);
        Some(Target { name, origins, is_password: facts.is_password, point: None, path })
    }

    pub(super) async fn node(&self, (frame, node): &Place) -> Option<Node> {
        let frame = self.frame(frame)?;
        let world = frame.own_world.as_ref()?.number;
        let wanted =
            json!({"backendNodeId": node, "executionContextId": world, "objectGroup": GROUP});
        let resolved = self.link.cdp.call(&frame.channel, "DOM.resolveNode", wanted).await.ok()?;
        Some(Node(frame, words(&resolved["object"]["objectId"]).into()))
    }

    /// Scrolls to it, and waits a little for it to stand still and free.
    pub(super) async fn point_on(&self, target: &Target, needs_enabled: bool) -> Result<Point> {
        let (deadline, mut last) = (Instant::now() + PATIENCE, None);
        loop {
            let Sighting { point, obstacle, is_moving } = self.sight(target, needs_enabled).await?;
            let is_late = Instant::now() >= deadline;
            match obstacle {
                Some(obstacle) if is_late => {
                    bail!(Error::busy(format!("nothing was done: {} {obstacle}", target.name)))
                }
                None if is_late || !is_moving && last.is_none_or(|it| it == point) => {
                    return Ok(point);
                }
                _ => last = Some(point),
            }
            sleep(REDRAW).await;
        }
    }

    async fn sight(&self, target: &Target, needs_enabled: bool) -> Result<Sighting> {
        let mut inside = Sighting::default();
        for (depth, node) in target.path.iter().rev().enumerate() {
            let (name, arguments) = match depth {
                0 => ("sight", json!([needs_enabled])),
                _ => ("sightThrough", json!([inside.point])),
            };
            let mut seen: Sighting =
                serde_json::from_value(self.probe_node(node.handle(), name, arguments).await?)?;
            seen.is_moving |= inside.is_moving;
            if seen.obstacle.is_some() {
                return Ok(seen);
            }
            inside = seen;
        }
        Ok(inside)
    }
}
