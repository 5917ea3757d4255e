//! Reads a unified diff as an agent writes one: its headers may be missing, and its counts wrong.

use canopy_protocol::review::{DiffLine, FileChange, FileDiff, LineEnd, LineKind};

const NO_FILE: &str = "/dev/null";

/// Git's own lines between a file's name and its hunks, which say nothing that is shown.
const PASSED_OVER: [&str; 7] = [
    "index ",
    "new file mode ",
    "deleted file mode ",
    "similarity index ",
    "dissimilarity index ",
    "rename to ",
    "+++ ",
];

/// What comes before any file's name is a file with no path.
pub fn parse(text: &str) -> Vec<FileDiff> {
    let (mut files, mut file) = (Vec::new(), FileDiff::default());
    let mut numbers = (None, None);
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let new = lines.peek().and_then(|next| next.strip_prefix("+++ "));
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let path = paths.rsplit_once(" b/").map_or(paths, |(_, new)| new).into();
            files.push(std::mem::replace(&mut file, FileDiff { path, ..FileDiff::default() }));
        } else if let Some((old, new)) = line.strip_prefix("--- ").zip(new) {
            if !file.lines.is_empty() {
                files.push(std::mem::take(&mut file));
            }
            name(&mut file, path_of(old, "a/"), path_of(new, "b/"));
        } else if !(file.lines.is_empty() && !file.path.is_empty() && is_header(&mut file, line)) {
            take_line(&mut file, &mut numbers, line);
            continue;
        }
        numbers = (None, None);
    }
    files.push(file);
    files.retain(|file| !file.path.is_empty() || !file.lines.is_empty());
    files
}

fn path_of<'a>(header: &'a str, side: &str) -> &'a str {
    let path = header.split('\t').next().unwrap_or_default();
    path.strip_prefix(side).unwrap_or(path)
}

fn name(file: &mut FileDiff, old: &str, new: &str) {
    (file.path, file.change) = match (old, new) {
        (NO_FILE, new) => (new.into(), FileChange::Added),
        (old, NO_FILE) => (old.into(), FileChange::Deleted),
        (_, new) => (new.into(), file.change),
    };
}

fn is_header(file: &mut FileDiff, line: &str) -> bool {
    if let Some(old) = line.strip_prefix("rename from ") {
        (file.old_path, file.change) = (Some(old.into()), FileChange::Renamed);
        return true;
    }
    PASSED_OVER.iter().any(|start| line.starts_with(start))
}

fn take_line(file: &mut FileDiff, (old, new): &mut (Option<u32>, Option<u32>), line: &str) {
    let (kind, text) = match line.split_at_checked(1) {
        Some(("+", text)) => (LineKind::Added, text),
        Some(("-", text)) => (LineKind::Removed, text),
        Some((" ", text)) => (LineKind::Context, text),
        _ if line.starts_with("@@") => (LineKind::Hunk, line),
        _ if line.starts_with("\\ No newline")
            && let Some(last) = file.lines.last_mut() =>
        {
            last.end = Some(LineEnd::Missing);
            return;
        }
        _ => (LineKind::Context, line),
    };
    let mut taken = DiffLine { kind, text: text.into(), ..DiffLine::default() };
    if kind == LineKind::Hunk {
        let start = |sign| {
            let range = line.split(' ').find_map(|word| word.strip_prefix(sign))?;
            range.split(',').next()?.parse().ok()
        };
        (*old, *new) = (start('-'), start('+'));
    }
    let count =
        |next: &mut Option<u32>| std::mem::replace(next, next.and_then(|it| it.checked_add(1)));
    if matches!(kind, LineKind::Context | LineKind::Removed) {
        taken.old = count(old);
    }
    if matches!(kind, LineKind::Context | LineKind::Added) {
        taken.new = count(new);
    }
    file.added += u32::from(kind == LineKind::Added);
    file.removed += u32::from(kind == LineKind::Removed);
    file.lines.push(taken);
}
