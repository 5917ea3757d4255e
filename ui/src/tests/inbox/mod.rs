//! The inbox, the dial and the log.

mod answering;
mod counting;
mod dial;

use canopy_protocol::consent::{Autonomy, GetAutonomy, Level, ListGrants};
use canopy_protocol::inbox::{
    AnswerItem, Answered, AuditEntry, Choice, Detail, Format, Item, ItemKind, Items, ListAudit,
    ListInbox, Outcome,
};
use canopy_protocol::layout::View;
use canopy_protocol::{Event as Pushed, Risk};
use serde_json::{from_value, json};

use super::fixtures::{after, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

const DIFF: &str = "--- a/src/login.rs\n+++ b/src/login.rs\n@@ -4,3 +4,3 @@\n fn next() -> Url {\n\
                    -    home()\n+    asked_for().unwrap_or_else(home)\n }\n";

fn consent(id: &str, title: &str, risk: Risk, details: Vec<Detail>) -> Item {
    let is_eligible = risk < Risk::High;
    let (capability, reason) =
        if is_eligible { ("spec_create", "autonomy_ask") } else { ("send", "high_risk") };
    let terms = json!({
        "capabilityRef": capability, "effectiveRisk": risk, "reason": reason,
        "alwaysEligible": is_eligible, "expiresAt": after(9999), "threadId": "t", "turnId": id,
    });
    Item {
        details,
        choices: Choice::of_decisions(
            is_eligible.then_some("always allow spec_create up to low risk"),
        ),
        view: Some(View::Terminal("add-search".into())),
        consent: from_value(terms).unwrap(),
        ..Item::new(id.into(), ItemKind::Consent, title, "session add-search", after(-400))
    }
}

fn command() -> Item {
    let text = "cargo build --release && rsync -az --delete target/release/api \
                deploy@staging:/srv/api/bin/ && ssh deploy@staging systemctl restart api\n";
    let details = [("session", "s4"), ("text", text)];
    let details = details.map(|(label, text)| Detail::new(label, text, Format::Code));
    consent("a", "type into the shell s4", Risk::High, details.into())
}

fn spec() -> Item {
    let steps: String = (1..=60).map(|step| format!("step {step}\n")).collect();
    let details = vec![Detail::new("description", steps.trim_end(), Format::Code)];
    consent("b", "add the spec \"Page the results\"", Risk::Low, details)
}

fn edit() -> Item {
    Item {
        details: vec![Detail::new("src/login.rs", DIFF, Format::Diff)],
        choices: Choice::of_decisions(None),
        view: Some(View::Terminal("fix-login".into())),
        ..Item::new(
            "c".into(),
            ItemKind::Permission,
            "Edit src/login.rs",
            "session fix-login",
            after(-90),
        )
    }
}

fn question() -> Item {
    let text = "Which store should hold the counters?";
    Item {
        details: vec![Detail::new("question", text, Format::Text)],
        choices: ["Redis", "deny"].map(|it| Choice::new(it, it)).into(),
        takes_text: true,
        view: Some(View::Graph("g".into())),
        ..Item::new("d".into(), ItemKind::Question, text, "node review of nightly", after(-5))
    }
}

fn entry(decision: &str, text: &str, seconds: i64) -> AuditEntry {
    from_value(json!({
        "at": after(seconds), "decision": decision, "subject": "spec_create", "risk": "low",
        "asker": "session add-search", "text": text,
    }))
    .unwrap()
}

/// Has the daemon know of an inbox with these items. It takes a connection to hear of them.
fn serve(daemon: &mut Rig, items: Vec<Item>) {
    daemon.on(move |_: ListInbox| Ok(Items { items: items.clone() }));
    daemon.on(|_: GetAutonomy| Ok(Autonomy::new(Level::Trusted, Some(Level::Ask))));
    let grant = json!({
        "capabilityRef": "spec_update", "maxRisk": "medium", "grantedFromRequestId": "x",
        "createdAt": after(-3600),
    });
    daemon.on(move |_: ListGrants| Ok(from_value(json!({"grants": [grant]})).unwrap()));
    let entries = [
        entry("deny", "add the spec \"Drop the users table\": not before we have a backup", -60),
        entry("asked", "add the spec \"Drop the users table\"", -120),
        entry("announced", "add the spec \"Rate limits\"", -90_000),
    ];
    daemon.on(move |_: ListAudit| Ok(from_value(json!({"entries": entries})).unwrap()));
    daemon.on(|_: AnswerItem| Ok(Answered::new(Outcome::Done, "Allowed and done.")));
}

fn holding(mut rig: Rig, items: Vec<Item>) -> Rig {
    serve(&mut rig, items);
    rig.state.host.hello.features.push("inbox".into());
    rig.handle(Event::Connected);
    rig
}

fn four_items(cols: u16, rows: u16) -> Rig {
    holding(busy_day(cols, rows), vec![command(), spec(), edit(), question()])
}

/// Presses the keys, and takes the time to read what they bring up.
fn reading(rig: Rig, keys: &str) -> Rig {
    let mut rig = pressing(rig, keys);
    rig.wait(1000);
    rig
}

fn inbox(cols: u16, rows: u16) -> Rig {
    reading(four_items(cols, rows), "\x02i")
}

fn clear(rig: &mut Rig, id: &str) {
    rig.push(Pushed::InboxCleared { id: id.into() });
}

const SCENES: &[(&str, Scene)] = &[
    ("inbox_command", inbox),
    ("inbox_long", |cols, rows| pressing(inbox(cols, rows), "j")),
    ("inbox_diff", |cols, rows| pressing(inbox(cols, rows), "jj")),
    ("inbox_question", |cols, rows| pressing(inbox(cols, rows), "jjj")),
    ("inbox_note", |cols, rows| pressing(inbox(cols, rows), "Nnot on a Friday")),
    ("inbox_in_a_split", |cols, rows| pressing(inbox(cols, rows), "\x02%")),
    ("inbox_gone", |cols, rows| {
        let mut rig = inbox(cols, rows);
        clear(&mut rig, "a");
        rig
    }),
    ("inbox_empty", |cols, rows| pressing(holding(Rig::first_run(cols, rows), vec![]), "\x02i")),
    ("inbox_dial", |cols, rows| pressing(four_items(cols, rows), "\x02A")),
    ("inbox_log", |cols, rows| pressing(four_items(cols, rows), "\x02I")),
    ("inbox_announced", |cols, rows| {
        let mut rig = four_items(cols, rows);
        for name in ["one", "two", "three"] {
            rig.push(Pushed::Announced {
                entry: entry("announced", &format!("add spec {name}"), 0),
            });
        }
        rig
    }),
];

#[test]
fn the_inbox_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}
