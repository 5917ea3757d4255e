// The session protocol over one data channel: requests with their replies, and pushed frames.

import { Failure } from "./failure.js";

/** @import { Replies } from "../protocol.js" */
/** @typedef {{t: string} & Record<string, any>} Frame */

const LABEL = "canopy-session-v1";
const LARGEST_MESSAGE_BYTES = 60_000;
const PROBE_MILLISECONDS = 3000;

export class Channel {
  #peer;
  #data;
  #requests = 0;
  /** @type {Map<string, (frame: Frame) => void>} */
  #awaited = new Map();
  #parts = "";
  #heardAt = Infinity;
  /** @type {Frame[]} */
  #early = [];
  /** @type {(frame: Frame) => unknown} */
  #onPush = (frame) => this.#early.push(frame);
  /** @type {(why: Failure) => void} */
  #onClose = () => {};
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #probe;

  /** @type {Promise<Failure>} Why it has closed. */
  closed = new Promise((resolve) => (this.#onClose = resolve));

  /** @param {RTCPeerConnection} peer */
  constructor(peer) {
    this.#peer = peer;
    this.#data = peer.createDataChannel(LABEL);
    /** @type {Promise<boolean>} False if it has closed instead. */
    this.opened = new Promise((resolve) => {
      this.#data.onopen = () => {
        this.tell("parts");
        resolve(true);
      };
      this.closed.then(() => resolve(false));
    });
    this.#data.onmessage = ({ data }) => this.#receive(data);
    this.#data.onclose = () => this.close();
    peer.onconnectionstatechange = () => {
      if (peer.connectionState === "failed") this.close();
      if (peer.connectionState === "disconnected") this.probe();
    };
  }

  get isOpen() {
    return this.#data.readyState === "open";
  }

  /** @param {(frame: Frame) => void} onPush It is first given the frames that came before it. */
  listen(onPush) {
    this.#onPush = onPush;
    this.#early.splice(0).forEach(onPush);
  }

  /**
   * Sends a frame that is answered only if it fails.
   * @param {string} t
   * @param {object} [fields]
   */
  tell(t, fields) {
    const text = JSON.stringify({ t, ...fields });
    // No UTF-16 unit takes more than three bytes, which spares most frames the count.
    if (text.length * 3 > LARGEST_MESSAGE_BYTES && new Blob([text]).size > LARGEST_MESSAGE_BYTES) {
      throw new Failure("too_large", "That is over 60 kB of text. Put it on the shelf as a file.");
    }
    if (performance.now() - this.#heardAt > PROBE_MILLISECONDS) this.probe();
    if (this.isOpen) this.#data.send(text);
  }

  /**
   * @template {keyof Replies} T
   * @param {T} t
   * @param {object} [fields]
   * @param {(reply: Replies[T]) => boolean} [isLast] For a request with many replies.
   * @returns {Promise<Replies[T]>}
   */
  ask(t, fields, isLast = () => true) {
    return new Promise((resolve, reject) => {
      if (!this.isOpen) throw Failure.lost();
      const req = String(++this.#requests);
      this.tell(t, { ...fields, req });
      this.#awaited.set(req, (/** @type {any} */ reply) => {
        if (reply.t === "error") reject(new Failure(reply.code, reply.message));
        else if (isLast(reply)) resolve(reply);
        else return;
        this.#awaited.delete(req);
      });
    });
  }

  /** Closes it unless the host is heard from soon. A dead path looks open for half a minute. */
  probe() {
    if (!this.isOpen || this.#probe) return;
    this.#probe = setTimeout(() => this.close(), PROBE_MILLISECONDS);
    this.ask("ping").catch(() => {});
  }

  close(why = Failure.lost()) {
    clearTimeout(this.#probe);
    this.#peer.close();
    this.#onClose(why);
    const { code, message } = Failure.lost();
    this.#awaited.forEach((settle) => settle({ t: "error", code, message }));
  }

  /** @param {string} text */
  #receive(text) {
    clearTimeout(this.#probe);
    this.#probe = undefined;
    this.#heardAt = performance.now();
    /** @type {Frame} */
    let frame = JSON.parse(text);
    if (frame.t === "part") {
      this.#parts += frame.data;
      if (!frame.last) return;
      [frame, this.#parts] = [JSON.parse(this.#parts), ""];
    }
    if (frame.t === "stopping") this.close(new Failure("disconnected"));
    else if (frame.t === "error" && frame.code === "revoked") this.close(new Failure("revoked"));
    else if (frame.req) this.#awaited.get(frame.req)?.(frame);
    else this.#onPush(frame);
  }
}
