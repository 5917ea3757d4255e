//! The operations on crews.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::crew::{
    Assignment, Assignments, CreateCrew, Crew, CrewDetail, Crews, DeleteCrew, GetCrew,
    ListAssignments, ListCrews, UpdateCrew,
};
use canopy_protocol::graph::Member;
use canopy_protocol::{Done, Error, Event};
use rusqlite::Connection;

use super::lookup::Within;
use super::{Authoring, Bench, audit, bindings, config, refuse};
use crate::dispatch::{Call, Deed, Stages};
use crate::graph::graphs;
use crate::graph::shape::config::Minutes;
use crate::roster::crews;

/// A crew, and the ids of the graphs that changed with it.
type Written = (CrewDetail, Vec<String>);

impl Authoring {
    pub(super) async fn list_crews(self: Arc<Self>, call: Call, _: ListCrews) -> Result<Crews> {
        Ok(Crews {
            crews: self.at_bench(&call, |bench| details(bench.db, crews::all(bench.db)?)).await?,
        })
    }

    pub(super) async fn get_crew(
        self: Arc<Self>,
        call: Call,
        request: GetCrew,
    ) -> Result<CrewDetail> {
        self.at_bench(&call, move |bench| detail(bench.db, &request.name)).await
    }

    pub(super) async fn create_crew(
        self: Arc<Self>,
        call: Call,
        request: CreateCrew,
    ) -> Result<CrewDetail> {
        self.write_crew(call, |bench| create(bench, request)).await
    }

    pub(super) async fn update_crew(
        self: Arc<Self>,
        call: Call,
        request: UpdateCrew,
    ) -> Result<CrewDetail> {
        self.write_crew(call, |bench| update(bench, request)).await
    }

    pub(super) async fn delete_crew(
        self: Arc<Self>,
        call: Call,
        request: DeleteCrew,
    ) -> Result<Done> {
        self.at_bench(&call, |bench| delete(bench, request)).await?;
        self.services.events.publish(Event::RosterChanged);
        Ok(Done {})
    }

    pub(super) async fn list_assignments(
        self: Arc<Self>,
        call: Call,
        request: ListAssignments,
    ) -> Result<Assignments> {
        self.at_bench(&call, move |Bench { db, .. }| {
            let graph = graphs::named(db, &request.graph_id)?;
            Ok(Assignments { assignments: bindings::assignments(&graph, &crews::all(db)?) })
        })
        .await
    }

    async fn write_crew(
        &self,
        call: Call,
        write: impl FnOnce(&Bench) -> Result<Written> + Send + 'static,
    ) -> Result<CrewDetail> {
        let (detail, graphs) = self.at_bench(&call, write).await?;
        self.services.events.publish(Event::RosterChanged);
        for id in graphs {
            self.engine.edited(&id).await?;
        }
        Ok(detail)
    }
}

impl Stages<CreateCrew> for Authoring {
    async fn stage(&self, call: &Call, request: CreateCrew) -> Result<Deed<CrewDetail>> {
        self.deed(call, |bench| Ok(create(bench, request)?.0))
    }
}

impl Stages<UpdateCrew> for Authoring {
    async fn stage(&self, call: &Call, request: UpdateCrew) -> Result<Deed<CrewDetail>> {
        self.deed(call, |bench| Ok(update(bench, request)?.0))
    }
}

impl Stages<DeleteCrew> for Authoring {
    async fn stage(&self, call: &Call, request: DeleteCrew) -> Result<Deed<Done>> {
        self.deed(call, |bench| delete(bench, request))
    }
}

fn create(bench: &Bench, request: CreateCrew) -> Result<Written> {
    let CreateCrew { name, description, members, from_ensemble, graph_id, .. } = request;
    let mut warnings = Vec::new();
    let Some(members) = chosen(bench, members, from_ensemble, graph_id, &mut warnings)? else {
        return refuse("a crew needs members; give `members` or `from_ensemble`");
    };
    let crew = crews::create(bench.db, &name, description, members)?;
    // An imported graph may have been waiting for a crew of this name.
    rebind(bench, &crew.name, &crew, warnings)
}

fn update(bench: &Bench, request: UpdateCrew) -> Result<Written> {
    let UpdateCrew { name, rename, description, members, from_ensemble, graph_id, .. } = request;
    let (old, mut warnings) = (crews::get(bench.db, &name)?, Vec::new());
    let members = chosen(bench, members, from_ensemble, graph_id, &mut warnings)?;
    let crew = Crew {
        name: rename.unwrap_or(old.name),
        description: description.or(old.description),
        members: members.unwrap_or(old.members),
        version: old.version,
    };
    rebind(bench, &name, &crews::replace(bench.db, &name, crew)?, warnings)
}

/// `old_name` is the one by which graphs know the crew so far.
fn rebind(
    bench: &Bench,
    old_name: &str,
    crew: &Crew,
    mut warnings: Vec<String>,
) -> Result<Written> {
    bench.own.refuse_crew(old_name)?;
    bench.own.refuse_crew(&crew.name)?;
    let mut graphs = bindings::follow(bench, old_name, crew)?;
    if old_name != crew.name {
        graphs.extend(bindings::follow(bench, &crew.name, crew)?);
    }
    warnings.extend(audit::unusable(&crew.name, &crew.members, &bench.harnesses));
    Ok((CrewDetail { warnings, ..detail(bench.db, &crew.name)? }, graphs))
}

fn delete(bench: &Bench, request: DeleteCrew) -> Result<Done> {
    let CrewDetail { crew, bindings, .. } = detail(bench.db, &request.name)?;
    bench.own.refuse_crew(&crew.name)?;
    let places = bindings.iter().map(|it| format!("`{}` in `{}`", it.name, it.graph));
    ensure!(
        bindings.is_empty(),
        Error::busy(format!(
            "the crew `{}` is bound to {}; unbind it first with crew: null",
            crew.name,
            Vec::from_iter(places).join(", ")
        ))
    );
    crews::delete(bench.db, &crew.name).map(|()| Done {})
}

/// The members that a request lists, or those of the ensemble that it names.
fn chosen(
    bench: &Bench,
    members: Option<Vec<Member>>,
    ensemble: Option<String>,
    graph: Option<String>,
    warnings: &mut Vec<String>,
) -> Result<Option<Vec<Member>>> {
    let Some(ensemble) = ensemble else {
        let times = members.iter().flatten().map(|member| member.timeout_minutes);
        for (number, minutes) in (1..).zip(times) {
            if let Some(Err(hint)) = minutes.map(Minutes::try_from) {
                return refuse(format!("the timeout of member {number} is out of range; {hint}"));
            }
        }
        return Ok(members);
    };
    if members.is_some() {
        return refuse("give `members` or `from_ensemble`, not both");
    }
    let (draft, index) = Within::new(graph, None).ensemble(bench.db, &ensemble)?;
    let mut members = config::agents_of(&draft.document.nodes[index]);
    if members.iter_mut().filter_map(|member| member.prompt_override.take()).count() > 0 {
        warnings.push("a crew holds no prompts, so each prompt_override was left out".into());
    }
    Ok(Some(members))
}

fn detail(db: &Connection, name: &str) -> Result<CrewDetail> {
    Ok(details(db, vec![crews::get(db, name)?])?.remove(0))
}

fn details(db: &Connection, crews: Vec<Crew>) -> Result<Vec<CrewDetail>> {
    let graphs = graphs::all(db)?;
    let all: Vec<Assignment> =
        graphs.iter().flat_map(|it| bindings::assignments(it, &crews)).collect();
    let details = crews.into_iter().map(|crew| {
        let bindings = all.iter().filter(|it| it.crew.as_ref() == Some(&crew.name)).cloned();
        CrewDetail {
            id: crew.name.clone(),
            bindings: bindings.collect(),
            crew,
            warnings: Vec::new(),
        }
    });
    Ok(details.collect())
}
