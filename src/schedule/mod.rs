//! Times as people write them: cron schedules and single moments. Nothing here reads a clock.

mod cron;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub use canopy_protocol::moment::moment;
pub use cron::Cron;

/// A moment in this machine's zone.
pub fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %Y-%m-%d %H:%M %Z").to_string()
}
