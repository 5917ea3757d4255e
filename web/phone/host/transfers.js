// Uploads and downloads that go on while the person looks elsewhere, and over a reconnection.

import { Failure } from "../link/failure.js";
import { download, upload } from "./files.js";

/** @import { ShelfItem } from "../protocol.js" */
/** @import { Host } from "./host.js" */

/**
 * @typedef {object} Upload
 * @property {string} id
 * @property {File} file
 * @property {number} sent
 * @property {string | null} fault
 * @property {() => void} dismiss
 */

/**
 * @typedef {object} Download
 * @property {number} received
 * @property {() => void} cancel
 */

const MOST_TRIES = 3;
const MOST_KEPT_BYTES = 48 << 20;

/** Emits `change` as uploads move, and an event named by a file's id as it comes down. */
export class Transfers extends EventTarget {
  /** @type {Set<Upload>} */
  uploads = new Set();
  /** @type {Map<string, Download>} Those under way, by file id. */
  downloads = new Map();
  #host;
  /** @type {Map<string, {size: number, blob: Promise<Blob | null>}>} The oldest first. */
  #kept = new Map();

  /** @param {Host} host */
  constructor(host) {
    super();
    this.#host = host;
    addEventListener("beforeunload", (event) => {
      if ([...this.uploads].some((upload) => !upload.fault)) event.preventDefault();
    });
  }

  /**
   * @param {File} file
   * @param {string | null} sessionId
   * @returns {Promise<Upload>} Once it has ended. One that has failed stays listed.
   */
  async upload(file, sessionId) {
    const cancel = new AbortController();
    const changed = () => this.dispatchEvent(new Event("change"));
    const dismiss = () => {
      cancel.abort();
      this.uploads.delete(entry);
      changed();
    };
    /** @type {Upload} */
    const entry = { id: crypto.randomUUID(), file, sent: 0, fault: null, dismiss };
    const onProgress = (/** @type {number} */ sent) => {
      entry.sent = sent;
      changed();
    };
    this.uploads.add(entry);
    changed();
    try {
      await this.#inTurn("up", () =>
        upload(this.#host, file, sessionId, onProgress, cancel.signal),
      );
      dismiss();
    } catch (thrown) {
      entry.fault = cancel.signal.aborted ? "Cancelled." : Failure.from(thrown).message;
      changed();
    }
    return entry;
  }

  /**
   * A file that is here or on its way is not fetched again.
   * @param {ShelfItem} item
   * @returns {Promise<Blob | null>} Nothing if it is cancelled.
   */
  download({ file_id: id, size }) {
    const known = this.#kept.get(id);
    if (known) return known.blob;
    const blob = this.#fetch(id);
    const forget = () => this.#kept.delete(id);
    blob.then((it) => it ?? forget(), forget);
    let kept = [...this.#kept.values()].reduce((sum, it) => sum + it.size, size);
    for (const [oldId, old] of this.#kept) {
      if (kept <= MOST_KEPT_BYTES) break;
      if (this.downloads.has(oldId)) continue;
      this.#kept.delete(oldId);
      kept -= old.size;
    }
    this.#kept.set(id, { size, blob });
    return blob;
  }

  /** @param {string} id */
  async #fetch(id) {
    const cancel = new AbortController();
    const changed = () => this.dispatchEvent(new Event(id));
    const entry = { received: 0, cancel: () => cancel.abort() };
    const onProgress = (/** @type {number} */ received) => {
      entry.received = received;
      changed();
    };
    /** @type {Promise<null>} It may be waiting for its turn, or for the host. */
    const cancelled = new Promise((resolve) => (cancel.signal.onabort = () => resolve(null)));
    this.downloads.set(id, entry);
    changed();
    try {
      const move = () => download(this.#host, id, onProgress, cancel.signal);
      return await Promise.race([cancelled, this.#inTurn("down", move)]);
    } finally {
      this.downloads.delete(id);
      changed();
    }
  }

  /**
   * One at a time each way, and from the start again if the connection is lost. Picking a photo
   * hides the page, which often costs it the connection.
   * @template T
   * @param {"up" | "down"} way
   * @param {() => Promise<T>} move
   * @returns {Promise<T>}
   */
  #inTurn(way, move) {
    const turn = this.#lines[way].then(async () => {
      for (let tries = 1; ; tries++) {
        await this.#host.online();
        try {
          return await move();
        } catch (thrown) {
          if (Failure.from(thrown).code !== "lost" || tries === MOST_TRIES) throw thrown;
        }
      }
    });
    this.#lines[way] = turn.catch(() => {});
    return turn;
  }

  /** @type {Record<"up" | "down", Promise<unknown>>} */
  #lines = { up: Promise.resolve(), down: Promise.resolve() };
}
