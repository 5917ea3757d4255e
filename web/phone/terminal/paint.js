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
  if (bg === undefined && shade(fg)) span.classList.add(`${shade(fg)}-ink`);
  if (fg === undefined && shade(bg)) span.classList.add(`${shade(bg)}-paper`);
  if (underline !== undefined) span.style.textDecorationColor = css(underline);
  return span;
}

/**
 * A program picks its colours for the terminal at the desk, which may be dark where this is light.
 * @param {Color | undefined} color
 */
function shade(color) {
  const rgb = color === undefined ? null : exactly(color);
  if (!rgb) return null;
  const luma = 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2];
  return luma > 150 ? "pale" : luma < 80 ? "deep" : null;
}

/** @param {Color} color */
function css(color) {
  const rgb = exactly(color);
  return rgb ? `rgb(${rgb.map(Number).join(" ")})` : `var(--ansi-${color})`;
}

/**
 * @param {Color} color
 * @returns {[number, number, number] | null} Nothing for the sixteen that the theme sets.
 */
function exactly(color) {
  if (typeof color !== "number") return color;
  if (color < 16) return null;
  const grey = 8 + 10 * (color - 232);
  const level = (/** @type {number} */ place) => {
    const step = Math.floor((color - 16) / place) % 6;
    return step && 55 + 40 * step;
  };
  return color >= 232 ? [grey, grey, grey] : [level(36), level(6), level(1)];
}
