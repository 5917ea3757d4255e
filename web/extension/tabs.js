// The agents' tabs: those that were opened here, and those that these opened. No other is touched.

import { followFocus, giveFocusBack } from "./focus.js";
import { isMarked, release } from "./release.js";
import { save, state } from "./state.js";

const ignore = () => undefined;
/** Tabs join their groups one at a time, so that a session gets only one. */
let grouping = Promise.resolve();

/** @param {number | undefined} tabId */
export const isOurs = (tabId) => Object.hasOwn(state.tabs, `${tabId}`);

/** @param {string} targetId */
export function tabOf(targetId) {
  const found = Object.entries(state.tabs).find(([, tab]) => tab.targetId === targetId);
  if (!found) throw new Error("No target with given id found");
  return Number(found[0]);
}

/** @param {string} name */
async function groupOf(name) {
  const id = new Map(state.groups).get(name);
  return id === undefined ? undefined : chrome.tabGroups?.get(id).catch(ignore);
}

/** @param {chrome.Tab} tab @param {string} name */
async function joinGroup({ id, windowId }, name) {
  const group = await groupOf(name);
  if (group) return void (await chrome.tabs.group({ tabIds: id, groupId: group.id }));
  const made = await chrome.tabs.group({ tabIds: id, createProperties: { windowId } });
  state.groups = [...new Map(state.groups).set(name, made)];
  await chrome.tabGroups?.update(made, { title: `AI · ${name}`, color: "orange" });
}

/** @param {chrome.Tab} tab @param {string} group */
async function keep(tab, group) {
  const targets = await chrome.debugger.getTargets();
  const targetId = targets.find((target) => target.tabId === tab.id)?.id;
  if (!targetId) throw new Error("the tab was closed as it opened");
  state.tabs[tab.id] = { targetId, group };
  // Some browsers have no groups, and a popup window has none.
  await (grouping = grouping.then(() => joinGroup(tab, group)).catch(ignore));
  await Promise.all([save(), followFocus(true)]);
  return targetId;
}

/** Gives the target id of a new blank tab in the background. @param {string} group */
export async function open(group) {
  const url = "about:blank";
  const windowId = (await groupOf(group))?.windowId;
  const tab = await chrome.tabs.create({ url, windowId, active: false }).catch(async () => {
    // A browser can run with no window.
    return (await chrome.windows.create({ url, focused: false })).tabs[0];
  });
  return keep(tab, group);
}

/** Takes in a tab that one of ours opened. @param {number} tabId @param {number} openerId */
export async function adopt(tabId, openerId) {
  const opener = state.tabs[openerId];
  if (!opener) return;
  const tab = await chrome.tabs.get(tabId);
  await giveFocusBack(tab, openerId).catch(ignore);
  return { targetId: await keep(tab, opener.group), openerId: opener.targetId };
}

/** @param {number} tabId */
export async function forget(tabId) {
  delete state.tabs[tabId];
  const left = Object.values(state.tabs);
  state.groups = state.groups.filter(([name]) => left.some((tab) => tab.group === name));
  await Promise.all([save(), followFocus(left.length > 0)]);
}

/** Out of its group first, which the browser would otherwise save. @param {number} tabId */
const ungroup = async (tabId) => chrome.tabs.ungroup?.(tabId).catch(ignore);

/** @param {number} tabId @param {string} targetId */
export async function close(tabId, targetId) {
  await ungroup(tabId);
  // Unlike `remove`, this does not let the page ask whether to leave.
  await chrome.debugger
    .sendCommand({ tabId }, "Target.closeTarget", { targetId })
    .catch(() => chrome.tabs.remove(tabId).catch(ignore));
}

/** Makes an ordinary tab of it. @param {number} tabId */
export async function letGo(tabId) {
  await forget(tabId);
  await Promise.all([ungroup(tabId), release(tabId)]);
}

/** Closes the tabs of a daemon that is gone, save those that a person has taken or has in front. */
export async function sweep() {
  const chores = Object.entries(state.tabs).map(async ([id, { targetId }]) => {
    const tabId = Number(id);
    const tab = await chrome.tabs.get(tabId).catch(ignore);
    if (tab && (tab.active || !(await isMarked(tabId)))) return letGo(tabId);
    await forget(tabId);
    await close(tabId, targetId);
  });
  await Promise.allSettled(chores);
}
