//! Keeps the threads in step with the daemon's, and takes its replies.

use canopy_protocol::layout::{Edit, View};
use canopy_protocol::thread::{Escalation, ListThreads, ReadThread, Thread, ThreadRows, Threads};
use canopy_protocol::{Error, Event};

use crate::state::editor::resumed_editor;
use crate::state::thread::UNBEGUN;
use crate::state::thread::conversation::ROWS_HELD;
use crate::update::daemon::read;
use crate::update::{Purpose, Reply, Step};

#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    List,
    Rows(String),
    /// With the first message.
    Create(String),
    /// With the thread's id and the message.
    Send(String, String),
    Escalate,
    /// Its outcome comes as an event.
    Done,
}

impl Step<'_> {
    pub(in crate::update) fn follow_threads(&mut self, shown: &[View]) {
        if !std::mem::replace(&mut self.state.threads.is_listed, true) {
            self.ask(&ListThreads {}, Purpose::Thread(Asked::List));
        }
        for view in shown {
            let View::Thread(id) = view else { continue };
            self.need_catalog();
            let newest = self.state.threads.get(id).map(|thread| thread.last_seq);
            let view = self.state.threads.view(id);
            if let Some(newest) = newest
                && !std::mem::replace(&mut view.is_current, true)
            {
                let after = view.conversation.seq.max(newest.saturating_sub(ROWS_HELD as u64));
                let request = ReadThread { id: id.clone(), after, ..ReadThread::default() };
                self.ask(&request, Purpose::Thread(Asked::Rows(id.clone())));
            }
        }
    }

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(in crate::update) fn outdate_threads(&mut self) {
        self.state.threads.is_listed = false;
        self.state.threads.views.values_mut().for_each(|view| view.is_current = false);
    }

    pub(in crate::update) fn thread_pushed(&mut self, event: &Event) {
        let threads = &mut self.state.threads;
        match event {
            Event::ThreadChanged { item } => threads.put(item.clone()),
            Event::ThreadRemoved { id } => {
                threads.list.retain(|thread| thread.thread_id != *id);
                threads.views.remove(id);
            }
            Event::ThreadRow { id, row } => {
                let mut listed = threads.list.iter_mut().filter(|it| it.thread_id == *id);
                listed.next().into_iter().for_each(|thread| thread.last_seq = row.seq);
                let Some(view) = threads.views.get_mut(id) else { return };
                match row.seq <= view.conversation.seq + 1 {
                    true => view.conversation.take(row.clone()),
                    false => view.is_current = false,
                }
            }
            _ => return,
        }
        self.state.dirty = true;
    }

    pub(in crate::update) fn thread_replied(
        &mut self,
        asked: Asked,
        reply: Reply,
    ) -> Result<(), Error> {
        match (asked, reply) {
            // An older daemon has none.
            (Asked::List, reply) => {
                self.state.threads.is_known = true;
                self.state.threads.list =
                    reply.and_then(read::<Threads>).unwrap_or_default().threads
            }
            (Asked::Rows(id), Ok(fields)) => {
                let ThreadRows { thread, rows } = read(fields)?;
                let (view, has_rows) = (self.state.threads.view(&id), !rows.is_empty());
                rows.into_iter().for_each(|row| view.conversation.take(row));
                view.is_current &= !has_rows || view.conversation.seq >= thread.last_seq;
            }
            (Asked::Rows(id), Err(error)) => {
                self.state.threads.view(&id).error = Some(error.message)
            }
            (Asked::Create(message), Ok(fields)) => {
                self.state.threads.is_creating = false;
                self.begin(read(fields)?, message);
            }
            (asked @ (Asked::Create(_) | Asked::Send(..)), Err(error)) => {
                self.hand_message_back(asked, Some(error.message))
            }
            (Asked::Escalate, reply) => {
                let Escalation { deep_session_id, thread, .. } = read(reply?)?;
                self.state.threads.put(thread);
                self.open(View::Terminal(deep_session_id));
            }
            (Asked::Send(..) | Asked::Done, reply) => drop(reply?),
        }
        Ok(())
    }

    /// The new thread takes the unbegun one's pane, and what has been typed there since.
    fn begin(&mut self, thread: Thread, message: String) {
        let (id, threads) = (thread.thread_id.clone(), &mut self.state.threads);
        threads.put(thread);
        let view = threads.views.remove(UNBEGUN).unwrap_or_default();
        threads.views.insert(id.clone(), view);
        let (unbegun, view) = (View::Thread(UNBEGUN.into()), View::Thread(id.clone()));
        let pane = self.state.layout.panes().find(|pane| pane.view == unbegun).map(|pane| pane.id);
        match pane {
            Some(pane) if pane == self.state.focus => {
                self.edit_and_follow(Edit::Show { pane, view })
            }
            Some(pane) => self.reshape(Edit::Show { pane, view }),
            None => {}
        }
        self.send_message(id, message);
    }

    /// Puts a message that was refused, or may have been lost, before what has been typed since.
    pub(in crate::update) fn hand_message_back(&mut self, asked: Asked, error: Option<String>) {
        let (id, message) = match asked {
            Asked::Create(message) => (UNBEGUN.into(), message),
            Asked::Send(id, message) => (id, message),
            _ => return,
        };
        self.state.threads.is_creating &= id != UNBEGUN;
        let view = self.state.threads.view(&id);
        let parts = [message, view.draft_text()].into_iter().filter(|part| !part.is_empty());
        (view.draft, view.error) = (resumed_editor(&parts.collect::<Vec<_>>().join("\n")), error);

        self.state.dirty = true;
    }
}
