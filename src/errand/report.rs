//! How an errand ended, with the end of what it printed.

use crate::graph::{Exit, Printed};

#[derive(Debug)]
pub struct Report {
    pub(super) exit: Exit,
    pub timed_out: bool,
    pub printed: Printed,
}

impl Report {
    /// Why it failed, in one line.
    pub fn failure(&self) -> Option<String> {
        let Printed { stdout, stderr, error, trouble, stalled, answer, .. } = &self.printed;
        // A harness also tells of the errors that it got over.
        let gave_up = trouble.is_some() || (error.is_some() && answer.trim().is_empty());
        let how = match (&self.exit, stalled) {
            _ if self.timed_out => "it timed out".into(),
            (_, Some(reason)) => return Some(format!("it was ended, since {reason:.300}")),
            (Exit::Code(0), _) if !gave_up => return None,
            (Exit::Code(0), _) => "it could not work".into(),
            (Exit::Code(code), _) => format!("it exited with {code}"),
            _ => "Canopy was stopped while it ran".into(),
        };
        let said = trouble.as_ref().map(|trouble| &trouble.message).or(error.as_ref());
        let last_line = || [stderr, stdout].iter().find_map(|it| it.trim().lines().next_back());
        let why = said.map(String::as_str).or_else(last_line).map(|why| why.replace('\n', " "));
        Some(why.map_or(how.clone(), |why| format!("{how}: {:.300}", why.trim())))
    }
}
