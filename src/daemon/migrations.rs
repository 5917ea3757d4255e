//! The database's migrations. A number is a place in this list, so released ones never change.

pub const MIGRATIONS: &[&str] = &[
    crate::dispatch::SCHEMA,
    crate::layout::SCHEMA, // 2
    crate::session::SCHEMA,
];
