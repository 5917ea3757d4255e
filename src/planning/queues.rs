//! Making and rearranging queues.

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::backlog::{
    AddToQueue, CreateQueue, DeleteQueue, GetQueue, ListQueues, MoveInQueue, QueueDetail, QueueRow,
    Queues, RemoveFromQueue, ReorderQueue, SetGroup, ShiftInQueue,
};
use canopy_protocol::{Done, Error};

use super::{Change, Edit, Planning};
use crate::backlog::spec::Near;
use crate::backlog::{Spec, order, queue, view};
use crate::dispatch::Call;
use crate::graph::graphs;

impl Planning {
    pub(super) async fn list_queues(self: Arc<Self>, call: Call, _: ListQueues) -> Result<Queues> {
        self.read(call, |db, _| Ok(Queues { queues: view::queues(db)? })).await
    }

    pub(super) async fn get_queue(
        self: Arc<Self>,
        call: Call,
        GetQueue { queue_id }: GetQueue,
    ) -> Result<QueueDetail> {
        self.read(call, move |db, asker| {
            view::queue(db, &asker.queue_or_own(db, queue_id.as_deref())?)
        })
        .await
    }

    pub(super) async fn delete_queue(
        self: Arc<Self>,
        call: Call,
        DeleteQueue { queue_id }: DeleteQueue,
    ) -> Result<Done> {
        self.edit(call, move |edit| {
            let id = edit.asker.queue(edit.db, &queue_id)?;
            let mut all = graphs::all(edit.db)?.into_iter();
            if let Some(graph) = all.find(|it| it.queue_id() == id || it.definition.queue_id == id)
            {
                bail!(Error::busy(format!(
                    "the graph `{}` has this queue as its own or its last; it must stay",
                    graph.name()
                )));
            }
            queue::delete(edit.db, &id).map(|()| Done {})
        })
        .await
    }

    pub(super) async fn move_in_queue(
        self: Arc<Self>,
        call: Call,
        MoveInQueue { queue_id, spec_id, position }: MoveInQueue,
    ) -> Result<QueueRow> {
        if position == 0 {
            bail!(Error::bad_request("places in a queue count from 1"));
        }
        self.edit_queue(call, Some(queue_id), move |edit, queue_id| {
            order::move_to(edit.db, queue_id, &edit.member(queue_id, &spec_id)?.id, position)
        })
        .await
    }

    pub(super) async fn shift_in_queue(
        self: Arc<Self>,
        call: Call,
        ShiftInQueue { queue_id, spec_id, shift }: ShiftInQueue,
    ) -> Result<QueueRow> {
        self.edit_queue(call, Some(queue_id), move |edit, queue_id| {
            order::shift(edit.db, queue_id, &edit.member(queue_id, &spec_id)?.id, shift)
        })
        .await
    }

    async fn edit_queue(
        self: Arc<Self>,
        call: Call,
        wanted: Option<String>,
        work: impl FnOnce(&mut Edit, &str) -> Result<()> + Send + 'static,
    ) -> Result<QueueRow> {
        self.edit(call, |edit| edit.on_queue(wanted, work)).await
    }
}

impl Change for CreateQueue {
    fn apply(self, edit: &mut Edit) -> Result<QueueRow> {
        let Self { name } = self;
        view::queue_summary(edit.db, &queue::create(edit.db, &name)?)
    }
}

impl Change for AddToQueue {
    fn apply(self, edit: &mut Edit) -> Result<QueueRow> {
        let Self { queue_id, spec_id, group } = self;
        edit.on_queue(queue_id, move |edit, queue_id| {
            edit.enqueue(queue_id, &edit.asker.spec(edit.db, &spec_id)?.id, group.as_deref())
        })
    }
}

impl Change for RemoveFromQueue {
    fn apply(self, edit: &mut Edit) -> Result<QueueRow> {
        let Self { queue_id, spec_id } = self;
        edit.on_queue(Some(queue_id), move |edit, queue_id| {
            let spec = edit.member(queue_id, &spec_id)?;
            edit.refuse_if_in_flight(&spec, Some(queue_id))?;
            queue::remove(edit.db, queue_id, &spec.id)?;
            edit.drop_own_nodes(&spec.id, Some(queue_id))
        })
    }
}

impl Change for SetGroup {
    fn apply(self, edit: &mut Edit) -> Result<QueueRow> {
        let Self { queue_id, spec_id, group } = self;
        edit.on_queue(Some(queue_id), move |edit, queue_id| {
            order::set_group(
                edit.db,
                queue_id,
                &edit.member(queue_id, &spec_id)?.id,
                group.as_deref(),
            )
        })
    }
}

impl Change for ReorderQueue {
    fn apply(self, edit: &mut Edit) -> Result<QueueRow> {
        let Self { queue_id, spec_ids } = self;
        if spec_ids.is_empty() {
            bail!(Error::bad_request("the order is empty; list the specs in `spec_ids`"));
        }
        edit.on_queue(Some(queue_id), move |edit, queue_id| {
            order::reorder(edit.db, queue_id, &edit.ids(&spec_ids, in_queue(queue_id))?)
        })
    }
}

impl Edit<'_> {
    fn on_queue(
        &mut self,
        wanted: Option<String>,
        work: impl FnOnce(&mut Edit, &str) -> Result<()>,
    ) -> Result<QueueRow> {
        let id = self.asker.queue_or_own(self.db, wanted.as_deref())?;
        work(self, &id)?;
        self.touch_queue(&id)?;
        view::queue_summary(self.db, &id)
    }

    fn member(&self, queue_id: &str, wanted: &str) -> Result<Spec> {
        self.asker.spec_near(self.db, wanted, in_queue(queue_id))
    }
}

fn in_queue(queue_id: &str) -> Near<'_> {
    Near { queue_id: Some(queue_id), workdir: None }
}
