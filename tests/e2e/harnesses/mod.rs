//! The built-in profiles, their models, and the probe.

mod models;
mod real_agents;
mod untested;
