// Draws the lines that are in sight, inside a box as tall as all of them, so that the browser's
// own scrolling moves through the scrollback.

import { iconButton } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { paint } from "./paint.js";

/** @import { Row, ScreenState } from "../protocol.js" */
/** @import { Screen } from "./screen.js" */

const FONT_PIXELS = { least: 3, leastUnasked: 7.5, mostUnasked: 14, most: 28 };
const LINE_HEIGHT = 1.2;
const ECHO_MILLISECONDS = 500;
const MARGIN_LINES = 30;
/** Browsers cap an element's height. */
const MOST_LINES = 200_000;

export class View {
  #cursor = el("div", "cursor");
  #lines = el("div", "lines");
  #ruler = el("span", { className: "ruler", ariaHidden: "true" }, "0".repeat(100));
  #sheet = el("div", "sheet", this.#lines, this.#cursor);
  scroller = el("div", { className: "terminal", role: "log", ariaLive: "off" }, this.#sheet);
  #toEnd = iconButton("down", "To the end", () => this.follow());
  element = el("div", "terminal-frame", this.scroller, this.#ruler, this.#toEnd);
  onResize = () => {};

  /** @type {number | null} In pixels. Without one, the session's width fills the phone's. */
  #chosenFont = null;
  /** @type {Map<number, {row: Row, element: HTMLElement}>} */
  #drawn = new Map();
  #isFollowing = true;
  #typedAt = -Infinity;
  #box = { width: 0, height: 0, cellPerPixel: 0.6 };
  /** As last drawn. */
  #layout = { epoch: 0, first: 0, lineHeight: 1, scrollTop: 0, end: 0 };

  /**
   * @param {Screen} screen
   * @param {AbortSignal} signal
   */
  constructor(screen, signal) {
    this.screen = screen;
    screen.onChange = () => this.#draw();
    this.#toEnd.hidden = true;
    this.scroller.onscroll = () => {
      const { scrollTop } = this.scroller;
      const { end, lineHeight, scrollTop: drawnAt } = this.#layout;
      // A keyboard that closes also scrolls, and is not the person's wish to look back.
      if (Math.abs(scrollTop - drawnAt) < 1 || this.scroller.clientHeight !== this.#box.height)
        return;
      this.#isFollowing = scrollTop > end - lineHeight / 2 && scrollTop >= Math.min(drawnAt, end);
      this.#draw();
    };
    const observer = new ResizeObserver(() => {
      const { clientWidth, clientHeight: height } = this.scroller;
      const cellPerPixel = this.#ruler.getBoundingClientRect().width / 100 / 100;
      this.#box = { width: clientWidth - 2 * this.#sheet.offsetLeft, height, cellPerPixel };
      this.#draw();
      this.onResize();
    });
    observer.observe(this.scroller);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  get font() {
    const filling = this.#box.width / (this.screen.state?.cols ?? 80) / this.#box.cellPerPixel;
    const { leastUnasked, mostUnasked } = FONT_PIXELS;
    return this.#chosenFont ?? clamp(Math.floor(filling * 20) / 20, leastUnasked, mostUnasked);
  }

  get cell() {
    const { font } = this;
    return { width: font * this.#box.cellPerPixel, height: Math.round(font * LINE_HEIGHT) };
  }

  /** How many cells are in sight. */
  get room() {
    const { width, height } = this.cell;
    return {
      cols: Math.floor(this.#box.width / width),
      rows: Math.floor(this.#box.height / height),
    };
  }

  /**
   * @param {number | null} font
   * @param {{x: number, y: number}} around The point of the box that stays over the same text.
   */
  zoom(font, { x, y } = { x: 0, y: 0 }) {
    const [before, { scrollLeft }] = [this.font, this.scroller];
    this.#chosenFont = font && clamp(font, FONT_PIXELS.least, FONT_PIXELS.most);
    this.#draw(y);
    this.scroller.scrollLeft = ((scrollLeft + x) * this.font) / before - x;
    this.onResize();
  }

  /** Goes to the end, and stays there as output comes. */
  follow() {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    this.#draw();
  }

  /** As `follow`, and pans to the cursor as the keys are echoed. */
  followTyping() {
    this.#typedAt = performance.now();
    this.follow();
  }

  #draw(fixedY = 0) {
    const { state } = this.screen;
    if (!state || !this.#box.height) return;
    const [{ width, height: lineHeight }, old] = [this.cell, this.#layout];
    const { top, cursor, epoch } = state;
    // The lines that were being read have other numbers now.
    this.#isFollowing ||= epoch !== old.epoch;
    const first = state.modes.alternate_screen ? top : Math.max(state.oldest, top - MOST_LINES);
    const count = top - first + this.#rowsInUse(state);
    const end = Math.max(count * lineHeight - this.#box.height, 0);
    // Reading it lays the page out, which an echo should not wait for.
    const current = this.#isFollowing ? old.scrollTop : this.scroller.scrollTop;
    const fixedLine = old.first + (current + fixedY) / old.lineHeight;
    const kept = (fixedLine - first) * lineHeight - fixedY;
    const scrollTop = this.#isFollowing ? end : clamp(kept, 0, end);

    const { style } = this.#sheet;
    style.fontSize = `${this.font}px`;
    style.lineHeight = `${lineHeight}px`;
    style.width = `${state.cols * width}px`;
    style.height = `${count * lineHeight}px`;
    // Setting it ends a fling, even if nothing changes.
    if (Math.abs(scrollTop - clamp(current, 0, old.end)) >= 1) this.scroller.scrollTop = scrollTop;
    this.#layout = { epoch, first, lineHeight, scrollTop, end };
    this.#toEnd.hidden = this.#isFollowing;

    const margin = this.#isFollowing ? 0 : MARGIN_LINES;
    const from = Math.max(Math.floor(scrollTop / lineHeight) - margin, 0);
    const to = Math.min(Math.ceil((scrollTop + this.#box.height) / lineHeight) + margin, count);
    this.#lines.style.top = `${from * lineHeight}px`;
    this.#drawLines(first + from, first + to);
    this.screen.want(first + from - margin, first + to);

    this.#cursor.className = `cursor ${cursor.shape}-shape`;
    this.#cursor.hidden = !cursor.visible;
    this.#cursor.style.left = `${cursor.col}ch`;
    this.#cursor.style.top = `${(top - first + cursor.row) * lineHeight}px`;
    const isPanned = state.cols * width > this.#box.width;
    if (isPanned && cursor.visible && performance.now() - this.#typedAt < ECHO_MILLISECONDS) {
      const [leftmost, rightmost] = [
        (cursor.col + 3) * width - this.#box.width,
        cursor.col * width,
      ];
      this.scroller.scrollLeft = clamp(this.scroller.scrollLeft, leftmost, rightmost);
    }
  }

  /**
   * Blank rows at the bottom are left out, where they would push the text out of sight.
   * @param {ScreenState} state
   */
  #rowsInUse({ rows, cursor }) {
    const written = this.screen.rows.findLastIndex((row) => row.text) + 1;
    return Math.min(Math.max(written, cursor.row + 1, this.room.rows), rows);
  }

  /**
   * An unchanged line keeps its element, and so its part of a selection.
   * @param {number} from
   * @param {number} to
   */
  #drawLines(from, to) {
    for (const [line, { row, element }] of this.#drawn) {
      if (line >= from && line < to && row === (this.screen.rowAt(line) ?? UNKNOWN)) continue;
      element.remove();
      this.#drawn.delete(line);
    }
    /** @type {Element | null} */
    let below = null;
    for (let line = to - 1; line >= from; line--) {
      let drawn = this.#drawn.get(line);
      if (!drawn) {
        const row = this.screen.rowAt(line) ?? UNKNOWN;
        drawn = { row, element: this.#lines.insertBefore(paint(row), below) };
        this.#drawn.set(line, drawn);
      }
      below = drawn.element;
    }
  }
}

/** @type {Row} */
const UNKNOWN = {};

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
