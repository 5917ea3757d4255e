//! Crews: named lists of agents that ensembles, nodes and hooks share.

use serde::{Deserialize, Serialize};

use crate::Done;
use crate::authoring::NoOtherKeys;
use crate::graph::Member;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Crew {
    pub name: String,
    pub description: Option<String>,
    /// Goes up by one at each change of the members.
    pub version: u32,
    pub members: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CrewDetail {
    /// A crew's name is its id.
    pub id: String,
    #[serde(flatten)]
    pub crew: Crew,
    pub bindings: Vec<Assignment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Who works at one node or hook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub graph_id: String,
    pub graph: String,
    /// The bound spec that owns the node.
    pub spec_id: Option<String>,
    /// The node's name, or the hook's event and number.
    pub name: String,
    /// `agent`, `router`, `hook`, or the kind of an ensemble.
    pub kind: String,
    pub crew: Option<String>,
    /// Absent when `crew` does not exist.
    pub crew_version: Option<u32>,
    pub members: Vec<Member>,
}

operation! {
    /// Lists the crews: named lists of agents that ensembles, nodes and hooks share.
    "crew_list", Read, [Owner, Agent],
    ListCrews {}
    -> Crews, "crew_list"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Crews {
    pub crews: Vec<CrewDetail>,
}

operation! {
    /// Gives a crew and what is bound to it.
    "crew_get", Read, [Owner, Agent],
    GetCrew { name: String }
    -> CrewDetail, "crew"
}

operation! {
    /// Makes a crew of `members`, or of those of an ensemble.
    "crew_create", Medium, [Owner, Agent],
    CreateCrew {
        name: String,
        description: Option<String>,
        members: Option<Vec<Member>>,
        from_ensemble: Option<String>,
        graph_id: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> CrewDetail, "crew"
}

operation! {
    /// Changes a crew. What is bound to it follows.
    "crew_update", Medium, [Owner, Agent],
    UpdateCrew {
        name: String,
        rename: Option<String>,
        description: Option<String>,
        members: Option<Vec<Member>>,
        from_ensemble: Option<String>,
        graph_id: Option<String>,
        #[serde(flatten)]
        others: NoOtherKeys,
    }
    -> CrewDetail, "crew"
}

operation! {
    /// Deletes a crew that nothing is bound to.
    "crew_delete", Medium, [Owner, Agent],
    DeleteCrew { name: String }
    -> Done, "ok"
}

operation! {
    /// Says who works at each node and hook of a graph.
    "graph_crew", Read, [Owner, Agent],
    ListAssignments { graph_id: String }
    -> Assignments, "graph_crew"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignments {
    pub assignments: Vec<Assignment>,
}
