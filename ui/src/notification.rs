//! Desktop notifications, raised by the terminal that Canopy runs in, so that they cross SSH.

use ratatui::text::Line;

use crate::text::{fit, plain};

/// In columns. Desktops show less than this.
const LONGEST_TEXT: usize = 160;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Notifier {
    #[default]
    Bell,
    Osc9,
    Osc99,
    Osc777,
}

/// What a terminal calls itself in `TERM`, `TERM_PROGRAM` or `LC_TERMINAL`, and a variable of its
/// own, which is all that is left of it inside tmux.
const TERMINALS: [(&str, Option<&str>, Notifier); 7] = [
    ("kitty", Some("KITTY_WINDOW_ID"), Notifier::Osc99),
    ("iterm", Some("ITERM_SESSION_ID"), Notifier::Osc9),
    ("ghostty", Some("GHOSTTY_RESOURCES_DIR"), Notifier::Osc777),
    ("wezterm", Some("WEZTERM_PANE"), Notifier::Osc777),
    ("konsole", Some("KONSOLE_VERSION"), Notifier::Osc777),
    ("warp", None, Notifier::Osc777),
    ("foot", None, Notifier::Osc777),
];

impl Notifier {
    pub fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let names = ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].map(&variable);
        let names = names.into_iter().flatten().collect::<Vec<_>>().join(" ").to_lowercase();
        let named = TERMINALS.iter().find(|(name, ..)| names.contains(name));
        let found = named.or_else(|| {
            TERMINALS.iter().find(|(_, own, _)| own.is_some_and(|own| variable(own).is_some()))
        });
        found.map_or(Self::Bell, |&(.., notifier)| notifier)
    }

    pub(crate) fn sequence(self, text: &str, inside_tmux: bool) -> String {
        // A semicolon would start another parameter.
        let text = fit(Line::from(plain(text).replace(';', ",")), LONGEST_TEXT);
        let sequence = match self {
            Notifier::Bell => return "\x07".into(),
            Notifier::Osc9 => format!("\x1b]9;Canopy: {text}\x07"),
            Notifier::Osc99 => format!("\x1b]99;;Canopy: {text}\x1b\\"),
            Notifier::Osc777 => format!("\x1b]777;notify;Canopy;{text}\x07"),
        };
        match inside_tmux {
            true => format!("\x1bPtmux;{}\x1b\\", sequence.replace('\x1b', "\x1b\x1b")),
            false => sequence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_terminal_gets_one_sequence_of_its_own_with_the_text_as_text() {
        for (variables, sequence) in [
            ("TERM=xterm-256color", "\x07"),
            ("TMUX=1", "\x07"),
            ("TERM=xterm-kitty", "\x1b]99;;Canopy: a,]0,b c\x1b\\"),
            ("LC_TERMINAL=iTerm2", "\x1b]9;Canopy: a,]0,b c\x07"),
            ("TERM=foot KITTY_WINDOW_ID=1", "\x1b]777;notify;Canopy;a,]0,b c\x07"),
            ("TMUX=1 WEZTERM_PANE=0", "\x1bPtmux;\x1b\x1b]777;notify;Canopy;a,]0,b c\x07\x1b\\"),
        ] {
            let notifier = Notifier::detect(|name| {
                let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
                pairs.find(|(known, _)| *known == name).map(|(_, value)| value.into())
            });
            assert_eq!(
                notifier.sequence("a;\x07\x1b]0;b\u{9c}\nc", variables.contains("TMUX")),
                sequence,
                "{variables}"
            );
        }
    }
}
