// One recording on a timeline: scrubbed, stepped or played, for all its tabs or for one.

import { el, fill, showList } from "../../phone/ui/dom.js";
import { call, pagesOf } from "../daemon.js";
import { button, describe, toneOf } from "../parts.js";
import { Picture } from "../picture.js";

/** @import { Step } from "../protocol.js" */

/** Playing keeps the real pace between steps, within these bounds. */
const SHORTEST_PAUSE_MS = 600;
const LONGEST_PAUSE_MS = 2000;
/** The list holds this many steps, and as many before and after them. */
const PAGE_STEPS = 100;
const MOST_MARKS = 200;

export class Replay {
  /** @type {Step[]} */
  #all = [];
  /** @type {Step[]} Those of the chosen tab. */
  #steps = [];
  #place = 0;
  /** @type {number | undefined} */
  #timer;
  /** @type {number | undefined} The step whose picture is shown. */
  #pictured;
  #isFetching = false;
  #loading = Promise.resolve();

  #picture = new Picture("This recording has no steps");
  #address = el("p", "address");
  #caption = el("div", "step caption");
  #count = el("span", "count");
  #marks = el("div", "marks");
  #list = el("div", "steps");
  #filter = el("select", { ariaLabel: "Tab", onchange: () => this.#choose(this.#step?.n) });
  #slider = el("input", {
    type: "range",
    ariaLabel: "Timeline",
    oninput: () => this.#jump(this.#slider.valueAsNumber),
  });
  #play = button("Play", () => this.#toggle(), "primary play");
  #back = button("Previous", () => this.#jump(this.#place - 1));
  #forward = button("Next", () => this.#jump(this.#place + 1));

  element = el(
    "div",
    "replay",
    el(
      "section",
      "panel player",
      el("header", {}, this.#address, this.#filter),
      this.#picture.element,
      this.#caption,
      el("div", "timeline", this.#marks, this.#slider),
      el(
        "footer",
        "controls",
        ...[this.#play, this.#back, this.#forward],
        el("span", "keys", "Space plays · ← → step"),
        this.#count,
      ),
    ),
    el("aside", "panel log", el("h2", {}, "Steps"), this.#list),
  );

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  get #step() {
    return this.#steps[this.#place];
  }

  /**
   * Reads the steps that it lacks, and goes to step `n`, if that is a number.
   * @param {number} n
   */
  load(n) {
    const read = async () => {
      for await (const steps of pagesOf(this.id, this.#all.at(-1)?.n)) this.#append(steps);
      if (n) this.#filter.value = "";
      this.#choose(n || this.#step?.n);
    };
    return (this.#loading = this.#loading.then(read, read));
  }

  /** @param {Step} step One that has just been taken. */
  follow(step) {
    if (step.n !== (this.#all.at(-1)?.n ?? 0) + 1) return void this.load(NaN).catch(() => {});
    this.#append([step]);
    this.#choose(this.#step?.n);
  }

  /** @param {Step[]} steps */
  #append(steps) {
    const last = this.#all.at(-1)?.n ?? 0;
    this.#all.push(...steps.filter(({ n }) => n > last));
    const tabs = new Set(["", ...this.#all.map(({ tab }) => tab)]);
    const option = (/** @type {string} */ value) =>
      el("option", { value }, value ? `Tab ${value}` : "All tabs");
    showList(this.#filter, [...tabs], option);
  }

  /** Applies the filter, and stays as near to step `n` as it allows. */
  #choose(n = 0) {
    const tab = this.#filter.value;
    this.#steps = this.#all.filter((step) => !tab || step.tab === tab);
    const last = Math.max(this.#steps.length - 1, 0);
    this.#slider.max = String(last);
    const marks = this.#steps.flatMap((step, place) => {
      const [tone, left] = [toneOf(step), `${(100 * place) / (last || 1)}%`];
      return tone || last < MOST_MARKS ? [{ tone, left }] : [];
    });
    showList(this.#marks, marks.slice(-MOST_MARKS), ({ tone, left }) => {
      const mark = el("i", tone);
      mark.style.left = left;
      return mark;
    });
    this.#go(this.#steps.findLastIndex((step) => step.n <= n));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, target, altKey, ctrlKey, metaKey } = event;
    if (altKey || ctrlKey || metaKey || target === this.#filter) return;
    const [before, after] = [this.#place - 1, this.#place + 1];
    const place = { ArrowLeft: before, ArrowRight: after, Home: 0, End: Infinity }[key];
    if (place !== undefined) this.#jump(place);
    else if (key === " ") this.#toggle();
    else return;
    event.preventDefault();
  }

  pause() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#play.textContent = "Play";
  }

  #toggle() {
    if (this.#timer !== undefined) return this.pause();
    if (this.#place === this.#steps.length - 1) this.#go(0);
    this.#play.textContent = "Pause";
    this.#playOn();
  }

  #playOn() {
    const [now, next] = [this.#step, this.#steps[this.#place + 1]];
    if (!now || !next) return this.pause();
    const real = Date.parse(next.at) - Date.parse(now.at);
    const pause = Math.min(Math.max(real, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    this.#timer = setTimeout(() => {
      this.#go(this.#place + 1);
      this.#playOn();
    }, pause);
  }

  /** @param {number} place */
  #jump(place) {
    this.pause();
    this.#go(place);
  }

  /** @param {number} place */
  #go(place) {
    const last = this.#steps.length - 1;
    this.#place = Math.max(Math.min(place, last), 0);
    this.#slider.valueAsNumber = this.#place;
    this.#back.disabled = this.#place === 0;
    this.#forward.disabled = this.#place >= last;
    this.#play.disabled = last < 1;
    const step = this.#step;
    if (!step) return;
    this.#count.textContent = `${this.#place + 1} of ${last + 1}`;
    Object.assign(this.#address, { textContent: step.url, title: step.url });
    fill(this.#caption, ...describe(step));
    this.#drawList(step);
    this.#fetchPicture();
  }

  /** @param {Step} current */
  #drawList(current) {
    const page = Math.floor(this.#place / PAGE_STEPS);
    const near = this.#steps.slice(Math.max(page - 1, 0) * PAGE_STEPS, (page + 2) * PAGE_STEPS);
    const row = (/** @type {Step} */ step) => {
      const onclick = () => this.#jump(this.#steps.indexOf(step));
      return el("button", { className: "step", onclick }, ...describe(step));
    };
    showList(this.#list, near, row, ({ n }) => n);
    const [before, now] = [
      this.#list.querySelector("[aria-current]"),
      this.#list.children[near.indexOf(current)],
    ];
    if (before === now || !(now instanceof HTMLElement)) return;
    before?.removeAttribute("aria-current");
    now.ariaCurrent = "step";
    // `scrollIntoView` would also move the page away from the picture.
    const { offsetTop, offsetHeight } = now;
    const highest = offsetTop + offsetHeight - this.#list.clientHeight;
    this.#list.scrollTop = Math.min(Math.max(this.#list.scrollTop, highest), offsetTop);
  }

  /** One at a time, so that scrubbing asks only for where it has got to. */
  async #fetchPicture() {
    const { tab, n: at = 0 } = this.#step ?? {};
    const n = this.#all.findLast((it) => it.frame && it.tab === tab && it.n <= at)?.n ?? 0;
    if (this.#isFetching || n === this.#pictured) return;
    this.#pictured = n;
    if (!n) return this.#picture.clear("No picture was taken up to this step");
    this.#isFetching = true;
    await call("browser_recorded_frame", { id: this.id, n }).then(
      ({ jpeg }) => this.#picture.show(jpeg),
      () => this.#picture.clear("This step's picture cannot be had"),
    );
    this.#isFetching = false;
    this.#fetchPicture();
  }
}
