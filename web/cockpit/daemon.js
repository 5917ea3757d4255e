// The connection to the daemon, which comes back by itself.

/** @import { Events, Operations, Step } from "./protocol.js" */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/** The one session that this page shows, if it names one. */
export const onlySession = new URLSearchParams(location.search).get("session") || null;

/** @param {string} session */
export const isShown = (session) => onlySession === null || session === onlySession;

/** The page says so once, and not for each request. */
export class Disconnected extends Error {}

const events = new EventTarget();
/** @type {Map<string, { resolve: (reply: any) => void, reject: (why: Error) => void }>} */
const waiting = new Map();
/** @type {WebSocket | undefined} */
let socket;
let lastRequest = 0;
let retryMs = FIRST_RETRY_MS;

/**
 * @template {keyof Events} T
 * @param {T} type
 * @param {(event: Events[T]) => unknown} hear
 */
export function on(type, hear) {
  events.addEventListener(type, (event) => hear(/** @type {CustomEvent} */ (event).detail));
}

/**
 * @template {keyof Events} T
 * @param {T} type
 * @param {Events[T]} detail
 */
function announce(type, detail) {
  events.dispatchEvent(new CustomEvent(type, { detail }));
}

/**
 * @template {keyof Operations} T
 * @param {T} t
 * @param {Operations[T][0]} fields
 * @returns {Promise<Operations[T][1]>}
 */
export function call(t, fields) {
  if (socket?.readyState !== WebSocket.OPEN) return Promise.reject(new Disconnected());
  const req = String(++lastRequest);
  socket.send(JSON.stringify({ ...fields, t, req }));
  return new Promise((resolve, reject) => waiting.set(req, { resolve, reject }));
}

/**
 * A recording's steps, a page at a time.
 * @param {string} id
 * @param {number} after
 * @returns {AsyncGenerator<Step[]>}
 */
export async function* pagesOf(id, after = 0) {
  for (;;) {
    const { steps, more } = await call("browser_recording", { id, after });
    yield steps;
    const last = steps.at(-1);
    if (!more || !last) return;
    after = last.n;
  }
}

export function connect() {
  const address = new URL("/ws", location.href.replace(/^http/, "ws"));
  if (onlySession) address.searchParams.set("session", onlySession);
  socket = new WebSocket(address);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = reconnect;
}

/** @param {any} frame */
function receive(frame) {
  const asker = waiting.get(frame.req);
  waiting.delete(frame.req);
  if (asker) return frame.t === "error" ? asker.reject(Error(frame.message)) : asker.resolve(frame);
  // Events were missed, and a new connection reads everything again.
  if (frame.t === "error") return socket?.close();
  announce(frame.t, frame);
  if (frame.t !== "hello") return;
  retryMs = FIRST_RETRY_MS;
  call("browser_status", {}).then(
    (lane) => announce("browser_changed", lane),
    () => socket?.close(),
  );
}

async function reconnect() {
  waiting.forEach(({ reject }) => reject(new Disconnected()));
  waiting.clear();
  announce("lost", { is_signed_in: true });
  // A page is not told why its WebSocket was refused.
  const answer = await fetch("/status", { signal: AbortSignal.timeout(LAST_RETRY_MS) }).catch(
    () => undefined,
  );
  if (answer?.status === 401) {
    announce("lost", { is_signed_in: false });
    // Another tab may sign in meanwhile.
    return addEventListener("focus", connect, { once: true });
  }
  setTimeout(connect, retryMs);
  retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
}
