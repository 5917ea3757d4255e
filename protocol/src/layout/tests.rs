use super::*;

fn open(layout: &mut Layout, session: &str) -> PaneId {
    layout.apply(Edit::Open { view: View::Terminal(session.into()), from: None }).unwrap();
    layout.focus
}

fn split(layout: &mut Layout, view: View) -> Result<(), Error> {
    layout.apply(Edit::Split { pane: layout.focus, side: Side::Right, view })
}

#[test]
fn a_view_fills_an_empty_pane_then_gets_a_tab_and_is_never_shown_twice() {
    let mut layout = Layout::default();
    let first = open(&mut layout, "a");
    assert_eq!(layout.tabs.len(), 1);
    open(&mut layout, "b");
    assert_eq!(open(&mut layout, "a"), first);
    split(&mut layout, View::Terminal("b".into())).unwrap();
    assert_eq!((layout.tabs.len(), layout.panes().count()), (2, 2));
}

#[test]
fn closing_a_pane_moves_the_focus_within_its_tab() {
    let mut layout = Layout::default();
    open(&mut layout, "a");
    let left = open(&mut layout, "b");
    split(&mut layout, View::Terminal("c".into())).unwrap();
    let right = layout.focus;
    layout.apply(Edit::Focus { pane: left }).unwrap();
    layout.apply(Edit::Close { pane: left }).unwrap();
    assert_eq!(layout.focus, right);
    assert!(matches!(layout.tabs[1].root, Tile::Pane(_)));
}

#[test]
fn dropping_every_view_leaves_one_empty_pane() {
    let mut layout = Layout::default();
    open(&mut layout, "a");
    open(&mut layout, "b");
    assert!(layout.retain(|view| *view == View::Empty));
    let only = Pane { id: layout.focus, view: View::Empty };
    assert_eq!(layout.panes().collect::<Vec<_>>(), [&only]);
}

#[test]
fn the_deepest_layout_survives_the_wire_and_a_deeper_one_is_refused() {
    let mut layout = Layout::default();
    (0..MAX_DEPTH).for_each(|_| split(&mut layout, View::Empty).unwrap());
    let event = crate::Event::LayoutChanged { layout: layout.clone() };
    assert!(split(&mut layout, View::Empty).is_err());
    let read: crate::Event = serde_json::from_str(&serde_json::to_string(&event).unwrap()).unwrap();
    assert_eq!(read, crate::Event::LayoutChanged { layout });
}

#[test]
fn a_zoom_lasts_until_another_pane_of_its_tab_is_wanted() {
    let mut layout = Layout::default();
    let left = open(&mut layout, "a");
    split(&mut layout, View::Terminal("b".into())).unwrap();
    let right = layout.focus;
    let ends_it = [
        Edit::Zoom { pane: right, on: false },
        Edit::Focus { pane: left },
        Edit::Open { view: View::Terminal("a".into()), from: None },
        Edit::Split { pane: right, side: Side::Below, view: View::Empty },
        Edit::Close { pane: left },
    ];
    for edit in ends_it {
        layout.apply(Edit::Zoom { pane: right, on: true }).unwrap();
        open(&mut layout, "elsewhere");
        assert_eq!(layout.tabs[0].zoomed, Some(right));
        layout.apply(edit.clone()).unwrap();
        assert_eq!(layout.tabs[0].zoomed, None, "{edit:?}");
    }
}

#[test]
fn a_refused_swap_resize_or_name_changes_nothing() {
    let mut layout = Layout::default();
    let left = open(&mut layout, "a");
    split(&mut layout, View::Empty).unwrap();
    let before = layout.clone();
    let refused = [
        Edit::Swap { pane: left, with: PaneId(99) },
        Edit::Resize { before: left, share: 300 },
        Edit::Resize { before: layout.focus, share: WHOLE_SHARE },
        Edit::RenameTab { pane: left, name: "a\x1b[2J".into() },
        Edit::RenameTab { pane: left, name: "a".repeat(LONGEST_NAME + 1) },
    ];
    for edit in refused {
        assert!(layout.apply(edit.clone()).is_err(), "{edit:?}");
        assert_eq!(layout, before);
    }
}
