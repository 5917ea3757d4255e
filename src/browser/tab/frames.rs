//! A tab's frames, and Canopy's own scripts in them, which run in a world that the page cannot reach.

use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::browser::Control;
use futures_util::future::{join_all, try_join_all};
use serde_json::{Value, json};

use super::Tab;
use crate::browser::cdp::{fault, words};

pub const WORLD: &str = "canopy";
pub const BINDING: &str = "canopyAsk";
const PROBE: &str = concat!(
    "if (!('canopyProbe' in globalThis)) (() => {",
    include_str!("../../../web/page/probe/elements.js"),
    include_str!("../../../web/page/probe/text.js"),
    include_str!("../../../web/page/probe/changes.js"),
    include_str!("../../../web/page/probe/facts.js"),
    include_str!("../../../web/page/probe/aiming.js"),
    include_str!("../../../web/page/probe/fields.js"),
    include_str!("../../../web/page/probe/calls.js"),
    "})();"
);
const PRESENCE: &str = include_str!("../../../web/page/presence.js");
const TITLE_MARK: &str = "AI · ";
/// A frame that is busy for longer, such as an advertisement, is left out.
const BRIEFLY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    pub id: String,
    pub channel: String,
    pub origin: String,
    /// The page's own world, by the id that no later document can have.
    pub pages_world: String,
    pub own_world: Option<World>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct World {
    /// Each process counts from 1, so after a navigation it may name a world of the next page.
    pub number: u64,
    pub unique: String,
}

impl Tab {
    pub async fn prepare(&self) -> Result<()> {
        let tree = self.call("Page.getFrameTree", json!({})).await?;
        let top = &tree["frameTree"]["frame"];
        self.change(|state| {
            (state.main_frame, state.url) = (words(&top["id"]).into(), words(&top["url"]).into());
        });
        self.equip(&self.channel).await?;
        // Without it a background tab neither draws nor takes keys.
        self.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true})).await?;
        Ok(())
    }

    /// For the tab itself, and for each frame that has a process of its own.
    pub(super) fn equip(&self, channel: &str) -> impl Future<Output = Result<(), Error>> + use<> {
        let script = |source| json!({"source": source, "worldName": WORLD, "runImmediately": true});
        let frames = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true});
        let commands = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Log.enable", json!({})),
            ("Network.enable", json!({"maxPostDataSize": 64 << 10})),
            ("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD})),
            ("Page.addScriptToEvaluateOnNewDocument", script(PROBE)),
            ("Page.addScriptToEvaluateOnNewDocument", script(PRESENCE)),
            (
                "Page.setInterceptFileChooserDialog",
                json!({"enabled": self.control() == Control::Agent}),
            ),
            ("Target.setAutoAttach", frames),
        ];
        let sent = commands.map(|(method, params)| self.link.cdp.call(channel, method, params));
        async move { try_join_all(sent).await.map(drop) }
    }

    pub fn has_channel(&self, channel: &str) -> bool {
        self.channel == channel || self.state.borrow().more_channels.iter().any(|it| it == channel)
    }

    pub(super) fn channels(&self) -> Vec<String> {
        [vec![self.channel.clone()], self.state.borrow().more_channels.clone()].concat()
    }

    /// The top frame is first.
    pub(super) fn frames(&self) -> Vec<Frame> {
        let state = self.state.borrow();
        let ready = state.frames.values().filter(|frame| frame.own_world.is_some());
        let mut frames = Vec::from_iter(ready.cloned());
        frames.sort_by_key(|frame| frame.id != state.main_frame);
        frames
    }

    pub(super) fn frame(&self, id: &str) -> Option<Frame> {
        self.state.borrow().frames.get(id).filter(|frame| frame.own_world.is_some()).cloned()
    }

    pub async fn main_frame(&self) -> Result<Frame> {
        // A tab that a page has opened is listed before its frame is known.
        let is_ready = |state: &super::State| {
            state.frames.get(&state.main_frame).is_some_and(|it| it.own_world.is_some())
        };
        self.within(5000, is_ready).await;
        let id = self.state.borrow().main_frame.clone();
        Ok(self.frame(&id).ok_or_else(|| fault("the tab shows no page; navigate it, or reload"))?)
    }

    /// The top frame of a page that can be worked with.
    pub async fn loaded_frame(&self) -> Result<Frame> {
        self.refuse_if_held()?;
        if self.state.borrow().failure.is_some() {
            bail!(Error::busy("the tab shows no page; navigate it, or reload"));
        }
        self.main_frame().await
    }

    pub(super) fn refuse_if_held(&self) -> Result<(), Error> {
        self.dialog().map_or(Ok(()), |dialog| {
            Err(Error::busy(format!(
                "{dialog} holds the page; answer it with `browser_act`, action accept or dismiss"
            )))
        })
    }

    /// Calls a function of `web/page/probe`.
    pub async fn probe(&self, frame: &Frame, name: &str, arguments: Value) -> Result<Value> {
        Ok(self.run(frame, &format!("canopyProbe.{name}"), None, &arguments).await?)
    }

    /// The same with a node as its first argument.
    pub(super) async fn probe_node(
        &self,
        (frame, object): (&Frame, &str),
        name: &str,
        arguments: Value,
    ) -> Result<Value> {
        Ok(self.run(frame, &format!("canopyProbe.{name}"), Some(object), &arguments).await?)
    }

    /// The results of those frames that answer.
    pub async fn probe_all(&self, name: &str, arguments: Value) -> Vec<Value> {
        self.in_all_frames(&format!("canopyProbe.{name}"), arguments).await
    }

    /// Calls a function of `presence.js` in each frame, at once.
    pub(super) fn present(
        &self,
        name: &str,
        arguments: Value,
    ) -> impl Future<Output = Vec<Value>> + use<> {
        self.in_all_frames(&format!("canopyPresence.{name}"), arguments)
    }

    pub(super) fn present_on_top(&self, name: &str, arguments: Value) {
        let top = self.frames().into_iter().take(1);
        top.for_each(|top| {
            drop(self.run(&top, &format!("canopyPresence.{name}"), None, &arguments))
        });
    }

    pub(super) fn show_control(&self, frame: &Frame) {
        let asking = self.state.borrow().asks > 0;
        let shown = json!([{"control": self.control(), "label": self.label, "asking": asking}]);
        drop(self.run(frame, "canopyPresence.set", None, &shown));
    }

    fn in_all_frames(
        &self,
        function: &str,
        arguments: Value,
    ) -> impl Future<Output = Vec<Value>> + use<> {
        let (frames, top) = (self.frames(), self.state.borrow().main_frame.clone());
        let calls = Vec::from_iter(frames.iter().map(|frame| {
            let patience = if frame.id == top { BRIEFLY * 5 } else { BRIEFLY };
            tokio::time::timeout(patience, self.run(frame, function, None, &arguments))
        }));
        async move { join_all(calls).await.into_iter().flatten().flatten().collect() }
    }

    /// A function refuses by giving `{refusal}`.
    fn run(
        &self,
        frame: &Frame,
        function: &str,
        node: Option<&str>,
        arguments: &Value,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        // As text, since `chrome.debugger` drops a field that is null.
        let values = json!({"value": arguments.to_string()});
        let all = [values].into_iter().chain(node.map(|id| json!({"objectId": id})));
        let params = json!({
            "functionDeclaration": format!("(json, ...node) => {function}(...node, ...JSON.parse(json))"),
            "uniqueContextId": frame.own_world.as_ref().map(|world| &world.unique),
            "arguments": Vec::from_iter(all),
            "returnByValue": true,
            "awaitPromise": true,
        });
        let reply = self.link.cdp.call(&frame.channel, "Runtime.callFunctionOn", params);
        async move {
            let mut reply = reply.await?;
            if let Some(thrown) = reply["exceptionDetails"]["exception"]["description"].as_str() {
                return Err(fault(format!("the page cannot be examined: {thrown:.300}")));
            }
            match reply["result"]["value"]["refusal"].as_str() {
                Some(why) => Err(Error::bad_request(why)),
                None => Ok(reply["result"]["value"].take()),
            }
        }
    }

    /// Learns the title and the passwords in the page. True if the title is new.
    pub async fn take_stock(&self) -> bool {
        if self.dialog().is_some() || self.ending().is_some() {
            return false;
        }
        let stocks = tokio::time::timeout(BRIEFLY + BRIEFLY, self.probe_all("stock", json!([])));
        self.note_stocks(&stocks.await.unwrap_or_default())
    }

    pub(super) fn note_stocks(&self, stocks: &[Value]) -> bool {
        let passwords = stocks.iter().filter_map(|stock| stock["passwords"].as_array()).flatten();
        passwords.for_each(|password| self.session.passwords.lock().learn(words(password)));
        let Some(title) = stocks.iter().find_map(|it| it["title"].as_str()) else { return false };
        let title = title.strip_prefix(TITLE_MARK.trim_end()).unwrap_or(title).trim();
        self.change(|state| std::mem::replace(&mut state.title, title.into()) != title)
    }
}
