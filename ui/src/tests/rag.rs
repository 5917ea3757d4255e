//! Document search.

use canopy_protocol::Event as Pushed;
use canopy_protocol::rag::{
    Folder, Forget, GetIndexReport, Hit, Hits, IndexReport, ListNotes, Note, Progress,
    SearchDocuments, SendHit, Stage,
};

use super::fixtures::{after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};

const OPEN: &str = "\x02S";

fn hit(path: &str, line: usize, text: &str) -> Hit {
    let marks = Vec::from_iter(text.match_indices("retry").map(|(at, it)| at..at + it.len()));
    let above = marks.first().map_or(0, |mark| text[..mark.start].matches('\n').count());
    let path = format!("/srv/docs/{path}");
    Hit { path, line, first_line: line - above, text: text.into(), marks, ..Hit::default() }
}

fn note(id: &str, text: &str) -> Hit {
    let (project, author) = (Some("/srv/api".into()), "fix-login".into());
    let note = Note { id: id.into(), project, author, created_at: after(-600) };
    Hit { path: format!("note:{id}"), note: Some(note), ..hit("", 1, text) }
}

fn hits() -> Vec<Hit> {
    let section = "## Backoff\n\nA client may retry three times.\nEach retry waits twice as long.";
    vec![
        Hit { heading: "Limits › Backoff".into(), ..hit("limits.md", 42, section) },
        note("aaaa", "Never retry a payment: the gateway is not idempotent."),
        Hit {
            page: Some(7),
            ..hit(
                "vendors/a long name/网关手册.pdf",
                3,
                &("很长的句子，".repeat(30) + "retry\x1b[2J"),
            )
        },
    ]
}

fn holding(notes: Vec<Hit>, documents: usize, cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.state.host.hello.features.push("rag".into());
    let folders =
        Vec::from_iter((documents > 0).then(|| Folder { path: "/srv/docs".into(), documents }));
    let report = IndexReport { folders, documents, notes: notes.len(), ..IndexReport::default() };
    rig.on(move |_: GetIndexReport| Ok(report.clone()));
    rig.on(move |_: ListNotes| Ok(Hits { items: notes.clone(), caveat: None }));
    rig.on(|_: SearchDocuments| Ok(Hits { items: hits(), caveat: None }));
    pressing(rig, OPEN)
}

fn stocked(cols: u16, rows: u16) -> Rig {
    let long = String::from_iter((1..=60).map(|step| format!("Release step {step}\n")));
    holding(vec![note("aaaa", "Never retry a payment."), note("bbbb", &long)], 214, cols, rows)
}

fn downloading(cols: u16, rows: u16) -> Rig {
    let mut rig = holding(Vec::new(), 214, cols, rows);
    let progress = Progress { stage: Stage::Downloading, done: 12 << 20, total: 30 << 20 };
    rig.push(Pushed::RagProgress { progress: Some(progress) });
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("rag_hits", |cols, rows| pressing(stocked(cols, rows), "retry")),
    ("rag_notes", stocked),
    ("rag_empty", |cols, rows| holding(Vec::new(), 0, cols, rows)),
    ("rag_downloading", downloading),
    ("rag_send", |cols, rows| pressing(pressing(stocked(cols, rows), "retry"), "\x13")),
];

#[test]
fn document_search_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..4]);
}

#[test]
fn letters_that_are_keys_elsewhere_are_typed_and_a_click_picks_what_is_sent() {
    let mut rig = pressing(stocked(80, 24), "q jx?");
    assert_eq!(rig.requests::<SearchDocuments>().last().unwrap().query, "q jx?");
    rig.click("page 7");
    rig.press("\x13Why?\r");
    let [SendHit { place, message, .. }] = &rig.requests::<SendHit>()[..] else { panic!() };
    assert_eq!(place, "/srv/docs/vendors/a long name/网关手册.pdf, page 7");
    assert_eq!(message.as_deref(), Some("Why?"));
}

#[test]
fn a_note_is_read_to_its_end_and_stays_selected_when_another_arrives() {
    let mut rig = pressing(stocked(80, 24), "\x1b[B\r");
    rig.press(&"\x1b[6~".repeat(9));
    assert!(rig.says("Release step 60"), "{}", rig.text());
    let items = [&[note("cccc", "Newer")], rig.state.rag.hits()].concat();
    rig.on(move |_: ListNotes| Ok(Hits { items: items.clone(), caveat: None }));
    rig.push(Pushed::RagChanged);
    rig.wait(300);
    assert_eq!(rig.state.rag.hits().len(), 3);
    rig.press("\x18y");
    assert_eq!(rig.requests::<Forget>(), [Forget { id: "bbbb".into() }]);
}
