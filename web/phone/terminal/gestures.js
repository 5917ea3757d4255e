// Two fingers zoom. One scrolls, which the browser does, but for a full-screen program: that has
// no scrollback, and is sent the wheel.

import { clamp } from "./view.js";

/** @import { Input } from "../protocol.js" */
/** @import { View } from "./view.js" */

const PIXELS_PER_NOTCH = 28;

/**
 * @param {View} view
 * @param {((inputs: Input[]) => unknown) | null} type
 */
export function followGestures(view, type) {
  const { scroller } = view;
  let start = { spread: 1, font: 0 };
  let lastY = 0;

  const inBox = (/** @type {number} */ x, /** @type {number} */ y) => {
    const { left, top } = scroller.getBoundingClientRect();
    return { x: x - left, y: y - top };
  };
  const spread = (/** @type {Touch} */ one, /** @type {Touch} */ other) =>
    Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;

  const wheel = (/** @type {Touch} */ finger) => {
    const { state } = view.screen;
    const notches = Math.trunc((finger.clientY - lastY) / PIXELS_PER_NOTCH);
    if (!notches) return;
    lastY += notches * PIXELS_PER_NOTCH;
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    const isAtEdge = notches > 0 ? scrollTop < 1 : scrollTop > scrollHeight - clientHeight - 1;
    if (!state?.modes.alternate_screen || !isAtEdge) return;
    const { x, y } = inBox(finger.clientX, finger.clientY);
    const col = clamp(Math.floor((x + scroller.scrollLeft) / view.cell.width), 0, state.cols - 1);
    const row = clamp(Math.floor((y + scrollTop) / view.cell.height), 0, state.rows - 1);
    const mouse = { action: notches > 0 ? "wheel_up" : "wheel_down", col, row };
    type?.(Array(Math.abs(notches)).fill({ mouse }));
  };

  const onMove = (/** @type {TouchEvent} */ event) => {
    const [one, other] = event.touches;
    if (!one) return;
    if (!other) return wheel(one);
    if (event.cancelable) event.preventDefault();
    const middle = inBox((one.clientX + other.clientX) / 2, (one.clientY + other.clientY) / 2);
    view.zoom((start.font * spread(one, other)) / start.spread, middle);
  };
  scroller.addEventListener("touchstart", ({ touches: [one, other], target }) => {
    if (one && other) start = { spread: spread(one, other), font: view.font };
    lastY = one?.clientY ?? 0;
    // A touch stays with its first element, also once that line has been redrawn and is gone.
    /** @type {HTMLElement} */ (target).addEventListener("touchmove", onMove, { passive: false });
  });
  // A trackpad's pinch.
  scroller.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    view.zoom(view.font * Math.exp(-event.deltaY / 200), inBox(event.clientX, event.clientY));
  };
}
