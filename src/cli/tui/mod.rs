//! Opens the TUI with the user's settings, theme and keymap.

mod collection;

use anyhow::Result;
use canopy_protocol::client::Connection;
use canopy_ui::{
    Absence, Appearance, ColorDepth, Exit, Host, Keymap, Names, Notifier, Options, Reach, Theme,
};

use super::context::{Context, current_folder};
use super::{nesting, output};
use crate::config::Config;
use crate::home::Home;
use collection::{KEYMAPS, THEMES};

pub use canopy_ui::Start;

/// Opens the TUI as it was left, starting the daemon if need be.
pub fn resume(context: &Context) -> Result<()> {
    canopy_ui::require_terminal()?;
    open(context, context.connect_or_start()?, Start::AsLeft)
}

/// A command that makes something first calls `canopy_ui::require_terminal` before it does.
pub fn open(context: &Context, mut connection: Connection, start: Start) -> Result<()> {
    if nesting::is_inside_a_pane(&mut connection) {
        return nesting::open_in_a_tab(&mut connection, start);
    }
    let options = options(&context.home, start)?;
    let load = |names: &Names| appearance(&context.home, names);
    match canopy_ui::run(options, vec![local_host(context, connection)], &load)? {
        Exit::Detached => {
            output::note("Detached. Everything is still running; `canopy` goes back.")
        }
        Exit::DaemonStopped => output::note("The daemon was stopped."),
        Exit::HungUp => {}
    }
    Ok(())
}

fn local_host(context: &Context, connection: Connection) -> Host {
    let context = context.clone();
    let connect = move |reach| {
        let found = match reach {
            Reach::IfRunning => context.connect_if_running(),
            Reach::OrStart => context.connect_or_start().map(Some),
        };
        found.map_err(|cause| Absence::Unreachable(format!("{cause:#}")))?.ok_or(Absence::Stopped)
    };
    let (name, connection) = ("local".into(), Some(connection));
    Host { name, remote: false, connection, connect: Box::new(connect) }
}

fn appearance(home: &Home, names: &Names) -> Appearance {
    let explain = |fault| format!("{fault:#}");
    let (theme, keymap) = (Theme::new(color_depth()), Keymap::default());
    Appearance {
        theme: THEMES.load(home, &names.theme, &theme, Theme::with).map_err(explain),
        keymap: KEYMAPS.load(home, &names.keymap, &keymap, Keymap::with).map_err(explain),
        themes: THEMES.names(home),
        keymaps: KEYMAPS.names(home),
    }
}

/// With the built-in theme and keymap, which stand if the user's own have a fault: that must not
/// keep them from their sessions.
fn options(home: &Home, start: Start) -> Result<Options> {
    let config = Config::new(home.config());
    let warning = |fault| format!("The default settings are in force: {fault:#}");
    let warnings = config.reload().err().map(warning).into_iter().collect();
    let settings = config.current();
    Ok(Options {
        start,
        theme: THEMES.built_in(&settings.theme, &Theme::new(color_depth()), Theme::with)?,
        keymap: KEYMAPS.built_in(&settings.keymap, &Keymap::default(), Keymap::with)?,
        names: Names { theme: settings.theme.clone(), keymap: settings.keymap.clone() },
        notifications: settings.notifications,
        notifier: Notifier::detect(|name| std::env::var(name).ok()),
        mouse: settings.mouse,
        scroll_step: settings.scroll_step,
        workdir: current_folder()?.to_string_lossy().into_owned(),
        home: std::env::home_dir().map(|path| path.to_string_lossy().into_owned()),
        terminal_leader: nesting::terminal_leader(),
        warnings,
    })
}

fn color_depth() -> ColorDepth {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    match variable("COLORTERM").to_str() {
        _ if !variable("NO_COLOR").is_empty() => ColorDepth::None,
        Some("truecolor" | "24bit") => ColorDepth::True,
        _ => ColorDepth::Indexed,
    }
}
