// Turns a row into elements, with each cell in its column whatever font draws it.

import { el } from "../ui/dom.js";

/** @import { Color, Row, Run, Style } from "../protocol.js" */

/** The classes of an attribute's bits, from the lowest. */
const ATTRIBUTES = "bold dim italic inverse concealed strike under double curl dotted dashed".split(
  " ",
);
const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

/** @param {Row} row */
export function paint({ text = "", runs = [] }) {
  const line = el("div", "line");
  // A run's length counts bytes of UTF-8.
  const bytes = encoder.encode(text);
  let at = 0;
  for (const run of runs) {
    line.append(paintRun(decoder.decode(bytes.subarray(at, (at += run.len))), run));
  }
  line.append(...narrowCells(decoder.decode(bytes.subarray(at))));
  return line;
}

/**
 * @param {string} text
 * @param {Run} run
 */
function paintRun(text, { wide, joined, style }) {
  const boxed = (/** @type {string} */ cell) => el("span", wide ? "cell wide" : "cell", cell);
  const cells = joined ? [boxed(text)] : wide ? Array.from(text, boxed) : narrowCells(text);
  return styled(el("span", {}, ...cells), style ?? {});
}

/**
 * Only ASCII is sure to come from the monospaced font.
 * @param {string} text
 */
function narrowCells(text) {
  return text.split(/([^ -~])/u).map((piece, at) => (at % 2 ? el("span", "cell", piece) : piece));
}

/**
 * @param {HTMLElement} span
 * @param {Style} style
 */
function styled(span, { fg, bg, underline, attrs = 0 }) {
  span.classList.add("run", ...ATTRIBUTES.filter((_, bit) => attrs & (1 << bit)));
  if (fg !== undefined) span.style.setProperty("--fg", css(fg));
  if (bg !== undefined) span.style.setProperty("--bg", css(bg));
  if (underline !== undefined) span.style.textDecorationColor = css(underline);
  return span;
}

/** @param {Color} color */
function css(color) {
  if (typeof color !== "number") return `rgb(${color.map(Number).join(" ")})`;
  if (color < 16) return `var(--ansi-${color})`;
  if (color >= 232) return `rgb(${`${8 + 10 * (color - 232)} `.repeat(3)})`;
  const levels = [36, 6, 1].map((place) => Math.floor((color - 16) / place) % 6);
  return `rgb(${levels.map((level) => level && 55 + 40 * level).join(" ")})`;
}
