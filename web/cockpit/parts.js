// The small parts that both screens are made of.

import { el, fill, withCode } from "../phone/ui/dom.js";
import { capitalised, sentence } from "../phone/ui/words.js";
import { Disconnected } from "./daemon.js";

/** @import { Child } from "../phone/ui/dom.js" */
/** @import { Step } from "./protocol.js" */

const TOAST_MS = 6000;

/** The steps that are a person's doing. */
const HANDOVERS = new Map([
  ["taken_over", "Taken over"],
  ["stopped", "Stopped"],
  ["handed_back", "Handed back"],
]);

export const toasts = el("div", { className: "toasts", role: "alert" });

/** @param {Error} fault */
export function complain(fault) {
  if (fault instanceof Disconnected) return;
  const toast = el("p", {}, ...withCode(sentence(fault.message)));
  fill(toasts, toast);
  setTimeout(() => toast.remove(), TOAST_MS);
}

/**
 * @param {string} label
 * @param {() => unknown} act
 */
export function button(label, act, kind = "") {
  const onclick = () => Promise.resolve(act()).catch(complain);
  return el("button", { className: `button ${kind}`, onclick }, label);
}

/**
 * @param {string} title
 * @param {...Child} body
 */
export function notice(title, ...body) {
  return el("section", "notice", el("h2", {}, title), ...body);
}

/** @param {string} text */
export function command(text) {
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  });
  return el("div", "command", el("code", {}, text), copy);
}

/** @param {string} at */
export function timeOfDay(at) {
  return new Date(at).toLocaleTimeString([], { hourCycle: "h23" });
}

/** @param {Step} step */
export function toneOf({ action, failed }) {
  return failed ? "failed" : HANDOVERS.has(action) ? "attention" : "";
}

/**
 * What a row of a log says of a step.
 * @param {Step} step
 */
export function describe(step) {
  const { action, at, detail, failed, outcome, tab } = step;
  const verb = HANDOVERS.get(action) ?? capitalised(action.replaceAll("_", " "));
  return [
    el("time", { dateTime: at }, timeOfDay(at)),
    el("span", "deed", el("b", toneOf(step), failed ? `${verb} failed` : verb), " ", detail),
    el("span", "id", tab),
    outcome && el("span", `outcome ${failed ? "failed" : "muted"}`, outcome),
  ];
}
