//! Who may write which note.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use canopy_protocol::backlog::{GetNotes, NoteWritten, Notes, WriteNote};
use canopy_protocol::graph::{LogKind, RunStatus};
use serde_json::json;

use super::asker::{Node, given};
use super::{Change, Edit, Planning};
use crate::backlog::notes;
use crate::dispatch::Call;
use crate::graph::log::{self, Line};
use crate::id;
use crate::wording::counted;

impl Planning {
    pub(super) async fn get_notes(
        self: Arc<Self>,
        call: Call,
        GetNotes { spec_id }: GetNotes,
    ) -> Result<Notes> {
        self.read(call, move |db, asker| {
            let spec_id = asker.spec_or_own(db, spec_id.as_deref())?.id;
            Ok(Notes { notes: notes::all(db, &spec_id)?, spec_id })
        })
        .await
    }
}

impl Change for WriteNote {
    fn apply(self, edit: &mut Edit) -> Result<NoteWritten> {
        let Self { body, run_id, spec_id } = self;
        let (run_id, spec_id) = (given(run_id.as_deref()), given(spec_id.as_deref()));
        match (&edit.asker.node, run_id) {
            (Some(own), Some(other)) if id::short(other) != id::short(&own.run.id) => {
                bail!(Error::forbidden(
                    "a node writes notes only for its own run; leave out `run_id`"
                ))
            }
            (Some(own), _) => edit.write_as(own, spec_id, &body),
            (None, Some(run_id)) => edit.write_as(&Node::of_run(edit.db, run_id)?, spec_id, &body),
            (None, None) => edit.write_as_operator(spec_id, &body),
        }
    }
}

impl Edit<'_> {
    fn write_as(&self, node: &Node, named: Option<&str>, body: &str) -> Result<NoteWritten> {
        let run = &node.run;
        if run.status != RunStatus::Running {
            bail!(Error::bad_request(format!(
                "the run {} of `{}` is not active; write the operator's note with `spec_id` alone",
                id::short(&run.id),
                run.node
            )));
        }
        let refusal = || Error::bad_request("this run has no spec to leave a note on");
        let spec_id = run.spec_id.as_deref().with_context(refusal)?;
        // As with a run's id, a model may get the end of a long id wrong.
        if let Some(named) = named.filter(|named| id::short(named) != id::short(spec_id))
            && self.asker.spec(self.db, named)?.id != spec_id
        {
            bail!(Error::forbidden("a run writes notes only on its own spec; leave out `spec_id`"));
        }
        let written = self.write(spec_id, &run.node, body)?;
        let (node_name, run_id) = (Some(run.node.clone()), Some(run.id.clone()));
        log::append(self.db, &node.graph_id, Line { node: node_name, run_id, ..line(&written) })?;
        Ok(written)
    }

    fn write_as_operator(&mut self, spec_id: Option<&str>, body: &str) -> Result<NoteWritten> {
        let spec = self.asker.spec_or_own(self.db, spec_id)?;
        let written = self.write(&spec.id, notes::OPERATOR, body)?;
        for graph_id in self.touch_spec(&spec.id)? {
            log::append(self.db, &graph_id, line(&written))?;
        }
        Ok(written)
    }

    fn write(&self, spec_id: &str, owner: &str, body: &str) -> Result<NoteWritten> {
        let chars = notes::write(self.db, spec_id, owner, body)?;
        Ok(NoteWritten { spec_id: spec_id.into(), owner: owner.into(), chars })
    }
}

fn line(NoteWritten { spec_id, owner, chars }: &NoteWritten) -> Line {
    let message = match chars {
        0 => format!("{owner} removed its note"),
        _ => format!("{owner} wrote a note of {}", counted(*chars, "character")),
    };
    let payload = Some(json!({"owner_name": owner, "chars": chars}));
    Line { payload, ..Line::of_spec(LogKind::Note, spec_id, message) }
}
