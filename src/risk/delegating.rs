//! One agent starting or prompting another.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Risk;
use canopy_protocol::agent::{PromptSession, StartAgent};
use canopy_protocol::inbox::{Detail, Format};

use super::Risks;
use super::powers::Powers;
use crate::dispatch::{Assessment, Call, Caution, Routes};
use crate::id;
use crate::project::Project;
use crate::session::Approvals;

impl Risks {
    pub(super) fn assess_delegating(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, Self::prompt);
        routes.assess(self, Self::start);
    }

    async fn prompt(
        self: Arc<Self>,
        call: Call,
        request: PromptSession,
        usual: Assessment,
    ) -> Result<Assessment> {
        let session = self.sessions.vet_prompt(&call.caller, &request)?;
        let approvals = self.sessions.approvals(&session.id).await?.unwrap_or(Approvals::Unknown);
        let powers = Powers::of_session(approvals, Powers::Yolo);
        let told = match approvals {
            Approvals::Unknown => {
                "was started by hand or with arguments, so its approvals may be off"
            }
            _ => powers.describe(),
        };
        // The id tells it from a later session of the same name.
        let agent = format!("{} ({}): {told}", session.cli, id::short(&session.id));
        let assessment = usual.titled(format!("prompt the session `{}`", session.name));
        self.handing_over(&call, powers, &agent, assessment).await
    }

    async fn start(
        self: Arc<Self>,
        call: Call,
        request: StartAgent,
        usual: Assessment,
    ) -> Result<Assessment> {
        let folder = self.sessions.vet_start(&call, &request).await?;
        let agent = format!("{}: {}", request.cli, Powers::Asking.describe());
        let title = format!("start {} in {}", request.cli, folder.display());
        let mut assessment =
            self.handing_over(&call, Powers::Asking, &agent, usual.titled(title)).await?;
        // An agent can write the file that these come from.
        let commands = if request.worktree {
            Project::setup_for(&folder, &call.environment()).await?
        } else {
            Vec::new()
        };
        if !commands.is_empty() {
            assessment.raise(None, commands);
        }
        Ok(assessment)
    }

    async fn handing_over(
        &self,
        call: &Call,
        to: Powers,
        agent: &str,
        usual: Assessment,
    ) -> Result<Assessment> {
        let details = vec![Detail::new("agent", agent, Format::Text)];
        let mut assessment = Assessment { details, ..usual.at(Risk::Medium) };
        if to > self.powers_of(&call.caller).await? {
            assessment.raise(Some(Caution::WiderPowers), []);
        }
        Ok(assessment)
    }
}
