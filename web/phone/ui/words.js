// Figures, times and paths, as a person reads them.

import { el } from "./dom.js";

/** @import { Spend } from "../protocol.js" */

/** @param {...(string | false | null | undefined | 0)} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * The host's messages start small and have no full stop.
 * @param {string} text
 */
export function sentence(text) {
  // A first word with more than letters is a name, such as a file's.
  const start = /^[a-z]+ /.test(text) ? capitalised(text) : text;
  return start + (/[.!?]$/.test(text) ? "" : ".");
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1 << 10) return `${bytes} B`;
  if (bytes < 1 << 20) return `${bytes >> 10} KiB`;
  return bytes < 1 << 30
    ? `${(bytes / 2 ** 20).toFixed(1)} MiB`
    : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.round(seconds)}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** @param {Spend} spend */
export function cost({ cost_usd, cost_is_partial }) {
  return cost_usd === null ? "" : `$${cost_usd.toFixed(2)}${cost_is_partial ? "+" : ""}`;
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
}

/** @param {string} path */
export function baseName(path) {
  return path.split("/").findLast(Boolean) ?? "/";
}

/**
 * @param {string} path
 * @param {string | null | undefined} home
 */
export function fromHome(path, home) {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** @param {string} time */
export function ago(time) {
  return el("time", { dateTime: time }, age(time));
}

/** Keeps each `ago` true. */
export function refreshAges() {
  document.querySelectorAll("time").forEach((time) => (time.textContent = age(time.dateTime)));
}

/** @param {string} time */
function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)}h ago`
    : `${Math.floor(minutes / 1440)}d ago`;
}
