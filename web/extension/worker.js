// The service worker: keeps a line to the daemon for as long as there is one to be had.

import { answer, errorOf, listen } from "./endpoint.js";
import { followFocus } from "./focus.js";
import { Line } from "./line.js";
import { loaded, save, state } from "./state.js";
import { sweep } from "./tabs.js";

/** After these, the worker is left to sleep between alarms. */
const QUICK_RETRIES_MS = [500, 1000, 2000, 4000, 8000];
const FAILURES_BEFORE_SLOWING = 25;
const MAX_UNSENT_EVENTS = 10_000;

/** Set once the daemon has proved itself. @type {Line | undefined} */
let proved;
/** @type {Line | undefined} */
let dialled;
let isRunning = false;
let isAskedAgain = false;
let retry = 0;
/** Raised while the line was down, as by the event that woke the worker. @type {object[]} */
let unsent = [];

/** @param {number} seconds */
const wakeEvery = (seconds) => chrome.alarms.create("connect", { periodInMinutes: seconds / 60 });

/** @param {string} status */
async function show(status) {
  const text = { connected: "on", absent: "", unpaired: "pair" }[status] ?? "!";
  await chrome.storage.session.set({ status });
  await chrome.action.setBadgeBackgroundColor({ color: text === "!" ? "#d93025" : "#f5a524" });
  await chrome.action.setBadgeText({ text });
}

/** @param {string | null} link */
async function changeLink(link) {
  await sweep();
  unsent = [];
  state.link = link;
}

/** @param {Line} line */
async function serve(line) {
  proved = line;
  unsent.splice(0).forEach((event) => line.send(event));
  for (let call; (call = await line.next());) {
    const { id, sessionId } = call;
    const tooLarge = { id, sessionId, error: { message: "the result is larger than 64 MiB" } };
    answer(call).then(
      (result) => line.send({ id, sessionId, result: result ?? {} }) || line.send(tooLarge),
      (failure) => line.send({ id, sessionId, error: errorOf(failure) }),
    );
  }
}

/** Connects and serves until the line drops. Gives how soon to try again, if before the alarm. */
async function connect() {
  await loaded;
  const { pairing } = await chrome.storage.local.get("pairing");
  if (!pairing) {
    await changeLink(null);
    await Promise.all([save(), chrome.alarms.clearAll(), show("unpaired")]);
    return;
  }
  await wakeEvery(state.failures < FAILURES_BEFORE_SLOWING ? 30 : 120);
  const line = (dialled = new Line(pairing.port));
  try {
    const outcome = await line.shakeHands(pairing, state.link);
    if ("failure" in outcome) {
      line.close();
      await changeLink(null);
      const delay = QUICK_RETRIES_MS[state.failures++];
      await Promise.all([save(), show(outcome.failure)]);
      return delay;
    }
    if (outcome.link !== state.link) await changeLink(outcome.link);
    state.failures = 0;
    // Calls wait this long for a worker that was stopped. Only an unpacked extension may go below 30.
    await wakeEvery(10);
    await Promise.all([save(), show("connected"), followFocus(Object.keys(state.tabs).length > 0)]);
    await serve(line);
    return 100;
  } finally {
    line.close();
    proved = dialled = undefined;
  }
}

async function run() {
  if (isRunning) return;
  isRunning = true;
  isAskedAgain = false;
  clearTimeout(retry);
  const delay = await connect().catch(console.error);
  isRunning = false;
  if (isAskedAgain || delay) retry = setTimeout(run, isAskedAgain ? 0 : Number(delay));
}

listen((event) => {
  if (!proved?.send(event) && unsent.length < MAX_UNSENT_EVENTS) unsent.push(event);
});
chrome.alarms.onAlarm.addListener(run);
chrome.runtime.onStartup.addListener(run);
chrome.runtime.onMessage.addListener(async (word) => {
  await loaded;
  state.failures = 0;
  if (word === "paired") {
    isAskedAgain = true;
    dialled?.leave();
  }
  run();
});
run();
