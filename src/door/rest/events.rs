//! A thread's rows: a page of them as JSON, or all from then on as server-sent events.

use std::convert::Infallible;

use axum::http::Method;
use axum::http::header::ACCEPT;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use canopy_protocol::Error;
use canopy_protocol::thread::{ReadThread, ThreadRow};
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::exchange::enveloped;
use super::{Answer, Api, Endpoint, Exchange};

const EVENT_STREAM: &str = "text/event-stream";
const LAST_EVENT_ID: &str = "Last-Event-ID";
/// After so long with no row, a comment keeps a tunnel from closing the stream.
const SILENCE_SECONDS: u32 = 50;

pub fn declare(api: &mut Api) {
    let summary = "Read its rows, 500 at a time, or follow them";
    let endpoint = Endpoint::new(Method::GET, "/threads/{threadId}/events", "listEvents", summary);
    let entry = api.document.add::<Vec<ThreadRow>>(&endpoint);
    entry["responses"]["200"]["content"][EVENT_STREAM] = json!({"schema": {"type": "string"}});
    let after = json!({
        "name": "after", "in": "query", "description": "Only rows with a greater `seq`.",
        "schema": {"type": "integer", "minimum": 0, "maximum": u32::MAX},
    });
    entry["parameters"].as_array_mut().into_iter().for_each(|all| all.push(after.clone()));
    api.serve(&endpoint, events);
}

async fn events(exchange: Exchange) -> Answer<Response> {
    let given = exchange.header(LAST_EVENT_ID).or(exchange.query("after")?);
    let after = given.map_or(Ok(0), |number| number.parse::<u32>());
    let after =
        after.map_err(|_| Error::bad_request("`after` must be the `seq` of a row, or 0"))?;
    let request = ReadThread { id: exchange.id.clone(), after: after.into(), ..Default::default() };
    // Read before a stream begins too, so that a refusal has its status.
    let first = exchange.call(request.clone()).await?;
    if !exchange.header(ACCEPT.as_str()).is_some_and(|types| types.contains(EVENT_STREAM)) {
        return enveloped(&first.rows);
    }
    let (id, wait_secs) = (first.thread.thread_id, Some(SILENCE_SECONDS));
    let pages = stream::unfold((exchange, ReadThread { id, wait_secs, ..request }), next_page);
    let opening = stream::iter([Event::default().comment("")]);
    Ok(Sse::new(opening.chain(pages.flat_map(stream::iter)).map(Ok::<_, Infallible>))
        .into_response())
}

type Reading = (Exchange, ReadThread);

/// Gives none once the thread is deleted.
async fn next_page((exchange, request): Reading) -> Option<(Vec<Event>, Reading)> {
    let rows = exchange.call(request.clone()).await.ok()?.rows;
    let after = rows.last().map_or(request.after, |row| row.seq);
    let event =
        |row: &ThreadRow| Event::default().id(row.seq.to_string()).data(json!(row).to_string());
    let mut events: Vec<_> = rows.iter().map(event).collect();
    events.extend(rows.is_empty().then(|| Event::default().comment("")));
    Some((events, (exchange, ReadThread { after, ..request })))
}
