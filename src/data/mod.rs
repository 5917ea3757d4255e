//! Looking after what is stored: the daily check and backup, restoring, and clearing out.

mod clean;
mod daily;
mod examination;
pub mod restore;

use std::sync::Arc;

use canopy_protocol::advisory::Level;
use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::dispatch::Services;
use crate::store::Trouble;
use crate::wording::counted;
pub use clean::Cleaner;
pub use examination::{Condition, examine};

const DATABASE_TOPIC: &str = "database";

pub struct Data {
    services: Arc<Services>,
    /// Held while a backup is made.
    backing_up: Mutex<()>,
}

impl Data {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let data = Arc::new(Self { services, backing_up: Mutex::default() });
        // Before the doors open, so that the first client hears of trouble found at start.
        data.advise(data.trouble().as_ref());
        tokio::spawn(data.clone().follow_trouble());
        tokio::spawn(data.clone().back_up_daily());
        data
    }

    fn trouble(&self) -> Option<Trouble> {
        self.services.store.trouble().borrow().clone()
    }

    async fn follow_trouble(self: Arc<Self>) {
        let mut trouble = self.services.store.trouble();
        while trouble.changed().await.is_ok() {
            self.advise(trouble.borrow_and_update().as_ref());
        }
    }

    fn advise(&self, trouble: Option<&Trouble>) {
        let text = match trouble {
            None => return self.services.advisories.clear(DATABASE_TOPIC),
            Some(Trouble::Full) => format!(
                "The disk is full, so graphs are paused; free some room for {} (`canopy clean` may help). Terminals keep working.",
                self.services.home.path().display()
            ),
            Some(Trouble::Damaged(detail)) => format!(
                "The database is damaged ({detail}), so graphs cannot run; run `canopy doctor --restore`. Terminals keep working."
            ),
        };
        tracing::error!("{text}");
        self.services.advisories.set(DATABASE_TOPIC, Level::Fault, text);
    }
}

/// Makes a limit on the size of files fail a write, as a full disk does, and not end the process.
pub fn outlive_size_limits() -> std::io::Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).map(drop)
}

/// A moment in local time, with how long ago it was.
pub fn moment(time: Timestamp) -> String {
    let minutes = Timestamp::now().duration_since(time).as_mins().max(0) as usize;
    let ago = match minutes {
        0 => "under a minute".into(),
        1..120 => counted(minutes, "minute"),
        120..2880 => counted(minutes / 60, "hour"),
        _ => counted(minutes / 1440, "day"),
    };
    let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
    format!("{} ({ago} ago)", local.strftime("%Y-%m-%d %H:%M:%S %Z"))
}
