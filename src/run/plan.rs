//! Everything about a run that can be known, and refused, before anything is made.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::run::RunBacklog;
use rusqlite::Connection;
use tokio::task::spawn_blocking;

use super::choices::{Choices, Chooser};
use super::earlier::Earlier;
use super::place::Place;
use super::template;
use super::workspace::Workspace;
use crate::backlog::import::{self, Known};
use crate::backlog::tasks::Tasks;
use crate::backlog::{after, queue};
use crate::dispatch::Services;
use crate::git::Repo;
use crate::graph::{Course, Definition, checked_lanes, graphs};
use crate::harness::Harnesses;
use crate::id;
use crate::process::Environment;
use crate::project::Conventions;
use crate::project::{BRANCH_PREFIX, Project};
use crate::wording::slug;

/// What a request asks for, set against what was done before.
pub struct Backlog {
    pub repo: Repo,
    pub project: Project,
    pub name: String,
    pub tasks: Tasks,
    pub earlier: Option<Earlier>,
    /// `None` is the checkout's own.
    branch: Option<String>,
    pub lanes: Option<u32>,
}

impl Backlog {
    pub async fn read(
        services: &Services,
        request: &RunBacklog,
        env: &Environment,
    ) -> Result<Self> {
        let workdir = PathBuf::from(&request.workdir);
        let repo = Repo::discover(&workdir, env).await?;
        repo.head().await?;
        let (arguments, root) = (request.tasks.clone(), repo.root().to_owned());
        let read =
            move || anyhow::Ok((Tasks::read(&arguments, &workdir, &root)?, Project::read(&root)?));
        let (mut tasks, project) = spawn_blocking(read).await??;

        let name = request.name.as_deref().unwrap_or(&tasks.name).trim().to_owned();
        if name.is_empty() || name.contains(char::is_control) {
            bail!(Error::bad_request("a run needs a name of one line; give one with --name"));
        }
        let lanes = checked_lanes(request.lanes.or(project.lanes.filter(|_| !request.in_place)))?;
        if request.in_place && lanes > Some(1) {
            bail!(Error::bad_request(
                "each lane needs a worktree of its own; leave out --in-place or --lanes"
            ));
        }
        let mut branch = match &request.branch {
            Some(_) if request.in_place => bail!(Error::bad_request(
                "a run in place commits to the branch that is checked out; leave out the branch"
            )),
            None if request.in_place => None,
            Some(branch) => Some(branch.clone()),
            None if repo.is_branch_name(&name).await? => Some(format!("{BRANCH_PREFIX}{name}")),
            None => Some(format!("{BRANCH_PREFIX}{}", slug(&name))),
        };
        let (root, wanted) = (repo.root().to_owned(), (name.clone(), branch.clone()));
        let found = services
            .store
            .transact(move |tx| Earlier::find(tx, &root, &wanted.0, wanted.1.as_deref()));
        let mut earlier = found.await?;
        if let Some(earlier) = &mut earlier {
            let own = earlier.worktree.as_ref().map(|worktree| worktree.branch.clone());
            let clash = match &own {
                None if !request.in_place => Some("worked in place; pass --in-place".into()),
                Some(own) if request.in_place => {
                    Some(format!("has its commits on {own}; leave out --in-place"))
                }
                Some(own) if request.branch.as_ref().is_some_and(|asked| asked != own) => {
                    Some(format!("has its commits on {own}; leave out --branch"))
                }
                _ => None,
            };
            if let Some(clash) = clash {
                bail!(Error::bad_request(format!(
                    "`{name}` {clash}, or start over with another --name"
                )));
            }
            branch = own;
            tasks.notes.extend(earlier.recount(&repo).await?);
            tasks.notes.extend(earlier.notes(&tasks.tasks));
        }
        Ok(Self { repo, project, name, tasks, earlier, branch, lanes })
    }

    /// The earlier run, if it has completed all that is asked for.
    pub fn already_done(&self) -> Option<&Earlier> {
        let completed = |earlier: &&Earlier| earlier.status == GraphStatus::Completed;
        self.earlier
            .as_ref()
            .filter(completed)
            .filter(|earlier| earlier.has_done(&self.tasks.tasks))
    }

    pub async fn place(&self, worktrees: &Path) -> Result<Place> {
        let earlier = self.earlier.as_ref();
        let Some(branch) = self.branch.clone() else {
            let unfinished = earlier.is_some_and(Earlier::has_unfinished_work);
            return Place::checkout(&self.repo, &self.tasks.files, unfinished).await;
        };
        let left = earlier
            .and_then(|earlier| Some(earlier.worktree.as_ref()?.path.clone()))
            .filter(|path| path.join(".git").is_file());
        let mid_task = left.is_some() && earlier.is_some_and(|earlier| !earlier.paused.is_empty());
        let fresh = || worktrees.join(format!("{}-{}", slug(&self.name), id::short(&id::new())));
        let planned = Workspace::plan(&self.repo, branch, left.unwrap_or_else(fresh), mid_task);
        Ok(Place::Worktree(planned.await?))
    }

    pub async fn choices(
        &self,
        request: &RunBacklog,
        harnesses: &Harnesses,
        env: &Environment,
        base: &str,
    ) -> Result<Choices> {
        let conventions = &Conventions::of(&self.repo, base).await?;
        let (project, root) = (&self.project, self.repo.root());
        let earlier_check = self.earlier.as_ref().and_then(|earlier| earlier.check.as_deref());
        let choices =
            Chooser { request, project, conventions, harnesses, env, root, earlier_check }
                .choose()?;
        choices.check_is_runnable(env).await?;
        Ok(choices)
    }

    /// The graph, still without its queue and its place.
    pub fn definition(&self, choices: Choices, yolo: bool) -> Result<Definition> {
        let Choices { template, filling, preparation, .. } = choices;
        let document = template::document(template, &self.name, &filling)?;
        let plain = Definition::new(document, self.repo.root().to_owned(), String::new());
        Ok(Definition { preparation, yolo, from_run: true, ..plain })
    }

    /// Stores the specs, their queue and the graph, and gives the graph's id.
    pub fn store(self, db: &Connection, definition: Definition) -> Result<String> {
        let Self { name, tasks, earlier, lanes, .. } = self;
        let course = Course { lanes, ..Course::default() };
        let (queue_id, known) = match &earlier {
            Some(earlier) => earlier.make_room(db, &tasks.tasks)?,
            None => (queue::create_unlisted(db, &name)?, Known::default()),
        };
        let stored = import::store(db, &tasks, &known, Some(&queue_id))?;
        for (task, (id, _)) in tasks.tasks.iter().zip(stored) {
            refuse_if_held_from_outside(db, &queue_id, &id, &task.file)?;
        }
        let definition = Definition { queue_id, ..definition };
        let Some(Earlier { graph_id, .. }) = earlier else {
            let id = graphs::create(db, &definition)?;
            return graphs::set_course(db, &id, &course).map(|()| id);
        };
        graphs::get(db, &graph_id)?.refuse_if_running()?;
        graphs::redefine(db, &graph_id, &definition)?;
        // `graph run` may have pointed it at another queue or folder since.
        graphs::set_course(db, &graph_id, &course)?;
        graphs::unprepare(db, &graph_id)?;
        // Only a paused graph may go on with no task left, as when its one failure was dropped.
        graphs::set_status(db, &graph_id, GraphStatus::Paused, None)?;
        Ok(graph_id)
    }
}

/// No run could finish a task that waits for one that the run does not have.
fn refuse_if_held_from_outside(
    db: &Connection,
    queue_id: &str,
    id: &str,
    file: &str,
) -> Result<()> {
    for earlier in after::earlier(db, id)? {
        if !earlier.status.is_done() && !queue::contains(db, queue_id, &earlier.id)? {
            bail!(Error::bad_request(format!(
                "{file} comes after `{}`, which is unfinished and not in this run; name that task too",
                earlier.name
            )));
        }
    }
    Ok(())
}
