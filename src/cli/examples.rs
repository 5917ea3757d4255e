//! The examples at the end of each command's help.

use clap::Command;

const EXAMPLES: &str = include_str!("examples.txt");
/// How many of its commands a group gives an example of.
const SAMPLED_COMMANDS: usize = 3;

fn all() -> impl Iterator<Item = &'static str> {
    EXAMPLES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

pub fn added_to(root: Command) -> Command {
    add(root, &Vec::from_iter(all().map(|line| (line, line))))
}

/// Each example comes with its end, from this command's name on.
fn add(command: Command, examples: &[(&str, &str)]) -> Command {
    let of_this = examples.iter().filter(|(_, end)| first_word(end).0 == command.get_name());
    let examples: Vec<_> = of_this.map(|(line, end)| (*line, first_word(end).1)).collect();
    let (mut shown, mut sampled) = (Vec::new(), Vec::new());
    for (line, end) in &examples {
        let word = first_word(end).0;
        if command.find_subcommand(word).is_none() {
            shown.push(*line);
        } else if sampled.len() < SAMPLED_COMMANDS && !sampled.contains(&word) {
            sampled.push(word);
            shown.push(*line);
        }
    }
    let command = command.mut_subcommands(|inner| add(inner, &examples));
    let heading = match shown.len() {
        0 => return command,
        1 => "Example:",
        _ => "Examples:",
    };
    let style = *command.get_styles().get_header();
    command.after_help(format!("{style}{heading}{style:#}\n  {}", shown.join("\n  ")))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use crate::cli::Arguments;

    #[test]
    fn every_example_parses_and_fits_on_a_line_of_help() {
        for example in super::all() {
            let words = shlex::split(example).unwrap();
            assert_eq!(words[0], "canopy");
            let command = words.iter().take_while(|word| !["|", ">"].contains(&word.as_str()));
            if let Err(misuse) = Arguments::try_parse_from(command) {
                panic!("{example}\n{misuse}");
            }
            assert!(example.chars().count() <= 98, "help would wrap this: {example}");
        }
    }
}
