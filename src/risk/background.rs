//! Adding, changing and starting a background agent. Each shows all that the agent would do.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::background::{
    AddAgent, AddWatchingAgent, DisableAgent, EnableAgent, RemoveAgent, RunAgent, UpdateAgent,
};
use canopy_protocol::inbox::{Detail, Format};

use super::Risks;
use super::powers::{Powers, is_unbounded};
use crate::background::Draft;
use crate::dispatch::{Assessment, Call, Caution, Routes};
use crate::session::Approvals;

impl Risks {
    pub(super) fn assess_background(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, |risks, call, request: AddAgent, usual| {
            risks.add(call, request.into(), usual)
        });
        routes.assess(self, |risks, call, request: AddWatchingAgent, usual| {
            risks.add(call, request.into(), usual)
        });
        routes.assess(self, Self::change);
        routes.assess(self, |risks, call, it: EnableAgent, usual| {
            risks.set_going(call, "enable", it.id, usual)
        });
        routes.assess(self, |risks, call, it: RunAgent, usual| {
            risks.set_going(call, "run", it.id, usual)
        });
        routes
            .assess(self, |risks, _, it: DisableAgent, usual| risks.halt("disable", it.id, usual));
        routes.assess(self, |risks, _, it: RemoveAgent, usual| risks.halt("remove", it.id, usual));
    }

    async fn add(
        self: Arc<Self>,
        call: Call,
        request: UpdateAgent,
        usual: Assessment,
    ) -> Result<Assessment> {
        self.showing(&call, "add", self.background.draft(&call, None, request).await?, usual).await
    }

    async fn change(
        self: Arc<Self>,
        call: Call,
        request: UpdateAgent,
        usual: Assessment,
    ) -> Result<Assessment> {
        let before = self.background.find(request.id.clone()).await?;
        let after = self.background.draft(&call, Some(&before), request).await?;
        self.showing(&call, "change", Draft { name: before.name().into(), ..after }, usual).await
    }

    async fn set_going(
        self: Arc<Self>,
        call: Call,
        verb: &str,
        wanted: String,
        usual: Assessment,
    ) -> Result<Assessment> {
        self.showing(&call, verb, Draft::of(&self.background.find(wanted).await?), usual).await
    }

    async fn halt(
        self: Arc<Self>,
        verb: &str,
        wanted: String,
        usual: Assessment,
    ) -> Result<Assessment> {
        Ok(usual.titled(title(verb, self.background.find(wanted).await?.name())))
    }

    /// A time is left to the arguments, since `in 2h` would differ when the call is allowed.
    async fn showing(
        &self,
        call: &Call,
        verb: &str,
        agent: Draft,
        usual: Assessment,
    ) -> Result<Assessment> {
        let Draft { name, workdir, orders, yolo, .. } = agent;
        let powers = match &orders.session {
            Some(session) => {
                let id = self.sessions.item(session).map(|session| session.id).unwrap_or_default();
                let approvals = self.sessions.approvals(&id).await?.unwrap_or(Approvals::Unknown);
                Powers::of_session(approvals, Powers::Yolo)
            }
            None if yolo || is_unbounded(&self.harnesses()?, orders.platform.as_deref()) => {
                Powers::Yolo
            }
            None => Powers::Unattended,
        };
        let details = [
            ("agent", format!("{}: {}", orders.worker(), powers.describe())),
            ("folder", workdir.display().to_string()),
            ("trigger", orders.trigger()),
            ("each run is told", orders.prompt),
        ];
        let is_wider = powers > self.powers_of(&call.caller).await?;
        let mut assessment = usual.titled(title(verb, &name));
        let details = details.map(|(label, text)| Detail::new(label, &text, Format::Text));
        assessment.raise(is_wider.then_some(Caution::WiderPowers), details);
        Ok(assessment)
    }
}

fn title(verb: &str, name: &str) -> String {
    format!("{verb} the background agent `{name}`")
}
