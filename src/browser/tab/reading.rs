//! A tab as text: its snapshot, its words, its console and its requests, in pages.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::Error;
use canopy_protocol::browser::{Exchange, Logged, Report};
use serde_json::json;
use tokio::task::spawn_blocking;

use super::Tab;
use super::frames::Frame;
use super::outline::{Entry, Kind, outline};
use super::refs::{Element, Place};
use super::styles::Styles;
use crate::browser::cdp::words;

const PAGE_BYTES: usize = 12_000;
const MAX_FRAMES: usize = 40;
const MAX_LISTED_CALLS: usize = 50;

/// An entry of a snapshot, with the element that it is.
pub type Line = (Entry, Element);

impl Tab {
    pub async fn snapshot(&self, page: Option<usize>) -> Result<Report> {
        if self.state.borrow().failure.is_some() {
            return Ok(Report::default());
        }
        let lines = self.survey().await?;
        let mut uses = HashMap::<&str, usize>::new();
        lines.iter().for_each(|(entry, _)| *uses.entry(&entry.name).or_default() += 1);
        let written = self.change(|state| {
            let write = |(Entry { kind, name, details, context, .. }, element): &Line| {
                let indent = "  ".repeat(element.within.len());
                if *kind != Kind::Control {
                    return format!("{indent}{name}");
                }
                let is_clear = uses[name.as_str()] == 1 && name.contains('"') || context.is_empty();
                let context = if is_clear { String::new() } else { format!(" by {context:?}") };
                format!("{indent}[{}] {name}{details}{context}", state.refs.number(element.clone()))
            };
            Vec::from_iter(lines.iter().map(write)).join("\n")
        });
        let mut report = self.page_of_text(written, page).await?;
        report.snapshot = report.text.take();
        Ok(report)
    }

    /// Each frame's entries follow its `iframe` element.
    pub(super) async fn survey(&self) -> Result<Vec<Line>> {
        let (mut styles, mut frames_read, mut lines) = (HashMap::new(), 0, Vec::new());
        let mut waiting = self.lines_of(&self.loaded_frame().await?, &[], &mut styles).await?;
        while let Some(mut line) = waiting.pop() {
            if line.0.kind == Kind::Frame {
                frames_read += 1;
                let within = [line.1.within.clone(), vec![line.1.place.clone()]].concat();
                let inside = match self
                    .frame_in(&line.1.place)
                    .await
                    .filter(|_| frames_read <= MAX_FRAMES)
                {
                    Some(frame) => self.lines_of(&frame, &within, &mut styles).await.ok(),
                    None => None,
                };
                line.0.name += if inside.is_some() { "" } else { " (not read)" };
                waiting.extend(inside.into_iter().flatten());
            }
            lines.push(line);
        }
        Ok(lines)
    }

    async fn frame_in(&self, (frame, node): &Place) -> Option<Frame> {
        let (channel, wanted) = (self.frame(frame)?.channel, json!({"backendNodeId": node}));
        let described = self.link.cdp.call(&channel, "DOM.describeNode", wanted).await.ok()?;
        self.frame(described["node"]["frameId"].as_str()?)
    }

    /// The last is first. `styles` are by channel, since one snapshot covers a process's frames.
    async fn lines_of(
        &self,
        frame: &Frame,
        within: &[Place],
        styles: &mut HashMap<String, Arc<Styles>>,
    ) -> Result<Vec<Line>> {
        let call = |method, params| self.link.cdp.call(&frame.channel, method, params);
        let tree = call("Accessibility.getFullAXTree", json!({"frameId": frame.id}));
        if !styles.contains_key(&frame.channel) {
            let dom = call("DOMSnapshot.captureSnapshot", Styles::wanted()).await?;
            let read = spawn_blocking(move || Styles::of(&dom)).await?;
            styles.insert(frame.channel.clone(), Arc::new(read));
        }
        let (tree, styles) = (tree.await?, styles[&frame.channel].clone());
        let (frame, within) = (frame.id.clone(), within.to_vec());
        let read = move || {
            let entries = outline(tree["nodes"].as_array().map_or(&[], Vec::as_slice), &styles);
            let mut uses = HashMap::<_, usize>::new();
            entries.iter().for_each(|it| *uses.entry((&it.name, &it.context)).or_default() += 1);
            let element = |entry: &Entry| Element {
                place: (frame.clone(), entry.node),
                within: within.clone(),
                name: entry.name.clone(),
                context: entry.context.clone(),
                is_distinct: uses[&(&entry.name, &entry.context)] == 1,
            };
            entries.iter().rev().map(|entry| (entry.clone(), element(entry))).collect()
        };
        Ok(spawn_blocking(read).await?)
    }

    pub async fn text(&self, selector: Option<&str>) -> Result<String> {
        let (top, arguments) = (self.loaded_frame().await?, json!([selector]));
        let mut texts = vec![self.probe(&top, "read", arguments.clone()).await?];
        for frame in self.frames().iter().filter(|frame| frame.id != top.id).take(MAX_FRAMES) {
            let text = self.probe(frame, "read", arguments.clone()).await.unwrap_or_default();
            if !words(&text).is_empty() {
                texts.push(format!("--- frame of {} ---\n{}", frame.origin, words(&text)).into());
            }
        }
        let texts = Vec::from_iter(texts.iter().filter_map(|text| text.as_str()));
        if let (Some(selector), []) = (selector, &texts[..]) {
            bail!(Error::not_found(format!("nothing visible matches `{selector:.200}`")));
        }
        Ok(texts.join("\n"))
    }

    pub async fn page_of_text(&self, text: String, page: Option<usize>) -> Result<Report> {
        self.take_stock().await;
        let passwords = self.session.passwords.lock().clone();
        let text = spawn_blocking(move || passwords.hide(&text)).await?;
        let (pages, page) = (pages(&text), page.unwrap_or(1));
        let Some(shown) = page.checked_sub(1).and_then(|index| pages.get(index)) else {
            bail!(Error::bad_request(format!("`page` is from 1 to {} here", pages.len())));
        };
        let (page, pages) = Some((page, pages.len())).filter(|(_, pages)| *pages > 1).unzip();
        Ok(Report { text: Some((*shown).into()), page, pages, ..Report::default() })
    }

    pub fn warn(&self, text: String) {
        self.change(|state| state.journal.warn(text));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.change(|state| {
            let failure = state.failure.iter().map(|why| format!("THE PAGE DID NOT LOAD: {why}"));
            failure.chain(state.news.drain(..)).chain(state.journal.take_warnings()).collect()
        })
    }

    pub fn console(&self) -> Vec<Logged> {
        self.state.borrow().journal.console.clone().into()
    }

    pub fn requests(&self, filter: &str) -> Vec<Exchange> {
        let (state, filter) = (self.state.borrow(), filter.to_lowercase());
        let calls = state.journal.calls_after(0).map(|call| call.shown.clone());
        let mut calls = Vec::from_iter(calls.filter(|it| it.url.to_lowercase().contains(&filter)));
        drop(state);
        let earlier = calls.drain(..calls.len().saturating_sub(MAX_LISTED_CALLS)).count();
        if earlier > 0 {
            self.warn(format!("{earlier} earlier calls are left out; narrow them by `filter`"));
        }
        calls
    }

    pub async fn response(&self, number: u64) -> Result<(Exchange, String)> {
        self.refuse_if_held()?;
        let found = self
            .state
            .borrow()
            .journal
            .requests
            .iter()
            .find(|it| it.shown.request == number)
            .cloned();
        let Some(request) = found else {
            bail!(Error::not_found(format!(
                "there is no request {number}; see `browser_requests`"
            )));
        };
        let wanted = json!({"requestId": request.id});
        let Ok(reply) =
            self.link.cdp.call(&request.channel, "Network.getResponseBody", wanted).await
        else {
            bail!(Error::not_found(format!(
                "the browser has no response to request {number}: it failed, is under way, or its \
                 page was left. Fetch it with `browser_eval`"
            )));
        };
        let body = match reply["base64Encoded"] == true {
            true => String::from_utf8(BASE64_STANDARD.decode(words(&reply["body"]))?)
                .unwrap_or_else(|bytes| {
                    format!("({} bytes that are not text)", bytes.as_bytes().len())
                }),
            false => words(&reply["body"]).into(),
        };
        Ok((request.shown, body))
    }
}

/// At least one. Each ends with a line, unless the line is longer than a page.
fn pages(mut text: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > PAGE_BYTES {
        let most = text.floor_char_boundary(PAGE_BYTES);
        let (page, rest) = text.split_at(text[..most].rfind('\n').map_or(most, |end| end + 1));
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_lose_nothing() {
        for text in [String::new(), "line é\n".repeat(5000), format!("a\n{}", "é".repeat(20_001))]
        {
            assert_eq!(pages(&text).concat(), text);
            assert!(pages(&text).iter().all(|page| page.len() <= PAGE_BYTES));
        }
    }
}
