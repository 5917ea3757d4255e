import { button, row, section } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sheet } from "../ui/sheet.js";
import { fromHome, sentence } from "../ui/words.js";

/**
 * Walks the host's folders, with its projects as short cuts.
 * @param {import("../host/host.js").Host} host
 * @param {string} start
 * @param {import("../protocol.js").Catalog["projects"]} projects
 * @returns {Promise<string | null>}
 */
export function pickFolder(host, start, projects) {
  return sheet("Choose a folder", (/** @type {(path: string | null) => void} */ close) => {
    let current = start;
    const short = (/** @type {string} */ path) => fromHome(path, host.hello?.home);
    const [inside, fault] = [
      el("div", "scroller tall"),
      el("p", { className: "failed", role: "alert" }),
    ];
    const shortCuts = projects.map(({ name, path }) => button("chip", () => close(path), name));

    const draw = (
      /** @type {import("../protocol.js").Folders} */ { path, parent, dirs, truncated },
    ) => {
      current = path;
      const isHidden = (/** @type {{name: string}} */ { name }) => Number(name.startsWith("."));
      const rows = dirs
        .sort((one, other) => isHidden(one) - isHidden(other))
        .map(({ name }) =>
          row({
            lead: icon("folder"),
            title: name,
            act: () => open(`${path.replace(/\/$/, "")}/${name}`),
          }),
        );
      const up = parent && row({ lead: icon("up"), title: "Up", act: () => open(parent) });
      const cut = truncated && el("p", "muted", "Only the first 500 are listed.");
      fill(inside, section(short(path), el("div", "list", up, ...rows), cut));
      inside.scrollTop = 0;
    };
    const open = (/** @type {string} */ path) => {
      fault.textContent = "";
      return host
        .ask("dir_list", { path })
        .then(draw, ({ message }) => (fault.textContent = sentence(message)));
    };
    open(start);
    return [
      el(
        "div",
        "chips",
        button("chip", () => open("~"), "Home"),
        ...shortCuts,
      ),
      inside,
      fault,
      el(
        "div",
        "actions",
        button("button", () => close(null), "Cancel"),
        button("button primary", () => close(current), "Use this folder"),
      ),
    ];
  });
}
