//! What needs you, the sessions by project and branch, the graphs, and the sizes of the inbox and
//! the backlog.

use canopy_protocol::layout::View;
use canopy_protocol::session::Session;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::list::first_in_view;
use super::status::{FAILED, Label, Mark, NEEDS_YOU};
use super::{form, host, inbox};
use crate::action::Action;
use crate::area::{take_bottom, take_left, take_top};
use crate::state::geometry::inside;
use crate::state::host::Standing;
use crate::state::sidebar::{BACKLOG, Entry, Heading, INBOX, Section, folder_name};
use crate::state::{State, Target};
use crate::text::fit;
use crate::theme::Role;

const CAUSE_ROWS: usize = 3;

enum Item<'a> {
    Gap,
    Heading(&'a Section<'a>),
    Host {
        owner: &'a State,
        selected: bool,
    },
    /// Why the host above cannot be reached.
    Cause(&'a State, Line<'static>),
    Entry {
        entry: &'a Entry,
        urgent: bool,
        selected: bool,
    },
    /// A second line of the entry above: what it asks for, or its own branch.
    Note {
        entry: &'a Entry,
        session: &'a Session,
        urgent: bool,
    },
    /// The same for an item of the inbox.
    Title(&'a Entry, &'a str),
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, floating: bool) {
    let state = canvas.state;
    if floating {
        canvas.clear(area);
        canvas.border(area, Role::Focus);
        area = inside(area);
    } else {
        take_top(&mut area, 1);
        take_bottom(&mut area, 1);
    }
    if let Some(editor) = state.sidebar_filter() {
        let mut line = take_top(&mut area, 2).inner(Margin::new(1, 0));
        line.height = line.height.min(1);
        canvas.write(take_left(&mut line, 2), canvas.strong(Role::Key, "/"));
        form::text(canvas, line, editor, "name, agent or branch", true);
    }
    let mut sections = state.sidebar();
    let is_foot =
        |it: &mut Section| matches!(it.heading, Heading::Counts) && state.others.is_empty();
    if let Some(foot) = sections.pop_if(is_foot) {
        for entry in foot.entries.iter().rev() {
            let selected = state.selected_entry().as_ref() == Some(entry);
            count(canvas, take_bottom(&mut area, 1), entry, selected);
        }
        take_bottom(&mut area, 1);
    }
    match &sections[..] {
        [] => empty(canvas, area.inner(Margin::new(1, 0))),
        sections => lists(canvas, area, sections),
    }
}

fn count(canvas: &mut Canvas, row: Rect, entry: &Entry, selected: bool) {
    let state = canvas.state;
    let role = |role| if selected { Role::Selection } else { role };
    highlight(canvas, row, selected, state.is_at(entry));
    let (name, count) = match state.owner_of(entry) {
        (owner, &INBOX) => ("INBOX", owner.inbox.items.len().to_string()),
        (owner, _) => ("BACKLOG", owner.backlog_size.to_string()),
    };
    let count = canvas.span(role(Role::Muted), count);
    let name = canvas.strong(role(Role::Heading), name);
    canvas.write_ends(row.inner(Margin::new(1, 0)), name, count);
    canvas.target(row, Target::Entry(entry.clone()));
}

/// What needs you stays at the top, in half the room at most, while the rest scrolls.
fn lists(canvas: &mut Canvas, mut area: Rect, sections: &[Section]) {
    let state = canvas.state;
    let last = state.sidebar_entries().len() - 1;
    let cursor = state.sidebar_cursor.map(|cursor| cursor.min(last));
    let (mut pinned, mut rest, mut places) = (Vec::new(), Vec::new(), 0..);
    for section in sections {
        let urgent = matches!(section.heading, Heading::NeedsYou);
        let items = if urgent { &mut pinned } else { &mut rest };
        let (owner, is_host) = (section.owner, matches!(section.heading, Heading::Host));
        let is_under_host =
            !is_host && matches!(items.last(), Some(Item::Host { .. } | Item::Cause(..)));
        items.extend((!items.is_empty() && !is_under_host).then_some(Item::Gap));
        if is_host {
            let selected = !section.entries.is_empty() && places.next() == cursor;
            items.push(Item::Host { owner, selected });
            items.extend(cause(canvas, owner, area.width).map(|line| Item::Cause(owner, line)));
            continue;
        }
        let has_heading = !matches!(section.heading, Heading::Counts);
        items.extend(has_heading.then_some(Item::Heading(section)));
        for entry in &section.entries {
            items.push(Item::Entry { entry, urgent, selected: places.next() == cursor });
            let session = match state.owner_of(entry) {
                (owner, Entry::View(View::Terminal(id))) => owner.session(id),
                (owner, Entry::Item(id)) => {
                    items.extend(owner.inbox.item(id).map(|item| Item::Title(entry, &item.title)));
                    None
                }
                _ => None,
            };
            let noted = |session: &&Session| match urgent {
                true => session.detail.is_some(),
                false => session.changes.is_some(),
            };
            items.extend(session.filter(noted).map(|session| Item::Note {
                entry,
                session,
                urgent,
            }));
        }
    }
    if !pinned.is_empty() {
        let height = usize::from(area.height);
        let room = (height / 2).max(height.saturating_sub(rest.len() + 1));
        list(canvas, take_top(&mut area, pinned.len().min(room)), &pinned, 0, selected(&pinned));
        take_top(&mut area, 1);
    }
    // The list follows the focus when that moves, and is otherwise left where it was scrolled to.
    let focused = state.focused_view();
    let here = |item: &Item| matches!(item, Item::Entry { entry, .. } if state.is_at(entry));
    let host = |item: &Item| matches!(item, Item::Host { owner, .. } if !owner.host.hidden);
    let here = rest.iter().position(here).or_else(|| rest.iter().position(host));
    let here = here.filter(|_| state.measures.sidebar_follows.as_ref() != Some(focused));
    let top = list(canvas, area, &rest, state.measures.sidebar_top, selected(&rest).or(here));
    let measures = &mut canvas.frame.measures;
    (measures.sidebar_top, measures.sidebar_follows) = (top, Some(focused.clone()));
}

fn selected(items: &[Item]) -> Option<usize> {
    items.iter().position(|item| {
        matches!(item, Item::Entry { selected: true, .. } | Item::Host { selected: true, .. })
    })
}

/// Gives the first item in view.
fn list(
    canvas: &mut Canvas,
    mut area: Rect,
    items: &[Item],
    top: usize,
    at: Option<usize>,
) -> usize {
    let overflows = items.len() > area.height.into();
    let more = take_bottom(&mut area, overflows.into());
    // With the heading before it and the note after it, where there is room.
    let around = at.into_iter().flat_map(|at| [at.saturating_sub(1), at + 1, at]).map(Some);
    let first = [None].into_iter().chain(around);
    let first = first.fold(top, |first, at| first_in_view(first, at, items.len(), area.height));
    for (row, item) in area.rows().zip(&items[first..]) {
        match *item {
            Item::Gap => {}
            Item::Heading(kind) => heading(canvas, row.inner(Margin::new(1, 0)), kind),
            Item::Host { owner, selected } => host_heading(canvas, row, owner, selected),
            Item::Cause(owner, ref line) => {
                canvas.write(row.inner(Margin::new(1, 0)), line.clone());
                canvas.target(row, Target::Entry(Entry::Host(owner.host.id)));
            }
            Item::Entry { entry, selected, .. }
                if [INBOX, BACKLOG].contains(canvas.state.owner_of(entry).1) =>
            {
                count(canvas, row, entry, selected)
            }
            Item::Entry { entry, urgent, selected } => line(canvas, row, entry, urgent, selected),
            Item::Title(entry, title) => {
                canvas.target(row, Target::Entry(entry.clone()));
                let title = canvas.span(Role::Muted, format!("  {title}"));
                canvas.write(row.inner(Margin::new(1, 0)), title);
            }
            Item::Note { entry, session, urgent } => {
                canvas.target(row, Target::Entry(entry.clone()));
                note(canvas, row.inner(Margin::new(1, 0)), session, urgent);
            }
        }
    }
    let (above, rest) = items.split_at(first);
    let below = rest.get(area.height.into()..).unwrap_or_default();
    let counts = [("↑", above), ("↓", below)].into_iter().filter_map(|(arrow, items)| {
        let count = items.iter().filter(|item| matches!(item, Item::Entry { .. })).count();
        (count > 0).then(|| canvas.span(Role::Muted, format!(" {arrow} {count} more ")))
    });
    let counts: Vec<_> = counts.collect();
    canvas.write(more, counts);
    first
}

/// A rule across the sidebar, with the name of the host on screen lit up.
fn host_heading(canvas: &mut Canvas, row: Rect, owner: &State, selected: bool) {
    let role = |role| if selected { Role::Selection } else { role };
    let name = match owner.host.hidden {
        true => canvas.strong(role(Role::Text), format!(" {} ", owner.host.name)),
        false => canvas.strong(Role::Badge, format!(" {} ", owner.host.name)),
    };
    let advisory = owner.host.advisories.first().map(|it| (host::of_level(it.level), &*it.topic));
    let standing = host::in_a_word(owner.standing()).or(advisory);
    let standing = standing
        .map(|(mark, word)| canvas.span(role(mark.role), format!(" {} {word}", mark.glyph)));
    let mut rest = Rect { width: row.width.saturating_sub(1), ..row };
    highlight(canvas, row, selected, false);
    rest.width -= canvas.write_right(rest, standing.unwrap_or_default()).width;
    let taken = canvas.write(rest, name);
    take_left(&mut rest, usize::from(taken.width) + usize::from(!owner.host.hidden));
    canvas.write(rest, canvas.span(role(Role::Border), "─".repeat(rest.width.into())));
    canvas.target(row, Target::Entry(Entry::Host(owner.host.id)));
}

/// Without its advice, which the host's own page has.
fn cause(
    canvas: &Canvas,
    owner: &State,
    width: u16,
) -> impl Iterator<Item = Line<'static>> + use<> {
    let (width, mut lines) = (width.saturating_sub(2), Vec::new());
    if let Some(cause) = owner.standing().cause() {
        let cause = cause.split_once("; ").map_or(cause, |(cause, _)| cause);
        lines = canvas.paragraphs(Role::Muted, cause, width);
    }
    if lines.len() > CAUSE_ROWS {
        lines.truncate(CAUSE_ROWS);
        lines[CAUSE_ROWS - 1].push_span(canvas.span(Role::Muted, "…"));
    }
    lines.into_iter().map(move |line| fit(line, width.into()))
}

fn heading(canvas: &mut Canvas, row: Rect, section: &Section) {
    let line = match section.heading {
        Heading::NeedsYou => vec![canvas.strong(Role::Attention, "NEEDS YOU")],
        Heading::Graphs => vec![canvas.strong(Role::Heading, "GRAPHS")],
        Heading::Counts | Heading::Host => Vec::new(),
        Heading::Project { path, branch } => {
            let branch = canvas.span(Role::Muted, format!("  {}", branch.unwrap_or_default()));
            vec![canvas.strong(Role::Text, folder_name(&section.owner.short_path(path))), branch]
        }
    };
    canvas.write(row, line);
}

fn label<'a>(state: &'a State, entry: &Entry) -> Option<Label<'a>> {
    let aside = match entry {
        Entry::View(view) => return Label::of(state, view),
        Entry::Item(id) => return state.inbox.item(id).map(inbox::label_of),
        Entry::Aside { graph, spec } => state.aside(graph, spec)?,
        Entry::Host(_) | Entry::Elsewhere(..) => return None,
    };
    let (mark, condition) =
        if aside.parked { (FAILED, "parked") } else { (NEEDS_YOU, "taken over") };
    Some(Label { mark, condition: condition.into(), ..Label::named(&aside.name) })
}

fn highlight(canvas: &mut Canvas, row: Rect, selected: bool, has_focus: bool) {
    if selected {
        canvas.tint(row, Role::Selection);
    } else if has_focus {
        canvas.write(row, canvas.span(Role::Accent, "▎"));
    }
}

fn line(canvas: &mut Canvas, row: Rect, entry: &Entry, urgent: bool, selected: bool) {
    let (owner, own) = canvas.state.owner_of(entry);
    let Some(label) = label(owner, own) else { return };
    // What was last heard of a host that is away may no longer be so.
    let is_stale = owner.standing() != Standing::Present;
    let role = |role| match role {
        _ if selected => Role::Selection,
        _ if is_stale => Role::Muted,
        role => role,
    };
    let detail = match urgent {
        true if owner.host.among_others => canvas.span(role(label.mark.role), &owner.host.name),
        true => canvas.span(role(label.mark.role), &label.condition),
        false => canvas.span(role(Role::Muted), &label.brief),
    };
    let mark = canvas.mark(Mark { role: role(label.mark.role), ..label.mark });
    let name = canvas.span(role(Role::Text), label.name);
    highlight(canvas, row, selected, !urgent && canvas.state.is_at(entry));
    canvas.write_ends(row.inner(Margin::new(1, 0)), vec![mark, name], detail);
    canvas.target(row, Target::Entry(entry.clone()));
}

fn note(canvas: &mut Canvas, mut row: Rect, session: &Session, urgent: bool) {
    take_left(&mut row, 2);
    let (words, changes) = match urgent {
        true => (&session.detail, None),
        false => (&session.branch, session.changes.filter(|changes| changes.files > 0)),
    };
    let changes = changes.map(|changes| format!("+{} -{}", changes.added, changes.removed));
    let [words, changes] =
        [words, &changes].map(|text| canvas.span(Role::Muted, text.as_deref().unwrap_or_default()));
    canvas.write_ends(row, words, changes);
}

fn empty(canvas: &mut Canvas, area: Rect) {
    if canvas.state.sidebar_filter().is_some() {
        canvas.write(area, canvas.span(Role::Muted, "Nothing matches."));
        return;
    }
    let mut lines = vec![canvas.strong(Role::Heading, "SESSIONS").into()];
    lines.extend(canvas.paragraphs(
        Role::Muted,
        "Agents, shells and runs will be listed here.",
        area.width,
    ));
    lines.push(Span::raw("").into());
    lines.push(canvas.hint(canvas.state.context(), Action::NewAgent, "starts one").into());
    canvas.write_lines(area, lines);
}
