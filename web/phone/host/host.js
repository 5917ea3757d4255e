// What this page knows of one host. It outlasts each connection, and is listed anew by the next.

import { Failure } from "../link/failure.js";

/** @import { Channel } from "../link/channel.js" */
/** @import { KnownHost } from "../link/vault.js" */
/** @import { Events, GraphSummary, Hello, InboxItem } from "../protocol.js" */
/** @import { Session } from "../protocol.js" */

/** @typedef {"link" | "sessions" | "inbox" | "graphs"} Topic */

export class Host {
  /** @type {Hello | null} */
  hello = null;
  /** @type {Failure | null} Why it is not connected. */
  trouble = null;
  /** @type {Map<string, Session>} */
  sessions = new Map();
  /** @type {Map<string, InboxItem>} */
  inbox = new Map();
  /** @type {Map<string, GraphSummary>} */
  graphs = new Map();
  isOnline = false;
  /** @type {Channel | null} */
  #channel = null;
  #frames = new EventTarget();
  #changes = new EventTarget();

  /** @param {KnownHost} known */
  constructor(known) {
    this.known = known;
    this.on("hello", (hello) => {
      this.hello = hello;
      this.#listAll();
    });
    // This is how the host says that events were missed.
    this.on("error", ({ code }) => code === "internal" && this.#listAll());
    this.on("session_added", ({ item }) => this.#put("sessions", item));
    this.on("session_changed", ({ item }) => this.#put("sessions", item));
    this.on("session_removed", ({ id }) => this.#remove("sessions", id));
    this.on("inbox_item", ({ item }) => this.#put("inbox", item));
    this.on("inbox_cleared", ({ id }) => this.#remove("inbox", id));
    this.on("graph_removed", ({ id }) => this.#remove("graphs", id));
    this.on("graph_changed", ({ item }) => {
      if (item.archived || item.status === "draft") this.#remove("graphs", item.id);
      else this.#put("graphs", item);
    });
  }

  /** The host decides. This only keeps from offering what it would refuse. */
  get may() {
    const grant = this.hello?.grant;
    const has = (/** @type {string} */ feature) => !!this.hello?.features.includes(feature);
    return {
      manage: !grant,
      type: !grant || grant.level === "type",
      useHostShelf: !grant || grant.all_sessions,
      upload: has("shelf_upload") && (!grant || grant.upload),
      /** @param {{kind: string} | undefined} session */
      useShelfOf: (session) => !grant || session?.kind === "agent",
      answer: has("inbox_answer"),
      control: has("graph_control"),
      addSpec: has("graph_add_spec"),
    };
  }

  /** @param {Channel} channel */
  connect(channel) {
    this.#channel = channel;
    channel.listen((detail) => this.#frames.dispatchEvent(new CustomEvent(detail.t, { detail })));
  }

  /** @param {Failure} trouble */
  disconnect(trouble) {
    [this.#channel, this.isOnline, this.trouble] = [null, false, trouble];
    this.#changed("link");
  }

  /** @type {Channel["ask"]} */
  ask(t, fields, isLast) {
    return this.#channel?.ask(t, fields, isLast) ?? Promise.reject(Failure.lost());
  }

  /** @type {Channel["tell"]} */
  tell(t, fields) {
    this.#channel?.tell(t, fields);
  }

  /**
   * @template {keyof Events} T
   * @param {T} type
   * @param {(frame: Events[T]) => unknown} react
   * @param {AbortSignal} [signal]
   */
  on(type, react, signal) {
    const unwrap = (/** @type {Event} */ event) => react(/** @type {CustomEvent} */ (event).detail);
    this.#frames.addEventListener(type, unwrap, { signal });
  }

  /**
   * Calls `draw` now, and after each change.
   * @param {Topic} topic
   * @param {() => unknown} draw
   * @param {AbortSignal} [signal]
   */
  watch(topic, draw, signal) {
    this.#changes.addEventListener(topic, draw, { signal });
    draw();
  }

  /**
   * Calls `start` on this connection and on each later one, since streams end with theirs.
   * @param {() => unknown} start
   * @param {AbortSignal} signal
   */
  whenOnline(start, signal) {
    this.watch("link", () => this.isOnline && start(), signal);
  }

  /** Waits for a connection. */
  online() {
    const scope = new AbortController();
    return new Promise((resolve) => this.whenOnline(() => resolve(scope.abort()), scope.signal));
  }

  async #listAll() {
    const channel = this.#channel;
    const lists = [this.ask("list").then(({ items }) => this.#fill("sessions", items))];
    if (this.may.manage) {
      lists.push(this.ask("inbox_list").then(({ items }) => this.#fill("inbox", items)));
      lists.push(this.ask("graphs").then(({ graphs }) => this.#fill("graphs", graphs)));
    }
    try {
      await Promise.all(lists);
      [this.isOnline, this.trouble] = [true, null];
      this.#changed("link");
    } catch (thrown) {
      channel?.close(Failure.from(thrown));
    }
  }

  /**
   * @param {Exclude<Topic, "link">} topic
   * @param {{id: string}[]} items
   */
  #fill(topic, items) {
    /** @type {Map<string, unknown>} */
    const all = this[topic];
    all.clear();
    items.forEach((item) => all.set(item.id, item));
    this.#changed(topic);
  }

  /**
   * @param {Exclude<Topic, "link">} topic
   * @param {{id: string}} item
   */
  #put(topic, item) {
    /** @type {Map<string, unknown>} */ (this[topic]).set(item.id, item);
    this.#changed(topic);
  }

  /**
   * @param {Exclude<Topic, "link">} topic
   * @param {string} id
   */
  #remove(topic, id) {
    if (this[topic].delete(id)) this.#changed(topic);
  }

  /** @param {Topic} topic */
  #changed(topic) {
    this.#changes.dispatchEvent(new Event(topic));
  }
}
