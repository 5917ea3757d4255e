//! Themes and keymaps: those that are built in, and the user's own.

use anyhow::{Context as _, Result, bail};
use canopy_ui::FileError;

use crate::home::Home;
use crate::text;

/// Files that are built in, and that a user's own in the folder of the same name override.
pub struct Collection {
    folder: &'static str,
    pub setting: &'static str,
    /// The first is the default, which all others are laid over.
    built_in: &'static [(&'static str, &'static str)],
}

pub const THEMES: Collection = Collection {
    folder: "themes",
    setting: "tui.theme",
    built_in: &[
        ("default", include_str!("../../../themes/default.toml")),
        ("light", include_str!("../../../themes/light.toml")),
        ("terminal", include_str!("../../../themes/terminal.toml")),
        ("contrast", include_str!("../../../themes/contrast.toml")),
    ],
};

pub const KEYMAPS: Collection = Collection {
    folder: "keymaps",
    setting: "tui.keymap",
    built_in: &[
        ("default", include_str!("../../../keymaps/default.toml")),
        ("alt", include_str!("../../../keymaps/alt.toml")),
    ],
};

type Overlay<T> = fn(&T, &str) -> Result<T, FileError>;

impl Collection {
    /// The built-in ones first.
    pub fn names(&self, home: &Home) -> Vec<String> {
        let files = std::fs::read_dir(home.join(self.folder)).into_iter().flatten().flatten();
        let mut own: Vec<_> = files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
            .filter(|name| !name.starts_with('.') && self.source(name).is_none())
            .collect();
        own.sort();
        self.built_in.iter().map(|(name, _)| (*name).to_owned()).chain(own).collect()
    }

    fn source(&self, name: &str) -> Option<&'static str> {
        self.built_in.iter().find(|(known, _)| *known == name).map(|(_, source)| *source)
    }

    /// The built-in one of this name, or else the default.
    pub fn built_in<T>(&self, name: &str, blank: &T, with: Overlay<T>) -> Result<T> {
        let (default_name, source) = self.built_in[0];
        let default = with(blank, source)?;
        match self.source(name).filter(|_| name != default_name) {
            Some(source) => Ok(with(&default, source)?),
            None => Ok(default),
        }
    }

    pub fn load<T>(&self, home: &Home, name: &str, blank: &T, with: Overlay<T>) -> Result<T> {
        let built_in = self.built_in(name, blank, with)?;
        let path = home.join(self.folder).join(format!("{name}.toml"));
        if path.exists() {
            return with(&built_in, &text::read(&path)?)
                .with_context(|| format!("{}/{name}.toml", self.folder));
        }
        if self.source(name).is_none() {
            let known = self.names(home).join(", ");
            let (setting, path) = (self.setting, path.display());
            bail!("{setting} has no `{name}` to choose; write {path} or use one of {known}");
        }
        Ok(built_in)
    }
}
