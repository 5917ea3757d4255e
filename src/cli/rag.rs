//! `canopy rag`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::{self, Incoming, Request};
use canopy_protocol::rag::{
    AUTO_INDEX_SETTING, AddFolder, Backfill, CompactIndex, Forget, GetIndexReport, Hit, Hits,
    IndexReport, ListNotes, MODEL_SETTING, Progress, PurgeIndex, Remember, RemoveFolder,
    SearchDocuments,
};
use canopy_protocol::settings::{ResetSetting, SetSetting};
use canopy_protocol::shelf::size_in_words;
use canopy_protocol::{Event, Operation};

use super::{Context, output, person, when};
use crate::wording::{counted, cut};

const BAR_WIDTH: usize = 24;
const LINE_CHARS: usize = 200;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Index a folder's Markdown, text and PDF files
    Add { dir: PathBuf },
    /// Take a folder out of the index; its files are left alone
    Remove { dir: PathBuf },
    /// Find passages of the documents and notes, the best first
    Search {
        /// Words; "double quotes" make a phrase. Put -- before one that starts with a dash
        #[arg(required = true)]
        query: Vec<String>,
        /// How many hits, up to 100 [default: 10]
        #[arg(long)]
        limit: Option<usize>,
        /// Print JSON, with each whole passage
        #[arg(long)]
        json: bool,
    },
    /// Show what is indexed, and what was skipped and why
    Report {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start or stop following changes to the folders
    AutoIndex { switch: Switch },
    /// Index whatever is new or changed, and try again what failed
    Backfill,
    /// Give back the room that old passages took
    Compact,
    /// Empty the index; the notes and the list of folders stay
    Purge {
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },
    /// Rank by meaning too, with an embedding model
    Model {
        /// A Model2Vec model's name on Hugging Face, its folder, or `none`
        model: String,
    },
    /// List the notes that agents have kept, the newest first
    Notes {
        /// Print JSON, with each whole note
        #[arg(long)]
        json: bool,
    },
    /// Keep a note for this project's agents, and print its id
    Remember {
        /// The note. Put -- before one that starts with a dash
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Delete a note
    Forget { id: String },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    Start,
    Stop,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let connection = &mut context.connect()?;
    match command {
        Command::Add { dir } => summarise(&follow(connection, &AddFolder { path: whole(&dir)? })?),
        Command::Remove { dir } => {
            summarise(&follow(connection, &RemoveFolder { path: whole(&dir)? })?)
        }
        Command::Search { query, limit, json } => {
            print_hits(connection.call(&SearchDocuments { query: query.join(" "), limit })?, json)
        }
        Command::Report { json: true } => output::json(&connection.call(&GetIndexReport {})?),
        Command::Report { json: false } => print_report(&connection.call(&GetIndexReport {})?),
        Command::AutoIndex { switch } => auto_index(connection, switch == Switch::Start),
        Command::Backfill => summarise(&follow(connection, &Backfill {})?),
        Command::Compact => {
            let before = connection.call(&GetIndexReport {})?.bytes;
            let [before, after] =
                [before, follow(connection, &CompactIndex {})?.bytes].map(size_in_words);
            output::line(&format!("The index took {before}, and now takes {after}."))
        }
        Command::Purge { yes } => {
            if !yes {
                output::confirm("no document will be found until it is indexed again", "--yes")?;
            }
            connection.call(&PurgeIndex {})?;
            output::advice("The index is empty; `canopy rag backfill` fills it again.")
        }
        Command::Model { model } => choose_model(connection, model),
        Command::Notes { json: true } => output::json(&connection.call(&ListNotes {})?.items),
        Command::Notes { json: false } => print_notes(connection.call(&ListNotes {})?.items),
        Command::Remember { text } => {
            output::line(&connection.call(&Remember { text: text.join(" ") })?.id)
        }
        Command::Forget { id } => {
            connection.call(&Forget { id })?;
            output::line("The note is deleted.")
        }
    }
}

fn whole(path: &Path) -> Result<String> {
    Ok(std::path::absolute(path)?.display().to_string())
}

fn auto_index(connection: &mut Connection, is_on: bool) -> Result<()> {
    connection.call(&SetSetting { key: AUTO_INDEX_SETTING.into(), value: is_on.to_string() })?;
    if !is_on {
        return output::advice("Auto-index is off; `canopy rag backfill` takes up changes.");
    }
    output::line("Auto-index is on.")?;
    summarise(&follow(connection, &Backfill {})?)
}

fn choose_model(connection: &mut Connection, model: String) -> Result<()> {
    let key = MODEL_SETTING.into();
    if model == "none" {
        connection.call(&ResetSetting { key })?;
        return output::line("Searches rank by words alone.");
    }
    let is_folder = Path::new(&model).exists();
    ensure!(
        is_folder || !model.starts_with(['.', '/']),
        "there is no folder {model}; check the path"
    );
    let value = if is_folder { whole(model.as_ref())? } else { model };
    let before = connection.call(&GetIndexReport {})?;
    connection.call(&SetSetting { key: key.clone(), value })?;
    let report = follow(connection, &Backfill {})?;
    let working = before.model.filter(|_| before.model_trouble.is_none());
    if let Some(value) =
        working.filter(|it| report.model_trouble.is_some() && report.model.as_ref() != Some(it))
    {
        output::note(&format!("The model stays {value}."));
        connection.call(&SetSetting { key, value })?;
    }
    summarise(&report)?;
    output::line("Searches rank by words and by meaning.")
}

/// Waits for the reply, with a bar on a terminal, or under `--host` a line for each stage.
fn follow<O>(connection: &mut Connection, operation: &O) -> Result<IndexReport>
where
    O: Operation<Reply = IndexReport>,
{
    let (asked, mut shown) = (connection.ask(Request::new(operation)?)?, None::<Progress>);
    let draws = output::can_redraw();
    loop {
        match connection.receive()?.ok_or(ClientError::Unreachable)? {
            Incoming::Reply { req, result } if req == asked => {
                if draws && shown.is_some() {
                    output::redraw("");
                }
                return Ok(frame::decode(O::DECLARATION.reply, result?)?);
            }
            Incoming::Event(Event::RagProgress { progress: Some(progress) }) => {
                let is_new = shown.replace(progress).is_none_or(|it| it.stage != progress.stage);
                if draws {
                    output::redraw(&format!("{} {progress}", progress.bar(BAR_WIDTH).concat()));
                } else if is_new && person::terminal().errors {
                    output::note(&progress.to_string());
                }
            }
            _ => {}
        }
    }
}

/// It fails if the index is not all that it was asked to be.
fn summarise(report: &IndexReport) -> Result<()> {
    let [documents, folders] =
        [counted(report.documents, "document"), counted(report.folders.len(), "folder")];
    output::line(&format!("The index has {documents} from {folders}."))?;
    for empty in report.folders.iter().filter(|folder| folder.documents == 0) {
        output::note(&format!(
            "{} has no Markdown, text or PDF file that is not ignored.",
            empty.path
        ));
    }
    if report.skipped_count > 0 {
        let skipped = counted(report.skipped_count, "file");
        output::note(&format!("Skipped {skipped}; `canopy rag report` says why."));
    }
    let troubles = Vec::from_iter(report.troubles.iter().chain(&report.model_trouble).cloned());
    ensure!(troubles.is_empty(), "{}", troubles.join(". "));
    Ok(())
}

fn print_hits(Hits { items, caveat }: Hits, json: bool) -> Result<()> {
    match caveat {
        Some(caveat) => output::note(&format!("canopy: {caveat}")),
        None if items.is_empty() && !json => output::note("Nothing was found."),
        None => {}
    }
    if json {
        return output::json(&items);
    }
    let here = std::env::current_dir().unwrap_or_default();
    items.iter().try_for_each(|hit| {
        let path = Path::new(&hit.path);
        let path =
            crate::text::printable(&path.strip_prefix(&here).unwrap_or(path).to_string_lossy());
        output::line(&format!("{path}{}: {}", hit.position(), excerpt(hit)))
    })
}

fn excerpt(hit: &Hit) -> String {
    let (shown, is_cut) = hit.excerpt(LINE_CHARS, |text| text.chars().count());
    format!("{}{}", if is_cut { "…" } else { "" }, cut(&hit.text[shown], LINE_CHARS))
}

fn print_notes(notes: Vec<Hit>) -> Result<()> {
    if notes.is_empty() {
        return output::line("There are no notes. Agents keep them with the `rag` tool.");
    }
    let row = |Hit { note, text, .. }| {
        let note = note?;
        let (project, kept) =
            (note.project.unwrap_or("(any)".into()), when::local(note.created_at));
        Some([note.id, project, note.author, kept, format!("{text:.LINE_CHARS$}")])
    };
    output::table(["id", "project", "by", "kept", "note"], notes.into_iter().filter_map(row))
}

fn print_report(report: &IndexReport) -> Result<()> {
    if report.folders.is_empty() {
        output::advice("No folder is indexed; `canopy rag add <folder>` adds one.")?;
    } else {
        let rows = report.folders.iter().map(|it| [it.path.clone(), it.documents.to_string()]);
        output::table(["folder", "documents"], rows)?;
    }
    let IndexReport { passages, embedded, .. } = *report;
    let model = report.model.as_ref().map_or("none, so ranking is by words".into(), |name| {
        format!("{name}, with vectors for {embedded} of {passages} passages")
    });
    let mut lines = vec![
        String::new(),
        format!("Index       {}, {}", counted(passages, "passage"), size_in_words(report.bytes)),
        format!("Notes       {}", report.notes),
        format!("Auto-index  {}", if report.auto_index { "on" } else { "off" }),
        format!("Model       {model}"),
    ];
    lines.extend(report.progress.map(|progress| format!("Now         {progress}")));
    let troubles = report.troubles.iter().chain(&report.model_trouble);
    lines.extend(troubles.map(|trouble| format!("Trouble     {trouble}")));
    lines.extend(report.skipped.iter().map(|it| format!("Skipped     {}: {}", it.path, it.reason)));
    let unlisted = report.skipped_count.saturating_sub(report.skipped.len());
    lines.extend((unlisted > 0).then(|| format!("Skipped     {unlisted} more")));
    output::line(&lines.join("\n"))
}
