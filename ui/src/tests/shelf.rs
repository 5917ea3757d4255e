//! The shelf, in a pane and in the hub.

use canopy_protocol::Event as Pushed;
use canopy_protocol::shelf::{
    DeleteFile, GetPreview, ListShelf, Preview, Previewed, SendFiles, Sender, ShelfItem, Shelved,
    TellOfFile, Thumbnail,
};

use super::fixtures::{after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::theme::{ColorDepth, Theme};

const IN_A_PANE: &str = "\x02F";
const IN_THE_HUB: &str = "\x1bOP4";

fn item(name: &str, mime: &str, size: u64) -> ShelfItem {
    ShelfItem {
        file_id: name.into(),
        name: name.into(),
        mime: mime.into(),
        size,
        created_at: after(-600),
        path: format!("/shelf/{name}"),
        ..ShelfItem::default()
    }
}

fn of_agent(item: ShelfItem) -> ShelfItem {
    let (session_id, session_name) = (Some("gone".into()), Some("fix-login".into()));
    ShelfItem { from: Sender::Agent, session_id, session_name, ..item }
}

fn preview(file_id: &str) -> Preview {
    match file_id {
        "login.png" => {
            let rgb = (0..64 * 32).flat_map(|at| [(at % 64 * 4) as u8; 3]).collect();
            Preview::Picture(Thumbnail { width: 64, height: 32, original: (1280, 640), rgb })
        }
        "test.log" => {
            let text = (1..=90).map(|line| format!("case {line}\t\x1b[31mok\n")).collect();
            Preview::Text { text, truncated: true }
        }
        _ => Preview::None { why: "it is neither text nor an image".into() },
    }
}

fn holding(items: Vec<ShelfItem>, cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.state.host.hello.features.push("shelf".into());
    rig.on(move |_: ListShelf| Ok(Shelved { id: None, items: items.clone() }));
    rig.on(|asked: GetPreview| Ok(Previewed { preview: preview(&asked.file_id) }));
    rig
}

fn stocked(cols: u16, rows: u16) -> Rig {
    let caption = Some("The form after the fix".into());
    let items = vec![
        ShelfItem { caption, ..of_agent(item("login.png", "image/png", 217_000)) },
        of_agent(item("test.log", "text/plain", 48_000)),
        item("模块 a very long name for a database dump.sql.gz", "application/gzip", 9 << 20),
    ];
    holding(items, cols, rows)
}

const SCENES: &[(&str, Scene)] = &[
    ("shelf", |cols, rows| pressing(stocked(cols, rows), IN_A_PANE)),
    ("shelf_in_hub", |cols, rows| pressing(pressing(stocked(cols, rows), IN_THE_HUB), "j")),
    ("shelf_empty", |cols, rows| pressing(holding(Vec::new(), cols, rows), IN_A_PANE)),
    ("shelf_in_a_split", |cols, rows| pressing(stocked(cols, rows), "\x02Fjj\x02%")),
    ("shelf_send", |cols, rows| pressing(stocked(cols, rows), "\x02Fs")),
];

#[test]
fn the_shelf_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..3]);
}

#[test]
fn a_text_fills_the_view_scrolls_to_its_end_and_gives_way_to_the_list() {
    for way_in in [IN_A_PANE, IN_THE_HUB] {
        let mut rig = pressing(pressing(stocked(80, 24), way_in), "j\r");
        assert!(!rig.says("login.png"));
        rig.press(&"j".repeat(200));
        assert!(rig.says("case 90") && rig.says("open the file for the rest"), "{}", rig.text());
        rig.press("\x1b");
        assert!(rig.says("login.png") && !rig.says("case 90"), "{}", rig.text());
    }
}

#[test]
fn keys_typed_ahead_find_the_list() {
    assert!(pressing(stocked(80, 24), "\x02Fjs").says("Send test.log"));
}

#[test]
fn the_filter_decides_which_file_a_key_acts_on() {
    for way_in in [IN_A_PANE, IN_THE_HUB] {
        let rig = pressing(pressing(stocked(80, 24), way_in), "/fix test\rxnxy");
        assert_eq!(rig.requests::<DeleteFile>(), [DeleteFile { file_id: "test.log".into() }]);
    }
}

#[test]
fn an_arrival_is_announced_and_never_moves_the_selection_under_a_key() {
    let mut rig = pressing(stocked(80, 24), IN_A_PANE);
    rig.push(Pushed::ShelfAdded { item: of_agent(item("new.txt", "text/plain", 1)) });
    assert!(rig.says("fix-login sent new.txt."), "{}", rig.text());
    rig.press("s\r");
    assert_eq!(rig.requests::<TellOfFile>()[0].file_id, "login.png");
    rig.push(Pushed::ShelfRemoved { file_id: "login.png".into(), session_id: None });
    assert!(!rig.says("login.png"));
}

#[test]
fn a_drop_is_shelved_only_once_the_form_is_submitted() {
    let (mut rig, folder) = (pressing(stocked(80, 24), IN_A_PANE), tempfile::tempdir().unwrap());
    rig.on(|_: SendFiles| Ok(Default::default()));
    rig.press(&format!("\x1b[200~{}\x1b[201~\r", folder.path().display()));
    assert!(rig.says("is a folder"), "{}", rig.text());
    rig.press("\x1b");
    let path = folder.path().join("my shot.png");
    std::fs::write(&path, "x").unwrap();
    rig.press(&format!("\x1b[200~'{}' \x1b[201~", path.display()));
    assert_eq!(rig.requests::<SendFiles>(), []);
    rig.press("\r");
    assert_eq!(rig.requests::<SendFiles>()[0].paths, [path.display().to_string()]);
}

#[test]
fn with_no_colour_a_picture_is_drawn_in_shades() {
    let mut rig = stocked(80, 24);
    rig.state.options.theme = Theme::new(ColorDepth::None);
    let screen = pressing(rig, IN_A_PANE).text();
    assert!(screen.contains("░▒") && screen.contains("▓█") && !screen.contains('▀'), "{screen}");
}
