//! The missions, in a pane and in the hub, and their toast.

use canopy_protocol::mission::{ListMissions, Mission, Missions};
use canopy_protocol::session::Spawn;
use canopy_protocol::settings::SettingRow;
use canopy_protocol::{Error, Event as Pushed};

use super::fixtures::{self, after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};

const IN_A_PANE: &str = "\x02*";
const IN_THE_HUB: &str = "\x1bOP3";

/// The real ones, with a few unlocked and one under way.
fn missions() -> Vec<Mission> {
    let file: toml_edit::DocumentMut =
        include_str!("../../../src/missions/missions.toml").parse().unwrap();
    let mission = |table: &toml_edit::Table| {
        let [id, title, icon, category, challenge, how] =
            ["id", "title", "icon", "category", "challenge", "how"]
                .map(|key| table[key].as_str().unwrap().to_owned());
        let goal = table.get("goal").map_or(1, |goal| goal.as_integer().unwrap() as usize);
        let is_unlocked = ["first-split", "at-home", "first-agent", "demo"].contains(&&*id);
        let progress = if id == "look-around" { 2 } else { usize::from(is_unlocked) };
        let unlocked_at = is_unlocked.then(|| after(-600));
        Mission { id, title, icon, category, challenge, how, progress, goal, unlocked_at }
    };
    file["missions"].as_array_of_tables().unwrap().iter().map(mission).collect()
}

fn begun(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.state.host.hello.features.push("missions".into());
    rig.on(|_: ListMissions| Ok(Missions { missions: missions() }));
    rig.sent.clear();
    rig
}

fn unlocking(mut rig: Rig, id: &str) -> Rig {
    let mission = missions().into_iter().find(|mission| mission.id == id).unwrap();
    let item = Mission { progress: mission.goal, unlocked_at: Some(after(0)), ..mission };
    rig.push(Pushed::MissionAdvanced { item });
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("missions", |cols, rows| pressing(begun(cols, rows), IN_A_PANE)),
    ("missions_in_hub", |cols, rows| pressing(pressing(begun(cols, rows), IN_THE_HUB), "k")),
    ("missions_in_a_split", |cols, rows| pressing(pressing(begun(cols, rows), IN_A_PANE), "\x02%")),
    ("mission_toast", |cols, rows| unlocking(begun(cols, rows), "drained")),
];

#[test]
fn each_view_looks_as_recorded() {
    look_as_recorded(SCENES);
}

#[test]
fn no_size_panics() {
    survive_any_size(SCENES);
}

#[test]
fn all_of_each_mission_can_be_read_in_the_smallest_hub() {
    let mut rig = pressing(begun(80, 24), IN_THE_HUB);
    rig.press("k");
    for Mission { title, icon, how, goal, unlocked_at, .. } in missions() {
        let last_word = how.rsplit([' ', '}']).next().unwrap();
        assert!(rig.says(&format!("{icon} {title}")) && rig.says(last_word), "{}", rig.text());
        assert_eq!(rig.says("so far"), goal > 1 && unlocked_at.is_none(), "{}", rig.text());
        rig.press("j");
    }
}

#[test]
fn the_keys_are_those_of_the_keymap_and_an_action_with_none_is_in_the_palette() {
    let mut rig = pressing(pressing(begun(160, 45), IN_THE_HUB), "k");
    assert!(rig.says("Press ctrl+b % for a shell"));
    let own = "[everywhere]\nf5 = 'split-right'\n[after-prefix]\nz = 'none'";
    rig.state.options.keymap = rig.state.options.keymap.with(own).unwrap();
    rig.press("k");
    assert!(rig.says("Press f5 for a shell") && rig.says("“zoom” in"), "{}", rig.text());
}

#[test]
fn a_filter_changes_no_total() {
    let total = missions().len();
    for way in [IN_A_PANE, IN_THE_HUB] {
        let mut rig = pressing(pressing(begun(80, 24), way), "/split");
        assert!(rig.says(&format!("4 of {total} unlocked")) && rig.says("PANES 2/4"));
        assert!(!rig.says("Needle"));
        rig.press("zz");
        assert!(rig.says("No mission has those words"));
        rig.press("\x1b");
        assert!(rig.says("Needle"));
    }
}

#[test]
fn next_passes_over_the_unlocked_and_a_double_click_takes_the_first_step() {
    let mut rig = pressing(pressing(begun(160, 45), IN_THE_HUB), "nn");
    assert!(rig.says("⌂ A room of its own"));
    rig.click("✓ First split");
    assert!(rig.says("Unlocked on") && rig.requests::<Spawn>().is_empty());
    rig.click("✓ First split");
    assert_eq!((rig.requests::<Spawn>().len(), rig.state.dialogs.len()), (1, 0));
}

#[test]
fn one_toast_tells_of_a_burst_covers_no_hint_and_leaves_no_timer() {
    let quiet = begun(80, 24);
    let (before, due) = (quiet.text(), quiet.state.next_due());
    let mut rig = unlocking(unlocking(quiet, "drained"), "lanes");
    assert!(rig.says("✓ 2 missions unlocked") && rig.effects.is_empty());
    assert!(rig.text().lines().skip(1).eq(before.lines().skip(1)));
    rig.wait(5000);
    assert_eq!((rig.text(), rig.state.next_due()), (before, due));
    assert_eq!(rig.requests::<ListMissions>().len(), 0);
}

#[test]
fn mere_progress_has_no_toast_and_nor_has_an_unlock_once_the_setting_is_off() {
    let mut rig = pressing(begun(80, 24), IN_A_PANE);
    let item = Mission { progress: 1, ..missions().swap_remove(1) };
    rig.push(Pushed::MissionAdvanced { item });
    assert!(rig.says("1 of 3 so far") && !rig.says("Mission:"));
    let (key, value) = ("tui.mission_toasts".into(), false.into());
    let items = vec![SettingRow { key, value, ..fixtures::settings().remove(0) }];
    rig.push(Pushed::SettingsChanged { items });
    let rig = unlocking(rig, "needle");
    assert!(rig.says("✓ Needle") && !rig.says("Mission:"));
}

#[test]
fn a_daemon_that_cannot_list_them_says_why() {
    assert!(pressing(busy_day(80, 24), IN_THE_HUB).says("too old to have missions"));
    let mut rig = begun(80, 24);
    rig.on(|_: ListMissions| Err(Error::bad_request("the file cannot be read")));
    assert!(pressing(rig, IN_THE_HUB).says("The file cannot be read."));
}
