// The files of the host and of each session, or of one session.

import { bar, button, emptiness, iconButton, row } from "../ui/controls.js";
import { el, showList, withCode } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { choose } from "../ui/sheet.js";
import { toastFault } from "../ui/toast.js";
import { ago, dotted, sentence, size } from "../ui/words.js";
import { thumbnail } from "./preview.js";

/** @import { Upload } from "../host/transfers.js" */
/** @import { ShelfItem } from "../protocol.js" */
/** @import { Context } from "./shell.js" */

/** @param {Context} context */
export function shelfScreen(context) {
  const { host, transfers, place, signal, go, back } = context;
  /** @type {Map<string, ShelfItem>} */
  const files = new Map();
  const list = el("div", "list");
  const empty = emptiness(
    "shelf",
    "The shelf is empty",
    "Files that you and your agents pass to each other come here.",
  );
  empty.hidden = true;

  const fileRow = (/** @type {ShelfItem} */ file) =>
    row({
      lead: thumbnail(context, file),
      title: file.name,
      about: [
        `${dotted(size(file.size), !place.id && shelfName(context, file))} · `,
        ago(file.created_at),
      ],
      act: () => go({ screen: "file", file }),
    });
  const draw = () => {
    const shown = [...files.values()].filter((file) => !place.id || file.session_id === place.id);
    shown.sort((one, other) => Date.parse(other.created_at) - Date.parse(one.created_at));
    empty.hidden = shown.length > 0;
    showList(list, shown, fileRow);
  };
  const load = async () => {
    const { items } = await host.ask("shelf_list", { all: true });
    files.clear();
    items.forEach((file) => files.set(file.file_id, file));
    draw();
  };
  host.whenOnline(() => load().catch(toastFault), signal);
  host.on("shelf_added", ({ item }) => files.set(item.file_id, item) && draw(), signal);
  host.on("shelf_removed", ({ file_id }) => files.delete(file_id) && draw(), signal);

  const withShelves = () => [...host.sessions.values()].filter(host.may.useShelfOf);
  const canUpload = host.may.upload && (host.may.useHostShelf || withShelves().length > 0);
  const destination = async () => {
    if (place.id) return { id: place.id };
    const sessions = withShelves().map(({ id, name, cli }) => ({
      id,
      title: name,
      about: [cli],
    }));
    const shelves = [
      ...(host.may.useHostShelf ? [{ id: null, title: "The host's shelf" }] : []),
      ...sessions,
    ];
    return shelves.length === 1 ? shelves[0] : choose("Upload to", shelves);
  };
  const upload = (/** @type {string} */ accept) =>
    pickFiles(accept, async (picked) => {
      const shelf = await destination();
      if (shelf) picked.forEach((file) => transfers.upload(file, shelf.id));
    });
  const actions = [
    button("button", () => upload(""), "Upload a file"),
    button("button primary", () => upload("image/*"), "Upload a photo"),
  ];
  const title = place.id ? `Files of ${host.sessions.get(place.id)?.name ?? "a session"}` : "Shelf";
  return page(
    { title, back: place.id ? back : undefined, actions: canUpload ? actions : undefined },
    uploadList(context),
    list,
    empty,
  );
}

/**
 * @param {Context} context
 * @param {ShelfItem} file
 */
export function shelfName({ host }, { session_id, session_name }) {
  return session_id === null ? "host" : (host.sessions.get(session_id)?.name ?? session_name);
}

/**
 * @param {string} accept
 * @param {(files: File[]) => unknown} take
 */
export function pickFiles(accept, take) {
  // Safari forgets a picker whose element is not in the page.
  const input = el("input", { type: "file", accept, multiple: true, hidden: true });
  input.oncancel = () => input.remove();
  input.onchange = () => {
    take([...(input.files ?? [])]);
    input.remove();
  };
  document.body.appendChild(input).click();
}

/**
 * The uploads that are under way or have failed.
 * @param {Context} context
 */
export function uploadList({ transfers, signal }) {
  const list = el("div", "list uploads");
  const uploadRow = (/** @type {Upload} */ { file, fault, dismiss }) =>
    row({
      title: file.name,
      about: [
        fault
          ? el("span", "failed text", ...withCode(sentence(fault)))
          : bar(0, `Uploading ${file.name}`),
      ],
      end: iconButton("close", fault ? "Dismiss" : "Cancel", dismiss),
    });
  const draw = () => {
    const uploads = [...transfers.uploads];
    showList(list, uploads, uploadRow, ({ id, fault }) => [id, fault]);
    uploads.forEach(({ sent, file }, at) => {
      const progress = list.children[at]?.querySelector("progress");
      if (progress) progress.value = sent / (file.size || 1);
    });
  };
  transfers.addEventListener("change", draw, { signal });
  draw();
  return list;
}
