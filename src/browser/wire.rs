//! What every transport comes to: the DevTools protocol's messages, out and in.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use reqwest::Url;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::client_async_with_config;
use tungstenite::Message;
use tungstenite::protocol::WebSocketConfig;

use crate::web;

/// An event of Canopy's own, whose parameter tells whether the browser can be reached for now.
pub const PRESENCE: &str = "Canopy.presence";
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

/// The browser is gone once `incoming` closes.
pub struct Wire {
    pub outgoing: mpsc::UnboundedSender<String>,
    pub incoming: mpsc::Receiver<String>,
}

impl Wire {
    /// Also gives the browser's end: what to send to it, and where to put what it says.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>, mpsc::Sender<String>) {
        let ((outgoing, to_send), (heard, incoming)) =
            (mpsc::unbounded_channel(), mpsc::channel(16));
        (Self { outgoing, incoming }, to_send, heard)
    }

    /// On a pipe, each message ends in a zero byte.
    pub(super) fn over_pipes(
        mut writer: impl AsyncWrite + Unpin + Send + 'static,
        reader: impl AsyncRead + Unpin + Send + 'static,
    ) -> Self {
        let (wire, mut to_send, heard) = Self::new();
        let writing = async move {
            loop {
                writer.write_all((to_send.recv().await? + "\0").as_bytes()).await.ok()?;
            }
        };
        let reading = async move {
            let mut reader = BufReader::with_capacity(64 << 10, reader);
            loop {
                let mut message = Vec::new();
                (&mut reader)
                    .take(MAX_MESSAGE_BYTES as u64)
                    .read_until(0, &mut message)
                    .await
                    .ok()?;
                message.pop().filter(|end| *end == 0)?;
                heard.send(String::from_utf8_lossy(&message).into()).await.ok()?;
            }
        };
        tokio::spawn(until_either_ends(writing, reading));
        wire
    }

    /// `address` is a debugging port's http address, or the browser's own ws address.
    pub(super) async fn dial(address: &str) -> Result<Self> {
        let shown = web::without_password(address);
        let dialled = tokio::time::timeout(PATIENCE, Self::over_websocket(address)).await;
        dialled.context("it does not answer").flatten().with_context(|| {
            format!("check that a browser listens at {shown}, which cannot be reached")
        })
    }

    async fn over_websocket(address: &str) -> Result<Self> {
        let scheme = if address.contains("://") { "" } else { "http://" };
        let mut url = Url::parse(&format!("{scheme}{address}"))?;
        ensure!(matches!(url.scheme(), "http" | "ws"), "the address must be http or ws");
        if url.scheme() == "http" {
            let client = web::client(&url, reqwest::Client::builder().no_proxy()).await?;
            let response = client.get(url.join("/json/version")?).send().await?;
            let about = web::body(response.error_for_status()?, 64).await?;
            let about: Value = serde_json::from_slice(&about).unwrap_or_default();
            let named =
                about["webSocketDebuggerUrl"].as_str().context("it is no debugging port")?;
            // Behind a forwarded port, the browser does not know its own address.
            url = Url::parse(&format!("ws://{}{}", url.authority(), Url::parse(named)?.path()))?;
        }
        let stream = TcpStream::connect((web::host_of(&url), url.port().unwrap_or(80))).await?;
        stream.set_nodelay(true)?;
        let most = Some(MAX_MESSAGE_BYTES);
        let config = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
        let (socket, _) = client_async_with_config(url.as_str(), stream, Some(config)).await?;
        let ((mut sink, mut stream), (wire, mut to_send, heard)) = (socket.split(), Self::new());
        let writing = async move {
            loop {
                sink.send(Message::text(to_send.recv().await?)).await.ok()?;
            }
        };
        let reading = async move {
            loop {
                if let Message::Text(text) = stream.next().await?.ok()? {
                    heard.send(text.as_str().into()).await.ok()?;
                }
            }
        };
        tokio::spawn(until_either_ends(writing, reading));
        Ok(wire)
    }
}

async fn until_either_ends(
    writing: impl Future<Output = Option<()>>,
    reading: impl Future<Output = Option<()>>,
) {
    tokio::select! {
        _ = writing => {}
        _ = reading => {}
    }
}
