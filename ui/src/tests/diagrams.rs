//! The diagram by itself, for every template and for a large graph.

use canopy_protocol::editing::Template;
use canopy_protocol::graph::{EdgeDocument, GraphDocument, NodeDocument, NodeKind};
use ratatui::layout::{Rect, Size};
use serde_json::json;

use super::fixtures;
use crate::diagram::tests::random_graph;
use crate::state::{State, Target};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::diagram::{self, Picture, Step};
use crate::view::{Frame, status};

/// From the snapshot that a test in the root package takes of the built-in templates.
pub fn outlines() -> Vec<Template> {
    let snapshot = concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots/template_outlines.snap");
    let text = std::fs::read_to_string(snapshot).unwrap();
    let lines = text.lines().filter(|line| line.starts_with('{'));
    let templates: Vec<_> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!templates.is_empty());
    templates
}

/// Each with an agent or a command at its nodes.
pub fn templates() -> Vec<GraphDocument> {
    let staffed = |Template { name, mut outline, .. }| {
        for node in &mut outline.nodes {
            node.id = format!("id-{}", node.name);
            node.config.extend(match node.kind {
                NodeKind::Agent | NodeKind::Router => Some(("platform".into(), json!("claude"))),
                NodeKind::Check => Some(("command".into(), json!("cargo test"))),
                _ => None,
            });
        }
        GraphDocument { name, ..outline }
    };
    outlines().into_iter().map(staffed).collect()
}

/// Each line is a node: its name, its kind, and its edges.
const RELEASE: &str = "
    intake agent pass>triage fail>dismiss error>intake
    triage router route:feature>design route:bug>reproduce route:docs>write error>medic
    design ensemble pass>plan error>design
    plan agent pass>approve fail>design
    approve gate pass>implement fail>design
    implement agent pass>format fail>unblock error>medic
    format check pass>lint fail>implement
    lint check pass>unit fail>implement
    unit check pass>integrate fail>implement
    integrate check pass>risk fail>flaky
    risk router route:high>security route:low>review
    security ensemble pass>fuzz fail>implement error>security
    fuzz check pass>review fail>implement
    review ensemble pass>changelog fail>implement error>review
    changelog agent pass>commit error>medic
    commit commit pass>package fail>implement
    package check pass>smoke fail>rollback
    smoke check pass>announce fail>rollback
    announce agent
    reproduce agent pass>bisect fail>dismiss
    bisect check always>implement
    write agent pass>spell
    spell check pass>links fail>write
    links check pass>review fail>write
    dismiss check
    unblock agent pass>implement
    flaky agent pass>integrate fail>implement
    medic agent pass>triage fail>page
    page check
    rollback check always>page";

pub fn thirty_nodes() -> GraphDocument {
    let mut document = GraphDocument { name: "release".into(), ..Default::default() };
    for (position, line) in (1..).zip(RELEASE.trim().lines()) {
        let words: Vec<_> = line.split_whitespace().collect();
        let config = match words[1] {
            "ensemble" => json!({"members": [{"platform": "claude"}, {"platform": "codex"}]}),
            "check" => json!({"command": "make"}),
            _ => json!({"platform": "claude"}),
        };
        let node =
            json!({"name": words[0], "kind": words[1], "position": position, "config": config});
        document.nodes.push(serde_json::from_value::<NodeDocument>(node).unwrap());
        for (on, to) in words[2..].iter().filter_map(|edge| edge.split_once('>')) {
            document.edges.push(EdgeDocument::new(words[0], on.parse().unwrap(), to));
        }
    }
    assert_eq!(document.nodes.len(), 30);
    document
}

fn drawn<'a>(
    document: &'a GraphDocument,
    size: (u16, u16),
    dress: impl Fn(&mut Picture<'a>),
) -> Frame {
    let area = Rect::new(0, 0, size.0, size.1);
    let state = State::new(fixtures::options(), Size::new(size.0, size.1), fixtures::now());
    let mut canvas = Canvas::new(&state, area);
    let mut picture = Picture::idle(&canvas, document);
    dress(&mut picture);
    assert!(diagram::draw(&mut canvas, area, &picture) <= size.1);
    canvas.frame
}

fn text(frame: &Frame) -> String {
    let rows = frame.buffer.content.chunks(frame.buffer.area.width.max(1).into());
    let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| format!("{}\n", row.trim_end())).collect::<String>().trim_end().to_owned() + "\n"
}

fn record(name: &str, text: String) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

#[test]
fn every_template_is_whole_in_a_small_pane_and_looks_as_recorded() {
    for document in templates() {
        let [wide, small] = [(130, 30), (76, 13)].map(|size| text(&drawn(&document, size, |_| ())));
        assert!(!small.contains(['◂', '▸', '▴', '▾']), "{small}");
        record(&format!("diagram_{}", document.name), format!("{wide}\n{small}"));
    }
}

#[test]
fn thirty_nodes_look_as_recorded() {
    let document = thirty_nodes();
    let views = [((400, 60), None), ((156, 36), Some("implement")), ((76, 13), Some("review"))];
    let views =
        views.map(|(size, selected)| text(&drawn(&document, size, |it| it.selected = selected)));
    record("diagram_thirty_nodes", views.join("\n"));
}

#[test]
fn the_selected_node_is_in_view_and_a_click_finds_it() {
    let document = thirty_nodes();
    for (index, node) in document.nodes.iter().enumerate() {
        let frame = drawn(&document, (40, 8), |picture| {
            picture.selected = Some(&node.name);
            picture.looks[index].target = Some(Target::Hit(index));
        });
        let [(area, _)] = frame.measures.targets[..] else { panic!("{:?}", frame.measures) };
        let inside: String = area.positions().map(|at| frame.buffer[at].symbol()).collect();
        assert!(inside.starts_with('┏') && inside.ends_with('┛'), "{inside}");
        assert!(inside.contains(&node.name), "{inside}");
    }
}

#[test]
fn a_run_changes_glyphs_and_colours_and_moves_nothing() {
    let document = &templates()[0];
    let live = drawn(document, (76, 13), |picture| {
        (picture.looks[0].mark, picture.looks[0].time) = (status::WORKING, "59m".into());
        picture.looks[0].lanes = vec![1, 12];
        picture.looks[2].lanes = (2..12).collect();
        picture.taken =
            vec![Step { from: "implement", to: "check" }, Step { from: "check", to: "implement" }];
    });
    let idle = drawn(document, (76, 13), |_| ());
    let corners = |frame: &Frame| -> Vec<_> {
        frame.buffer.content.iter().map(|cell| "╭╮╯╰▶▲▼┬┴".contains(cell.symbol())).collect()
    };
    assert_eq!(corners(&live), corners(&idle));
    record("diagram_lanes", text(&live));
    let colours = |symbol| -> Vec<_> {
        live.buffer
            .content
            .iter()
            .filter(|it| it.symbol() == symbol)
            .map(|it| Some(it.fg))
            .collect()
    };
    let colour = |role| fixtures::options().theme.style(role).fg;
    assert_eq!(colours("▶"), [Role::Done, Role::Muted, Role::Muted].map(colour));
    assert_eq!(colours("▲"), [colour(Role::Accent)]);
}

#[test]
fn no_graph_panics_at_any_size() {
    for seed in 0..40 {
        let document = random_graph(seed);
        let last = document.nodes.last().map(|node| node.name.as_str());
        for size in [(0, 0), (1, 1), (2, 5), (9, 2), (13, 3), (5 + seed as u16, 4), (80, 24)] {
            let frame = drawn(&document, size, |picture| {
                picture.follow = last;
                picture.looks.iter_mut().for_each(|look| look.lanes = vec![1, 200]);
            });
            assert!(!text(&frame).contains('\x1b'));
        }
    }
}
