//! The daemon: it owns all state. This is its life from start to stop.

mod assembly;
mod lifecycle;
mod logging;
mod migrations;

use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::Event;

use crate::data::{self, Data};
use crate::dispatch::Services;
use crate::home::Home;
use crate::process::{Departure, Handover, Processes};
use crate::remote::Remote;
use crate::session::Sessions;
use assembly::{doors, ground};
pub use migrations::MIGRATIONS;

/// Time for `Event::Stopping` to reach the clients.
const FAREWELL: Duration = Duration::from_millis(20);

/// Runs under a keeper, whose channel is this process's standard input.
pub fn run(home: Home, log_to_stderr: bool) -> Result<()> {
    let channel = std::io::stdin().as_fd().try_clone_to_owned()?;
    let (processes, Handover { local, tcp, lock: _lock, restarted }) =
        Processes::connect(channel.into())?;
    // One thread reads a key, parses its echo and sends the row, with no wake-up between them.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_secs(1))
        .build()?;
    let started = runtime.block_on(async {
        data::outlive_size_limits()?;
        logging::start(&home, log_to_stderr)?;
        let services = ground(home, processes.clone(), tcp.local_addr()?.port(), restarted).await?;
        let data = Data::start(services.clone());
        let sessions = Sessions::start(services.clone()).await?;
        let (doors, remote) = doors(&services, sessions.clone(), restarted).await?;
        doors.open(local, tcp)?;
        anyhow::Ok((services, sessions, data, remote))
    });
    match started {
        Ok((services, sessions, data, remote)) => {
            tracing::info!(
                port = services.port,
                restarted,
                "Canopy {} is ready",
                lifecycle::VERSION
            );
            processes.report_start(Ok(()));
            runtime.block_on(serve_until_stopped(&services, &sessions, &data, &remote));
        }
        Err(reason) => {
            tracing::error!("cannot start: {reason:#}");
            processes.report_start(Err(format!("{reason:#}")));
        }
    }
    // Dropping the tasks would cut off the git commands that they wait for.
    std::mem::forget(runtime);
    Ok(())
}

async fn serve_until_stopped(
    services: &Services,
    sessions: &Sessions,
    data: &Data,
    remote: &Remote,
) {
    let departure = tokio::select! {
        biased;
        departure = services.processes.departure() => departure,
        // The keeper starts another, unless the system is ending it too.
        Ok(()) = crate::process::asked_to_end() => Departure::Restart,
    };
    if departure == Departure::Stop {
        tracing::info!("stopping");
        services.events.publish(Event::Stopping);
        tokio::time::sleep(FAREWELL).await;
    } else {
        tracing::info!("making way for another daemon");
    }
    remote.part().await;
    sessions.put_away().await;
    services.kept.flush().await;
    // A daemon that only ever runs briefly must not go without one.
    if departure == Departure::Stop {
        data.back_up_if_due().await;
    }
    // The writer works in order, so this waits for everything that was queued.
    let _ = services.store.transact(|_| Ok(())).await;
}
