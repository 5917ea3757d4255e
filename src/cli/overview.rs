//! The first page of help, which sorts the commands by what a person wants to do.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &str); 7] = [
    ("Terminal", "new attach ls session metrics"),
    ("Backlog", "run demo diff land graph spec queue sandbox node skill mutex report"),
    ("Attention", "inbox autonomy notify ask thread"),
    ("Agent", "agent roster crew models probe rag shelf browser mcp stdio"),
    ("Remote", "remote host relay"),
    ("Upkeep", "setup doctor config daemon update registry clean"),
    ("Learning", "missions man completions"),
];

pub fn grouped(root: Command) -> Command {
    let styles = root.get_styles();
    let (header, literal) = (*styles.get_header(), *styles.get_literal());
    let mut page = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (group, names) in GROUPS {
        let _ = writeln!(page, "\n{header}{group} commands:{header:#}");
        for command in names.split(' ').filter_map(|name| root.find_subcommand(name)) {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            let _ = writeln!(page, "  {literal}{name:12}{literal:#} {about}");
        }
    }
    root.help_template(format!("{page}\n{header}Options:{header:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_visible_command_is_in_one_group() {
        let root = crate::cli::Arguments::command();
        let visible = root.get_subcommands().filter(|command| !command.is_hide_set());
        let mut names = Vec::from_iter(visible.map(clap::Command::get_name));
        let mut grouped = Vec::from_iter(super::GROUPS.iter().flat_map(|(_, it)| it.split(' ')));
        names.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, names);
    }
}
