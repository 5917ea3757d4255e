//! `canopy diff`

use std::io::Write;

use anstream::ColorChoice;
use anyhow::{Result, ensure};
use canopy_protocol::client::Connection;
use canopy_protocol::review::{
    self, Content, FileChange, FileDiff, GetDiff, LineEnd, LineKind, Subject, visible,
};
use clap::builder::styling::{AnsiColor, Style};

use super::{Context, output};
use crate::wording::counted;

#[derive(clap::Args)]
pub struct Diff {
    /// A run or graph, or a sandbox's id or branch
    #[arg(required_unless_present = "session", conflicts_with = "session")]
    graph: Option<String>,
    /// Only this spec of the graph: in flight, parked or landed
    #[arg(long, requires = "graph", conflicts_with = "session")]
    spec: Option<String>,
    /// A session's worktree, or what is uncommitted in its folder
    #[arg(long)]
    session: Option<String>,
    /// List the files with their counts, and no lines
    #[arg(long)]
    stat: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, arguments: Diff) -> Result<()> {
    let Diff { graph, spec, session, stat, json } = arguments;
    let subject = match (graph, spec) {
        (Some(graph_id), Some(spec_id)) => Subject::Spec { graph_id, spec_id },
        (Some(id), None) => Subject::Sandbox(id),
        (None, _) => Subject::Session(session.unwrap_or_default()),
    };
    let mut connection = context.connect()?;
    let mut diff = connection.call(&GetDiff { subject, ..GetDiff::default() })?;
    match stat {
        true => diff.files.iter_mut().for_each(|file| file.lines.clear()),
        false => fetch_the_rest(&mut connection, &mut diff)?,
    }
    if json {
        return output::json(&diff);
    }
    let review::Diff { title, standing, files, unlisted, .. } = &diff;
    let size = if files.is_empty() { "no changes".into() } else { counted(files.len(), "file") };
    output::note(&format!("{title} ({standing}): {size}"));
    diff.note.iter().for_each(|note| output::note(note));
    if *unlisted > 0 {
        output::note(&format!("{unlisted} more files are not listed; use git to see them."));
    }
    if stat && !files.is_empty() {
        return output::table(["change", "added", "removed", "file"], files.iter().map(row));
    }
    let colours =
        if super::person::terminal().colours { ColorChoice::Always } else { ColorChoice::Never };
    files.iter().try_for_each(|file| {
        let mut patch = anstream::AutoStream::new(Vec::new(), colours);
        write_patch(&mut patch, file)?;
        output::raw(&patch.into_inner())
    })
}

fn fetch_the_rest(connection: &mut Connection, diff: &mut review::Diff) -> Result<()> {
    while let Some(next) = diff.files.iter().position(|file| file.content == Content::Unfetched) {
        let (subject, from) = (diff.subject.clone(), Some(diff.files[next].path.clone()));
        let more = connection.call(&GetDiff { subject, from, known: None })?.files;
        let is_same = more.iter().map(|it| &it.path).eq(diff.files.iter().map(|it| &it.path));
        ensure!(is_same, "the files changed while they were being read; try again");
        diff.files.splice(next.., more.into_iter().skip(next));
    }
    Ok(())
}

fn row(file: &FileDiff) -> [String; 4] {
    let count =
        |lines: u32| if file.content == Content::Binary { "-".into() } else { lines.to_string() };
    let old = file.old_path.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
    [file.change.to_string(), count(file.added), count(file.removed), visible(&(old + &file.path))]
}

/// In git's form, but for the characters that `visible` spells out.
fn write_patch(patch: &mut impl Write, file: &FileDiff) -> Result<()> {
    let (new, bold) = (visible(&file.path), Style::new().bold());
    let old = file.old_path.as_deref().map_or(new.clone(), visible);
    let (mut before, mut after) = (format!("a/{old}"), format!("b/{new}"));
    writeln!(patch, "{bold}diff --git {before} {after}{bold:#}")?;
    if let Some((old, new)) = file.mode_change() {
        writeln!(patch, "old mode {old}\nnew mode {new}")?;
    }
    match (file.change, &file.old_mode, &file.new_mode) {
        (FileChange::Renamed, ..) => writeln!(patch, "rename from {old}\nrename to {new}")?,
        (_, None, Some(mode)) => {
            before = "/dev/null".into();
            writeln!(patch, "new file mode {mode}")?;
        }
        (_, Some(mode), None) => {
            after = "/dev/null".into();
            writeln!(patch, "deleted file mode {mode}")?;
        }
        _ => {}
    }
    match file.content {
        Content::Binary => writeln!(patch, "Binary files {before} and {after} differ")?,
        Content::Repository => writeln!(patch, "A repository of its own")?,
        Content::TooLarge => {
            writeln!(patch, "Too large to show: +{} -{}", file.added, file.removed)?
        }
        _ if file.lines.is_empty() => {}
        _ => writeln!(patch, "--- {before}\n+++ {after}")?,
    }
    for line in &file.lines {
        let style = match line.kind {
            LineKind::Hunk => AnsiColor::Cyan.on_default(),
            LineKind::Added => AnsiColor::Green.on_default(),
            LineKind::Removed => AnsiColor::Red.on_default(),
            LineKind::Context => Style::new(),
        };
        let end = match line.end {
            Some(LineEnd::CrLf) => "\r",
            Some(LineEnd::Missing) => "\n\\ No newline at end of file",
            Some(LineEnd::Cut) => "\n\\ The rest of this line is left out",
            None => "",
        };
        writeln!(patch, "{style}{}{}{style:#}{end}", line.sign(), visible(&line.text))?;
    }
    Ok(())
}
