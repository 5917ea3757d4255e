//! What was last found at an address, kept in a small file of the home.

use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{home, web};

const A_DAY: SignedDuration = SignedDuration::from_hours(24);

/// A look at an address that was answered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Look {
    address: String,
    pub at: Timestamp,
}

impl Look {
    pub fn now(address: &str) -> Self {
        Self { address: web::without_password(address), at: Timestamp::now() }
    }

    pub fn was_at(&self, address: &str) -> bool {
        self.address == web::without_password(address)
    }

    /// When `address` should be looked at next, which a clock that was set back must not put off.
    pub fn next(last: Option<&Self>, address: &str) -> Timestamp {
        let now = Timestamp::now();
        let last = last.filter(|last| last.was_at(address) && last.at <= now);
        last.map_or(now, |last| last.at + A_DAY)
    }
}

/// All of it can be fetched again, so a file that is absent or damaged reads as nothing.
pub async fn read<T: DeserializeOwned + Default>(path: &Path) -> T {
    let bytes = tokio::fs::read(path).await.unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub async fn write(path: &Path, record: &impl Serialize) -> Result<()> {
    let (path, text) = (path.to_owned(), serde_json::to_string_pretty(record)? + "\n");
    tokio::task::spawn_blocking(move || {
        path.parent().map_or(Ok(()), home::create_private_folder)?;
        home::replace_file(&path, text.as_bytes())
    })
    .await?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_is_due_a_day_after_the_last_at_that_address() {
        let last = Look::now("https://ann:secret@example.org/a");
        assert_eq!(last.address, "https://example.org/a");
        assert_eq!(Look::next(Some(&last), "https://example.org/a"), last.at + A_DAY);
        assert!(Look::next(Some(&last), "https://example.org/b") <= Timestamp::now());
        let from_the_future = Look { at: Timestamp::MAX, ..last };
        assert!(Look::next(Some(&from_the_future), "https://example.org/a") <= Timestamp::now());
    }
}
