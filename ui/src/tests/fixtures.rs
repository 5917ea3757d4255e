//! A day's work to show.

use canopy_protocol::Event as Pushed;
use canopy_protocol::daemon::Hello;
use canopy_protocol::graph::{Graph, GraphState, GraphStatus, GraphSummary, RunStatus, SpecStatus};
use canopy_protocol::screen::Row;
use canopy_protocol::session::{Catalog, CatalogCli, Changes, Session, SessionKind, SessionStatus};
use canopy_protocol::settings::SettingRow;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, from_value, json};

use super::graphs::daemon;
use super::rig::Rig;
use crate::update::Event;
use crate::{Appearance, Keymap, Names, Options, Start, Theme};

pub const THEME: &str = include_str!("../../../themes/default.toml");
pub const KEYMAP: &str = include_str!("../../../keymaps/default.toml");

pub const ALT_KEYMAP: &str = include_str!("../../../keymaps/alt.toml");

pub fn now() -> Timestamp {
    "2026-03-02T22:00:00Z".parse().unwrap()
}

pub fn after(seconds: i64) -> Timestamp {
    now().checked_add(SignedDuration::from_secs(seconds)).unwrap()
}

pub fn options() -> Options {
    Options {
        start: Start::AsLeft,
        theme: Theme::default().with(THEME).unwrap(),
        keymap: Keymap::default().with(KEYMAP).unwrap(),
        names: Names { theme: "default".into(), keymap: "default".into() },
        notifications: true,
        notifier: Default::default(),
        mouse: true,
        scroll_step: 3,
        mission_toasts: true,
        graphics: Default::default(),
        workdir: "/home/me/api".into(),
        home: Some("/home/me".into()),
        terminal_leader: None,
        warnings: Vec::new(),
    }
}

pub fn hello() -> Hello {
    Hello {
        proto: canopy_protocol::PROTOCOL_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        home: Some("/srv/me".into()),
        ..Hello::default()
    }
}

pub fn appearance(names: &Names) -> Appearance {
    let Options { theme, keymap, .. } = options();
    let keymap = if names.keymap == "alt" { keymap.with(ALT_KEYMAP).unwrap() } else { keymap };
    Appearance {
        theme: Ok(theme),
        keymap: Ok(keymap),
        themes: ["default", "light", "terminal", "contrast"].map(String::from).into(),
        keymaps: ["default", "alt"].map(String::from).into(),
    }
}

pub fn settings() -> Vec<SettingRow> {
    let row = |key, default: Value, accepts, description| {
        json!({
            "key": key, "default": default, "value": default, "source": "default",
            "apply": "applied", "status": "ok", "accepts": accepts, "description": description,
        })
    };
    let (text, switch) = ("a line of text", "true or false");
    let mut rows: Vec<SettingRow> = from_value(json!([
        row(
            "spec_attempt_limit",
            json!(3),
            "a whole number from 1 to 20",
            "How often a spec may fail."
        ),
        row("tui.theme", json!("default"), text, "The theme."),
        row("tui.keymap", json!("default"), text, "The keymap."),
        row("tui.mouse", json!(true), switch, "Whether the TUI takes the mouse."),
        row("tui.scroll_step", json!(3), "a whole number from 1 to 100", "Lines for each notch."),
        row("notifications.enabled", json!(true), switch, "Whether agents raise notifications."),
        row("colour", Value::Null, "", ""),
    ]))
    .unwrap();
    rows[0].status = "invalid: 99 is not a whole number from 1 to 20".into();
    (rows[6].status, rows[6].value) = ("unknown".into(), json!("blue"));
    rows
}

pub fn resumables() -> serde_json::Map<String, Value> {
    let ended = json!({
        "id": "old", "name": "tidy-docs", "cli": "codex", "workdir": "/home/me/web",
        "started_at": after(-7500), "has_conversation": true,
    });
    from_value(json!({"sessions": [ended]})).unwrap()
}

pub fn catalog() -> Catalog {
    let entry = |cli: &str| CatalogCli {
        cli: cli.into(),
        label: cli.into(),
        models: vec![],
        yolo: cli == "claude",
        untested: false,
        interactive_only: false,
    };
    let (clis, missing) = (["claude", "codex"].map(entry), ["gemini", "opencode"].map(entry));
    Catalog { clis: clis.into(), missing_clis: missing.into(), ..Catalog::default() }
}

pub fn session(id: &str, cli: &str) -> Session {
    let fields = json!({
        "id": id, "name": id, "kind": "terminal", "cli": cli, "status": "idle", "branch": "main",
        "workdir": "/home/me/api", "project": "/home/me/api", "cols": 80, "rows": 24,
        "started_at": now(), "last_output_at": now(),
    });
    from_value(fields).unwrap()
}

/// Four sessions in two projects, with an agent beside a shell.
pub fn busy_day(cols: u16, rows: u16) -> Rig {
    let agent = |id, cli, status| Session { kind: SessionKind::Agent, status, ..session(id, cli) };
    let mut rig =
        Rig::new(Options { start: Start::Session("fix-login".into()), ..options() }, cols, rows);
    rig.sessions = vec![
        agent("fix-login", "claude", SessionStatus::Blocked),
        agent("add-search", "codex", SessionStatus::Working),
        Session {
            project: "/home/me/web".into(),
            ..agent("1 模块组织", "gemini", SessionStatus::Unknown)
        },
    ];
    let graph = daemon::in_one_lane(graph());
    daemon::play(&mut rig, &graph, Vec::new());
    rig.graph = Some(graph);
    rig.handle(Event::Connected);
    rig.press("\x02%");
    rig.show(
        "fix-login",
        &["> fix the login redirect", "", "Run `cargo test login`? (y/n)"].map(Row::plain),
    );
    rig.show("s4", &["$ git status --short", " M src/login.rs", "$"].map(Row::plain));
    rig
}

pub fn change(rig: &mut Rig, id: &str, edit: impl FnOnce(&mut Session)) {
    let session = rig.sessions.iter_mut().find(|session| session.id == id).unwrap();
    edit(session);
    let item = session.clone();
    rig.push(Pushed::SessionChanged { item });
}

/// One agent asks, one has failed, and one in a worktree has finished unseen.
pub fn needy_day(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    change(&mut rig, "fix-login", |session| {
        (session.detail, session.waiting_prompts) = (Some("Run cargo test login?".into()), 2);
    });
    change(&mut rig, "add-search", |session| {
        (session.status, session.unseen, session.background_jobs) = (SessionStatus::Done, true, 1);
        session.branch = Some("canopy/add-search".into());
        session.changes = Some(Changes { files: 3, added: 120, removed: 8 });
    });
    change(&mut rig, "1 模块组织", |session| {
        (session.status, session.unseen) = (SessionStatus::Failed, true)
    });
    rig
}

/// With 200 more sessions.
pub fn crowd(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.sessions.extend((1..=200).map(|number| session(&format!("job-{number}"), "sh")));
    rig.handle(Event::Connected);
    rig
}

/// On its third spec, whose check has failed once.
pub fn graph() -> Graph {
    let node = |position, name, kind, config| json!({"name": name, "kind": kind, "position": position, "config": config});
    let edge =
        |from, to, condition| json!({"from_node": from, "to_node": to, "condition": condition});
    let spec = |name, status, attempts, commit: Option<&str>| json!({"id": name, "name": name, "status": status, "attempts": attempts, "commit": commit});
    let run = |node, iteration, status, platform: Option<&str>, from, to: Option<i64>| {
        json!({
            "id": format!("{node}-{iteration}"), "node": node, "iteration": iteration, "status": status,
            "spec_id": "Rate limits", "platform": platform, "started_at": after(from), "ended_at": to.map(after),
            "summary": (status == "fail").then_some("exited with code 101"),
        })
    };
    let document = json!({
        "format_version": 1, "name": "nightly",
        "nodes": [
            node(0, "implement", "agent", json!({"platform": "claude"})),
            node(1, "check", "check", json!({"command": "cargo test"})),
            node(2, "review", "agent", json!({"platform": "codex"})),
            node(3, "commit", "commit", json!({})),
        ],
        "edges": [
            edge("implement", "check", "pass"), edge("check", "review", "pass"), edge("review", "commit", "pass"),
            edge("check", "implement", "fail"), edge("review", "implement", "fail"),
        ],
    });
    let state = json!({
        "status": "running", "blocked": false, "branch": "canopy/nightly", "updated_at": now(),
        "current_spec_id": "Rate limits", "current_node": "review",
        "nodes": {"implement": "pass", "check": "pass", "review": "running"},
        "specs": [
            spec("Page the results", "completed", 1, Some("3f2a9c1d5e")),
            spec("Retry webhooks", "completed", 2, Some("b71e04a9f2")),
            spec("Rate limits", "running", 1, None),
            spec("Audit log", "pending", 0, None),
            spec("Export as CSV", "pending", 0, None),
        ],
        "runs": [
            run("implement", 1, "pass", Some("claude"), -900, Some(-500)),
            run("check", 1, "fail", None, -500, Some(-460)),
            run("implement", 2, "pass", Some("claude"), -460, Some(-200)),
            run("check", 2, "pass", None, -113, Some(-75)),
            run("review", 1, "running", Some("codex"), -75, None),
        ],
    });
    from_value(json!({"id": "g", "document": document, "state": state})).unwrap()
}

pub fn summary(graph: &Graph) -> GraphSummary {
    let state = &graph.state;
    let done = state.specs.iter().filter(|spec| spec.status == SpecStatus::Completed).count();
    let fields = json!({
        "id": graph.id, "name": graph.document.name, "status": state.status, "workdir": "/home/me/api",
        "current_spec": state.current_spec_id,
        "current_node": state.lanes.iter().find_map(|lane| lane.node.as_ref()),
        "done": done, "total": state.specs.len(),
        "blocked": state.blocked, "waiting": state.waiting, "updated_at": now(),
        "spend": state.spend, "parked": state.specs.iter().filter(|spec| spec.parked).count(),
        "taken_over": state.lanes.iter().filter(|lane| lane.session_id.is_some()).count(),
    });
    from_value(fields).unwrap()
}

pub fn watching(graph: Graph, cols: u16, rows: u16) -> Rig {
    let notes = [
        "Checking with `cargo test`, found from Cargo.toml.",
        "Agents may edit files and run commands in the worktree.",
    ];
    let start = Start::Graph { id: graph.id.clone(), notes: notes.map(String::from).into() };
    let mut rig = Rig::new(Options { start, ..options() }, cols, rows);
    let graph = daemon::in_one_lane(graph);
    daemon::play(&mut rig, &graph, Vec::new());
    rig.graph = Some(graph);
    rig.handle(Event::Connected);
    let entries = json!([
        {"kind": "tool", "name": "read", "detail": "src/limit.rs"},
        {"kind": "tool", "name": "shell", "detail": "cargo test limit"},
        {"kind": "text", "text": "The window test covers the boundary now, and the counter is reset under the same lock that reads it."},
    ]);
    rig.push(Pushed::RunOutput {
        run_id: "review-1".into(),
        entries: from_value(entries).unwrap(),
    });
    rig
}

/// The graph once its last run has ended as `status`.
pub fn ended(status: RunStatus, change: impl FnOnce(&mut GraphState)) -> Graph {
    let mut graph = graph();
    let (state, last) = (&mut graph.state, 4);
    (state.runs[last].status, state.runs[last].ended_at) = (status, Some(now()));
    state.nodes.insert("review".into(), status);
    change(state);
    graph
}

pub fn finished() -> Graph {
    ended(RunStatus::Pass, |state| {
        (state.status, state.current_spec_id, state.current_node) =
            (GraphStatus::Completed, None, None);
        state.nodes.insert("commit".into(), RunStatus::Pass);
        for spec in &mut state.specs {
            spec.status = SpecStatus::Completed;
            spec.commit.get_or_insert("9d04c7e1aa".into());
        }
    })
}

pub fn blocked() -> Graph {
    ended(RunStatus::Error, |state| {
        (state.status, state.blocked) = (GraphStatus::Paused, true);
        state.blocker = Some("codex is not logged in; run `codex login`, then continue.".into());
    })
}
