use std::fs::File;

use serde_json::{Value, json};

use super::{Desk, TAGGED};
use crate::graph::assert_has;
use crate::support::Outcome;

impl Desk {
    /// What became of each task.
    #[track_caller]
    fn import(&self, arguments: &str) -> String {
        let specs = self.run(&format!("spec import --json {arguments}")).json();
        let outcomes = specs.as_array().unwrap().iter().map(|it| it["outcome"].as_str().unwrap());
        outcomes.collect::<Vec<_>>().join(" ")
    }

    fn after(&self, spec: &str) -> Value {
        let spec = self.run(&format!("spec show {spec} --json")).json();
        spec["after"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
    }
}

#[test]
fn a_second_import_changes_only_what_reads_differently() {
    let desk = Desk::new();
    let project = desk.0.project();
    project.write(
        "my tasks/01-api.md",
        "\u{feff}---\r\nafter: [3, list]\r\ngroup: web\r\n---\r\n# api\r\n",
    );
    project
        .write("my tasks/02-wrap.md", &format!("---\ntype: Fix\nafter:\n  - API\n---\n{TAGGED}"));
    project.write("my tasks/03-café.md", "---\ngroup: web\n---\n# db");
    project.write("my tasks/list.md", "- [ ] x\n- [x] old\n- [ ] y");

    assert_eq!(desk.import("'my tasks' --queue q"), "created created created created created");
    assert_eq!(desk.order("q"), "api:web db:web 02-wrap x y");
    assert_eq!([desk.after("api"), desk.after("FIX-1")], [json!(["db", "x", "y"]), json!(["api"])]);

    desk.run("spec complete db --reason done").ok();
    project.write("my tasks/03-café.md", "# db, edited");
    project.write("my tasks/02-wrap.md", "---\ntype: fix\n---\n# wrap");
    project.write("my tasks/list.md", "- [ ] w\n- [x] x\n- [ ] y");
    let again = desk.import("'./my tasks/' --queue q");
    assert_eq!(again, "updated updated unchanged created unchanged");
    assert_eq!(desk.order("q"), "api:web db:web wrap x y w");
    assert_eq!(desk.after("FIX-1"), json!([]));

    project.write("later/z.md", "---\nafter: ../my tasks/01-api.md, FIX-1\n---\n# z");
    let outcome = desk.run("spec import later 'my tasks/03-café.md'");
    assert_has(
        outcome.stderr,
        &["03-café.md changed after it was done", "1 created, 0 updated, 1 unchanged"],
    );
    assert_eq!(desk.after("z"), json!(["api", "wrap"]));
}

#[test]
fn an_issue_is_one_spec_wherever_its_listing_comes_from() {
    let desk = Desk::new();
    let issues = json!([
        {"number": 12, "title": "fix(ui): crash", "body": "Steps:\r\n1. Open", "labels": []},
        {"number": 9, "title": "No body", "body": null},
        {"number": 3, "title": "Old", "body": "", "state": "CLOSED"},
    ]);
    desk.0.project().write("issues.json", &issues.to_string());
    assert_eq!(desk.import("issues.json"), "created created");
    assert_eq!(desk.run("spec show FIX-1 --json").json()["description"], "Steps:\n1. Open");

    let url = "https://example.com/owner/repo/issues/9";
    let viewed = json!({"number": 9, "url": url, "title": "Retitled", "body": "Now"});
    let mut piped = desk.0.world.command(&["spec", "import", "-"]);
    piped.current_dir(desk.0.world.path("project"));
    piped.stdin(File::open(desk.0.world.write("piped", &viewed.to_string())).unwrap());
    Outcome::of(&mut piped).ok();
    assert_eq!(desk.column("name"), json!(["crash", "Retitled"]));

    desk.0.project().write("issues.json", "[]\n");
    assert_eq!(desk.import("issues.json"), "");
}

#[test]
fn a_refused_import_names_the_file_and_makes_nothing() {
    let desk = Desk::new();
    let project = desk.0.project();
    project.write("tasks/a.md", "---\nafter: b\n---\n# a");
    for (name, content, expected) in [
        ("tasks/b.md", "---\nafter: a\n---\n# b", "`a` after `b` after `a` is a cycle"),
        ("tasks/b.md", "---\nafter: 7\n---\n# b", "tasks/b.md comes after `7`, which is no task"),
        (
            "tasks/b.md",
            "<spec><objective>o</objective></spec>",
            "tasks/b.md: spec `b` is missing <func",
        ),
        (
            "bad.json",
            r#"[{"number": 1}]"#,
            "bad.json is not a list of issues: missing field `title`",
        ),
    ] {
        project.write(name, content);
        assert_has(desk.run(&format!("spec import tasks {name} --queue q")).refused(), &[expected]);
    }
    assert_has(desk.run("spec import 'no such thing'").refused(), &["no file or folder"]);
    assert_eq!([desk.column("id"), desk.run("queue list --json").json()], [json!([]), json!([])]);
}
