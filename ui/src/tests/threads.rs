//! The thread pane.

use std::cell::RefCell;
use std::rc::Rc;

use canopy_protocol::inbox::{Item, ItemKind};
use canopy_protocol::layout::View;
use canopy_protocol::thread::{
    CreateThread, DeleteThread, EscalateThread, Escalation, ReadThread, SendTurn, SetThreadProject,
    StopTurn, Thread, ThreadRow, ThreadRows, Tier,
};
use canopy_protocol::{Error, Event as Pushed};
use serde_json::{Value, from_value, json};

use super::fixtures;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

fn thread() -> Thread {
    Thread {
        thread_id: "t1".into(),
        session_id: "t1".into(),
        project_context_id: Some("/home/me/api".into()),
        title: "Why did last night's run stop?".into(),
        harness: "claude".into(),
        ..Thread::default()
    }
}

fn row(seq: u64, mut body: Value) -> ThreadRow {
    (body["seq"], body["at"]) = (seq.into(), json!(fixtures::after(-12)));
    from_value(body).unwrap()
}

fn said(text: impl std::fmt::Display) -> Value {
    json!({"type": "agent_text", "text": text.to_string()})
}

fn night() -> Vec<Value> {
    let started = |id, name, arguments| json!({"type": "tool_call_started", "toolCallId": id, "toolName": name, "arguments": arguments});
    let ended = |id, ok, text| json!({"type": "tool_call_ended", "toolCallId": id, "toolName": "", "ok": ok, "text": text});
    vec![
        json!({"type": "user_message", "text": "Why did last night's run stop?"}),
        json!({"type": "turn_started"}),
        started("a", "graph", json!({"graph_id": "night", "action": "get"})),
        ended("a", false, "no graph is called `night`"),
        started("b", "graph", json!({"graph_id": "nightly", "action": "events", "limit": 20})),
        ended("b", true, "{}"),
        said(
            "It stopped at **FIX-9**, after three tries:\n\n- `cargo test` fails in `login`\n- the cookie is dropped",
        ),
        json!({"type": "turn_ended"}),
        json!({"type": "user_message", "text": "Queue a fix for the cookie."}),
        json!({"type": "turn_started"}),
        started("c", "spec", json!({"action": "create", "name": "Keep the cookie"})),
        json!({"type": "consent_parked", "requestId": "ask", "title": "add the spec Keep the cookie"}),
    ]
}

type Rows = Rc<RefCell<Vec<Value>>>;

/// The daemon has the thread, and gives its rows in pages.
fn serve(rig: &mut Rig, item: Thread, bodies: Vec<Value>) -> Rows {
    let (last_seq, bodies) = (bodies.len() as u64, Rc::new(RefCell::new(bodies)));
    let (stored, known) = (bodies.clone(), item.clone());
    rig.on(move |read: ReadThread| {
        let all = stored.borrow();
        let page = (1..).zip(all.iter().cloned()).skip(read.after as usize).take(500);
        let thread = Thread { last_seq: all.len() as u64, ..known.clone() };
        Ok(ThreadRows { thread, rows: page.map(|(seq, body)| row(seq, body)).collect() })
    });
    rig.push(Pushed::ThreadChanged { item: Thread { last_seq, ..item } });
    bodies
}

fn reopened(item: Thread, bodies: Vec<Value>, cols: u16, rows: u16) -> Rig {
    let mut rig = Rig::first_run(cols, rows);
    serve(&mut rig, item, bodies);
    pressing(rig, "\x02\x14night\r")
}

fn idle() -> Rig {
    reopened(thread(), night()[..8].into(), 80, 24)
}

fn working(cols: u16, rows: u16) -> Rig {
    let busy = Thread { running_turn_id: Some("turn".into()), waiting_turns: 1, ..thread() };
    pressing(reopened(busy, night()[..11].into(), cols, rows), "And then\nrun it")
}

fn parked(cols: u16, rows: u16) -> Rig {
    let mut rig = reopened(thread(), night(), cols, rows);
    for (id, view) in [("other", None), ("ask", Some(View::Thread("t1".into())))] {
        let item = Item::new(id.into(), ItemKind::Consent, id, "a thread", fixtures::now());
        rig.push(Pushed::InboxItem { item: Item { view, ..item } });
    }
    rig.wait(10_000);
    rig
}

fn escalated() -> Thread {
    Thread { tier: Tier::B, session_id: "s1".into(), ..thread() }
}

const SCENES: &[(&str, Scene)] = &[
    ("thread_new", |cols, rows| {
        let mut rig = Rig::first_run(cols, rows);
        serve(&mut rig, thread(), night());
        pressing(rig, "t")
    }),
    ("thread_working", working),
    ("thread_parked", parked),
    ("thread_escalating", |cols, rows| pressing(working(cols, rows), "\x18it needs the code")),
    ("thread_escalated", |cols, rows| {
        let (mut rig, mut bodies) = (Rig::shell(cols, rows), night()[..8].to_vec());
        bodies.push(json!({"type": "narration", "text": "Escalating: it needs the code"}));
        serve(&mut rig, escalated(), bodies);
        pressing(rig, "\x02:last night\r")
    }),
];

#[test]
fn threads_look_as_recorded_and_survive_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

fn draft(rig: &Rig, id: &str) -> String {
    rig.state.threads.views[id].draft_text()
}

#[test]
fn the_first_message_makes_the_thread_and_a_refusal_keeps_it() {
    let mut rig = Rig::first_run(80, 24);
    rig.on(|_: CreateThread| Err(Error::bad_request("no agent CLI is installed")));
    rig.press("t\r");
    assert_eq!(rig.requests::<CreateThread>(), []);
    rig.press("one\x1b\rtwo\r");
    assert!(rig.says("No agent CLI is installed."), "{}", rig.text());
    assert_eq!(draft(&rig, ""), "one\ntwo");

    rig.on(|_: CreateThread| Ok(thread()));
    rig.on(|read: ReadThread| {
        Ok(ThreadRows { thread: thread(), rows: vec![row(read.after + 1, said("hi"))] })
    });
    rig.press("\x10\x15~/web\t\x1b[C\x1b[C\r");
    rig.press("!\rnext");
    let made = rig.requests::<CreateThread>().pop().unwrap();
    assert_eq!(
        (made.project.unwrap(), made.harness.unwrap()),
        ("/home/me/web".into(), "codex".into())
    );
    assert_eq!(
        rig.requests::<SendTurn>(),
        [SendTurn { id: "t1".into(), message: "one\ntwo!".into() }]
    );
    assert_eq!(
        (rig.state.focused_view(), draft(&rig, "t1")),
        (&View::Thread("t1".into()), "next".into())
    );
}

#[test]
fn a_message_that_is_refused_or_unanswered_comes_back_before_what_was_typed_since() {
    let mut rig = idle();
    rig.on(|_: SendTurn| Err(Error::busy("too many wait")));
    rig.press("first\rsecond");
    assert_eq!(draft(&rig, "t1"), "first\nsecond");
    rig.press(&format!("\x1b[200~{}\x1b[201~", "x".repeat(64 << 10)));
    assert!(rig.says("A message holds 64 KiB"), "{}", rig.text());

    rig.unanswered = Some(Vec::new());
    rig.press("\r");
    assert_eq!(draft(&rig, "t1"), "");
    rig.drop_link();
    rig.handle(Event::Connected);
    assert_eq!(draft(&rig, "t1"), "first\nsecond");
}

#[test]
fn a_long_thread_is_read_from_near_its_end_and_a_gap_is_filled() {
    let mut rig = Rig::first_run(80, 24);
    let stored =
        serve(&mut rig, thread(), (1..=2600).map(|n| said(format!("line {n}."))).collect());
    rig.press("\x02\x14\r");
    let starts: Vec<_> = rig.requests::<ReadThread>().iter().map(|read| read.after).collect();
    assert_eq!(starts, [600, 1100, 1600, 2100]);

    stored.borrow_mut().extend([said("missed."), said("pushed.")]);
    rig.push(Pushed::ThreadRow { id: "t1".into(), row: row(2602, said("pushed.")) });
    assert!(rig.says("missed.") && rig.text().matches("pushed.").count() == 1, "{}", rig.text());
}

#[test]
fn a_reader_who_has_scrolled_back_stays_there() {
    let mut rig =
        reopened(thread(), (1..=40).map(|n| said(format!("line {n}."))).collect(), 80, 24);
    rig.press("\x1b[5~");
    let place = rig.find("line 30.");
    rig.push(Pushed::ThreadRow { id: "t1".into(), row: row(41, said("the latest")) });
    assert_eq!((rig.find("line 30."), rig.says("the latest")), (place, false));
    rig.press("\x1b");
    assert!(rig.says("the latest"));
}

#[test]
fn a_turn_is_stopped_and_an_ask_leads_to_its_item() {
    assert!(pressing(idle(), "\x03").says("No answer is under way."));
    assert_eq!(pressing(working(80, 24), "\x03").requests::<StopTurn>().len(), 1);
    let rig = pressing(parked(80, 24), "\x0f");
    assert_eq!(
        (rig.state.focused_view(), rig.state.inbox.cursor()),
        (&View::Inbox, rig.state.inbox.place_of("ask"))
    );
}

#[test]
fn the_project_is_switched_and_cleared_and_deleting_asks_first() {
    let rig = pressing(pressing(idle(), "\x10\x15~/web\r"), "\x10\x15\r");
    let projects: Vec<_> =
        rig.requests::<SetThreadProject>().into_iter().map(|it| it.project).collect();
    assert_eq!(projects, [Some("/home/me/web".into()), None]);
    let rig = pressing(rig, "\x11");
    assert_eq!(rig.requests::<DeleteThread>(), []);
    assert_eq!(pressing(rig, "y").requests::<DeleteThread>().len(), 1);
}

#[test]
fn escalating_needs_a_reason_keeps_its_key_and_leads_to_the_session() {
    let mut rig = Rig::shell(80, 24);
    serve(&mut rig, thread(), Vec::new());
    rig.on(|_: EscalateThread| Err(Error::busy("the daemon is busy")));
    rig.press("\x02\x14\r\x18\r");
    assert!(rig.says("Say why the task needs"), "{}", rig.text());
    rig.press("to edit\r");
    rig.wait(1000);
    let (deep_session_id, deep_thread_id) = ("s1".into(), "s1".into());
    let done = Escalation { deep_session_id, deep_thread_id, thread: escalated() };
    rig.on(move |_: EscalateThread| Ok(done.clone()));
    rig.press("\r");
    let [first, second] = &rig.requests::<EscalateThread>()[..] else { panic!("not two tries") };
    assert_eq!((first, &*first.reason), (second, "to edit"));
    assert_eq!(rig.state.focused_view(), &View::Terminal("s1".into()));
}
