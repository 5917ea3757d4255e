// One WebSocket to the daemon. Nothing is taken from it until the daemon has proved itself.

import { newNonce, proofs } from "./pairing.js";

const VERSION = 1;
const HANDSHAKE_MS = 10_000;
/** Traffic keeps a service worker from being stopped, which happens after 30 idle seconds. */
const PING_MS = 20_000;
/** A message goes in binary pieces of this size, and a shorter one ends it. */
const PIECE_BYTES = 64 << 10;
const MAX_MESSAGE_BYTES = 64 << 20;
const REFUSALS = ["mismatch", "busy"];

export class Line {
  #socket;
  /** @type {string[]} */
  #unread = [];
  #wake = () => {};

  /** @param {number} port */
  constructor(port) {
    this.#socket = new WebSocket(`ws://127.0.0.1:${port}/ext`);
    this.#socket.onmessage = ({ data }) => {
      this.#unread.push(data);
      this.#wake();
    };
    const pings = setInterval(() => this.#isOpen && this.#socket.send("ping"), PING_MS);
    this.#socket.onclose = () => {
      clearInterval(pings);
      this.#wake();
    };
  }

  get #isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** The next message, or nothing once the socket has closed. @returns {Promise<any>} */
  async next() {
    while (!this.#unread.length && this.#socket.readyState <= WebSocket.OPEN) {
      await new Promise((resolve) => (this.#wake = () => resolve(null)));
    }
    return JSON.parse(this.#unread.shift() ?? "null");
  }

  /**
   * Gives the daemon's name for this link, which is `link` again if it still knows the tabs.
   * @param {import("./pairing.js").Pairing} pairing
   * @param {string | null} link
   * @returns {Promise<{link: string} | {failure: string}>}
   */
  async shakeHands(pairing, link) {
    const timer = setTimeout(() => this.close(), HANDSHAKE_MS);
    try {
      const challenge = await this.next();
      if (!challenge) return { failure: "absent" };
      if (challenge.version !== VERSION) return { failure: "outdated" };
      const nonce = newNonce();
      const { own, isDaemons } = await proofs(pairing, challenge.nonce, nonce);
      this.#socket.send(JSON.stringify({ nonce, proof: own, link }));
      const answer = await this.next();
      if (!answer) return { failure: "absent" };
      if (REFUSALS.includes(answer.refused)) return { failure: answer.refused };
      return (await isDaemons(answer.proof)) ? { link: answer.link } : { failure: "impostor" };
    } catch {
      return { failure: "impostor" };
    } finally {
      clearTimeout(timer);
    }
  }

  /** False if it could not go. @param {object} message */
  send(message) {
    const bytes = new TextEncoder().encode(JSON.stringify(message));
    if (!this.#isOpen || bytes.length > MAX_MESSAGE_BYTES) return false;
    for (let start = 0; start <= bytes.length; start += PIECE_BYTES) {
      this.#socket.send(bytes.subarray(start, start + PIECE_BYTES));
    }
    return true;
  }

  /** For good, so that the daemon does not wait for another. */
  leave() {
    if (this.#isOpen) this.#socket.send("bye");
    this.close();
  }

  close() {
    this.#socket.close();
    this.#wake();
  }
}
