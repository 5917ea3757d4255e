// A spec on its way through a graph's nodes, from top to bottom.

import { section } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { glyph } from "../ui/status.js";
import { dotted, duration } from "../ui/words.js";

/** @import { GraphState, Lane, Topology } from "../protocol.js" */

/**
 * @param {Lane} lane
 * @param {Topology} topology
 * @param {GraphState} state
 */
export function laneSection(lane, { nodes, edges }, { specs, lanes }) {
  const ordered = nodes.toSorted((one, other) => one.position - other.position);
  const steps = ordered.map(({ name }, at) => {
    const status = Object.hasOwn(lane.nodes, name) ? lane.nodes[name] : undefined;
    const run = status ? lane.runs.findLast(({ node }) => node === name) : undefined;
    const took =
      run?.ended_at && duration((Date.parse(run.ended_at) - Date.parse(run.started_at)) / 1000);
    const visit = run && run.iteration > 1 && `visit ${run.iteration}`;
    // Going on to the node below needs no telling.
    const turns = edges
      .filter((edge) => edge.from_node === name && edge.condition !== "error")
      .filter(
        (edge) =>
          !(
            ["pass", "always"].includes(String(edge.condition)) &&
            edge.to_node === ordered[at + 1]?.name
          ),
      )
      .map(
        ({ condition, to_node }) =>
          `${typeof condition === "string" ? condition : condition.route} → ${to_node}`,
      );
    return el(
      "li",
      { ariaCurrent: name === lane.node ? "step" : null },
      glyph(status ?? "pending"),
      el(
        "div",
        {},
        el("b", {}, name),
        el("span", "muted", dotted(run?.platform, took, visit, ...turns)),
        run?.summary && el("p", "summary", run.summary),
      ),
    );
  });
  const spec = specs.find(({ id }) => id === lane.spec_id);
  const heading = dotted(
    lanes.length > 1 ? `Lane ${lane.number}` : "Now",
    lane.stage.replace("_", " "),
  );
  const name = spec && el("h3", "spec", dotted(spec.code, spec.name));
  return section(heading, el("div", "card", name, el("ol", "steps", ...steps)));
}
