//! Stepping, scrubbing and playing through a recording.

use jiff::SignedDuration;
use ratatui::layout::{Position, Rect};

use crate::action::replay::ReplayAction;
use crate::state::browser::replay::Replay;
use crate::update::Step;
use crate::update::perform::moved;

/// Playing keeps a recording's own pace between these.
const SHORTEST_STEP: SignedDuration = SignedDuration::from_millis(500);
const LONGEST_STEP: SignedDuration = SignedDuration::from_millis(1500);

impl Step<'_> {
    pub(in crate::update) fn perform_in_replay(&mut self, action: ReplayAction) {
        use ReplayAction::*;
        let view = &mut self.state.browser;
        match (action, &mut view.replay) {
            (Play, _) => self.play(),
            (Earlier, _) => self.step_by(-1),
            (Later, _) => self.step_by(1),
            (First, _) => self.go_to_step(|_, _| 0),
            (Last, _) => self.go_to_step(|_, count| count - 1),
            (Enlarge, _) => view.is_enlarged ^= true,
            (FilterTab, Some(replay)) => {
                let tabs = view.log.tabs();
                let here = tabs.iter().position(|tab| Some(*tab) == replay.only_tab.as_deref());
                replay.only_tab = tabs.get(here.map_or(0, |here| here + 1)).map(|it| (*it).into());
            }
            (FilterTab, None) => {}
        }
    }

    /// In the replay that is open, or else in the selected tab's recording.
    pub(super) fn replay_from(&mut self, at: u64) {
        let view = &mut self.state.browser;
        let live = view.tab().map(|tab| (tab.recording.clone(), tab.session.clone()));
        let fresh = live.map(|(id, name)| Replay { id, name, ..Replay::default() });
        let at = view.log.steps.last().map_or(at, |last| at.min(last.n));
        (view.replay, view.in_use) = (view.replay.take().or(fresh), None);
        if let Some(replay) = &mut view.replay {
            replay.at = at;
            replay.pause();
        }
    }

    pub(super) fn step_by(&mut self, steps: i64) {
        self.go_to_step(|place, count| moved(place, steps, count));
    }

    pub(in crate::update) fn scrub(&mut self, track: Rect, at: Position) {
        let last_cell = usize::from(track.width.saturating_sub(1)).max(1);
        let cell = usize::from(at.x.saturating_sub(track.x)).min(last_cell);
        self.go_to_step(|_, count| (cell * (count - 1) + last_cell / 2) / last_cell);
    }

    /// `choose` is given the present place, and how many steps there are.
    fn go_to_step(&mut self, choose: impl FnOnce(usize, usize) -> usize) {
        let view = &mut self.state.browser;
        if let Some(replay) = &mut view.replay
            && let steps @ [_, ..] = &replay.steps(&view.log)[..]
        {
            replay.at = steps[choose(replay.cursor(steps), steps.len())].n;
            replay.pause();
            self.state.dirty = true;
        }
    }

    pub(super) fn play(&mut self) {
        let view = &mut self.state.browser;
        match (&mut view.replay, &view.picker) {
            (Some(replay), _) if replay.is_playing => replay.pause(),
            (Some(replay), _) => {
                let steps = replay.steps(&view.log);
                if replay.cursor(&steps) + 1 == steps.len() {
                    replay.at = 0;
                }
                replay.is_playing = true;
            }
            (None, Some(picker)) => {
                view.replay = picker.recordings.iter().flatten().nth(picker.cursor).map(|chosen| {
                    let (id, name) = (chosen.id.clone(), chosen.name.clone());
                    Replay { id, name, is_playing: true, ..Replay::default() }
                })
            }
            (None, None) => {}
        }
    }

    /// A step's time starts once its picture shows, so a slow link skips none.
    pub(super) fn play_on(&mut self) {
        let (now, view) = (self.state.now, &mut self.state.browser);
        let Some(replay) = view.replay.as_mut().filter(|it| it.is_playing) else { return };
        let steps = replay.steps(&view.log);
        let is_due = replay.next_at.take_if(|due| *due <= now).is_some();
        let place = replay.cursor(&steps) + usize::from(is_due);
        steps.get(place).into_iter().for_each(|step| replay.at = step.n);
        let pause = match steps.get(place..) {
            Some([step, next, ..]) => next.at.duration_since(step.at),
            _ if view.log.is_whole => return replay.pause(),
            _ => return,
        };
        if view.shot().is_none_or(|shot| view.film.shows(&shot))
            && let Some(replay) = &mut view.replay
        {
            let due = now.checked_add(pause.clamp(SHORTEST_STEP, LONGEST_STEP)).ok();
            replay.next_at = replay.next_at.or(due);
        }
    }
}
