//! What the real agent CLIs wrote to a 120x40 terminal, played to Canopy and to tmux alike.
//! Each recording has a start, a prompt, a long answer, a request for approval and its end.

use std::num::NonZeroU16;

use canopy_protocol::screen::Row;
use canopy_protocol::screen::ansi::Pen;
use serde_json::json;

use crate::support::{Outcome, Socket, World, wait_until};

const COLS: u16 = 120;
const ROWS: u16 = 40;
const STOPS: usize = 12;

/// Plays each piece when it is told to, and shows the piece's number in the title when it is done.
const PLAYER: &str = r#"stty raw -echo; n=0
while [ -e piece$n ]; do
    cat piece$n; printf '\033[?2026l\033]2;played %s\007' $n
    until [ -e go$n ]; do sleep 0.01; done; n=$((n + 1))
done; sleep 600"#;

struct Tmux<'a>(&'a World);

impl Tmux<'_> {
    fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(
            self.0.program("tmux").args(["-u", "-S", "tmux.sock", "-f", "/dev/null"]).args(args),
        )
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

/// Each row as its cells' text and looks.
fn cells(escapes: &str) -> Vec<String> {
    let mut parser =
        vt100::Parser::new(NonZeroU16::new(ROWS).unwrap(), NonZeroU16::new(COLS).unwrap(), 0);
    parser.process(escapes.trim_end_matches('\n').replace('\n', "\r\n").as_bytes());
    let describe = |cell: &vt100::Cell| match cell.contents().trim() {
        // tmux leaves the background out of a capture where a row was only erased.
        "" => " ".into(),
        text => {
            // vt100 keeps only the later of bold and dim, and the two list them in another order.
            let looks =
                [cell.bold() || cell.dim(), cell.italic(), cell.underline(), cell.inverse()];
            format!("{text}<{:?} {:?} {:?}>", cell.fgcolor(), cell.bgcolor(), looks.map(u8::from))
        }
    };
    let row =
        |row| (0..COLS).map(|col| describe(parser.screen().cell(row, col).unwrap())).collect();
    (0..ROWS).map(row).collect()
}

fn replay(name: &str) {
    let world = World::new();
    world.add_tool("tmux");
    let bytes =
        std::fs::read(format!("{}/tests/e2e/recordings/{name}.raw", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let cut = |stop: usize| {
        let from = bytes.len() * stop / STOPS;
        bytes[from..]
            .windows(2)
            .position(|pair| pair == b"\x1b[")
            .map_or(bytes.len(), |at| from + at)
    };
    for stop in 0..STOPS {
        std::fs::write(world.path(format!("piece{stop}")), &bytes[cut(stop)..cut(stop + 1)])
            .unwrap();
    }
    world.write("player", PLAYER);
    let tmux = Tmux(&world);
    tmux.run(&["new", "-d", &format!("-x{COLS}"), &format!("-y{ROWS}"), "sh player"]).ok();
    world.canopy(&["daemon", "start"]).ok();
    let mut socket = Socket::open(&world);
    let spawn = json!({"t": "spawn", "kind": "terminal", "workdir": "~", "command": ["sh", "player"], "cols": COLS, "rows": ROWS});
    let id = socket.call(spawn)["id"].clone();

    for stop in 0..STOPS {
        let title = format!("played {stop}");
        wait_until(&title, || tmux.run(&["display", "-p", "#{pane_title}"]).ok() == title);
        wait_until(&title, || socket.call(json!({"t": "session_get", "id": id}))["title"] == title);
        let mut fresh = Socket::open(&world);
        fresh.send(json!({"t": "attach", "id": id, "format": "rows"}));
        let update = fresh.next("rows")["update"].take();
        let rows: Vec<(u16, Row)> = serde_json::from_value(update["changed"].clone()).unwrap();
        let mut ours = String::new();
        for (_, row) in &rows {
            Pen::default().write_row(&mut ours, row);
            ours.push('\n');
        }
        let theirs = tmux.run(&["capture-pane", "-p", "-e"]).stdout;
        for (row, (ours, theirs)) in cells(&ours).into_iter().zip(cells(&theirs)).enumerate() {
            assert_eq!(ours, theirs, "{name}, stop {stop}, row {row}");
        }
        let cursor = &update["state"]["cursor"];
        let place = tmux.run(&["display", "-p", "#{cursor_y} #{cursor_x}"]).ok();
        // While a wrap is pending, tmux counts one column past the last.
        let place = place.replace(&format!(" {COLS}"), &format!(" {}", COLS - 1));
        assert_eq!(format!("{} {}", cursor["row"], cursor["col"]), place, "{name}, stop {stop}");
        world.write(format!("go{stop}"), "");
    }
}

#[test]
#[ignore = "needs tmux"]
fn every_recording_looks_as_it_does_in_tmux() {
    ["claude", "claude-answered", "codex", "codex-inline", "gemini", "opencode"]
        .into_iter()
        .for_each(replay);
}
