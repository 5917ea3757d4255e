// Half-typed text, which outlasts a reload and a browser that discards the tab.

const PREFIX = "draft ";

/**
 * Fills a box with its draft, and saves each change.
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 * @param {string} name
 */
export function keepDraft(box, name) {
  box.value = localStorage.getItem(PREFIX + name) ?? "";
  box.addEventListener("input", () => {
    if (box.value) localStorage.setItem(PREFIX + name, box.value);
    else localStorage.removeItem(PREFIX + name);
  });
}

/**
 * Takes out text that has been sent, and leaves what was typed since.
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 */
export function clearDraft(box, sent = box.value) {
  if (box.value.startsWith(sent)) box.value = box.value.slice(sent.length);
  box.dispatchEvent(new Event("input"));
}

export function dropAllDrafts() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  names.forEach((name) => localStorage.removeItem(name));
}
