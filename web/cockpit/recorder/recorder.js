// The Flight Recorder: the recordings, and the replay of the one that the address names.

import { el, fill, showList } from "../../phone/ui/dom.js";
import { call, isShown, on } from "../daemon.js";
import { complain, notice } from "../parts.js";
import { Replay } from "./replay.js";

/** @import { Session } from "../protocol.js" */

const list = el("div", "rows");
const stage = el("div", "stage");
const element = el(
  "div",
  "recorder",
  el("aside", "panel recordings", el("h2", {}, "Recordings"), list),
  stage,
);

/** @type {Session[]} */
let recordings = [];
/** @type {string[]} The ids of the sessions that are open. */
let live = [];
/** @type {Replay | undefined} */
let replay;
/** Counts visits, so that a slow answer does not undo a later one. */
let visit = 0;

/**
 * @param {string | undefined} id With none, the newest.
 * @param {number} step
 */
async function open(id, step) {
  const mine = ++visit;
  await readList();
  if (mine !== visit) return;
  const chosen = id ? recordings.find((it) => it.id === id) : recordings[0];
  if (!chosen || chosen.id !== replay?.id) {
    replay?.pause();
    replay = chosen && new Replay(chosen.id);
    fill(stage, replay?.element ?? absence(id));
  }
  drawList();
  await replay?.load(step);
}

/** @param {string | undefined} id */
function absence(id) {
  return id
    ? notice("That recording is gone", el("p", {}, "It has been deleted, or is another session's."))
    : notice(
        "Nothing is recorded yet",
        el("p", {}, "Each step of an agent is kept, with a picture."),
      );
}

async function readList() {
  recordings = (await call("browser_recordings", {})).recordings.filter((it) => isShown(it.name));
}

function drawList() {
  const rows = recordings.map((it) => ({
    ...it,
    isLive: live.includes(it.id),
    isChosen: it.id === replay?.id,
  }));
  showList(list, rows, ({ id, name, started_at, isLive, isChosen }) => {
    const day = new Date(started_at).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    return el(
      "a",
      { className: "recording", href: `#recorder/${id}`, ariaCurrent: isChosen ? "true" : null },
      el("b", {}, name),
      isLive && el("span", "standing working", "Live"),
      el("time", { dateTime: started_at }, day),
    );
  });
}

on("browser_changed", ({ sessions }) => {
  live = sessions.map(({ id }) => id);
  drawList();
});
on("browser_step", ({ id, session, step }) => {
  if (id === replay?.id) replay.follow(step);
  // A recording begins with its first step.
  if (step.n === 1 && isShown(session) && element.isConnected) {
    (replay ? readList().then(drawList) : open("", NaN)).catch(complain);
  }
});
addEventListener("keydown", (event) => element.isConnected && replay?.press(event));

export const recorder = {
  element,
  /** @type {(...place: Parameters<typeof open>) => void} */
  open: (id, step) => void open(id, step).catch(complain),
  leave: () => replay?.pause(),
};
