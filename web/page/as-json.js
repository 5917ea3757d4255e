/**
 * A script's value as JSON text. It runs in the page's own world.
 * @param {unknown} value
 */
async function asJson(value) {
  /** @type {unknown[]} */
  const path = [];
  /**
   * @this {unknown}
   * @param {string} _key
   * @param {unknown} item
   */
  function plain(_key, item) {
    if (item instanceof Element) return item.outerHTML.slice(0, 300);
    if (item instanceof Response) return { status: item.status, url: item.url };
    if (item instanceof Error || ["bigint", "function", "symbol"].includes(typeof item)) {
      return String(item);
    }
    if (typeof item !== "object" || item === null) return item;
    path.length = path.indexOf(this) + 1;
    if (path.includes(item)) return "(circular)";
    const isList =
      item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection;
    const shown = item instanceof Map ? Object.fromEntries(item) : isList ? [...item] : item;
    path.push(shown);
    return shown;
  }
  return JSON.stringify(await value, plain) ?? "null";
}
