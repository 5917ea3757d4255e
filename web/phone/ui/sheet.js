// Dialogs that rise from the bottom, where the thumb is.

import { button, prose, row } from "./controls.js";
import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @param {string} title
 * @param {(close: (choice: T | null) => void) => Child[]} content
 * @returns {Promise<T | null>} Nothing if it is dismissed.
 */
export function sheet(title, content) {
  return new Promise((resolve) => {
    const close = (/** @type {T | null} */ choice) => {
      resolve(choice);
      dialog.close();
      dialog.remove();
    };
    const inside = el(
      "div",
      { tabIndex: -1, autofocus: true },
      el("h2", {}, title),
      ...content(close),
    );
    const dialog = el("dialog", { ariaLabel: title, onclose: () => close(null) }, inside);
    dialog.onclick = ({ target }) => target === dialog && close(null);
    addEventListener("popstate", () => close(null), { once: true });
    document.body.appendChild(dialog).showModal();
  });
}

/**
 * @param {string} title
 * @param {string} loss What would be lost.
 * @param {string} verb
 */
export async function confirm(title, loss, verb) {
  const answers = (/** @type {(yes: boolean) => void} */ close) =>
    el(
      "div",
      "actions",
      button("button", () => close(false), "Cancel"),
      button("button danger", () => close(true), verb),
    );
  return !!(await sheet(title, (close) => [prose(loss), answers(close)]));
}

/**
 * @template {{title: string, lead?: Child, about?: Child[]}} T
 * @param {string} title
 * @param {T[]} options
 * @returns {Promise<T | null>}
 */
export function choose(title, options) {
  return sheet(title, (close) => [
    el("div", "list", ...options.map((option) => row({ ...option, act: () => close(option) }))),
    el(
      "div",
      "actions",
      button("button", () => close(null), "Cancel"),
    ),
  ]);
}
