//! A key answers the item that was read, and no other.

use canopy_protocol::Error;

use super::*;

fn answers(rig: &Rig) -> Vec<String> {
    let said = |it: AnswerItem| [Some(it.id), Some(it.answer), it.note].into_iter().flatten();
    rig.requests().into_iter().map(|it| Vec::from_iter(said(it)).join(" ")).collect()
}

#[test]
fn one_key_gives_each_answer_and_the_next_item_follows() {
    let mut rig = inbox(80, 24);
    for (key, id) in [("y", "a"), ("a", "b"), ("n", "c"), ("2", "d")] {
        rig.press(key);
        rig.find("Allowed and done.");
        clear(&mut rig, id);
        rig.wait(1000);
    }
    assert_eq!(answers(&rig), ["a allow", "b always", "c deny", "d deny"]);
    rig.find("Nothing waits for you");
}

#[test]
fn only_what_an_item_offers_is_sent() {
    let mut rig = pressing(inbox(80, 24), "a");
    rig.find("This is confirmed each time");
    rig.press("1t");
    let mut rig = reading(rig, "jjj");
    rig.press("ynN3");
    rig.find("That does not answer this item.");
    assert!(answers(&rig).is_empty() && rig.state.dialogs.is_empty());
}

#[test]
fn a_held_key_answers_once() {
    let mut rig = pressing(inbox(80, 24), "y");
    clear(&mut rig, "a");
    for pause in [660].into_iter().chain([30; 100]) {
        rig.wait(pause);
        rig.press("y");
    }
    assert_eq!(answers(&rig), ["a allow"]);
    rig.find("that came too soon");
    rig.wait(750);
    rig.press("y");
    assert_eq!(answers(&rig), ["a allow", "b allow"]);
}

#[test]
fn repeats_that_pile_up_behind_a_slow_frame_answer_nothing() {
    let mut rig = pressing(inbox(80, 24), "j");
    let press = || Event::Typed(crate::input::Parser::default().feed(b"y"));
    for _ in 0..3 {
        let effects = crate::update::update(&mut rig.state, press());
        assert_eq!(
            effects.iter().filter(|it| matches!(it, crate::update::Effect::Ask(..))).count(),
            0
        );
        rig.wait(2000);
    }
}

#[test]
fn keys_typed_ahead_or_for_another_pane_answer_nothing() {
    let mut rig = pressing(four_items(160, 45), "\x02iyjyNno\r");
    assert!(answers(&rig).is_empty());
    // The shell beside the inbox ends while someone is typing to it.
    rig = reading(inbox(160, 45), "\x02%");
    let pane = rig.state.focus;
    rig.layout.apply(canopy_protocol::layout::Edit::Close { pane }).unwrap();
    rig.push(Pushed::LayoutChanged { layout: rig.layout.clone() });
    assert_eq!(rig.state.focused_view(), &View::Inbox);
    for key in "yes, why run any".chars() {
        rig.press(&key.to_string());
        rig.wait(200);
    }
    assert!(answers(&rig).is_empty());
}

#[test]
fn an_item_that_is_answered_elsewhere_has_no_successor_until_one_is_chosen() {
    let mut rig = inbox(80, 24);
    clear(&mut rig, "a");
    rig.push(Pushed::InboxItem { item: Item { id: "e".into(), ..command() } });
    rig.wait(60_000);
    rig.press("y");
    assert!(answers(&rig).is_empty() && rig.says("Answered elsewhere"));
    assert_eq!(answers(&pressing(reading(rig, "j"), "y")), ["b allow"]);
}

#[test]
fn an_item_that_comes_or_goes_beside_the_selected_one_changes_nothing() {
    let mut rig = reading(inbox(80, 24), "j");
    clear(&mut rig, "a");
    rig.push(Pushed::InboxItem { item: Item { id: "e".into(), asked_at: after(-999), ..edit() } });
    assert_eq!(answers(&pressing(rig, "y")), ["b allow"]);
}

#[test]
fn an_item_that_changes_must_be_read_again() {
    let mut rig = inbox(80, 24);
    rig.push(Pushed::InboxItem { item: Item { title: "type another thing".into(), ..command() } });
    rig.press("y");
    assert!(answers(&rig).is_empty());

    let again =
        Item { id: "e".into(), title: "type it anew".into(), asked_at: after(0), ..command() };
    serve(&mut rig, vec![spec(), again]);
    rig.on(|_: AnswerItem| {
        Ok(Answered { asked_again: Some("e".into()), ..Answered::new(Outcome::Changed, "") })
    });
    rig.wait(1000);
    rig.press("y");
    rig.press("y");
    assert!(rig.says("Nothing was run") && rig.state.inbox.selected().unwrap().id == "e");
    assert_eq!(answers(&rig), ["a allow"]);
}

#[test]
fn an_item_that_changes_under_the_palette_or_has_no_room_is_not_answered() {
    let mut rig = pressing(inbox(80, 24), "\x02:allow");
    rig.push(Pushed::InboxItem { item: Item { title: "type another thing".into(), ..command() } });
    rig.wait(1000);
    rig.press("\r");
    rig.resize(80, 6);
    rig.wait(1000);
    rig.press("y");
    assert!(answers(&rig).is_empty() && rig.says("not on screen"));
    rig.resize(80, 24);
    rig.wait(1000);
    assert_eq!(answers(&pressing(rig, "\x02:allow\r")), ["a allow"]);
}

#[test]
fn typed_words_go_to_the_item_that_they_were_begun_for_and_outlast_a_refusal() {
    let mut rig = pressing(inbox(80, 24), "Nnot now");
    clear(&mut rig, "a");
    rig.on(|_: AnswerItem| Err(Error::busy("item `a` is no longer open")));
    rig.press("\r");
    assert!(rig.says("no longer open") && rig.says("not now"));
    assert_eq!(answers(&rig), ["a deny not now"]);

    let mut rig = pressing(reading(inbox(80, 24), "jjj"), "tin memory\r");
    clear(&mut rig, "d");
    rig.press("\r");
    assert_eq!(answers(&rig), ["d in memory"]);
    assert_eq!(rig.state.focused_view(), &View::Inbox);
}

#[test]
fn a_failure_stays_in_view_while_keys_go_on() {
    let mut rig = inbox(80, 24);
    rig.on(|_: AnswerItem| Ok(Answered::new(Outcome::Failed, "Allowed, but s4 has ended.")));
    rig.press("yyy");
    rig.find("Allowed, but s4 has ended.");
}

#[test]
fn paging_shows_every_line_with_the_answers_in_view() {
    let (mut rig, mut seen) = (reading(inbox(80, 24), "j"), String::new());
    while rig.says("more line") {
        rig.find("y allow once");
        seen += &rig.text();
        rig.press(" ");
    }
    seen += &rig.text();
    assert!((1..=60).all(|step| seen.contains(&format!("step {step} "))), "{seen}");
    assert_eq!(rig.state.inbox.selected().unwrap().id, "b");
}

#[test]
fn the_mouse_selects_and_answers_even_from_another_pane() {
    let rig = holding(Rig::shell(160, 45), vec![command(), question()]);
    let mut rig = reading(pressing(rig, "\x02i"), "\x02%");
    rig.click("y allow once");
    rig.click("Which store should hold the counters?");
    rig.wait(1000);
    rig.click("1 Redis");
    assert_eq!(answers(&rig), ["a allow", "d Redis"]);
}

#[test]
fn enter_leads_to_the_asker() {
    let rig = pressing(inbox(80, 24), "jj\r");
    assert_eq!(rig.state.focused_view(), &View::Terminal("fix-login".into()));
}

#[test]
fn a_key_that_waits_out_an_outage_answers_nothing_and_the_list_is_read_again() {
    let mut rig = inbox(80, 24);
    rig.drop_link();
    rig.press("y");
    serve(&mut rig, vec![command(), question()]);
    rig.handle(Event::Connected);
    assert!(answers(&rig).is_empty() && rig.says("2 waiting"));
    serve(&mut rig, vec![command()]);
    rig.push(Pushed::Error(Error::busy("some events were missed")));
    rig.find("1 waiting");
}

#[test]
fn a_hint_of_one_word_is_no_choice() {
    let stuck = Item::new("s".into(), ItemKind::BlockedGraph, "it is blocked", "graph g", after(0));
    let rig = holding(Rig::shell(80, 24), vec![Item { takes_text: true, ..stuck }]);
    assert_eq!(answers(&pressing(reading(rig, "\x02i"), "tskip\r")), ["s retry skip"]);
}
