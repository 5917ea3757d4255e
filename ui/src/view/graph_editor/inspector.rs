//! The node under the cursor in words, and the edge that is being wired.

use canopy_protocol::graph::{Condition, GraphDocument, NodeDocument, NodeKind};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::hint;
use crate::action::Action;
use crate::action::graph_editor::GraphEditorAction;
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::Target;
use crate::state::graph_editor::{GraphEditorView, Spot, Wiring, node_form, wiring};
use crate::text::wrap;
use crate::theme::Role;
use crate::view::canvas::Canvas;

pub fn node(canvas: &mut Canvas, mut area: Rect, document: &GraphDocument, node: &NodeDocument) {
    let facts = canvas.span(Role::Muted, format!("  {}", facts(document, node).join(" · ")));
    canvas.write(take_top(&mut area, 1), vec![canvas.strong(Role::Text, &node.name), facts]);
    results(canvas, &mut area, document, node, None);
    let gap = area.height > 3;
    take_top(&mut area, gap.into());
    let text = |key: &str| node.config.get(key).and_then(|value| value.as_str());
    let routes =
        node.config.get("routes").and_then(|routes| routes.as_array()).into_iter().flatten();
    let routes = routes.filter_map(|it| {
        Some(format!("{}: {}", it["label"].as_str()?, it["description"].as_str()?))
    });
    let own = (1..).zip(node_form::members(&node.config)).filter_map(|(number, member)| {
        Some(format!("[{number}] {}", member.get("prompt_override")?.as_str()?.lines().next()?))
    });
    let body =
        ["command", "value", "prompt_template"].into_iter().filter_map(text).flat_map(str::lines);
    let lines = routes.chain(own).chain(body.map(str::to_owned)).take(area.height.into());
    let lines: Vec<_> =
        lines.map(|line| canvas.paragraphs(Role::Muted, &(line + " "), area.width)).collect();
    canvas.write_lines(area, lines.concat());
}

fn facts(document: &GraphDocument, node: &NodeDocument) -> Vec<String> {
    let config = &node.config;
    let said = |key: &str, before: &str, after: &str| {
        let value = config.get(key)?;
        Some(format!("{before}{}{after}", value.as_str().map_or(value.to_string(), str::to_owned)))
    };
    let members: Vec<_> = node_form::members(config).iter().map(node_form::agent).collect();
    let kind = match node.kind {
        NodeKind::Ensemble => said("kind", "", " ensemble").or(Some("parallel ensemble".into())),
        kind => Some(kind.to_string()),
    };
    let facts = [
        kind,
        (crate::diagram::entry(document) == Some(&node.name)).then(|| "specs start here".into()),
        said("crew", "crew ", ""),
        Some(node_form::agent(config)),
        Some(members.join(", ")),
        said("min_pass", "", " must pass"),
        said("block_on", "fails on a ", ""),
        said("source", "by ", ""),
        said("prompt_preset", "preset ", ""),
        said("timeout_minutes", "", " min"),
        said("timeout_seconds", "", " s"),
        (config.get("read_only") == Some(&true.into())).then(|| "read only".into()),
        (config.get("browser") == Some(&true.into())).then(|| "browser".into()),
    ];
    facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect()
}

/// Where each result leads. `chosen` is the one being wired, with where it would lead.
fn results(
    canvas: &mut Canvas,
    area: &mut Rect,
    document: &GraphDocument,
    node: &NodeDocument,
    chosen: Option<(&Condition, &str)>,
) {
    let mut row = take_top(area, 1);
    for on in wiring::results(document, node) {
        let word = on.as_str();
        let chip =
            match (chosen.filter(|it| *it.0 == on), wiring::target(document, &node.name, &on)) {
                (Some((_, to)), _) => canvas.strong(Role::Badge, format!(" {word} → {to} ")),
                (None, Some(to)) => canvas.span(Role::Text, format!("{word} → {to}")),
                (None, None) if on == Condition::Always && chosen.is_none() => continue,
                (None, None) => canvas.span(Role::Muted, format!("{word} → ·")),
            };
        if chip.width() > row.width.into() && row.width < area.width {
            row = take_top(area, 1);
        }
        let taken = canvas.write(row, chip);
        canvas.target(taken, Target::InGraphEditor(Spot::Result(on)));
        take_left(&mut row, usize::from(taken.width) + 3);
    }
}

pub fn wiring(
    canvas: &mut Canvas,
    mut area: Rect,
    view: &GraphEditorView,
    Wiring { from, on }: &Wiring,
) {
    let Some((document, to)) = view.document().zip(view.node()) else { return };
    let Some(node) = document.nodes.iter().find(|node| node.name == *from) else { return };
    let when = match on {
        Condition::Pass => "passes".into(),
        Condition::Fail => "fails".into(),
        Condition::Error => "ends with no verdict".into(),
        Condition::Always => "passes or fails".into(),
        Condition::Route(label) => format!("chooses {label}"),
    };
    let question = format!("Where does a spec go when {from} {when}?");
    canvas.write(take_top(&mut area, 1), canvas.strong(Role::Text, question));
    results(canvas, &mut area, document, node, Some((on, &to.name)));
    take_top(&mut area, 1);
    let keys = [
        canvas.key_hint("arrows", "choose a node   "),
        hint(canvas, GraphEditorAction::Edit, "wire   "),
        hint(canvas, GraphEditorAction::Next, "next result   "),
        hint(canvas, GraphEditorAction::Delete, "unwire   "),
        canvas.hint(Some(Context::GraphEditor), Action::Back, "cancel"),
    ];
    canvas.write_lines(area, wrap(&Line::from(keys.concat()), area.width.into()));
}
