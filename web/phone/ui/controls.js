// The pieces that screens are made of.

import { el, withCode } from "./dom.js";
import { icon } from "./icons.js";
import { toastFault } from "./toast.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * Runs a control's action once at a time, and says so if it fails.
 * @param {HTMLButtonElement | HTMLFieldSetElement} control
 * @param {() => unknown} act
 */
export async function run(control, act) {
  try {
    const outcome = act();
    if (!(outcome instanceof Promise)) return;
    control.disabled = true;
    await outcome.finally(() => (control.disabled = false));
  } catch (thrown) {
    toastFault(thrown);
  }
}

/**
 * @param {string} className
 * @param {() => unknown} act
 * @param {...Child} content
 */
export function button(className, act, ...content) {
  const it = el("button", { className, type: "button" }, ...content);
  it.onclick = () => run(it, act);
  return it;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} act
 */
export function iconButton(name, label, act) {
  return Object.assign(button("round", act, icon(name)), { ariaLabel: label });
}

/**
 * A line of a list, which is a button if it has an action.
 * @param {{lead?: Child, title: string, about?: Child[], end?: Child, act?: () => unknown}} parts
 */
export function row({ lead, title, about, end, act }) {
  const text = el("span", "row-text", el("span", "title", title));
  if (about?.some(Boolean)) text.append(el("span", "about", ...about));
  return act ? button("row", act, lead, text, end) : el("div", "row", lead, text, end);
}

/**
 * @param {string} heading
 * @param {...Child} content
 */
export function section(heading, ...content) {
  return el("section", {}, el("h2", {}, heading), ...content);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return el("label", "field", el("span", {}, label), control);
}

/**
 * Keeps the keyboard from improving what is typed.
 * @template {HTMLElement} T
 * @param {T} box
 */
export function verbatim(box, isOn = true) {
  box.setAttribute("autocomplete", "off");
  box.setAttribute("autocorrect", isOn ? "off" : "on");
  box.setAttribute("autocapitalize", isOn ? "none" : "sentences");
  box.spellcheck = !isOn;
  return box;
}

/**
 * @param {number} fraction
 * @param {string} label
 */
export function bar(fraction, label) {
  return el("progress", {
    max: 1,
    value: Number.isFinite(fraction) ? fraction : 0,
    ariaLabel: label,
  });
}

/**
 * Says what a screen with nothing on it is for.
 * @param {IconName} name
 * @param {string} title
 * @param {string} text
 */
export function emptiness(name, title, text) {
  return el("div", "emptiness", el("span", "emblem", icon(name)), el("h2", {}, title), prose(text));
}

/** @param {string} text */
export function prose(text) {
  return el("p", {}, ...withCode(text));
}
