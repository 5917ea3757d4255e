//! The diff view.

use std::cell::RefCell;
use std::rc::Rc;

use canopy_protocol::review::{
    Comment, Content, DeleteComment, Diff, DiffLine, FileChange, FileDiff, GetDiff, LineEnd,
    LineKind, SaveComment, SendComments, Sent, Subject,
};
use canopy_protocol::run::Landed;
use canopy_protocol::sandbox::{
    CommitSandbox, DiscardSandbox, GetSandbox, LandSandbox, ListSandboxes, RestoreSandbox, Sandbox,
    SandboxLanded, SandboxStatus, Sandboxes,
};
use canopy_protocol::session::{Changes, Kill, Session};
use canopy_protocol::{Done, Error, Event};

use super::fixtures;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, survive_any_size};
use crate::state::refresh::REST;

type Held = Rc<RefCell<Diff>>;

const SAVE: &str = "\x13";
const LIMITER: &str = " pub fn allow(&mut self, now: Instant) -> bool {
-    let window = Duration::from_secs(60);
+    let window = Duration::from_secs(self.seconds);
+\tself.hits.retain(|hit| now - *hit < window); // \x1b[2J 模块 and a tail that is far too long to fit in a narrow pane: needle
     self.hits.len() < self.most
 }";

fn file(path: &str, change: FileChange, patch: &str) -> FileDiff {
    let (mut old, mut new) = (9, 9);
    let hunk =
        DiffLine { kind: LineKind::Hunk, text: "@@ -10 +10 @@".into(), ..Default::default() };
    let mut lines = Vec::from_iter((!patch.is_empty()).then_some(hunk));
    for (sign, text) in patch.lines().map(|line| line.split_at(1)) {
        let kind =
            [LineKind::Context, LineKind::Added, LineKind::Removed][" +-".find(sign).unwrap()];
        (old, new) = (old + u32::from(sign != "+"), new + u32::from(sign != "-"));
        let (old, new) = ((sign != "+").then_some(old), (sign != "-").then_some(new));
        lines.push(DiffLine { kind, old, new, text: text.into(), end: None });
    }
    let count = |kind| lines.iter().filter(|line| line.kind == kind).count() as u32;
    let (added, removed) = (count(LineKind::Added), count(LineKind::Removed));
    FileDiff { path: path.into(), change, added, removed, lines, ..FileDiff::default() }
}

fn files() -> Vec<FileDiff> {
    let mut script = file("run.sh", FileChange::Modified, "-make\n+make");
    (script.old_mode, script.new_mode) = (Some("100644".into()), Some("100755".into()));
    (script.lines[1].end, script.lines[2].end) = (Some(LineEnd::CrLf), None);
    vec![
        file("src/limit.rs", FileChange::Modified, LIMITER),
        FileDiff { content: Content::Binary, ..file("logo.png", FileChange::Added, "") },
        FileDiff {
            old_path: Some("notes.txt".into()),
            ..file("docs/limits.md", FileChange::Renamed, "")
        },
        script,
    ]
}

fn sandbox() -> Sandbox {
    Sandbox {
        id: "b1".into(),
        status: SandboxStatus::Active,
        graph_id: None,
        session_id: Some("s1".into()),
        name: "limits".into(),
        workdir: "/srv/api".into(),
        path: Some("/srv/worktrees/limits".into()),
        worktrees: vec!["/srv/worktrees/limits".into()],
        branch: "canopy/limits".into(),
        base_branch: Some("main".into()),
        lands_on: Some("main".into()),
        commits: 1,
        newest: vec!["1a2b3c4 Limit each client".into()],
        unique_commits: 1,
        uncommitted: vec![],
        saved_as: None,
        problem: None,
        created_at: fixtures::now(),
    }
}

/// On the diff of the shell's worktree, with a daemon that keeps comments.
fn reviewing(cols: u16, rows: u16, files: Vec<FileDiff>) -> (Rig, Held) {
    let held = Rc::new(RefCell::new(Diff {
        subject: Subject::Session("s1".into()),
        title: "limits".into(),
        standing: "canopy/limits, 1 commit to land on main".into(),
        session_id: Some("s1".into()),
        sandbox_id: Some("b1".into()),
        version: "1".into(),
        files,
        ..Diff::default()
    }));
    let (mut rig, [diff, saving, deleting]) =
        (Rig::shell(cols, rows), [(); 3].map(|()| held.clone()));
    rig.on(move |get: GetDiff| {
        let mut diff = diff.borrow().clone();
        diff.files.retain(|_| get.known.as_ref() != Some(&diff.version));
        Ok(diff)
    });
    rig.on(move |SaveComment { comment, .. }| {
        let comments = &mut saving.borrow_mut().comments;
        comments.retain(|known| known.id != comment.id);
        comments.push(Comment { id: format!("c{}", comments.len()), ..comment });
        Ok(Done {})
    });
    rig.on(move |DeleteComment { id }| {
        deleting.borrow_mut().comments.retain(|known| known.id != id);
        Ok(Done {})
    });
    rig.on(|_: GetSandbox| Ok(sandbox()));
    rig.press("\x02D");
    (rig, held)
}

fn comment(rig: &mut Rig, keys: &str, text: &str) {
    rig.press(&format!("{keys}\r{text}{SAVE}"));
    rig.push(Event::CommentsChanged);
}

fn change(rig: &mut Rig, held: &Held, files: Vec<FileDiff>) {
    held.borrow_mut().files = files;
    held.borrow_mut().version.push('+');
    rig.push(Event::SandboxesChanged);
}

fn at_cursor(rig: &Rig) -> String {
    let view = rig.state.focused_diff().unwrap();
    let row = view.row().unwrap();
    view.line_of(row).map_or(format!("{row:?}"), |line| line.text.clone())
}

fn after(cols: u16, rows: u16, keys: &str) -> Rig {
    let mut rig = reviewing(cols, rows, files()).0;
    rig.press(keys);
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("diff", |cols, rows| {
        let mut rig = after(cols, rows, "");
        comment(
            &mut rig,
            "vj",
            "Zero seconds would let everything through.\rRefuse it in the settings.",
        );
        rig
    }),
    ("diff_empty", |cols, rows| reviewing(cols, rows, vec![]).0),
    ("diff_comment", |cols, rows| after(cols, rows, "j\rWhy?")),
    ("diff_land", |cols, rows| after(cols, rows, "L")),
    ("diff_discard", |cols, rows| after(cols, rows, "X")),
];

#[test]
fn diffs_look_as_recorded_at_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn keys_reach_each_file_each_hunk_each_match_and_the_end_of_a_long_line() {
    let mut rig = after(80, 24, "]");
    assert_eq!(at_cursor(&rig), "File(1)");
    rig.press("}}}");
    assert_eq!(at_cursor(&rig), "@@ -10 +10 @@");
    rig.press("[[");
    assert_eq!(at_cursor(&rig), "File(2)");
    assert!(!rig.text().contains("needle"));
    rig.press("/NEEDLE\r");
    rig.find("`NEEDLE` is not in the diff.");
    rig.press("/needle\r");
    rig.find("pane: needle");
    rig.press("0");
    rig.find("// ␛[2J");
    rig.press("llll");
    rig.find("pane: needle");
    rig.press("g/duration\rn");
    assert!(at_cursor(&rig).contains("self.seconds"));
    rig.press("NN");
    assert!(at_cursor(&rig).contains("self.seconds"));
    let (col, row) = rig.find("self.seconds");
    let is_marked = |col| rig.terminal.screen().cell(row, col).unwrap().underline();
    assert_eq!([col - 1, col, col + 11, col + 12].map(is_marked), [false, true, true, false]);
    rig.press("\x1b");
    rig.press("\x1b");
    assert!(rig.state.focused_session().is_some());
}

#[test]
fn a_changed_line_is_compared_with_its_like_past_an_inserted_one() {
    let inserted = file("b", FileChange::Modified, "-let most = 1;\n+// Why\n+let most = 2;");
    let (marked, _) = reviewing(80, 24, vec![inserted]);
    let (col, row) = marked.find("2;");
    assert!(marked.terminal.screen().cell(row, col).unwrap().underline());
}

#[test]
fn a_comment_and_the_cursor_follow_their_code_and_the_comment_outlives_it() {
    let (mut rig, held) = reviewing(100, 30, files());
    comment(&mut rig, "j", "Check for zero");
    rig.find("◆ src/limit.rs:11");
    let moved = format!("+// One\n+// Two\n{LIMITER}");
    change(
        &mut rig,
        &held,
        vec![
            file("a", FileChange::Added, "+a"),
            file("src/limit.rs", FileChange::Modified, &moved),
        ],
    );
    assert_eq!(rig.find("◆ src/limit.rs:13").1, rig.find("self.seconds").1 + 1);
    assert!(at_cursor(&rig).contains("self.seconds"));

    change(&mut rig, &held, vec![file("src/limit.rs", FileChange::Modified, "+other")]);
    rig.find("src/limit.rs:11, changed since: let window");
    change(&mut rig, &held, vec![]);
    rig.find("src/limit.rs:11, which is no longer in the diff");
    rig.press(&format!("Ce\x05, and less{SAVE}"));
    rig.push(Event::CommentsChanged);
    rig.find("Check for zero, and less");
    assert_eq!(held.borrow().comments.len(), 1);

    rig.on(|_: SendComments| {
        Ok(Sent { count: 1, to: vec!["limits".into()], kept: vec!["a:1: no spec made it".into()] })
    });
    rig.press("S");
    rig.find("Sent 1 comment to limits. Not sent: a:1: no spec made it.");
    rig.press("xy");
    assert_eq!(held.borrow().comments, []);
}

#[test]
fn the_mouse_picks_a_file_and_drags_a_range_and_a_range_stays_within_one_file() {
    let (mut rig, held) = reviewing(160, 45, files());
    rig.click("run.sh");
    assert_eq!(at_cursor(&rig), "File(3)");
    comment(&mut rig, "", "On the file");
    let ((col, from), (_, to)) = (rig.find("from_secs(60)"), rig.find("self.hits.len"));
    rig.press(&format!("\x1b[<0;{col};{}M\x1b[<32;{col};{1}M\x1b[<0;{col};{1}m", from + 1, to + 1));
    comment(&mut rig, "", "On the range");
    let places =
        Vec::from_iter(held.borrow().comments.iter().map(|it| (it.place(), it.lines.len())));
    assert_eq!(places, [("run.sh".into(), 0), ("src/limit.rs:11-13".into(), 4)]);
    rig.press("vG\r");
    rig.find("A comment goes on lines of one file.");
}

#[test]
fn it_asks_again_only_for_news_of_its_own_and_keeps_the_last_diff_after_a_failure() {
    let (mut rig, _) = reviewing(80, 24, files());
    let edited = Session { changes: Some(Changes::default()), ..fixtures::session("s1", "zsh") };
    let retitled = Session { title: Some("spinner".into()), ..edited.clone() };
    for item in [edited, retitled, fixtures::session("s2", "other")] {
        rig.push(Event::SessionChanged { item });
        rig.handle(crate::update::Event::Clock(rig.state.now + REST));
    }
    let known = Vec::from_iter(rig.requests::<GetDiff>().into_iter().map(|get| get.known));
    assert_eq!(known, [None, Some("1".into())]);
    rig.on(|_: GetDiff| Err(Error::not_found("the folder is gone")));
    rig.press("R");
    rig.find("the folder is gone");
    rig.find("self.seconds");
    assert_eq!(rig.requests::<GetDiff>().len(), 3);
}

#[test]
fn a_diff_of_50000_lines_scrolls_and_a_file_that_did_not_fit_is_fetched_on_arrival() {
    let big = file(
        "big",
        FileChange::Added,
        &String::from_iter((0..50_000).map(|n| format!("+line {n}\n"))),
    );
    let unfetched =
        |path| FileDiff { content: Content::Unfetched, ..file(path, FileChange::Added, "") };
    let (mut rig, held) = reviewing(80, 24, vec![big, unfetched("late")]);
    rig.press("/line 700\rjj");
    assert_eq!(rig.find("+ line 696").1, rig.find("── A big").1 + 1);
    rig.press("/line 49990\r");
    rig.find("50000 + line 49990");
    rig.find("── A big");
    rig.press("/fetched\r");
    rig.find("not in the files that are fetched");
    held.borrow_mut().files =
        vec![unfetched("big"), file("late", FileChange::Added, "+fetched now")];
    held.borrow_mut().version = "2".into();
    rig.press("]");
    rig.find("+ fetched now");
    let from = Vec::from_iter(rig.requests::<GetDiff>().into_iter().map(|get| get.from));
    assert_eq!(from, [None, Some("late".into())]);
}

#[test]
fn landing_commits_first_discarding_ends_the_session_first_and_neither_acts_unconfirmed() {
    let (mut rig, held) = reviewing(100, 30, files());
    let names = |rig: &mut Rig| {
        Vec::from_iter(
            rig.sent
                .drain(..)
                .map(|it| it.name)
                .filter(|it| it == "kill" || it.starts_with("sandbox") && it != "sandbox_get"),
        )
    };
    rig.press("L");
    rig.press("nX");
    rig.press("n");
    assert_eq!(names(&mut rig), [""; 0]);

    rig.on(|_: GetSandbox| {
        Ok(Sandbox { commits: 0, uncommitted: vec!["run.sh".into()], ..sandbox() })
    });
    rig.on(|commit: CommitSandbox| match &*commit.message {
        "Limit it" => Ok(sandbox()),
        _ => Err(Error::bad_request("the hook said no")),
    });
    let landed = Landed { branch: "canopy/limits".into(), into: "main".into(), commits: 1 };
    rig.on(move |_: LandSandbox| Ok(SandboxLanded { landed: landed.clone(), sandbox: sandbox() }));
    rig.press("L");
    rig.press("Limit\r");
    rig.find("the hook said no");
    rig.press(" it\r");
    rig.find("Landed 1 commit from canopy/limits on main.");
    assert_eq!(names(&mut rig), ["sandbox_commit", "sandbox_commit", "sandbox_land"]);

    let discarded = || Sandbox {
        status: SandboxStatus::Discarded,
        saved_as: Some("refs/x".into()),
        ..sandbox()
    };
    rig.on(|_: Kill| Ok(Done {}));
    rig.on(move |_: DiscardSandbox| Ok(discarded()));
    rig.on(|_: RestoreSandbox| Ok(sandbox()));
    rig.on(move |_: ListSandboxes| Ok(Sandboxes { sandboxes: vec![discarded()] }));
    rig.press("X");
    rig.press("y");
    rig.find("Its work is saved as refs/x.");
    held.borrow_mut().is_discarded = true;
    rig.press("\x1b");
    rig.press("\x02W");
    rig.find("discarded, canopy/limits");
    rig.press("\r");
    rig.press("U");
    rig.press("y");
    assert_eq!(names(&mut rig), ["kill", "sandbox_discard", "sandbox_list", "sandbox_restore"]);
}
