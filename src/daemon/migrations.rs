//! The database's migrations. A number is a place in this list, so released ones never change.

use crate::{
    backlog, documents, graph, inbox, rag, review, roster, sandbox, session, thread, trigger, vista,
};

pub const MIGRATIONS: &[&str] = &[
    session::SCHEMA,
    backlog::SCHEMA,
    graph::SCHEMA,
    session::PROMPTS_SCHEMA,
    graph::owed::SCHEMA,
    roster::SCHEMA,
    roster::crews::SCHEMA,
    trigger::SCHEMA,
    sandbox::SCHEMA,
    documents::SCHEMA,
    graph::spend::SCHEMA,
    review::SCHEMA,
    graph::restored::SCHEMA,
    inbox::SCHEMA,
    thread::SCHEMA,
    vista::SCHEMA,
    trigger::background::SCHEMA,
    graph::background::SCHEMA,
    rag::SCHEMA,
];
