// What an action changed in this frame.

const CONTROLS = `${FIELDS},a[href],button,summary,[role=button],[contenteditable]`;
const WATCHED = { subtree: true, childList: true, attributes: true, characterData: true };

/** @type {{look: ReturnType<typeof look>, focus: Element | null, scroll: number, title: string} | undefined} */
let marked;

/** Why, since the mark, the browser itself did not do what was asked. @type {Set<string>} */
const hindrances = new Set();
addEventListener(
  "invalid",
  ({ target }) => {
    const field = /** @type {HTMLInputElement} */ (target);
    hindrances.add(`${describe(field)} is invalid: ${field.validationMessage}`);
  },
  true,
);
addEventListener(
  "click",
  (click) => {
    const link = click.composedPath().find((it) => it instanceof HTMLAnchorElement);
    const isAgents = Reflect.get(globalThis, "canopyPresence")?.control === "agent";
    if (!isAgents || !link || !/^(mailto|tel|sms):/.test(link.href)) return;
    // It would start the user's mail program, and cost the extension its hold on the tab.
    click.preventDefault();
    hindrances.add(`the link is no page, but ${quoted(link.href)}`);
  },
  true,
);

let hasMutated = false;
let wasFading = false;
const observer = new MutationObserver((records) => {
  hasMutated ||= records.some((record) => !isOurs(record.target));
  if (hasMutated) observer.disconnect();
});

/** @param {Node} node */
const textOf = (node) =>
  node instanceof Text
    ? node.data
    : node instanceof HTMLElement && node.checkVisibility()
      ? node.innerText
      : "";

/** @param {Node[]} nodes */
const linesIn = (nodes) =>
  nodes
    .flatMap((node) => textOf(node).split("\n"))
    .map((line) => line.trim())
    .filter(Boolean);

/** @param {Element} field */
const stateOf = (field) =>
  Reflect.get(field, field.matches("[type=checkbox],[type=radio]") ? "checked" : "value");

/** Values are left out, since one may be a password. @param {Map<Element, unknown>} before @param {Map<Element, unknown>} now */
function fieldChanges(before, now) {
  const changed = [...now].filter(
    ([field, state]) => before.has(field) && before.get(field) !== state,
  );
  return changed.slice(0, 4).map(([field, state]) => {
    const change =
      state === true
        ? "is checked"
        : state === false
          ? "is unchecked"
          : state
            ? "has a new value"
            : "is empty";
    return `${describe(field)} ${change}`;
  });
}

/**
 * The page in brief. The browser's own `innerText` is several times as fast as `linesOf`.
 * @param {(Document | ShadowRoot)[]} all
 */
function look(all) {
  const within = (/** @type {string} */ selector) =>
    all.flatMap((root) => [...root.querySelectorAll(selector)]);
  const tops = all.flatMap((root) => (root === document ? [document.body] : [...root.childNodes]));
  const isFaded = (/** @type {Element} */ it) =>
    !it.checkVisibility({ opacityProperty: true }) && it.checkVisibility();
  const isShown = (/** @type {Element} */ it) =>
    it.checkVisibility({ opacityProperty: !it.matches(FIELDS), visibilityProperty: true });
  return {
    lines: linesIn(tops),
    // These are in `lines` all the same.
    faded: new Set(within("*").filter(isFaded)),
    controls: within(CONTROLS).filter(isShown).length,
    fields: new Map(within(FIELDS).map((field) => [field, stateOf(field)])),
    modal: within("dialog:modal")[0],
  };
}

/** The lines of `these` that `those` lack, in words. @param {string[]} these @param {string[]} those */
function lacking(these, those) {
  const counts = new Map();
  for (const line of those) counts.set(line, (counts.get(line) ?? 0) + 1);
  const extra = these.filter((line) => counts.set(line, (counts.get(line) ?? 0) - 1).get(line) < 0);
  const more = extra.length > 4 ? ` and ${extra.length - 4} more lines` : "";
  return (
    extra
      .slice(0, 4)
      .map((line) => quoted(line, 120))
      .join(", ") + more
  );
}

/** The lines of what is in `these` and not in `those`. @param {Set<Element>} these @param {Set<Element>} those */
function fadedOnlyIn(these, those) {
  const only = new Set([...these].filter((element) => !those.has(element)));
  return linesIn([...only].filter((element) => !only.has(element.parentElement ?? document.head)));
}

/** Notes how things stand, for `changes`. */
function mark() {
  const all = roots();
  marked = { look: look(all), focus: focused(), scroll: scrollY, title: document.title };
  [hasMutated, wasFading, mouse] = [false, false, undefined];
  hindrances.clear();
  observer.disconnect();
  for (const root of [document.body ?? document, ...all.slice(1)]) observer.observe(root, WATCHED);
  observer.observe(document.documentElement, { attributes: true });
  return stock(all);
}

/** Spares a page that has not stirred the cost of a look. */
const earlyChanges = () => (hasMutated ? changes() : {});

const isFading = () =>
  hasMutated && document.getAnimations().some((it) => changesAny(it, PLACE_OR_SIGHT));

/** A page that is not drawn has no frames. */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 1000);
  });

async function changes() {
  // A page hears of a fade's end only with its next frame, which a busy machine draws late.
  if (wasFading && !isFading()) await nextFrame();
  wasFading = isFading();
  const [before, now] = [marked?.look ?? look([]), look(roots())];
  const added =
    lacking(now.lines, before.lines) || lacking(fadedOnlyIn(before.faded, now.faded), []);
  // What arrives transparent is about to fade in.
  const fadedOut = fadedOnlyIn(now.faded, before.faded).filter((it) => before.lines.includes(it));
  const removed = lacking(before.lines, now.lines) || lacking(fadedOut, []);
  const isReordered = !added && !removed && now.lines.join("\n") !== before.lines.join("\n");
  const told = [
    ...[...hindrances].slice(0, 4),
    now.modal !== before.modal && (now.modal ? "a modal opened" : "the modal closed"),
    added && `new text: ${added}`,
    removed && `text gone: ${removed}`,
    isReordered && "the text is in a new order",
    now.controls !== before.controls &&
      `interactive elements ${before.controls} -> ${now.controls}`,
    ...fieldChanges(before.fields, now.fields),
    marked && marked.scroll !== scrollY && `the page scrolled to ${Math.round(scrollY)}`,
    marked && marked.title !== document.title && "the title changed",
  ].filter(Boolean);
  const slight = hasMutated ? "the markup changed, but no text did" : focusChange();
  const where = self === top ? "" : "in a frame, ";
  return {
    sure: told.map((change) => where + change),
    slight: slight && where + slight,
    isFading: wasFading,
  };
}

/** A button takes the focus when it is clicked, whether or not that does anything. */
function focusChange() {
  const focus = focused();
  const isField = focus?.matches(
    "textarea,select,[contenteditable],input:not([type=button],[type=submit])",
  );
  const isTelling = focus !== marked?.focus && (isField || !focus?.matches(":hover,iframe,body"));
  if (focus?.matches("select:hover")) return `to choose in ${describe(focus)}, use fill`;
  return focus && isTelling ? `the focus is on ${describe(focus)}` : undefined;
}
