import { button, field } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { clearDraft, keepDraft } from "../ui/drafts.js";
import { page } from "../ui/page.js";
import { toast } from "../ui/toast.js";

/** @param {import("./shell.js").Context} context */
export function addSpecScreen({ host, place: { id = "" }, back }) {
  const name = el("input", { required: true, placeholder: "fix: wrap long rows" });
  const description = el("textarea", {
    rows: 8,
    placeholder: "What to do, and how to check it",
  });
  keepDraft(name, `spec name ${id}`);
  keepDraft(description, `spec ${id}`);
  const add = async () => {
    if (!name.reportValidity()) return;
    await host.ask("graph_add_spec", {
      id,
      name: name.value.trim(),
      description: description.value,
    });
    [name, description].forEach((box) => clearDraft(box));
    toast("The spec is added.");
    back();
  };
  const where = `It goes last in what ${host.graphs.get(id)?.name ?? "the graph"} works through.`;
  return page(
    { title: "Add a spec", back, actions: [button("button primary", add, "Add")] },
    el(
      "div",
      "stack",
      field("Name", name),
      field("Description", description),
      el("p", "muted", where),
    ),
  );
}
