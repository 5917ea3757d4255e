//! The database's migrations. A number is a place in this list, so released ones never change.

pub const MIGRATIONS: &[&str] = &[
    crate::dispatch::SCHEMA, // 1
    crate::layout::SCHEMA, // 2
];
