//! The model picker, over the forms that ask for a model.

use canopy_protocol::documents::NewGraph;
use canopy_protocol::preflight::{ListModels, Models, Probe, ProbeModel, ProbeOutcome};
use canopy_protocol::run::RunBacklog;
use canopy_protocol::session::{Catalog, CatalogCli, GetCatalog, Spawn};

use super::backlog::night;
use super::fixtures;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

const OPEN: &str = "\x0f";
const TRY: &str = "\x14";
const DOWN: &str = "\x1b[B";

/// Of its models, only opus is out of credit.
pub fn with_models(mut rig: Rig) -> Rig {
    rig.on(|ListModels { platform }| {
        let models = match platform.as_str() {
            "claude" => ["sonnet-long", "sonnet", "opus"],
            _ => ["gpt-large", "gpt-mini", "gpt-\x1b[2J"],
        };
        Ok(Models { platform, models: models.map(Into::into).into(), fault: None })
    });
    rig.on(|ProbeModel { platform, model, .. }| {
        let (outcome, detail) = match model.as_deref() {
            Some("opus") => (ProbeOutcome::Limit, "Credit balance is too low"),
            _ => (ProbeOutcome::Ok, "OK"),
        };
        Ok(Probe { platform, model, used_by: vec![], outcome, detail: detail.into(), seconds: 2.4 })
    });
    rig
}

/// As a person does, who sees what a key opens before typing on.
pub fn typing(mut rig: Rig, keys: &str) -> Rig {
    keys.split_inclusive(['\x0f', 'G']).for_each(|part| rig.press(part));
    rig
}

fn on_the_model_field(cols: u16, rows: u16) -> Rig {
    pressing(with_models(Rig::first_run(cols, rows)), "a\t\t\t")
}

fn model_after(keys: &str) -> Option<String> {
    let rig = typing(on_the_model_field(80, 24), &format!("{keys}\r"));
    rig.requests::<Spawn>().pop().unwrap().model
}

const SCENES: &[(&str, Scene)] = &[
    ("model_picker", |cols, rows| {
        typing(on_the_model_field(cols, rows), &format!("{OPEN}{DOWN}{TRY}{DOWN}{DOWN}{TRY}"))
    }),
    ("agent_picker", |cols, rows| {
        typing(with_models(night(cols, rows)), &format!("\x02G\t\t\t{OPEN}"))
    }),
];

#[test]
fn the_picker_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..1]);
}

#[test]
fn a_model_is_picked_filtered_for_or_typed() {
    for (keys, model) in [
        (format!("{OPEN}{DOWN}\r"), Some("sonnet-long")),
        (format!("{OPEN}OP\r"), Some("opus")),
        (format!("{OPEN}sonnet\r"), Some("sonnet")),
        (format!("{OPEN}son{DOWN}{DOWN}\r"), Some("son")),
        (format!("{OPEN}\x1b[200~my/own\x1b[201~\r"), Some("my/own")),
        (format!("opus{OPEN}\r"), Some("opus")),
        (format!("unlisted{OPEN}\r"), Some("unlisted")),
        (format!("opus{OPEN}\x1b[5~\r"), None),
        (format!("mine{OPEN}opus\x03"), Some("mine")),
    ] {
        assert_eq!(model_after(&keys).as_deref(), model, "{keys:?}");
    }
}

#[test]
fn the_mouse_opens_it_tries_a_model_and_picks_it() {
    let mut rig = pressing(with_models(Rig::first_run(80, 24)), "a");
    ["▾", "opus", "try it"].iter().for_each(|text| rig.click(text));
    rig.find("claude/opus did not answer: Credit balance is too low");
    rig.click("opus");
    rig.press("\r");
    assert_eq!(rig.requests::<Spawn>()[0].model.as_deref(), Some("opus"));
}

#[test]
fn a_run_takes_a_model_for_its_agent_and_for_its_reviewer() {
    let keys = format!("rtasks\t\t \t{OPEN}opus\r\t  \t{OPEN}mini\r\r");
    let rig = typing(with_models(Rig::first_run(80, 24)), &keys);
    let RunBacklog { agent, reviewer, .. } = rig.requests().pop().unwrap();
    assert_eq!([agent.unwrap(), reviewer.unwrap()], ["claude/opus", "codex/gpt-mini"]);
}

#[test]
fn a_field_of_several_agents_gains_each_one_picked() {
    let mut rig = with_models(night(80, 24));
    rig.on(|_: NewGraph| Err(canopy_protocol::Error::bad_request("enough")));
    let rig = typing(rig, &format!("\x02G\t\t\t{OPEN}opus\r{OPEN}codex\r\r"));
    assert_eq!(rig.requests::<NewGraph>()[0].agent.as_deref(), Some("claude/opus, codex"));
}

#[test]
fn a_slow_list_or_a_lost_daemon_is_told_and_typing_still_works() {
    let mut rig = on_the_model_field(80, 24);
    rig.unanswered = Some(vec![]);
    rig.press(OPEN);
    rig.find("Asking claude for its models");
    rig.press(&format!("haiku{TRY}{TRY}"));
    rig.find("Waiting for claude/haiku");
    let probes = rig.unanswered.iter().flatten().filter(|it| format!("{it:?}").contains("haiku"));
    assert_eq!(probes.count(), 1);
    rig.drop_link();
    rig.handle(Event::Connected);
    rig.find("the daemon went away");
    rig.press("\r\r");
    assert_eq!(rig.requests::<Spawn>()[0].model.as_deref(), Some("haiku"));
}

#[test]
fn only_four_agents_are_named_at_first_and_an_untested_one_is_called_so() {
    let entry = |cli: &str| CatalogCli {
        cli: cli.into(),
        label: cli.to_uppercase(),
        untested: cli == "kiro",
        interactive_only: false,
        ..fixtures::catalog().clis[0].clone()
    };
    let with = |installed: &'static [&'static str]| {
        let mut rig = Rig::first_run(80, 24);
        let missing = ["claude", "codex", "opencode", "gemini", "qwen", "kilo"];
        rig.on(move |_: GetCatalog| {
            let clis = installed.iter().copied().map(entry).collect();
            Ok(Catalog { clis, missing_clis: missing.map(entry).into(), ..Catalog::default() })
        });
        pressing(rig, "a")
    };
    pressing(with(&[]), "\x03").find("○ gemini   or 2 more");
    let rig = with(&["kiro"]);
    rig.find("profile for KIRO is untested");
    let rig = pressing(rig, "\x03");
    rig.find("✓ kiro (untested)   ○ claude   ○ codex   ○ opencode");
    assert!(!rig.says("gemini") && !rig.says("more"));
}
