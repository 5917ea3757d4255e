//! `canopy shelf`

mod transfer;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use canopy_protocol::ErrorCode;
use canopy_protocol::client::Connection;
use canopy_protocol::session::{GetSession, SessionKind};
use canopy_protocol::shelf::{
    DeleteFile, FilesSent, ListShelf, MAX_PATHS, SendFiles, ShelfItem, TellOfFile, Unsent,
    check_name, size_in_words,
};

use super::{Context, output, over_ssh, when};
use crate::id;
use crate::wording::cut;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the files of every shelf, the newest first
    List {
        /// Only this session's
        #[arg(long)]
        session: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Put files of this machine on a shelf; with --host they are uploaded
    Add(Add),
    /// Copy a file to this machine
    Get {
        #[command(flatten)]
        named: Named,
        /// A file, a folder, or - for standard output [default: its name, in this folder]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
        /// Replace a file that is there
        #[arg(long)]
        force: bool,
    },
    /// Open a file with this machine's program for its type
    Open(Named),
    /// Delete a file for good
    Delete(Named),
    /// Tell a session's agent of a file, or type its path into a shell with no Enter
    Send {
        #[command(flatten)]
        named: Named,
        session: String,
    },
}

#[derive(clap::Args)]
pub struct Named {
    /// Its id, a unique prefix of that, or its name
    file: String,
}

#[derive(clap::Args)]
pub struct Add {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// On this session's shelf, whose agent is told [default: the host's shelf]
    #[arg(long)]
    session: Option<String>,
    /// What they are, in up to 500 characters
    #[arg(long, allow_hyphen_values = true)]
    caption: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Where the daemon is.
#[derive(Clone, Copy, PartialEq)]
enum Host {
    Here,
    Afar,
}

impl Command {
    /// Such a command stays on the person's machine under `--host`.
    pub fn carries_files(&self) -> bool {
        matches!(self, Self::Add(_) | Self::Get { .. } | Self::Open(_))
    }
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    perform(context.connect()?, Host::Here, command)
}

pub fn run_against(host: &str, command: Command) -> Result<()> {
    perform(over_ssh::near::connect(host)?, Host::Afar, command)
}

fn perform(mut connection: Connection, host: Host, command: Command) -> Result<()> {
    let connection = &mut connection;
    match command {
        Command::List { session, json } => {
            let items = connection.call(&ListShelf { all: session.is_none(), id: session })?.items;
            if json { output::json(&items) } else { list(items) }
        }
        Command::Add(arguments) => add(connection, host, arguments),
        Command::Get { named, output: place, force } => {
            let item = named.find(connection)?;
            let bytes = transfer::download(connection, &item)?;
            match place.unwrap_or(".".into()) {
                place if place.as_os_str() == "-" => output::raw(&bytes),
                place if place.is_dir() => save(&place.join(&item.name), &bytes, force),
                place => save(&place, &bytes, force),
            }
        }
        Command::Open(named) => {
            let item = named.find(connection)?;
            let path = match host {
                Host::Here => item.path.into(),
                Host::Afar => {
                    let bytes = transfer::download(connection, &item)?;
                    canopy_ui::temporary_copy(&item.name, &bytes)?
                }
            };
            canopy_ui::open_on_desktop(&path)?;
            output::line(&path.display().to_string())
        }
        Command::Delete(named) => {
            let ShelfItem { file_id, name, .. } = named.find(connection)?;
            connection.call(&DeleteFile { file_id })?;
            output::line(&format!("Deleted {name}."))
        }
        Command::Send { named, session } => {
            let ShelfItem { file_id, name, .. } = named.find(connection)?;
            connection.call(&TellOfFile { file_id, id: session.clone() })?;
            let session = connection.call(&GetSession { id: session })?;
            output::line(&match session.kind {
                SessionKind::Agent => {
                    format!("{} is told of {name} once it is ready.", session.name)
                }
                SessionKind::Terminal => format!("Typed the path of {name} into {}.", session.name),
            })
        }
    }
}

impl Named {
    fn find(&self, connection: &mut Connection) -> Result<ShelfItem> {
        let items = connection.call(&ListShelf { id: None, all: true })?.items;
        let found = id::resolve("file", &self.file, items, |item| (&item.file_id, &item.name));
        let item = found.map_err(|mut error| {
            if error.code == ErrorCode::NotFound {
                error.message = format!("no shelf has a file `{}`; list them to see", self.file);
            }
            error
        })?;
        // Another machine does not choose where this one writes.
        check_name(&item.name)?;
        Ok(item)
    }
}

fn list(items: Vec<ShelfItem>) -> Result<()> {
    if items.is_empty() {
        return output::advice("There are no files; `canopy shelf add <file>` shelves one.");
    }
    let row = |item: ShelfItem| {
        let shelf = item.session_name.unwrap_or("(host)".into());
        let (size, added) = (size_in_words(item.size), when::local(item.created_at));
        let caption = item.caption.unwrap_or_default();
        [item.file_id, cut(&item.name, 60), size, shelf, item.from.to_string(), added, caption]
    };
    output::table(
        ["id", "name", "size", "shelf", "from", "added", "caption"],
        items.into_iter().map(row),
    )
}

fn add(connection: &mut Connection, host: Host, arguments: Add) -> Result<()> {
    let (Add { files, session, caption, json }, mut sent) = (arguments, FilesSent::default());
    let paths = Vec::from_iter(files.iter().map(|path| path.display().to_string()));
    for paths in paths.chunks(MAX_PATHS) {
        let request = SendFiles {
            paths: paths.into(),
            caption: caption.clone(),
            session_id: session.clone(),
        };
        let FilesSent { items, errors } = match host {
            Host::Here => connection.call(&request)?,
            Host::Afar => transfer::upload(connection, request)?,
        };
        sent.items.extend(items);
        sent.errors.extend(errors);
    }
    if json {
        output::json(&sent.items)?;
    }
    for item in sent.items.iter().filter(|_| !json) {
        output::line(&format!("{}  {}", item.file_id, item.path))?;
    }
    let failures = sent.errors.iter().map(|Unsent { path, error }| format!("{path}: {error}"));
    ensure!(sent.errors.is_empty(), "not shelved: {}", Vec::from_iter(failures).join(". "));
    Ok(())
}

fn save(path: &Path, bytes: &[u8], force: bool) -> Result<()> {
    let shown = path.strip_prefix(".").unwrap_or(path).display();
    ensure!(force || !path.exists(), "{shown} exists; pass --force or another --output");
    let names_a_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let folder = if names_a_folder { Some(path) } else { path.parent() };
    if let Some(folder) = folder.filter(|it| *it != Path::new("") && !it.is_dir()) {
        anyhow::bail!("there is no folder {}; make it, or pass another --output", folder.display());
    }
    let mut options = std::fs::File::options();
    options.write(true).create(true).truncate(true).create_new(!force);
    let written = options.open(path).and_then(|mut file| file.write_all(bytes));
    written.with_context(|| format!("cannot write {shown}"))?;
    output::line(&shown.to_string())
}
