//! What every form does, seen in the one for a new spec.

use canopy_protocol::Error;
use canopy_protocol::backlog::CreateSpec;
use canopy_protocol::documents::NewGraph;
use canopy_protocol::run::RunBacklog;

use super::backlog::night;
use super::rig::Rig;
use super::views::pressing;
use crate::update::{Edited, Event, MAX_TEXT_BYTES};

fn edited(rig: &mut Rig, text: Option<&str>, failure: Option<&str>) {
    let (text, failure) = (text.map(Into::into), failure.map(Into::into));
    rig.handle(Event::Edited(Edited { text, failure }));
}

#[test]
fn what_an_editor_saved_before_it_failed_waits_in_the_form() {
    let mut rig = pressing(night(80, 24), "N");
    edited(&mut rig, Some("# Log in\n\nWith a passkey"), Some("The editor failed."));
    rig.find("The editor failed.");
    rig.find("With a passkey");
    assert_eq!(rig.requests::<CreateSpec>(), []);
    rig.press("\x13");
    assert_eq!(rig.requests::<CreateSpec>()[0].description, "With a passkey");
}

#[test]
fn a_text_that_comes_back_unchanged_does_nothing_and_one_with_no_title_is_kept() {
    let mut rig = pressing(night(80, 24), "N");
    edited(&mut rig, Some("# \n\n"), None);
    rig.find("nothing was done");
    rig.press("N");
    edited(&mut rig, Some("# \n\nOnly a body"), None);
    rig.find("a title on its first line");
    rig.find("Only a body");
    assert_eq!(rig.requests::<CreateSpec>(), []);
}

#[test]
fn written_text_outlasts_one_escape_a_huge_paste_and_the_daemon() {
    let mut rig = pressing(night(80, 24), "nLog in\rWith a passkey\x1b");
    rig.find("Press esc again");
    rig.press(&format!("!\x1b[200~{}\x1b[201~", "x".repeat(MAX_TEXT_BYTES)));
    rig.find("holds 1 MiB");
    rig.handle(Event::Disconnected);
    rig.press("\x13");
    rig.wait(2000);
    rig.find("The daemon is away");
    rig.handle(Event::Connected);
    rig.press("\x13");
    assert_eq!(rig.requests::<CreateSpec>()[0].description, "With a passkey!");
}

#[test]
fn a_backlog_takes_its_place_template_lanes_and_budget() {
    let rig = pressing(Rig::first_run(80, 24), "rtasks\t\t\t\t\t \t \t2\t$5\t2M\t7am\r");
    let RunBacklog { in_place, lanes, budget, template, .. } = rig.requests().pop().unwrap();
    assert_eq!(
        (in_place, lanes, template),
        (true, Some(2), Some(rig.state.templates[1].name.clone()))
    );
    let figures = [budget.max_cost, budget.max_tokens, budget.until].map(Option::unwrap);
    assert_eq!(figures, ["$5", "2M", "7am"]);
}

#[test]
fn a_title_alone_is_its_own_text() {
    let rig = pressing(night(80, 24), "nLog in\r\x13");
    assert_eq!(rig.requests::<CreateSpec>()[0].description, "Log in");
}

#[test]
fn what_a_field_takes_fits_in_it() {
    pressing(night(80, 24), "i").find("or issues as JSON");
}

#[test]
fn a_refusal_names_the_field_and_not_the_flag() {
    let mut rig = night(120, 36);
    let refusal = "name one with --check, or pass `--check true` to rely on the review";
    rig.on(move |_: NewGraph| Err(Error::bad_request(refusal)));
    pressing(pressing(rig, "\x02G"), "\r").find("name one in the Check field, or type `true`");
}
