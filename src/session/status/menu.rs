//! The menu that an agent opens at a usage limit. Its options are known by their labels alone.

use std::sync::LazyLock;

use regex::RegexSet;

const POINTERS: [char; 6] = ['❯', '›', '●', '>', '▶', '→'];

/// The best first. A label that spends money comes last, and is never chosen whatever else it says.
const LABELS: [&str; 4] = [
    r"^stop\b",
    r"^wait\b",
    r"^keep (current model|waiting)\b",
    r"upgrade|extra usage|more usage|credits|funds|\b(buy|purchase|pay|paid|billing|subscribe)\b|[$€£]",
];
const PAID: usize = LABELS.len() - 1;

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use them")]
static KNOWN: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(LABELS).expect("valid patterns"));

#[derive(Debug, Clone, PartialEq)]
pub struct Menu {
    /// In lower case.
    pub labels: Vec<String>,
    pub selected: usize,
    /// The line on which it starts.
    pub top: usize,
}

impl Menu {
    /// `lines` are the screen's, without frames.
    pub fn find(lines: &[String]) -> Option<Self> {
        let pointed = lines.iter().rposition(|line| line.starts_with(POINTERS))?;
        let is_numbered = option(&lines[pointed]).0;
        let is_filled = |line: &&String| !line.is_empty();
        let first = pointed - lines[..pointed].iter().rev().take_while(is_filled).count();
        let end = pointed + lines[pointed..].iter().take_while(is_filled).count();
        // In a numbered menu, a line with no number describes the option above it.
        let options: Vec<_> = (first..end)
            .map(|row| (row, option(&lines[row])))
            .filter(|(_, (has_number, _))| *has_number == is_numbered)
            .collect();
        let selected = options.iter().position(|(row, _)| *row == pointed)?;
        let labels: Vec<_> = options.into_iter().map(|(_, (_, label))| label).collect();
        let tells_of_limit = lines.iter().any(|line| {
            let line = line.to_lowercase();
            line.contains("limit") || line.contains("quota")
        });
        if !tells_of_limit || labels.len() < 2 {
            return None;
        }
        let known = labels.iter().filter(|label| KNOWN.is_match(label)).count();
        (known >= if is_numbered { 1 } else { 2 }).then_some(Self { labels, selected, top: first })
    }

    /// The option that waits, and costs nothing.
    pub fn free_choice(&self) -> Option<usize> {
        let rank = |label: &String| {
            let found = KNOWN.matches(label);
            found.iter().next().filter(|_| !found.matched(PAID))
        };
        let ranked = self.labels.iter().enumerate().filter_map(|(at, it)| Some((rank(it)?, at)));
        ranked.min().map(|(_, at)| at)
    }
}

/// Whether the line has a number, and its label.
fn option(line: &str) -> (bool, String) {
    let line = line.trim_start_matches(POINTERS).trim_start();
    let rest = line.trim_start_matches(|char: char| char.is_ascii_digit());
    let label = rest.strip_prefix(['.', ')']).filter(|_| rest.len() < line.len());
    (label.is_some(), label.unwrap_or(line).trim().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(screen: &str) -> Option<(usize, Option<usize>)> {
        let lines: Vec<_> = screen.split('|').map(String::from).collect();
        Menu::find(&lines).map(|menu| (menu.selected, menu.free_choice()))
    }

    #[test]
    fn the_free_option_is_found_wherever_it_stands() {
        for (screen, expected) in [
            ("❯ 1. Upgrade your plan|2. Stop and wait for limit to reset", Some((0, Some(1)))),
            ("1. Stop and wait for limit to reset|❯ 2. Upgrade your plan", Some((1, Some(0)))),
            ("❯ Upgrade your plan|Stop and wait for limit to reset", Some((0, Some(1)))),
            (
                "Limit reached||● 1. Switch to flash|is faster|2. Upgrade|3. Stop",
                Some((0, Some(2))),
            ),
            ("Limit reached||❯ 1. Stop waiting and buy credits|2. Upgrade", Some((0, None))),
            ("Raise the limit?||❯ 1. Yes|2. No", None),
            ("> upgrade the rate limit crate|Done.", None),
        ] {
            assert_eq!(choice(screen), expected, "{screen}");
        }
    }
}
