//! The palette and the hub.

use canopy_protocol::agent::Resume;
use canopy_protocol::backlog::Scope;
use canopy_protocol::layout::View;
use canopy_protocol::session::{Kill, Spawn};
use canopy_protocol::settings::{ResetSetting, SetSetting};
use canopy_protocol::{Error, Event as Pushed};

use super::fixtures::{self, busy_day};
use super::rig::Rig;
use crate::update::{Effect, Event};

const F1: &str = "\x1bOP";
const DOWN: &str = "\x1b[B";

fn line_with(rig: &Rig, wanted: &str) -> String {
    rig.text().lines().nth(rig.find(wanted).1.into()).unwrap().to_owned()
}

fn written(rig: &Rig) -> Vec<String> {
    rig.requests::<SetSetting>().iter().map(|set| format!("{}={}", set.key, set.value)).collect()
}

#[test]
fn the_palette_runs_an_action_and_shows_its_key() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02:splbel");
    assert!(line_with(&rig, "split below").contains("ctrl+b \""));
    rig.press("\r");
    assert_eq!((rig.requests::<Spawn>().len(), rig.state.placements().len()), (1, 2));
}

#[test]
fn the_palette_says_why_an_action_cannot_run_and_stays_open() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02:next tab\r");
    assert!(line_with(&rig, "There is no other tab.").contains("ctrl+b n"));
    assert!(rig.text().contains("Palette"));
}

#[test]
fn the_palette_finds_sessions_graphs_specs_and_conversations() {
    for (query, view) in [
        ("adsrch", View::Terminal("add-search".into())),
        ("gemini", View::Terminal("1 模块组织".into())),
        ("NIGHTLY", View::Graph("g".into())),
        ("webhooks", View::Backlog(Scope::Graph("g".into()))),
    ] {
        let mut rig = busy_day(160, 45);
        rig.press("\x02:");
        rig.press(&format!("{query}\r"));
        assert_eq!(rig.state.focused_view(), &view, "{query}");
    }
    let mut rig = busy_day(160, 45);
    rig.press("\x02:tidy");
    rig.click("tidy-docs");
    assert_eq!(rig.requests::<Resume>(), [Resume { id: "old".into() }]);
}

#[test]
fn a_refused_value_stays_in_its_box_with_the_cause() {
    let mut rig = Rig::first_run(80, 24);
    rig.refusal = Some(Error::bad_request("700 is too many"));
    rig.press(&format!("{F1}/scroll\r\r700\r"));
    assert!(rig.text().contains("700 is too many") && line_with(&rig, "tui.scr").contains("700"));
    rig.press("\x7f\x7f\r");
    assert_eq!(written(&rig), ["tui.scroll_step=700", "tui.scroll_step=7"]);
    assert!(rig.state.options.scroll_step == 7 && !rig.text().contains("too many"));
    rig.press("r");
    assert_eq!((rig.requests::<ResetSetting>().len(), rig.state.options.scroll_step), (1, 3));
}

#[test]
fn switches_themes_and_keymaps_are_chosen_and_apply_at_once() {
    let mut rig = Rig::first_run(80, 24);
    rig.press(F1);
    rig.click("contrast");
    rig.press(&format!("{DOWN}\r{DOWN}\r"));
    assert_eq!(written(&rig), ["tui.theme=contrast", "tui.keymap=alt", "tui.mouse=false"]);
    assert_eq!(rig.effects, [Effect::TakeMouse(false)]);
    rig.press("2/detach");
    assert!(rig.text().contains("alt+q") && !rig.text().contains("ctrl+b"), "{}", rig.text());
}

#[test]
fn the_automatic_theme_follows_the_background() {
    let mut rig = Rig::first_run(80, 24);
    rig.settings[1].value = "auto".into();
    for (background, theme) in [([250, 245, 230], "light"), ([20, 20, 60], "default")] {
        rig.state.host_background = Some(background);
        rig.push(Pushed::SettingsChanged { items: rig.settings.clone() });
        assert_eq!(rig.state.settings.loaded.theme, theme);
    }
}

#[test]
fn a_fault_in_a_keymap_is_told_until_it_is_mended() {
    let mut rig = Rig::first_run(80, 24);
    let mut broken = fixtures::appearance(&rig.state.options.names);
    broken.keymap = Err("line 2: no".into());
    rig.handle(Event::AppearanceRead(broken.into()));
    assert!(rig.text().contains("line 2: no") && rig.state.options.keymap.prefix.is_some());
    rig.push(Pushed::AppearanceChanged);
    assert!(!rig.text().contains("line 2"));
}

#[test]
fn confirmations_and_choices_can_be_clicked() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02x");
    rig.click("n cancel");
    assert!(rig.state.dialogs.is_empty() && rig.requests::<Kill>().is_empty());
    rig.press("\x02x");
    rig.click("y end");
    assert_eq!(rig.requests::<Kill>().len(), 1);
    rig.press("\x02a");
    rig.click("yes");
    rig.click("enter start");
    assert!(rig.requests::<Spawn>()[0].worktree);
}
