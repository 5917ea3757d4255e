//! The missions that there are.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    pub category: String,
    pub icon: String,
    pub title: String,
    pub challenge: String,
    pub how: String,
    /// How many different things it takes.
    #[serde(default = "one")]
    pub goal: usize,
}

fn one() -> usize {
    1
}

#[derive(Deserialize)]
struct File {
    missions: Vec<Entry>,
}

pub static CATALOGUE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let file = toml_edit::de::from_str::<File>(include_str!("missions.toml"));
    file.unwrap_or_else(|fault| unreachable!("missions.toml: {fault}")).missions
});
