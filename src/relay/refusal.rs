//! The words with which a request is refused.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[error("{self:?}")]
pub enum Refusal {
    BadHostId,
    BadLabel,
    BadGuest,
    BadState,
    Unauthorized,
    ForbiddenOrigin,
    BadInvite,
    NotAllowed,
    NotFound,
    NoSocket,
    TooSlow,
    GuestDuplicate,
    TooLarge,
    TooManyHosts,
    TooManyDevices,
    TooManyGuests,
    GithubUnavailable,
    TurnUnavailable,
    RelayFull,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Self::BadHostId | Self::BadLabel | Self::BadGuest | Self::BadState => {
                StatusCode::BAD_REQUEST
            }
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::ForbiddenOrigin | Self::BadInvite | Self::NotAllowed => StatusCode::FORBIDDEN,
            Self::NotFound | Self::NoSocket => StatusCode::NOT_FOUND,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::GuestDuplicate => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooManyHosts | Self::TooManyDevices | Self::TooManyGuests => {
                StatusCode::TOO_MANY_REQUESTS
            }
            Self::GithubUnavailable | Self::TurnUnavailable => StatusCode::BAD_GATEWAY,
            Self::RelayFull => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(json!({"error": self}))).into_response()
    }
}
