//! Switching Remote on and off, signing in, and how it all stands.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use canopy_protocol::Event;
use canopy_protocol::client::Connection;
use canopy_protocol::frame::{self, Incoming};
use canopy_protocol::remote::{GetRemote, Link, LogIn, LogOut, Phase, Remote};
use canopy_protocol::settings::SetSetting;
use rustix::net::sockopt::{Timeout, set_socket_timeout};

use super::Format;
use crate::cli::output;

/// A relay that takes longer is reported as still being tried.
const PATIENCE: Duration = Duration::from_secs(15);

pub fn switch_on(daemon: &mut Connection) -> Result<()> {
    let remote = switch(daemon, true, |phase| !matches!(phase, Phase::Off | Phase::Connecting))?;
    let Link { phase, url, last_error, .. } = remote.link;
    let cause = last_error.unwrap_or_else(|| "see `canopy daemon logs`".into());
    output::advice(&match phase {
        Phase::Online => match url {
            Some(url) => {
                format!("Remote is on, at {url}\nPair a browser with `canopy remote pair`.")
            }
            None => format!("Remote is on, but {cause}."),
        },
        Phase::SignedOut => "Remote is on, and its relay needs `canopy remote login`.".into(),
        Phase::Off | Phase::Connecting => {
            "Remote is on, and still connecting; see `canopy remote status`.".into()
        }
        Phase::Retrying => bail!("Remote is on but out of reach, and keeps trying: {cause}"),
        Phase::Rejected => bail!("Remote is on but out of reach: {cause}"),
    })
}

pub fn switch_off(daemon: &mut Connection) -> Result<()> {
    let phase = switch(daemon, false, |phase| phase == Phase::Off)?.link.phase;
    ensure!(phase == Phase::Off, "Remote is switched off but still {phase}; restart the daemon");
    output::line("Remote is off.")
}

fn switch(daemon: &mut Connection, on: bool, is_settled: fn(Phase) -> bool) -> Result<Remote> {
    daemon.call(&SetSetting { key: "remote.enabled".into(), value: on.to_string() })?;
    let within = |patience| Some(Instant::now() + patience);
    let remote =
        follow(daemon, within(PATIENCE), |it| is_settled(it.link.phase) || it.fault.is_some())?;
    let Some(fault) = remote.fault.clone() else { return Ok(remote) };
    // Only some faults keep the link from starting.
    let remote = follow(daemon, within(PATIENCE / 5), |it| is_settled(it.link.phase))?;
    ensure!(!on || remote.link.phase != Phase::Off, "Remote is on but cannot work: {fault}");
    output::note(&format!("canopy: {fault}"));
    Ok(remote)
}

/// Gives the first state for which `is_over` holds, or the one at the deadline.
fn follow(
    daemon: &mut Connection,
    deadline: Option<Instant>,
    is_over: impl Fn(&Remote) -> bool,
) -> Result<Remote> {
    loop {
        // An event may be older than the last reply, so it only prompts a new look.
        let remote = daemon.call(&GetRemote {})?;
        if is_over(&remote) || !has_changed(daemon, deadline)? {
            return Ok(remote);
        }
    }
}

fn has_changed(daemon: &mut Connection, deadline: Option<Instant>) -> Result<bool> {
    loop {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Ok(false);
        }
        set_socket_timeout(&*daemon, Timeout::Recv, left)?;
        let incoming = daemon.receive()?;
        set_socket_timeout(&*daemon, Timeout::Recv, None)?;
        // An error stands for events that were missed.
        if let Some(Incoming::Event(Event::RemoteChanged(_) | Event::Error(_))) = incoming {
            return Ok(true);
        }
    }
}

pub fn status(daemon: &mut Connection, format: Format) -> Result<()> {
    let remote = daemon.call(&GetRemote {})?;
    if format.json {
        let mut fields = frame::fields_of(&remote)?;
        // This is what gets pasted into a bug report, and the code lets anyone in.
        fields.remove("pairing");
        return output::json(&fields);
    }
    let Remote { enabled, relay_url, host_id, link, devices, fault, .. } = remote;
    let relay_url =
        if relay_url.is_empty() { "none (this network only)".into() } else { relay_url };
    let connected = devices.iter().filter(|device| device.connected).count();
    let lines = [
        ("login", link.login.or(Some("not signed in".into()))),
        ("enabled", Some(enabled.to_string())),
        ("relay_url", Some(relay_url)),
        ("phase", Some(link.phase.to_string())),
        ("url", link.url),
        ("fingerprint", link.fingerprint),
        ("host_id", host_id),
        ("devices", Some(format!("{} paired, {connected} connected", devices.len()))),
        ("last_reconnect", link.last_reconnect.map(|at| format!("{at:.0}"))),
        ("last_error", link.last_error),
        ("fault", fault),
    ];
    let mut known = lines.into_iter().filter_map(|(key, value)| Some((key, value?)));
    known.try_for_each(|(key, value)| {
        output::advice(&format!("{key}: {}", crate::text::printable(&value)))
    })
}

pub fn log_in(daemon: &mut Connection) -> Result<()> {
    let own = daemon.call(&LogIn {})?;
    output::line(&format!("Open {} and enter {}", own.verification_uri, own.user_code))?;
    own.verification_uri_complete
        .iter()
        .try_for_each(|url| output::line(&format!("Or open {url}")))?;
    match follow(daemon, None, |remote| remote.link.sign_in.as_ref() != Some(&own))?.link {
        Link { sign_in: Some(_), .. } => bail!("another sign-in has taken this one's place"),
        Link { sign_in_error: Some(cause), .. } => bail!(cause),
        Link { login: Some(login), .. } => output::line(&format!("Signed in to GitHub as {login}")),
        Link { .. } => bail!("the sign-in was cancelled; run `canopy remote login` again"),
    }
}

pub fn log_out(daemon: &mut Connection) -> Result<()> {
    daemon.call(&LogOut {})?;
    output::line("Signed out of GitHub")
}
