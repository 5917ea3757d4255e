// What the daemon must know before it acts or tells: names, sizes and passwords.

/** A page may show a password by making its field plain text. @type {Set<HTMLInputElement>} */
const passwordFields = new Set();

/** @param {Element} element */
function facts(element) {
  if (element instanceof HTMLInputElement && element.type === "password")
    passwordFields.add(element);
  return {
    name: describe(element),
    isConnected: element.isConnected,
    isPassword: passwordFields.has(/** @type {HTMLInputElement} */ (element)),
    isFrame: element.matches("iframe,frame,object,embed"),
  };
}

/** @param {Node} node */
const factsOf = (node) => (node.isConnected ? facts(elementOf(node)) : {});

/** @param {Point | "middle" | "focus"} place */
function factsAt(place) {
  if (place === "focus") return facts(focused() ?? document.documentElement);
  const point = place === "middle" ? { x: innerWidth / 2, y: innerHeight / 2 } : place;
  const element = elementAt(point);
  if (element) return { ...facts(element), point, ...(place === "middle" && { name: "the page" }) };
  return refuse(`${point.x},${point.y} is outside the viewport of ${innerWidth}x${innerHeight}`);
}

function stock(all = roots()) {
  for (const root of all) root.querySelectorAll("input[type=password i]").forEach(facts);
  const passwords = [...passwordFields].map((field) => field.value.slice(0, 1000)).slice(-50);
  return { passwords, title: self === top ? document.title.slice(0, 300) : null };
}

const view = () => ({
  x: scrollX,
  y: scrollY,
  width: innerWidth,
  height: innerHeight,
  pageHeight: Math.max(document.documentElement.scrollHeight, innerHeight),
  density: devicePixelRatio,
  zoom: visualViewport?.scale ?? 1,
});
