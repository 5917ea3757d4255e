//! Opens the TUI with the user's settings, theme and keymap.

use anyhow::{Context as _, Result, bail};
use canopy_protocol::client::Connection;
use canopy_ui::{ColorDepth, Exit, FileError, Keymap, Options, Theme};

use super::context::{Context, current_folder};
use super::{nesting, output};
use crate::config::Config;
use crate::home::Home;
use crate::text;

pub use canopy_ui::Start;

/// Files that are built in, and that a user's own in the folder of the same name override.
struct Collection {
    folder: &'static str,
    setting: &'static str,
    /// The first is the default, which all others are laid over.
    built_in: &'static [(&'static str, &'static str)],
}

const THEMES: Collection = Collection {
    folder: "themes",
    setting: "tui.theme",
    built_in: &[("default", include_str!("../../themes/default.toml"))],
};

const KEYMAPS: Collection = Collection {
    folder: "keymaps",
    setting: "tui.keymap",
    built_in: &[("default", include_str!("../../keymaps/default.toml"))],
};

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
    match canopy_ui::run(options, connection, &|| context.connect().ok())? {
        Exit::Detached => {
            output::note("Detached. Everything is still running; `canopy` goes back.")
        }
        Exit::DaemonStopped => output::note("The daemon was stopped."),
        Exit::HungUp => {}
    }
    Ok(())
}

/// A fault in one of the user's files is a warning: it must not keep them from their sessions.
fn options(home: &Home, start: Start) -> Result<Options> {
    let mut warnings = Vec::new();
    let config = Config::new(home.config());
    if let Err(fault) = config.reload() {
        warnings.push(format!("The default settings are in force: {fault:#}"));
    }
    let settings = config.current();
    let theme = Theme::new(color_depth());
    Ok(Options {
        start,
        theme: THEMES.load(home, &settings.theme, theme, Theme::with, &mut warnings)?,
        keymap: KEYMAPS.load(
            home,
            &settings.keymap,
            Keymap::default(),
            Keymap::with,
            &mut warnings,
        )?,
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

type Overlay<T> = fn(&T, &str) -> Result<T, FileError>;

impl Collection {
    fn load<T>(
        &self,
        home: &Home,
        name: &str,
        blank: T,
        with: Overlay<T>,
        warnings: &mut Vec<String>,
    ) -> Result<T> {
        let mut built_in = with(&blank, self.built_in[0].1)?;
        if let Some((_, source)) = self.built_in[1..].iter().find(|(known, _)| *known == name) {
            built_in = with(&built_in, source)?;
        }
        Ok(match self.users_own(home, name, &built_in, with) {
            Ok(own) => own.unwrap_or(built_in),
            Err(fault) => {
                warnings.push(format!("{fault:#}. The built-in one is in force."));
                built_in
            }
        })
    }

    fn users_own<T>(
        &self,
        home: &Home,
        name: &str,
        base: &T,
        with: Overlay<T>,
    ) -> Result<Option<T>> {
        let path = home.join(self.folder).join(format!("{name}.toml"));
        if path.exists() {
            return with(base, &text::read(&path)?)
                .map(Some)
                .with_context(|| path.display().to_string());
        }
        if self.built_in.iter().all(|(known, _)| *known != name) {
            bail!("{} is `{name}`, but there is no {}", self.setting, path.display());
        }
        Ok(None)
    }
}
