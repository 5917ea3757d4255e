//! The pages that are made from what the binary says of itself.

use std::fmt::Write;

use serde_json::{Value, json};

use super::in_tree;
use crate::command_line::HELP;
use crate::support::{Bridge, World};

#[track_caller]
fn assert_page(name: &str, text: &str) {
    let path = in_tree("docs/reference").join(name);
    let text = format!("<!-- Made by tests/e2e/manual/reference.rs. Do not edit. -->\n\n{text}");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, &text).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == text;
    assert!(is_current, "{name} is out of date: run `INSTA_UPDATE=always cargo test manual::`");
}

/// Text as it reads in a table's cell. What is in backticks is already taken as it stands.
fn cell(text: &str) -> String {
    let escaped = text.split('`').enumerate().map(|(place, part)| match place % 2 {
        0 => part.replace('*', r"\*").replace('<', r"\<"),
        _ => part.into(),
    });
    Vec::from_iter(escaped).join("`").replace('|', r"\|").replace('\n', " ")
}

fn without_global_flags(help: &str) -> String {
    let own = help.split("\n\n").filter(|part| !part.starts_with("On every command:"));
    Vec::from_iter(own).join("\n\n")
}

#[test]
fn commands() {
    let mut page = String::from(
        "# Commands\n\nEach command's help. Every one also takes `--port`, `--host` and `-C`. \
         [The command line](../command-line.md) has what scripts can rely on.\n",
    );
    for (command, help) in &*HELP {
        let depth = command.matches(' ').count();
        let help = without_global_flags(help);
        let marks = if depth > 1 { "###" } else { "##" };
        write!(page, "\n{marks} {command}\n\n```text\n{help}\n```\n").unwrap();
    }
    assert_page("commands.md", &page);
}

#[test]
fn settings() {
    let mut page = String::from(
        "# Settings\n\nChange one with `canopy config set`, or in [`config.toml`](../daemon.md#settings).\n\n\
         | Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
    );
    for row in World::new().canopy(&["config", "list", "--json"]).json().as_array().unwrap() {
        let [key, accepts, meaning] =
            ["key", "accepts", "description"].map(|field| cell(row[field].as_str().unwrap()));
        writeln!(page, "| `{key}` | `{}` | {accepts} | {meaning} |", row["default"]).unwrap();
    }
    assert_page("settings.md", &page);
}

fn type_of(schema: &Value) -> String {
    let joined = |items: &[Value], show: fn(&Value) -> String, between| {
        Vec::from_iter(items.iter().map(show)).join(between)
    };
    match (schema["anyOf"].as_array(), schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(forms), ..) => joined(forms, type_of, " or "),
        (_, Some(words), _) => joined(words, |it| format!("`{}`", it.as_str().unwrap()), ", "),
        (.., Some("array")) => format!("list of {}", type_of(&schema["items"])),
        (.., kind) => kind.unwrap_or("anything").into(),
    }
}

#[test]
fn mcp_tools() {
    let world = World::new();
    let listed = Bridge::open(&mut world.command(&["stdio"])).request("tools/list", json!({}));
    let mut page = String::from(
        "# MCP tools\n\nThe tools as an agent is shown them. [MCP](../mcp.md) says how to reach them, \
         and what each action's own name is.\n",
    );
    for tool in listed["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let about = Vec::from_iter(tool["description"].as_str().unwrap().lines().map(cell));
        write!(page, "\n## {name}\n\n{}\n", about.join("\n- ")).unwrap();
        let fields = schema["properties"].as_object().into_iter().flatten();
        for (place, (field, its)) in fields.enumerate() {
            if place == 0 {
                page += "\n| Parameter | Takes | Meaning |\n|---|---|---|\n";
            }
            let is_required =
                schema["required"].as_array().is_some_and(|it| it.contains(&json!(field)));
            let (mark, meaning) =
                (if is_required { r"\*" } else { "" }, its["description"].as_str());
            let meaning = cell(meaning.unwrap_or_default());
            writeln!(page, "| `{field}`{mark} | {} | {meaning} |", type_of(its)).unwrap();
        }
    }
    assert_page("mcp-tools.md", &page);
}
