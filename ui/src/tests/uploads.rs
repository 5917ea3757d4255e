//! Files that are dropped on a remote pane.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::rc::Rc;

use canopy_protocol::Error;
use canopy_protocol::frame::fields_of;
use canopy_protocol::input::Input;
use canopy_protocol::screen::Row;
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::upload::{BeginUpload, MAX_UPLOAD_BYTES, Upload, UploadChunk};
use tempfile::TempDir;

use super::fixtures::session;
use super::hosts::{connect, of_hosts};
use super::outages::typed;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, survive_any_size};
use crate::update::Event;

const SHOT: &str = "my shot.png";
const THERE: &str = "'/up/my shot.png'";

/// The size that was announced, and what has come.
type Received = (u64, Vec<u8>);

/// An agent on a server, and a folder on this machine.
struct Desk {
    rig: Rig,
    folder: TempDir,
    /// By name.
    received: Rc<RefCell<BTreeMap<String, Received>>>,
}

impl Desk {
    fn new(host: &str, cols: u16, rows: u16) -> Self {
        let mut rig = of_hosts(&[host], cols, rows);
        let agent = Session { kind: SessionKind::Agent, pid: Some(7), ..session("fix", "claude") };
        connect(&mut rig, 0, vec![agent]);
        rig.show("fix", &[Row::plain(">")]);
        let mut desk = Self { rig, folder: tempfile::tempdir().unwrap(), received: Rc::default() };
        let standing = |id: String, (size, data): &Received| {
            let received = data.len() as u64;
            Ok(Upload { path: (received == *size).then(|| format!("/up/{id}")), id, received })
        };
        let files = desk.received.clone();
        desk.rig.on(move |BeginUpload { name, size }| {
            files.borrow_mut().insert(name.clone(), (size, Vec::new()));
            standing(name, &(size, Vec::new()))
        });
        let files = desk.received.clone();
        desk.rig.on(move |UploadChunk { id, offset, data }| {
            let mut file = files.borrow_mut().remove(&id).unwrap_or_default();
            if offset != file.1.len() as u64 {
                return Err(Error::bad_request("out of order"));
            }
            file.1.extend(data);
            files.borrow_mut().insert(id.clone(), file.clone());
            standing(id, &file)
        });
        desk
    }

    fn remote() -> Self {
        Self::new("build", 160, 24)
    }

    fn file(&self, name: &str, contents: &[u8]) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().into()
    }

    fn paste(&mut self, text: &str) {
        self.rig.press(&format!("\x1b[200~{text}\x1b[201~"));
    }

    /// Has the daemon say that this much of the file has come.
    fn answer(&mut self, received: u64, path: Option<&str>) {
        let purpose = self.rig.unanswered.as_mut().unwrap().remove(0);
        let upload = Upload { id: SHOT.into(), received, path: path.map(Into::into) };
        self.rig.handle(Event::Replied(purpose, Ok(fields_of(&upload).unwrap())));
    }

    /// With a file dropped, whose upload the daemon has not answered.
    fn stalled(mut self) -> Self {
        self.rig.unanswered = Some(Vec::new());
        self.paste(&self.file(SHOT, &vec![7; 3 << 20]));
        self
    }
}

#[test]
fn an_upload_looks_as_recorded_at_any_size() {
    let under_way: Scene = |cols, rows| {
        let mut desk = Desk::new("build", cols, rows).stalled();
        desk.answer(1200 << 10, None);
        desk.rig
    };
    look_as_recorded(&[("upload", under_way)]);
    survive_any_size(&[("upload", under_way)]);
}

#[test]
fn a_dropped_file_arrives_whole_and_its_new_path_is_pasted_with_no_enter() {
    let picture: Vec<_> = (0..700_000u32).map(|at| (at % 251) as u8).collect();
    let forms: [fn(&str) -> String; 5] = [
        |path| path.into(),
        |path| format!("'{path}'"),
        |path| format!("\"{path}\"\n"),
        |path| path.replace(' ', "\\ "),
        |path| format!("file://{}\r\n", path.replace(' ', "%20")),
    ];
    for form in forms {
        let mut desk = Desk::remote();
        let dropped = form(&desk.file(SHOT, &picture));
        desk.paste(&dropped);
        assert_eq!(desk.rig.inputs("fix"), [Input::Paste(THERE.into())], "{dropped}");
        assert!(desk.received.borrow()[SHOT].1 == picture && desk.rig.says("Uploaded my shot.png"));
    }
}

#[test]
fn several_files_are_pasted_together_and_odd_names_stay_one_word() {
    let mut desk = Desk::remote();
    let names = [SHOT, "empty", "$(id)'s.txt"];
    let paths = names.map(|name| desk.file(name, if name == "empty" { b"" } else { b"x" }));
    desk.paste(&(shlex::try_join(paths.iter().map(String::as_str)).unwrap() + " "));
    let pasted = typed(&desk.rig, "fix");
    assert_eq!(shlex::split(&pasted).unwrap(), names.map(|name| format!("/up/{name}")));
    assert!(pasted.ends_with(' ') && pasted.contains("'/up/$(id)"), "{pasted}");
}

#[test]
fn what_is_no_file_of_this_machine_or_stays_on_it_is_pasted_as_it_came() {
    let (mut local, mut remote) = (Desk::new("local", 80, 24), Desk::remote());
    let (path, folder) = (local.file(SHOT, b"x"), local.folder.path().display().to_string());
    local.paste(&path);
    assert_eq!(typed(&local.rig, "fix"), path);
    for text in [format!("see {path}"), format!("{path}.gone"), "/dev/zero".into(), folder] {
        remote.rig.sent.clear();
        remote.paste(&text);
        assert_eq!(typed(&remote.rig, "fix"), text);
    }
    assert!(remote.rig.says("is a folder"));
    assert!(local.received.borrow().is_empty() && remote.received.borrow().is_empty());
}

#[test]
fn a_hidden_file_leaves_this_machine_only_on_request() {
    let mut desk = Desk::remote();
    let path = desk.file(".env", b"KEY=1");
    desk.paste(&path);
    assert!(desk.received.borrow().is_empty() && desk.rig.says("ctrl+b u uploads"));
    desk.rig.press("\x02u");
    assert_eq!(typed(&desk.rig, "fix"), format!("{path}/up/.env"));
}

#[test]
fn a_file_that_is_too_large_or_refused_says_why_and_pastes_nothing() {
    let mut desk = Desk::remote();
    let path = desk.file("film.mov", b"");
    File::create(&path).unwrap().set_len(MAX_UPLOAD_BYTES + 1).unwrap();
    desk.paste(&path);
    assert!(desk.rig.says("100 MiB is the most") && desk.received.borrow().is_empty());
    desk.rig.on(|_: UploadChunk| Err(Error::busy("the disk is full")));
    desk.paste(&desk.file(SHOT, b"x"));
    assert!(desk.rig.says("my shot.png was not uploaded: the disk is full."));
    assert_eq!(typed(&desk.rig, "fix"), "");
}

#[test]
fn the_path_goes_to_the_pane_of_the_drop_wherever_the_focus_is_by_then() {
    let mut desk = Desk::remote().stalled();
    let awaited = desk.rig.unanswered.take();
    desk.rig.press("\x02cls");
    desk.rig.unanswered = awaited;
    desk.answer(3 << 20, Some("/up/my shot.png"));
    assert_eq!([typed(&desk.rig, "fix"), typed(&desk.rig, "s2")], [THERE, "ls"]);
}

#[test]
fn an_upload_that_is_cancelled_cut_off_or_outrun_by_its_file_pastes_nothing() {
    type End = fn(&mut Desk);
    let ends: [(End, &str); 3] = [
        (
            |desk| {
                desk.rig.press("\x02U");
                desk.answer(3 << 20, Some("/up/my shot.png"));
            },
            "The upload is cancelled",
        ),
        (
            |desk| {
                desk.rig.drop_link();
                desk.rig.handle(Event::Connected);
            },
            "drop it again",
        ),
        (
            |desk| {
                desk.file(SHOT, b"shorter");
                desk.answer(0, None);
            },
            "it has changed since it was dropped",
        ),
    ];
    for (end, words) in ends {
        let mut desk = Desk::remote().stalled();
        end(&mut desk);
        assert!(desk.rig.says(words), "{}", desk.rig.text());
        assert_eq!(typed(&desk.rig, "fix"), "");
    }
}

#[test]
fn a_drop_on_the_composer_goes_into_its_draft() {
    let mut desk = Desk::remote();
    desk.rig.press("\x02mLook at ");
    desk.paste(&desk.file(SHOT, b"x"));
    assert_eq!(desk.rig.state.composer.draft(), format!("Look at {THERE}"));
}
