// The frame around each screen: the tabs, the state of the link, and the way back.

import { Transfers } from "../host/transfers.js";
import { Failure } from "../link/failure.js";
import { button } from "../ui/controls.js";
import { el, fill, showOne } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast, toastFault, toasts } from "../ui/toast.js";
import { capitalised, refreshAges, sentence } from "../ui/words.js";
import { addSpecScreen } from "./add_spec.js";
import { fileScreen } from "./file.js";
import { graphScreen } from "./graph.js";
import { graphsScreen } from "./graphs.js";
import { hostScreen } from "./host.js";
import { inboxScreen } from "./inbox.js";
import { newSessionScreen } from "./new_session.js";
import { explain } from "./reasons.js";
import { resumeScreen } from "./resume.js";
import { sessionScreen } from "./session.js";
import { sessionsScreen } from "./sessions.js";
import { shelfScreen } from "./shelf.js";

/** @import { Host } from "../host/host.js" */
/** @import { ShelfItem } from "../protocol.js" */

/**
 * @typedef {"inbox" | "sessions" | "graphs" | "shelf" | "host"} Tab
 * @typedef {{screen: keyof typeof SCREENS, id?: string, file?: ShelfItem}} Place
 *
 * @typedef {object} Context
 * @property {Host} host
 * @property {Transfers} transfers
 * @property {Place} place
 * @property {AbortSignal} signal Aborts when the screen is left.
 * @property {(place: Place, how?: "push" | "replace") => void} go
 * @property {() => void} back
 *
 * @typedef {[draw: (context: Context) => HTMLElement, tab: Tab | null]} Screen
 */

/** A screen with no tab takes the tabs' room too. */
const SCREENS = {
  inbox: /** @type {Screen} */ ([inboxScreen, "inbox"]),
  sessions: /** @type {Screen} */ ([sessionsScreen, "sessions"]),
  session: /** @type {Screen} */ ([sessionScreen, null]),
  newSession: /** @type {Screen} */ ([newSessionScreen, null]),
  resume: /** @type {Screen} */ ([resumeScreen, "sessions"]),
  graphs: /** @type {Screen} */ ([graphsScreen, "graphs"]),
  graph: /** @type {Screen} */ ([graphScreen, "graphs"]),
  addSpec: /** @type {Screen} */ ([addSpecScreen, null]),
  shelf: /** @type {Screen} */ ([shelfScreen, "shelf"]),
  file: /** @type {Screen} */ ([fileScreen, "shelf"]),
  host: /** @type {Screen} */ ([hostScreen, "host"]),
};

/** @param {Host} host */
export function showShell(host) {
  /** @type {Tab[]} */
  const tabs = host.may.manage
    ? ["inbox", "sessions", "graphs", "shelf", "host"]
    : ["sessions", "shelf", "host"];
  const home = /** @type {Place} */ ({ screen: tabs[0] });
  const transfers = new Transfers(host);
  const [stage, nav] = [el("div", "stage"), el("nav")];
  const banner = el("p", { className: "banner", role: "status" });
  let [scope, may] = [new AbortController(), JSON.stringify(host.may)];

  /** @returns {Place} It is kept in the history, so Back and a reload both work. */
  const here = () => (history.state?.host === host.known.id ? history.state.place : home);

  /** @type {Context["go"]} */
  const go = (place, how = "push") => {
    const depth = (history.state?.depth ?? 0) + Number(how === "push");
    history[`${how}State`]({ host: host.known.id, place, depth }, "");
    draw();
  };
  const back = () => (history.state?.depth ? history.back() : go(home, "replace"));

  const drawTabs = () => {
    const [current, waiting] = [SCREENS[here().screen][1], host.inbox.size];
    document.title = `${waiting ? `(${waiting}) ` : ""}${host.known.label} · Canopy`;
    nav.hidden = !current;
    const drawTab = (/** @type {Tab} */ tab) => {
      const count = tab === "inbox" && waiting > 0 && el("span", "count", String(waiting));
      const it = button(
        "",
        () => go({ screen: tab }, "replace"),
        icon(tab),
        capitalised(tab),
        count,
      );
      return Object.assign(it, { ariaCurrent: tab === current ? "page" : null });
    };
    showOne(nav, [current, waiting], () => el("div", "tabs", ...tabs.map(drawTab)));
  };

  function draw() {
    scope.abort();
    scope = new AbortController();
    const place = here();
    fill(
      stage,
      SCREENS[place.screen][0]({ host, transfers, place, signal: scope.signal, go, back }),
    );
    drawTabs();
  }

  host.watch("link", () => {
    banner.hidden = host.isOnline;
    const { title } = explain(host.trouble ?? Failure.lost());
    banner.textContent = title === "Reconnecting" ? "Reconnecting…" : `${title}. Trying again…`;
    if (may !== (may = JSON.stringify(host.may))) draw();
  });
  host.watch("inbox", drawTabs);
  host.on("error", ({ code, message }) => {
    // A guest's grant has narrowed, so what it no longer covers must leave the screen.
    if (code === "forbidden" && !host.may.manage) location.reload();
    else if (code !== "internal") toastFault(message);
  });
  host.on("warning", ({ text }) => toast(sentence(text), "fault"));
  addEventListener("popstate", draw);
  document.addEventListener("visibilitychange", refreshAges);
  setInterval(refreshAges, 30_000);
  fill(document.body, el("div", "shell", banner, stage, nav, toasts));
  draw();
}
