//! Items among what needs the person.

use super::*;
use crate::state::sidebar::Entry;
use crate::tests::fixtures::{self, hello, watching};
use crate::tests::hosts::{BUILD, three_hosts};
use crate::update::Effect;

fn standing(id: &str, kind: ItemKind, view: View) -> Item {
    Item { view: Some(view), ..Item::new(id.into(), kind, "it waits", "someone", after(0)) }
}

#[test]
fn a_session_or_graph_with_an_item_counts_once() {
    let (session, graph) = (View::Terminal("fix-login".into()), View::Graph("g".into()));
    let pane = standing("p", ItemKind::Pane, session.clone());
    let needs = |rig, items| holding(rig, items).state.needing_attention();
    assert_eq!(needs(busy_day(80, 24), vec![pane.clone()]), [Entry::View(session)]);
    assert_eq!(needs(busy_day(80, 24), vec![edit(), pane]), [Entry::Item("c".into())]);

    let blocked = || watching(fixtures::blocked(), 80, 24);
    let stop = standing("s", ItemKind::BlockedGraph, graph.clone());
    let limit = standing("l", ItemKind::Limit, View::Roster);
    assert_eq!(needs(blocked(), vec![stop.clone()]), [Entry::View(graph)]);
    assert_eq!(needs(blocked(), vec![limit.clone()]), [Entry::Item("l".into())]);
    assert_eq!(needs(blocked(), vec![stop, limit, question()]).len(), 3);
}

#[test]
fn a_background_agent_that_has_failed_is_not_called_blocked() {
    let rig =
        holding(Rig::shell(160, 45), vec![standing("f", ItemKind::FailedGraph, View::Background)]);
    assert!(rig.says("✗ someone failed") && !rig.says("blocked"), "{}", rig.text());
}

#[test]
fn an_agent_that_needs_a_login_is_called_unavailable_as_in_the_roster() {
    let mut rig = holding(Rig::shell(160, 45), vec![standing("l", ItemKind::Limit, View::Roster)]);
    rig.press("\x02i");
    assert!(rig.says("someone · unavailable") && !rig.says("limit"), "{}", rig.text());
}

#[test]
fn the_next_key_the_count_and_the_sidebar_reach_the_items() {
    let mut rig = four_items(160, 45);
    for id in ["a", "b", "c", "d", "a"] {
        rig.press("\x02 ");
        assert_eq!(rig.state.focused_view(), &View::Inbox);
        assert_eq!(rig.state.inbox.selected().unwrap().id, id);
    }
    for (text, id) in [("4 need you", "a"), ("INBOX", "a"), ("Edit src/login.rs", "c")] {
        let mut rig = four_items(160, 45);
        rig.click(text);
        assert_eq!(rig.state.focused_view(), &View::Inbox);
        assert_eq!(rig.state.inbox.selected().unwrap().id, id);
    }
}

#[test]
fn another_hosts_item_is_counted_reached_and_answered_there() {
    let mut rig = three_hosts(160, 45);
    serve(rig.daemon(BUILD), vec![question()]);
    let hello = canopy_protocol::daemon::Hello { features: vec!["inbox".into()], ..hello() };
    rig.handle_for(BUILD, Event::Pushed(Pushed::Hello(hello)));
    rig.handle_for(BUILD, Event::Connected);
    rig.find("3 need you");
    rig.click("Which store");
    rig.wait(1000);
    rig.press("1");
    assert_eq!(rig.daemon(BUILD).requests::<AnswerItem>()[0].answer, "Redis");
    assert_eq!(rig.requests::<ListInbox>(), []);
}

#[test]
fn a_new_item_notifies_and_takes_no_focus_unless_the_inbox_is_in_view() {
    let mut rig = holding(busy_day(80, 24), vec![]);
    let focus = rig.state.focus;
    for event in [Pushed::InboxItem { item: edit() }, Pushed::InboxAttention { item: edit() }] {
        rig.push(event);
    }
    let told = [Effect::Notify("session fix-login needs you: Edit src/login.rs".into())];
    assert!(rig.effects == told && rig.state.focus == focus);
    rig.press("\x02i");
    rig.push(Pushed::InboxAttention { item: edit() });
    assert_eq!(rig.effects, told);
}

#[test]
fn announced_writes_share_one_line_that_typing_leaves_and_time_ends() {
    let mut rig = holding(Rig::shell(80, 24), vec![]);
    for name in ["one", "two\x1b[2J"] {
        rig.push(Pushed::Announced { entry: entry("announced", name, 0) });
    }
    rig.press("ls");
    assert!(rig.says("add-search: two[2J and 1 more") && rig.says("ctrl+b then"));
    assert!(!rig.inputs("s1").is_empty() && !rig.state.measures.covered);
    rig.wait(5000);
    assert!(!rig.says("add-search") && rig.state.measures.stale_at.is_none());
}

#[test]
fn a_daemon_without_an_inbox_is_asked_for_none() {
    let rig = pressing(reading(busy_day(80, 24), ""), "\x02i");
    assert_eq!(rig.requests::<canopy_protocol::notify::Typing>(), []);
    rig.find("too old to have an inbox");
    assert_eq!(rig.requests::<ListInbox>(), []);
}
