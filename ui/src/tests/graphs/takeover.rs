//! Taking a node over, and handing it back.

use canopy_protocol::Event as Pushed;
use canopy_protocol::input::Input;
use canopy_protocol::layout::View;
use canopy_protocol::screen::Row;
use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::takeover::{HandBack, Handback, HeldSpec, TakeOver, TakenOver};

use super::daemon::push;
use super::night::{lanes, taken_over, watching};
use crate::tests::fixtures;
use crate::tests::rig::Rig;

pub fn offering(rig: &mut Rig) {
    let holds = Some(HeldSpec { graph_id: "g".into(), spec_id: "FEAT-6".into() });
    let item = Session { kind: SessionKind::Agent, holds, ..fixtures::session("held", "claude") };
    rig.push(Pushed::SessionAdded { item });
    rig.on(|TakeOver { spec_id, .. }| {
        let (session_id, node) = ("held".into(), "implement".into());
        Ok(TakenOver { session_id, spec_id: spec_id.unwrap(), node, notes: Vec::new() })
    });
}

pub fn stepped_in(cols: u16, rows: u16) -> Rig {
    let mut rig = watching(lanes(), cols, rows);
    offering(&mut rig);
    rig.press("hhtgo on");
    push(&mut rig, taken_over());
    rig.show("held", &[Row::plain("> go on")]);
    rig
}

#[test]
fn what_is_typed_after_the_key_reaches_the_agent_and_the_prefix_hands_it_back() {
    for (cols, tabs) in [(80, 2), (200, 1)] {
        let mut rig = stepped_in(cols, 24);
        assert_eq!(rig.requests::<TakeOver>()[0].run_id.as_deref(), Some("FEAT-6/2"));
        assert_eq!(rig.inputs("held"), [Input::Text("go on".into())]);
        assert_eq!(rig.layout.tabs.len(), tabs);
        rig.press("\x02T\x1b[D\tthe lock is wrong\r");
        let note = Some("the lock is wrong".into());
        let (graph_id, spec_id) = ("g".into(), Some("FEAT-6".into()));
        let handed = HandBack { graph_id, spec_id, answer: Handback::Fail, note };
        assert_eq!(rig.requests::<HandBack>(), [handed]);
        // Handing back ends the session, which is then no reason to ask.
        rig.push(Pushed::Exited { id: "held".into(), code: 129 });
        assert_eq!(*rig.state.focused_view(), View::Graph("g".into()));
        assert!(rig.state.dialogs.is_empty());
    }
}

#[test]
fn a_note_typed_or_pasted_on_the_answer_is_kept_and_changes_no_answer() {
    let notes = [
        ("look here", "look here"),
        ("Have a look", "Have a look"),
        ("\x1b[200~try again\x1b[201~", "try again"),
    ];
    for (keys, note) in notes {
        let mut rig = stepped_in(80, 24);
        rig.press(&format!("\x02T{keys}\r"));
        let handed = rig.requests::<HandBack>().remove(0);
        assert_eq!((handed.answer, handed.note.as_deref()), (Handback::Retry, Some(note)));
    }
}

#[test]
fn an_agent_that_exits_raises_the_question_once_and_can_be_opened_again() {
    let mut rig = stepped_in(80, 24);
    rig.push(Pushed::Exited { id: "held".into(), code: 0 });
    rig.find("Hand back FEAT-6 Rate limits");
    rig.press("\x1b");
    push(&mut rig, taken_over());
    assert!(rig.state.dialogs.is_empty());
    rig.press("r");
    assert_eq!(rig.requests::<TakeOver>().len(), 2);
}

#[test]
fn the_key_leads_back_to_an_agent_that_is_open_already() {
    let mut rig = stepped_in(80, 24);
    rig.press("\x021t");
    assert_eq!(*rig.state.focused_view(), View::Terminal("held".into()));
    assert_eq!(rig.requests::<TakeOver>().len(), 1);
}
