// Builds elements. A string only ever becomes a text node, so no text of the host's is markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Partial<HTMLElementTagNameMap[T]>} properties Or only its classes.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * Sets what is in backticks as code.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));
}

/** @type {WeakMap<Element, Map<string, Element>>} */
const drawn = new WeakMap();

/**
 * Shows items, and leaves in place the element of each that is unchanged, with the tap or the
 * typing that is under way in it.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {(item: T) => Element} draw
 * @param {(item: T) => unknown} shown All that `draw` reads, which must tell the items apart.
 */
export function showList(parent, items, draw, shown = (item) => item) {
  const [before, now] = [drawn.get(parent), new Map()];
  for (const item of items) {
    const key = JSON.stringify(shown(item));
    now.set(key, before?.get(key) ?? draw(item));
  }
  before?.forEach((element, key) => now.has(key) || element.remove());
  let place = parent.firstElementChild;
  for (const element of now.values()) {
    if (element === place) place = element.nextElementSibling;
    else parent.insertBefore(element, place);
  }
  drawn.set(parent, now);
}

/**
 * Draws again only if what is shown has changed.
 * @template T
 * @param {Element} parent
 * @param {T} state
 * @param {(state: T) => Element} draw
 */
export function showOne(parent, state, draw) {
  showList(parent, [state], draw);
}
