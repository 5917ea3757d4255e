// The text that a page draws.

/** Reads what is drawn under `root`, through shadow roots. @param {Element} root */
function linesOf(root) {
  let text = "";
  /** @type {(Node | string)[]} */
  const waiting = [root];
  for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
    if (typeof node === "string") text += node;
    if (!(node instanceof Element) || isOurs(node)) continue;
    const style = getComputedStyle(node);
    const display = style.display;
    if (display === "none" || style.opacity === "0" || node.matches(FIELDS)) continue;
    const isShown = style.visibility === "visible";
    const isInline = display.startsWith("inline") || display === "contents";
    const edge =
      node.localName === "br" ? "\n" : display === "table-cell" ? "\t" : isInline ? "" : "\n";
    text += edge || (display === "inline" ? "" : " ");
    waiting.push(edge === "\t" ? "" : edge || (display === "inline" ? "" : " "));
    const children = childrenOf(node);
    for (let index = children.length - 1; index >= 0; index -= 1) {
      const child = /** @type {Node} */ (children[index]);
      if (!(child instanceof Text)) waiting.push(child);
      else if (isShown) waiting.push(spaced(child.data, style));
    }
  }
  const lines = text
    .split("\n")
    .map((line) => line.replace(/ +/g, " ").trim().replaceAll("\0", " "));
  return lines.filter(Boolean);
}

/** @param {string} text @param {CSSStyleDeclaration} style */
function spaced(text, style) {
  if (!/\s\s|[\n\t]/.test(text)) return text;
  return style.whiteSpace.startsWith("pre")
    ? text.replaceAll(" ", "\0")
    : text.replace(/\s+/g, " ");
}

/** @param {Element} element @returns {ArrayLike<Node>} */
function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (element instanceof HTMLDetailsElement && !element.open) {
    return element.querySelectorAll(":scope > summary");
  }
  return element.matches("iframe,noscript,video,audio,canvas")
    ? []
    : (shadowOf(element) ?? element).childNodes;
}

/** @param {string} selector */
function visibleMatches(selector) {
  const matches = roots().flatMap((root) => [...root.querySelectorAll(selector)]);
  return matches.filter((it) =>
    it.checkVisibility({ opacityProperty: true, visibilityProperty: true }),
  );
}

/** @template T @param {string | null} selector @param {(found: Element[]) => T} use */
function withMatches(selector, use) {
  if (selector === null) return use([document.body ?? document.documentElement]);
  try {
    document.querySelector(selector);
  } catch {
    return refuse(`${quoted(selector)} is no CSS selector`);
  }
  return use(visibleMatches(selector));
}

/** @param {string | null} selector */
const read = (selector) =>
  withMatches(selector, (found) =>
    found.length && innerWidth ? found.flatMap(linesOf).join("\n") : null,
  );

/** @param {string | null} selector @param {string | null} text */
const has = (selector, text) =>
  withMatches(selector, (found) => {
    const plain = (/** @type {string} */ words) => words.replace(/\s+/g, " ").trim();
    return found.some((it) => text === null || plain(linesOf(it).join(" ")).includes(plain(text)));
  });
