/** @import { Host } from "../host/host.js" */
/** @import { View } from "./view.js" */

const READABLE_FONT_PIXELS = 12;
/** A pinch and a sliding keyboard pass through many sizes, and the program redraws for each. */
const SETTLE_MILLISECONDS = 200;

/** Holds a session at the phone's size, while that is asked for and the session is in sight. */
export class Fit {
  #isOn = false;
  #timer = 0;
  #host;
  #id;
  #view;

  /**
   * @param {Host} host
   * @param {string} id
   * @param {View} view
   * @param {AbortSignal} signal
   */
  constructor(host, id, view, signal) {
    this.#host = host;
    this.#id = id;
    this.#view = view;
    const follow = () => this.#isOn && (document.hidden ? this.#release() : this.#resizeSoon());
    view.onResize = follow;
    host.whenOnline(follow, signal);
    document.addEventListener("visibilitychange", follow, { signal });
    signal.addEventListener("abort", () => this.#isOn && this.#release());
  }

  /** @returns {boolean} Whether it is now on. */
  toggle() {
    this.#isOn = !this.#isOn;
    if (!this.#isOn) this.#release();
    this.#view.zoom(this.#isOn ? Math.max(this.#view.font, READABLE_FONT_PIXELS) : null);
    return this.#isOn;
  }

  #resizeSoon() {
    clearTimeout(this.#timer);
    const resize = () => this.#host.tell("resize", { id: this.#id, ...this.#view.room });
    this.#timer = setTimeout(resize, SETTLE_MILLISECONDS);
  }

  #release() {
    clearTimeout(this.#timer);
    if (this.#host.sessions.has(this.#id)) this.#host.tell("resize_release", { id: this.#id });
  }
}
