//! An error as a status and a body, in the shape that the guard's refusals have.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use canopy_protocol::{Error, ErrorCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::ROOT;
use super::exchange::json_response;
use crate::redact::hide_tokens;

/// The statuses that any route may give.
pub const STATUSES: &[(&str, &str)] = &[
    ("400", "The request is malformed, or names something that cannot be used."),
    ("401", "The token is missing, wrong or has ended."),
    ("403", "This caller, Host or Origin may not, or the policy file is not writable."),
    ("404", "There is no such thing."),
    ("409", "It is no longer open, or cannot be done now."),
    ("413", "The body or a field of it is too large."),
    ("422", "`always` was answered where `alwaysEligible` is false."),
    ("424", "An agent could not be started or reached."),
    ("500", "A fault of the daemon, such as a full disk."),
];

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ErrorDto")]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    /// A word for programs, such as `not_found`.
    error: String,
    /// The cause and the next step.
    message: String,
}

impl Refusal {
    pub fn no_route() -> Self {
        Error::not_found(format!("there is no such route; {ROOT}/openapi.json lists them")).into()
    }

    pub fn wrong_method() -> Self {
        Self {
            status: StatusCode::METHOD_NOT_ALLOWED,
            error: "method_not_allowed".into(),
            message: "this route takes only the methods in the Allow header".into(),
        }
    }
}

impl From<Error> for Refusal {
    fn from(Error { code, mut message }: Error) -> Self {
        let status = match code {
            ErrorCode::BadRequest | ErrorCode::ChecksumMismatch => StatusCode::BAD_REQUEST,
            ErrorCode::Forbidden | ErrorCode::Revoked => StatusCode::FORBIDDEN,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Busy | ErrorCode::Pending => StatusCode::CONFLICT,
            ErrorCode::TooLarge | ErrorCode::FrameTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::NotEligible => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorCode::SpawnFailed | ErrorCode::DeliveryFailed | ErrorCode::TimedOut => {
                StatusCode::FAILED_DEPENDENCY
            }
            ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // It may quote the request.
        hide_tokens(&mut message);
        let error = json!(code).as_str().unwrap_or_default().into();
        Self { status, error, message: format!("{message:.1000}") }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, json_response(&json!(self))).into_response()
    }
}
