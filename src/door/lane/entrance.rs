//! The guard of the lane's doors, which also knows the cockpit's cookie and a proxy's sign-on.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{COOKIE, HOST, ORIGIN, UPGRADE};
use axum::middleware::Next;
use axum::response::Response;
use canopy_protocol::Role;
use cookie::{Cookie, SameSite};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::cloud::{self, Cloud};
use super::passes::{COOKIE_LIFE, Passes};
use crate::dispatch::{Caller, Dispatcher};
use crate::door::guard::{self, Refusal, header};

const FETCH_SITE: &str = "sec-fetch-site";

#[derive(Clone)]
pub struct Entrance {
    pub dispatcher: Arc<Dispatcher>,
    pub passes: Arc<Passes>,
    /// None on the daemon's own listeners.
    pub cloud: Option<Arc<Cloud>>,
}

pub async fn admit(
    State(entrance): State<Entrance>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    guard::check_origin(&request, &entrance.origin(&request)?)?;
    guard::pass_on(entrance.identify(&request)?, request, next).await
}

impl Entrance {
    /// That of the cockpit's page, if the Host is one that is served.
    pub fn origin(&self, request: &Request) -> Result<String, Refusal> {
        match &self.cloud {
            None => Ok(format!("http://{}", guard::loopback_host(request)?)),
            Some(cloud) => guard::host_among(request, |host| cloud.serves(host))
                .and_then(|host| Some(cloud::origin_of(&host.parse().ok()?)))
                .ok_or(Refusal::Host("address the server by a name in CANOPY_PUBLIC_HOST")),
        }
    }

    fn identify(&self, request: &Request) -> Result<(Caller, CancellationToken), Refusal> {
        let site = header(request, FETCH_SITE);
        // A proxy that signs people on may pass its own bearer token along.
        if self.cloud.as_ref().is_some_and(|cloud| cloud.has_signed_on(request)) {
            let is_own = site.is_none_or(|site| matches!(site, "same-origin" | "none"));
            return vouched_for(request, is_own);
        }
        let known = match guard::bearer(request) {
            Some(token) => self.holder_of(token),
            None if self.has_cookie(request) => {
                // Chromium does not label the handshake of a WebSocket.
                let is_own = site.map_or(is_socket(request), |site| site == "same-origin");
                return vouched_for(request, is_own);
            }
            None => None,
        };
        known.ok_or(Refusal::Token(match self.cloud {
            Some(_) => "send the server's CANOPY_TOKEN as a Bearer token",
            None => "send daemon.token as a Bearer token, or run `canopy browser cockpit`",
        }))
    }

    fn holder_of(&self, token: &str) -> Option<(Caller, CancellationToken)> {
        match &self.cloud {
            Some(cloud) => cloud.token.is(token).then(owner_of_the_lane),
            None => self.dispatcher.services.tokens.caller(token),
        }
    }

    fn has_cookie(&self, request: &Request) -> bool {
        let (name, now) = (self.cookie_name(request), Timestamp::now());
        // Other servers on this host set cookies too, of any bytes.
        request.headers().get_all(COOKIE).iter().any(|line| {
            let mut cookies =
                Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())).flatten();
            cookies.any(|it| it.name() == name && self.passes.honours(it.value(), now))
        })
    }

    /// Gives a `Set-Cookie` for the code of a link, or for the owner's token.
    pub fn sign_in(&self, request: &Request, token: &str) -> Option<String> {
        let is_owners = self.holder_of(token).is_some_and(|(it, _)| it.role == Role::Owner);
        (is_owners || self.passes.spend(token, Timestamp::now())).then(|| {
            let cookie = Cookie::build((self.cookie_name(request), self.passes.new_cookie()))
                .path("/")
                .http_only(true)
                .same_site(SameSite::Strict)
                .secure(self.cloud.is_some());
            cookie.max_age(cookie::time::Duration::seconds(COOKIE_LIFE.as_secs())).to_string()
        })
    }

    /// It holds the port, or the cockpits of two daemons would sign each other out.
    fn cookie_name(&self, request: &Request) -> String {
        let port = header(request, HOST).and_then(|host| host.rsplit_once(':')?.1.parse().ok());
        port.map_or("canopy_cockpit".into(), |port: u16| format!("canopy_cockpit_{port}"))
    }
}

/// For a credential that a browser sends by itself, also when another site's page asks it to.
fn vouched_for(
    request: &Request,
    is_labelled_own: bool,
) -> Result<(Caller, CancellationToken), Refusal> {
    let only_reads = request.method().is_safe() && !is_socket(request);
    // An Origin that is there has been checked.
    let is_own = is_labelled_own && (only_reads || request.headers().contains_key(ORIGIN));
    is_own.then(owner_of_the_lane).ok_or(Refusal::Origin)
}

fn is_socket(request: &Request) -> bool {
    request.headers().contains_key(UPGRADE)
}

fn owner_of_the_lane() -> (Caller, CancellationToken) {
    (Caller { role: Role::Owner, scope: None, is_lane_only: true }, CancellationToken::new())
}
