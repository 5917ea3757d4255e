//! What an agent's write would do, worked out from its arguments, its caller and how things stand.
//! The gate rules on the result; `docs/risk.md` has the table.

mod background;
mod delegating;
mod edits;
mod effects;
mod importing;
mod launches;
mod machine;
mod powers;
mod program;
mod sandboxes;
mod standing;
mod titles;

use std::sync::Arc;

use canopy_protocol::Risk;
use canopy_protocol::inbox::Detail;
use sha2::{Digest, Sha256};

use crate::authoring::Authoring;
use crate::background::Background;
use crate::dispatch::{Assessment, Caution, Routes, Services};
use crate::documents::Documents;
use crate::graph::Engine;
use crate::planning::Planning;
use crate::sandbox::Sandboxes;
use crate::session::Sessions;
use crate::trigger::Triggers;

pub struct Risks {
    pub services: Arc<Services>,
    pub engine: Arc<Engine>,
    pub sessions: Arc<Sessions>,
    pub authoring: Arc<Authoring>,
    pub planning: Arc<Planning>,
    pub documents: Arc<Documents>,
    pub sandboxes: Arc<Sandboxes>,
    pub triggers: Arc<Triggers>,
    pub background: Arc<Background>,
}

impl Risks {
    /// Comes after the routes of all that it assesses.
    pub fn routes(self, routes: &mut Routes) {
        let risks = Arc::new(self);
        risks.assess_edits(routes);
        risks.assess_imports(routes);
        risks.assess_launches(routes);
        risks.assess_delegating(routes);
        risks.assess_background(routes);
        risks.assess_sandboxes(routes);
        risks.assess_machine_wide(routes);
    }
}

impl Assessment {
    fn titled(self, title: String) -> Self {
        Self { title, ..self }
    }

    fn at(self, risk: Risk) -> Self {
        Self { risk, ..self }
    }

    /// Makes it high, for what these details show. The first caution stands.
    fn raise(&mut self, caution: Option<Caution>, details: impl IntoIterator<Item = Detail>) {
        (self.risk, self.caution) = (Risk::High, self.caution.or(caution));
        self.details.extend(details);
    }
}

/// Stands for text that is not shown, so that a change in it is still one of the assessment.
fn fingerprint(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..16])
}

/// For prose and diffs. A command is always shown whole.
fn clipped(text: &str, most_bytes: usize) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(most_bytes));
    match rest.len() {
        0 => shown.into(),
        more => format!("{shown}\n… and {more} more bytes (fingerprint {})", fingerprint(rest)),
    }
}

#[cfg(test)]
mod tests {
    use super::clipped;

    #[test]
    fn a_change_past_the_clip_still_shows() {
        assert_eq!(clipped("añ", 3), "añ");
        assert!(clipped("añx", 2).starts_with("a\n… and 3 more bytes"));
        assert_ne!(clipped("añx", 2), clipped("añy", 2));
    }
}
