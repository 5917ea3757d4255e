// A copy of a session's rows: its screen, pushed, and as much scrollback as has been looked at.

import { pause } from "../link/deadline.js";

/** @import { Host } from "../host/host.js" */
/** @import { Row, ScreenState, ScreenUpdate } from "../protocol.js" */

/** Nobody can read a flood, so its frames are asked for slowly, which saves data and battery. */
const FLOOD_FRAME_MILLISECONDS = 100;
const REDRAW_MILLISECONDS = 40;
const CALM_MILLISECONDS = 200;
const LONGEST_WAIT_MILLISECONDS = 1000;
const MOST_KEPT_ROWS = 5000;
const MOST_ROWS_ASKED = 300;

export class Screen {
  /** @type {ScreenState | null} */
  state = null;
  /** @type {Row[]} */
  rows = [];
  onChange = () => {};
  #host;
  #id;
  /** @type {Map<number, Row>} Scrollback, by line number. */
  #history = new Map();
  /** @type {Set<number>} Lines as last seen on the screen, which may have changed as they left. */
  #doubtful = new Set();
  #wanted = { from: 0, to: 0 };
  #isFetching = false;
  #movedAt = -Infinity;
  #ackTimer = 0;

  /**
   * @param {Host} host
   * @param {string} id
   * @param {AbortSignal} signal
   */
  constructor(host, id, signal) {
    this.#host = host;
    this.#id = id;
    const look = (isSeen = !document.hidden) => {
      clearTimeout(this.#ackTimer);
      if (host.may.manage) host.tell("watching", { ids: isSeen ? [id] : [] });
      if (!host.sessions.has(id)) return;
      if (isSeen) host.tell("attach", { id, format: "rows" });
      else host.tell("detach", { id });
    };
    host.on("rows", (frame) => frame.id === id && this.#apply(frame.update), signal);
    host.on("session_added", ({ item }) => item.id === id && look(), signal);
    host.whenOnline(() => look(), signal);
    document.addEventListener("visibilitychange", () => look(), { signal });
    signal.addEventListener("abort", () => look(false));
  }

  /** @param {number} line */
  rowAt(line) {
    const top = this.state?.top ?? 0;
    return line >= top ? this.rows[line - top] : this.#history.get(line);
  }

  /**
   * Fetches what is missing of these lines.
   * @param {number} from
   * @param {number} to
   */
  want(from, to) {
    this.#wanted = { from, to };
    if (this.#isFetching || !this.#missing()) return;
    this.#isFetching = true;
    this.#fetch();
  }

  /** @param {ScreenUpdate} update */
  #apply({ state, scrolled, changed }) {
    const before = this.state;
    const left = this.rows.splice(0, scrolled);
    if (
      before?.epoch !== state.epoch ||
      state.top < before.top ||
      this.#history.size > MOST_KEPT_ROWS
    ) {
      this.#history.clear();
      this.#doubtful.clear();
    } else if (!state.modes.alternate_screen) {
      left.slice(0, Math.max(state.top - before.top, 0)).forEach((row, at) => {
        this.#history.set(before.top + at, row);
        this.#doubtful.add(before.top + at);
      });
    }
    this.rows = Array.from({ length: state.rows }, (_, at) => this.rows[at] ?? {});
    for (const [at, row] of changed) if (at < state.rows) this.rows[at] = row;
    this.state = state;

    const ack = () => this.#host.tell("ack", { id: this.#id });
    const moved = before ? state.top - before.top : 0;
    if (moved > 0) this.#movedAt = performance.now();
    if (moved >= state.rows) this.#ackTimer = setTimeout(ack, FLOOD_FRAME_MILLISECONDS);
    else if (changed.length > state.rows / 2) this.#ackTimer = setTimeout(ack, REDRAW_MILLISECONDS);
    else ack();
    this.onChange();
  }

  #missing() {
    if (!this.state) return null;
    const lines = [];
    const to = Math.min(this.#wanted.to, this.state.top);
    for (let line = Math.max(this.#wanted.from, this.state.oldest); line < to; line++) {
      if (!this.#history.has(line) || this.#doubtful.has(line)) lines.push(line);
    }
    const [from, last] = [lines[0], lines.at(-1)];
    if (from === undefined || last === undefined) return null;
    return { from, count: Math.min(last - from + 1, MOST_ROWS_ASKED) };
  }

  async #fetch() {
    // While output pours, the lines wanted now are gone before they could arrive.
    const began = performance.now();
    const isMoving = () => performance.now() - this.#movedAt < CALM_MILLISECONDS;
    while (isMoving() && performance.now() - began < LONGEST_WAIT_MILLISECONDS) await pause(50);
    const range = this.#missing();
    const reply =
      range && (await this.#host.ask("history", { id: this.#id, ...range }).catch(() => null));
    this.#isFetching = false;
    if (!reply || reply.epoch !== this.state?.epoch) return;
    reply.rows.forEach((row, at) => {
      this.#history.set(reply.from + at, row);
      this.#doubtful.delete(reply.from + at);
    });
    // Lines that are gone would be asked for again and again.
    if (reply.rows.length && reply.from === range.from) this.onChange();
  }
}
