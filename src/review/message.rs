//! Comments as an agent reads them.

use canopy_protocol::review::{Comment, DiffLine, LineKind, visible};
use serde_json::Value;

const MOST_LINES_QUOTED: usize = 40;
const LONGEST_LINE_QUOTED: usize = 400;

/// A comment with its lines as they are numbered now.
#[derive(Debug, Clone)]
pub struct Placed {
    pub comment: Comment,
    /// Its lines are no longer in the diff.
    pub is_outdated: bool,
}

pub fn write(comments: &[Placed]) -> String {
    let mut message = String::from(
        "Your changes have been reviewed. Deal with each comment below. Paths are from the top \
         of the repository, and the code is quoted as a diff.",
    );
    for (number, Placed { comment, is_outdated }) in (1..).zip(comments) {
        let caveat = if *is_outdated { ", which has changed since this was written" } else { "" };
        message += &format!("\n\n{number}. {}{caveat}\n", visible(&comment.place()));
        let code: Vec<_> = comment.lines.iter().filter(|it| it.kind != LineKind::Hunk).collect();
        message.extend(code.iter().take(MOST_LINES_QUOTED).map(|line| quoted(line)));
        if let Some(more @ 1..) = code.len().checked_sub(MOST_LINES_QUOTED) {
            message += &format!("> … and {more} more\n");
        }
        message += &Vec::from_iter(comment.text.lines().map(visible)).join("\n");
    }
    message
}

/// Those whose message takes no more than `room` as a JSON string, and the others.
pub fn as_many_as_fit(comments: Vec<Placed>, mut room: usize) -> (Vec<Placed>, Vec<Placed>) {
    let size = |comments: &[Placed]| Value::from(write(comments)).to_string().len();
    let opening = size(&[]);
    room = room.saturating_sub(opening);
    comments.into_iter().partition(|placed| {
        // Its number may have more digits there.
        let left = room.checked_sub(size(std::slice::from_ref(placed)) - opening + 2);
        left.map(|left| room = left).is_some()
    })
}

fn quoted(line: &DiffLine) -> String {
    let cut = if line.text.chars().nth(LONGEST_LINE_QUOTED).is_some() { "…" } else { "" };
    format!("> {}{}{cut}\n", line.sign(), visible(&format!("{:.LONGEST_LINE_QUOTED$}", line.text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comment_has_its_place_and_its_code_and_no_control_character() {
        let line =
            |kind, old, new, text: &str| DiffLine { kind, old, new, text: text.into(), end: None };
        let placed = |path: &str, lines, text: &str, is_outdated| Placed {
            comment: Comment { path: path.into(), lines, text: text.into(), ..Comment::default() },
            is_outdated,
        };
        let removed = line(LineKind::Removed, Some(7), None, "old");
        let added = line(LineKind::Added, None, Some(9), "\tnew \x1b[201~");
        let message = write(&[
            placed("a\nb.rs", vec![removed.clone(), added], "Why?\nSay so.", false),
            placed("c.rs", vec![removed], "Keep it.", true),
            placed("d.png", vec![], "Too big.", false),
        ]);
        let expected = "1. a␊b.rs:9\n> -old\n> +\tnew ␛[201~\nWhy?\nSay so.\n\n\
            2. c.rs:7 (removed), which has changed since this was written\n> -old\nKeep it.\n\n\
            3. d.png\nToo big.";
        assert_eq!(message.split_once("\n\n").unwrap().1, expected);
    }
}
