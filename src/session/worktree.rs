//! A worktree and a branch of a session's own.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::session::Changes;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::home::Home;
use crate::id;
use crate::process::{Environment, Launch};
use crate::project::{self, Project};
use crate::wording::slug;

/// Takes the worktree, the session's folder, commands to run in sight of the person, `--`, and the
/// session's program.
const PREPARE_THEN_RUN: &str = r#"top=$1 folder=$2; shift 2; cd "$top" || exit
while [ "$1" != -- ]; do
    printf '\033[2m$ %s\033[0m\n' "$1"
    sh -c "$1" || { echo "canopy: that failed; fix it, or change setup in .canopy/project.toml"; exit 1; }
    shift
done
shift; cd "$folder" && exec "$@""#;

#[derive(Clone, Serialize, Deserialize)]
pub struct Worktree {
    /// The checkout that it was made from.
    pub origin: PathBuf,
    pub path: PathBuf,
    pub branch: String,
    /// The branch that it started from, or else the commit.
    pub base: String,
    /// The session's folder, within the checkout.
    inside: PathBuf,
}

impl Worktree {
    /// Picks a branch and a place. Nothing exists until `make`.
    pub async fn plan(home: &Home, folder: &Path, name: &str, env: &Environment) -> Result<Self> {
        let repo = Repo::discover(folder, env).await?;
        let head = repo.head().await?;
        let stem = format!("{}{}", project::BRANCH_PREFIX, slug(name));
        repo.check_room_for(&stem).await?;
        let (mut branch, mut number) = (stem.clone(), 1);
        while repo.branch_tip(&branch).await?.is_some() {
            number += 1;
            branch = format!("{stem}-{number}");
        }
        Ok(Self {
            path: home.join("worktrees").join(format!("{}-{}", slug(name), id::short(&id::new()))),
            base: repo.current_branch().await?.map_or(head, |name| format!("refs/heads/{name}")),
            inside: folder.strip_prefix(repo.root()).unwrap_or(Path::new("")).into(),
            origin: repo.root().into(),
            branch,
        })
    }

    /// Makes it unless it is there. Gives the session's folder, and the commands that prepare it.
    pub async fn make(&self, env: &Environment) -> Result<(PathBuf, Vec<String>)> {
        let mut commands = Vec::new();
        if !self.path.exists() {
            let repo = Repo::discover(&self.origin, env).await?;
            let project = Project::read(repo.root())?;
            let worktree = repo.add_branch_worktree(&self.path, &self.branch, &self.base).await?;
            project.copy_ignored_files(&repo, &worktree).await?;
            commands = project.setup_commands(&worktree).await?;
        }
        // A folder that git does not track is not in the worktree.
        let folder = Some(self.path.join(&self.inside)).filter(|folder| folder.is_dir());
        Ok((folder.unwrap_or(self.path.clone()).canonicalize()?, commands))
    }

    /// Has a launch run `commands` at the worktree's top first.
    pub fn prepare_in(&self, launch: &mut Launch, commands: Vec<String>) {
        crate::git::forget_repository(&mut launch.env);
        if commands.is_empty() {
            return;
        }
        let program = std::mem::replace(&mut launch.program, "/bin/sh".into());
        let places = [&self.path, &launch.cwd].map(|path| path.display().to_string());
        let mut args = vec!["-c".into(), PREPARE_THEN_RUN.into(), "canopy".into()];
        args.extend(places.into_iter().chain(commands));
        args.extend(["--".into(), program.display().to_string()]);
        args.append(&mut launch.args);
        launch.args = args;
    }

    pub async fn changes(&self, env: &Environment) -> Result<Changes> {
        Repo::discover(&self.path, env).await?.count_changes(&self.base).await
    }

    /// Removes what holds no work: the folder if all is committed to a branch, and then the branch
    /// if it has no commit of its own.
    pub async fn tidy(&self, env: &Environment) -> Result<()> {
        let repo = Repo::discover(&self.origin, env).await?;
        if self.path.exists() {
            let is_on_a_branch = repo.other_checkout(&self.path).current_branch().await?.is_some();
            if !is_on_a_branch || !repo.remove_clean_worktree(&self.path).await? {
                return Ok(());
            }
        }
        match repo.branch_tip(&self.branch).await? {
            Some(tip) if repo.count_commits(&self.base, &tip).await? == 0 => {
                repo.delete_branch(&self.branch, &tip).await
            }
            _ => Ok(()),
        }
    }
}
