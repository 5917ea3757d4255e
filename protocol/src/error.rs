use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadRequest,
    NotFound,
    Forbidden,
    Busy,
    TooLarge,
    SpawnFailed,
    DeliveryFailed,
    /// What was waited for did not happen in time.
    TimedOut,
    /// It waits for a person, and takes effect by itself if they allow it.
    Pending,
    /// `always` was answered where it is not on offer.
    NotEligible,
    ChecksumMismatch,
    /// The device is paired no more, and its channel is about to close.
    Revoked,
    /// The answer does not fit in one message of the data channel.
    FrameTooLarge,
    /// A fault of the host, or a code from a newer one.
    #[serde(other)]
    Internal,
}

/// A refusal. Its message is one sentence that names the cause and the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadRequest, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Forbidden, message)
    }

    pub fn busy(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Busy, message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::TooLarge, message)
    }
}
