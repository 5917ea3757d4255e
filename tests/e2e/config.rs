use crate::support::{Socket, World, wait_until};

const FILE: &str = ".canopy/config.toml";

#[test]
fn reading_starts_no_daemon_and_makes_nothing() {
    let world = World::new();
    assert_eq!(world.canopy(&["config", "get", "sessions.scrollback_lines"]).ok(), "10000");
    assert_eq!(world.canopy(&["config", "path"]).ok(), world.path(FILE).to_str().unwrap());
    let rows = world.canopy(&["config", "list", "--group", "sessions", "--json"]).json();
    assert_eq!(rows[0]["source"], "default");
    assert!(!world.path(".canopy").exists());
}

#[test]
fn a_change_keeps_comments_order_and_unknown_keys() {
    let world = World::new();
    let written = "# mine\nzebra = 1\n\n[tui]\n# slow wheel\nscroll_step = 2 # was 5\n";
    world.write(FILE, written);
    world.canopy(&["config", "set", "tui.scroll_step", "7"]).ok();
    assert_eq!(world.read(FILE), written.replace("= 2", "= 7"));

    let said = world.canopy(&["config", "set", "sessions.scrollback_lines", "50"]).ok();
    assert_eq!(said, "sessions.scrollback_lines = 50 (applied)");
    world.canopy(&["config", "reset", "sessions.scrollback_lines"]).ok();
    assert_eq!(world.canopy(&["config", "get", "sessions.scrollback_lines"]).ok(), "10000");
    let rows = world.canopy(&["config", "list", "--group", "zebra", "--json"]).json();
    assert_eq!(rows[0]["status"], "unknown");
}

#[test]
fn a_bad_key_or_value_is_refused_and_nothing_is_written() {
    let world = World::new();
    assert_eq!(
        world.canopy(&["config", "set", "tui.mose", "off"]).refused(),
        "there is no setting `tui.mose`; did you mean `tui.mouse`?"
    );
    assert_eq!(
        world.canopy(&["config", "set", "sessions.scrollback_lines", "-1"]).refused(),
        "sessions.scrollback_lines takes a whole number from 0 to 1000000, not `-1`"
    );
    assert!(!world.path(FILE).exists());
}

#[test]
fn an_invalid_value_leaves_the_last_good_one_in_force() {
    let world = World::new();
    world.canopy(&["config", "set", "tui.scroll_step", "7"]).ok();
    // Written in place, the file is empty for a moment, which is valid and means the default.
    let saved = world.write("saved.toml", "[tui]\nscroll_step = \"fast\"\n");
    std::fs::rename(saved, world.path(FILE)).unwrap();
    let outcome = world.canopy(&["config", "get", "tui.scroll_step"]);
    assert!(outcome.stderr.contains("invalid: \"fast\" is not a whole number"), "{outcome:?}");
    assert_eq!(outcome.ok(), "7");
}

#[test]
fn a_file_that_does_not_parse_names_its_line_and_starts_nothing() {
    let world = World::new();
    world.write(FILE, "[tui]\nmouse = true\ntheme = dark\n");
    let refusal = world.canopy(&["daemon", "start"]).refused();
    assert!(refusal.contains("config.toml is not valid TOML at line 3"), "{refusal}");
    assert_eq!(world.status()["running"], false);
    assert!(!world.path(".canopy/canopy.db").exists());
    let rows = world.canopy(&["config", "list", "--json"]).json();
    assert_eq!(rows.as_array().unwrap().last().unwrap()["key"], "config.toml");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let world = World::new();
    let text = "\u{feff}[tui]\r\ntheme = \"crépuscule\"\r\n";
    let path = world.write(FILE, text);
    assert_eq!(world.canopy(&["config", "get", "tui.theme"]).ok(), "crépuscule");
    std::fs::write(path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    assert_eq!(world.canopy(&["config", "get", "tui.theme"]).ok(), "crépuscule");
}

#[test]
fn a_hand_edit_applies_by_itself_and_a_broken_one_is_logged_once() {
    let world = World::new();
    world.session("long", "seq 100; cat");
    world.await_text("long", "100");
    let mut socket = Socket::open(&world);
    world.write(FILE, "[sessions]\nscrollback_lines = 2\n");
    socket.next("settings_changed");
    let history = || world.canopy(&["session", "read", "long", "--history"]).ok();
    wait_until("the scrollback is cut", || history().starts_with("76\n"));

    world.write(FILE, "[sessions\n");
    let rows = socket.next("settings_changed")["items"].as_array().unwrap().clone();
    assert_eq!(
        (&rows[0]["value"], &rows.last().unwrap()["key"]),
        (&2.into(), &"config.toml".into())
    );
    world.write(FILE, "[sessions\n");
    world.write(".canopy/themes/mine.toml", "");
    socket.next("appearance_changed");
    assert_eq!(world.canopy(&["daemon", "logs"]).ok().matches("not valid TOML").count(), 1);
}

#[test]
fn a_new_daemon_goes_on_with_the_last_good_settings() {
    let world = World::new();
    world.write(FILE, "[[clis]]\nname = 'mine'\nbinary = 'cat'\n");
    world.canopy(&["config", "set", "tui.scroll_step", "7"]).ok();
    for typo in [world.read(FILE).replace('7', "700"), "[[clis]\n".into()] {
        world.write(FILE, &typo);
        world.canopy(&["daemon", "restart"]).ok();
        assert_eq!(world.canopy(&["config", "get", "tui.scroll_step"]).stdout.trim(), "7");
        world.canopy(&["session", "new", "--cli", "mine"]).ok();
    }
}

#[test]
fn a_theme_or_keymap_that_does_not_load_is_refused_and_marked() {
    let world = World::new();
    for (key, folder, usual, other) in
        [("tui.theme", "themes", "auto", "light"), ("tui.keymap", "keymaps", "default", "alt")]
    {
        let set = |name| world.canopy(&["config", "set", key, name]);
        let refusal = set("nope").refused();
        assert!(refusal.contains(&format!("use one of default, {other}")), "{refusal}");
        let file = world.write(format!(".canopy/{folder}/mine.toml"), "[");
        assert!(set("mine").refused().contains(&format!("{folder}/mine.toml")));
        assert_eq!(world.canopy(&["config", "get", key]).ok(), usual);
        set(usual).ok();

        world.write(&file, "");
        assert_eq!(set("mine").ok(), format!("{key} = mine (applied)"));
        std::fs::remove_file(file).unwrap();
        let rows = world.canopy(&["config", "list", "--json"]).json();
        let row = rows.as_array().unwrap().iter().find(|row| row["key"] == key).unwrap();
        assert!(row["status"].as_str().unwrap().starts_with("invalid: "), "{row}");
    }
}
