//! Themes, keymaps, and the manual's table of keys.

use ratatui::style::Color;

use super::fixtures::{self, THEME};
use super::rig::Rig;
use crate::action::Action;
use crate::keymap::{CONTEXTS, Context};
use crate::theme::Role;
use crate::update::Event;
use crate::{ColorDepth, Options, Theme};

#[test]
fn a_fault_names_its_line() {
    let Options { keymap, theme, .. } = fixtures::options();
    let faults = [
        (keymap.with("[graph]\n\np = \"paws\"").err(), "line 3: `paws` is not an action"),
        (keymap.with("[graph]\nhyper-p = \"pause\"").err(), "line 2: `hyper-p` is not a key"),
        (keymap.with("\n[grpah]").err(), "line 2: `grpah` is not a section"),
        (keymap.with("prefix = 2").err(), "line 1: `prefix` needs text"),
        (theme.with("\naccent = \"#12\"").err(), "line 2: `#12` is not a colour"),
        (theme.with("accent = \"#aéééa\"").err(), "line 1: `#aéééa` is not a colour"),
        (theme.with("acent = \"red\"").err(), "line 1: `acent` is not a role"),
        (theme.with("\n\naccent = \"red").err(), "line 3: "),
    ];
    for (fault, start) in faults {
        let fault = fault.unwrap().to_string();
        assert!(fault.starts_with(start), "{fault}");
    }
}

#[test]
fn a_users_keymap_changes_only_what_it_names() {
    let own =
        "prefix = \"ctrl+a\"\n[after-prefix]\nx = \"none\"\n[everywhere]\n\"alt+n\" = \"next-tab\"";
    let keymap = fixtures::options().keymap.with(own).unwrap();
    assert_eq!(keymap.chord(None, Action::Detach).unwrap(), "ctrl+a d");
    assert_eq!(keymap.chord(None, Action::NextTab).unwrap(), "alt+n");
    assert_eq!(keymap.key(Context::AfterPrefix, Action::Close), None);
}

#[test]
fn a_role_that_is_left_out_falls_back() {
    let theme = Theme::default().with("accent = \"bold red\"").unwrap();
    assert_eq!(theme.style(Role::Focus), ratatui::style::Style::new().red().bold());
}

#[test]
fn each_theme_is_readable_on_the_backgrounds_that_it_is_for() {
    let luminance = |color| {
        let Some(Color::Rgb(r, g, b)) = color else { panic!("{color:?}") };
        let linear = |part: u8| ((f64::from(part) / 255.0 + 0.055) / 1.055).powf(2.4);
        0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05
    };
    let (dark, white) = (Color::Rgb(30, 30, 30), Color::Rgb(255, 255, 255));
    use Role::*;
    let roles = [Muted, Heading, Accent, Key, Selection, Badge, Working, Attention, Done, Failed];
    for (source, terminal, least) in [
        (THEME, dark, 3.0),
        (THEME, white, 3.0),
        (include_str!("../../../themes/light.toml"), white, 4.5),
        (include_str!("../../../themes/contrast.toml"), dark, 7.0),
    ] {
        let theme = fixtures::options().theme.with(source).unwrap();
        for (role, style) in roles.map(|role| (role, theme.style(role))) {
            let ratio = luminance(style.fg) / luminance(style.bg.or(Some(terminal)));
            assert!(ratio.max(1.0 / ratio) >= least, "{role:?} on {terminal} in {source}");
        }
    }
}

#[test]
fn the_terminal_theme_leaves_no_colour_of_the_default_one() {
    let theme = fixtures::options().theme.with(include_str!("../../../themes/terminal.toml"));
    for (role, name, _) in crate::theme::ROLES {
        let style = theme.as_ref().unwrap().style(role);
        let foreign = |color| matches!(color, Some(Color::Rgb(..) | Color::Indexed(16..)));
        assert!(!foreign(style.fg) && !foreign(style.bg), "{name}");
    }
}

#[test]
fn every_action_has_a_key_in_both_keymaps() {
    let default = fixtures::options().keymap;
    let alt = default.with(fixtures::ALT_KEYMAP).unwrap();
    assert_eq!(alt.prefix, None);
    for action in Action::all().chain([Action::Tab(1), Action::Tab(9)]) {
        assert!(default.any_chord(None, action).is_some(), "{action:?} has no key");
        let in_a_terminal = |keymap: &crate::Keymap| keymap.chord(None, action).is_some();
        assert_eq!(in_a_terminal(&alt), in_a_terminal(&default), "{action:?} in keymaps/alt.toml");
    }
}

#[test]
fn without_colour_the_selection_still_stands_out() {
    let theme = Theme::new(ColorDepth::None).with(THEME).unwrap();
    let mut rig = Rig::new(Options { theme, ..fixtures::options() }, 160, 45);
    rig.handle(Event::Connected);
    assert!(!rig.painted.contains(";38;") && !rig.painted.contains(";48;"));
    let reversed = |(col, row)| rig.terminal.screen().cell(row, col).unwrap().inverse();
    assert!(reversed(rig.find("Start an agent")) && !reversed(rig.find("Open a shell")));
}

#[test]
fn the_manual_lists_the_default_keys() {
    let keymap = fixtures::options().keymap;
    let mut tables = String::new();
    for (context, name, title) in CONTEXTS {
        tables += &format!(
            "\n## {title}: `[{name}]`\n\n| Key | Action | What it does |\n|---|---|---|\n"
        );
        for (keys, action) in keymap.table(context) {
            let (keys, wording) = (keys.join("` `").replace('|', "\\|"), action.wording());
            tables += &format!("| `{keys}` | `{}` | {} |\n", wording.name, wording.description);
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/keys.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (introduction, written) = page.split_at(page.find("\n## ").unwrap());
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, [introduction, &tables].concat()).unwrap();
    } else {
        assert!(written == tables, "docs/reference/keys.md is stale; run with INSTA_UPDATE=always");
    }
}
