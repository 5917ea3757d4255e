import { bar, button, emptiness, iconButton, row } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { choose, confirm } from "../ui/sheet.js";
import { toast, toastFault } from "../ui/toast.js";
import { ago, dotted, size } from "../ui/words.js";
import { addressOf, isPicture, preview } from "./preview.js";
import { shelfName } from "./shelf.js";

/** Any other file comes down only when asked for, since the phone may pay by the byte. */
const LARGEST_UNASKED_BYTES = 1 << 20;

/** @param {import("./shell.js").Context} context */
export function fileScreen(context) {
  const { host, transfers, place, signal, back } = context;
  const file = /** @type {import("../protocol.js").ShelfItem} */ (place.file);
  const { file_id, name } = file;
  const progress = bar(0, `Downloading ${name}`);
  const cancel = iconButton("close", "Cancel", () => transfers.downloads.get(file_id)?.cancel());
  const underWay = el("div", "list uploads", row({ title: "Downloading", about: [progress], end: cancel }));
  const shown = el("div", "grow");
  const unshown = () => emptiness("file", "No preview", "Download it to open it in another app.");

  const drawProgress = () => {
    const download = transfers.downloads.get(file_id);
    underWay.hidden = !download;
    progress.value = (download?.received ?? 0) / (file.size || 1);
  };
  transfers.addEventListener(file_id, drawProgress, { signal });
  drawProgress();
  if (isPicture(file) || file.size <= LARGEST_UNASKED_BYTES) {
    transfers
      .download(file)
      .then((blob) => blob && preview(file, blob, signal))
      .then((it) => fill(shown, it ?? unshown()), toastFault);
  } else {
    fill(shown, unshown());
  }

  const save = async () => {
    const blob = await transfers.download(file);
    if (blob) el("a", { href: addressOf(blob, signal), download: name }).click();
  };
  const send = async () => {
    const live = [...host.sessions.values()].filter((session) => session.exit_code === null);
    const to = await choose(
      "Send to",
      live.map(({ id, name, cli }) => ({ id, title: name, about: [cli] })),
    );
    if (!to) return;
    await host.ask("shelf_send", { file_id, id: to.id });
    toast(`Sent to ${to.title}.`);
  };
  const remove = async () => {
    if (await confirm(`Delete ${name}?`, "It goes from the host's disk, for everyone.", "Delete")) {
      await host.ask("shelf_delete", { file_id });
    }
  };
  host.on("shelf_removed", (removed) => removed.file_id === file_id && back(), signal);

  const actions = [
    host.may.upload && iconButton("trash", "Delete", remove),
    host.may.manage && button("button", send, "Send to…"),
    button("button primary", save, "Download"),
  ];
  const origin = dotted(
    size(file.size),
    shelfName(context, file),
    file.from === "agent" && "from its agent",
  );
  return page(
    { title: name, back, actions },
    el(
      "div",
      "stack grow",
      el("p", "muted", `${origin} · `, ago(file.created_at)),
      file.caption && el("p", "text", file.caption),
      underWay,
      shown,
    ),
  );
}
