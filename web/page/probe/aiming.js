// Where an element is on the screen, and what is in the way.

/** Where the mouse has moved to since the mark. @type {Point | undefined} */
let mouse;
addEventListener("mousemove", (move) => (mouse = { x: move.clientX, y: move.clientY }), true);

/** @param {Element} element */
function whyHidden(element) {
  for (const around of ancestry(element)) {
    const { display, opacity } = getComputedStyle(around);
    const isStyledField = around === element && element.matches("input,select");
    const why =
      (display === "none" && "display: none") ||
      (opacity === "0" && !isStyledField && "opacity: 0") ||
      (around.hasAttribute("inert") && "inert") ||
      (around.ariaHidden === "true" && "aria-hidden");
    if (why) return `is hidden by ${why} on ${around === element ? "itself" : describe(around)}`;
  }
  return element.checkVisibility({ visibilityProperty: true }) ? undefined : "is hidden";
}

/** Points to try, of the parts of it that are in the viewport. @param {Element} element */
function pointsOn(element) {
  return [...element.getClientRects()].slice(0, 4).flatMap((box) => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [
      Math.min(box.right, innerWidth) - left,
      Math.min(box.bottom, innerHeight) - top,
    ];
    const shares = width >= 1 && height >= 1 ? [0.5, 0.2, 0.8] : [];
    return shares.map((share) => ({ x: left + width * share, y: top + height * share }));
  });
}

/** A click on its label reaches it too. @param {Element} element */
const facesOf = (element) => [element, ...(Reflect.get(element, "labels") ?? [])];

/** @param {Element | undefined} hit @param {Element[]} faces */
const isOn = (hit, faces) => !!hit && [...ancestry(hit)].some((around) => faces.includes(around));

/** @param {Element | undefined} hit */
function coveredBy(hit) {
  const modal = document.querySelector("dialog:modal");
  const cover = hit === document.documentElement && modal ? modal : hit;
  return cover ? `is covered by ${describe(cover)}` : "is outside the viewport, or has no size";
}

/** @param {Element} element */
const isAnimated = (element) =>
  [...ancestry(element)].some((around) =>
    around.getAnimations().some((animation) => changesAny(animation, PLACE)),
  );

/** Where a click would reach it, or what is in the way. @param {Node} node @param {boolean} needsEnabled */
function sight(node, needsEnabled) {
  if (!node.isConnected) return { obstacle: "has left the page" };
  const element = elementOf(node);
  const isDisabled = needsEnabled && element.matches(":disabled,[aria-disabled=true]");
  const obstacle = whyHidden(element) ?? (isDisabled ? "is disabled" : undefined);
  if (obstacle) return { obstacle };
  const faces = facesOf(element);
  const free = () => faces.flatMap(pointsOn).find((point) => isOn(elementAt(point), faces));
  let point = free();
  const isMoving = !point || isAnimated(element);
  if (!point) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  point ??= free();
  const [middle] = pointsOn(element);
  return point ? { point, isMoving } : { obstacle: coveredBy(middle && elementAt(middle)) };
}

/** The same for a point inside a frame. @param {HTMLElement} frame @param {Point} inside */
function sightThrough(frame, inside) {
  const obstacle = whyHidden(elementOf(frame));
  if (obstacle) return { obstacle };
  const style = getComputedStyle(frame);
  const place = () => {
    const box = frame.getBoundingClientRect();
    const scale = box.width / frame.offsetWidth || 1;
    return {
      x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + inside.x) * scale,
      y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + inside.y) * scale,
    };
  };
  const isMoving = elementAt(place()) !== frame;
  if (isMoving) frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  if (elementAt(place()) !== frame)
    scrollBy({ top: place().y - innerHeight / 2, behavior: "instant" });
  const hit = elementAt(place());
  return hit === frame ? { point: place(), isMoving } : { obstacle: coveredBy(hit) };
}

/** @param {Node} node */
const hasMouse = (node) => isOn(mouse && elementAt(mouse), facesOf(elementOf(node)));

/** @param {Element} start @param {number | null} dx @param {number | null} dy */
function scrollAround(start, dx, dy) {
  for (const box of [...ancestry(start), document.scrollingElement]) {
    const isPage = box === document.scrollingElement;
    if (!box || !(isPage || /auto|scroll/.test(getComputedStyle(box).overflow))) continue;
    const [left, top] = [box.scrollLeft, box.scrollTop];
    const down = dy ?? (dx === null ? box.clientHeight * 0.8 : 0);
    box.scrollBy({ left: dx ?? 0, top: down, behavior: "instant" });
    if (box.scrollLeft === left && box.scrollTop === top) continue;
    if (marked) marked.scroll = scrollY;
    const [at, most] = dx
      ? [box.scrollLeft, box.scrollWidth - box.clientWidth]
      : [box.scrollTop, box.scrollHeight - box.clientHeight];
    return `${isPage ? "the page" : describe(box)} is scrolled to ${Math.round(at)} of ${most}`;
  }
  return null;
}

/** @param {Node} node @param {number | null} dx @param {number | null} dy */
const scrollNear = (node, dx, dy) => scrollAround(elementOf(node), dx, dy);

/** @param {Point} point @param {number | null} dx @param {number | null} dy */
const scrollAt = (point, dx, dy) =>
  scrollAround(elementAt(point) ?? document.documentElement, dx, dy);
