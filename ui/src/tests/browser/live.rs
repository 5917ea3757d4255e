//! Watching a tab, taking it over and using its page.

use super::*;
use crate::update::{Effect, Event};

fn watches(rig: &Rig) -> Vec<String> {
    let sent = rig.sent.iter().filter(|request| request.name.starts_with("browser_"));
    let sent =
        sent.filter_map(|it| Some((it.name.strip_suffix("watch")?, it.fields["tab"].as_str()?)));
    sent.map(|(name, tab)| format!("{}{tab}", if name.ends_with("un") { '-' } else { '+' }))
        .collect()
}

fn typed(rig: &Rig) -> Vec<String> {
    let word = |it: SendInput| it.text.or(it.key.map(|key| format!("<{key}>")));
    rig.requests::<SendInput>().into_iter().filter_map(word).collect()
}

#[test]
fn open_tabs_are_marked_and_the_mark_leads_to_them() {
    let mut rig = idle(80, 24);
    change(&mut rig, lane(Control::Agent));
    assert!(rig.says("A browser tab has opened for checkout. ctrl+b V shows it."));
    assert_eq!(watches(&rig), [""; 0]);
    rig.click("● browser");
    assert!(rig.says("Waiting for the page"), "{}", rig.text());
    change(&mut rig, Lane::default());
    assert!(!rig.says("● browser") && rig.says("No agent is using a browser"));
}

#[test]
fn only_the_tab_on_screen_is_watched_and_again_after_an_outage() {
    let mut rig = pressing(watching(80, 24), "k");
    rig.push(frame("t3", 0));
    assert!(!rig.text().contains('▀'));
    rig.press("\x021");
    assert!(rig.state.browser.film.still.is_none() && rig.state.browser.log.steps.is_empty());
    rig.press(OPEN);
    rig.drop_link();
    rig.handle(Event::Connected);
    rig.press("r");
    assert_eq!(watches(&rig), ["+t3", "-t3", "+t1", "-t1", "+t1", "+t1", "-t1"]);
}

#[test]
fn a_newer_frame_replaces_one_that_waits() {
    let mut rig = watching(80, 24);
    (rig.holds_pictures, rig.effects) = (true, Vec::new());
    [50, 100, 150].into_iter().for_each(|shade| rig.push(frame("t3", shade)));
    assert!(!rig.drew);
    let [Effect::Develop(order)] = &rig.effects[..] else { panic!("not one order") };
    let picture = order.develop().unwrap();
    rig.holds_pictures = false;
    rig.handle(Event::Developed(Ok(picture)));
    assert_eq!(shade(&rig), 150);
}

#[test]
fn a_frame_that_cannot_be_read_is_said_and_the_next_one_shows() {
    let mut rig = watching(80, 24);
    rig.push(Pushed::BrowserFrame(Frame { tab: "t3".into(), ..Frame::default() }));
    assert!(rig.says("No picture:"), "{}", rig.text());
    rig.push(frame("t3", 100));
    assert_eq!(shade(&rig), 100);
}

#[test]
fn the_agents_page_takes_no_input() {
    let mut rig = pressing(watching(80, 24), "\r");
    assert!(rig.says("take it over first"));
    let [corner, _] = corners(&rig);
    rig.press(&[mouse(0, corner), mouse(65, corner), "\x1b[200~text\x1b[201~".into()].concat());
    assert_eq!(rig.requests::<SendInput>(), []);
}

#[test]
fn keys_reach_the_page_in_order_until_it_is_left() {
    let keys = "t\rs \x01\x1b[Z\x1b[D\x1b[27u\x1b[200~a\x1b\r\nb\x1b[201~\r";
    let rig = pressing(watching(80, 24), &format!("{keys}{LEAVE_PAGE}T"));
    let expected =
        ["<s>", "< >", "<Control+a>", "<Shift+Tab>", "<ArrowLeft>", "<Escape>", "a\nb", "<Enter>"];
    assert_eq!(typed(&rig), expected);
    let controls = rig.requests::<SetControl>().into_iter().map(|it| it.control);
    assert_eq!(Vec::from_iter(controls), [Control::TakenOver, Control::Agent]);
    assert_eq!(rig.sent.last().unwrap().name, "browser_control");
}

#[test]
fn letters_that_outrun_the_page_are_gathered() {
    let rig = pressing(watching(80, 24), &format!("t\r{}", "a".repeat(500)));
    assert_eq!(typed(&rig), [vec!["<a>".to_owned(); 8], vec!["a".repeat(492)]].concat());
}

#[test]
fn a_click_and_the_wheel_land_where_the_picture_shows() {
    let mut rig = pressing(watching(80, 24), "t");
    let [first, last] = corners(&rig);
    rig.press(&mouse(0, first));
    assert!(rig.says("keys go to the page"));
    rig.press(&mouse(65, last));
    let sent = rig.requests::<SendInput>().into_iter().map(|it| (it.x, it.y, it.dy));
    let expected = [(Some(13.0), Some(27.0), None), (Some(1267.0), Some(773.0), Some(120.0))];
    assert_eq!(Vec::from_iter(sent), expected);
}

#[test]
fn input_that_follows_a_refused_one_is_not_sent() {
    let mut rig = pressing(watching(80, 24), "t\r");
    rig.on(|_: SendInput| Err(Error::bad_request("the browser has gone")));
    rig.press("ab\r");
    assert!(rig.says("the browser has gone"));
    assert_eq!(typed(&rig), ["<a>"]);
}

#[test]
fn words_for_a_page_that_was_handed_back_elsewhere_do_not_run_as_keys() {
    let mut rig = pressing(watching(80, 24), "t\r");
    change(&mut rig, lane(Control::Agent));
    rig.sent.clear();
    rig.press("sxy");
    assert!(rig.says("takes no more keys") && rig.requests::<SetControl>().is_empty());
    rig.wait(1500);
    rig.press("s");
    assert_eq!(rig.requests::<SetControl>()[0].control, Control::Stopped);
}

#[test]
fn closing_asks_first_and_a_new_step_joins_the_log() {
    let mut rig = watching(80, 24);
    let step = Step { n: 6, action: "taken_over".into(), ..steps().remove(3) }.into();
    rig.push(Pushed::BrowserStep { id: "r-checkout".into(), session: "checkout".into(), step });
    assert!(rig.says("t1 taken over"));
    rig.press("x");
    assert_eq!(rig.requests::<CloseTab>(), []);
    rig.press("y");
    assert_eq!(rig.requests::<CloseTab>()[0].tab, "t3");
}
