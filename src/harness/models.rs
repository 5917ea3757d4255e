//! The models that a harness offers: those that its profile names, and those that it lists itself.

use anyhow::Result;
use canopy_protocol::preflight::Models;

use super::Profile;
use crate::process::{self, Environment};
use crate::redact::redact;

const MOST_MODELS: usize = 2000;
const LONGEST_NAME: usize = 200;

impl Profile {
    pub async fn list_models(&self, env: &Environment) -> Models {
        let (listed, fault) = match self.ask_for_models(env).await {
            Ok(listed) => (listed, None),
            Err(cause) => (String::new(), Some(redact(&format!("{cause:#}")))),
        };
        let mut models = self.models.clone();
        for name in names(&listed).take(MOST_MODELS) {
            if !models.contains(&name) {
                models.push(name);
            }
        }
        Models { platform: self.name.clone(), models, fault }
    }

    async fn ask_for_models(&self, env: &Environment) -> Result<String> {
        if self.models_list_cmd.0.is_empty() {
            return Ok(String::new());
        }
        self.refuse_namesake(env).await?;
        let launch = self.bare_launch(env.clone())?;
        process::ask(&launch.program, &self.models_list_cmd.0, &launch.env).await
    }
}

/// A description may follow a name after a tab or a dash. Other prose is a heading or a notice.
fn names(listed: &str) -> impl Iterator<Item = String> {
    let colours = regex::Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").ok();
    let plain = move |line: &str| {
        let line = colours.as_ref().map_or(line.into(), |it| it.replace_all(line, ""));
        let line = line.trim_start_matches('\u{feff}').trim().replace(" - ", "\t");
        line.split('\t').next().unwrap_or_default().trim_end().to_owned()
    };
    listed.lines().map(plain).filter(|line| {
        (1..=LONGEST_NAME).contains(&line.len())
            && !line.contains(|char: char| char.is_whitespace() || char.is_control())
    })
}
