//! Keeps the tabs, the steps and the picture current, and asks only for what is on screen.

use canopy_protocol::browser::{
    Control, Frame, GetLane, GetRecordedFrame, GetRecording, Lane, ListRecordings, RecordedFrame,
    Recording, Recordings, UnwatchTab, WatchTab,
};
use canopy_protocol::layout::View;
use canopy_protocol::{Error, Event};
use ratatui::layout::Rect;

use super::Asked;
use crate::action::Action;
use crate::picture::{Order, Picture, Preference};
use crate::state::browser::areas::Areas;
use crate::state::browser::film::{Shot, Still};
use crate::state::browser::replay::Log;
use crate::state::geometry::inside;
use crate::theme::Role;
use crate::update::daemon::read;
use crate::update::{Effect, Purpose, Reply, Step};

impl Step<'_> {
    fn browser_room(&self) -> Option<Rect> {
        let placed = self.state.placements().into_iter().find(|it| it.pane.view == View::Browser);
        placed.map(|placed| inside(placed.frame))
    }

    pub(in crate::update) fn follow_browser(&mut self, is_shown: bool) {
        if !self.state.has_feature("browser") {
            return;
        }
        if !std::mem::replace(&mut self.state.browser.is_followed, true) {
            self.ask(&GetLane {}, Purpose::Browser(Asked::Lane));
        }
        let view = &mut self.state.browser;
        if is_shown {
            // A tab that opens must not take the place of the one that is being looked at.
            view.selected = view.tab().map(|tab| tab.id.clone());
            self.ask_about_graphics();
            self.list_recordings();
        } else {
            view.in_use = None;
            view.replay.iter_mut().for_each(|replay| replay.pause());
        }
        self.follow_steps(is_shown);
        self.play_on();
        let shot = self.state.browser.shot().filter(|_| is_shown);
        self.state.browser.film.keep_for(shot.as_ref());
        self.follow_shot(shot);
        self.develop();
    }

    /// Not at the start, so that only those who look at a page pay for the questions.
    fn ask_about_graphics(&mut self) {
        let (size, preference) = (self.state.size, self.state.graphics_preference());
        if preference != Preference::Blocks
            && let before = self.state.graphics.asked_at.replace(size)
            && before != Some(size)
        {
            self.effects.push(Effect::AskAboutGraphics { is_first: before.is_none() });
        }
    }

    pub(super) fn list_recordings(&mut self) {
        if let Some(picker) = &mut self.state.browser.picker
            && !std::mem::replace(&mut picker.is_asked, true)
        {
            self.effects.push(Effect::ReadTimeZone);
            self.ask(&ListRecordings {}, Purpose::Browser(Asked::Recordings));
        }
    }

    fn follow_steps(&mut self, is_shown: bool) {
        let view = &mut self.state.browser;
        let wanted = view.recording().filter(|_| is_shown).map(str::to_owned);
        if wanted != view.log.id {
            view.log = Log { id: wanted.clone(), ..Log::default() };
            if let Some(id) = wanted {
                self.effects.push(Effect::ReadTimeZone);
                self.ask_for_steps(id, 0);
            }
        }
    }

    fn ask_for_steps(&mut self, id: String, after: u64) {
        self.ask(&GetRecording { id: id.clone(), after }, Purpose::Browser(Asked::Steps(id)));
    }

    /// One recorded frame is asked for at a time, so scrubbing queues none.
    fn follow_shot(&mut self, shot: Option<Shot>) {
        let live = if let Some(Shot::Live(tab)) = &shot { Some(tab.clone()) } else { None };
        let before = std::mem::replace(&mut self.state.browser.watched, live.clone());
        if before != live {
            if let Some(tab) = before {
                self.ask(&UnwatchTab { tab }, Purpose::Browser(Asked::Unwatch));
            }
            if let Some(tab) = live {
                self.ask(&WatchTab { tab: tab.clone() }, Purpose::Browser(Asked::Watch(tab)));
            }
        }
        let film = &mut self.state.browser.film;
        if let Some(shot @ Shot::Recorded(id, n)) = &shot
            && film.still.is_none()
            && !std::mem::replace(&mut film.is_fetching, true)
        {
            let request = GetRecordedFrame { id: id.clone(), n: *n };
            self.ask(&request, Purpose::Browser(Asked::Frame(shot.clone())));
        }
    }

    fn develop(&mut self) {
        let Some(room) = self.browser_room() else { return };
        let room = Areas::new(room, self.state.browser.is_enlarged).picture;
        let (format, depth) = (self.state.graphics_format(), self.state.options.theme.depth());
        let film = &mut self.state.browser.film;
        match &film.still {
            Some(Still { shot, jpeg: Ok(jpeg) }) if !film.is_developing && !room.is_empty() => {
                let order = Order { jpeg: jpeg.clone(), room: room.as_size(), format, depth };
                let ordered = Some((shot.clone(), order.clone()));
                if film.order != ordered {
                    (film.order, film.is_developing) = (ordered, true);
                    self.effects.push(Effect::Develop(order));
                }
            }
            Some(Still { shot, jpeg: Err(why) }) => {
                (film.order, film.picture) = (None, Some((shot.clone(), Err(why.clone()))))
            }
            _ => {}
        }
    }

    pub(in crate::update) fn developed(&mut self, outcome: Result<Picture, String>) {
        let film = &mut self.state.browser.film;
        if let Some((shot, _)) = &film.order {
            film.picture = Some((shot.clone(), outcome));
        }
        (film.is_developing, self.state.dirty) = (false, true);
    }

    /// A watch outlasts missed events, but not its connection.
    pub(in crate::update) fn outdate_browser(&mut self) {
        let view = &mut self.state.browser;
        (view.is_followed, view.log.id) = (false, None);
        view.picker.iter_mut().for_each(|picker| picker.is_asked = false);
        if !self.state.connected {
            (view.watched, view.film.is_fetching) = (None, false);
            view.errands.clear();
            view.replay.iter_mut().for_each(|replay| replay.pause());
        }
    }

    pub(in crate::update) fn browser_pushed(&mut self, event: &Event) {
        let view = &mut self.state.browser;
        match event {
            Event::BrowserChanged(lane) => {
                self.announce_first_tab(lane);
                self.put_lane(Lane::clone(lane));
            }
            Event::BrowserStep { id, step, .. } if view.log.id.as_ref() == Some(id) => {
                view.log.add([step.as_ref().clone()]);
                self.state.dirty = true;
            }
            Event::BrowserFrame(Frame { tab, width, height, jpeg })
                if view.watched.as_ref() == Some(tab) =>
            {
                let (shot, jpeg) = (Shot::Live(tab.clone()), Ok(jpeg[..].into()));
                (view.film.still, view.film.viewport) =
                    (Some(Still { shot, jpeg }), (*width, *height));
                self.develop();
            }
            _ => {}
        }
    }

    fn announce_first_tab(&mut self, lane: &Lane) {
        if let ([], [first, ..]) = (&self.state.browser.lane.tabs[..], &lane.tabs[..])
            && self.state.notice.is_none()
            && self.browser_room().is_none()
        {
            let chord = self.state.options.keymap.chord(None, Action::Browser);
            let way = chord.map(|chord| format!(" {chord} shows it.")).unwrap_or_default();
            let text = format!("A browser tab has opened for {}.{way}", first.session);
            self.state.announce(Role::Text, text);
        }
    }

    fn put_lane(&mut self, mut lane: Lane) {
        lane.tabs.sort_by_key(|tab| lane.sessions.iter().position(|it| it.id == tab.recording));
        let (view, is_mine) = (&mut self.state.browser, |control| control != Control::Agent);
        self.state.dirty |= view.lane != lane;
        let is_lost =
            |id: &mut String| !lane.tabs.iter().any(|it| it.id == *id && is_mine(it.control));
        let lost = view.in_use.take_if(is_lost);
        view.lane = lane;
        if let Some(tab) = lost {
            self.lose_page(&tab);
        }
    }

    pub(in crate::update) fn browser_replied(
        &mut self,
        asked: Asked,
        reply: Reply,
    ) -> Result<(), Error> {
        let view = &mut self.state.browser;
        match asked {
            Asked::Lane => self.put_lane(read(reply?)?),
            Asked::Watch(tab) if let Err(error) = &reply => {
                let jpeg = Err(error.message.clone());
                view.film.still.get_or_insert(Still { shot: Shot::Live(tab), jpeg });
            }
            // A tab that has closed is watched no more.
            Asked::Watch(_) | Asked::Unwatch => {}
            Asked::Recordings => {
                let listed = read::<Recordings>(reply?)?.recordings;
                view.picker.iter_mut().for_each(|it| it.recordings = Some(listed.clone()));
            }
            Asked::Steps(id) if view.log.id.as_ref() == Some(&id) => {
                let Recording { steps, more, .. } = read(reply?)?;
                let next = steps.last().map(|step| step.n).filter(|_| more);
                view.log.add(steps);
                view.log.is_whole = next.is_none();
                next.into_iter().for_each(|after| self.ask_for_steps(id.clone(), after));
            }
            Asked::Steps(_) => {}
            Asked::Frame(shot) => {
                let frame = reply.and_then(read::<RecordedFrame>);
                let jpeg = frame.map(|it| it.jpeg.into()).map_err(|error| error.message);
                view.film.is_fetching = false;
                if view.shot().as_ref() == Some(&shot) {
                    view.film.still = Some(Still { shot, jpeg });
                }
            }
            Asked::Input | Asked::Control => self.errand_done(reply)?,
        }
        Ok(())
    }
}
