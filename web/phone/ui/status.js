// The TUI's glyphs, so that a state never rests on its colour alone.

import { el } from "./dom.js";

const GLYPHS = {
  working: "●",
  idle: "○",
  attention: "◆",
  done: "✓",
  failed: "✗",
  waiting: "◔",
  skipped: "–",
  unknown: "?",
};

/** @typedef {keyof typeof GLYPHS} Tone */

/** @type {Record<string, Tone>} By the status of a session, a graph, a spec or a run. */
const TONES = {
  working: "working",
  running: "working",
  idle: "idle",
  pending: "idle",
  draft: "idle",
  blocked: "attention",
  done: "done",
  pass: "done",
  completed: "done",
  failed: "failed",
  fail: "failed",
  error: "failed",
  waiting: "waiting",
  paused: "waiting",
  interrupted: "waiting",
  skipped: "skipped",
};

/** @param {string} status */
export function toneOf(status) {
  return TONES[status] ?? "unknown";
}

/** @param {string} status */
export function glyph(status) {
  const tone = toneOf(status);
  return el("span", { className: `glyph ${tone}`, role: "img", ariaLabel: status }, GLYPHS[tone]);
}
