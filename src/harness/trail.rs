//! Which conversation a running agent is in, from the files that it keeps for itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::signals::Pattern;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trail {
    /// Its first group is the id: in the text of `file`, or else in the path of an open file.
    pattern: Pattern,
    /// Within its folder. `{pid}` stands for the agent's process.
    file: Option<String>,
    /// Under the home folder, unless `variable` names another.
    #[serde(default)]
    folder: String,
    variable: Option<String>,
}

impl Trail {
    /// The conversations that a process has open, the one written to last at the end.
    pub fn conversations(
        &self,
        pid: i32,
        env: &BTreeMap<String, String>,
        open_files: impl FnOnce() -> Vec<PathBuf>,
    ) -> Vec<String> {
        let id_in =
            |text: &str| Some(self.pattern.regex()?.captures(text)?.get(1)?.as_str().to_owned());
        if let Some(file) = &self.file {
            let named = self.variable.as_ref().and_then(|name| env.get(name)).map(PathBuf::from);
            let folder = named.or_else(|| Some(Path::new(env.get("HOME")?).join(&self.folder)));
            let path = folder.map(|it| it.join(file.replace("{pid}", &pid.to_string())));
            return Vec::from_iter(path.and_then(|it| id_in(&fs::read_to_string(it).ok()?)));
        }
        let dated = |path: PathBuf| {
            let id = id_in(path.to_str()?)?;
            Some((path.metadata().ok()?.modified().ok()?, id))
        };
        let mut found: Vec<_> = open_files().into_iter().filter_map(dated).collect();
        found.sort();
        found.into_iter().map(|(_, id)| id).collect()
    }
}
