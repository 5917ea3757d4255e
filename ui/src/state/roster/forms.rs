//! The roster's forms and confirmations, and the members that they describe.

use canopy_protocol::crew::CrewDetail;
use canopy_protocol::graph::Member;

use super::Agent;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::text::counted;

const AGENT_HINT: &str = "as in claude, or claude/sonnet";

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    MarkOut {
        platform: String,
    },
    /// With no name, a new one.
    Crew(Option<String>),
    /// With no member, a new one.
    Member {
        crew: String,
        old: Option<(usize, Box<Member>)>,
    },
    DeleteCrew(String),
    DeleteMember {
        crew: String,
        old: (usize, Box<Member>),
    },
}

fn form(title: &str, verb: &'static str, intent: Intent, fields: Vec<Field>) -> Form {
    Form::new(title, verb, dialog::Intent::Roster(intent), fields)
}

pub fn mark_out(Agent { platform, models }: Agent) -> Form {
    let fields = vec![
        Field::text("Until", "").placeholder("you say so; or 15:30, tomorrow 9am, in 2h"),
        Field::text("Reason", "").placeholder("for whoever reads a waiting graph"),
        Field::text("Models", &models.unwrap_or_default())
            .placeholder("all; or one, or a prefix and *"),
    ];
    form(&format!("Mark {platform} out"), "mark out", Intent::MarkOut { platform }, fields)
        .noting("Graphs take the next agent in line, or wait. A node that is running goes on.")
}

fn effect(detail: Option<&CrewDetail>) -> String {
    match detail.map_or(0, |detail| detail.bindings.len()) {
        0 => "A crew is a list of agents that ensembles, nodes and hooks share.".into(),
        count => format!("The change reaches {}, from the next run on.", counted(count, "node")),
    }
}

pub fn crew(old: Option<&CrewDetail>) -> Form {
    let crew = old.map(|detail| &detail.crew);
    let members: Vec<_> = crew.iter().flat_map(|crew| &crew.members).map(Member::label).collect();
    let fields = vec![
        Field::text("Name", crew.map_or("", |crew| &crew.name)).required("Give the crew a name."),
        Field::agents("Members", &members.join(", "))
            .placeholder("in order, as in claude/sonnet, codex")
            .required("Name at least one agent."),
        Field::text(
            "Description",
            crew.and_then(|crew| crew.description.as_deref()).unwrap_or_default(),
        )
        .placeholder("what it is for"),
    ];
    let title = crew.map_or("New crew".into(), |crew| format!("Edit {}", crew.name));
    form(&title, "save", Intent::Crew(old.map(|old| old.id.clone())), fields).noting(&effect(old))
}

pub fn member(detail: &CrewDetail, at: Option<usize>) -> Form {
    let old = at.and_then(|at| Some((at, Box::new(detail.crew.members.get(at)?.clone()))));
    let member = old.as_ref().map(|(_, member)| member);
    let minutes = member.and_then(|it| it.timeout_minutes).map(|minutes| minutes.to_string());
    let fields = vec![
        Field::agent("Agent", &member.map(|it| it.label()).unwrap_or_default())
            .placeholder(AGENT_HINT)
            .required("Name an agent."),
        Field::text("Effort", member.and_then(|it| it.effort.as_deref()).unwrap_or_default())
            .placeholder("the node's"),
        Field::text("Timeout", &minutes.unwrap_or_default())
            .placeholder("minutes; the node's if empty"),
    ];
    let intent = Intent::Member { crew: detail.id.clone(), old };
    form(&format!("A member of {}", detail.id), "save", intent, fields)
        .noting(&effect(Some(detail)))
}

pub fn delete(detail: &CrewDetail, at: Option<usize>) -> Confirm {
    let (crew, members) = (detail.id.clone(), &detail.crew.members);
    let (title, consequence, intent) = match at.and_then(|at| Some((at, members.get(at)?))) {
        Some((at, member)) => (
            format!("Take {} out of {crew}?", member.label()),
            format!("Its settings in the crew are lost. {}", effect(Some(detail))),
            Intent::DeleteMember { crew, old: (at, member.clone().into()) },
        ),
        None => (
            format!("Delete {crew}?"),
            format!("Its list of {} is lost. No graph uses it.", counted(members.len(), "member")),
            Intent::DeleteCrew(crew),
        ),
    };
    Confirm { title, consequence, verb: "delete", intent: dialog::Intent::Roster(intent) }
}

/// A model's own name may hold slashes.
fn named(typed: &str, old: Member) -> Result<Member, String> {
    let (platform, model) =
        typed.split_once('/').map_or((typed, None), |(it, model)| (it, Some(model)));
    if platform.is_empty() || model == Some("") || typed.contains([' ', ',']) {
        return Err(format!("`{typed}` is not one agent; write it {AGENT_HINT}."));
    }
    Ok(Member { platform: Some(platform.into()), model: model.map(Into::into), ..old })
}

/// Those that were in the crew before keep their settings.
pub fn members(typed: &str, mut old: Vec<Member>) -> Result<Vec<Member>, String> {
    let words = typed.split([',', ' ']).filter(|word| !word.is_empty());
    let member = |word: &str| {
        let known = old.iter().position(|member| member.label() == word);
        named(word, known.map(|at| old.remove(at)).unwrap_or_default())
    };
    words.map(member).collect()
}

pub fn described(answers: &Answers, old: Member) -> Result<Member, String> {
    let timeout_minutes = answers.parsed::<f64>("Timeout", "a number of minutes")?;
    if timeout_minutes.is_some_and(|minutes| !minutes.is_finite()) {
        return Err("Timeout takes a number of minutes, as in 30.".into());
    }
    named(answers.text("Agent"), Member { effort: answers.given("Effort"), timeout_minutes, ..old })
}
