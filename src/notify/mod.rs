//! Tells a command or a webhook of the inbox's items and the ends of runs, when nobody is typing.

mod channel;
mod courier;
mod message;

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::graph::GraphStatus::{Completed, Failed};
use canopy_protocol::notify::{TestNotifying, Tested, TestedChannel, Typing};
use canopy_protocol::{Done, Error, Event};
use futures_util::future::join_all;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;

use crate::dispatch::{Call, Routes, Services};
use crate::inbox::Inbox;
use crate::redact::redact;
use channel::Channel;
use courier::Courier;
use message::Message;

pub struct Notifier {
    services: Arc<Services>,
}

impl Notifier {
    pub fn start(services: Arc<Services>, inbox: &Arc<Inbox>) -> Arc<Self> {
        let news = watch::Sender::new(());
        // One each, so that a channel that hangs holds up no other.
        for channel in Channel::ALL {
            let courier = Courier::new(services.clone(), inbox.clone(), channel);
            tokio::spawn(courier.serve(news.subscribe()));
        }
        tokio::spawn(listen(services.events.subscribe(), news));
        Arc::new(Self { services })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::typing);
        routes.add(self, Self::test);
    }

    async fn typing(self: Arc<Self>, _: Call, _: Typing) -> Result<Done> {
        self.services.presence.note_typing();
        Ok(Done {})
    }

    async fn test(self: Arc<Self>, _: Call, _: TestNotifying) -> Result<Tested> {
        let (services, settings) = (&self.services, self.services.config.current());
        Channel::ALL.iter().try_for_each(|it| services.config.ensure_valid(it.setting()))?;
        let set = Channel::ALL.into_iter().filter_map(|it| Some((it, it.target(&settings)?)));
        let channels = join_all(set.map(async |(channel, target)| {
            let sent = channel.send(services, target, &Message::test()).await;
            let failure = sent.err().map(|fault| redact(&format!("{fault:#}")));
            TestedChannel { setting: channel.setting().into(), failure }
        }));
        let channels = channels.await;
        ensure!(
            !channels.is_empty(),
            Error::bad_request(
                "there is nothing to notify; set notifications.webhook or notifications.command"
            )
        );
        Ok(Tested { channels })
    }
}

async fn listen(mut events: Receiver<Arc<Event>>, news: watch::Sender<()>) {
    loop {
        match events.recv().await.as_deref() {
            Ok(Event::GraphChanged { item }) if !matches!(item.status, Completed | Failed) => {}
            Ok(Event::GraphChanged { .. } | Event::InboxItem { .. })
            | Err(RecvError::Lagged(_)) => news.send_replace(()),
            Ok(_) => {}
            Err(RecvError::Closed) => return,
        }
    }
}
