//! What every tool goes through: whose tab it is, who has it, and what rides along with the result.

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::browser::{Control, Report};
use canopy_protocol::{Error, Role};

use super::sessions::Driver;
use super::tab::{Ending, Tab};
use super::{Browser, destination};
use crate::dispatch::Call;

/// What a step was done to, which some know only once it is done.
pub type Detail<'a> = &'a (dyn Fn() -> String + Sync);

impl Browser {
    /// It may be one that is lost. Another's tab is told from none by nothing.
    pub(super) fn find(&self, driver: &Driver, id: &str) -> Result<Arc<Tab>, Error> {
        let tabs = [self.tabs.lock().clone(), self.lost.lock().clone()].concat();
        let found = tabs.into_iter().find(|tab| tab.id == id.trim() && driver.sees(&tab.session));
        found.ok_or_else(|| {
            let list =
                if *driver == Driver::Owner { "canopy browser tabs" } else { "browser_tabs" };
            Error::not_found(format!("there is no tab `{id:.40}`; see `{list}`"))
        })
    }

    /// A tab that went with its browser is opened again where it was.
    pub(super) async fn tab_for(self: &Arc<Self>, call: &Call, id: &str) -> Result<Arc<Tab>> {
        let driver = Driver::of(call)?;
        let tab = self.find(&driver, id)?;
        self.refuse_if_stopped(&driver)?;
        if tab.ending() != Some(Ending::BrowserGone) {
            return Ok(tab);
        }
        let url = destination::check(&tab.url(), &self.options()?);
        self.lost.lock().retain(|lost| !Arc::ptr_eq(lost, &tab));
        let (session, label) = (tab.session.clone(), tab.label.clone());
        let opening = self.clone().new_tab(session, label, Some(tab.id.clone()));
        let again = tokio::spawn(opening).await?.inspect_err(|_| self.lost.lock().push(tab))?;
        if let Ok(url) = url {
            again.load(url.as_str()).await?;
        }
        again.warn(format!(
            "the browser had closed, so {} was opened again (transport: {}); what was typed and \
             the old refs are gone",
            again.id, again.link.about.transport
        ));
        again.record("reopen", "", &Ok(String::new()));
        Ok(again)
    }

    /// A stop holds for all that its agent might open instead.
    pub(super) fn refuse_if_stopped(&self, driver: &Driver) -> Result<(), Error> {
        let is_stopped = |tab: &Tab| {
            *driver != Driver::Owner
                && tab.session.driver == *driver
                && tab.control() == Control::Stopped
        };
        self.tabs_where(is_stopped).iter().try_for_each(|tab| tab.refuse_unless_the_agents())
    }

    /// Does the work unless the user or the browser cuts it short, and records it.
    pub(super) async fn drive(
        &self,
        call: &Call,
        tab: &Arc<Tab>,
        action: &str,
        detail: Detail<'_>,
        work: impl Future<Output = Result<Report>>,
    ) -> Result<Report> {
        let is_agent = call.caller.role != Role::Owner;
        tab.refuse_if_unusable(is_agent)?;
        let _awake = tab.keep_awake();
        let title = tab.item().title;
        let outcome = tokio::select! {
            biased;
            refusal = tab.becomes_unusable(is_agent) => Err(refusal.into()),
            dialog = tab.raises_dialog() => Ok(Report { after: Some(dialog), ..Report::default() }),
            outcome = work => outcome,
        };
        let outcome = self.refuse_cockpit(call, &tab.url()).map_err(Into::into).and(outcome);
        // The work itself may have been the first to learn of a new title.
        if tab.take_stock().await || tab.item().title != title {
            self.announce();
        }
        let mut warnings = tab.take_warnings();
        let told = outcome.as_ref().map(|report| report.after.clone().unwrap_or_default());
        let told = told.map(|after| [&[after][..], &warnings].concat().join("\n").trim().into());
        tab.record(action, &detail(), &told.map_err(|cause| format!("{cause:#}")));
        let passwords = tab.session.passwords.lock().clone();
        match outcome {
            Ok(mut report) => {
                warnings.append(&mut report.warnings);
                let (tab, item) = (tab.id.clone(), tab.item());
                report = Report { tab, url: item.url, title: item.title, warnings, ..report };
                passwords.hide_in_report(&mut report);
                Ok(report)
            }
            Err(cause) => {
                let Some(Error { code, message }) = cause.downcast_ref() else { return Err(cause) };
                let warnings = warnings.iter().map(|warning| format!("\n⚠ {warning}"));
                let message = format!("{message}{}", String::from_iter(warnings));
                bail!(Error::new(*code, passwords.hide(&message)))
            }
        }
    }

    /// Learns the page's title, and the passwords that are in it.
    pub(super) async fn refresh(&self, tab: &Tab) {
        if tab.take_stock().await {
            self.announce();
        }
    }
}
