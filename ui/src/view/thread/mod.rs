//! Draws a thread: the conversation, how it stands, and the next message.

mod entries;

use canopy_protocol::layout::View;
use canopy_protocol::thread::{Thread, Tier};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::form;
use super::status::{IDLE, Label, Mark, NEEDS_YOU, WORKING};
use crate::action::Action;
use crate::action::thread::ThreadAction;
use crate::area::{centred, take_bottom, take_left, take_top};
use crate::keymap::Context;
use crate::state::editor::scroll_to_top;
use crate::state::laid::Setting;
use crate::state::thread::{Spot, ThreadView, UNBEGUN};
use crate::state::{Extent, State, Target};
use crate::text::{counted, sentence};
use crate::theme::Role;

const NAME: &str = "Ask Canopy";
const PURPOSE: &str = "Ask why last night's run stopped, or have three bugs queued. The agent here \
    has Canopy's tools and no shell or files, and what it changes goes through your autonomy dial.";
const WELCOME_WIDTH: usize = 64;
const EARLIER_SHOWN: usize = 5;

pub fn label<'a>(state: &'a State, id: &str) -> Label<'a> {
    let Some(thread) = state.threads.get(id) else { return Label::named(NAME) };
    let (mark, condition) = match thread.running_turn_id {
        _ if state.asks_of(id).next().is_some() => (NEEDS_YOU, "needs you"),
        Some(_) => (WORKING, ""),
        None => (IDLE, ""),
    };
    let detail = format!("{} · {}", thread.harness, tier(thread));
    Label { mark, detail, condition: condition.into(), ..Label::named(&thread.title) }
}

fn tier(thread: &Thread) -> &'static str {
    match thread.tier {
        Tier::A => "tools only",
        Tier::B => "escalated",
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, id: &str) {
    let (state, mut room) = (canvas.state, room.inner(Margin::new(1, 0)));
    let Some(view) = state.threads.views.get(id) else { return };
    let thread = state.threads.get(id);
    draft(canvas, &mut room, id, view);
    let error =
        view.error.as_ref().map(|it| canvas.paragraphs(Role::Failed, &sentence(it), room.width));
    let error = error.unwrap_or_default();
    canvas.write_lines(take_bottom(&mut room, error.len()), error);
    let row = take_bottom(&mut room, 1);
    match thread {
        Some(thread) => {
            standing(canvas, row, thread, view);
            conversation(canvas, room, id, view);
        }
        None if id == UNBEGUN => welcome(canvas, room),
        None if !state.threads.is_known => {}
        None => {
            let text = "This thread is not known here; it may have been deleted.";
            canvas.write_lines(room, canvas.paragraphs(Role::Muted, text, room.width));
        }
    }
}

/// The box grows with its text. Its rule says what the thread is about.
fn draft(canvas: &mut Canvas, room: &mut Rect, id: &str, view: &ThreadView) {
    let (state, width) = (canvas.state, room.width.saturating_sub(3));
    let most = usize::from(room.height / 3).max(1);
    let lines = view.draft.lines().iter().take(most);
    let rows: usize =
        lines.map(|line| canvas.paragraphs(Role::Text, line, width).len().max(1)).sum();
    let mut area = take_bottom(room, rows.min(most) + 1);
    let rule = take_top(&mut area, 1);
    canvas.rule(rule);
    let project = state.threads.project_of(id).map(|path| state.short_path(path));
    let about = format!(" about {} ", project.as_deref().unwrap_or("this whole machine"));
    let taken = canvas.write_right(rule.inner(Margin::new(2, 0)), canvas.span(Role::Muted, about));
    canvas.target(taken, Target::Action(Action::InThread(ThreadAction::Project)));

    let is_active = state.drafting_for() == Some(id);
    let role = if is_active { Role::Key } else { Role::Muted };
    canvas.write(take_left(&mut area, 2), canvas.strong(role, "›"));
    let hint = match state.threads.get(id).map(|thread| thread.tier) {
        Some(Tier::B) => "a prompt for its session",
        _ => "ask, or say what to do",
    };
    // The box may have grown since it last scrolled.
    let mut editor = view.draft.clone();
    scroll_to_top(&mut editor);
    form::lines(canvas, area, &editor, hint, is_active);
}

fn standing(canvas: &mut Canvas, mut row: Rect, thread: &Thread, view: &ThreadView) {
    let asks = canvas.state.asks_of(&thread.thread_id).count();
    let (mark, text, action, words) = match thread.tier {
        _ if asks > 0 => {
            let text = format!("waits for {}", counted(asks, "answer"));
            (NEEDS_YOU, text, ThreadAction::Answer, "opens the inbox")
        }
        _ if thread.running_turn_id.is_some() => {
            let started = view.conversation.turn_started_at;
            let time = started.map(|at| canvas.elapsed((at, None))).unwrap_or_default();
            let mut text = format!("working {time}");
            if thread.waiting_turns > 0 {
                text +=
                    &format!(" · {} to follow", counted(thread.waiting_turns as usize, "message"));
            }
            (WORKING, text, ThreadAction::Stop, "stops")
        }
        Tier::B if let Some(session) = canvas.state.session(&thread.session_id) => {
            let text = format!("goes on in {}", session.name);
            (Mark { glyph: "→", ..IDLE }, text, ThreadAction::Session, "goes there")
        }
        Tier::A | Tier::B => return,
    };
    let taken = canvas.write(row, vec![canvas.mark(mark), canvas.span(mark.role, text)]);
    take_left(&mut row, usize::from(taken.width) + 2);
    let action = Action::InThread(action);
    let taken = canvas.write(row, canvas.hint(Some(Context::Thread), action, words));
    canvas.target(taken, Target::Action(action));
}

fn conversation(canvas: &mut Canvas, mut room: Rect, id: &str, view: &ThreadView) {
    let setting = Setting::new(&canvas.state.options.theme, room.width);
    let entries = &view.conversation.entries;
    let lay_out = |entry| entries::lines(canvas, entry, room.width);
    let laid: Vec<_> = entries.iter().map(|(it, laid)| laid.get(setting, || lay_out(it))).collect();
    let (gap, cut) =
        (Line::default(), canvas.span(Role::Muted, "Earlier rows are left out.").into());
    let mut lines = if view.conversation.lacks_start { vec![&cut, &gap] } else { Vec::new() };
    for (index, own) in laid.iter().enumerate() {
        let is_apart = index > 0 && !entries::are_close(&entries[index - 1].0, &entries[index].0);
        lines.extend(is_apart.then_some(&gap).into_iter().chain(own.iter()));
    }
    let overflow = lines.len().saturating_sub(room.height.into());
    let top = view.top.unwrap_or(overflow).min(overflow);
    canvas.frame.measures.extents.insert(View::Thread(id.into()), Extent { top, overflow });
    canvas.scrollbar(room, top, lines.len());
    canvas.write_lines(room, lines[top..].iter().copied().cloned());
    if top < overflow {
        let below = canvas.span(Role::Selection, format!(" ↓ {} ", overflow - top));
        canvas.write_right(take_bottom(&mut room, 1), below);
    }
}

fn welcome(canvas: &mut Canvas, room: Rect) {
    let (state, width) = (canvas.state, WELCOME_WIDTH.min(room.width.into()));
    let mut head = vec![canvas.strong(Role::Accent, NAME).into()];
    head.extend(canvas.paragraphs(Role::Muted, PURPOSE, width as u16));
    let spare = usize::from(room.height).saturating_sub(head.len() + 2);
    let earlier = &state.threads.list[..state.threads.list.len().min(EARLIER_SHOWN).min(spare)];
    let list_rows = if earlier.is_empty() { 0 } else { earlier.len() + 2 };
    let mut area = centred(room, width, head.len() + list_rows);
    canvas.write_lines(take_top(&mut area, head.len() + 1), head);
    let hint = canvas.hint(Some(Context::Thread), Action::Threads, "picks one");
    canvas.write_ends(take_top(&mut area, 1), canvas.span(Role::Heading, "EARLIER"), hint);
    for (row, thread) in area.rows().zip(earlier) {
        let label = label(state, &thread.thread_id);
        let name: Vec<Span> = vec![canvas.mark(label.mark), canvas.span(Role::Text, label.name)];
        canvas.write_ends(row, name, canvas.span(Role::Muted, &label.detail));
        canvas.target(row, Target::InThread(Spot(thread.thread_id.clone())));
    }
}
