import { button, field, row, verbatim } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { clearDraft, keepDraft } from "../ui/drafts.js";
import { icon } from "../ui/icons.js";
import { page } from "../ui/page.js";
import { toastFault } from "../ui/toast.js";
import { baseName, fromHome } from "../ui/words.js";
import { pickFolder } from "./folders.js";

/** @import { Catalog, Harness } from "../protocol.js" */

/** @param {import("./shell.js").Context} context */
export function newSessionScreen({ host, signal, go, back }) {
  /** @type {Catalog | undefined} */
  let catalog;
  /** @type {Harness | undefined} None for a shell. */
  let harness;
  let workdir = host.hello?.home ?? "~";

  const programs = el("div", { className: "choices", role: "radiogroup", ariaLabel: "Program" });
  const folder = el("div", "list");
  const name = verbatim(el("input", { placeholder: "Optional" }));
  const model = verbatim(el("input", { placeholder: "The agent's default" }));
  const models = el("datalist", { id: "models" });
  model.setAttribute("list", models.id);
  const prompt = el("textarea", { rows: 3, placeholder: "Optional" });
  keepDraft(prompt, `first prompt ${host.known.id}`);
  const [worktree, yolo] = [el("input", { type: "checkbox" }), el("input", { type: "checkbox" })];
  const yoloRow = toggle(yolo, "Yolo", "It runs anything, and never asks");
  const forAgents = el(
    "div",
    "stack",
    field("First prompt", prompt),
    field("Model", model),
    models,
  );

  const choose = (/** @type {Harness | undefined} */ chosen) => {
    harness = chosen;
    [forAgents.hidden, yoloRow.hidden, yolo.checked, model.value] = [
      !chosen,
      !chosen?.yolo,
      false,
      "",
    ];
    fill(models, ...(chosen?.models ?? []).map((value) => el("option", { value })));
  };
  const program = (/** @type {Harness | undefined} */ it) => {
    const checked = it === harness;
    const radio = el("input", {
      type: "radio",
      name: "program",
      checked,
      onchange: () => choose(it),
    });
    return el("label", {}, radio, it?.label ?? "Shell");
  };
  const drawFolder = () => {
    const act = async () => {
      workdir = (await pickFolder(host, workdir, catalog?.projects ?? [])) ?? workdir;
      drawFolder();
    };
    const about = [fromHome(workdir, host.hello?.home)];
    fill(
      folder,
      row({ lead: icon("folder"), title: baseName(workdir), about, end: icon("forward"), act }),
    );
  };
  const load = async () => {
    catalog = await host.ask("catalog");
    workdir = catalog.projects[0]?.path ?? workdir;
    choose(catalog.clis[0]);
    fill(programs, ...[...catalog.clis, undefined].map(program));
    drawFolder();
    start.disabled = false;
  };

  const spawn = async () => {
    const typed = (/** @type {{value: string}} */ box) => box.value.trim() || null;
    const agent = harness && {
      cli: harness.cli,
      model: typed(model),
      prompt: typed(prompt),
      yolo: yolo.checked,
    };
    const kind = harness ? "agent" : "terminal";
    const { id } = await host.ask("spawn", {
      kind,
      workdir,
      name: typed(name),
      worktree: worktree.checked,
      ...agent,
    });
    if (harness) clearDraft(prompt);
    go({ screen: "session", id }, "replace");
  };
  const start = Object.assign(button("button primary", spawn, "Start"), { disabled: true });
  choose(undefined);
  host.whenOnline(() => catalog || load().catch(toastFault), signal);

  const labelled = (/** @type {string} */ label, /** @type {Node} */ control) =>
    el("div", "field", el("span", {}, label), control);
  const toggles = el(
    "div",
    "list",
    toggle(worktree, "Own worktree", "On a branch of its own"),
    yoloRow,
  );
  return page(
    { title: "New session", back, actions: [start] },
    el(
      "div",
      "stack",
      labelled("Program", programs),
      labelled("Folder", folder),
      forAgents,
      field("Name", name),
      toggles,
    ),
  );
}

/**
 * @param {HTMLInputElement} checkbox
 * @param {string} title
 * @param {string} about
 */
function toggle(checkbox, title, about) {
  return el("label", {}, row({ title, about: [about], end: checkbox }));
}
