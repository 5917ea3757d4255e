//! Protocol 2, as a client with an emulator of its own speaks it.

use std::num::NonZeroU16;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Socket, World};

struct Viewer {
    socket: Socket,
    id: String,
    parser: vt100::Parser,
    seq: u64,
    snapshots: usize,
}

impl Viewer {
    fn attach(world: &World, id: &str) -> Self {
        let mut socket = Socket::open(world);
        socket.send(json!({"t": "attach", "id": id}));
        let mut viewer =
            Self { socket, id: id.into(), parser: Default::default(), seq: 0, snapshots: 0 };
        viewer.read_frame();
        assert_eq!(viewer.snapshots, 1);
        viewer
    }

    fn read_frame(&mut self) {
        let frame = self.socket.next_where(|frame| frame["t"] == "snapshot" || frame["t"] == "out");
        let seq = frame["seq"].as_u64().unwrap();
        if frame["t"] == "snapshot" {
            let size = |name: &str| NonZeroU16::new(frame[name].as_u64().unwrap() as u16).unwrap();
            self.parser = vt100::Parser::new(size("rows"), size("cols"), 100_000);
            self.snapshots += 1;
        } else {
            assert_eq!(seq, self.seq + 1);
        }
        self.seq = seq;
        self.parser.process(&BASE64_STANDARD.decode(frame["data"].as_str().unwrap()).unwrap());
    }

    fn wait_for(&mut self, text: &str) {
        while !self.parser.screen().contents().contains(text) {
            self.read_frame();
        }
    }

    fn type_line(&mut self, line: &str) {
        let data = BASE64_STANDARD.encode(format!("{line}\r"));
        self.socket.send(json!({"t": "input", "id": self.id, "data": data}));
    }

    fn oldest_row(&mut self) -> String {
        let mut screen = self.parser.screen().clone();
        screen.set_scrollback(usize::MAX);
        screen.rows(0, 80).next().unwrap()
    }
}

#[test]
fn a_snapshot_holds_scrollback_both_screens_and_the_modes() {
    let world = World::new();
    let enter = r"\033[?1049h\033[?2004h\033[?1002h\033[?1006h\033[?1h\033[H\033[1;31mfull 模块";
    let id = world.session(
        "app",
        &format!(r"seq 2000; printf '{enter}'; read _; printf '\033[?1049lback'; cat"),
    );
    world.await_text("app", "full");
    let mut viewer = Viewer::attach(&world, &id);
    let screen = viewer.parser.screen();
    assert_eq!(screen.contents(), "full 模块");
    assert!(screen.alternate_screen() && screen.bracketed_paste() && screen.application_cursor());
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::ButtonMotion);
    assert_eq!(
        (screen.cell(0, 0).unwrap().fgcolor(), screen.cursor_position()),
        (vt100::Color::Idx(1), (0, 9))
    );

    viewer.type_line("");
    viewer.wait_for("2000\nback");
    assert_eq!(viewer.oldest_row(), "978");
    assert_eq!(viewer.snapshots, 1);
}

#[test]
fn rows_that_scroll_between_frames_reach_the_client() {
    let world = World::new();
    let id =
        world.session("count", "stty -echo; echo start; read _; seq 3000; printf %0100d 7; cat");
    let mut viewer = Viewer::attach(&world, &id);
    viewer.wait_for("start");
    viewer.type_line("");
    viewer.wait_for(&format!("3000\n{:0100}", 7));
    assert_eq!(viewer.oldest_row(), "start");
    assert_eq!(viewer.parser.screen().scrollback_len(), 3003 - 24);
}

#[test]
fn a_client_that_stops_reading_slows_nobody_and_catches_up_by_a_snapshot() {
    let world = World::new();
    let id = world
        .session("flood", "read _; yes $(printf %070d 1) | head -c 12000000; echo finished; cat");
    let mut stalled = Viewer::attach(&world, &id);
    stalled.type_line("");
    world.await_text("flood", "finished");
    stalled.wait_for("finished");
    assert!(stalled.snapshots > 1);
}

#[test]
fn a_size_that_a_client_set_ends_when_it_lets_go_or_vanishes() {
    let world = World::new();
    let id = world.session("sized", "cat");
    let mut desk = Socket::open(&world);
    desk.call(json!({"t": "viewport", "id": id, "cols": 80, "rows": 24}));
    let mut phone = Viewer::attach(&world, &id);
    let resize = json!({"t": "resize", "id": id, "cols": 40, "rows": 30});
    let mut expect = |frames: &[Value]| {
        for frame in frames {
            assert_eq!(&desk.next_where(|seen| seen["id"] == id), frame);
        }
    };
    let small = json!({"t": "resized", "id": id, "cols": 40, "rows": 30});
    let back = [
        json!({"t": "size_released", "id": id}),
        json!({"t": "resized", "id": id, "cols": 80, "rows": 24}),
    ];
    phone.socket.send(resize.clone());
    phone.read_frame();
    assert_eq!(phone.parser.screen().size().1.get(), 40);
    expect(std::slice::from_ref(&small));
    phone.socket.send(json!({"t": "resize_release", "id": id}));
    expect(&back);
    phone.socket.send(resize);
    expect(&[small]);
    drop(phone);
    expect(&back);
}

#[test]
fn a_session_is_spawned_listed_and_ended_by_frames() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let mut socket = Socket::open(&world);
    let spawn =
        |workdir: &str| json!({"t": "spawn", "kind": "terminal", "cli": null, "workdir": workdir});
    assert_eq!(
        socket.call(spawn("here"))["message"],
        "spawn: field 'workdir' must be an absolute path"
    );
    let missing = format!(
        "spawn: workdir '{}' does not exist or is not a directory",
        world.path("no").display()
    );
    assert_eq!(socket.call(spawn("~/no"))["message"], missing);

    let id = socket.call(spawn("~"))["id"].clone();
    assert_eq!(socket.next("session_added")["item"]["id"], id);
    socket.send(json!({"t": "input", "id": id, "data": BASE64_STANDARD.encode("exit 3\r")}));
    assert_eq!(socket.next("exited"), json!({"t": "exited", "id": id, "code": 3}));
    assert_eq!(socket.call(json!({"t": "input", "id": id, "data": "eA=="}))["code"], "forbidden");
    assert_eq!(socket.call(json!({"t": "kill", "id": id}))["t"], "ok");
    assert_eq!(socket.next("session_removed")["id"], id);
}

#[test]
fn folders_are_listed_without_regard_to_case() {
    let world = World::new();
    for path in ["work/b/x", "work/A/x", "work/C/x", "work/file"] {
        world.write(path, "");
    }
    world.canopy(&["daemon", "start"]).ok();
    let mut socket = Socket::open(&world);
    let listed = socket.call(json!({"t": "dir_list", "path": "~/work"}));
    assert_eq!(listed["dirs"], json!([{"name": "A"}, {"name": "b"}, {"name": "C"}]));
    assert_eq!(socket.call(json!({"t": "dir_list", "path": "/"}))["parent"], json!(null));
}

#[test]
fn the_catalog_lists_presets_and_the_skills_that_can_be_given() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    world.write(".canopy/prompts/audit.md", "---\ntitle: x\n---\n\nLook for leaks.\nThen stop.\n");
    world.write(".canopy/skills/sql/SKILL.md", "---\ndescription: Writes queries\n---\nDo so.\n");
    world.write(".agents/skills/sql/SKILL.md", "---\ndescription: Shadowed\n---\nDo not.\n");
    let catalog = Socket::open(&world).call(json!({"t": "catalog"}));
    assert_eq!(catalog["skills"], json!([{"name": "sql", "label": "Writes queries"}]));
    let presets = catalog["presets"].as_array().unwrap();
    assert_eq!(presets[0], json!({"name": "audit", "preview": "Look for leaks."}));
    let names = Vec::from_iter(presets.iter().map(|preset| &preset["name"]));
    assert_eq!(names, ["audit", "implementer", "resilience", "reviewer"]);
}
