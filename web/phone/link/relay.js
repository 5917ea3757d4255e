// The server of this page, which carries messages to hosts and is trusted with nothing.

import { Failure } from "./failure.js";

/** @typedef {{from: string, body: {t: string} & Record<string, any>}} Letter */
/** @typedef {{host_id: string, label: string}} OnlineHost */

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options) {
  const response = await fetch(path, { cache: "no-store", ...options }).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 401) throw new Failure("signed_out");
  const refusal = await response?.json().catch(() => null);
  throw new Failure(String(refusal?.error ?? "unreachable"));
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<{login: string | null, uid?: number}>} No login where the host is its own relay.
 */
export async function whoAmI(signal) {
  return (await request("/auth/me", { signal })).json();
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<RTCConfiguration>}
 */
export async function iceSettings(signal) {
  try {
    const { iceServers, iceTransportPolicy } = await (await request("/turn", { signal })).json();
    return { iceServers, iceTransportPolicy };
  } catch {
    // A direct path may still be found.
    return {};
  }
}

/** A place in the relay's room, held until its signal aborts. */
export class Room {
  #letters;
  #signal;
  #ticket = "";
  /** @type {Promise<unknown>} */
  #lastSent = Promise.resolve();

  /**
   * @param {Record<string, string>} door For a guest, `guest_of` and perhaps `invite`.
   * @param {AbortSignal} signal
   */
  static async enter(door, signal) {
    const query = String(new URLSearchParams(door));
    const { body } = await request(query ? `/signal?${query}` : "/signal", { signal });
    if (!body) throw new Failure("unreachable");
    const room = new Room(letters(body), signal);
    room.#ticket = (await room.next("relay", "welcome")).ticket;
    return room;
  }

  /**
   * @param {AsyncGenerator<Letter, void>} letters
   * @param {AbortSignal} signal
   */
  constructor(letters, signal) {
    this.#letters = letters;
    this.#signal = signal;
  }

  /**
   * Waits for a body of one of these types from this sender. Any refusal is thrown.
   * @param {string} sender
   * @param {...string} types
   */
  async next(sender, ...types) {
    for (;;) {
      const { value } = await this.#letters.next().catch(() => ({ value: undefined }));
      if (!value) throw new Failure("unreachable");
      const { from, body } = value;
      if (from === sender && types.includes(body.t)) return body;
      if (from === sender && body.t.endsWith("_fail")) throw new Failure(String(body.reason));
      if (from === "relay" && body.t === "error") throw new Failure(String(body.code));
      if (from === "relay" && body.t === "closed") throw new Failure(String(body.reason));
    }
  }

  /**
   * Bodies arrive in the order of the calls.
   * @param {string} to
   * @param {object} body
   */
  async send(to, body) {
    const post = () =>
      request(`/signal/${encodeURIComponent(this.#ticket)}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ to, body }),
        signal: this.#signal,
      });
    await (this.#lastSent = this.#lastSent.then(post));
  }
}

/**
 * Reads an event stream. `EventSource` would hide why one is refused.
 * @param {ReadableStream<Uint8Array>} stream
 * @returns {AsyncGenerator<Letter, void>}
 */
async function* letters(stream) {
  const [reader, decoder] = [stream.getReader(), new TextDecoder()];
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = (unfinished + decoder.decode(chunk.value, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines.filter((line) => line.startsWith("data:"))) {
      const letter = JSON.parse(line.slice("data:".length));
      if (typeof letter?.body?.t === "string") yield letter;
    }
  }
}
