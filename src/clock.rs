//! Waiting for a time of day. Timers stand still while a laptop sleeps, and this does not.

use jiff::{SignedDuration, Timestamp};

/// Files are dated by a coarser clock, so one written just after a moment may seem this much older.
pub const FILE_CLOCK_LAG: SignedDuration = SignedDuration::from_millis(20);

/// Ends once the wall clock has reached `due`, however it got there.
pub async fn sleep_until(due: Timestamp) {
    #[cfg(target_os = "linux")]
    if let Err(cause) = realtime_timer(due).await {
        tracing::warn!("the wall clock's timer failed: {cause}");
    }
    // Elsewhere, a sleep or a change of the clock is noticed within a minute.
    while let Ok(left) = std::time::Duration::try_from(Timestamp::now().duration_until(due)) {
        tokio::time::sleep(left.min(std::time::Duration::from_mins(1))).await;
    }
}

#[cfg(target_os = "linux")]
async fn realtime_timer(due: Timestamp) -> std::io::Result<()> {
    use rustix::time::{
        Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
        timerfd_settime,
    };
    if due <= Timestamp::now() {
        return Ok(());
    }
    let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
    let timer = timerfd_create(TimerfdClockId::Realtime, flags)?;
    let it_value = Timespec { tv_sec: due.as_second(), tv_nsec: due.subsec_nanosecond().into() };
    let once = Itimerspec { it_interval: Timespec::default(), it_value };
    timerfd_settime(&timer, TimerfdTimerFlags::ABSTIME, &once)?;
    crate::process::register(timer, tokio::io::Interest::READABLE)?.readable().await.map(drop)
}
