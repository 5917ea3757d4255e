// A person's clicks, scrolling and keys on the picture of a tab that they have taken over.

import { el } from "../../phone/ui/dom.js";
import { call } from "../daemon.js";
import { complain } from "../parts.js";

/** @import { Picture } from "../picture.js" */
/** @import { Input } from "../protocol.js" */

/** A finger that moves further than this many pixels scrolls, and does not tap. */
const TAP_SLOP = 8;
const LINE_PIXELS = 20;
const NAMED_KEYS = /^(Enter|Tab|Escape|Backspace|Delete|Home|End|Page\w+|Arrow\w+)$/;
/** With Control or Command. The rest stay the browser's, so that pasting and reloading work. */
const EDITING_KEYS = /^[ayz]$/;

export class Steering {
  /** The page's size, which the picture may be smaller than. */
  viewport = { width: 0, height: 0 };
  #field = el("input", {
    ariaLabel: "Keys for the page",
    placeholder: "Click the picture, then type: keys go to the page",
    title: "Shift+Tab leaves this field",
    autocapitalize: "none",
    autocomplete: "off",
    spellcheck: false,
  });
  element = el("div", { className: "steering", hidden: true }, this.#field);
  /** @type {Input[]} The first is under way. */
  #queue = [];
  #tab;
  #picture;

  /**
   * @param {string} tab
   * @param {Picture} picture
   */
  constructor(tab, picture) {
    this.#tab = tab;
    this.#picture = picture;
    this.#hearPointer(picture.canvas);
    this.#hearKeys(this.#field);
  }

  /** @param {boolean} isAllowed */
  allow(isAllowed) {
    this.element.hidden = !isAllowed;
    if (!isAllowed) this.#queue.splice(1);
  }

  /** @param {HTMLCanvasElement} canvas */
  #hearPointer(canvas) {
    /** @type {{ start: PointerEvent, last: PointerEvent } | undefined} */
    let finger;
    canvas.onpointerdown = (event) => {
      finger = event.pointerType === "touch" ? { start: event, last: event } : undefined;
    };
    canvas.onpointermove = (event) => {
      if (!finger || event.pointerType !== "touch") return;
      const { start, last } = finger;
      if (last === start && Math.abs(event.clientY - start.clientY) < TAP_SLOP) return;
      const moved = this.#picture.placeOf(last).y - this.#picture.placeOf(event).y;
      this.#sendAt(start, { dy: moved * this.viewport.height });
      finger.last = event;
    };
    // A flick would start a fling that nobody sees, and Chromium drops the tap that ends one.
    const holdStill = (/** @type {TouchEvent} */ event) => {
      const isDrag = event.touches.length === 1 && finger?.last !== finger?.start;
      if (isDrag && !this.element.hidden && event.cancelable) event.preventDefault();
    };
    canvas.addEventListener("touchmove", holdStill, { passive: false });
    canvas.onclick = (event) => {
      // On a phone, the keyboard would come up at every tap.
      if (this.#sendAt(event, {}) && !finger) this.#field.focus({ preventScroll: true });
    };
    const scroll = (/** @type {WheelEvent} */ event) => {
      const dy = event.deltaY * ([1, LINE_PIXELS][event.deltaMode] ?? this.viewport.height);
      if (dy && !event.ctrlKey && this.#sendAt(event, { dy })) event.preventDefault();
    };
    canvas.addEventListener("wheel", scroll, { passive: false });
  }

  /** @param {HTMLInputElement} field */
  #hearKeys(field) {
    field.onkeydown = (event) => {
      const key = chordOf(event);
      if (!key) return;
      event.preventDefault();
      this.#send({ key });
    };
    const flush = () => {
      if (field.value) this.#send({ text: field.value });
      field.value = "";
    };
    field.addEventListener(
      "input",
      (event) => /** @type {InputEvent} */ (event).isComposing || flush(),
    );
    field.addEventListener("compositionend", flush);
  }

  /**
   * Gives whether it was the page's to have.
   * @param {MouseEvent} event
   * @param {Input} input
   */
  #sendAt(event, input) {
    const { x, y } = this.#picture.placeOf(event);
    if (this.element.hidden || Math.min(x, y) < 0 || Math.max(x, y) > 1) return false;
    this.#send({ ...input, x: x * this.viewport.width, y: y * this.viewport.height });
    return true;
  }

  /**
   * One at a time, so that they keep their order. What waits meanwhile is joined.
   * @param {Input} input
   */
  async #send(input) {
    const last = this.#queue.slice(1).at(-1);
    if (last?.dy && input.dy) return void (last.dy += input.dy);
    if (last?.text && input.text) return void (last.text += input.text);
    if (this.#queue.push(input) > 1) return;
    while (this.#queue[0]) {
      await call("browser_input", { tab: this.#tab, ...this.#queue[0] }).catch(complain);
      this.#queue.shift();
    }
  }
}

/**
 * As in `Control+a`, for a key that types no text and is the page's to have.
 * @param {KeyboardEvent} event
 */
function chordOf({ key, ctrlKey, metaKey, altKey, shiftKey, isComposing }) {
  const hasControl = (ctrlKey || metaKey) && !altKey;
  const isForPage = NAMED_KEYS.test(key) || (hasControl && EDITING_KEYS.test(key));
  // Shift+Tab is the keyboard's way out of the field.
  if (!isForPage || isComposing || (shiftKey && key === "Tab")) return undefined;
  return [hasControl && "Control", altKey && "Alt", shiftKey && "Shift", key]
    .filter(Boolean)
    .join("+");
}
