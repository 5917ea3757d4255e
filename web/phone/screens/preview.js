// Shows shelved files. A blob's address has this page's origin, and can be opened in a tab. So no
// blob gets a type that could hold script: SVG and HTML are shown as their source.

import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { ShelfItem } from "../protocol.js" */
/** @import { Context } from "./shell.js" */

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_THUMBNAIL_BYTES = 512 << 10;
const MOST_TEXT_BYTES = 128 << 10;

/** @param {ShelfItem} file */
export function isPicture({ mime }) {
  return PICTURES.includes(mime);
}

/**
 * @param {Blob} blob
 * @param {AbortSignal} signal
 */
export function addressOf(blob, signal) {
  const address = URL.createObjectURL(blob);
  // A download that has just begun still needs it.
  const revoke = () => setTimeout(() => URL.revokeObjectURL(address), 30_000);
  if (signal.aborted) revoke();
  else signal.addEventListener("abort", revoke);
  return address;
}

/**
 * @param {ShelfItem} file
 * @param {Blob} blob
 * @param {AbortSignal} signal
 * @returns {Promise<HTMLElement | null>} Nothing for what is neither a picture nor text.
 */
export async function preview(file, blob, signal) {
  if (!blob.size) return el("p", "muted", "This file is empty.");
  if (isPicture(file)) {
    const src = addressOf(new Blob([blob], { type: file.mime }), signal);
    const picture = el("img", { className: "preview", src, alt: file.name });
    return picture.decode().then(
      () => picture,
      () => null,
    );
  }
  try {
    const start = await blob.slice(0, MOST_TEXT_BYTES).arrayBuffer();
    const text = new TextDecoder("utf-8", { fatal: true }).decode(start, { stream: true });
    const rest =
      blob.size > MOST_TEXT_BYTES && el("span", "muted", "\n… Download it for the rest.");
    return text.includes("\0") ? null : el("pre", "preview", text, rest);
  } catch {
    return null;
  }
}

/**
 * An icon, which a small picture replaces once it is scrolled to.
 * @param {Context} context
 * @param {ShelfItem} file
 */
export function thumbnail({ transfers, signal }, file) {
  const frame = el(
    "span",
    { className: "thumbnail", ariaHidden: "true" },
    icon(isPicture(file) ? "image" : "file"),
  );
  if (!isPicture(file) || file.size > LARGEST_THUMBNAIL_BYTES) return frame;
  const observer = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    const blob = await transfers.download(file).catch(() => null);
    const picture = blob && (await preview(file, blob, signal));
    if (picture) frame.replaceChildren(picture);
  });
  observer.observe(frame);
  signal.addEventListener("abort", () => observer.disconnect());
  return frame;
}
