//! GitHub's device flow from the command line and the tab, with a real relay.

use super::commands::remote;
use super::tab;
use crate::support::{Relay, Scheme, Terminal, World};

fn adopted() -> (Relay, World) {
    let (relay, mut world) = (Relay::start(&[]), World::new());
    relay.adopt(&mut world);
    (relay, world)
}

fn code_on(terminal: &mut Terminal) -> String {
    let whole = regex::Regex::new(r"/login/device and enter (\w{4}-\w{4})").unwrap();
    whole.captures(&terminal.wait("a code", |text| whole.is_match(text))).unwrap()[1].into()
}

#[test]
fn login_waits_for_its_own_code_and_tells_how_it_ended() {
    let (relay, world) = adopted();
    let begin = || {
        let mut terminal = Terminal::open(world.command(&["remote", "login"]), 200, 24);
        (code_on(&mut terminal), terminal)
    };
    let ends = |mut terminal: Terminal, exit_code, words| {
        assert_eq!(terminal.wait_for_exit(), exit_code);
        terminal.wait_for(words);
    };
    let ((_, replaced), (_, cancelled)) = (begin(), begin());
    ends(replaced, 1, "another sign-in");
    remote(&world, "logout").ok();
    ends(cancelled, 1, "was cancelled");

    let (code, denied) = begin();
    relay.github.records().devices.get_mut(&code).unwrap().outcome = Err("access_denied");
    ends(denied, 1, "denied");
    let (code, accepted) = begin();
    relay.github.enter_code(&code, "bob");
    ends(accepted, 0, "Signed in to GitHub as bob");

    assert!(remote(&world, "on").ok().contains(&relay.url));
    let status = remote(&world, "status").ok();
    assert!(status.starts_with("login: bob\n") && !status.contains("gho_"), "{status}");
    remote(&world, "logout").ok();
    assert!(remote(&world, "status").ok().starts_with("login: not signed in\n"));
}

#[test]
fn the_tab_signs_in_pairs_through_the_relay_and_signs_out() {
    let (relay, world) = adopted();
    let mut terminal = tab::open(&world);
    terminal.wait_for("l sign in to GitHub");
    terminal.send("l");
    let code = code_on(&mut terminal);
    terminal.send("y");
    terminal.await_clipboard(&code);
    relay.github.enter_code(&code, "bob");
    terminal.wait_for("as bob on GitHub");

    terminal.send("p");
    assert!(terminal.scan(Scheme::Light).starts_with(&format!("{}/pair#", relay.url)));
    terminal.send("qLy");
    terminal.wait_for("◆ Signed out");
    assert!(!world.path(".canopy/remote/github.json").exists());
}
