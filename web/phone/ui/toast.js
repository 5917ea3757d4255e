import { Failure } from "../link/failure.js";
import { el, fill, withCode } from "./dom.js";
import { sentence } from "./words.js";

export const toasts = el("div", { className: "toasts", role: "status" });

/**
 * @param {string} text
 * @param {"plain" | "fault"} kind
 */
export function toast(text, kind = "plain") {
  const shown = el(
    "p",
    { className: `toast ${kind}`, onclick: () => shown.remove() },
    ...withCode(text),
  );
  fill(toasts, shown);
  setTimeout(() => shown.remove(), kind === "fault" ? 8000 : 3000);
}

/** @param {unknown} thrown */
export function toastFault(thrown) {
  toast(sentence(Failure.from(thrown).message), "fault");
}
