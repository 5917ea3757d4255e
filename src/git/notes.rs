//! The notes that say how a commit came to be.

use anyhow::Result;

use super::{Repo, as_canopy, run, succeeded};

pub(super) const NOTES_REF: &str = "refs/notes/canopy";

/// Two `git notes` at once would each write over the other's note.
static WRITING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

impl Repo {
    pub async fn has_note(&self, commit: &str) -> Result<bool> {
        Ok(self.ask(["notes", "--ref", NOTES_REF, "list", "--", commit]).await?.is_some())
    }

    pub async fn note_on(&self, commit: &str) -> Result<Option<String>> {
        self.ask(["notes", "--ref", NOTES_REF, "show", commit]).await
    }

    /// Replaces the commit's note under `NOTES_REF`. It needs no identity, key or hook.
    pub async fn add_note(&self, commit: &str, text: &str) -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        tokio::fs::write(&file, text).await?;
        let mut add = self.command(["notes", "--ref", NOTES_REF, "add", "--force", "--file"]);
        add.arg(file.path()).args(["--", commit]);
        let _alone = WRITING.lock().await;
        succeeded(run(as_canopy(&mut add)).await?).map(drop)
    }
}
