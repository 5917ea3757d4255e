//! The shape of `script.toml`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Script {
    pub files: BTreeMap<String, String>,
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
pub struct Task {
    pub title: String,
    pub text: String,
    pub review: Review,
    pub attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
pub struct Review {
    /// The test without which the work goes back.
    pub wants: String,
    pub approval: String,
}

#[derive(Deserialize)]
pub struct Attempt {
    pub steps: Vec<Step>,
    pub summary: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Say(String),
    Read(String),
    /// A path, and the file's one line.
    Write(String, String),
    Append(String, String),
    Run(String),
    /// The error with which a stand-in that has a limit stops here.
    Limit(String),
}

impl Script {
    pub fn load() -> Result<Self> {
        toml_edit::de::from_str(include_str!("script.toml")).context("the demo's script is broken")
    }
}
