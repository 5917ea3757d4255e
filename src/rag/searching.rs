//! Answering a search, and passing a hit on to an agent.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use canopy_protocol::rag::{DEFAULT_HITS, Hits, MAX_HITS, SearchDocuments, SendHit};
use canopy_protocol::{Done, Error, Role};
use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;

use super::index::Index;
use super::indexer::Shared;
use super::notebook::Notebook;
use super::ranking::Search;
use super::{Rag, notes, passages, words};
use crate::dispatch::Call;

const MAX_QUERY_CHARS: usize = 500;

/// With the `notes_version` that it has.
pub type HeldNotebook = Option<(u64, Notebook)>;

impl Rag {
    pub(super) async fn search(
        self: Arc<Self>,
        call: Call,
        request: SearchDocuments,
    ) -> Result<Hits> {
        let (query, limit) = (request.query, request.limit.unwrap_or(DEFAULT_HITS));
        ensure!(
            query.chars().count() <= MAX_QUERY_CHARS,
            Error::too_large(format!("a query has {MAX_QUERY_CHARS} characters at most; cut it"))
        );
        ensure!(
            (1..=MAX_HITS).contains(&limit),
            Error::bad_request(format!("the limit is from 1 to {MAX_HITS}"))
        );
        let readings = words::readings(&query);
        if readings.is_empty() {
            let caveat = Some("only letters and digits are searched for; add a word".into());
            return Ok(Hits { items: Vec::new(), caveat });
        }
        let (indexer, project) = (self.indexer().await?, self.confinement(&call).await?);
        self.prepare_model(&call, indexer);
        self.let_catch_up(indexer).await;

        let (shared, mut held) = (indexer.shared.clone(), self.current_notebook().await?);
        spawn_blocking(move || {
            let Some((_, notebook)) = &mut *held else { unreachable!("it was just filled") };
            let (model, lag) = (shared.models.ready(), lag(&shared));
            let (model, project) = (model.as_deref(), project.as_deref());
            model.map_or(Ok(()), |model| notebook.embed(model))?;
            let (mut items, reading) = shared.file.read(|documents| {
                Search { query: &query, limit, project, model, documents, notebook }.run(&readings)
            })?;
            if call.caller.role == Role::Agent {
                items.iter_mut().for_each(|hit| hit.marks.clear());
            }
            let looseness = match reading {
                Some(reading) if reading.needs_every_word || model.is_some() => None,
                Some(_) => Some("nothing has every word, so these have only some"),
                None if !items.is_empty() => {
                    Some("nothing has those words; these are nearest in meaning")
                }
                None if shared.folders.lock().is_empty() => {
                    Some("no folder is indexed; `canopy rag add <folder>` adds one")
                }
                None if shared.file.read(Index::is_empty)? => {
                    Some("the index is empty; `canopy rag backfill` reads its folders again")
                }
                None => None,
            };
            Ok(Hits { items, caveat: lag.or(looseness.map(Into::into)) })
        })
        .await?
    }

    /// One search has it at a time, so searches never take more than one core.
    async fn current_notebook(&self) -> Result<OwnedMutexGuard<HeldNotebook>> {
        let mut held = self.notebook.clone().lock_owned().await;
        let version = self.notes_version.load(Ordering::Relaxed);
        if held.as_ref().is_some_and(|(known, _)| *known == version) {
            return Ok(held);
        }
        let stored = self.services.store.transact(|db| notes::all(db)).await?;
        spawn_blocking(move || {
            let mut notebook = held.take().map_or_else(Notebook::new, |(_, it)| Ok(it))?;
            notebook.follow(stored)?;
            *held = Some((version, notebook));
            Ok(held)
        })
        .await?
    }

    pub(super) async fn send(self: Arc<Self>, _: Call, request: SendHit) -> Result<Done> {
        let SendHit { id, place, text, message } = request;
        // Quoted, so that a document's words do not pass for the user's.
        let quoted = Vec::from_iter(text.lines().map(|line| format!("> {line}"))).join("\n");
        let (place, message) = (crate::text::printable(&place), message.unwrap_or_default());
        let prompt = format!("📎 the user points you to {place}\n\n{quoted}\n\n{message}");
        self.sessions.leave_prompt(&id, &passages::tidy(&prompt), |_| Ok(())).await?;
        Ok(Done {})
    }
}

/// Why a search may miss something.
fn lag(shared: &Shared) -> Option<String> {
    let busy = shared.meter.current().map(|it| format!("the index is not complete yet ({it})"));
    let no_model =
        || shared.models.trouble().map(|why| format!("ranked by words alone, since {why}"));
    busy.or_else(no_model).or_else(|| shared.troubles.lock().values().next().cloned())
}
