//! `spec import`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::backlog::{ImportOutcome, ImportSpecs, Imported, ImportedSpec};
use tokio::task::spawn_blocking;

use super::{Planning, folder_tag};
use crate::backlog::import::{self, Known};
use crate::backlog::tasks::Tasks;
use crate::backlog::{queue, spec, view};
use crate::dispatch::Call;
use crate::git;

impl Planning {
    pub(super) async fn import(
        self: Arc<Self>,
        call: Call,
        ImportSpecs { workdir, paths, piped, queue_id }: ImportSpecs,
    ) -> Result<Imported> {
        let workdir = PathBuf::from(folder_tag(&call, Some(workdir)).await?.unwrap_or_default());
        let read = spawn_blocking(move || {
            let root = git::checkout_holding(&workdir).unwrap_or(&workdir);
            let tasks = Tasks::read_files(&paths, &piped, &workdir, root)?;
            anyhow::Ok((tasks, root.display().to_string()))
        });
        let (tasks, root) = read.await??;
        self.edit(call, move |edit| {
            let (db, mut notes) = (edit.db, tasks.notes.clone());
            let find = |wanted: &str| {
                queue::resolve_or_create(db, wanted).or_else(|failure| {
                    edit.asker.queue(db, wanted).map(|id| (id, false)).or(Err(failure))
                })
            };
            let found = queue_id.as_deref().map(find).transpose()?;
            match &found {
                Some((id, true)) => {
                    notes.push(format!("Made the queue `{}`.", queue::name(db, id)?))
                }
                None if tasks.tasks.iter().any(|task| task.group.is_some()) => {
                    notes.push("A group belongs to a queue, so none is set without --queue.".into())
                }
                _ => {}
            }
            let queue_id = found.as_ref().map(|(id, _)| id.as_str());
            let stored = import::store(db, &tasks, &Known::in_folder(db, &root)?, queue_id)?;
            queue_id.map(|id| edit.touch_queue(id)).transpose()?;
            let mut specs = Vec::new();
            for (task, (id, outcome)) in tasks.tasks.iter().zip(stored) {
                match outcome {
                    ImportOutcome::Created => {}
                    ImportOutcome::Updated => drop(edit.touch_spec(&id)?),
                    ImportOutcome::Unchanged => {
                        notes.extend(import::too_late(task, &spec::get(db, &id)?))
                    }
                }
                specs.push(ImportedSpec { spec: view::row(db, &id)?, outcome });
            }
            Ok(Imported { specs, notes })
        })
        .await
    }
}
