//! How a command that did not succeed ends: its message and its exit code.

use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind::{DisplayHelp, DisplayHelpOnMissingArgumentOrSubcommand};

use super::{Arguments, context, examples, output, overview};
use crate::home::Home;
use crate::store::Trouble;
use crate::{keeper, redact, ssh};

pub const EXIT_USAGE: u8 = 2;
pub const EXIT_UNREACHABLE: u8 = 3;
pub const EXIT_PAUSED: u8 = 4;

/// Prints help or a usage error. That repeats what was typed, which may be a token.
pub fn leave_on(misuse: &clap::Error) -> ! {
    // Only help pays for its examples.
    if let DisplayHelp | DisplayHelpOnMissingArgumentOrSubcommand = misuse.kind()
        && let Err(help) =
            overview::grouped(examples::added_to(Arguments::command())).try_get_matches()
    {
        help.exit()
    }
    let mut text = misuse.to_string();
    redact::hide_tokens(&mut text);
    if text == misuse.to_string() {
        misuse.exit()
    }
    output::note(text.trim_end());
    std::process::exit(EXIT_USAGE.into())
}

pub fn report(failure: &anyhow::Error) -> ExitCode {
    if failure.is::<output::ReaderLeft>() {
        return ExitCode::SUCCESS;
    }
    if context::is_unreachable(failure) {
        output::note(&match failure.downcast_ref::<context::OutOfOrder>() {
            Some(why) => format!("canopy: daemon not reachable: {why}"),
            None if Home::locate().is_ok_and(|home| keeper::standing(&home).is_some()) => {
                "canopy: daemon not reachable: it went away before it answered; the request was \
                 not sent again, so see whether it took effect"
                    .into()
            }
            None => "canopy: daemon not reachable; start it with `canopy daemon start`".into(),
        });
        return ExitCode::from(EXIT_UNREACHABLE);
    }
    // A command that reads the database itself may be the first to meet a bad page.
    let trouble = Home::locate().ok().and_then(|home| Trouble::behind(failure, &home.database()));
    output::note(&match trouble {
        Some(damage @ Trouble::Damaged(_)) if failure.is::<rusqlite::Error>() => {
            format!("canopy: {damage}")
        }
        _ => format!("canopy: {failure:#}"),
    });
    if failure.is::<ssh::Unreachable>() {
        ExitCode::from(EXIT_UNREACHABLE)
    } else {
        ExitCode::FAILURE
    }
}
