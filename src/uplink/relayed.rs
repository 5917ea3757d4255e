//! The WebSocket to a relay. Nothing that the relay says is shown as it came: it has the token.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use futures_util::{SinkExt, StreamExt};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::task::spawn_blocking;
use tokio::time::{sleep_until, timeout, timeout_at};
use tokio_rustls::TlsConnector;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientRequestBuilder, Message};

use super::timing::{DEAD_AFTER, Due, Pulse};
use super::{Host, Paths, Rejected, Uplink, proxy};
use crate::github::TOKEN_REJECTED;
use crate::relay::{Close, FRAME_BYTES, HOST_ID_HEADER, HOST_LABEL_HEADER};
use crate::web::{self, Url};

const TO_CONNECT: Duration = Duration::from_secs(15);
/// An offer waits for this.
const FOR_PATHS: Duration = Duration::from_secs(5);
const FOR_A_REASON: Duration = Duration::from_secs(1);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

trait Wire: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Wire for T {}

impl Uplink {
    pub(super) async fn call_relay(
        &self,
        relay: &str,
        token: &str,
        host: &Host<'_>,
    ) -> Result<Infallible> {
        let relay = web::address(&web::without_password(relay))?;
        let late = || "the relay did not answer in time";
        let mut wire = timeout(TO_CONNECT, open(&relay)).await.ok().with_context(late)??;
        let most = Some(2 * FRAME_BYTES);
        let limits = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
        let request = request(&relay, token, host)?;
        let handshake = client_async_with_config(request, &mut wire, Some(limits));
        let refusal = match timeout(TO_CONNECT, handshake).await.ok().with_context(late)? {
            Ok((socket, _)) => return self.converse(socket, host).await,
            Err(tungstenite::Error::Http(refusal)) => refusal,
            Err(tungstenite::Error::Io(fault)) => bail!("the relay hung up ({})", fault.kind()),
            Err(_) => bail!("the relay did not open a WebSocket; check remote.relay_url"),
        };
        let (status, begun) = (refusal.status(), refusal.into_body().unwrap_or_default());
        let word = timeout(FOR_A_REASON, error_word(begun, &mut wire)).await.ok().flatten();
        let reason = word.as_deref().or(status.canonical_reason()).unwrap_or_default();
        match status.as_u16() {
            401 => bail!(Rejected(TOKEN_REJECTED.into())),
            400 => bail!(Rejected(format!("relay rejected the handshake: HTTP 400 {reason}"))),
            status => bail!("the relay answered HTTP {status} {reason}"),
        }
    }

    async fn converse(
        &self,
        mut socket: WebSocketStream<impl Wire>,
        host: &Host<'_>,
    ) -> Result<Infallible> {
        let dead = || anyhow!("the relay has been silent for {} s", DEAD_AFTER.as_secs());
        let dropped = || anyhow!("the connection to the relay was lost");
        let mut unsent = self.joined(host).await;
        let mut pulse = Pulse::new(Instant::now());
        loop {
            let (moment, due) = pulse.next();
            let message = tokio::select! {
                biased;
                Some(frame) = unsent.recv() => Message::text(frame),
                () = sleep_until(moment.into()) => match due {
                    Due::Death => return Err(dead()),
                    Due::Ping => {
                        pulse.pinged(Instant::now());
                        Message::Ping(Default::default())
                    }
                },
                message = socket.next() => {
                    match message.and_then(Result::ok).ok_or_else(dropped)? {
                        Message::Text(frame) => host.hear(&frame).await,
                        Message::Close(close) => return Err(closed(close.map(|it| it.code.into()))),
                        _ => {}
                    }
                    pulse.heard(Instant::now());
                    continue;
                }
            };
            let sent = timeout_at(pulse.death().into(), socket.send(message)).await;
            sent.map_err(|_| dead())?.map_err(|_| dropped())?;
        }
    }
}

async fn open(relay: &Url) -> Result<Box<dyn Wire>> {
    let stream = proxy::dial(relay).await?;
    if relay.scheme() != "https" {
        return Ok(Box::new(stream));
    }
    web::choose_cryptography();
    let config = Arc::new(spawn_blocking(ClientConfig::with_platform_verifier).await??);
    let name = web::host_of(relay).to_owned().try_into()?;
    let secured = TlsConnector::from(config).connect(name, stream).await;
    Ok(Box::new(secured.context("TLS with the relay failed")?))
}

fn request(relay: &Url, token: &str, host: &Host) -> Result<ClientRequestBuilder> {
    let address = web::inside(relay, &["ws", "host"]).as_str().replacen("http", "ws", 1);
    Ok(ClientRequestBuilder::new(address.parse()?)
        .with_header("authorization", format!("Bearer {token}"))
        .with_header(HOST_ID_HEADER, host.id)
        .with_header(HOST_LABEL_HEADER, utf8_percent_encode(&host.label, ESCAPED).to_string()))
}

/// The handshake stops reading at the head's end, so the body may still be on the wire.
async fn error_word(mut body: Vec<u8>, wire: &mut impl Wire) -> Option<String> {
    let mut rest = wire.take(1 << 10);
    let answer: Value = loop {
        match serde_json::from_slice(&body) {
            Ok(answer) => break answer,
            Err(_) => rest.read_buf(&mut body).await.ok().filter(|count| *count > 0)?,
        };
    };
    let is_word =
        |it: &&str| it.len() < 32 && it.bytes().all(|it| matches!(it, b'a'..=b'z' | b'_'));
    answer["error"].as_str().filter(is_word).map(Into::into)
}

fn closed(code: Option<u16>) -> anyhow::Error {
    match code {
        Some(code) if code == Close::REPLACED.code => {
            anyhow!("another machine has this host's key; remove remote/host_key from one of them")
        }
        Some(code) if code == Close::GOING_AWAY.code => anyhow!("the relay has stopped"),
        Some(code) => anyhow!("the relay closed the connection with code {code}"),
        None => anyhow!("the relay closed the connection"),
    }
}

pub async fn paths(relay: &str, token: &str) -> Result<Paths> {
    let url = web::inside(&web::address(&web::without_password(relay))?, &["turn"]);
    let options = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let options = match proxy::for_relay(&url)? {
        Some(proxy) => options.proxy(reqwest::Proxy::all(proxy)?),
        None => options.no_proxy(),
    };
    let client = web::client(&url, options.timeout(FOR_PATHS)).await?;
    let response = client.get(url).bearer_auth(token).send().await?.error_for_status()?;
    let paths = serde_json::from_slice(&web::body(response, 16).await?);
    paths.ok().context("its answer cannot be read")
}
