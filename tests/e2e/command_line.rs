//! What holds for the whole command line: help, completions, and the contract with scripts.

use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Outcome, World};

/// The commands and flags that scripts may rely on. `a|b` is either word.
const CONTRACT: &str = "
attach
new --cli --model --name --dir --worktree --yolo
session new --cli --model --name --dir --worktree --yolo
session list --json
ls --json
session read --history --ansi
session send --enter
session prompt --wait
session wait --for --timeout
session rename|kill|resume
run --agent --reviewer --check --check-timeout --allow-red-base --template --name --lanes
run --max-cost --max-tokens --until --branch --in-place --yolo --wait
land|demo|setup|stdio|bridge|completions|man
report --summary
graph list --workdir --running --json
graph info|report|templates --json
graph new --template --agent --reviewer --check --check-timeout --yolo
graph validate|wait|archive|restore
graph simulate --fail
graph export --output --format
graph import --workdir --name --agent
graph install --workdir --name --as --replace --yes
graph run --queue --workdir --from --idea --sandbox --lanes --wait
graph pause --interrupt
graph continue --retry-current-node --skip-next-spec --from --spec
graph reset --specs --clear-notes --yes
graph autorun --at --quota-reset-message --cancel
graph log --since --kind --spec --follow --json
node install --as --replace --yes
node remove
spec create --name --description --workdir --spec-type --spec-scope --after --queue --group
spec import --queue
spec show|edit|notes
spec complete|skip|reopen --reason
queue create|show|add|remove|move
queue group --clear
roster check|clear
roster set --available --unavailable --reason --until
roster explain --now --json
crew show|create|edit|delete
node|spec|queue|roster|crew|mutex|sandbox|inbox|shelf list --json
sandbox land|restore
sandbox discard --discard-unique-commits
inbox answer|grants|revoke
autonomy --json
shelf add --session
shelf get --output
shelf open|delete
remote on|off|pair|revoke|disconnect|login|logout|uninvite|trust
remote status|devices|invites --json
remote invite --days
relay --listen
browser setup|pair|status|tabs|screenshot|close|cockpit
browser open --label
daemon start --foreground
daemon restart|install-service|uninstall-service
daemon status --json
daemon logs --follow
daemon stop --force
doctor --restore
mcp install|remove
update --check
registry refresh --local-registry
agent list|show --json
agent add|watch|run|logs|enable|disable
agent remove --yes
rag add|auto-index|backfill|compact
rag search|report --json
rag purge --yes
missions --json
clean --dry-run --older-than --hard --no-reclaim --yes
config list --group --json
config get|set|reset|path
";

/// Those that are empty in a new home.
const LISTINGS: [&str; 18] = [
    "agent list",
    "session list",
    "graph list",
    "spec list",
    "queue list",
    "roster list",
    "crew list",
    "mutex list",
    "sandbox list",
    "inbox list",
    "inbox grants",
    "inbox log",
    "shelf list",
    "remote devices",
    "remote invites",
    "remote trust list",
    "browser tabs",
    "thread list",
];

fn typed(world: &World, line: &str) -> Outcome {
    world.canopy(&Vec::from_iter(line.split_whitespace()))
}

/// The indented lines under a heading of a command's help.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    let lines = help.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
    lines.take_while(|line| line.is_empty() || line.starts_with(' ')).collect()
}

/// Each command with its help, in the order in which help lists them.
pub static HELP: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let (world, mut unread, mut all) = (World::new(), vec!["canopy".to_owned()], Vec::new());
    while let Some(command) = unread.pop() {
        let help = typed(&world, &format!("{} -h", &command["canopy".len()..])).ok();
        let rows = help
            .lines()
            .filter(|line| line.ends_with("ommands:"))
            .flat_map(|heading| section(&help, heading));
        let rows = Vec::from_iter(rows).into_iter().filter_map(|row| row.strip_prefix("  "));
        let names = rows.filter_map(|row| row.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        unread.extend(names.rev().map(|name| format!("{command} {name}")));
        all.push((command, help));
    }
    assert!(all.len() > 150, "only {} commands were found", all.len());
    all
});

#[test]
fn every_command_s_help_shows_an_example_of_that_command() {
    for (command, help) in &*HELP {
        let is_its_own = |line: &&str| format!("{line} ").starts_with(&format!("  {command} "));
        let examples = section(help, "Example");
        let is_shown = !examples.is_empty() && examples.iter().all(is_its_own);
        assert!(is_shown, "src/cli/examples.txt needs a line for {command}");
    }
}

#[test]
fn the_man_page_has_every_command_with_its_flags_and_needs_no_home() {
    let world = World::new();
    let page = Outcome::of(world.command(&["man"]).env_remove("HOME")).ok().replace("\\-", "-");
    let parts = Vec::from_iter(page.split("\n.SS "));
    assert_eq!(parts.len(), HELP.len());
    for (command, help) in &HELP[1..] {
        let part =
            parts.iter().find(|it| it.starts_with(&format!("\"{command}\"\n"))).expect(command);
        let words =
            section(help, "Options:").into_iter().filter_map(|it| it.split_whitespace().next());
        for flag in words.filter(|word| word.starts_with("--")) {
            assert!(part.contains(flag.trim_end_matches([',', ';'])), "{flag} in {part}");
        }
    }
}

#[test]
fn every_way_to_help_has_the_examples_and_bad_usage_exits_2() {
    let world = World::new();
    for asked in ["queue -h", "help queue", "queue help"] {
        assert!(typed(&world, asked).ok().contains("Examples:\n  canopy queue create bugs\n"));
    }
    let bare = typed(&world, "queue");
    assert_eq!((bare.code, bare.stdout.as_str()), (2, ""));
    assert!(bare.stderr.contains("canopy queue create bugs"), "{bare:?}");
    for misuse in ["queue create", "nonsense", "session list --nonsense", "completions dos"] {
        let outcome = typed(&world, misuse);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""), "{misuse}");
    }
    let help = typed(&world, "session prompt --help").ok();
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("help_of_a_command", help);
    });
}

#[test]
fn every_command_and_flag_of_the_contract_exists() {
    let world = World::new();
    for row in CONTRACT.trim().lines() {
        let (flags, words): (Vec<_>, Vec<_>) = row.split(' ').partition(|it| it.starts_with('-'));
        let commands = words.iter().fold(vec![String::new()], |starts, word| {
            let longer = |start| word.split('|').map(move |word| format!("{start} {word}"));
            starts.iter().flat_map(longer).collect()
        });
        for command in commands {
            let help = typed(&world, &format!("{command} -h")).ok();
            // A word that is taken for an argument would give the help of the command before it.
            let usage = format!("Usage: canopy{}", command.replace("bridge", "stdio"));
            assert!(help.contains(&usage), "canopy{command} is missing:\n{help}");
            let options = [section(&help, "Options:"), section(&help, "On every")].concat();
            let declared = options.iter().flat_map(|line| line.split_whitespace().take(2));
            let declared: Vec<_> = declared.collect();
            for flag in flags.iter().chain(&["--port", "--host"]) {
                assert!(declared.contains(flag), "canopy{command} has no {flag}:\n{help}");
            }
        }
    }
}

#[test]
fn an_empty_listing_is_an_empty_array() {
    let world = World::new();
    typed(&world, "daemon start").ok();
    for listing in LISTINGS {
        assert_eq!(typed(&world, &format!("{listing} --json")).json(), json!([]), "{listing}");
    }
}

#[test]
fn with_no_daemon_a_command_works_alone_or_exits_3_and_starts_none() {
    let world = World::new();
    let graph = json!({"format_version": 100, "name": "g", "edges": [], "nodes": [
        {"name": "test", "kind": "check", "config": {"command": "true"}},
    ]});
    world.write("g.json", &graph.to_string());
    let alone = [
        "graph validate g.json",
        "graph simulate g.json",
        "graph list",
        "node list",
        "missions",
        "roster explain overloaded",
        "config list",
        "config get tui.mouse",
        "config path",
    ];
    alone.iter().for_each(|command| drop(typed(&world, command).ok()));
    for command in ["doctor", "graph info absent", "agent show absent"] {
        assert!(typed(&world, command).code < 2, "{command}");
    }

    let others = [
        "graph list --running",
        "graph run g",
        "session read any",
        "queue create bugs",
        "config reset tui.mouse",
        "autonomy",
        "autonomy ask",
        "remote on",
        "remote off",
        "browser pair",
        "notify test",
    ];
    for command in
        LISTINGS.map(|it| format!("{it} --json")).into_iter().chain(others.map(Into::into))
    {
        let Outcome { code, stdout, stderr } = typed(&world, &command);
        assert_eq!((code, stdout.as_str()), (3, ""), "{command}: {stderr}");
        assert!(stderr.contains("daemon not reachable"), "{command}: {stderr}");
    }
    assert_eq!(world.status()["running"], false);
}

#[test]
fn completions_need_no_home_and_leave_out_the_hidden_roles() {
    let mut world = World::new();
    world.env.remove("HOME");
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = world.canopy(&["completions", shell]).ok();
        assert!(script.contains("retry-current-node") && !script.contains("over-ssh"), "{shell}");
    }
    let script = world.canopy(&["completions", "bash"]).ok();
    for values in ["pass fail retry", "json toml mermaid", "ask flow trusted", "view type"] {
        assert!(script.contains(values), "{values}");
    }
    world.env.insert("HOME".into(), world.path("").display().to_string());
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_flags_and_values() {
    let world = World::new();
    world.add_tool("bash");
    world.write("script", &world.canopy(&["completions", "bash"]).ok());
    let offered = |line: &str| {
        let complete = format!(
            r#". ./script; COMP_WORDS=(canopy {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _canopy canopy "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        );
        Outcome::of(world.program("bash").args(["-c", &complete])).ok()
    };
    assert_eq!(offered("sess"), "session");
    assert_eq!(offered("graph continue --sk"), "--skip-next-spec");
    assert_eq!(offered("graph take-over --fr"), "--fresh");
    assert_eq!(offered("report bl"), "blocked");
}
