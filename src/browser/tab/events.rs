//! What the browser says of a tab.

use canopy_protocol::browser::Control;
use serde_json::{Value, json};

use super::frames::{BINDING, WORLD, World};
use super::{State, Tab};
use crate::browser::cdp::{Message, words};

const MAX_NEWS: usize = 10;

/// What the lane has to do about an event.
#[derive(Default)]
pub enum Upshot {
    #[default]
    Nothing,
    /// The tab's item is different.
    Relisted,
    Loaded,
    /// By a button of the pill.
    Asked(Control),
}

impl Tab {
    pub fn hear(&self, event: &Message) -> Upshot {
        let Message { method, params, channel, .. } = event;
        match method.as_str() {
            "Page.screencastFrame" => self.take_live_frame(params),
            "Target.attachedToTarget" => self.take_on_child(channel, params),
            "Runtime.executionContextCreated" => self.note_world(channel, &params["context"]),
            "Runtime.bindingCalled" if params["name"] == BINDING => {
                let is_ours = |frame: &super::Frame| {
                    frame.channel == *channel
                        && frame
                            .own_world
                            .iter()
                            .any(|it| params["executionContextId"] == it.number)
                };
                let asked = words(&params["payload"]).parse().ok();
                let asked =
                    asked.filter(|it| *it != Control::Agent && self.frames().iter().any(is_ours));
                return asked.map_or(Upshot::Nothing, Upshot::Asked);
            }
            // It has only one answer.
            "Page.javascriptDialogOpening"
                if params["type"] == "alert" && self.control() == Control::Agent =>
            {
                self.link.cdp.tell(channel, "Page.handleJavaScriptDialog", json!({"accept": true}));
                self.warn(format!("the page showed an alert: {:.500}", words(&params["message"])));
                self.change(|state| state.tell("an alert was shown and closed".into()));
            }
            _ => return self.change(|state| state.hear(event, *channel == self.channel)),
        }
        Upshot::Nothing
    }

    pub fn note_popup(&self, news: String) {
        self.change(|state| {
            state.is_opening_popup = false;
            state.tell(news);
        });
    }

    /// A child waits, so that nothing in it happens unseen.
    fn take_on_child(&self, parent: &str, params: &Value) {
        let (child, cdp) = (words(&params["sessionId"]), &self.link.cdp);
        let kind = words(&params["targetInfo"]["type"]);
        match kind {
            "iframe" => drop(self.equip(child)),
            "worker" => {
                cdp.tell(child, "Runtime.enable", json!({}));
                cdp.tell(child, "Network.enable", json!({}));
            }
            _ => {}
        }
        cdp.tell(child, "Runtime.runIfWaitingForDebugger", json!({}));
        match kind {
            "iframe" | "worker" => self.change(|state| state.more_channels.push(child.into())),
            // A service worker is shared with the user's own tabs.
            _ => cdp.tell(parent, "Target.detachFromTarget", json!({"sessionId": child})),
        }
    }

    fn note_world(&self, channel: &str, world: &Value) {
        let (id, is_ours) = (words(&world["auxData"]["frameId"]), world["name"] == WORLD);
        if id.is_empty() || !is_ours && world["auxData"]["isDefault"] != true {
            return;
        }
        let frame = self.change(|state| {
            let of_tab = reqwest::Url::parse(&state.url).map(|url| match url.origin() {
                origin if origin.is_tuple() => origin.ascii_serialization(),
                _ => format!("{}:", url.scheme()),
            });
            let frame = state.frames.entry(id.into()).or_default();
            if frame.channel != channel {
                *frame =
                    super::Frame { id: id.into(), channel: channel.into(), ..Default::default() };
            }
            if is_ours {
                let unique = words(&world["uniqueId"]).into();
                frame.own_world = world["id"].as_u64().map(|number| World { number, unique });
            } else {
                // A sandboxed frame has no origin, and counts as the page that shows it.
                let origin = Some(words(&world["origin"])).filter(|it| it.starts_with("http"));
                frame.origin = origin.map_or(of_tab.unwrap_or_default(), Into::into);
                frame.pages_world = words(&world["uniqueId"]).into();
            }
            frame.clone()
        });
        if is_ours {
            self.show_control(&frame);
        }
    }
}

impl State {
    fn tell(&mut self, news: String) {
        if self.news.len() < MAX_NEWS {
            self.news.push(news);
        }
    }

    fn hear(&mut self, Message { method, params, channel, .. }: &Message, is_top: bool) -> Upshot {
        let is_main = params["frameId"] == self.main_frame;
        match method.as_str() {
            "Page.frameNavigated" => return self.note_document(params, is_top),
            "Page.navigatedWithinDocument" if is_main => {
                (self.url, self.is_leaving) = (words(&params["url"]).into(), false);
                return Upshot::Relisted;
            }
            "Page.frameRequestedNavigation" if is_main => {
                self.is_leaving = params["disposition"] == "currentTab";
            }
            "Page.frameStartedNavigating" if is_main => match words(&params["navigationType"]) {
                "historyDifferentDocument" => {
                    self.returning = Some(words(&params["loaderId"]).into());
                }
                "sameDocument" | "historySameDocument" => {}
                _ => self.returning = None,
            },
            "Page.frameStartedLoading" if is_main => {
                (self.is_loading, self.is_leaving) = (true, false)
            }
            "Page.frameStoppedLoading" if is_main => {
                self.is_loading = false;
                return Upshot::Loaded;
            }
            "Page.frameDetached" if params["reason"] != "swap" => {
                self.frames.remove(words(&params["frameId"]));
            }
            "Runtime.executionContextsCleared" => {
                self.frames.retain(|_, it| it.channel != *channel)
            }
            "Runtime.executionContextDestroyed" => {
                for frame in self.frames.values_mut() {
                    frame.own_world.take_if(|it| params["executionContextUniqueId"] == it.unique);
                }
            }
            "Target.detachedFromTarget" => {
                self.more_channels.retain(|it| params["sessionId"] != *it);
                self.frames.retain(|_, frame| params["sessionId"] != frame.channel);
            }
            "Page.javascriptDialogOpening" => {
                self.dialog = Some(match words(&params["type"]) {
                    "beforeunload" => "a dialog that asks whether to leave the page".into(),
                    kind => format!(
                        "the {kind} dialog {:?}",
                        format!("{:.500}", words(&params["message"]))
                    ),
                });
                self.dialogs_raised += 1;
                return Upshot::Relisted;
            }
            "Page.javascriptDialogClosed" => {
                self.dialog = None;
                if params["result"] != true {
                    (self.is_leaving, self.returning) = (false, None);
                }
                return Upshot::Relisted;
            }
            "Page.fileChooserOpened" => {
                let frame = words(&params["frameId"]).to_owned();
                self.chooser = params["backendNodeId"].as_u64().map(|input| (frame, input));
            }
            "Page.windowOpen" => self.is_opening_popup = true,
            "Page.downloadWillBegin" => {
                self.tell(format!(
                    "the download of {:.200} began",
                    words(&params["suggestedFilename"])
                ));
            }
            "Inspector.targetCrashed" if is_top => {
                (self.failure, self.is_loading) = (Some("its process crashed".into()), false);
                self.returning = None;
                self.frames.clear();
            }
            "Network.loadingFailed" if is_top && params["type"] == "Document" => {
                // No page follows one that is cancelled, not even the error page.
                if params["canceled"] == true {
                    self.returning.take_if(|loader| params["requestId"] == *loader);
                } else {
                    self.network_error = Some(words(&params["errorText"]).into());
                }
                self.journal.hear(method, params, channel);
            }
            // What the user does in a tab is not for the agent to read afterwards.
            "Network.requestWillBeSent" | "Runtime.consoleAPICalled"
                if self.control != Control::Agent => {}
            _ => self.journal.hear(method, params, channel),
        }
        Upshot::Nothing
    }

    fn note_document(&mut self, params: &Value, is_top: bool) -> Upshot {
        let frame = &params["frame"];
        if !is_top || frame["parentId"].is_string() {
            self.refs.forget_frame(words(&frame["id"]));
            return Upshot::Nothing;
        }
        // A page from the cache has the loader of its first visit.
        let is_cached = params["type"] == "BackForwardCacheRestore";
        self.returning.take_if(|loader| is_cached || frame["loaderId"] == *loader);
        let unreachable = frame["unreachableUrl"].as_str();
        let url = format!("{}{}", words(&frame["url"]), words(&frame["urlFragment"]));
        self.url = unreachable.map_or(url, Into::into);
        let error = self.network_error.take().unwrap_or("the browser shows its error page".into());
        self.failure = unreachable.map(|_| error);
        self.main_frame = words(&frame["id"]).into();
        self.documents += 1;
        self.title.clear();
        self.refs.forget_all();
        self.journal.leave_document();
        Upshot::Relisted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the tab is still waited for after each event.
    fn waits<const N: usize>(events: [(&str, Value); N]) -> [bool; N] {
        let mut state = State { main_frame: "top".into(), ..State::default() };
        let stepping = json!({"navigationType": "historyDifferentDocument", "loaderId": "back"});
        let mut hear = |(method, mut params): (&str, Value)| {
            params["frameId"] = "top".into();
            let event = serde_json::from_value(json!({"method": method, "params": params}));
            state.hear(&event.unwrap(), true);
            state.is_navigating()
        };
        hear(("Page.frameStartedNavigating", stepping));
        events.map(hear)
    }

    #[test]
    fn a_step_in_the_history_lasts_until_its_own_page_has_come_or_cannot() {
        let stopped = || ("Page.frameStoppedLoading", json!({}));
        let page = |loader, kind| {
            (
                "Page.frameNavigated",
                json!({"type": kind, "frame": {"id": "top", "loaderId": loader}}),
            )
        };
        let cancelled = |loader| {
            let failure = json!({"type": "Document", "canceled": true, "requestId": loader});
            ("Network.loadingFailed", failure)
        };
        assert_eq!(waits([stopped(), page("first", "BackForwardCacheRestore")]), [true, false]);
        assert_eq!(
            waits([page("reload", "Navigation"), page("back", "Navigation")]),
            [true, false]
        );
        assert_eq!(waits([cancelled("reload"), cancelled("back")]), [true, false]);
        let stays = ("Page.javascriptDialogClosed", json!({"result": false}));
        assert_eq!(waits([stopped(), stays]), [true, false]);
    }
}
