//! Agents' status, notifications and the composer.

use canopy_protocol::agent::{CancelPrompts, ContinueAfterLimit, Prompt, Resume, Watching};
use canopy_protocol::layout::View;
use canopy_protocol::session::{Attach, Limit, Session, SessionStatus};
use canopy_protocol::{Error, Event as Pushed};

use super::fixtures::{self, busy_day, change, crowd};
use super::rig::Rig;
use crate::state::sidebar::Entry;
use crate::update::{Effect, Event, Purpose};

const SEND: &str = "\x13";

fn terminal(id: &str) -> View {
    View::Terminal(id.into())
}

/// Writing to `fix-login` and `add-search`.
pub fn composing(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    rig.press("\x02m \x1b[C \rRebase on main.\rThen run the tests.");
    rig
}

pub fn answer(rig: &mut Rig, number: u64, refusal: Option<&str>) {
    let reply = refusal.map_or(Ok(Default::default()), |cause| Err(Error::busy(cause)));
    rig.handle(Event::Replied(Purpose::Prompt(number), reply));
}

fn prompted(rig: &Rig) -> Vec<String> {
    rig.requests::<Prompt>().into_iter().map(|prompt| prompt.id).collect()
}

#[test]
fn what_needs_you_is_ordered_counted_and_gone_to() {
    let mut rig = fixtures::needy_day(160, 45);
    let order = ["fix-login", "1 模块组织", "add-search"].map(terminal);
    assert_eq!(rig.state.needing_attention(), order.clone().map(Entry::View));
    assert!(rig.text().lines().next().unwrap().contains("3 need you"));
    for view in order {
        rig.press("\x02 ");
        assert_eq!(rig.state.focused_view(), &view);
    }
    assert!(rig.text().contains("3 add-search ✓"));
    change(&mut rig, "add-search", |session| session.unseen = false);
    assert!(rig.text().contains("2 need you") && !rig.text().contains("3 add-search ✓"));
}

#[test]
fn the_daemon_is_told_what_is_seen_only_when_that_changes() {
    let mut rig = Rig::shell(80, 24);
    for keys in ["ls", "\x02%", "\x1b[O", "\x1b[I", "\x02b", "\x02c"] {
        rig.press(keys);
    }
    rig.handle(Event::Disconnected);
    rig.handle(Event::Connected);
    let told: Vec<_> = rig.requests::<Watching>().iter().map(|told| told.ids.join(" ")).collect();
    assert_eq!(told, ["s1 s2", "", "s1 s2", "s3", "s3"]);
}

#[test]
fn attention_raises_one_notification_unless_they_are_off() {
    let mut rig = fixtures::needy_day(80, 24);
    let attention = Pushed::Attention { item: rig.sessions[0].clone() };
    rig.push(attention.clone());
    rig.settings[5].value = false.into();
    rig.push(Pushed::SettingsChanged { items: rig.settings.clone() });
    rig.push(attention);
    assert_eq!(rig.effects, [Effect::Notify("fix-login needs you: Run cargo test login?".into())]);
}

#[test]
fn a_change_out_of_sight_costs_no_draw() {
    let mut rig = crowd(160, 45);
    change(&mut rig, "job-150", |session| session.status = SessionStatus::Working);
    assert!(!rig.drew);
    change(&mut rig, "job-3", |session| session.title = Some("spinning".into()));
    assert!(!rig.drew);
    change(&mut rig, "job-3", |session| session.status = SessionStatus::Working);
    assert!(rig.text().contains("● job-3 "));
    change(&mut rig, "job-150", |session| session.status = SessionStatus::Blocked);
    assert!(rig.text().contains("◆ job-150"));
}

#[test]
fn a_long_sidebar_scrolls_under_what_needs_you_and_can_be_filtered() {
    let mut rig = crowd(160, 45);
    rig.press(&"\x1b[<65;5;20M".repeat(30));
    assert!(rig.text().contains("job-100") && rig.text().contains("NEEDS YOU"), "{}", rig.text());
    rig.press("\x02s/JOB-17");
    assert_eq!(rig.state.sidebar_entries().len(), 11);
    rig.press("\x1b[B\r");
    assert_eq!(rig.state.focused_view(), &terminal("job-170"));
    assert!(rig.text().contains("▎○ job-170") && rig.state.dialogs.is_empty());
}

#[test]
fn the_selection_stays_on_its_session_when_the_list_moves() {
    let mut rig = busy_day(160, 45);
    rig.press("\x02s");
    change(&mut rig, "add-search", |session| session.status = SessionStatus::Blocked);
    assert_eq!(rig.state.sidebar_selection(), Some(terminal("s4")));
}

#[test]
fn a_resumed_agent_is_attached_afresh() {
    let mut rig = busy_day(80, 24);
    rig.press("\x02\x1b[D");
    rig.push(Pushed::Exited { id: "fix-login".into(), code: 0 });
    rig.sent.clear();
    rig.press("r");
    assert_eq!(rig.requests::<Resume>(), [Resume { id: "fix-login".into() }]);
    let item = Session { exit_code: None, ..rig.sessions[0].clone() };
    rig.push(Pushed::SessionAdded { item });
    assert_eq!(rig.requests::<Attach>()[0].id, "fix-login");
}

#[test]
fn a_draft_outlives_escape_and_is_sent_once_to_each_agent() {
    let mut rig = composing(80, 24);
    rig.press("\x1b");
    rig.state.last_selection = Some("\nerror:\x1b\tboom\r\n".into());
    rig.press(&format!("\x02m\x16\tin 20m\r{SEND}"));
    let text = "Rebase on main.\nThen run the tests.\nerror:\tboom\n";
    let prompt =
        |id: &str| Prompt { id: id.into(), text: text.into(), at: Some(fixtures::after(1200)) };
    assert_eq!(rig.requests::<Prompt>(), ["fix-login", "add-search"].map(prompt));
    answer(&mut rig, 1, None);
    assert!(rig.text().contains("fix-login  queued for today at 22:20"));
}

#[test]
fn a_refused_prompt_comes_back_for_the_agents_that_did_not_get_it() {
    let mut rig = composing(80, 24);
    rig.press(SEND);
    answer(&mut rig, 1, None);
    answer(&mut rig, 2, Some("it has ended"));
    assert!(rig.text().contains("it has ended") && rig.text().contains("Then run the tests."));
    rig.press(SEND);
    assert_eq!(prompted(&rig), ["fix-login", "add-search", "add-search"]);
}

#[test]
fn a_refusal_leaves_a_newer_draft_alone_and_keeps_its_own_text() {
    let mut rig = composing(80, 24);
    rig.press(&format!("{SEND}Another."));
    rig.handle(Event::Disconnected);
    rig.handle(Event::Connected);
    assert_eq!(rig.state.composer.draft(), "Another.");
    rig.press(&format!("{SEND}\x12"));
    assert_eq!(rig.state.composer.draft(), "Rebase on main.\nThen run the tests.");
}

#[test]
fn a_bad_time_or_a_huge_paste_sends_nothing() {
    let mut rig = composing(80, 24);
    rig.press(&format!("\x1b[200~{}\x1b[201~", "x".repeat(300 << 10)));
    assert!(rig.text().contains("256 KiB at most"));
    rig.press("\t3\r");
    assert!(rig.text().contains("`3` is not a time") && prompted(&rig).is_empty());
}

#[test]
fn waiting_prompts_are_dropped_after_a_yes_and_their_text_returns() {
    let mut rig = composing(80, 24);
    rig.press("\t23:00\r");
    (1..=2).for_each(|number| answer(&mut rig, number, None));
    change(&mut rig, "add-search", |session| session.waiting_prompts = 1);
    rig.press("\x18y");
    assert_eq!(rig.requests::<CancelPrompts>(), [CancelPrompts { id: "add-search".into() }]);
    assert!(rig.text().contains("add-search  cancelled") && rig.text().contains("Rebase on main."));
}

#[test]
fn a_failure_that_has_been_seen_needs_nobody() {
    let mut rig = busy_day(160, 45);
    for unseen in [true, false] {
        change(&mut rig, "add-search", |it| {
            (it.status, it.unseen) = (SessionStatus::Failed, unseen)
        });
        assert_eq!(
            rig.state.needing_attention().contains(&Entry::View(terminal("add-search"))),
            unseen
        );
    }
}

#[test]
fn writing_before_an_agent_is_ticked_loses_nothing() {
    let mut rig = busy_day(80, 24);
    rig.press("\x02mhello all");
    assert_eq!(rig.state.composer.draft(), "hello all");
    assert!(rig.state.recipients().is_empty());
}

#[test]
fn a_limit_shows_its_reset_in_the_sidebar_and_the_frame_and_a_key_continues_then() {
    let mut rig = busy_day(160, 45);
    let id = rig.state.focused_session().unwrap().id.clone();
    rig.press("\x02C");
    assert!(rig.text().contains("shows no usage limit"));

    let resets_at = rig.state.now.checked_add(jiff::SignedDuration::from_hours(2)).ok();
    let time = resets_at.unwrap().strftime("%H:%M");
    change(&mut rig, &id, |it| it.limit = Some(Limit { resets_at, ..Limit::default() }));
    assert!(rig.text().matches(&format!("resets {time}")).count() >= 2, "{}", rig.text());
    assert!(rig.text().contains(&format!(" at {time}  ctrl+b C")), "{}", rig.text());
    rig.press("\x02C");
    let asked = ContinueAfterLimit { id: id.clone(), text: None, at: None };
    assert_eq!(rig.requests::<ContinueAfterLimit>(), [asked]);
    change(&mut rig, &id, |it| (it.continues_at, it.waiting_prompts) = (resets_at, 1));
    assert!(
        rig.text().contains(&format!("goes on {time}")) && !rig.text().contains("waiting prompt")
    );
}

#[test]
fn drafts_are_left_for_the_next_run_with_a_refused_prompt_and_those_of_other_hosts() {
    let mut rig = composing(80, 24);
    rig.press(&format!("{SEND}And another"));
    answer(&mut rig, 1, Some("it has ended"));
    let mut drafts = crate::Drafts::from([("far/composer".into(), "Elsewhere".into())]);
    rig.state.leave_drafts(&mut drafts);
    assert_eq!(drafts["far/composer"], "Elsewhere");

    let mut next = busy_day(80, 24);
    next.state.resume_drafts(&drafts);
    next.press("\x02m!");
    assert_eq!(next.state.composer.draft(), "And another\n\nRebase on main.\nThen run the tests.!");
}

#[test]
fn a_chord_with_super_types_nothing_and_one_with_y_confirms_nothing() {
    let mut rig = busy_day(80, 24);
    rig.press("\x02ma\x1b[99;9ub\x03\x02x\x1by");
    assert_eq!(rig.state.composer.draft(), "ab");
    assert!(rig.says("y end"), "{}", rig.text());
}

#[test]
fn only_a_session_is_offered_an_agent_that_cannot_run_headless() {
    let mut rig = Rig::shell(80, 24);
    rig.on(|_: canopy_protocol::session::GetCatalog| {
        let mut catalog = fixtures::catalog();
        catalog.clis[1].interactive_only = true;
        Ok(catalog)
    });
    for (keys, is_offered) in [("\x02a", true), ("\x14", false), ("\x03\x02r", false)] {
        rig.press(keys);
        assert_eq!((rig.says("claude"), rig.says("codex")), (true, is_offered), "{}", rig.text());
    }
}

fn with_no_agent_installed() -> Rig {
    let mut rig = Rig::new(fixtures::options(), 80, 24);
    rig.on(|_: canopy_protocol::session::GetCatalog| {
        Ok(canopy_protocol::session::Catalog { clis: Vec::new(), ..fixtures::catalog() })
    });
    rig.handle(crate::update::Event::Connected);
    rig
}

#[test]
fn with_no_agent_installed_enter_on_the_start_screen_is_the_demo() {
    let mut rig = with_no_agent_installed();
    rig.press("\r");
    assert_eq!(rig.requests::<canopy_protocol::run::RunDemo>().len(), 1);
}

#[test]
fn with_no_agent_installed_the_forms_that_need_one_say_so() {
    for (key, said) in [("a", "was found; install"), ("r", "can work unattended")] {
        let mut rig = with_no_agent_installed();
        rig.press(key);
        assert!(rig.says(said), "{}", rig.text());
    }
}
