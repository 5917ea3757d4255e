// One tab: its live picture, who has it, and the buttons that change that.

import { el, showList, showOne } from "../../phone/ui/dom.js";
import { dotted } from "../../phone/ui/words.js";
import { call } from "../daemon.js";
import { button } from "../parts.js";
import { Picture } from "../picture.js";
import { Steering } from "./steering.js";

/** @import { Control, Frame, Tab } from "../protocol.js" */

const STATES = {
  agent: { words: "Agent in control", tone: "working" },
  asking: { words: "Agent asks in the inbox", tone: "attention" },
  taken_over: { words: "You have control", tone: "attention" },
  stopped: { words: "Stopped", tone: "failed" },
};

export class Tile {
  #picture = new Picture("Waiting for a picture…");
  #heading = el("header");
  #dialog = el("div");
  #footer = el("footer");
  #steering;
  #isInView = false;
  #isWatching = false;
  #observer = new IntersectionObserver((changes) => {
    this.#isInView = changes.at(-1)?.isIntersecting ?? false;
    this.watchIfSeen();
  });

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.#steering = new Steering(id, this.#picture);
    this.element = el(
      "article",
      { className: "panel tile", ariaLabel: `Tab ${id}` },
      this.#heading,
      this.#picture.element,
      this.#dialog,
      this.#steering.element,
      this.#footer,
    );
    this.#observer.observe(this.#picture.element);
  }

  /** @param {Tab} tab */
  update({ id, session, label, title, url, control, asking, dialog }) {
    const name = label || title || "New tab";
    showOne(this.#heading, [name, session, url], () =>
      el(
        "div",
        "naming",
        el("h2", { title: name }, name),
        el("span", { className: "id", title: session }, dotted(session, id)),
        el("p", { className: "address", title: url }, url),
      ),
    );
    showList(this.#dialog, dialog ? [{ dialog, control }] : [], (it) => this.#question(it));
    showOne(this.#footer, [control, asking], () => this.#controls(control, asking));
    this.element.dataset.control = control;
    this.#steering.allow(control === "taken_over");
    this.watchIfSeen();
  }

  /**
   * A dialog is the browser's own, so the picture does not show it.
   * @param {{ dialog: string, control: Control }} state
   */
  #question({ dialog, control }) {
    const answer = (/** @type {string} */ label, /** @type {string} */ key) =>
      control === "taken_over" && button(label, () => call("browser_input", { tab: this.id, key }));
    return el(
      "div",
      "controls dialog",
      el("p", "attention", `The page is waiting on ${dialog}`),
      answer("OK", "Enter"),
      answer("Cancel", "Escape"),
    );
  }

  /** @param {Control} control @param {boolean} [isAsking] */
  #controls(control, isAsking) {
    const { tone, words } = STATES[isAsking && control === "agent" ? "asking" : control];
    const give = (/** @type {Control} */ control) =>
      call("browser_control", { tab: this.id, control });
    const takeOver = async () => {
      await give("taken_over");
      this.element.scrollIntoView({ block: "nearest" });
    };
    const stop = button("Stop", () => give("stopped"), "danger");
    // If it went, a second click would land on Hand back.
    stop.disabled = control === "stopped";
    return el(
      "div",
      "controls",
      el("span", `standing ${tone}`, words),
      control === "agent"
        ? button("Take over", takeOver)
        : button("Hand back", () => give("agent"), "primary"),
      stop,
      button("Close", () => call("browser_close", { tab: this.id })),
    );
  }

  /** @param {Frame} frame */
  show({ width, height, jpeg }) {
    this.#steering.viewport = { width, height };
    this.#picture.show(jpeg);
  }

  /** Frames cost the browser work, so they are asked for only while somebody can see them. */
  watchIfSeen() {
    const isSeen = this.#isInView && document.visibilityState === "visible";
    if (isSeen === this.#isWatching) return;
    this.#isWatching = isSeen;
    // The tab or the connection is gone, and the next change of the lane tries again.
    call(isSeen ? "browser_watch" : "browser_unwatch", { tab: this.id }).catch(() =>
      this.forgetWatching(),
    );
  }

  forgetWatching() {
    this.#isWatching = false;
  }

  end() {
    this.#observer.disconnect();
    this.#isInView = false;
    this.watchIfSeen();
  }
}
