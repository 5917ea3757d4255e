// As much of the extension API as web/extension uses.
declare namespace chrome {
  interface Tab {
    id: number;
    windowId: number;
    active: boolean;
  }
  interface Debuggee {
    tabId: number;
    sessionId?: string;
  }
  interface Event<Arguments extends unknown[]> {
    addListener(listener: (...given: Arguments) => void): void;
    removeListener(listener: (...given: Arguments) => void): void;
    hasListener(listener: (...given: Arguments) => void): boolean;
  }
  interface Storage {
    get(key: string): Promise<Record<string, any>>;
    set(values: object): Promise<void>;
  }
}

declare const chrome: {
  action: {
    setBadgeText(badge: { text: string }): Promise<void>;
    setBadgeBackgroundColor(badge: { color: string }): Promise<void>;
  };
  alarms: {
    create(name: string, when: { periodInMinutes: number }): Promise<void>;
    clearAll(): Promise<boolean>;
    onAlarm: chrome.Event<[]>;
  };
  debugger: {
    attach(tab: chrome.Debuggee, protocol: string): Promise<void>;
    detach(tab: chrome.Debuggee): Promise<void>;
    getTargets(): Promise<{ id: string; tabId?: number; title: string }[]>;
    sendCommand(session: chrome.Debuggee, method: string, params?: object): Promise<object>;
    onEvent: chrome.Event<[source: chrome.Debuggee, method: string, params: any]>;
    onDetach: chrome.Event<[source: chrome.Debuggee]>;
  };
  runtime: {
    sendMessage(word: string): Promise<void>;
    onMessage: chrome.Event<[word: string]>;
    onStartup: chrome.Event<[]>;
  };
  storage: { local: chrome.Storage; session: chrome.Storage; onChanged: chrome.Event<[]> };
  tabGroups?: {
    get(id: number): Promise<{ id: number; windowId: number }>;
    update(id: number, look: { title: string; color: string }): Promise<unknown>;
  };
  tabs: {
    create(tab: { url: string; windowId?: number; active: boolean }): Promise<chrome.Tab>;
    get(id: number): Promise<chrome.Tab>;
    query(filter: { active: boolean }): Promise<chrome.Tab[]>;
    update(id: number, change: { active: boolean }): Promise<chrome.Tab>;
    reload(id: number): Promise<void>;
    remove(id: number): Promise<void>;
    group(into: { tabIds: number; groupId?: number; createProperties?: object }): Promise<number>;
    ungroup?(id: number): Promise<void>;
    onActivated: chrome.Event<[{ tabId: number; windowId: number }]>;
  };
  webNavigation: {
    onCreatedNavigationTarget: chrome.Event<[{ tabId: number; sourceTabId: number; url: string }]>;
  };
  windows: {
    create(window: { url: string; focused: boolean }): Promise<{ tabs: [chrome.Tab] }>;
    update(id: number, change: { focused: boolean }): Promise<unknown>;
  };
};
