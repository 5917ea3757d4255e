// A JPEG on a canvas, which keeps the last picture until the next is decoded.

import { el } from "../phone/ui/dom.js";

export class Picture {
  canvas = el("canvas", { role: "img", ariaLabel: "The page", hidden: true });
  #note = el("p", "muted");
  element = el("div", "picture", this.canvas, this.#note);
  #asked = 0;
  #shown = 0;

  /** @param {string} note */
  constructor(note) {
    this.clear(note);
  }

  /** @param {string} jpeg In base64. */
  async show(jpeg) {
    const turn = ++this.#asked;
    const text = atob(jpeg);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const bitmap = await createImageBitmap(new Blob([bytes])).catch(() => undefined);
    if (turn < this.#shown) return bitmap?.close();
    if (!bitmap) return this.clear("This picture cannot be read");
    this.#shown = turn;
    Object.assign(this.canvas, { width: bitmap.width, height: bitmap.height, hidden: false });
    this.canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    this.#note.hidden = true;
    bitmap.close();
  }

  /** @param {string} note Says why there is none. */
  clear(note) {
    this.#shown = ++this.#asked;
    this.canvas.hidden = true;
    Object.assign(this.#note, { textContent: note, hidden: false });
  }

  /**
   * Where a pointer is, as fractions of the picture, which is centred in its box.
   * @param {MouseEvent} event
   */
  placeOf({ clientX, clientY }) {
    const { width, height } = this.canvas;
    const box = this.canvas.getBoundingClientRect();
    const scale = Math.min(box.width / width, box.height / height);
    return {
      x: 0.5 + (clientX - box.left - box.width / 2) / (width * scale),
      y: 0.5 + (clientY - box.top - box.height / 2) / (height * scale),
    };
  }
}
