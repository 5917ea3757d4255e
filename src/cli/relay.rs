//! `canopy relay`. It needs neither a daemon nor a home.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::output;
use crate::relay::{OAuthApp, Options, PublicRelay, Secret, Turn};
use crate::{process, web};

const CLIENT_SECRET_VARIABLE: &str = "CANOPY_GITHUB_CLIENT_SECRET";
const TURN_SECRET_VARIABLE: &str = "CANOPY_TURN_SECRET";

#[derive(Args)]
pub struct Relay {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7757")]
    listen: SocketAddr,
    /// The https address at which browsers and hosts reach the relay
    #[arg(long, value_parser = origin)]
    url: Option<String>,
    /// A PEM certificate chain. Without one the relay speaks plain http, to a proxy
    #[arg(long, value_name = "FILE", requires = "certificate_key")]
    certificate: Option<PathBuf>,
    /// That certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "certificate")]
    certificate_key: Option<PathBuf>,
    /// The client id of your GitHub OAuth app
    #[arg(long, value_name = "ID")]
    github_client_id: String,
    /// A file with that app's secret [default: the variable CANOPY_GITHUB_CLIENT_SECRET]
    #[arg(long, value_name = "FILE")]
    github_client_secret_file: Option<PathBuf>,
    /// A server such as turn:example.org:3478 or stun:example.org; may be repeated
    #[arg(long, value_name = "URL", value_parser = ice_url)]
    turn: Vec<String>,
    /// A file with coturn's static-auth-secret [default: the variable CANOPY_TURN_SECRET]
    #[arg(long, value_name = "FILE")]
    turn_secret_file: Option<PathBuf>,
    /// Have hosts and browsers connect through TURN alone
    #[arg(long)]
    turn_only: bool,
    /// The GitHub logins that may have hosts here, separated by commas [default: all]
    #[arg(long, value_name = "LOGINS", value_delimiter = ',')]
    allow: Vec<String>,
    /// How many hosts and browsers may be connected at once
    #[arg(long, value_name = "COUNT", default_value = "2000")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..=100_000))]
    max_sockets: u32,
}

pub fn run(arguments: Relay) -> Result<()> {
    let options = options(arguments)?;
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    super::block_on(async {
        let stop = process::signalled(&[libc::SIGTERM, libc::SIGINT])?;
        let relay = PublicRelay::bind(options).await?;
        output::line(&format!("Listening on {} as {}", relay.address, relay.origin))?;
        relay.serve_until(stop).await;
        Ok(())
    })
}

fn options(it: Relay) -> Result<Options> {
    let client_secret = secret(it.github_client_secret_file, CLIENT_SECRET_VARIABLE);
    let client_secret = client_secret.with_context(|| {
        format!("the OAuth app's secret is missing; set {CLIENT_SECRET_VARIABLE} or give --github-client-secret-file")
    })?;
    let turn_secret = secret(it.turn_secret_file, TURN_SECRET_VARIABLE);
    let has_turn = it.turn.iter().any(|url| url.starts_with("turn"));
    ensure!(
        has_turn || !it.turn_only,
        "--turn-only leaves no path; give a turn: address to --turn"
    );
    ensure!(
        turn_secret.is_some() || !has_turn,
        "coturn's secret is missing; set {TURN_SECRET_VARIABLE} or give --turn-secret-file"
    );
    Ok(Options {
        listen: it.listen,
        origin: it.url,
        certificate: it.certificate.zip(it.certificate_key),
        app: OAuthApp { client_id: it.github_client_id, client_secret },
        turn: Turn { urls: it.turn, secret: turn_secret, is_the_only_path: it.turn_only },
        allowed: it.allow,
        most_members: it.max_sockets as usize,
    })
}

fn secret(file: Option<PathBuf>, variable: &str) -> Option<Secret> {
    let given = std::env::var(variable).ok().filter(|secret| !secret.trim().is_empty());
    file.map(Secret::File).or(given.map(|secret| Secret::Given(secret.trim().into())))
}

fn origin(typed: &str) -> Result<String> {
    let url = web::address(typed)?;
    ensure!(url.path() == "/", "the relay must be at the root of its host; leave the path out");
    Ok(url.origin().ascii_serialization())
}

fn ice_url(typed: &str) -> Result<String> {
    let (scheme, place) = typed.split_once(':').unwrap_or_default();
    let is_a_place = !place.is_empty() && !place.contains(['/', '@', ' ']);
    ensure!(
        matches!(scheme, "stun" | "turn" | "turns") && is_a_place,
        "write it as turn:HOST:PORT, turns:HOST:PORT or stun:HOST:PORT"
    );
    Ok(typed.into())
}
