//! The dial, the grants and the log.

use canopy_protocol::consent::{Grants, RevokeGrant, SetAutonomy};

use super::*;

fn capped_at_flow() -> Rig {
    let mut rig = four_items(80, 24);
    rig.on(|SetAutonomy { level }| Ok(Autonomy::new(level, Some(Level::Flow))));
    rig
}

#[test]
fn the_dial_is_turned_by_key_click_or_palette_and_says_what_came_of_it() {
    let mut rig = pressing(capped_at_flow(), "\x02:autonomy trusted\r");
    rig.find("You chose trusted; your organisation caps it at flow.");
    rig.press("\x02Ak\r");
    rig.find("The dial is at flow.");
    rig.click("Every write waits");
    let levels = rig.requests::<SetAutonomy>().into_iter().map(|set| set.level);
    assert!(levels.eq([Level::Trusted, Level::Flow, Level::Ask]));
}

#[test]
fn the_dial_is_read_whenever_the_view_comes_on_screen_and_never_by_the_clock() {
    let mut rig = pressing(inbox(80, 24), "\x02l");
    rig.on(|_: GetAutonomy| Ok(Autonomy::new(Level::Trusted, Some(Level::Flow))));
    rig.press("\x02l");
    rig.find("flow, capped from trusted");
    rig.sent.clear();
    rig.wait(600_000);
    assert_eq!(rig.sent, []);
    rig.push(Pushed::AutonomyChanged(Autonomy::new(Level::Ask, None)));
    rig.find("autonomy ask ");
}

#[test]
fn a_grant_is_revoked_after_a_confirmation() {
    let mut rig = pressing(four_items(80, 24), "\x02Ax");
    rig.find("Select a grant first.");
    rig.press("jxy");
    assert_eq!(rig.requests::<RevokeGrant>(), [RevokeGrant { capability: "spec_update".into() }]);
    rig.on(|_: ListGrants| Ok(Grants::default()));
    rig.push(Pushed::GrantsChanged);
    rig.find("None. Answering");
}

#[test]
fn no_key_answers_an_item_from_the_dial_or_the_log() {
    for keys in ["\t", "\t\t"] {
        let rig = pressing(reading(inbox(80, 24), keys), "yn1");
        assert_eq!(rig.requests::<AnswerItem>(), []);
    }
}
