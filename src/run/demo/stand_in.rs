//! The demo's agent. It reads a prompt, edits files and gives a verdict as any harness does, but
//! plays from a script. What is on disk tells it how far the task has come.

use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Attempt, Script};

/// Slow enough to read along.
const PAUSE: Duration = Duration::from_millis(550);

pub struct Verdict {
    pub passed: bool,
    pub summary: String,
}

pub fn play(reviewing: bool, prompt: &str) -> Result<Verdict> {
    let script = Script::load()?;
    let task = script.tasks.iter().find(|task| prompt.contains(&task.text));
    let task = task.context("the stand-in knows only the demo's tasks; use a real agent")?;
    let made = task.attempts.iter().rposition(is_on_disk);
    say("\x1b[2mStand-in agent: it follows a script, and no model is called.\x1b[0m")?;
    if reviewing {
        review(&task.attempts[made.context("there is no work to review")?])
    } else {
        let next = made.map_or(0, |made| made + 1).min(task.attempts.len() - 1);
        implement(&task.attempts[next])
    }
}

fn is_on_disk(attempt: &Attempt) -> bool {
    attempt
        .files
        .iter()
        .all(|(path, content)| fs::read(path).is_ok_and(|on_disk| on_disk == content.as_bytes()))
}

fn implement(attempt: &Attempt) -> Result<Verdict> {
    attempt.thoughts.iter().try_for_each(|thought| say(thought))?;
    for (path, content) in &attempt.files {
        fs::write(path, content)?;
        say(&format!(
            "\x1b[1mWrite {}\x1b[0m\n\x1b[32m+ {}\x1b[0m",
            path.display(),
            content.trim()
        ))?;
    }
    say(&attempt.summary)?;
    Ok(Verdict { passed: true, summary: attempt.summary.clone() })
}

fn review(attempt: &Attempt) -> Result<Verdict> {
    for path in attempt.files.keys() {
        say(&format!("\x1b[1mRead {}\x1b[0m", path.display()))?;
    }
    say(&attempt.review)?;
    Ok(Verdict { passed: attempt.approved, summary: attempt.review.clone() })
}

fn say(line: &str) -> Result<()> {
    writeln!(io::stdout(), "{line}")?;
    std::thread::sleep(PAUSE);
    Ok(())
}
