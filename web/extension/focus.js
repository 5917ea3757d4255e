// A tab that a page opens comes to the front, even from the background. This sends it back.

/** For each window, the tab in front and the one that was before it. @type {Map<number, number[]>} */
const fronts = new Map();

/** @param {{tabId: number, windowId: number}} change */
function note({ tabId, windowId }) {
  fronts.set(windowId, [tabId, ...(fronts.get(windowId) ?? [])].slice(0, 2));
}

/** Only while agents have tabs, since each change of tab wakes the worker. @param {boolean} isOn */
export async function followFocus(isOn) {
  if (isOn === chrome.tabs.onActivated.hasListener(note)) return;
  if (!isOn) return chrome.tabs.onActivated.removeListener(note);
  chrome.tabs.onActivated.addListener(note);
  for (const tab of await chrome.tabs.query({ active: true })) fronts.set(tab.windowId, [tab.id]);
}

/** @param {chrome.Tab} opened @param {number} opener */
export async function giveFocusBack(opened, opener) {
  const before = fronts.get(opened.windowId)?.find((id) => id !== opened.id);
  if (opened.active && before && before !== opener)
    await chrome.tabs.update(before, { active: true });
}
