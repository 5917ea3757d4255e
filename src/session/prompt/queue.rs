//! The prompts that wait for one session, and the task that delivers them in turn.

use std::sync::Arc;

use canopy_protocol::{Error, Event};
use jiff::Timestamp;
use tokio::sync::{oneshot, watch};

use super::delivery::{self, Receipt, not_submitted};
use super::{after_limit, schedule};
use crate::clock;
use crate::session::live::Live;

const MOST_WAITING: usize = 100;

pub struct Waiting {
    pub id: String,
    pub text: String,
    pub due: Timestamp,
    /// It is only for an agent that is still stopped by a usage limit.
    pub after_limit: bool,
    /// A prompt that is stored for a later time has nobody waiting for its answer.
    pub asker: Option<oneshot::Sender<Result<Receipt, Error>>>,
}

#[derive(Default)]
pub struct Queue(watch::Sender<Line>);

#[derive(Default)]
struct Line {
    /// The earliest first.
    waiting: Vec<Waiting>,
    is_served: bool,
    is_typing: bool,
}

impl Queue {
    /// Whether a prompt is on its way in, or only waits for the agent.
    pub fn is_busy(&self) -> bool {
        let line = self.0.borrow();
        line.is_typing || line.waiting.first().is_some_and(|next| next.due <= Timestamp::now())
    }

    pub fn check_room(&self) -> Result<(), Error> {
        let full = || format!("{MOST_WAITING} prompts already wait for this session; try later");
        if self.0.borrow().waiting.len() < MOST_WAITING { Ok(()) } else { Err(Error::busy(full())) }
    }
}

fn change<T>(live: &Live, work: impl FnOnce(&mut Line) -> T) -> T {
    let mut line = live.prompts.0.send_replace(Line::default());
    let outcome = work(&mut line);
    let count = line.waiting.len() as u32;
    let continues_at = line.waiting.iter().find(|it| it.after_limit).map(|it| it.due);
    live.prompts.0.send_replace(line);
    let mut state = live.state();
    let item = &mut state.record.item;
    let is_news = (item.waiting_prompts, item.continues_at) != (count, continues_at);
    (item.waiting_prompts, item.continues_at) = (count, continues_at);
    drop(state);
    if is_news {
        live.announce();
    }
    live.looked.send_replace(());
    outcome
}

pub fn add(live: &Arc<Live>, prompt: Waiting) {
    let was_served = change(live, |line| {
        let place = line.waiting.partition_point(|earlier| earlier.due <= prompt.due);
        line.waiting.insert(place, prompt);
        std::mem::replace(&mut line.is_served, true)
    });
    if !was_served {
        tokio::spawn(serve(live.clone()));
    }
}

/// Sees through the prompt that the last daemon was typing, before any other.
pub fn finish_typing(live: &Arc<Live>) {
    let Some((key, typing)) = live.state().asks.being_typed() else { return };
    change(live, |line| (line.is_served, line.is_typing) = (true, true));
    let live = live.clone();
    tokio::spawn(async move {
        if let Err(cause) = delivery::finish(&live, &key, typing).await {
            let text = format!("A prompt for {} failed in a restart: {cause}", live.item().name);
            tracing::warn!("{text}");
            live.services.events.publish(Event::Warning { id: live.id.clone(), text });
        }
        change(&live, |line| line.is_typing = false);
        serve(live).await;
    });
}

/// Gives nothing if it is too late, because the prompt is being typed or has been.
pub fn withdraw(live: &Live, id: &str) -> Option<Waiting> {
    change(live, |line| line.waiting.extract_if(.., |prompt| prompt.id == id).next())
}

pub async fn cancel(live: &Live, which: fn(&Waiting) -> bool) -> anyhow::Result<()> {
    let take = |line: &mut Line| Vec::from_iter(line.waiting.extract_if(.., |it| which(it)));
    for prompt in change(live, take) {
        match prompt.asker {
            Some(asker) => drop(asker.send(Err(not_submitted("it was cancelled")))),
            None => schedule::remove(&live.services.store, prompt.id).await?,
        }
    }
    Ok(())
}

async fn serve(live: Arc<Live>) {
    let mut line = live.prompts.0.subscribe();
    loop {
        let next = line
            .borrow_and_update()
            .waiting
            .first()
            .map(|it| (it.id.clone(), it.due, it.after_limit));
        let Some((id, due, after_limit)) = next else {
            return change(&live, |line| line.is_served = false);
        };
        let readiness = tokio::select! {
            biased;
            _ = line.wait_for(|line| line.waiting.first().is_none_or(|it| it.id != id)) => continue,
            readiness = await_turn(&live, due, after_limit) => readiness,
        };
        let Some(prompt) = withdraw(&live, &id) else { continue };
        change(&live, |line| line.is_typing = true);
        deliver(&live, prompt, readiness).await;
        change(&live, |line| line.is_typing = false);
    }
}

/// Gives `false` if the prompt has lost its purpose.
async fn await_turn(live: &Live, due: Timestamp, after_limit: bool) -> Result<bool, Error> {
    let ready = async {
        clock::sleep_until(due).await;
        if after_limit && !after_limit::is_still_wanted(live).await? {
            return Ok(false);
        }
        delivery::await_readiness(live).await?;
        Ok(!after_limit || after_limit::is_still_wanted(live).await?)
    };
    let mut looked = live.looked.subscribe();
    tokio::select! {
        biased;
        _ = looked.wait_for(|()| live.is_over()) => Err(not_submitted("the session has ended")),
        readiness = ready => readiness,
    }
}

async fn deliver(live: &Live, prompt: Waiting, readiness: Result<bool, Error>) {
    let Waiting { id, text, asker, .. } = prompt;
    if let Some(asker) = asker {
        let outcome = match readiness {
            Ok(_) => delivery::submit(live, &id, &text).await,
            Err(cause) => Err(cause),
        };
        return drop(asker.send(outcome));
    }
    let outcome = async {
        // Forgotten first, so that no later daemon can send it again.
        schedule::remove(&live.services.store, id.clone()).await?;
        if readiness? {
            delivery::await_readiness(live).await?;
            delivery::submit(live, &id, &text).await?;
        }
        anyhow::Ok(())
    };
    if let Err(cause) = outcome.await {
        let warning = format!("A prompt that waited for {} failed: {cause}", live.item().name);
        tracing::warn!("{warning}; it was {text:?}");
        live.services.events.publish(Event::Warning { id: live.id.clone(), text: warning });
    }
}
