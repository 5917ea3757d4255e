// A DevTools endpoint that knows only the agents' tabs.
// A tab's session is named `<tab id>`, and that of a frame in it `<tab id>/<Chrome's name>`.

import { PROTOCOL } from "./release.js";
import { loaded } from "./state.js";
import * as tabs from "./tabs.js";

/** @type {Record<string, (params: any) => Promise<object | void>>} */
const BROWSER = {
  "Browser.getVersion": async () => ({
    product: navigator.userAgent.match(/\w*Chrome\/[\d.]+/)?.[0] ?? "Chrome",
  }),
  "Target.setDiscoverTargets": async () => {},
  "Target.createTarget": async ({ group }) => ({ targetId: await tabs.open(group ?? "agent") }),
  async "Target.attachToTarget"({ targetId }) {
    const tabId = tabs.tabOf(targetId);
    await chrome.debugger.attach({ tabId }, PROTOCOL);
    return { sessionId: `${tabId}` };
  },
  "Target.closeTarget": async ({ targetId }) => tabs.close(tabs.tabOf(targetId), targetId),
  async "Target.activateTarget"({ targetId }) {
    const { windowId } = await chrome.tabs.update(tabs.tabOf(targetId), { active: true });
    await chrome.windows.update(windowId, { focused: true });
  },
};

/** @param {chrome.Debuggee} session */
const nameOf = ({ tabId, sessionId }) => (sessionId ? `${tabId}/${sessionId}` : `${tabId}`);

/** @param {string} name @returns {chrome.Debuggee} */
function sessionOf(name) {
  const [tab, sessionId] = name.split("/");
  if (!tabs.isOurs(Number(tab))) throw new Error("Session with given id not found.");
  return { tabId: Number(tab), sessionId };
}

/** @param {{method: string, params?: any, sessionId?: string}} call */
export async function answer({ method, params = {}, sessionId }) {
  if (!sessionId) {
    if (!Object.hasOwn(BROWSER, method)) throw new Error(`the extension does not offer ${method}`);
    return BROWSER[method]?.(params);
  }
  if (method === "Target.detachFromTarget")
    params = { sessionId: sessionOf(params.sessionId).sessionId };
  return chrome.debugger.sendCommand(sessionOf(sessionId), method, params);
}

/** `chrome.debugger` gives the browser's own error as JSON in a message. @param {any} failure */
export function errorOf({ message }) {
  try {
    return { message, ...JSON.parse(message) };
  } catch {
    return { message };
  }
}

/**
 * Must be called as the worker starts, since these events are also what wakes it.
 * @param {(event: object) => void} raise
 */
export function listen(raise) {
  /** @param {number} tabId */
  const raiseDetached = (tabId) =>
    raise({ method: "Target.detachedFromTarget", params: { sessionId: `${tabId}` } });

  chrome.debugger.onEvent.addListener(async (source, method, params) => {
    await loaded;
    if (!tabs.isOurs(source.tabId)) return;
    if (method.startsWith("Target.") && params.sessionId) {
      params.sessionId = nameOf({ tabId: source.tabId, sessionId: params.sessionId });
    }
    raise({ method, params, sessionId: nameOf(source) });
  });

  chrome.debugger.onDetach.addListener(async ({ tabId }) => {
    await loaded;
    if (!tabs.isOurs(tabId)) return;
    raiseDetached(tabId);
    await tabs.letGo(tabId);
  });

  // A tab's `openerTabId` would also name one that a person opened while looking at ours.
  chrome.webNavigation.onCreatedNavigationTarget.addListener(async (opened) => {
    await loaded;
    const ids = await tabs.adopt(opened.tabId, opened.sourceTabId).catch(() => {});
    const targetInfo = { ...ids, type: "page", url: opened.url };
    if (ids) raise({ method: "Target.targetCreated", params: { targetInfo } });
  });
}
