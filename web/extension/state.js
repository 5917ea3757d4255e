// What outlives the service worker, though not the browser.

export const state = {
  /** The daemon's name for the link on which the tabs were opened. @type {string | null} */
  link: null,
  /** The agents' tabs, by id. @type {Record<string, {targetId: string, group: string}>} */
  tabs: {},
  /** Each session's tab group. @type {[name: string, id: number][]} */
  groups: [],
  /** Attempts to connect that have failed in a row. */
  failures: 0,
};

export const loaded = chrome.storage.session.get("state").then((kept) => {
  Object.assign(state, kept.state);
});

export const save = () => chrome.storage.session.set({ state });
