//! Making a lane's worktree ready for the flight that comes to it.

use anyhow::Result;

use super::{Author, Workspace};
use crate::git::SAVED_REFS;
use crate::graph::machine::conflict_feedback;
use crate::graph::store::flights::Flight;
use crate::graph::store::graphs::Record;
use crate::id;

pub fn saving_ref(graph: &Record, unique: &str) -> String {
    format!("{SAVED_REFS}/{}/{}", id::short(&graph.id), id::short(unique))
}

impl Workspace {
    /// Brings the worktree to the commit that a flight starts from, with any work that it has
    /// saved. Gives the ref that holds what was found here, if anything was.
    pub async fn receive(&mut self, graph: &Record, flight: &mut Flight) -> Result<Option<String>> {
        let (Some(arrival), Some(worktree)) = (flight.arrival.take(), graph.worktree()) else {
            return Ok(None);
        };
        let tip = self.repo.branch_tip(&worktree.branch).await?;
        let own_base = arrival.saved.as_ref().filter(|_| !arrival.on_tip);
        let (head, work) = (self.repo.head().await?, self.survey(Author::Editor).await?.work);
        let start = own_base.map(|saved| saved.base.clone()).or(tip).unwrap_or(head.clone());
        let is_in_place = work.is_empty() && head == start;
        let stays = match (&flight.spec_id, &arrival.saved) {
            (None, _) => !self.was_prepared() && !work.is_empty(),
            // In a single lane, what one spec leaves uncommitted is there for the next.
            (_, None) if graph.lanes() == 1 && !is_in_place => {
                !work.is_empty() || self.repo.count_commits(&start, &head).await? > 0
            }
            _ => false,
        };
        let mut found = None;
        if !is_in_place && !stays {
            // A commit that is on the branch is not lost by going back before it.
            if work.is_empty() && self.is_on_branch(worktree, &head).await? {
                self.repo.reset_tracked(&start).await?;
            } else {
                let reference = saving_ref(graph, &id::new());
                found = self.save_and_reset(&start, &reference).await?.then_some(reference);
            }
            self.repo.sync_submodules().await?;
        }
        if let Some(started) = flight.machine.start.as_mut().filter(|_| !stays) {
            started.head = start;
        }
        if let Some(saved) = arrival.saved {
            // Also where the set-up made the file, it is this spec's work.
            self.leftovers
                .claimed
                .extend(self.repo.make_way_for(&saved.base, &saved.reference).await?);
            flight.conflicts = self.repo.lay_over(&saved.base, &saved.reference).await?;
            self.survey(Author::Editor).await?;
            if let Some(feedback) = flight.machine.feedback.as_mut()
                && !flight.conflicts.is_empty()
            {
                feedback["conflict"] = conflict_feedback(&flight.conflicts, Some(&saved.reference));
            }
        }
        Ok(found)
    }
}
