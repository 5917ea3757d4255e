// Finding and naming elements, through shadow roots.

/** @typedef {{x: number, y: number}} Point */

const FIELDS = "input,select,textarea";

/** The closed shadow roots that a ref has led into. @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** @param {Node} node */
const isOurs = (node) => node === Reflect.get(globalThis, "canopyPresence")?.host;
/** @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
/** @param {string} refusal */
const refuse = (refusal) => ({ refusal });
/** @param {string} text @param {number} most */
function quoted(text, most = 80) {
  const line = text.replace(/\s+/g, " ").trim();
  return JSON.stringify(line.length > most ? `${line.slice(0, most)}…` : line);
}

/** The element and those that it is drawn in. @param {Element} element */
function* ancestry(element) {
  /** @type {Node | null} */
  let node = element;
  while (node) {
    if (node instanceof Element) yield node;
    node =
      node instanceof ShadowRoot
        ? node.host
        : (/** @type {Element} */ (node).assignedSlot ?? node.parentNode);
  }
}

/** A ref may be to a text, or in a closed shadow root. @param {Node} node */
function elementOf(node) {
  for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    closedRoots.set(root.host, root);
  }
  const parent = node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentNode;
  return /** @type {HTMLElement} */ (node instanceof Element ? node : parent);
}

/** @param {Element} element */
function describe(element) {
  const id = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  const face = element.matches(FIELDS) ? Reflect.get(element, "labels")?.[0] : element;
  const text = element.ariaLabel ?? face?.innerText ?? element.getAttribute("name") ?? "";
  const hasText = text.trim() && element !== document.body && element !== document.documentElement;
  return `<${element.localName}${id.slice(0, 60)}>${hasText ? ` ${quoted(text, 60)}` : ""}`;
}

/** The document and its shadow roots. */
function roots() {
  /** @type {(Document | ShadowRoot)[]} */
  const found = [document];
  for (const root of found) {
    for (const element of root.querySelectorAll("*")) {
      const shadow = shadowOf(element);
      if (shadow) found.push(shadow);
    }
  }
  return found;
}

/** @param {Point} point */
function elementAt({ x, y }) {
  /** @param {Document | ShadowRoot} root */
  const top = (root) => root.elementsFromPoint(x, y).find((element) => !isOurs(element));
  let found = top(document);
  for (;;) {
    const shadow = found && shadowOf(found);
    const inner = shadow && top(shadow);
    if (!inner || inner.getRootNode() !== shadow) return found;
    found = inner;
  }
}

function focused() {
  let found = document.activeElement;
  while (found && shadowOf(found)?.activeElement) found = shadowOf(found)?.activeElement ?? null;
  return found;
}

const PLACE = /transform|translate|scale|top|left|right|bottom|height|width|margin/;
const PLACE_OR_SIGHT = new RegExp(`${PLACE.source}|opacity|visibility`);

/** Whether it is under way, and will end. @param {Animation} animation @param {RegExp} properties */
function changesAny(animation, properties) {
  const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
  const ends = effect?.getComputedTiming().endTime !== Infinity;
  const changed = Object.keys(effect?.getKeyframes()[0] ?? {}).join();
  return animation.playState === "running" && ends && properties.test(changed);
}
