//! What a backlog pane shows.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::backlog::{
    BacklogSize, CountBacklog, GetWindow, List, Listed, QueueRow, Scope, Window,
};
use canopy_protocol::graph::SpecStatus;
use rusqlite::{Connection, OptionalExtension};

use super::Planning;
use crate::backlog::view;
use crate::backlog::window::{self, Span};
use crate::dispatch::Call;
use crate::graph::parked;

impl Planning {
    pub(super) async fn window(self: Arc<Self>, call: Call, asked: GetWindow) -> Result<Window> {
        self.read(call, move |db, _| {
            let list = list_of(db, &asked.scope)?;
            let queue_id = list.as_ref().map(|list| list.queue.id.as_str());
            let Span { total, centre, first, ids } = window::span(db, queue_id, &asked)?;
            let rows = ids.iter().map(|id| listed(db, queue_id, id)).collect::<Result<_>>()?;
            Ok(Window { lists: lists(db, queue_id)?, list, total, centre, first, rows })
        })
        .await
    }

    pub(super) async fn size(self: Arc<Self>, call: Call, _: CountBacklog) -> Result<BacklogSize> {
        self.read(call, |db, _| Ok(BacklogSize { open: window::open_count(db)? })).await
    }
}

fn list_of(db: &Connection, scope: &Scope) -> Result<Option<List>> {
    let (queue_id, graph_id) = match scope {
        Scope::All => return Ok(None),
        Scope::Queue(id) => (Some(id.clone()), None),
        Scope::Graph(id) => {
            let mut query = db.prepare_cached("SELECT queue_id FROM graphs WHERE id = ?")?;
            (query.query_row([id], |row| row.get(0)).optional()?, Some(id.clone()))
        }
    };
    let mut lists = lists(db, queue_id.as_deref())?.into_iter();
    let list = lists.find(|list| Some(&list.queue.id) == queue_id.as_ref());
    let list = list.ok_or_else(|| Error::not_found("this queue has been deleted"))?;
    Ok(Some(List { graph_id: graph_id.or(list.graph_id), ..list }))
}

/// `shown` is among them even if nobody would look for it.
fn lists(db: &Connection, shown: Option<&str>) -> Result<Vec<List>> {
    db.prepare_cached(
        "SELECT id, name, done, total, NOT listed,
                (SELECT id FROM graphs WHERE queue_id = queues.id AND NOT archived
                 ORDER BY status = 'running' DESC, updated_at DESC) AS graph_id
         FROM queues WHERE listed OR id = ? OR (total > 0 AND graph_id IS NOT NULL)
         ORDER BY NOT listed, rowid",
    )?
    .query_and_then([shown], |row| {
        let (id, name, done, total, own, graph_id) = row.try_into()?;
        Ok(List { queue: QueueRow { id, name, done, total }, own, graph_id })
    })?
    .collect()
}

fn listed(db: &Connection, queue_id: Option<&str>, spec_id: &str) -> Result<Listed> {
    let spec = view::row(db, spec_id)?;
    let (group, queued, graph_id): (_, _, Option<String>) = db
        .prepare_cached(
            "SELECT (SELECT group_name FROM queue_members WHERE spec_id = ?1 AND queue_id = ?2),
                    EXISTS (SELECT 1 FROM queue_members WHERE spec_id = ?1),
                    (SELECT graph_id FROM node_runs WHERE spec_id = ?1 ORDER BY sequence DESC)",
        )?
        .query_row((spec_id, queue_id), |row| row.try_into())?;
    let parked = match &graph_id {
        Some(id) if spec.status == SpecStatus::Failed => parked::get(db, id, spec_id)?.is_some(),
        _ => false,
    };
    Ok(Listed { spec, group, graph_id, parked, queued })
}
