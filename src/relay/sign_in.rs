//! `/auth`: GitHub's web flow. The browser's token is used once, to learn its login, and not kept.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use axum::extract::{Query, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderName};
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cookie::{Cookie, SameSite};
use serde_json::{Value, json};

use super::accounts::{Accounts, SESSION_COOKIE, SESSION_LASTS, cookie};
use super::member::Close;
use super::refusal::Refusal;
use super::rooms::Rooms;
use super::signal::check_origin;
use crate::github::{Answer, User};

/// It holds the state and where to go next, so a sign-in that is never finished costs nothing here.
const STATE_COOKIE: &str = "cr_oauth_state";
const STATE_LASTS: Duration = Duration::from_mins(10);
const LONGEST_PATH: usize = 512;

type Parameters = Query<HashMap<String, String>>;

pub fn routes(rooms: Arc<Rooms>, accounts: Arc<Accounts>) -> Router {
    Router::new()
        .route("/auth/login", get(begin))
        .route("/auth/callback", get(finish))
        .route("/auth/me", get(me))
        .route("/auth/logout", post(sign_out).with_state((rooms, accounts.clone())))
        .with_state(accounts)
}

async fn begin(State(accounts): State<Arc<Accounts>>, query: Parameters) -> impl IntoResponse {
    let state = super::secret();
    let next = BASE64_URL_SAFE_NO_PAD.encode(local_path(query.get("next").map(String::as_str)));
    let to = accounts.github.authorize_url(&accounts.app.client_id, &callback(&accounts), &state);
    let remembered = set(&accounts, STATE_COOKIE, &format!("{state}.{next}"), STATE_LASTS);
    ([remembered], Redirect::to(to.as_str()))
}

async fn finish(
    State(accounts): State<Arc<Accounts>>,
    headers: HeaderMap,
    query: Parameters,
) -> Result<impl IntoResponse, Refusal> {
    let remembered = cookie(&headers, STATE_COOKIE).unwrap_or_default();
    let (_, next) = (remembered.split_once('.'))
        .filter(|(state, _)| query.get("state").is_some_and(|echoed| echoed == state))
        .ok_or(Refusal::BadState)?;
    // There is none if the person said no.
    let code = query.get("code").ok_or(Refusal::Unauthorized)?;
    let user = accounts.ask(redeem(&accounts, code)).await?.ok_or(Refusal::Unauthorized)?;
    let cookies = [
        set(&accounts, STATE_COOKIE, "", Duration::ZERO),
        set(&accounts, SESSION_COOKIE, &accounts.begin_session(user), SESSION_LASTS),
    ];
    let next = BASE64_URL_SAFE_NO_PAD.decode(next).unwrap_or_default();
    Ok((AppendHeaders(cookies), Redirect::to(local_path(str::from_utf8(&next).ok()))))
}

async fn redeem(accounts: &Accounts, code: &str) -> anyhow::Result<Option<User>> {
    let (secret, callback) = (accounts.app.client_secret.read().await?, callback(accounts));
    let form = [
        ("client_id", accounts.app.client_id.as_str()),
        ("client_secret", &secret),
        ("code", code),
        ("redirect_uri", &callback),
    ];
    match accounts.github.token(&form).await? {
        Answer::Given(token) => accounts.github.owner_of(&token.access_token).await,
        Answer::Refused { error, .. } if error == "bad_verification_code" => Ok(None),
        Answer::Refused { error, .. } => {
            bail!(
                "GitHub refused a sign-in ({error}); check the OAuth app's id, secret and callback"
            )
        }
    }
}

async fn me(
    State(accounts): State<Arc<Accounts>>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let (_, User { login, uid }) = accounts.signed_in(&headers)?;
    Ok(Json(json!({"login": login, "uid": uid})))
}

async fn sign_out(
    State((rooms, accounts)): State<(Arc<Rooms>, Arc<Accounts>)>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    check_origin(&headers, Some(&accounts))?;
    if let Ok((session, _)) = accounts.signed_in(&headers) {
        accounts.end_session(&session);
        rooms.close_where(Close::SIGNED_OUT, |member| member.session.as_ref() == Some(&session));
    }
    Ok(([set(&accounts, SESSION_COOKIE, "", Duration::ZERO)], Redirect::to("/")))
}

fn callback(accounts: &Accounts) -> String {
    format!("{}/auth/callback", accounts.origin)
}

fn set(accounts: &Accounts, name: &str, value: &str, lasts: Duration) -> (HeaderName, String) {
    let cookie = Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(accounts.origin.starts_with("https:"))
        .max_age(lasts.try_into().unwrap_or_default());
    (SET_COOKIE, cookie.to_string())
}

/// Browsers take `//host` and `/\host` for other sites, and skip tabs and newlines.
fn local_path(wanted: Option<&str>) -> &str {
    let is_plain = |path: &str| path.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    (wanted.filter(|path| path.starts_with('/') && !path.starts_with("//")))
        .filter(|path| path.len() <= LONGEST_PATH && is_plain(path))
        .unwrap_or("/")
}
