import { bar, button, emptiness, iconButton } from "../ui/controls.js";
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
  const progress = Object.assign(bar(0, "Downloading"), { hidden: true });
  const shown = el("div", "grow");
  const unshown = () => emptiness("file", "No preview", "Download it to open it in another app.");

  const fetchFile = () => {
    progress.hidden = false;
    return transfers.download(file).finally(() => (progress.hidden = true));
  };
  const onProgress = (/** @type {Event} */ event) => {
    progress.value = /** @type {CustomEvent<number>} */ (event).detail / (file.size || 1);
  };
  transfers.addEventListener(file_id, onProgress, { signal });
  if (isPicture(file) || file.size <= LARGEST_UNASKED_BYTES) {
    fetchFile()
      .then((blob) => preview(file, blob, signal))
      .then((it) => fill(shown, it ?? unshown()), toastFault);
  } else {
    fill(shown, unshown());
  }

  const save = async () =>
    el("a", { href: addressOf(await fetchFile(), signal), download: name }).click();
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
      progress,
      shown,
    ),
  );
}
