// The Live Feed: a tile for each tab, beside the action log.

import { el, fill, showList } from "../../phone/ui/dom.js";
import { isShown, on, onlySession } from "../daemon.js";
import { command, notice } from "../parts.js";
import { log } from "./log.js";
import { Tile } from "./tile.js";

/** @import { Hello, Tab } from "../protocol.js" */

/** @type {Map<string, Tile>} */
const tiles = new Map();
const grid = el("div", "tiles");
const empty = el("div", { className: "empty", hidden: true });

export const feed = el("div", "feed", el("div", "tabs", grid, empty), log);

/**
 * A new daemon may give an old id to another tab.
 * @param {Tab} tab
 */
const keyOf = ({ recording, id }) => `${recording} ${id}`;

on("browser_changed", (lane) => {
  const tabs = lane.tabs.filter(({ session }) => isShown(session));
  const keys = new Set(tabs.map(keyOf));
  for (const [key, tile] of tiles) {
    if (!keys.has(key) && tiles.delete(key)) tile.end();
  }
  const tileOf = (/** @type {Tab} */ tab) => {
    const tile = tiles.get(keyOf(tab)) ?? new Tile(tab.id);
    tiles.set(keyOf(tab), tile);
    return tile;
  };
  showList(grid, tabs, (tab) => tileOf(tab).element, keyOf);
  tabs.forEach((tab) => tileOf(tab).update(tab));
  empty.hidden = tabs.length > 0;
});
on("browser_frame", (frame) => tiles.forEach((tile) => tile.id === frame.tab && tile.show(frame)));
on("lost", () => tiles.forEach((tile) => tile.forgetWatching()));
on("hello", (hello) => fill(empty, invitation(hello)));
document.addEventListener("visibilitychange", () => tiles.forEach((tile) => tile.watchIfSeen()));

/** @param {Hello} hello */
function invitation(hello) {
  return notice(
    onlySession ? `No tab is open in ${onlySession}` : "No agent has a tab open",
    el("p", {}, "Connect an agent, and ask it to open a page. You will see it here as it works."),
    command(connecting(hello)),
  );
}

/** @param {Hello} hello */
function connecting({ is_cloud, mcp_origin }) {
  if (!is_cloud && !onlySession) return "canopy browser setup";
  const token = is_cloud ? "$CANOPY_TOKEN" : "$(cat ${CANOPY_HOME:-~/.canopy}/daemon.token)";
  // Anyone can send a link with a session's name in it, and this is pasted into a shell.
  const name = onlySession?.replace(/\p{C}/gu, "").replaceAll("'", "'\\''");
  return [
    `claude mcp add --transport http canopy ${mcp_origin ?? location.origin}/mcp`,
    `--header "Authorization: Bearer ${token}"`,
    ...(name ? [`--header 'X-Canopy-Session: ${name}'`] : []),
  ].join(" \\\n  ");
}
