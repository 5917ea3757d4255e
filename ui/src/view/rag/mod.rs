//! Draws document search: the query, how the index stands, the hits, and the selected passage.

mod hit;

use canopy_protocol::layout::View;
use canopy_protocol::rag::IndexReport;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::empty::Empty;
use super::form;
use super::list::first_in_view;
use super::status::Label;
use crate::action::Action;
use crate::action::rag::RagAction;
use crate::area::{centred, take_left, take_top};
use crate::state::rag::{HITS, Spot};
use crate::state::{State, Target};
use crate::text::{counted, sentence};
use crate::theme::Role;

const BAR_WIDTH: usize = 16;
const LISTED_FOLDERS: usize = 5;

pub fn label(state: &State) -> Label<'_> {
    let counts = |it: &IndexReport| {
        format!("{} · {}", counted(it.documents, "document"), counted(it.notes, "note"))
    };
    Label {
        detail: state.rag.report.as_ref().map(counts).unwrap_or_default(),
        ..Label::named("documents")
    }
}

pub fn draw(canvas: &mut Canvas, mut area: Rect) {
    let (state, view) = (canvas.state, &canvas.state.rag);
    let mut field = take_top(&mut area, 1);
    canvas.write(take_left(&mut field, 2), canvas.strong(Role::Key, "/"));
    let is_active = state.is_querying();
    form::text(canvas, field, &view.editor, "words in your documents and agents' notes", is_active);
    let mut standing = standing(canvas, area.width);
    standing.truncate(3);
    canvas.write_lines(take_top(&mut area, standing.len()), standing);
    canvas.rule(take_top(&mut area, 1));

    let (hits, mut extent) = (view.hits(), state.extent(&View::Rag));
    let Some(selected) = view.selection() else { return nothing(canvas, area) };
    if view.reading.is_none() {
        let height = hits.len().min((area.height * 2 / 5).max(1).into());
        let list = take_top(&mut area, height);
        canvas.rule(take_top(&mut area, 1));
        extent.top = first_in_view(extent.top, Some(view.cursor), hits.len(), list.height);
        let shown = || hits.iter().enumerate().skip(extent.top).zip(list.rows());
        let widths = shown().map(|((_, it), _)| Line::from(hit::short_place(state, it)).width());
        let column = widths.max().unwrap_or(0).min(usize::from(list.width) * 2 / 5);
        for ((place, it), line) in shown() {
            hit::row(canvas, line, it, column, place == view.cursor);
            canvas.target(line, Target::InRag(Spot(place)));
        }
        canvas.scrollbar(list, extent.top, hits.len());
    }
    extent.overflow = hit::passage(canvas, area, selected);
    canvas.frame.measures.extents.insert(View::Rag, extent);
}

/// The one thing most worth knowing about these hits.
fn standing(canvas: &Canvas, width: u16) -> Vec<Line<'static>> {
    let view = &canvas.state.rag;
    if let Some(progress) = view.progress {
        let [done, left] = progress.bar(BAR_WIDTH);
        let words = canvas.span(Role::Muted, format!(" {progress}"));
        return vec![
            vec![canvas.span(Role::Working, done), canvas.span(Role::Border, left), words].into(),
        ];
    }
    let (query, caveat) =
        view.found.as_ref().map_or(("", None), |(it, hits)| (it, hits.caveat.as_ref()));
    let report = view.report.as_ref();
    let trouble = report.and_then(|it| it.troubles.first().or(it.model_trouble.as_ref()));
    if let Some(text) = caveat.or(trouble) {
        return canvas.paragraphs(Role::Attention, &sentence(text), width);
    }
    let has_vectors = report.is_some_and(|it| it.model.is_some());
    let text = match (query, view.hits().len()) {
        (_, 0) => String::new(),
        ("", _) => "The notes, the newest first. Type to search them and the documents.".into(),
        (_, HITS) => format!("The best {HITS} hits"),
        (_, hits) if has_vectors => format!("{}, by words and meaning", counted(hits, "hit")),
        (_, hits) => counted(hits, "hit"),
    };
    vec![canvas.span(Role::Muted, text).into()]
}

fn nothing(canvas: &mut Canvas, area: Rect) {
    let (state, width) = (canvas.state, area.width.min(58));
    let said = |text: &str| canvas.paragraphs(Role::Muted, text, width);

    let lines = match (&state.rag.found, &state.rag.report) {
        _ if !state.has_feature("rag") => {
            said("This daemon is too old to search documents; upgrade it.")
        }
        (Some((query, _)), _) if !query.is_empty() && state.rag.has_folders() => {
            said("No passage or note has those words; esc clears them.")
        }
        (Some(_), Some(report)) => {
            let title =
                if report.folders.is_empty() { "No folder is indexed" } else { "Type to search" };
            let purpose = "Find passages in Markdown, text and PDF files, and hand them to an \
                           agent. Agents search them too, and the notes that they keep for each \
                           other are listed here.";
            let ways = &[(Action::InRag(RagAction::AddFolder), "adds a folder")];
            return Empty { title, purpose, facts: folders(canvas, report), ways }
                .draw(canvas, area);
        }
        _ => return,
    };
    canvas.write_lines(centred(area, width.into(), lines.len()), lines);
}

fn folders(canvas: &Canvas, report: &IndexReport) -> Vec<Line<'static>> {
    let muted = |text: String| canvas.span(Role::Muted, text);
    let listed = report.folders.iter().take(LISTED_FOLDERS).map(|folder| {
        let path = canvas.span(Role::Text, canvas.state.short_path(&folder.path));
        Line::from(vec![path, muted(format!("  {}", counted(folder.documents, "document")))])
    });
    let mut lines = Vec::from_iter(listed);
    let (more, skipped) = (report.folders.len() - lines.len(), report.skipped_count);
    lines.extend((more > 0).then(|| muted(format!("and {more} more")).into()));
    let why =
        || muted(format!("Skipped {}; `canopy rag report` says why.", counted(skipped, "file")));
    lines.extend((skipped > 0).then(|| why().into()));

    lines
}
