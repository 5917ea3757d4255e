//! The geometry, on graphs made at random.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use canopy_protocol::graph::{Condition, EdgeDocument, GraphDocument, NodeDocument};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use unicode_width::UnicodeWidthStr;

use super::{Area, Cache, Density, Plan, Point, neighbour};

/// Mostly a chain, with edges of every kind between any two nodes. It need not be valid.
pub fn random_graph(seed: u64) -> GraphDocument {
    let mut random = StdRng::seed_from_u64(seed);
    let count = random.random_range(1..=30);
    let stems = ["a", "review", "模块组织", "a very long name for a node", "\x1b[2J"];
    let mut node = |position| {
        let name = format!("{}{position}", stems[random.random_range(0..stems.len())]);
        NodeDocument { name, position, ..Default::default() }
    };
    let nodes: Vec<_> = (0..count).map(&mut node).collect();
    let mut edges = Vec::new();
    for pair in nodes.windows(2).filter(|_| random.random_bool(0.7)) {
        edges.push(EdgeDocument::new(&pair[0].name, Condition::Pass, &pair[1].name));
    }
    let words =
        ["pass", "fail", "fail", "error", "always", "route:x", "route:简单 but rather long"];
    for _ in 0..random.random_range(0..=2 * count) {
        let [from, to] = [(); 2].map(|()| &nodes[random.random_range(0..nodes.len())].name);
        let condition = words[random.random_range(0..words.len())].parse().unwrap();
        edges.push(EdgeDocument::new(from, condition, to));
    }
    GraphDocument { nodes, edges, ..Default::default() }
}

fn cells(area: Area) -> impl Iterator<Item = Point> {
    (area.x..area.right()).flat_map(move |x| (area.y..area.bottom()).map(move |y| (x, y)))
}

#[test]
fn nothing_overlaps_and_every_wire_joins_its_two_boxes() {
    for seed in 0..150 {
        let document = random_graph(seed);
        let plan = Plan::new(&document);
        let pairs: HashSet<_> =
            document.edges.iter().map(|it| (&it.from_node, &it.to_node)).collect();
        assert_eq!(plan.links.len(), pairs.len(), "seed {seed}");
        let density = [Density::Roomy, Density::Compact, Density::Tight][seed as usize % 3];
        let layout = plan.layout(density);
        let whole = Area { x: 0, y: 0, width: layout.width, height: layout.height };
        assert_eq!((layout.boxes.len(), layout.wires.len()), (document.nodes.len(), pairs.len()));
        let mut boxes = HashSet::new();
        for point in layout.boxes.iter().flat_map(|&frame| cells(frame)) {
            assert!(whole.contains(point) && boxes.insert(point), "seed {seed}: box at {point:?}");
        }

        // A cell has one net's level wire and one's upright wire at most. A corner is both.
        let (mut owners, mut corners) = (HashMap::new(), HashSet::new());
        for (link, wire) in plan.links.iter().zip(&layout.wires) {
            let (start, end) = (wire.points[0], wire.points[wire.points.len() - 1]);
            let (from, to) = (layout.boxes[link.from], layout.boxes[link.to]);
            assert!(from.contains(start), "seed {seed}: {link:?}");
            assert!(to.contains(end) || to.contains((end.0 + 1, end.1)), "seed {seed}: {link:?}");
            let net = &plan.links[wire.net];
            assert_eq!((net.to, &net.label), (link.to, &link.label), "seed {seed}");
            for pair in wire.points.windows(2) {
                let ((x, y), last) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
                assert!(x == last.0 || y == last.1, "seed {seed}: {link:?} slants");
                for point in cells(Area { x, y, width: last.0 - x + 1, height: last.1 - y + 1 }) {
                    let is_clear = point == start || point == end || !boxes.contains(&point);
                    assert!(
                        whole.contains(point) && is_clear,
                        "seed {seed}: {link:?} at {point:?}"
                    );
                    let owner = *owners.entry((point, y == last.1)).or_insert(wire.net);
                    assert_eq!(owner, wire.net, "seed {seed}: two nets along {point:?}");
                }
            }
            let turns = wire.points.windows(3).filter(|it| it[0].0 != it[2].0);
            corners.extend(turns.map(|it| it[1]).chain([start, end]));
        }

        let mut labels = HashMap::new();
        for (link, wire) in plan.links.iter().zip(&layout.wires) {
            assert_eq!(wire.label.as_ref().map_or("", |it| it.1.trim()), link.label.trim());
            let Some(((x, y), text)) = &wire.label else { continue };
            for point in cells(Area { x: *x, y: *y, width: text.width(), height: 1 }) {
                let is_clear = !boxes.contains(&point) && !corners.contains(&point);
                let under = owners.get(&(point, true)).unwrap_or(&wire.net);
                let owner = labels.entry(point).or_insert(wire.net);
                assert!(whole.contains(point) && is_clear, "seed {seed}: label at {point:?}");
                assert_eq!([*under, *owner], [wire.net; 2], "seed {seed}: label at {point:?}");
            }
        }
    }
}

#[test]
fn the_cursor_reaches_every_node() {
    for seed in 0..20 {
        let document = random_graph(seed);
        let mut frontier = vec![document.nodes[0].name.as_str()];
        let mut seen: HashSet<_> = frontier.iter().copied().collect();
        while let Some(from) = frontier.pop() {
            let around = [(1, 0), (-1, 0), (0, 1), (0, -1)];
            let next = around.into_iter().filter_map(|(dx, dy)| neighbour(&document, from, dx, dy));
            frontier.extend(next.filter(|&name| seen.insert(name)));
        }
        assert_eq!(seen.len(), document.nodes.len(), "seed {seed}");
    }
}

#[test]
fn a_layout_is_kept_until_what_it_shows_changes() {
    let (cache, mut document) = (Cache::default(), random_graph(1));
    let first = cache.fitted(&document, 80, 24);
    document.nodes[0].config.insert("prompt_template".into(), "Work.".into());
    assert!(Arc::ptr_eq(&first, &cache.fitted(&document, 80, 24)));
    assert!(!Arc::ptr_eq(&first, &cache.fitted(&document, 81, 24)));
    document.nodes[0].config.insert("platform".into(), "claude".into());
    assert!(!Arc::ptr_eq(&first, &cache.fitted(&document, 80, 24)));
}
