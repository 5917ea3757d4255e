//! The tools that look at a tab.

use std::sync::Arc;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::Error;
use canopy_protocol::browser::{
    ListRequests, ReadConsole, ReadPage, ReadResponse, Report, ResizeTab, TakeScreenshot,
    TakeSnapshot, Viewport,
};
use canopy_protocol::tools::Image;

use super::Browser;
use crate::dispatch::{Call, Scope};

const SIDES: std::ops::RangeInclusive<u32> = 200..=4000;

impl Browser {
    pub(super) async fn snapshot(
        self: Arc<Self>,
        call: Call,
        wish: TakeSnapshot,
    ) -> Result<Report> {
        let tab = self.tab_for(&call, &wish.tab).await?;
        self.drive(&call, &tab, "snapshot", &String::new, tab.snapshot(wish.page)).await
    }

    pub(super) async fn read(self: Arc<Self>, call: Call, wish: ReadPage) -> Result<Report> {
        let tab = self.tab_for(&call, &wish.tab).await?;
        let reading = async {
            let text = tab.text(wish.selector.as_deref()).await?;
            tab.page_of_text(text, wish.page).await
        };
        let detail = || wish.selector.clone().unwrap_or_default();
        self.drive(&call, &tab, "read", &detail, reading).await
    }

    pub(super) async fn console(self: Arc<Self>, call: Call, wish: ReadConsole) -> Result<Report> {
        let tab = self.tab_for(&call, &wish.tab).await?;
        let listing = async {
            let mut console = tab.console();
            console.retain(|entry| wish.all || entry.level != "log");
            Ok(Report { console: Some(console), ..Report::default() })
        };
        self.drive(&call, &tab, "console", &String::new, listing).await
    }

    pub(super) async fn requests(
        self: Arc<Self>,
        call: Call,
        wish: ListRequests,
    ) -> Result<Report> {
        let (tab, filter) =
            (self.tab_for(&call, &wish.tab).await?, wish.filter.unwrap_or_default());
        let listing =
            async { Ok(Report { requests: Some(tab.requests(&filter)), ..Report::default() }) };
        self.drive(&call, &tab, "requests", &|| filter.clone(), listing).await
    }

    pub(super) async fn response(
        self: Arc<Self>,
        call: Call,
        wish: ReadResponse,
    ) -> Result<Report> {
        let tab = self.tab_for(&call, &wish.tab).await?;
        let reading = async {
            let (request, body) = tab.response(wish.request).await?;
            Ok(Report { requests: Some(vec![request]), ..tab.page_of_text(body, wish.page).await? })
        };
        self.drive(&call, &tab, "request_body", &|| wish.request.to_string(), reading).await
    }

    pub(super) async fn screenshot(
        self: Arc<Self>,
        call: Call,
        wish: TakeScreenshot,
    ) -> Result<Report> {
        let tab = self.tab_for(&call, &wish.tab).await?;
        let taking = async {
            let _turn = tab.turn.lock().await;
            let base64 = tab.screenshot(wish.full_page).await?;
            let mut report = Report::default();
            if wish.caption.is_some() || matches!(call.caller.scope, Some(Scope::Run(_))) {
                let caption = wish.caption.clone().unwrap_or(format!("{:.500}", tab.item().url));
                let name =
                    format!("{}-{}.png", tab.id, jiff::ZonedDateTime::now().strftime("%H%M%S"));
                let png = BASE64_STANDARD.decode(&base64)?;
                report.file_id = Some(self.shelf.put(&call, name, png, &caption).await?.file_id);
            }
            Ok(Report { image: Some(Image { mime: "image/png".into(), base64 }), ..report })
        };
        let detail = || wish.caption.clone().unwrap_or_default();
        self.drive(&call, &tab, "screenshot", &detail, taking).await
    }

    pub(super) async fn resize(self: Arc<Self>, call: Call, wish: ResizeTab) -> Result<Report> {
        let preset = wish.preset.map(|preset| match preset {
            Viewport::Phone => (390, 844),
            Viewport::Tablet => (820, 1180),
            Viewport::Desktop => (1280, 800),
            Viewport::Wide => (1920, 1080),
        });
        let size = match (wish.width.or(preset.unzip().0), wish.height.or(preset.unzip().1)) {
            (None, None) => None,
            (Some(w), Some(h)) if SIDES.contains(&w) && SIDES.contains(&h) => Some((w, h)),
            _ => bail!(Error::bad_request(format!(
                "browser_resize: give a preset, or both width and height from {} to {}",
                SIDES.start(),
                SIDES.end()
            ))),
        };
        let is_mobile = matches!(wish.preset, Some(Viewport::Phone | Viewport::Tablet));
        let tab = self.tab_for(&call, &wish.tab).await?;
        let resizing = async {
            let _turn = tab.turn.lock().await;
            Ok(Report { after: Some(tab.emulate(size, is_mobile).await?), ..Report::default() })
        };
        self.drive(&call, &tab, "resize", &String::new, resizing).await
    }
}
