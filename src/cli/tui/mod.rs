//! Opens the TUI with the user's settings, theme and keymap.

mod collection;
mod drafts;
mod hosts;

use anyhow::Result;
use canopy_protocol::client::Connection;
use canopy_ui::{
    AUTOMATIC_THEME, Appearance, ColorDepth, DARK_AND_LIGHT, Exit, Graphics, Host, Keymap, Names,
    Notifier, Options, Theme,
};

use super::context::{Context, current_folder};
use super::over_ssh::far;
use super::{nesting, output, owner, person};
use crate::config::Config;
use crate::home::Home;
use crate::ssh::{self, Saved, Server};
use collection::{KEYMAPS, THEMES};

pub use canopy_ui::Start;

/// It reaches each saved host as that host's owner.
const OPENING: &str = "open the TUI";

/// Opens the TUI as it was left, starting the daemon if need be.
pub fn resume(context: &Context) -> Result<()> {
    owner::refuse_agents(OPENING)?;
    person::require_terminal()?;
    open(context, context.connect_or_start()?, Start::AsLeft)
}

/// A command that makes something first calls `person::require_terminal` before it does.
pub fn open(context: &Context, mut connection: Connection, start: Start) -> Result<()> {
    owner::refuse_agents(OPENING)?;
    if let Some(caller) = far::caller() {
        drop(connection);
        return caller.open_tui(context, start);
    }
    if nesting::is_inside_a_pane(&mut connection) {
        return nesting::open_in_a_tab(&mut connection, start);
    }
    let workdir = current_folder()?.to_string_lossy().into_owned();
    let mut options = options(&context.home, workdir, start)?;
    let mut shown = vec![hosts::local(context, connection)];
    match Saved::read(&context.home) {
        Ok(saved) => shown.extend(saved.servers.iter().map(|it| hosts::remote(it, None))),
        Err(fault) => options.warnings.push(format!("No saved host is shown: {fault:#}")),
    }
    show(&context.home, options, shown, "canopy")
}

/// Opens it on one server alone. `workdir` is that server's.
pub fn open_on(
    home: &Home,
    server: &Server,
    connection: Option<Connection>,
    workdir: String,
    start: Start,
) -> Result<()> {
    let host = Host { folder: Some(workdir.clone()), ..hosts::remote(server, connection) };
    show(home, options(home, workdir, start)?, vec![host], &server.command())
}

fn show(home: &Home, mut options: Options, hosts: Vec<Host>, way_back: &str) -> Result<()> {
    let before = drafts::read(home).unwrap_or_else(|fault| {
        options.warnings.push(format!("No draft is brought back; {fault:#}"));
        Default::default()
    });
    let mut after = before.clone();
    let exit = canopy_ui::run(options, hosts, &|names: &Names| appearance(home, names), &mut after);
    if let Err(fault) = drafts::keep(home, &before, &after) {
        let texts = Vec::from_iter(after.into_values()).join("\n\n");
        output::note(&format!("canopy: these drafts could not be kept; {fault:#}\n\n{texts}"));
    }
    ssh::end_all();
    match exit? {
        Exit::Detached => {
            output::note(&format!("Detached. Everything is still running; `{way_back}` goes back."))
        }
        Exit::DaemonStopped => output::note("The daemon was stopped."),
        Exit::HungUp => {}
    }
    Ok(())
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

/// For a setting that names a theme or a keymap, whether the one of this name loads.
pub fn check_choice(home: &Home, key: &str, name: &str) -> Result<()> {
    if key == THEMES.setting {
        let names = if name == AUTOMATIC_THEME { DARK_AND_LIGHT.into() } else { vec![name] };
        for name in names {
            THEMES.load(home, name, &Theme::new(color_depth()), Theme::with)?;
        }
    } else if key == KEYMAPS.setting {
        KEYMAPS.load(home, name, &Keymap::default(), Keymap::with)?;
    }
    Ok(())
}

/// The keymap that a TUI opened now would have.
pub fn keymap(home: &Home) -> Result<Keymap> {
    let config = Config::new(home.config());
    if let Err(fault) = config.reload() {
        output::note(&format!("canopy: these are the default keys: {fault:#}"));
    }
    let (name, blank) = (&config.current().keymap, &Keymap::default());
    KEYMAPS.load(home, name, blank, Keymap::with).or_else(|fault| {
        output::note(&format!("canopy: these are the built-in keys: {fault:#}"));
        KEYMAPS.built_in(name, blank, Keymap::with)
    })
}

/// With the built-in theme and keymap, which stand if the user's own have a fault: that must not
/// keep them from their sessions.
fn options(home: &Home, workdir: String, start: Start) -> Result<Options> {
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
        mission_toasts: settings.mission_toasts,
        graphics: Graphics::named(&settings.graphics),
        workdir,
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
