//! Times as people write them: cron schedules and single moments. Nothing here reads a clock.

mod cron;
mod moment;

pub use cron::Cron;
pub use moment::{local, moment};
