import { bar, button, emptiness } from "../ui/controls.js";
import { el, showList } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { glyph, toneOf } from "../ui/status.js";
import { baseName, clock, cost, dotted } from "../ui/words.js";

/** @import { GraphSummary, Standing } from "../protocol.js" */

const ORDER = ["running", "paused", "failed", "completed"];

/** @param {import("./shell.js").Context} context */
export function graphsScreen({ host, signal, go }) {
  const cards = el("div", "cards");
  const empty = emptiness(
    "graphs",
    "No graph is at work",
    "Start one on the host with `canopy run`, and follow it here.",
  );
  const card = (/** @type {GraphSummary} */ graph) => {
    const { status, words } = standing(graph);
    const atWork = graph.status !== "completed" && dotted(graph.current_spec, graph.current_node);
    const completed = graph.done - graph.skipped;
    return button(
      `card ${toneOf(status)}-bar`,
      () => go({ screen: "graph", id: graph.id }),
      el("span", "headline", glyph(status), el("b", {}, graph.name), `${completed}/${graph.total}`),
      bar(completed / graph.total, "Specs done"),
      atWork && el("span", "clipped", atWork),
      el(
        "span",
        "muted clipped",
        dotted(
          words,
          graph.parked && `${graph.parked} parked`,
          cost(graph.spend),
          baseName(graph.workdir),
        ),
      ),
    );
  };
  const draw = () => {
    const rank = (/** @type {GraphSummary} */ { status }) => ORDER.indexOf(status);
    const graphs = [...host.graphs.values()].sort((one, other) => rank(one) - rank(other));
    empty.hidden = graphs.length > 0;
    showList(cards, graphs, card, (graph) => ({ ...graph, updated_at: null }));
  };
  host.watch("graphs", draw, signal);
  return page({ title: "Graphs" }, cards, empty);
}

/** @param {Standing} graph */
export function standing({ status, blocked, pause_pending, waiting }) {
  if (blocked) return { status: "blocked", words: "blocked" };
  if (pause_pending) return { status, words: "pausing after this step" };
  if (waiting) return { status: "waiting", words: `waiting until ${clock(waiting.until)}` };
  return { status, words: status };
}
