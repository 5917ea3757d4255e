//! Reading and writing specs.

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::backlog::{
    CreateSpec, DeleteSpec, GetSection, GetSpec, ListSpecs, SetSpecStatus, SpecDetail, SpecRow,
    SpecSection, Specs, UpdateSpec,
};
use canopy_protocol::graph::{LogKind, SpecStatus};

use super::asker::given;
use super::{Change, Edit, Planning, folder_tag};
use crate::backlog::spec::Near;
use crate::backlog::{NewSpec, SpecChange, TYPES, after, sections, spec, view};
use crate::dispatch::Call;
use crate::graph::log::{self, Line};
use crate::wording::listed;

const MAX_REASON_CHARS: usize = 2000;

impl Planning {
    pub(super) async fn list_specs(self: Arc<Self>, call: Call, asked: ListSpecs) -> Result<Specs> {
        let spec_type = given(asked.spec_type.as_deref()).map(str::to_lowercase);
        if let Some(unknown) = spec_type.as_deref().filter(|name| !TYPES.contains(name)) {
            let types = TYPES.join(", ");
            bail!(Error::bad_request(format!("`{unknown:.40}` is no type; use one of {types}")));
        }
        let workdir = folder_tag(&call, asked.workdir).await?;
        let filter = ListSpecs { workdir, spec_type, status: asked.status };
        self.read(call, move |db, _| Ok(Specs { specs: view::specs(db, &filter)? })).await
    }

    pub(super) async fn get_spec(
        self: Arc<Self>,
        call: Call,
        GetSpec { spec_id }: GetSpec,
    ) -> Result<SpecDetail> {
        let shelved = self.shelf.of_runs().await?;
        self.read(call, move |db, asker| {
            let id = asker.spec_or_own(db, spec_id.as_deref())?.id;
            let mut taken = crate::graph::report::screenshots(db, shelved, None)?;
            Ok(SpecDetail {
                screenshots: taken.remove(&id).unwrap_or_default(),
                spend: crate::graph::spend::of_spec(db, &id)?,
                ..view::detail(db, &id)?
            })
        })
        .await
    }

    pub(super) async fn get_section(
        self: Arc<Self>,
        call: Call,
        GetSection { spec_id, section }: GetSection,
    ) -> Result<SpecSection> {
        self.read(call, move |db, asker| {
            let spec = asker.spec_or_own(db, spec_id.as_deref())?;
            let (section, all) = (sections::key(&section), sections::of(&spec.description));
            if let Some((_, content)) = all.iter().find(|(name, _)| *name == section) {
                return Ok(SpecSection { content: (*content).into(), spec_id: spec.id, section });
            }
            let names: Vec<_> = all.into_iter().map(|(name, _)| name).collect();
            let hint = match names.is_empty() {
                true => "read all of it with spec_get".into(),
                false => format!("it has {}", listed(&names)),
            };
            bail!(Error::not_found(format!(
                "`{}` has no section `{section:.80}`; {hint}",
                spec.name
            )))
        })
        .await
    }
}

impl Change for CreateSpec {
    fn workdir(&mut self) -> Option<&mut Option<String>> {
        Some(&mut self.workdir)
    }

    fn apply(self, edit: &mut Edit) -> Result<SpecRow> {
        let CreateSpec {
            name,
            description,
            spec_type,
            spec_scope,
            after,
            workdir,
            queue_id,
            group,
        } = self;
        refuse_if_blank(&description)?;
        let db = edit.db;
        let workdir = workdir.as_deref().or(edit.asker.workdir()).unwrap_or_default().to_owned();
        let queue_id = given(queue_id.as_deref()).map(|it| edit.asker.queue(db, it)).transpose()?;
        let near = Near { queue_id: queue_id.as_deref(), workdir: Some(&workdir) };
        let earlier = edit.ids(&after, near)?;
        let [spec_type, spec_scope] =
            [spec_type, spec_scope].map(|word| given(word.as_deref()).map(str::to_owned));
        let new = NewSpec { name, description, workdir, spec_type, spec_scope, origin: None };
        let id = spec::create(db, &new)?;
        // Nothing comes after a new spec, so it closes no cycle.
        after::replace(db, &id, &earlier)?;
        match (queue_id, given(group.as_deref())) {
            (Some(queue_id), group) => {
                edit.enqueue(&queue_id, &id, group)?;
                edit.touch_queue(&queue_id)?;
            }
            (None, Some(_)) => {
                bail!(Error::bad_request("a group belongs to a queue; name the queue too"))
            }
            (None, None) => {}
        }
        view::row(db, &id)
    }
}

impl Change for UpdateSpec {
    fn workdir(&mut self) -> Option<&mut Option<String>> {
        Some(&mut self.workdir)
    }

    fn apply(self, edit: &mut Edit) -> Result<SpecRow> {
        if self == (UpdateSpec { spec_id: self.spec_id.clone(), ..UpdateSpec::default() }) {
            bail!(Error::bad_request(
                "there is nothing to change; give a name, description, workdir, type, scope or after"
            ));
        }
        let UpdateSpec { spec_id, name, description, workdir, spec_type, spec_scope, after } = self;
        description.as_deref().map(refuse_if_blank).transpose()?;
        let change = SpecChange { name, description, workdir, spec_type, spec_scope };
        let spec = spec::update(edit.db, &edit.asker.spec(edit.db, &spec_id)?.id, &change)?;
        if let Some(after) = after {
            let near = Near { queue_id: None, workdir: Some(&spec.workdir) };
            after::set(edit.db, &spec.id, &edit.ids(&after, near)?)?;
        }
        edit.touch_spec(&spec.id)?;
        view::row(edit.db, &spec.id)
    }
}

impl Change for DeleteSpec {
    fn apply(self, edit: &mut Edit) -> Result<SpecRow> {
        let Self { spec_id } = self;
        let spec = edit.asker.spec(edit.db, &spec_id)?;
        edit.refuse_if_in_flight(&spec, None)?;
        let mut waiting = after::later(edit.db, &spec.id)?;
        waiting.retain(|later| !spec.is_done() && !later.status.is_done());
        if !waiting.is_empty() {
            let names: Vec<_> = waiting.iter().map(|it| format!("`{}`", it.name)).collect();
            bail!(Error::bad_request(format!(
                "`{}` must be done before {}; change that `after` first, or skip the spec",
                spec.name,
                listed(&names)
            )));
        }
        let row = view::row(edit.db, &spec.id)?;
        edit.touch_spec(&spec.id)?;
        edit.drop_own_nodes(&spec.id, None)?;
        spec::delete(edit.db, &spec.id)?;
        Ok(row)
    }
}

impl Change for SetSpecStatus {
    fn apply(self, edit: &mut Edit) -> Result<SpecRow> {
        let Self { spec_id, status, reason } = self;
        let (status, kind, verb) = match status.trim().to_lowercase().as_str() {
            "completed" | "complete" => {
                (SpecStatus::Completed, LogKind::SpecCompleted, "completed")
            }
            "skipped" | "skip" => (SpecStatus::Skipped, LogKind::SpecSkipped, "skipped"),
            "pending" | "reopen" => (SpecStatus::Pending, LogKind::ConfigChanged, "reopened"),
            other => bail!(Error::bad_request(format!(
                "a spec cannot be made `{other:.40}` by hand; use completed, skipped or pending"
            ))),
        };
        let reason = reason.trim().to_owned();
        if reason.is_empty() || reason.chars().count() > MAX_REASON_CHARS {
            bail!(Error::bad_request(format!(
                "say why it is {verb}, in a reason of 1 to {MAX_REASON_CHARS} characters"
            )));
        }
        let spec = edit.asker.spec(edit.db, &spec_id)?;
        edit.refuse_if_in_flight(&spec, None)?;
        spec::set_status_by_hand(edit.db, &spec.id, status, &reason)?;
        if status == SpecStatus::Pending {
            spec::set_attempts(edit.db, &spec.id, 0)?;
        }
        for graph_id in edit.touch_spec(&spec.id)? {
            let line = Line::of_spec(kind, &spec.id, format!("{verb} by hand: {reason}"));
            log::append(edit.db, &graph_id, line)?;
        }
        view::row(edit.db, &spec.id)
    }
}

impl Edit<'_> {
    pub(super) fn ids(&self, specs: &[String], near: Near) -> Result<Vec<String>> {
        specs.iter().map(|wanted| Ok(self.asker.spec_near(self.db, wanted, near)?.id)).collect()
    }
}

fn refuse_if_blank(description: &str) -> Result<(), Error> {
    match description.trim().is_empty() {
        true => Err(Error::bad_request("a spec needs a description; say what is to be done")),
        false => Ok(()),
    }
}
