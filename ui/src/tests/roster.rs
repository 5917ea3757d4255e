//! The roster view.

use canopy_protocol::crew::{CrewDetail, Crews, ListCrews, UpdateCrew};
use canopy_protocol::graph::Member;
use canopy_protocol::layout::View;
use canopy_protocol::roster::{Availability, ClearRoster, ListRoster, SetRoster};
use serde_json::{from_value, json};

use super::fixtures::{self, after, watching};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

fn crew() -> CrewDetail {
    let post = |name| json!({"graph_id": "g", "graph": "nightly", "name": name, "kind": "agent", "members": []});
    from_value(json!({
        "id": "reviewers", "name": "reviewers", "description": "The cheapest first", "version": 1,
        "members": [
            {"platform": "codex", "model": "mini", "effort": "high", "timeout_minutes": 30},
            {"platform": "claude", "model": "sonnet"},
            {"platform": "gemini"},
        ],
        "bindings": [post("review"), post("judge")],
    }))
    .unwrap()
}

fn roster(cols: u16, rows: u16) -> Rig {
    let mut rig = watching(fixtures::graph(), cols, rows);
    let out = |platform, models: Option<&str>, reason, until: Option<i64>, set_by| {
        json!({
            "platform": platform, "model_pattern": models, "state": "unavailable",
            "reason": reason, "until": until.map(after), "set_by": set_by,
        })
    };
    let entries = json!({"entries": [
        out("codex", None, "usage limit: try again at 11 PM", Some(3600), "engine"),
        out("claude", Some("opus*"), "too dear for chores", None, "person"),
    ]});
    rig.on(move |_: ListRoster| Ok(from_value(entries.clone()).unwrap()));
    rig.on(|_: ListCrews| Ok(Crews { crews: vec![crew()] }));
    rig.on(|asked: UpdateCrew| {
        let mut saved = crew();
        saved.crew.members = asked.members.unwrap();
        Ok(saved)
    });
    pressing(rig, "\x02R")
}

fn no_crews(cols: u16, rows: u16) -> Rig {
    let mut rig = Rig::first_run(cols, rows);
    rig.on(|_: ListRoster| Ok(from_value(json!({"entries": []})).unwrap()));
    rig.on(|_: ListCrews| Ok(Crews { crews: Vec::new() }));
    pressing(rig, "\x02R")
}

const SCENES: &[(&str, Scene)] = &[
    ("roster", roster),
    ("roster_empty", no_crews),
    ("roster_mark_out", |cols, rows| pressing(roster(cols, rows), "osoon\r")),
];

fn saved(rig: &Rig) -> Vec<Member> {
    rig.requests::<UpdateCrew>().pop().unwrap().members.unwrap()
}

#[test]
fn the_roster_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..2]);
}

#[test]
fn an_agent_is_marked_out_until_a_typed_time_and_a_mark_lapses_by_itself() {
    let mut rig = pressing(roster(80, 24), "jjoin 2h\tslow today\r");
    let set = rig.requests::<SetRoster>().pop().unwrap();
    assert_eq!(
        (set.model_pattern, set.until),
        (Some("sonnet".into()), Some(after(7200).to_string()))
    );
    assert_eq!(rig.state.measures.stale_at, Some(after(3600)));
    rig.handle(Event::Clock(after(3600)));
    assert!(!rig.text().contains("out until"));
}

#[test]
fn coming_back_clears_an_agents_own_mark_or_overrides_a_wider_one() {
    let mut rig = roster(80, 24);
    rig.click("codex/mini");
    rig.press("i");
    let set = rig.requests::<SetRoster>().pop().unwrap();
    assert_eq!((set.model_pattern, set.state), (Some("mini".into()), Availability::Available));
    rig.click("opus*");
    rig.press("i");
    let cleared = ClearRoster { platform: "claude".into(), model_pattern: Some("opus*".into()) };
    assert_eq!(rig.requests::<ClearRoster>(), [cleared]);
}

#[test]
fn members_keep_their_settings_as_they_are_moved_or_retyped() {
    let [codex, claude, gemini] = <[Member; 3]>::try_from(crew().crew.members).unwrap();
    let mut rig = roster(80, 24);
    rig.click("codex/mini");
    rig.press("JJ");
    assert_eq!(saved(&rig), [claude, gemini.clone(), codex.clone()]);
    rig.click("reviewers");
    rig.press("e\t\x15codex/mini, gemini/\r");
    rig.find("`gemini/` is not one agent");
    rig.press("\x7f\r");
    assert_eq!(saved(&rig), [codex, gemini]);
}

#[test]
fn a_crew_in_use_stays_and_leads_to_its_graph() {
    let mut rig = roster(80, 24);
    rig.click("reviewers");
    rig.press("x");
    rig.find("Graphs use this crew");
    rig.click("used by");
    rig.press("\r");
    assert_eq!(rig.state.focused_view(), &View::Graph("g".into()));
}
