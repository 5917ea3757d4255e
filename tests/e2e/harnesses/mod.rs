//! The built-in profiles, their models, and the probe.

mod models;
mod untested;
