//! A prompt being written, and what became of those that were sent. It outlives its dialog.

use canopy_protocol::session::{Session, SessionKind};
use jiff::Timestamp;

use super::State;
use super::editor::{Editor, line_editor, lines_editor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    To,
    Text,
    When,
}

pub const FIELDS: [Field; 3] = [Field::To, Field::Text, Field::When];

#[derive(Debug)]
pub struct Composer {
    pub field: Field,
    /// The ids of the agents that are ticked.
    pub recipients: Vec<String>,
    /// The place among the agents that Space ticks.
    pub cursor: usize,
    pub text: Editor,
    pub when: Editor,
    pub error: Option<String>,
    /// The oldest first.
    pub receipts: Vec<Receipt>,
    /// How many prompts have been sent, which numbers them.
    pub sent: u64,
}

#[derive(Debug)]
pub struct Receipt {
    pub number: u64,
    pub session: String,
    pub name: String,
    pub text: String,
    pub at: Option<Timestamp>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Waiting,
    /// Taken by the agent, or queued for its time.
    Accepted,
    /// Until its text is `returned` to the box, the receipt holds the only copy.
    Refused {
        cause: String,
        returned: bool,
    },
}

impl Default for Composer {
    fn default() -> Self {
        Self {
            field: Field::Text,
            recipients: Vec::new(),
            cursor: 0,
            text: lines_editor(""),
            when: line_editor(""),
            error: None,
            receipts: Vec::new(),
            sent: 0,
        }
    }
}

impl Receipt {
    pub fn is_stranded(&self) -> bool {
        matches!(self.outcome, Outcome::Refused { returned: false, .. })
    }
}

impl Composer {
    pub fn draft(&self) -> String {
        self.text.lines().join("\n")
    }

    /// The draft, and after it each refused prompt of which no other copy is left.
    pub fn unsent(&self) -> String {
        let stranded = self.receipts.iter().filter(|it| it.is_stranded()).map(|it| it.text.clone());
        let mut texts = Vec::from_iter([self.draft()].into_iter().chain(stranded));
        texts.retain(|text| !text.is_empty());
        texts.dedup();
        texts.join("\n\n")
    }

    pub fn toggle(&mut self, id: &str) {
        match self.recipients.iter().position(|known| known == id) {
            Some(at) => drop(self.recipients.remove(at)),
            None => self.recipients.push(id.into()),
        }
    }

    /// Puts a refused prompt back in the box, for the agents that did not get it, unless
    /// something else is being written there.
    pub fn take_back(&mut self, index: usize) {
        let (text, draft) = (self.receipts[index].text.clone(), self.draft());
        if draft.is_empty() {
            self.text.insert_str(&text);
            self.recipients.clear();
        } else if draft != text {
            return;
        }
        for receipt in self.receipts.iter_mut().filter(|receipt| receipt.text == text) {
            if let Outcome::Refused { returned: returned @ false, .. } = &mut receipt.outcome {
                *returned = true;
                self.recipients.retain(|known| *known != receipt.session);
                self.recipients.push(receipt.session.clone());
            }
        }
    }
}

impl State {
    pub fn live_agents(&self) -> Vec<&Session> {
        let agents = self.sessions.iter().filter(|session| session.kind == SessionKind::Agent);
        agents.filter(|session| session.exit_code.is_none()).collect()
    }

    pub fn recipients(&self) -> Vec<&Session> {
        let mut agents = self.live_agents();
        agents.retain(|agent| self.composer.recipients.contains(&agent.id));
        agents
    }
}
