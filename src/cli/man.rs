//! `canopy man`: one page for every command, made from the help of each.

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};
use roff::{Roff, bold, italic, roman};

use super::{Arguments, examples, output};

const DESCRIPTION: [&str; 3] = [
    "Canopy runs coding agents side by side in sessions that outlive your terminal, takes a \
     backlog of tasks through implement, check, review and commit, and gathers what needs you in \
     one inbox. A daemon holds all state; the TUI and the commands below are its clients.",
    "With no command, it opens the TUI. There, Ctrl+B : finds any action, F1 lists the keys, and \
     Ctrl+B d leaves with everything still running.",
    "A session, graph, queue or spec is named by its name, its id or a unique start of that.",
];

const LISTS: [(&str, &[(&str, &str)]); 3] = [
    (
        "EXIT STATUS",
        &[
            ("0", "Done"),
            ("1", "Failed or refused, with the reason on standard error"),
            ("2", "Bad usage"),
            ("3", "The daemon, or the server that --host names, is not reachable"),
            ("4", "A graph that was waited for is paused or blocked"),
        ],
    ),
    ("ENVIRONMENT", &[("CANOPY_HOME", "The folder of all state, in place of ~/.canopy")]),
    (
        "FILES",
        &[
            ("~/.canopy/config.toml", "Settings, which `canopy config list` explains"),
            ("~/.canopy/logs/daemon.log", "The daemon's log"),
            (".canopy/project.toml", "In a repository: its check, and what a worktree needs"),
        ],
    ),
];

pub fn print() -> Result<()> {
    let mut root = examples::added_to(Arguments::command()).disable_help_subcommand(true);
    root.build();
    let (mut page, source) = (Roff::new(), concat!("Canopy ", env!("CARGO_PKG_VERSION")));
    page.control("TH", ["CANOPY", "1", r#""""#, source]);
    page.control("SH", ["NAME"]);
    page.text([roman(concat!("canopy - ", env!("CARGO_PKG_DESCRIPTION")))]);
    page.control("SH", ["SYNOPSIS"]).text([roman(usage(&mut root))]);
    page.control("SH", ["DESCRIPTION"]);
    for (place, paragraph) in DESCRIPTION.into_iter().enumerate() {
        if place > 0 {
            page.control("PP", []);
        }
        page.text([roman(paragraph)]);
    }
    page.control("SH", ["OPTIONS"]);
    root.get_arguments().for_each(|argument| add_argument(&mut page, argument));
    page.control("SH", ["COMMANDS"]);
    add_commands(&mut page, &mut root);
    for (heading, entries) in LISTS {
        page.control("SH", [heading]);
        for (term, meaning) in entries {
            page.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
    }
    output::raw(page.render().as_bytes())
}

fn add_commands(page: &mut Roff, parent: &mut Command) {
    for command in parent.get_subcommands_mut().filter(|command| !command.is_hide_set()) {
        page.control("SS", [command.get_bin_name().unwrap_or_default()]);
        page.text([italic(usage(command))]).control("PP", []);
        let about = command.get_long_about().or(command.get_about());
        page.text([roman(about.map(ToString::to_string).unwrap_or_default())]);
        let is_its_own = |it: &&Arg| it.get_help_heading().is_none() && it.get_id() != "help";
        command.get_arguments().filter(is_its_own).for_each(|it| add_argument(page, it));
        if let Some(examples) = command.get_after_help().filter(|_| !command.has_subcommands()) {
            page.control("PP", []).control("EX", []);
            page.text([roman(examples.to_string())]).control("EE", []);
        }
        add_commands(page, command);
    }
}

fn usage(command: &mut Command) -> String {
    command.render_usage().to_string().trim_start_matches("Usage: ").into()
}

fn add_argument(page: &mut Roff, argument: &Arg) {
    if argument.is_hide_set() {
        return;
    }
    let short = argument.get_short().filter(|_| argument.get_long().is_some());
    let short = short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    let mut meaning = Vec::from_iter(argument.get_help().map(ToString::to_string));
    if argument.get_action().takes_values() {
        let words = argument.get_possible_values();
        if !words.is_empty() {
            let words = Vec::from_iter(words.iter().map(|word| word.get_name()));
            meaning.push(format!("[one of: {}]", words.join(", ")));
        }
        let defaults = argument.get_default_values().iter();
        meaning.extend(defaults.map(|value| format!("[default: {}]", value.display())));
    }
    page.control("TP", []).text([bold(format!("{short}{argument}"))]);
    page.text([roman(meaning.join(" "))]);
}
