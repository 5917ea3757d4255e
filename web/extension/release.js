// Takes the overlay off a tab that no daemon drives any more.

export const PROTOCOL = "1.3";
const PATIENCE_MS = 5000;

/** Whether the page's title says that an agent has it. @param {number} tabId */
export async function isMarked(tabId) {
  const targets = await chrome.debugger.getTargets();
  return targets.some((target) => target.tabId === tabId && target.title.startsWith("AI ·"));
}

/**
 * Frees the frames of one session, and those of the sessions under it.
 * @param {chrome.Debuggee} session
 */
async function freeFrames(session) {
  /** @type {Promise<unknown>[]} */
  const work = [];
  /** @type {(source: chrome.Debuggee, method: string, params: any) => void} */
  const listen = (source, method, params) => {
    if (source.tabId !== session.tabId || source.sessionId !== session.sessionId) return;
    if (method === "Target.attachedToTarget" && params.targetInfo.type === "iframe") {
      work.push(freeFrames({ tabId: session.tabId, sessionId: params.sessionId }));
    } else if (method === "Runtime.executionContextCreated" && params.context.name === "canopy") {
      const expression = `globalThis.canopyPresence?.set({ control: "released" })`;
      const script = { expression, contextId: params.context.id };
      work.push(chrome.debugger.sendCommand(session, "Runtime.evaluate", script));
    }
  };
  chrome.debugger.onEvent.addListener(listen);
  try {
    // Each announces all that there is before it answers.
    await chrome.debugger.sendCommand(session, "Runtime.enable");
    const frames = { autoAttach: true, waitForDebuggerOnStart: false, flatten: true };
    await chrome.debugger.sendCommand(session, "Target.setAutoAttach", frames);
    await Promise.allSettled(work);
  } finally {
    chrome.debugger.onEvent.removeListener(listen);
  }
}

/** The overlay can be reached only by attaching anew, for a moment. @param {number} tabId */
export async function release(tabId) {
  const detach = () => chrome.debugger.detach({ tabId }).catch(() => {});
  await detach();
  try {
    await chrome.debugger.attach({ tabId }, PROTOCOL);
    await Promise.race([
      freeFrames({ tabId }),
      new Promise((_, reject) => setTimeout(reject, PATIENCE_MS)),
    ]);
    await detach();
  } catch {
    await detach();
    // A page that cannot be reached would stay blocked. One that a person has is never reloaded.
    if (await isMarked(tabId)) await chrome.tabs.reload(tabId).catch(() => {});
  }
}
