// The latest steps of the open sessions, the newest first. Each leads to its replay.

import { el, showList } from "../../phone/ui/dom.js";
import { isShown, on, pagesOf } from "../daemon.js";
import { complain, describe } from "../parts.js";

/** @import { Entry, Session, Step } from "../protocol.js" */

const MOST_ENTRIES = 200;

/** @type {Entry[]} */
let entries = [];
/** The recordings that have been read since the connection opened. */
const read = new Set();
const list = el("div", "steps");

export const log = el("aside", "panel log", el("h2", {}, "Actions"), list);

/** @param {Entry} entry */
const keyOf = ({ recording, n }) => `${recording}/${n}`;

/**
 * @param {string} recording
 * @param {string} session
 * @param {Step[]} steps
 */
function add(recording, session, steps) {
  const added = steps.slice(-MOST_ENTRIES).map((step) => ({ ...step, recording, session }));
  const distinct = new Map([...entries, ...added].map((entry) => [keyOf(entry), entry]));
  entries = [...distinct.values()]
    .sort((a, b) => Date.parse(b.at) - Date.parse(a.at) || b.n - a.n)
    .slice(0, MOST_ENTRIES);
  showList(list, entries, row, keyOf);
}

/** @param {Entry} entry */
function row(entry) {
  const [href, title] = [`#recorder/${keyOf(entry)}`, `Replay ${entry.session} from here`];
  return el("a", { className: "step", href, title }, ...describe(entry));
}

/** @param {Session} session */
async function catchUp({ id, name }) {
  read.add(id);
  for await (const steps of pagesOf(id)) add(id, name, steps);
}

on("hello", () => read.clear());
on("browser_step", ({ id, session, step }) => isShown(session) && add(id, session, [step]));
on("browser_changed", ({ sessions }) => {
  const unread = sessions.filter(({ id, name }) => isShown(name) && !read.has(id));
  unread.forEach((session) => catchUp(session).catch(complain));
});
