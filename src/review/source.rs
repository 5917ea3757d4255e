//! Where the work of a subject is now, and what it is compared with.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::graph::SpecStatus;
use canopy_protocol::review::{Diff, Subject};
use canopy_protocol::sandbox::SandboxStatus;
use canopy_protocol::session::Session;

use super::Reviews;
use crate::backlog::spec;
use crate::git::{Comparison, NewSide, Repo};
use crate::graph::parked::{self, Work};
use crate::graph::{graphs, only_work, view};
use crate::process::Environment;
use crate::sandbox::Extent;
use crate::wording::{counted, listed};

pub struct Source {
    /// With no files or comments yet.
    pub about: Diff,
    /// A spec that has changed nothing has none.
    pub sides: Option<Sides>,
}

pub struct Sides {
    pub repo: Repo,
    pub base: String,
    pub new: NewSide,
}

impl Source {
    pub async fn compare(&self, from: Option<&str>) -> Result<Comparison> {
        match &self.sides {
            Some(Sides { repo, base, new }) => repo.compare(base, new, from).await,
            None => Ok(Comparison::default()),
        }
    }
}

impl Sides {
    /// Leaves out the files that no commit would get.
    async fn on_disk(repo: Repo, base: String, withheld: &[PathBuf]) -> Result<Self> {
        let mut untracked = repo.untracked_files().await?;
        untracked.retain(|path| !withheld.contains(path));
        let new = NewSide::Disk { untracked: only_work(&repo, untracked).await? };
        Ok(Self { repo, base, new })
    }
}

impl Reviews {
    pub(super) async fn source(&self, subject: &Subject, env: &Environment) -> Result<Source> {
        match subject {
            Subject::Spec { graph_id, spec_id } => self.of_spec(graph_id, spec_id, env).await,
            Subject::Sandbox(id) => of_sandbox(self.sandboxes.extent(id, env).await?).await,
            Subject::Session(id) => match self.sessions.whereabouts(id) {
                Ok((session, false)) => of_folder(session, env).await,
                Ok((session, true)) => {
                    of_sandbox(self.sandboxes.extent(&session.id, env).await?).await
                }
                // Its worktree may have outlived it.
                Err(unknown) => match self.sandboxes.extent(id, env).await {
                    Ok(extent) if extent.sandbox.session_id.is_some() => of_sandbox(extent).await,
                    _ => Err(unknown.into()),
                },
            },
        }
    }

    async fn of_spec(&self, graph: &str, wanted: &str, env: &Environment) -> Result<Source> {
        let (graph, wanted) = (graph.to_owned(), wanted.to_owned());
        let found = self.services.store.transact(move |tx| {
            let graph = graphs::named(tx, &graph)?;
            let spec_id = view::resolve_spec(tx, &graph.id, Some(&wanted))?.unwrap_or_default();
            Ok((spec::get(tx, &spec_id)?, parked::work_of(tx, &graph.id, &spec_id)?, graph))
        });
        let (spec, work, graph) = found.await?;
        let (sandbox_id, is_discarded) = self.sandboxes.latest_of(&graph.id).await?.unzip();
        let mut about = Diff {
            subject: Subject::Spec { graph_id: graph.id.clone(), spec_id: spec.id },
            title: spec.code.map(|code| code + " ").unwrap_or_default() + &spec.name,
            standing: spec.status.to_string(),
            sandbox_id,
            is_discarded: is_discarded == Some(true),
            graph_id: Some(graph.id.clone()),
            ..Diff::default()
        };
        let (base, revision) = match work {
            None => return Ok(Source { about, sides: None }),
            Some(Work::InFolder { .. }) if about.is_discarded => {
                return Ok(Source { about, sides: None });
            }
            Some(Work::InFolder { folder, base }) => {
                let repo = Repo::discover(&folder, env).await?;
                let withheld =
                    graph.worktree().map_or(&graph.definition.withheld, |it| &it.withheld);
                if spec.status == SpecStatus::Running {
                    about.standing = "in flight".into();
                }
                let base = if base.is_empty() { repo.empty_tree().await? } else { base };
                return Ok(Source {
                    about,
                    sides: Some(Sides::on_disk(repo, base, withheld).await?),
                });
            }
            Some(Work::Saved { reference, base }) => {
                if spec.status == SpecStatus::Failed {
                    about.standing = "parked".into();
                }
                about.note = Some(format!("Its work is kept as {reference}."));
                (base, reference)
            }
            Some(Work::Landed { base, commit }) => {
                about.standing = format!("committed as {commit:.7}");
                (base, commit)
            }
        };
        let repo = Repo::discover(graph.workdir(), env).await?;
        let commit = repo.resolve(&revision).await?.ok_or_else(|| {
            let root = repo.root().display();
            Error::not_found(format!("its work was in {revision}, which {root} no longer has"))
        })?;
        about.note = repo.note_on(&commit).await?.or(about.note);
        let base = if base.is_empty() { repo.empty_tree().await? } else { base };
        Ok(Source { about, sides: Some(Sides { repo, base, new: NewSide::Commit(commit) }) })
    }
}

async fn of_sandbox(extent: Extent) -> Result<Source> {
    let Extent { sandbox, repo, base, commit, withheld, other_lanes } = extent;
    let (branch, is_discarded) = (&sandbox.branch, sandbox.status == SandboxStatus::Discarded);
    let into = sandbox.lands_on.as_deref().unwrap_or("your checkout");
    let standing = match sandbox.status {
        SandboxStatus::Discarded => format!("{branch}, discarded"),
        SandboxStatus::Merged => format!("{branch}, landed"),
        _ if sandbox.commits == 0 => format!("{branch}, no commit to land"),
        _ => format!("{branch}, {} to land on {into}", counted(sandbox.commits as usize, "commit")),
    };
    let saved = sandbox.saved_as.filter(|_| is_discarded).map(|it| format!("It is saved as {it}."));
    let lanes = Vec::from_iter(other_lanes.iter().map(|number| format!("lane {number}")));
    let lanes =
        (!lanes.is_empty()).then(|| format!("Unfinished work is left out: {}.", listed(&lanes)));
    let about = Diff {
        subject: sandbox
            .session_id
            .clone()
            .map_or(Subject::Sandbox(sandbox.id.clone()), Subject::Session),
        title: sandbox.name,
        standing,
        note: saved.into_iter().chain(lanes).reduce(|first, second| first + " " + &second),
        graph_id: sandbox.graph_id,
        session_id: sandbox.session_id,
        sandbox_id: Some(sandbox.id),
        is_discarded,
        ..Diff::default()
    };
    let sides = match commit {
        Some(commit) => Sides { repo, base, new: NewSide::Commit(commit) },
        None => Sides::on_disk(repo, base, &withheld).await?,
    };
    Ok(Source { about, sides: Some(sides) })
}

/// A session with no worktree of its own has changed what is uncommitted where it is.
async fn of_folder(session: Session, env: &Environment) -> Result<Source> {
    let repo = Repo::discover(Path::new(&session.workdir), env).await?;
    let base = match repo.resolve("HEAD").await? {
        Some(head) => head,
        None => repo.empty_tree().await?,
    };
    let branch = repo.current_branch().await?.map(|name| format!(" on {name}")).unwrap_or_default();
    let about = Diff {
        subject: Subject::Session(session.id.clone()),
        title: session.name,
        standing: format!("uncommitted{branch}"),
        session_id: Some(session.id),
        ..Diff::default()
    };
    Ok(Source { about, sides: Some(Sides::on_disk(repo, base, &[]).await?) })
}
