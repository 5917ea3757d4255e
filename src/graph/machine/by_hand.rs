//! What a person can do to a stopped machine.

use serde_json::Value;

use super::{Finish, Machine, Phase, Place, Visit};

impl Machine {
    /// Makes it start afresh at `node`, with every visit still to be had.
    pub fn redirect(&mut self, node: &str, feedback: Option<Value>) {
        (self.node, self.feedback, self.phase) = (node.into(), feedback, Phase::Halted);
        (self.visit, self.visits) = (Visit::default(), [(node.into(), 1)].into());
        (self.after_recheck, self.finished) = (None, None);
        (self.landing, self.times_sent_back) = (None, 0);
    }

    /// Makes it run its last node again, on the same input. A landing starts over as it is.
    pub fn retry(&mut self) {
        if self.is_landing() {
            return;
        }
        let here = Place { node: self.node.clone(), feedback: self.feedback.take() };
        let Place { node, feedback } = self.finished.take().unwrap_or(here);
        self.redirect(&node, feedback);
    }

    /// Gives the node that it was just redirected to a result, so that it does not run.
    pub fn decree(&mut self, finish: Finish) {
        self.visit.decree = Some(finish);
    }

    /// Whether the spec had made a commit when `node` last ran.
    pub fn had_committed_at(&self, node: &str) -> bool {
        let mark = self.trail.iter().find(|mark| mark.node == node);
        self.committed_head.is_some() && mark.is_none_or(|mark| mark.saw_commit)
    }

    /// For when its commits are turned back into work. Gives the commit that they built on.
    pub fn uncommit(&mut self) -> Option<String> {
        (self.committed_head, self.landing) = (None, None);
        self.start.as_ref().map(|start| start.head.clone())
    }

    pub fn has_conversations(&self) -> bool {
        !self.conversations.is_empty()
    }

    /// Keeps only those in which a person has spoken.
    pub fn forget_conversations(&mut self) {
        self.conversations.retain(|it| it.conversation.left_in.is_some());
    }
}
