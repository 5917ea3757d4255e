//! Taking comments to a session or to specs. One that cannot be delivered is kept.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::review::{Comment, Content, SendComments, Sent, Subject};
use canopy_protocol::{Error, Event};

use super::message::{self, Placed};
use super::source::Source;
use super::{Reviews, store};
use crate::backlog::spec;
use crate::dispatch::Call;
use crate::git::Comparison;
use crate::process::Environment;

/// A node's prompt leaves out the middle of feedback that is much longer.
const MAX_HINT_BYTES: usize = 12 << 10;
const MAX_PROMPT_BYTES: usize = 512 << 10;

impl Reviews {
    /// In a task of its own, so that a client that leaves cannot part sending from forgetting.
    pub(super) async fn send_comments(
        self: Arc<Self>,
        call: Call,
        request: SendComments,
    ) -> Result<Sent> {
        let env = call.environment();
        let task = tokio::spawn(async move {
            let _alone = self.sending.lock().await;
            let sent = self.send(&request.subject, &env).await;
            self.services.events.publish(Event::CommentsChanged);
            sent
        });
        task.await?
    }

    async fn send(&self, subject: &Subject, env: &Environment) -> Result<Sent> {
        let source = self.source(subject, env).await?;
        let (about, subject) = (&source.about, source.about.subject.clone());
        let comments = self.services.store.transact(move |tx| store::on(tx, &subject)).await?;
        ensure!(!comments.is_empty(), Error::bad_request("there is no comment to send"));
        let refusal = "it was discarded; restore it, then send the comments";
        ensure!(!about.is_discarded, Error::bad_request(refusal));

        let (mut sent, mut by_recipient) = (Sent::default(), BTreeMap::<_, Vec<_>>::new());
        let mut comparison = source.compare(None).await?;
        for comment in comments {
            let (placed, spot) = place(comment, &source, &mut comparison).await?;
            let recipient = match &about.subject {
                Subject::Session(id) | Subject::Spec { spec_id: id, .. } => Ok(id.clone()),
                Subject::Sandbox(_) => self.spec_behind(&source, &comparison, spot).await,
            };
            match recipient {
                Ok(id) => by_recipient.entry(id).or_default().push(placed),
                Err(cause) => sent.kept.push(format!("{}: {cause:#}", placed.comment.place())),
            }
        }
        let room = if about.graph_id.is_some() { MAX_HINT_BYTES } else { MAX_PROMPT_BYTES };
        for (id, comments) in by_recipient {
            let (comments, rest) = message::as_many_as_fit(comments, room);
            sent.kept.extend(rest.iter().map(|placed| {
                let (place, limit) = (placed.comment.place(), room >> 10);
                format!("{place}: one message holds {limit} KiB; send it later, or shorten it")
            }));
            if comments.is_empty() {
                continue;
            }
            match self.deliver(&source, id, &comments, env).await {
                Ok(name) => {
                    sent.count += comments.len() as u32;
                    sent.to.push(name);
                }
                Err(cause) => sent.kept.push(format!("{cause:#}")),
            }
        }
        if sent.count == 0 {
            bail!(Error::bad_request(sent.kept.join("; ")));
        }
        Ok(sent)
    }

    /// Gives the recipient's name.
    async fn deliver(
        &self,
        source: &Source,
        id: String,
        comments: &[Placed],
        env: &Environment,
    ) -> Result<String> {
        let (text, name) = (message::write(comments), &source.about.title);
        let ids: Vec<_> = comments.iter().map(|placed| placed.comment.id.clone()).collect();
        let Some(graph_id) = &source.about.graph_id else {
            self.sessions.whereabouts(&id).ok().with_context(|| {
                format!("`{name}` has ended; resume it, then send the comments")
            })?;
            self.sessions.leave_prompt(&id, &text, move |tx| store::delete(tx, &ids)).await?;
            return Ok(name.clone());
        };
        let env = self.engine.over_launch(graph_id, env.clone());
        self.engine.send_back(graph_id, &id, Some(text), env).await?;
        let forgotten = self.services.store.transact(move |tx| {
            store::delete(tx, &ids)?;
            spec::get(tx, &id)
        });
        let spec = forgotten.await?;
        Ok(spec.code.unwrap_or(spec.name))
    }
}

/// The index of a comment's file, and which of that file's lines it is on.
pub type Spot = Option<(usize, Option<Range<usize>>)>;

async fn place(
    mut comment: Comment,
    source: &Source,
    comparison: &mut Comparison,
) -> Result<(Placed, Spot)> {
    let file = comment.file_in(&comparison.files).map(|index| &comparison.files[index]);
    if let Some(path) = file.filter(|it| it.content == Content::Unfetched).map(|it| it.path.clone())
    {
        *comparison = source.compare(Some(&path)).await?;
    }
    let Some(index) = comment.file_in(&comparison.files) else {
        return Ok((Placed { comment, is_outdated: true }, None));
    };
    let file = &comparison.files[index];
    let range = comment.range_in(file);
    let is_outdated = range.is_none() && !comment.lines.is_empty();
    comment.path.clone_from(&file.path);
    if let Some(range) = range.clone() {
        comment.lines = file.lines[range].to_vec();
    }
    Ok((Placed { comment, is_outdated }, Some((index, range))))
}
