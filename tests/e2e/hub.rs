//! Themes, keymaps, settings and the palette, in a real terminal against a real daemon.

use vt100::Color;

use crate::support::{Terminal, World, wait_until};

const F1: &str = "\x1bOP";

fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world.command(&[]), 120, 30);
    terminal.wait_for("Start an agent");
    terminal
}

/// Waits until Canopy's name in the top bar has this colour.
#[track_caller]
fn wait_for_accent(terminal: &mut Terminal, index: u8) {
    wait_until("the accent has its colour", || {
        terminal.screen().cell(0, 1).unwrap().fgcolor() == Color::Idx(index)
    });
}

#[test]
fn a_saved_theme_is_taken_up_and_a_bad_one_leaves_the_last_good_one() {
    let world = World::new();
    world.write(".canopy/themes/default.toml", "accent = \"red\"\n");
    let mut terminal = open(&world);
    wait_for_accent(&mut terminal, 1);
    world.write(".canopy/themes/default.toml", "\u{feff}# Mine\r\naccent = \"green\"\r\n");
    wait_for_accent(&mut terminal, 2);

    world.write(".canopy/themes/default.toml", "accent = \"blue\"\n\nmuted = \"gery\"\n");
    terminal.wait_for("themes/default.toml: line 3: `gery` is not a colour");
    wait_for_accent(&mut terminal, 2);
    world.write(".canopy/themes/default.toml", "accent = \"blue\"\n");
    terminal.wait("the fault to go", |text| !text.contains("gery"));
    wait_for_accent(&mut terminal, 4);
}

#[test]
fn a_hand_edit_of_the_settings_changes_the_theme_the_keys_and_the_mouse() {
    let world = World::new();
    let mut terminal = open(&world);
    let settings = "[tui]\ntheme = \"terminal\"\nkeymap = \"alt\"\nmouse = false\n";
    world.write(".canopy/config.toml", settings);
    wait_for_accent(&mut terminal, 5);
    assert_eq!(terminal.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    terminal.send("\x1bc");
    terminal.wait_for("│$");

    world.write(".canopy/keymaps/alt.toml", "[everywhere]\n\"alt+q\" = \"none\"\nf9 = \"detach\"");
    terminal.wait_for("f9 detach");
    terminal.send("\x1b[20~");
    assert_eq!(terminal.wait_for_exit(), 0);
}

#[test]
fn a_setting_is_edited_refused_and_reset_in_the_hub() {
    let world = World::new();
    world.write(".canopy/config.toml", "# Mine\ncolour = 1\n");
    let mut terminal = open(&world);
    terminal.send(F1);
    terminal.wait_for("✗ unknown");
    terminal.send("/notch\r\r700\r");
    terminal.wait_for("`700`");
    terminal.send("\x7f\x7f\r");
    terminal.wait_for("r reset");
    assert_eq!(world.read(".canopy/config.toml"), "# Mine\ncolour = 1\n\n[tui]\nscroll_step = 7\n");
    terminal.send("r");
    wait_until("it is reset", || !world.read(".canopy/config.toml").contains("scroll_step"));
}

#[test]
fn the_palette_opens_a_session_and_runs_an_action() {
    let world = World::new();
    let mut terminal = open(&world);
    world.session("café-logs", "echo from the logs; exec cat");
    terminal.wait_for("café-logs");
    terminal.send(":cafelog\r");
    terminal.wait_for("│from the logs");
    terminal.send("\x02:splrig\r");
    terminal.wait_for("││$");
}

#[test]
fn an_agent_that_blocks_out_of_sight_raises_one_notification_and_one_key_goes_there() {
    let mut world = World::new();
    world.env.insert("TERM_PROGRAM".into(), "WezTerm".into());
    let report = r"printf '\033]7501;state=%s\007'";
    let script =
        format!("{report} working; read _; {report} blocked:kind=permission; echo May I; cat");
    world.add_script("claude", &script);
    world.canopy(&["session", "new", "--cli", "claude", "--name", "fixer"]).ok();
    let mut terminal = open(&world);
    terminal.wait_for("● fixer");
    world.canopy(&["session", "send", "fixer", "go\r"]).ok();
    terminal.wait_for("1 needs you");
    terminal.send("\x02 ");
    terminal.wait_for("│May I");
    let received = String::from_utf8_lossy(&terminal.received);
    assert_eq!(received.matches("\x1b]777;notify;Canopy;fixer needs you").count(), 1);
}
