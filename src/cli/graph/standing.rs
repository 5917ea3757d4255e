//! What `canopy graph info` shows of a graph's trigger, autorun and hooks.

use anyhow::Result;
use canopy_protocol::graph::{Graph, GraphDocument};
use canopy_protocol::trigger::{HookFiring, Trigger};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::cli::output;
use crate::schedule::{Cron, local};

pub fn print_orders(Graph { document, state, .. }: &Graph) -> Result<()> {
    let trigger = document.trigger.as_ref().and_then(|trigger| describe(trigger, document));
    let autorun = state.autorun_at.map(|time| format!("Autorun: {}", local(time)));
    let counts = document.hooks.iter().map(|(event, hooks)| format!("{} {event}", hooks.len()));
    let counts = Vec::from_iter(counts);
    let hooks = (!counts.is_empty()).then(|| format!("Hooks: {}", counts.join(", ")));
    [trigger, autorun, hooks].iter().flatten().try_for_each(|line| output::line(line))
}

fn describe(trigger: &Trigger, document: &GraphDocument) -> Option<String> {
    let (now, source) = (Timestamp::now(), trigger.schedule.as_ref().or(trigger.path.as_ref())?);
    let queue = trigger.queue.as_ref().map(|queue| format!(" on {queue}")).unwrap_or_default();
    let start = document.enable_at.filter(|start| now < *start);
    let after = start.map_or(now, |start| start - SignedDuration::from_nanos(1));
    let cron = trigger.schedule.as_deref().and_then(|schedule| Cron::parse(schedule).ok());
    let next = cron.and_then(|cron| cron.next_after(after, &TimeZone::system())).or(start);
    let state = match (next, document.expires_at) {
        _ if document.enabled == Some(false) => ", disabled".into(),
        (_, Some(end)) if end <= now => ", expired".into(),
        (Some(next), Some(end)) if end <= next => ", expiring before it next fires".into(),
        (Some(next), _) if trigger.schedule.is_some() => format!(", next at {}", local(next)),
        (Some(start), _) => format!(", from {}", local(start)),
        (None, _) => String::new(),
    };
    Some(format!("Trigger: {} {source}{queue}{state}", trigger.kind))
}

pub fn print_hooks(hooks: &[HookFiring]) -> Result<()> {
    if hooks.is_empty() {
        return Ok(());
    }
    let rows = hooks.iter().map(|hook| {
        [
            hook.event.to_string(),
            hook.mode.to_string(),
            local(hook.started_at),
            if hook.ok { "ok" } else { "failed" }.into(),
            format!("{:.100}", hook.error.as_ref().unwrap_or(&hook.output)),
        ]
    });
    output::line("")?;
    output::table(["hook", "mode", "fired", "result", "detail"], rows)
}
