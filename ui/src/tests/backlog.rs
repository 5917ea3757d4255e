//! The backlog view, and the specs in the sidebar.

use std::cell::RefCell;
use std::rc::Rc;

use canopy_protocol::authoring::ArchiveGraph;
use canopy_protocol::backlog::{
    CreateSpec, GetNotes, GetSpec, GetWindow, List, Listed, Scope, SetSpecStatus, Shift,
    ShiftInQueue, SpecDetail, UpdateSpec, Window,
};
use canopy_protocol::graph::{GetGraph, GraphStatus, RetrySpec, RunGraph, SpecStatus};
use canopy_protocol::layout::View;
use canopy_protocol::review::Subject;
use canopy_protocol::{Error, Event as Pushed};
use jiff::SignedDuration;
use serde_json::{Value, from_value, json};

use super::fixtures::{self, after, watching};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::state::refresh::REST;
use crate::update::{Edited, Effect, Event};

pub type Specs = Rc<RefCell<Vec<Listed>>>;

fn spec(code: &str, name: &str, status: &str, more: Value) -> Listed {
    let mut fields = json!({
        "id": name, "code": code, "name": name, "status": status, "attempts": 0, "after": [],
        "graph_id": (status != "pending").then_some("g"), "parked": false, "queued": true,
    });
    fields.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    from_value(fields).unwrap()
}

fn a_night() -> Vec<Listed> {
    let limits = json!({"id": "Rate limits", "code": "FEAT-2", "name": "", "status": "running"});
    let blocker = "The check failed three times: webhook::retries_twice timed out.";
    vec![
        spec("FEAT-1", "Page the results", "completed", json!({"commit": "3f2a9c1d5e"})),
        spec(
            "FIX-9",
            "Retry webhooks",
            "failed",
            json!({"parked": true, "attempts": 3, "blocker": blocker}),
        ),
        spec("FEAT-2", "Rate limits", "running", json!({"attempts": 1})),
        spec("FEAT-3", "Audit log", "pending", json!({"group": "audit", "after": [limits]})),
        spec("FEAT-4", "Export as CSV", "pending", json!({"group": "audit"})),
        spec("DOCS-1", "说明 the \u{1b}[2J limits", "pending", Value::Null),
        spec("CHORE-1", "Drop Node 18", "skipped", json!({"reason": "not yet", "graph_id": null})),
    ]
}

fn many(count: usize) -> Vec<Listed> {
    let numbered = |n| spec(&format!("FEAT-{n}"), &format!("Task {n}."), "pending", Value::Null);
    (1..=count).map(numbered).collect()
}

fn window(specs: &[Listed], asked: GetWindow) -> Window {
    let done = specs.iter().filter(|row| row.spec.status.is_done()).count();
    let list = json!({"id": "q", "name": "nightly", "done": done, "total": specs.len(), "own": true, "graph_id": "g"});
    let other = json!({"id": "i", "name": "ideas", "done": 0, "total": 12, "own": false});
    let lists: Vec<List> = from_value(json!([other, list])).unwrap();
    let rows: Vec<_> = specs.iter().filter(|row| row.spec.name.contains(&asked.filter)).collect();
    let centre = (rows.iter().position(|row| Some(&row.spec.id) == asked.spec_id.as_ref()))
        .or(asked.place)
        .or(rows.iter().position(|row| !row.spec.status.is_done()));
    let centre = centre.unwrap_or_default().min(rows.len().saturating_sub(1));
    let first = centre.saturating_sub(asked.reach);
    let near = rows.iter().take(centre + asked.reach + 1).skip(first).map(|&row| row.clone());
    let list = match asked.scope {
        Scope::All => None,
        Scope::Queue(_) => Some(lists[0].clone()),
        Scope::Graph(_) => Some(lists[1].clone()),
    };
    Window { lists, list, total: rows.len(), centre, first, rows: near.collect() }
}

fn serve(rig: &mut Rig, specs: Vec<Listed>) -> Specs {
    let specs = Rc::new(RefCell::new(specs));
    let [listed, read, shifted, made] = [(); 4].map(|()| specs.clone());
    rig.on(move |asked: GetWindow| Ok(window(&listed.borrow(), asked)));
    rig.on(move |GetSpec { spec_id }| {
        let row = read.borrow().iter().find(|row| Some(&row.spec.id) == spec_id.as_ref()).cloned();
        Ok(SpecDetail {
            screenshots: Vec::new(),
            spec: row.unwrap().spec,
            description: "## Goal\nA delivery that fails is tried again, with a growing pause.\n\n- At most five times\n- Never after a 4xx".into(),
            commit_message: None,
            origin: None,
spend: Default::default(),
            queues: from_value(json!([{"id": "q", "name": "nightly"}])).unwrap(),
        })
    });
    rig.on(|GetNotes { spec_id }| {
        let note = json!({"owner": "review", "body": "The clock is not mocked.", "updated_at": after(-600)});
        Ok(from_value(json!({"spec_id": spec_id, "notes": [note]})).unwrap())
    });
    rig.on(move |asked: ShiftInQueue| {
        let mut specs = shifted.borrow_mut();
        let at = specs.iter().position(|row| row.spec.id == asked.spec_id).unwrap();
        specs.swap(at, if asked.shift == Shift::Down { at + 1 } else { at - 1 });
        Ok(window(&specs, GetWindow::default()).lists.remove(1).queue)
    });
    rig.on(move |asked: CreateSpec| {
        if asked.after == ["nothing"] {
            return Err(Error::not_found("there is no spec `nothing`"));
        }
        made.borrow_mut().push(spec("FIX-10", &asked.name, "pending", Value::Null));
        Ok(made.borrow().last().unwrap().spec.clone())
    });
    specs
}

fn listing(specs: Vec<Listed>, cols: u16, rows: u16) -> (Rig, Specs) {
    let mut rig = watching(fixtures::graph(), cols, rows);
    let specs = serve(&mut rig, specs);
    (pressing(rig, "\x02B"), specs)
}

pub fn night(cols: u16, rows: u16) -> Rig {
    listing(a_night(), cols, rows).0
}

fn stopped(mut rig: Rig, status: GraphStatus) -> Rig {
    rig.graph.as_mut().unwrap().state.status = status;
    rig.push(Pushed::GraphChanged { item: fixtures::summary(rig.graph.as_ref().unwrap()) });
    rig
}

/// One spec is parked, and one is taken over in the session `s1`.
fn with_asides(cols: u16, rows: u16) -> Rig {
    let mut rig = Rig::shell(cols, rows);
    serve(&mut rig, a_night());
    let mut graph = fixtures::graph();
    let parked = &mut graph.state.specs[1];
    (parked.status, parked.parked, parked.code) = (SpecStatus::Failed, true, Some("FIX-9".into()));
    let lane = json!({"stage": "taken_over", "spec_id": "Rate limits"});
    let held = from_value(json!({"graph_id": "g", "spec_id": "Rate limits"})).unwrap();
    fixtures::change(&mut rig, "s1", |session| session.holds = held);
    graph.state.lanes = vec![from_value(lane).unwrap()];
    let mut item = fixtures::summary(&graph);
    (item.parked, item.taken_over, rig.graph) = (1, 1, Some(graph));
    rig.push(Pushed::GraphChanged { item });
    wait(&mut rig, REST);
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("backlog", night),
    ("backlog_empty", |cols, rows| pressing(Rig::first_run(cols, rows), "\x02B")),
    ("backlog_reading", |cols, rows| pressing(night(cols, rows), "\r")),
    ("backlog_filter", |cols, rows| pressing(night(cols, rows), "/it")),
    ("backlog_new", |cols, rows| pressing(night(cols, rows), "nfix: log in\rFirst\rSecond")),
    ("backlog_run", |cols, rows| pressing(stopped(night(cols, rows), GraphStatus::Paused), "r")),
    ("sidebar_asides", |cols, rows| pressing(with_asides(cols, rows), "\x02s")),
];

fn wait(rig: &mut Rig, time: SignedDuration) {
    rig.handle(Event::Clock(rig.state.now.checked_add(time).unwrap()));
}

fn selected(rig: &Rig) -> &str {
    &rig.state.focused_backlog().unwrap().selected().unwrap().spec.name
}

#[test]
fn the_backlog_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..5]);
}

#[test]
fn scrolling_does_the_same_work_in_a_backlog_of_any_length() {
    let [short, long] = [500, 5000].map(|count| {
        let (mut rig, _) = listing(many(count), 120, 30);
        let mut most_held = 0;
        for place in 2..=120 {
            rig.press("j");
            rig.find(&format!("· FEAT-{place} Task {place}."));
            let window = rig.state.focused_backlog().unwrap().window.as_ref().unwrap();
            most_held = most_held.max(window.rows.len());
        }
        let work = (most_held, rig.requests::<GetWindow>());
        rig.press("Gk");
        assert_eq!(selected(&rig), format!("Task {}.", count - 1));
        work
    });
    assert_eq!(short, long);
    assert!(long.0 < 100 && long.1.len() < 10, "{} rows, {} requests", long.0, long.1.len());
}

#[test]
fn a_burst_of_changes_costs_one_refresh_and_keeps_the_selection() {
    let (mut rig, specs) = listing(many(5000), 120, 30);
    rig.press("jj");
    rig.sent.clear();
    for _ in 0..100 {
        rig.push(Pushed::GraphChanged { item: fixtures::summary(&fixtures::graph()) });
        rig.push(Pushed::BacklogChanged);
    }
    specs.borrow_mut().remove(0);
    specs.borrow_mut()[0].spec.status = SpecStatus::Running;
    assert_eq!(rig.requests::<GetWindow>(), []);
    wait(&mut rig, REST);
    rig.find("2 of 4999");
    rig.find("● FEAT-2");
    wait(&mut rig, REST * 10);
    assert_eq!((rig.requests::<GetWindow>().len(), selected(&rig)), (1, "Task 3."));

    rig.press("\x1b");
    rig.push(Pushed::BacklogChanged);
    wait(&mut rig, REST * 10);
    assert_eq!(rig.requests::<GetWindow>().len(), 1, "a hidden backlog asks for nothing");
}

#[test]
fn keys_typed_at_once_act_on_the_spec_that_they_lead_to() {
    let (mut rig, _) = listing(many(5000), 80, 24);
    rig.press("\t/k 4321\rs");
    rig.press("\x1b");
    rig.press("\t/k 4321\r\x1b[27uJJ");
    rig.find("4323 of 5000");
    rig.press("Gs");
    let skipped: Vec<_> =
        rig.requests::<SetSpecStatus>().into_iter().map(|it| it.spec_id).collect();
    assert_eq!(skipped, ["Task 4321.", "Task 5000."]);
}

#[test]
fn a_refused_spec_keeps_its_text_and_a_saved_one_is_selected() {
    let mut rig = pressing(night(80, 24), "nLog in\rFirst\rSecond\tnothing\r");
    rig.find("there is no spec `nothing`");
    rig.press("\x15FEAT-1, Audit log\tauth\r");
    let made = rig.requests::<CreateSpec>().pop().unwrap();
    assert_eq!((made.description.as_str(), made.group.as_deref()), ("First\nSecond", Some("auth")));
    assert_eq!(
        (made.after, made.queue_id),
        (vec!["FEAT-1".into(), "Audit log".into()], Some("q".into()))
    );
    assert_eq!(selected(&rig), "Log in");
}

#[test]
fn an_edit_sends_only_what_was_changed() {
    let mut rig = pressing(night(80, 24), "e twice\r");
    rig.press("E");
    let Some(Effect::Edit { text, .. }) = rig.effects.pop() else { panic!("{}", rig.text()) };
    assert!(text.starts_with("# Retry webhooks\n\n## Goal\n"), "{text}");
    let text = Some("\u{feff}# Retry webhooks\r\n\r\nOnce.\r\n".into());
    rig.handle(Event::Edited(Edited { text, failure: None }));
    let sent: Vec<_> =
        rig.requests::<UpdateSpec>().into_iter().map(|it| (it.name, it.description)).collect();
    assert_eq!(sent, [(Some("Retry webhooks twice".into()), None), (None, Some("Once.".into()))]);
}

#[test]
fn a_heading_that_repeats_the_title_is_shown_once_and_follows_it() {
    let mut rig = night(80, 24);
    let mut detail = rig.state.focused_backlog().unwrap().page.detail.clone().unwrap();
    detail.description = "# Retry webhooks\n\nOnce.".into();
    rig.on(move |_: GetSpec| Ok(detail.clone()));
    rig.press("e twice\r");
    let sent = rig.requests::<UpdateSpec>().pop().unwrap();
    assert_eq!(sent.description.unwrap(), "# Retry webhooks twice\n\nOnce.");
    assert!(rig.text().contains("Once.") && !rig.text().contains("# Retry"));
}

#[test]
fn a_parked_spec_opens_from_the_sidebar_for_its_diff_and_a_hint() {
    let mut rig = with_asides(160, 45);
    rig.click("FIX-9");
    assert_eq!(selected(&rig), "Retry webhooks");
    rig.press("RMock the clock\x13");
    let (graph_id, spec_id) = ("g".to_owned(), "Retry webhooks".to_owned());
    let retry = RetrySpec {
        graph_id: graph_id.clone(),
        spec_id: spec_id.clone(),
        hint: Some("Mock the clock".into()),
    };
    assert_eq!(rig.requests::<RetrySpec>(), [retry]);
    rig.press("d");
    assert_eq!(rig.state.focused_view(), &View::Diff(Subject::Spec { graph_id, spec_id }));
    rig.press("\x1b");
    assert_eq!(selected(&rig), "Retry webhooks");
    rig.press("\x02 ");
    assert_eq!(rig.state.focused_view(), &View::Terminal("s1".into()));
}

#[test]
fn a_graph_is_read_for_the_sidebar_only_when_its_counts_change() {
    let mut rig = with_asides(160, 45);
    let mut item = rig.state.graphs[0].clone();
    for done in 0..5 {
        item.done = done;
        rig.push(Pushed::GraphChanged { item: item.clone() });
        wait(&mut rig, REST);
    }
    assert_eq!(rig.requests::<GetGraph>().len(), 1);
    (item.parked, item.taken_over) = (0, 0);
    rig.push(Pushed::GraphChanged { item });
    assert!(!rig.text().contains("NEEDS YOU"));
}

#[test]
fn only_a_graph_that_has_stopped_is_dismissed() {
    let mut rig = pressing(watching(fixtures::graph(), 160, 45), "\x02sx");
    rig.find("pause it before you dismiss it");
    rig = pressing(stopped(rig, GraphStatus::Failed), "xy");
    assert_eq!(rig.requests::<ArchiveGraph>(), [ArchiveGraph { graph_id: "g".into() }]);
    let mut item = rig.state.graphs[0].clone();
    item.archived = true;
    rig.push(Pushed::GraphChanged { item });
    assert!(!rig.text().contains("NEEDS YOU") && !rig.text().contains("GRAPHS"));
    assert_eq!(rig.state.focused_view(), &View::Empty);
}

#[test]
fn a_queue_runs_with_its_lanes_and_budget() {
    let mut rig = pressing(stopped(night(80, 24), GraphStatus::Paused), "r\t\tmany\r");
    rig.find("Lanes takes a whole number");
    rig.on(|_: RunGraph| {
        Ok(from_value(json!({"graph_id": "g", "status": "running", "pause_pending": false}))
            .unwrap())
    });
    rig.press("\x153\t$5\r");
    let run = rig.requests::<RunGraph>().pop().unwrap();
    assert_eq!(
        (run.queue_id, run.lanes, run.budget.max_cost),
        (Some("q".into()), Some(3), Some("$5".into()))
    );
    assert_eq!(rig.state.focused_view(), &View::Graph("g".into()));
}

#[test]
fn queues_turn_by_key_and_click_and_escape_still_leads_to_the_graph() {
    let mut rig = pressing(night(80, 24), "\t");
    assert_eq!(rig.state.focused_view(), &View::Backlog(Scope::All));
    rig.press("J");
    rig.find("go to a queue first");
    rig.click("ideas");
    assert_eq!(rig.state.focused_view(), &View::Backlog(Scope::Queue("i".into())));
    rig.click("Export as");
    assert_eq!(selected(&rig), "Export as CSV");
    rig.press("\x1b");
    assert_eq!(rig.state.focused_view(), &View::Graph("g".into()));
}
