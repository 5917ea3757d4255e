//! The demo's agent. It reads a prompt, edits files and gives a verdict as any harness does, but
//! plays from a script. What is on disk tells it how far the task has come.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::script::{Attempt, Review, Script, Step, Task};
use super::stage::Stage;

/// The one file that two tasks edit.
const CONTESTED: &str = "README.md";
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

pub struct Verdict {
    pub passed: bool,
    pub summary: String,
}

pub fn play(reviewing: bool, has_limit: bool, prompt: &str) -> Result<Verdict> {
    let script = Script::load()?;
    let task = script.tasks.iter().find(|task| prompt.contains(&task.text));
    let task = task.context("the stand-in knows only the demo's tasks; use a real agent")?;
    let mut stage = Stage::open(has_limit)?;
    let contested = fs::read_to_string(CONTESTED).unwrap_or_default();
    let verdict = if reviewing {
        review(&mut stage, &task.review)?
    } else if contested.lines().any(is_marker) {
        resolve(&mut stage, &contested)?
    } else if let Some(hint) = hint_in(prompt) {
        answer(&mut stage, task, &hint)?
    } else {
        implement(&mut stage, task)?
    };
    stage.play(&Step::Say(verdict.summary.clone()))?;
    Ok(verdict)
}

fn implement(stage: &mut Stage, task: &Task) -> Result<Verdict> {
    let next = task.attempts.iter().rposition(is_on_disk).map_or(0, |made| made + 1);
    let attempt = &task.attempts[next.min(task.attempts.len() - 1)];
    attempt.steps.iter().try_for_each(|step| stage.play(step))?;
    Ok(Verdict { passed: true, summary: attempt.summary.clone() })
}

/// A person's hint or comments, from the feedback in the prompt.
fn hint_in(prompt: &str) -> Option<String> {
    let (_, rest) = prompt.split_once("\n  \"hint\":")?;
    serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
}

/// A script cannot do as it is asked, so it writes the request down. Each task has a file of its
/// own for that, or two lanes would conflict.
fn answer(stage: &mut Stage, task: &Task, hint: &str) -> Result<Verdict> {
    if !task.attempts.last().is_some_and(is_on_disk) {
        implement(stage, task)?;
    }
    stage.play(&Step::Say(
        "A stand-in cannot follow a request, but it can write one down.".into(),
    ))?;
    let stem = Path::new(&task.review.wants).file_stem().unwrap_or_default().display();
    let path = format!("TODO-{stem}.md");
    let earlier = fs::read_to_string(&path).unwrap_or_default();
    stage.write("write", &path, format!("{earlier}# Asked for, and not done yet\n\n{hint}\n\n"))?;
    Ok(Verdict { passed: true, summary: format!("Wrote the request down in {path}.") })
}

fn is_on_disk(attempt: &Attempt) -> bool {
    attempt.steps.iter().all(|step| match step {
        Step::Write(path, line) => fs::read_to_string(path).is_ok_and(|it| it.trim_end() == line),
        _ => true,
    })
}

fn is_marker(line: &str) -> bool {
    CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker))
}

/// Both sides only add a line, so both are kept.
fn resolve(stage: &mut Stage, conflicted: &str) -> Result<Verdict> {
    stage.play(&Step::Read(CONTESTED.into()))?;
    stage.play(&Step::Say(
        "Another lane has landed a line in the same place. Both belong.".into(),
    ))?;
    let kept = conflicted.split_inclusive('\n').filter(|line| !is_marker(line));
    stage.write("edit", CONTESTED, kept.collect())?;
    Ok(Verdict { passed: true, summary: format!("Resolved the conflict in {CONTESTED}.") })
}

fn review(stage: &mut Stage, Review { wants, approval }: &Review) -> Result<Verdict> {
    stage.play(&Step::Run("git diff HEAD && git status --short".into()))?;
    if !Path::new(wants).exists() {
        return Ok(Verdict { passed: false, summary: format!("Nothing tests this. Add {wants}.") });
    }
    stage.play(&Step::Read(wants.clone()))?;
    Ok(Verdict { passed: true, summary: approval.clone() })
}
