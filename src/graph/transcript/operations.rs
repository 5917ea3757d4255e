//! Reading one run: its result, what it was told, and what it did.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Role;
use canopy_protocol::graph::{GetRun, GetTranscript, RunDetail, Transcript, TranscriptEntry};
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::entries::LEFT_OUT;
use super::{Entries, RunFolder};
use crate::dispatch::Call;
use crate::graph::Engine;
use crate::graph::store::{graphs, runs};
use crate::redact::redact;

/// Half of what a frame holds. Of a longer transcript, the end is given.
const LARGEST_TRANSCRIPT_BYTES: usize = canopy_protocol::MAX_FRAME_BYTES / 2;

impl Engine {
    pub(in crate::graph) async fn get_run(
        self: Arc<Self>,
        call: Call,
        request: GetRun,
    ) -> Result<RunDetail> {
        let found = self.services.store.transact(move |tx| {
            let (detail, graph_id) = runs::get(tx, &request.run_id)?;
            Ok((command(tx, &graph_id, &detail)?, detail))
        });
        let (command, detail) = found.await?;
        // A prompt would fill an agent's context, and may hold another node's notes.
        if call.caller.role != Role::Owner {
            return Ok(detail);
        }
        let file = RunFolder::new(&self.services.home, &detail.run.id).prompt();
        let prompt = tokio::fs::read_to_string(file).await.ok().or(command);
        Ok(RunDetail { prompt: spawn_blocking(|| prompt.map(|it| redact(&it))).await?, ..detail })
    }

    pub(in crate::graph) async fn get_transcript(
        self: Arc<Self>,
        _: Call,
        request: GetTranscript,
    ) -> Result<Transcript> {
        let run =
            self.services.store.transact(move |tx| runs::get(tx, &request.run_id)).await?.0.run;
        let entries = Entries::open(&self.services, &run, false)?;
        spawn_blocking(move || read_all(entries, run.ended_at.is_some())).await?
    }
}

/// What a check ran. One that has no result yet is looked up in its graph.
fn command(
    db: &Connection,
    graph_id: &str,
    RunDetail { run, output, .. }: &RunDetail,
) -> Result<Option<String>> {
    if output["command"].is_string() || run.platform.is_some() || output["by_hand"] == true {
        return Ok(output["command"].as_str().map(String::from));
    }
    let graph = graphs::get(db, graph_id)?;
    Ok(match &run.spec_id {
        Some(spec_id) => {
            let node = graph.definition.nodes_for(spec_id).iter().find(|it| it.name == run.node);
            node.and_then(|node| node.config.get("command")?.as_str().map(String::from))
        }
        None => {
            graph.preparation().iter().find(|it| it.name == run.node).map(|it| it.command.clone())
        }
    })
}

fn read_all(mut entries: Entries, has_ended: bool) -> Result<Transcript> {
    let (mut batches, mut bytes, mut is_cut, mut has_more) = (VecDeque::new(), 0, false, true);
    while has_more {
        let batch;
        (batch, has_more) = entries.read(has_ended)?;
        let size = serde_json::to_vec(&batch)?.len();
        batches.push_back((batch, size));
        bytes += size;
        while bytes > LARGEST_TRANSCRIPT_BYTES {
            (bytes, is_cut) = (bytes - batches.pop_front().map_or(bytes, |(_, size)| size), true);
        }
        // A run that is still flooding would never be caught up with.
        has_more &= has_ended || !is_cut;
    }
    let notice = is_cut.then(|| TranscriptEntry::Output { text: LEFT_OUT.into() });
    let entries = notice.into_iter().chain(batches.into_iter().flat_map(|(batch, _)| batch));
    Ok(Transcript { entries: entries.collect() })
}
