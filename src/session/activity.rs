//! What a session is in the middle of, kept so that it can be taken up after a reboot: its agent's
//! conversation, and its shell's command.

use std::path::Path;

use canopy_protocol::session::SessionStatus::Working;
use rustix::process::Pid;

use super::live::{Live, State};
use crate::process::{self, foreground, table};

const LONGEST_OFFER: usize = 2000;

pub fn note(live: &Live) {
    let summary = || {
        let record = &live.state().record;
        (record.conversation.clone(), record.foreground.clone())
    };
    let before = summary();
    note_conversation(live);
    note_command(&mut live.state());
    if summary() != before {
        live.save();
    }
}

fn note_conversation(live: &Live) {
    let State { record, tracker, .. } = &mut *live.state();
    let (Some(agent), Some(group)) = (&tracker.agent, tracker.group) else {
        return record.conversation = None;
    };
    let Some(trail) = &agent.conversation_trail else { return };
    let env = live.asked_in().unwrap_or_else(process::own_environment);
    let of_process =
        |pid: Pid| trail.conversations(pid.as_raw_pid(), &env, || table::open_files(pid));
    let Some(mut open) = foreground::launch_chain(group).map(of_process).find(|it| !it.is_empty())
    else {
        return;
    };
    // In a turn, the one that was written to last may be a subagent's.
    let known = &record.conversation;
    if record.item.status == Working && known.as_ref().is_some_and(|id| open.contains(id)) {
        return;
    }
    let found = open.pop();
    // Unless its arguments named this one, the person has gone to it, and so it has been saved.
    record.has_turns |= found != *known && (known.is_some() || record.command.is_empty());
    record.conversation = found;
}

fn note_command(State { record, tracker, .. }: &mut State) {
    let Some(group) = tracker.command_group().filter(|_| record.runs_a_shell()) else {
        return record.foreground = None;
    };
    let conversation = record.conversation.as_ref().filter(|_| tracker.stirs > 0);
    let way_back = tracker.agent.as_ref().zip(conversation);
    let way_back = way_back.and_then(|(agent, id)| agent.resume_command(id));
    let line = match &way_back.unwrap_or_else(|| table::command_line(group))[..] {
        // A program may write a whole line over its arguments, as npm does.
        [line, rest @ ..] if rest.iter().all(String::is_empty) && !Path::new(line).exists() => {
            Some(line.trim().to_owned())
        }
        words => shell_line(words),
    };
    record.foreground = line.filter(|line| {
        (1..=LONGEST_OFFER).contains(&line.len()) && !line.contains(char::is_control)
    });
}

pub fn shell_line(words: &[String]) -> Option<String> {
    // `shlex` quotes every `=`, which an option does not need.
    let is_bare = |word: &str| {
        word.starts_with('-') && word.chars().all(|it| it.is_alphanumeric() || "-_=./".contains(it))
    };
    let quoted = words.iter().map(|word| match is_bare(word) {
        true => Some(word.clone()),
        false => shlex::try_quote(word).ok().map(String::from),
    });
    Some(quoted.collect::<Option<Vec<_>>>()?.join(" "))
}
