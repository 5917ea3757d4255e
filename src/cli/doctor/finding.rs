//! What `doctor` says of one part.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// Canopy works, but not as it could.
    Warning,
    /// Something does not work.
    Fault,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub part: String,
    pub status: Status,
    /// Unless all is well, it ends with the fix.
    pub detail: String,
}

impl Status {
    pub fn of(self, part: &str, detail: impl Into<String>) -> Finding {
        Finding { part: part.into(), status: self, detail: detail.into() }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Fault => "FAULT",
        }
    }

    /// A check that fails is of this status.
    pub fn unless(self, part: &str, checked: anyhow::Result<String>) -> Finding {
        match checked {
            Ok(detail) => Self::Ok.of(part, detail),
            Err(cause) => self.of(part, format!("{cause:#}")),
        }
    }
}
