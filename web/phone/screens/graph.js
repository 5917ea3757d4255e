// One graph, live: how it stands, its lanes, and its specs.

import { bar, button, emptiness, prose, row, section } from "../ui/controls.js";
import { el, fill, showList, showOne } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { glyph, toneOf } from "../ui/status.js";
import { capitalised, cost, counted, dotted, duration, sentence } from "../ui/words.js";
import { standing } from "./graphs.js";
import { laneSection } from "./lane.js";

/** @import { Graph, GraphState, Spec } from "../protocol.js" */

const SPECS_AT_A_TIME = 100;

/** @param {import("./shell.js").Context} context */
export function graphScreen({ host, place: { id = "" }, signal, go, back }) {
  /** @type {Graph | undefined} */
  let graph;
  let mostSpecs = SPECS_AT_A_TIME;
  const title = el("span", {}, host.graphs.get(id)?.name ?? "Graph");
  const [head, lanes, specs, control] = [
    el("div"),
    el("div"),
    el("div", "list"),
    el("div", "slot"),
  ];
  const add =
    host.may.addSpec && button("button", () => go({ screen: "addSpec", id }), "Add a spec");
  const more = button("link", () => draw((mostSpecs += SPECS_AT_A_TIME)), "Show more");
  const content = el(
    "div",
    { className: "grow", hidden: true },
    head,
    lanes,
    section("Specs", specs, more),
  );

  function draw(most = mostSpecs) {
    if (!graph) return;
    const { stored, state, spec_nodes } = graph;
    [title.textContent, content.hidden, more.hidden] = [
      stored.name,
      false,
      state.specs.length <= most,
    ];
    fill(head, headCard(state));
    const busy = state.lanes.filter((lane) => lane.stage !== "idle");
    fill(
      lanes,
      ...busy.map((lane) => laneSection(lane, spec_nodes?.[lane.spec_id ?? ""] ?? stored, state)),
    );
    const unfinishedFirst = state.specs.toSorted(
      (one, other) => Number(isDone(one)) - Number(isDone(other)),
    );
    showList(specs, unfinishedFirst.slice(0, most), specRow);
    const action = state.status === "running" && !state.pause_pending ? "pause" : "continue";
    if (add) add.hidden = state.status === "completed";
    control.hidden = !host.may.control || ["completed", "draft"].includes(state.status);
    showOne(control, action, () =>
      button(
        "button primary",
        () => host.ask("graph_control", { id, action }),
        capitalised(action),
      ),
    );
  }
  const watch = async () => {
    try {
      graph = await host.ask("graph_watch", { id });
      draw();
    } catch (thrown) {
      if (!host.isOnline || !(thrown instanceof Error)) return;
      fill(content, emptiness("graphs", "It cannot be shown", sentence(thrown.message)));
      content.hidden = false;
    }
  };
  host.whenOnline(watch, signal);
  host.on("graph_edited", (edited) => edited.id === id && watch(), signal);
  host.on("graph_removed", (removed) => removed.id === id && back(), signal);
  host.on(
    "graph_state",
    (pushed) => {
      if (graph && pushed.id === id) graph.state = pushed.state;
      draw();
    },
    signal,
  );
  signal.addEventListener("abort", () => host.tell("graph_unwatch", { id }));

  return page({ title, back, actions: host.may.control ? [add, control] : undefined }, content);
}

/** @param {Spec} spec */
function isDone({ status }) {
  return status === "completed" || status === "skipped";
}

/** @param {GraphState} state */
function headCard(state) {
  const { status, words } = standing(state);
  const done = state.specs.filter((spec) => spec.status === "completed").length;
  const total = state.specs.length;
  const spent = dotted(
    state.spend.seconds >= 1 && duration(state.spend.seconds),
    cost(state.spend),
  );
  const why = state.blocker ?? state.waiting?.reason;
  return el(
    "div",
    `card ${toneOf(status)}-bar`,
    el("p", "headline", glyph(status), el("b", {}, capitalised(words)), `${done}/${total}`),
    bar(done / total, "Specs done"),
    spent && el("p", "muted", spent),
    why && prose(sentence(why)),
  );
}

/** @param {Spec} spec */
function specRow({ code, name, status, attempts, parked, blocker }) {
  const about = dotted(
    code,
    parked ? "parked" : status,
    attempts && counted(attempts, "failed attempt"),
    blocker,
  );
  return row({ lead: glyph(parked ? "blocked" : status), title: name, about: [about] });
}
